"""Banded and tridiagonal systems."""

import math
import operator

from . import _primitives as primitives
from ._arrays import Array, Library, Shape, axis_index, promoted
from ._devices import name_of
from ._native import MAX_BANDS


def solve_banded(
    l_and_u: tuple[int, int],
    ab: Array,
    b: Array,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    return_status: bool = False,
    device: object = None,
) -> Array:
    """Solve banded systems stably, as ``scipy.linalg.solve_banded`` does.

    Args:
        l_and_u: The number of bands below the diagonal and above it, each up to 4.
        ab: The matrices, shaped ``(..., l + u + 1, n)``, with ``ab[u + i - j, j] == a[i, j]``.
        b: The right-hand sides, shaped ``(n,)`` or ``(..., n, k)``. Leading axes broadcast.
        overwrite_ab: Has no effect, since inputs are never changed.
        overwrite_b: Has no effect either.
        check_finite: Has no effect. Data that is not finite fails its system either way.
        return_status: Whether to give a `Status` for each right-hand side too, in place of raising,
            warning and waiting for a GPU.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    Raises:
        LinAlgError: If a matrix is singular, or the data is not finite.

    Warns:
        LinAlgWarning: If a matrix is ill conditioned.

    >>> solve_banded((1, 1), [[0, -1, -1], [2, 2, 2], [-1, -1, 0]], [1, 0, 1]).round(12)
    array([1., 1., 1.])
    """
    if not hasattr(l_and_u, "__len__") or len(l_and_u) != 2:
        raise TypeError("l_and_u must be a pair: the bands below the diagonal, and those above it")
    below, above = map(operator.index, l_and_u)
    if not (0 <= below <= MAX_BANDS and 0 <= above <= MAX_BANDS):
        raise ValueError(
            f"l and u must be from 0 to {MAX_BANDS}, and are {below} and {above}: "
            "use scipy.linalg.solve_banded for wider bands"
        )
    library, (ab, b) = promoted((ab, b))
    if ab.ndim < 2 or ab.shape[-2] != below + above + 1:
        raise ValueError(
            f"ab must have the shape (..., {below + above + 1}, n), with a row for each of "
            f"l + u + 1 bands, and has {tuple(ab.shape)}"
        )
    rows, is_vector = ab.shape[-1], b.ndim == 1
    if b.ndim == 0 or b.shape[0 if is_vector else -2] != rows:
        remedy = ": give a batch of vectors as b[..., None]" if b.shape[-1:] == (rows,) else ""
        raise ValueError(
            f"b must have the shape ({rows},) or (..., {rows}, k), as ab has {rows} columns, "
            f"and has {tuple(b.shape)}{remedy}"
        )
    b = b[:, None] if is_vector else b
    batch = _broadcast_shapes([ab.shape[:-2], b.shape[:-2]])
    if math.prod(ab.shape[:-2]) != 1:
        ab = _broadcast(library, ab, (*batch, *ab.shape[-2:]))
    b = _broadcast(library, b, (*batch, *b.shape[-2:]))
    x, status = library.apply(
        primitives.solve_banded, (ab, b), below, above, False, not return_status, name_of(device)
    )
    x = x[..., 0] if is_vector else x
    return (x, status[..., 0] if is_vector else status) if return_status else x


def solve_tridiagonal(
    dl: Array,
    d: Array,
    du: Array,
    b: Array,
    *,
    axis: int | None = None,
    periodic: bool = False,
    return_status: bool = False,
    device: object = None,
) -> Array:
    """Solve ``dl[i] x[i - 1] + d[i] x[i] + du[i] x[i + 1] = b[i]`` stably.

    Without ``axis``, shapes are those of ``jax.lax.linalg.tridiagonal_solve``: the bands are
    ``(..., n)``, and ``b`` is ``(..., n)`` or, if it has more axes than they have, ``(..., n, k)``.

    Args:
        dl: The band below the diagonal. Its first entry is not used, and may be left out.
        d: The diagonal.
        du: The band above it. Its last entry is not used, and may be left out.
        b: The right-hand sides.
        axis: The axis along which the systems run. The four arrays then broadcast against each
            other, and one with a single axis lies along this one. A band may always be a number.
        periodic: Whether the first ``dl`` and the last ``du`` wrap around to the other end.
        return_status: Whether to give a `Status` for each system too, in place of raising, warning
            and waiting for a GPU.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    Raises:
        LinAlgError: If a matrix is singular, or the data is not finite.

    Warns:
        LinAlgWarning: If a matrix is ill conditioned.

    >>> solve_tridiagonal(-1, 3, -1, [[1, 1, 1], [2, 2, 2]], axis=1, periodic=True).round(12)
    array([[1., 1., 1.],
           [2., 2., 2.]])
    >>> solve_tridiagonal(0, [[2, 4], [0, 1]], 0, [[2, 2], [1, 1]], return_status=True)
    (array([[1. , 0.5],
           [nan, nan]]), array([0, 2], dtype=int32))
    """
    library, (*bands, b) = promoted((dl, d, du, b))
    if b.ndim == 0:
        raise ValueError("b must have an axis, with an entry for each row")
    rank, periodic = max(bands[0].ndim, bands[1].ndim, bands[2].ndim), bool(periodic)
    if axis is None and rank == 0 and b.ndim > 1:
        raise ValueError("bands that are numbers do not say along which axis b runs: give axis=")
    columns = axis is None and 0 < rank < b.ndim
    axis = axis_index(-1 - columns if axis is None else operator.index(axis), max(rank, b.ndim))
    own = b.shape[:-1] if columns else b.shape
    if not bands[0].shape == bands[1].shape == bands[2].shape == own:
        bands, b = _fitted(library, bands, b, axis, columns, periodic)
    x, status = library.apply(
        primitives.solve_tridiagonal,
        (*bands, b),
        *(axis, columns, periodic, False, not return_status, name_of(device)),
    )
    return (x, status) if return_status else x


def _fitted(
    library: Library, bands: list[Array], b: Array, axis: int, columns: bool, periodic: bool
) -> tuple[list[Array], Array]:
    """The operands as the primitive takes them. Bands that systems share are rarely copied."""
    ndim = max([own.ndim for own in (*bands, b)])
    b = b.reshape(primitives.aligned(b.shape, ndim, axis, False))
    rows, padded = b.shape[axis], []
    for name, band in zip(("dl", "d", "du"), bands, strict=True):
        shape = primitives.aligned(band.shape, ndim, axis, columns)
        band = band.reshape(shape)
        if shape[axis] == rows - 1 and shape[axis] != 1 and name != "d" and not periodic:
            corner = (*shape[:axis], 1, *shape[axis + 1 :])
            parts = [library.full(corner, 0, library.dtype(b), b), band]
            band = library.xp.concatenate(parts if name == "dl" else parts[::-1], axis)
        elif periodic and shape[axis] == rows - 1 and shape[axis] != 1:
            raise ValueError(f"{name} has {rows - 1} rows: give all {rows} for a periodic system")
        elif shape[axis] not in (1, rows):
            raise ValueError(
                f"{name} has {shape[axis]} rows, and b has {rows} along axis {axis}: "
                "give arrays of one length, and name the axis of the systems with axis="
            )
        padded.append(band)
    full = _broadcast_shapes([own.shape for own in (*padded, b)])
    return [
        own if primitives.band_strides(own.shape, full, axis) else _broadcast(library, own, full)
        for own in padded
    ], _broadcast(library, b, full)


def _broadcast_shapes(shapes: list[Shape]) -> Shape:
    """NumPy's function takes no symbolic lengths, which torch.compile has."""
    full = [1] * max([len(shape) for shape in shapes])
    for shape in shapes:
        for axis in range(-len(shape), 0):
            if full[axis] == 1:
                full[axis] = shape[axis]
            elif shape[axis] != 1 and shape[axis] != full[axis]:
                listed = ", ".join(str(tuple(own)) for own in shapes)
                raise ValueError(f"the shapes {listed} do not broadcast: give equally many systems")
    return tuple(full)


def _broadcast(library: Library, x: Array, shape: Shape) -> Array:
    return x if x.shape == shape else library.xp.broadcast_to(x, shape)
