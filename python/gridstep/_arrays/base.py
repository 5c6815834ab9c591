"""What gridstep needs of an array library."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from .._native import Task

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy or JAX. As an argument, also what NumPy makes an array of."""

Shape: TypeAlias = tuple[int, ...]
Result = TypeVar("Result")

ALIGNMENT = 32
"""Kernels need memory of a GPU to start at a multiple of so many bytes."""


class Call(NamedTuple):
    """A task, with the shape and the dtype of each output."""

    task: Task
    outputs: tuple[tuple[Shape, str], ...]
    stacks: bool = True
    """Whether it can take operands that all have further leading axes."""
    waits: bool = False
    in_place: bool = False
    """Whether the only input becomes the only output. Nothing else may hold it."""


class Library(abc.ABC):
    """Dtypes go by NumPy's names. An array that is made ``like`` another is on its device."""

    name: str
    xp: Any
    """The module for the functions that all four libraries spell alike."""

    index = "int64"
    """The dtype of indices."""

    keeps_nan_last = False
    """Whether its descending sort does."""

    def apply(
        self, primitive: Callable[..., Result], arrays: Sequence[Array], *rest: Any
    ) -> Result:
        """Call a function of `_primitives`."""
        return primitive(self, *arrays, *rest)

    def run(self, call: Call, inputs: Sequence[Array], device: str | None) -> Sequence[Array]:
        if 0 in call.outputs[0][0]:
            return [self.zeros(shape, dtype, inputs) for shape, dtype in call.outputs]
        return self.launch(call, inputs, device)

    def zeros(self, shape: Shape, dtype: str, inputs: Sequence[Array]) -> Array:
        """The result of a call that has no work, on the device of its inputs."""
        return self.full(shape, 0, dtype, inputs[0])

    def is_plain(self, x: Array) -> bool:
        """Whether an argument may go straight to `launch`."""
        return False

    def is_traced(self, x: Array) -> bool:
        """Whether its values do not exist yet."""
        return False

    def is_weak(self, x: Array) -> bool:
        """Whether its dtype yields to those of other arrays, as a number's does."""
        return False

    def detached(self, x: Array) -> Array:
        """The same values, through which no gradient flows."""
        return x

    def are_apart(self, one: Array, other: Array) -> bool:
        """Whether they are on different devices, and the library would not see to that."""
        return False

    def moveaxis(self, x: Array, source: int, destination: int) -> Array:
        return self.xp.moveaxis(x, source, destination)

    def float_of_integers(self) -> str:
        return "float64"

    def sum_of_integers(self, is_unsigned: bool) -> str:
        return "uint64" if is_unsigned else "int64"

    def dtype(self, x: Array) -> str:
        return self.dtype_name(x.dtype)

    @abc.abstractmethod
    def launch(self, call: Call, inputs: Sequence[Array], device: str | None) -> Sequence[Array]:
        """Run a call whose first output has elements."""

    @abc.abstractmethod
    def owns(self, x: object) -> bool:
        """Whether it is a dense array of this library."""

    @abc.abstractmethod
    def asarray(self, x: object) -> Array:
        """Check an argument for which this library was chosen."""

    @abc.abstractmethod
    def dtype_name(self, dtype: Any) -> str: ...

    @abc.abstractmethod
    def astype(self, x: Array, dtype: str) -> Array:
        """It is ``x`` itself if that has the dtype."""

    @abc.abstractmethod
    def from_numpy(self, x: Array, like: Array) -> Array: ...

    @abc.abstractmethod
    def to_numpy(self, x: Array) -> Array: ...

    @abc.abstractmethod
    def gpu(self, x: Array) -> int | None:
        """The index of the CUDA device that holds it."""

    @abc.abstractmethod
    def full(self, shape: Shape, value: float, dtype: str, like: Array) -> Array: ...

    @abc.abstractmethod
    def arange(self, count: int, like: Array) -> Array: ...

    @abc.abstractmethod
    def complex(self, real: Array, imag: Array) -> Array: ...

    @abc.abstractmethod
    def take(self, x: Array, indices: Array) -> Array:
        """Take along the last axis."""

    @abc.abstractmethod
    def lowered(self, matrix: Array, rows: Array, columns: Array, values: Array) -> Array:
        """With the least of its own and the given values at each place. It may be changed."""

    @abc.abstractmethod
    def csr_parts(self, x: Any) -> tuple[Array, Array, Array] | None:
        """The offsets, columns and values of a sparse matrix."""

    @abc.abstractmethod
    def csr(self, offsets: Array, columns: Array, values: Array, like: Any) -> Any:
        """A square sparse matrix."""
