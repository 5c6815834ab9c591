"""The library that an argument belongs to, and the dtypes in which work is done.

A library's module is imported only once the caller has given one of its arrays.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _devices
from .base import Array, Call, Library, Shape
from .numpy import NUMPY

__all__ = [
    "INTEGERS",
    "NUMPY",
    "Array",
    "Call",
    "Library",
    "Shape",
    "axis_index",
    "device_for",
    "inexact",
    "library_of",
    "promoted",
    "real_on_host",
    "to_host",
]

INTEGERS = frozenset(
    ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
)
_INEXACT = {
    "float16": "float32",
    "bfloat16": "float32",
    "float32": "float32",
    "float64": "float64",
    "complex64": "complex64",
    "complex128": "complex128",
}
_SCALARS = {bool: "float64", int: "float64", float: "float64", complex: "complex128"}


def library_of(x: object) -> Library:
    """NumPy takes whatever is no other library's array or sparse matrix."""
    modules = sys.modules
    if (torch := modules.get("torch")) and isinstance(x, torch.Tensor):
        # Of all forms of import, this is the quickest to repeat.
        import gridstep._arrays.torch

        return gridstep._arrays.torch.TORCH
    if isinstance(x, (np.ndarray, list, tuple, float, int)):
        return NUMPY
    package = type(x).__module__.partition(".")[0]
    if package == "cupyx" or ((cupy := modules.get("cupy")) and isinstance(x, cupy.ndarray)):
        import gridstep._arrays.cupy

        return gridstep._arrays.cupy.CUPY
    if package == "jax" or ((jax := modules.get("jax")) and isinstance(x, jax.Array)):
        import gridstep._arrays.jax

        return gridstep._arrays.jax.JAX
    return NUMPY


def inexact(library: Library, dtype: str) -> str:
    """The type in which such numbers are solved for or transformed."""
    if dtype in _INEXACT:
        return _INEXACT[dtype]
    if dtype in INTEGERS:
        return library.float_of_integers()
    raise TypeError(f"arrays of {dtype} are not taken: convert them to float64 or complex128")


def promoted(values: Sequence[Any]) -> tuple[Library, list[Array]]:
    """Arrays of one library, device and inexact dtype.

    Python's numbers do not widen the dtype, and nor do NumPy's arrays beside another library's.
    """
    like, library = values[0], library_of(values[0])
    if library.owns(like) and (dtype := library.dtype(like)) == _INEXACT.get(dtype):
        alike = [
            library.asarray(x)
            for x in values
            if type(x) is type(like) and x.dtype == like.dtype and not library.are_apart(x, like)
        ]
        if len(alike) == len(values):
            return library, alike
    return _promoted(values)


def _promoted(values: Sequence[Any]) -> tuple[Library, list[Array]]:
    library: Library = NUMPY
    like = None
    for value in values:
        if (own := library_of(value)) is not NUMPY:
            library, like = own, value
            break
    arrays = []
    deciding: set[str] = set()
    weak: set[str] = set()
    others = set()
    for value in values:
        if type(value) in _SCALARS:
            others.add(_SCALARS[type(value)])
        elif like is None or library.owns(value):
            value = library.asarray(value)
            kinds = weak if library.is_weak(value) else deciding
            kinds.add(inexact(library, library.dtype(value)))
            if library.are_apart(value, like):
                raise ValueError("the arrays are on different devices: move them to one")
        elif (own := library_of(value)) is NUMPY:
            value = own.asarray(value)
            others.add(inexact(own, own.dtype(value)))
        else:
            raise TypeError(
                f"the arrays are of {library.name} and {own.name}: give dense ones of one library"
            )
        arrays.append(value)
    others, deciding = others | weak, deciding or weak
    is_double = not deciding or "float64" in deciding or "complex128" in deciding
    is_complex = any(own.startswith("complex") for own in deciding | others)
    single, double = ("complex64", "complex128") if is_complex else ("float32", "float64")
    dtype = double if is_double else single
    return library, [_converted(library, x, dtype, like) for x in arrays]


def _converted(library: Library, x: Any, dtype: str, like: Array) -> Array:
    if type(x) in _SCALARS:
        return library.full((), x, dtype, like)
    return (
        library.astype(x, dtype) if library.owns(x) else library.from_numpy(x.astype(dtype), like)
    )


def to_host(x: object) -> Array:
    library = library_of(x)
    return library.to_numpy(library.asarray(x))


def device_for(x: object, device: object) -> str:
    """For a call that copies its data to the host: the data's own GPU, if it is on one."""
    name = _devices.name_of(device)
    if (index := library_of(x).gpu(x)) is not None:
        _devices.prepare_own(name, index)
        name = f"cuda:{index}"
    return _devices.for_host(name)


def real_on_host(x: object, what: str, ndim: int) -> Array:
    """As a dense array of float64."""
    array = to_host(x)
    if "complex" in inexact(NUMPY, array.dtype.name):
        raise TypeError(f"{what} must be real")
    if array.ndim != ndim:
        raise ValueError(f"{what} must have {ndim} axes, and the shape is {array.shape}")
    return np.require(array, np.float64, ("C", "A"))


def axis_index(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim
