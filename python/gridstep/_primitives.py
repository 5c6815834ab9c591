"""The library's calls on arrays that have been checked and converted.

They are the units of `Library.apply`, and so PyTorch's custom operators. Rows lie along the last
axis. The task for each shape is worked out once.
"""

import functools
import json
import math
from collections.abc import Sequence
from typing import Any

from . import _native, _status
from ._arrays.base import Array, Call, Library, Shape

_cached = functools.lru_cache(256)


def task(work: str, dtype: str, **fields: Any) -> _native.Task:
    return _native.Task(json.dumps({"work": work, "dtype": dtype, **fields}))


def select(
    library: Library, x: Array, k: int, largest: bool, ordered: bool, device: str | None
) -> tuple[Array, Array]:
    call = selecting(x.shape, library.dtype(x), library.index, k, largest, ordered)
    values, indices = library.run(call, (x,), device)
    return values, indices


def sort(library: Library, x: Array, descending: bool, device: str | None) -> Array:
    return library.run(_sorting(x.shape, library.dtype(x), descending, True, None), (x,), device)[0]


def argsort(library: Library, x: Array, descending: bool, device: str | None) -> Array:
    call = _sorting(x.shape, library.dtype(x), descending, False, library.index)
    return library.run(call, (x,), device)[0]


def sort_with_indices(
    library: Library, x: Array, descending: bool, device: str | None
) -> tuple[Array, Array]:
    call = _sorting(x.shape, library.dtype(x), descending, True, library.index)
    values, indices = library.run(call, (x,), device)
    return values, indices


def cumsum(library: Library, x: Array, device: str | None) -> Array:
    return library.run(_scanning(x.shape, library.dtype(x)), (x,), device)[0]


def transform(
    library: Library,
    x: Array,
    axes: Sequence[int],
    real_len: int,
    inverse: bool,
    device: str | None,
) -> Array:
    """``real_len`` is the length of the real side's last axis, or zero if both are complex."""
    call = _transforming(x.shape, library.dtype(x), tuple(axes), real_len, inverse)
    return library.run(call, (x,), device)[0]


def solve_tridiagonal(
    library: Library,
    dl: Array,
    d: Array,
    du: Array,
    b: Array,
    axis: int,
    columns: bool,
    periodic: bool,
    adjoint: bool,
    checks: bool,
    device: str | None,
) -> tuple[Array, Array]:
    """Each band, once `aligned`, must have `band_strides`."""
    operands = dl, d, du, b
    checks = checks and not any(map(library.is_traced, operands))
    shapes = dl.shape, d.shape, du.shape
    call = _of_tridiagonal(
        shapes, b.shape, library.dtype(b), axis, columns, periodic, adjoint, checks
    )
    return _solve(library, call, operands, axis, device)


def solve_banded(
    library: Library,
    ab: Array,
    b: Array,
    below: int,
    above: int,
    adjoint: bool,
    checks: bool,
    device: str | None,
) -> tuple[Array, Array]:
    """``b`` has columns, and ``ab`` holds one matrix or all."""
    checks = checks and not (library.is_traced(ab) or library.is_traced(b))
    matrices = math.prod(ab.shape[:-2])
    call = _of_banded(matrices, b.shape, library.dtype(b), below, above, adjoint, checks)
    return _solve(library, call, (ab, b), b.ndim - 2, device)


def fast_len(least: int) -> int:
    """A function of Python, which torch.compile can be told to evaluate while it traces."""
    return _native.fast_len(least)


def aligned(shape: Sequence[int], ndim: int, axis: int, columns: bool) -> Shape:
    """A band's shape among ``ndim`` axes. With ``columns``, it lacks the last of them."""
    if len(shape) == 1:
        return (1,) * axis + (shape[0],) + (1,) * (ndim - axis - 1)
    own = (*shape, 1) if columns and len(shape) < ndim else tuple(shape)
    return (1,) * (ndim - len(own)) + own


def band_strides(band: Shape, full: Shape, axis: int) -> list[int] | None:
    """Before, along and after the axis, unless a band is repeated along only a part of those."""
    strides, step = [], 1
    for part in (slice(axis + 1, None), slice(axis, axis + 1), slice(axis)):
        own, whole = math.prod(band[part]), math.prod(full[part])
        if own not in (1, whole):
            return None
        strides.append(step if own == whole else 0)
        step *= own
    return strides[::-1]


def _solve(
    library: Library, call: Call, operands: Sequence[Array], axis: int, device: str | None
) -> tuple[Array, Array]:
    doubtful = _native.doubtful_solves()
    x, statuses = library.run(call, operands, device)
    if 0 in x.shape:
        return x, statuses
    if not call.waits or library.is_traced(x):
        spread = statuses.reshape((*x.shape[:axis], 1, *x.shape[axis + 1 :]))
        return library.xp.where(spread == int(_status.Status.FAILED), math.nan, x), statuses
    if _native.doubtful_solves() != doubtful:
        _status.complain(library.to_numpy(statuses))
    return x, statuses


def _rows(shape: Shape) -> dict[str, int]:
    return {"rows": math.prod(shape[:-1]), "len": shape[-1]}


@_cached
def selecting(shape: Shape, dtype: str, index: str, k: int, largest: bool, ordered: bool) -> Call:
    own = task("select", dtype, **_rows(shape), k=k, largest=largest, sorted=ordered, index=index)
    kept = (*shape[:-1], k)
    return Call(own, ((kept, dtype), (kept, index)))


@_cached
def _sorting(shape: Shape, dtype: str, descending: bool, values: bool, index: str | None) -> Call:
    own = task("sort", dtype, **_rows(shape), descending=descending, values=values, index=index)
    return Call(own, tuple((shape, kind) for kind in (dtype if values else None, index) if kind))


@_cached
def _scanning(shape: Shape, dtype: str) -> Call:
    return Call(task("scan", dtype, **_rows(shape)), ((shape, dtype),))


@_cached
def _transforming(shape: Shape, dtype: str, axes: Shape, real_len: int, inverse: bool) -> Call:
    result, result_dtype = shape, dtype
    if real_len:
        length = real_len if inverse else real_len // 2 + 1
        result = (*shape[: axes[-1]], length, *shape[axes[-1] + 1 :])
        kinds = (
            ("float32", "complex64")
            if dtype in ("float32", "complex64")
            else ("float64", "complex128")
        )
        result_dtype = kinds[not inverse]
    signal, signal_dtype = (result, result_dtype) if inverse else (shape, dtype)
    own = task("transform", signal_dtype, shape=signal, axes=axes, inverse=inverse)
    return Call(own, ((result, result_dtype),))


def _solving(full: Shape, dtype: str, axis: int, strides: list[Any], **fields: Any) -> Call:
    shape = math.prod(full[:axis]), full[axis], math.prod(full[axis + 1 :])
    return Call(
        task("solve", dtype, shape=shape, strides=strides, **fields),
        ((full, dtype), (full[:axis] + full[axis + 1 :], "int32")),
        stacks=all(own[0] for own in strides),
        waits=fields["checks"],
    )


@_cached
def _of_tridiagonal(
    bands: tuple[Shape, ...],
    full: Shape,
    dtype: str,
    axis: int,
    columns: bool,
    periodic: bool,
    adjoint: bool,
    checks: bool,
) -> Call:
    strides = [band_strides(aligned(own, len(full), axis, columns), full, axis) for own in bands]
    form = {"periodic": periodic, "transposed": adjoint, "conjugated": adjoint}
    return _solving(full, dtype, axis, strides, below=1, above=1, checks=checks, **form)


@_cached
def _of_banded(
    matrices: int, full: Shape, dtype: str, below: int, above: int, adjoint: bool, checks: bool
) -> Call:
    step = (below + above + 1) * full[-2] if matrices == math.prod(full[:-2]) else 0
    # SciPy's layout of a matrix is the library's layout of its transpose.
    form = {"below": above, "above": below, "transposed": not adjoint, "conjugated": adjoint}
    return _solving(
        full, dtype, len(full) - 2, [[step, 1, 0]], periodic=False, checks=checks, **form
    )
