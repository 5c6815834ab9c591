"""Fourier transforms and convolution, with the names and arguments of ``scipy.fft``.

Any length works. Results are in single precision for ``float32`` and narrower floats, and otherwise
in double. ``overwrite_x`` and ``workers`` have no effect. ``device`` says what works on arrays of
the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

The module is a backend for SciPy too:

>>> import scipy.fft, gridstep.fft
>>> with scipy.fft.set_backend(gridstep.fft):
...     scipy.fft.rfft([1.0, 2.0, 3.0, 4.0]).real
array([10., -2., -2.])
"""

from collections.abc import Callable, Mapping
from typing import Any, Final

import numpy as np

from ._arrays import Array, library_of
from ._fourier import Axes, Norm, fftconvolve, next_fast_len, transform

__all__ = [
    "fft",
    "fft2",
    "fftconvolve",
    "fftfreq",
    "fftn",
    "fftshift",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

__ua_domain__: Final = "numpy.scipy.fft"


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The transform along one axis, which is first cut or padded with zeros to ``n`` points.

    >>> fft([1, 0, 0, 0], norm="ortho").real
    array([0.5, 0.5, 0.5, 0.5])
    """
    return transform(x, n, axis, norm, device)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The inverse of `fft`.

    >>> ifft([4, 0, 0, 0]).real
    array([1., 1., 1., 1.])
    """
    return transform(x, n, axis, norm, device, inverse=True)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The first ``n // 2 + 1`` bins of the transform of real points.

    >>> rfft([1, 2, 3, 4]).real
    array([10., -2., -2.])
    """
    return transform(x, n, axis, norm, device, real=True)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The inverse of `rfft`. Give ``n`` if it is odd.

    >>> irfft([3, 0], n=3).round(12)
    array([1., 1., 1.])
    """
    return transform(x, n, axis, norm, device, inverse=True, real=True)


def fft2(
    x: Array,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """`fftn`, along the last two axes by default.

    >>> fft2([[1, 1], [1, 1]]).real.tolist()
    [[4.0, 0.0], [0.0, 0.0]]
    """
    return transform(x, s, axes, norm, device)


def ifft2(
    x: Array,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The inverse of `fft2`.

    >>> ifft2([[4, 0], [0, 0]]).real.tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    return transform(x, s, axes, norm, device, inverse=True)


def rfft2(
    x: Array,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """`rfftn`, along the last two axes by default.

    >>> rfft2([[1, 2, 3, 4]] * 2).shape
    (2, 3)
    """
    return transform(x, s, axes, norm, device, real=True)


def irfft2(
    x: Array,
    s: Axes = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The inverse of `rfft2`.

    >>> irfft2([[1, 2, 3]] * 2, s=(2, 5)).shape
    (2, 5)
    """
    return transform(x, s, axes, norm, device, inverse=True, real=True)


def fftn(
    x: Array,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The transform along several axes, which are first cut or padded to the lengths ``s``.

    >>> fftn([[[1, 2]]], s=(3, 4)).shape
    (1, 3, 4)
    """
    return transform(x, s, axes, norm, device)


def ifftn(
    x: Array,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The inverse of `fftn`.

    >>> ifftn(fftn([[1, 2], [3, 4]])).real.tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    return transform(x, s, axes, norm, device, inverse=True)


def rfftn(
    x: Array,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """`fftn` of real points, with half the bins along the last of the axes.

    >>> rfftn([[1, 2]] * 6, axes=(1, 0)).shape
    (4, 2)
    """
    return transform(x, s, axes, norm, device, real=True)


def irfftn(
    x: Array,
    s: Axes = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    device: object = None,
) -> Array:
    """The inverse of `rfftn`. Give ``s`` if its last length is odd.

    >>> irfftn(rfftn([[1, 2], [3, 4]])).tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    return transform(x, s, axes, norm, device, inverse=True, real=True)


def fftfreq(n: int, d: float = 1.0) -> Array:
    """The frequencies of the bins of `fft`, for points ``d`` apart, as an array of NumPy.

    >>> fftfreq(4).tolist()
    [0.0, 0.25, -0.5, -0.25]
    """
    return np.fft.fftfreq(n, d)


def rfftfreq(n: int, d: float = 1.0) -> Array:
    """The same for `rfft`.

    >>> rfftfreq(4).tolist()
    [0.0, 0.25, 0.5]
    """
    return np.fft.rfftfreq(n, d)


def fftshift(x: Array, axes: Axes = None) -> Array:
    """Move the zero frequency to the middle, with the array's own library.

    >>> fftshift([0, 1, -2, -1])
    array([-2, -1,  0,  1])
    """
    return library_of(x).xp.fft.fftshift(x, axes)


def ifftshift(x: Array, axes: Axes = None) -> Array:
    """The inverse of `fftshift`.

    >>> ifftshift([-1, 0, 1])
    array([ 0,  1, -1])
    """
    return library_of(x).xp.fft.ifftshift(x, axes)


_TRANSFORMS: list[Callable[..., Array]] = [
    *(fft, ifft, rfft, irfft),
    *(fft2, ifft2, rfft2, irfft2),
    *(fftn, ifftn, rfftn, irfftn),
]


def __ua_function__(method: Callable[..., Any], args: Any, kwargs: Mapping[str, Any], /) -> Any:
    """Leave SciPy what is not here: other transforms, plans, and arrays of other kinds."""
    own = next((own for own in _TRANSFORMS if own.__name__ == method.__name__), None)
    kwargs = dict(kwargs)
    if own is None or kwargs.pop("plan", None) is not None:
        return NotImplemented
    try:
        return own(*args, **kwargs)
    except TypeError:
        return NotImplemented
