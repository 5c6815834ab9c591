"""Naming devices, and what comes before the first is opened."""

import atexit
import contextlib
import ctypes
import functools
import sys
from typing import NamedTuple

from . import _native


class Device(NamedTuple):
    """A device. Give it, or its ``id``, as the ``device`` of a call."""

    id: str
    backend: str
    name: str
    kind: str
    compiler: str
    multiprocessors: int
    memory_bytes: int
    float64: bool

    def __str__(self) -> str:
        return self.id


def devices() -> list[Device]:
    """The devices that can be used: CUDA's, then wgpu's, and then the CPU.

    >>> devices()[-1].id
    'cpu'
    """
    start()
    return [Device(**fields) for fields in _native.devices()]


def release() -> None:
    """Free the plans and the memory that calls keep for their next use, and let go of all streams.

    It may wait for the devices.

    >>> release()
    """
    _native.release()


def name_of(device: object) -> str | None:
    """A ``torch.device`` and a `Device` both print as their name."""
    return None if device is None else str(device)


def for_host(device: str | None) -> str:
    """The device that works on data of the host."""
    start()
    return "cpu" if device is None else device


@functools.cache
def prepare_own(device: str | None, index: int) -> None:
    """Fail unless a call may run on the GPU that holds its arrays."""
    if device not in (None, "auto", "cuda", f"cuda:{index}"):
        raise ValueError(
            f"the arrays are on cuda:{index} and stay there, but device is {device!r}: "
            "leave it out, or move the arrays"
        )
    start()


@functools.cache
def start() -> None:
    """Load NVRTC where there is a driver. The loader does not look in PyPI's packages itself."""
    atexit.register(_native.save_kernels)
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    # Without it, LLVM compiles the kernels.
    with contextlib.suppress(DynamicLibNotFoundError):
        load_nvidia_dynamic_lib("nvrtc")
