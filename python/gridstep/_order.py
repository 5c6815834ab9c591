"""Top-K, sorts and prefix sums."""

import functools
import operator
from typing import Any, NamedTuple, SupportsIndex

from . import _primitives as primitives
from ._arrays import INTEGERS, Array, Call, Library, Shape, axis_index, inexact, library_of
from ._devices import name_of

_NUMBERS = frozenset(["float32", "float64", "int32", "uint32", "int64", "uint64"])
_ELEMENTS = _NUMBERS | {"float16", "bfloat16"}
_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


class Ranked(NamedTuple):
    """Values, and where along the axis each came from."""

    values: Array
    indices: Array


def topk(
    input: Array,
    k: SupportsIndex,
    dim: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    *,
    axis: int | None = None,
    device: object = None,
) -> Ranked:
    """The ``k`` largest values along an axis and their indices, as ``torch.topk`` gives them.

    The result is the start of a stable sort, on every device and in every run: ties go to the
    lowest index, and NaN is above infinity.

    Args:
        input: The values.
        k: How many to keep, up to the length of the axis.
        dim: The axis, which is the last by default.
        largest: Whether to keep the largest, or else the smallest.
        sorted: Whether the best must come first. If not, the order may change from run to run.
        axis: NumPy's name for ``dim``.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> topk([5, 9, 5, 9, 5], 3)
    Ranked(values=array([9, 9, 5]), indices=array([1, 3, 0]))
    """
    # On a GPU, the steps below take a good part of the time of a short call, which needs none.
    library = library_of(input)
    if axis is None and (dim is None or dim == -1) and type(k) is int and library.is_plain(input):
        call = _direct(library, input.shape, input.dtype, k, bool(largest), bool(sorted))
        if call is not None:
            return Ranked(*library.launch(call, (input,), name_of(device)))

    if axis is not None and dim is not None:
        raise TypeError("give dim or axis, and not both")
    library, x, axis = _rows(input, -1 if axis is None else axis, dim)
    k, largest, name = operator.index(k), bool(largest), name_of(device)
    if not 0 <= k <= x.shape[-1]:
        raise ValueError(f"k must be from 0 to {x.shape[-1]}, the length of the axis, and is {k}")
    keys = _keys(library, x)
    if len(keys) == 1:
        values, indices = library.apply(primitives.select, keys, k, largest, bool(sorted), name)
    else:
        values, indices = None, _argsort(library, keys, largest, name)[..., :k]
    values = _values(library, x, keys, values, indices)
    return Ranked(_restored(library, values, axis), _restored(library, indices, axis))


def sort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    return_indices: bool = False,
    dim: int | None = None,
    device: object = None,
) -> Array:
    """A sorted copy, as ``numpy.sort(a, stable=True)`` gives it.

    Args:
        a: The values. NaN comes last, except in a descending sort of PyTorch's or JAX's arrays.
        axis: The axis to sort along, or None for the flattened array.
        kind: Has no effect, since every sort is stable.
        stable: Has no effect either.
        descending: Whether the largest comes first. Equal values keep their order either way.
        return_indices: Whether to give a `Ranked`, with the indices too, as ``torch.sort`` does.
        dim: PyTorch's name for ``axis``.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> sort([[3, 1], [2, 4]], axis=0)
    array([[2, 1],
           [3, 4]])
    >>> sort([2.5, -1.0, 2.5], descending=True, return_indices=True).indices
    array([0, 2, 1])
    """
    _check_kind(kind)
    library, x, axis = _rows(a, axis, dim)
    (keys, descending), name = _sort_keys(library, x, bool(descending)), name_of(device)
    if keys[0] is not x and library.dtype(x) not in INTEGERS:
        values, indices = None, _argsort(library, keys, descending, name)
    elif return_indices:
        values, indices = library.apply(primitives.sort_with_indices, keys, descending, name)
    else:
        values, indices = library.apply(primitives.sort, keys, descending, name), None
    values = _restored(library, _values(library, x, keys, values, indices), axis)
    return Ranked(values, _restored(library, indices, axis)) if return_indices else values


def argsort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    dim: int | None = None,
    device: object = None,
) -> Array:
    """The indices that `sort` an array, as ``numpy.argsort(a, stable=True)`` gives them.

    >>> argsort([2.5, float("nan"), -1.0, 2.5])
    array([2, 0, 3, 1])
    """
    _check_kind(kind)
    library, x, axis = _rows(a, axis, dim)
    indices = _argsort(library, *_sort_keys(library, x, bool(descending)), name_of(device))
    return _restored(library, indices, axis)


def cumsum(
    a: Array,
    axis: int | None = None,
    dtype: Any = None,
    *,
    dim: int | None = None,
    device: object = None,
) -> Array:
    """Running sums, as ``numpy.cumsum`` gives them.

    Floats are added in another order than NumPy's, which is the same in every run on a device.

    Args:
        a: The values.
        axis: The axis to sum along, or None for the flattened array.
        dtype: That of the sums. By default, integers and booleans are summed in 64 bits.
        dim: PyTorch's name for ``axis``.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> cumsum([[1, 2, 3], [4, 5, 6]], axis=1)
    array([[ 1,  3,  6],
           [ 4,  9, 15]])
    """
    if axis is not None and dim is not None:
        raise TypeError("give dim or axis, and not both")
    library, x, axis = _rows(a, axis if dim is None else dim, None)
    own, name = library.dtype(x), name_of(device)
    inexact(library, own)
    if dtype is not None:
        own = library.dtype_name(dtype)
    elif own in INTEGERS:
        own = library.sum_of_integers(own.startswith("u"))
    added = own if own in _NUMBERS else "int32" if own in INTEGERS else inexact(library, own)
    x = library.astype(library.astype(x, own), added)
    if added.startswith("complex"):
        real = library.apply(primitives.cumsum, (x.real,), name)
        sums = library.complex(real, library.apply(primitives.cumsum, (x.imag,), name))
    else:
        sums = library.astype(library.apply(primitives.cumsum, (x,), name), own)
    return _restored(library, sums, axis)


@functools.lru_cache(256)
def _direct(
    library: Library, shape: Shape, dtype: Any, k: int, largest: bool, ordered: bool
) -> Call | None:
    """The call that selects from such rows as they are, if there is one."""
    name = library.dtype_name(dtype)
    if name in _ELEMENTS and shape and 0 not in shape and 0 < k <= shape[-1]:
        return primitives.selecting(shape, name, library.index, k, largest, ordered)
    return None


def _check_kind(kind: str | None) -> None:
    if kind not in _KINDS:
        raise ValueError(f"kind is {kind!r}: leave it out, and name descending= for the direction")


def _rows(a: Array, axis: int | None, dim: int | None) -> tuple[Library, Array, int]:
    """The array with the axis last, and where that was, counted from the end."""
    if dim is not None and axis != -1:
        raise TypeError("give dim or axis, and not both")
    library, axis = library_of(a), axis if dim is None else dim
    x = library.asarray(a)
    if axis is None:
        return library, x.reshape(-1), -1
    if axis != -1 or x.ndim == 0:
        axis = axis_index(operator.index(axis), x.ndim) - x.ndim
    return library, x if axis == -1 else library.moveaxis(x, axis, -1), axis


def _restored(library: Library, rows: Array, axis: int) -> Array:
    return rows if axis == -1 else library.moveaxis(rows, -1, axis)


def _keys(library: Library, x: Array) -> list[Array]:
    """Arrays that kernels can order, and that order ``x`` as NumPy does. The last counts most."""
    dtype = library.dtype(x)
    if dtype in _ELEMENTS:
        return [x]
    if dtype in INTEGERS:
        return [library.astype(x, "int32")]
    if dtype in ("complex64", "complex128"):
        real, imag = (library.astype(library.xp.isnan(own), "int32") for own in (x.real, x.imag))
        return [x.imag, x.real, 2 * real + imag]
    if dtype.startswith(("datetime", "timedelta")):
        # NaT is the least integer, and wraps round to the greatest.
        return [x.astype("int64") - 1]
    raise TypeError(f"arrays of {dtype} cannot be ordered: convert them to float64 or int64")


def _sort_keys(library: Library, x: Array, descending: bool) -> tuple[list[Array], bool]:
    """The keys, and whether they are to descend."""
    keys = _keys(library, x)
    if not (descending and library.keeps_nan_last) or library.dtype(x) in INTEGERS:
        return keys, descending
    if len(keys) > 1:
        return [-keys[0], -keys[1], keys[2]], False
    # The key of NaT, which is the greatest integer, wraps round to itself.
    return [-x if keys[0] is x else -2 - keys[0]], False


def _argsort(library: Library, keys: list[Array], descending: bool, device: str | None) -> Array:
    keys = [library.detached(key) for key in keys]
    order = library.apply(primitives.argsort, keys[:1], descending, device)
    for key in keys[1:]:
        within = library.apply(primitives.argsort, (library.take(key, order),), descending, device)
        order = library.take(order, within)
    return order


def _values(library: Library, x: Array, keys: list[Array], best: Array, indices: Array) -> Array:
    """Those of ``x`` that have these indices, or whose only key is ``best``."""
    if keys[0] is x:
        return best
    dtype = library.dtype(x)
    return library.astype(best, dtype) if dtype in INTEGERS else library.take(x, indices)
