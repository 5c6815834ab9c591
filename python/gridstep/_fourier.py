"""SciPy's conventions for lengths, axes and scaling, around the library's transforms."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

from . import _primitives as primitives
from ._arrays import NUMPY, Array, Library, axis_index, inexact, library_of, promoted
from ._devices import name_of

Axes: TypeAlias = int | Sequence[int] | None
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

# The power of the number of points by which each differs from the library's forward transform.
_POWERS = {None: 0.0, "backward": 0.0, "ortho": -0.5, "forward": -1.0}
_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_LONGEST = 2**31


def transform(
    x: Array,
    s: Axes,
    axes: Axes,
    norm: Norm,
    device: object,
    *,
    inverse: bool = False,
    real: bool = False,
) -> Array:
    if norm not in _POWERS:
        raise ValueError(f'norm is {norm!r}, and must be "backward", "ortho" or "forward"')
    library = library_of(x)
    x = library.asarray(x)
    dtype = inexact(library, library.dtype(x))
    if inverse or not real:
        dtype = _COMPLEX.get(dtype, dtype)
    elif dtype not in _COMPLEX:
        raise TypeError("x must be real: use fft or fftn for complex points")
    x = library.astype(x, dtype)
    lens, axes = _lens_and_axes(x.shape, s, axes, halved=real and inverse)
    if not axes:
        if real:
            raise ValueError("a real transform needs an axis")
        return x * 1
    for axis, points in zip(axes, lens, strict=True):
        is_halved = real and inverse and axis == axes[-1]
        x = _resized(library, x, axis, points // 2 + 1 if is_halved else points)
    real_len = lens[-1] if real else 0
    y = library.apply(primitives.transform, (x,), axes, real_len, inverse, name_of(device))
    power = -_POWERS[norm] if inverse else _POWERS[norm]
    if power and library is NUMPY:
        # A complex product would make NaN of an infinite part, and warn.
        y.view(y.real.dtype)[...] *= math.prod(lens) ** power
        return y
    return y * math.prod(lens) ** power if power else y


def next_fast_len(target: int, real: bool = False) -> int:
    """A length of at least ``target`` that is quick to transform, whether real or complex.

    >>> next_fast_len(90_000)
    98304
    """
    if not 0 <= target <= _LONGEST:
        raise ValueError(f"target must be from 0 to {_LONGEST}, and is {target}")
    return target and primitives.fast_len(operator.index(target))


def fftconvolve(
    in1: Array,
    in2: Array,
    mode: Literal["full", "valid", "same"] = "full",
    axes: Axes = None,
    *,
    device: object = None,
) -> Array:
    """Convolve two arrays of equally many axes, as ``scipy.signal.fftconvolve`` does.

    Args:
        in1: The first.
        in2: The second.
        mode: ``"full"`` for all points, ``"same"`` for the middle ones in the shape of ``in1``, or
            ``"valid"`` for those that need no zeros beyond the ends.
        axes: Those to convolve along, which are all by default. The others broadcast.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> fftconvolve([1, 2, 3], [1, 1]).round(12)
    array([1., 3., 5., 3.])
    """
    if mode not in ("full", "valid", "same"):
        raise ValueError(f'mode is {mode!r}, and must be "full", "valid" or "same"')
    library, (in1, in2) = promoted((in1, in2))
    if in1.ndim != in2.ndim:
        raise ValueError("in1 and in2 must have equally many axes: add some with None in an index")
    if 0 in in1.shape or 0 in in2.shape:
        return library.zeros((0,), library.dtype(in1), (in1, in2))
    pairs = list(zip(in1.shape, in2.shape, strict=True))
    # Along an axis where either has one point, a convolution is a product.
    axes = [own for own in _lens_and_axes(in1.shape, None, axes)[1] if 1 not in pairs[own]]
    if any(
        own not in axes and 1 not in pair and pair[0] != pair[1] for own, pair in enumerate(pairs)
    ):
        raise ValueError("in1 and in2 do not broadcast along the other axes: name those in axes")
    excesses = [pairs[axis][0] - pairs[axis][1] for axis in axes]
    if mode == "valid" and min([0, *excesses]) < 0 < max([0, *excesses]):
        raise ValueError('with mode "valid", one array must be as long as the other on every axis')

    result = _circular(in1, in2, axes, device) if axes else in1 * in2
    window = []
    for axis, (one, other) in enumerate(pairs):
        full = one + other - 1 if axis in axes else max(one, other)
        valid = abs(one - other) + 1 if axis in axes else full
        kept = {"full": full, "valid": valid, "same": one}[mode]
        window.append(slice((full - kept) // 2, (full - kept) // 2 + kept))
    return result[tuple(window)]


def _circular(one: Array, other: Array, axes: list[int], device: object) -> Array:
    """With so many zeros that nothing wraps around."""
    lens = [next_fast_len(one.shape[axis] + other.shape[axis] - 1) for axis in axes]
    real = library_of(one).dtype(one) in _COMPLEX
    first, second = (transform(x, lens, axes, None, device, real=real) for x in (one, other))
    return transform(first * second, lens, axes, None, device, inverse=True, real=real)


def _integers(values: int | Sequence[int]) -> list[int]:
    is_several = isinstance(values, Iterable) and getattr(values, "ndim", 1) > 0
    several: Any = values if is_several else [values]
    return [operator.index(own) for own in several]


def _lens_and_axes(
    shape: Sequence[int], s: Axes, axes: Axes, *, halved: bool = False
) -> tuple[list[int], list[int]]:
    """With ``halved``, the last of the axes holds the bins of real points."""
    lens, ndim = None if s is None else _integers(s), len(shape)
    if axes is None:
        axes = range(-(ndim if lens is None else len(lens)), 0)
    axes = [axis_index(axis, ndim) for axis in _integers(axes)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"the axes are {axes}: name each only once")
    if lens is None:
        lens = [shape[axis] for axis in axes]
        if halved and axes:
            lens[-1] = 2 * (lens[-1] - 1)
    elif len(lens) != len(axes):
        raise ValueError(f"there are {len(lens)} lengths for {len(axes)} axes: give one for each")
    lens = [shape[axis] if own == -1 else own for axis, own in zip(axes, lens, strict=True)]
    for points in lens:
        if not 1 <= points <= _LONGEST:
            raise ValueError(f"a transform must have from 1 to {_LONGEST} points, not {points}")
    return lens, axes


def _resized(library: Library, x: Array, axis: int, points: int) -> Array:
    if x.shape[axis] == points:
        return x
    if x.shape[axis] > points:
        return x[(slice(None),) * axis + (slice(points),)]
    missing = (*x.shape[:axis], points - x.shape[axis], *x.shape[axis + 1 :])
    return library.xp.concatenate([x, library.full(missing, 0, library.dtype(x), x)], axis)
