"""NumPy's arrays and SciPy's sparse matrices, and all that NumPy makes an array of."""

import functools
import importlib
from collections.abc import Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np

from .. import _devices
from .base import Array, Call, Library, Shape

_DLPACK_CPU = 1


class NumPy(Library):
    name = "NumPy"
    xp: Any = np
    keeps_nan_last = True
    sparse_module = "scipy.sparse"

    def launch(self, call: Call, inputs: Sequence[Array], device: str | None) -> Sequence[Array]:
        inputs = [np.require(x, x.dtype.newbyteorder("="), ("C", "A")) for x in inputs]
        outputs = inputs if call.in_place else [np.empty(*own) for own in call.outputs]
        # Only the versioned form of DLPack can hold an array that is read-only.
        capsules = [bits(x).__dlpack__(max_version=(1, 0)) for x in (*inputs, *outputs)]
        call.task.run_on_host(capsules, len(inputs), _devices.for_host(device))
        return outputs

    def owns(self, x: object) -> bool:
        return isinstance(x, np.ndarray)

    def asarray(self, x: Any) -> Array:
        if type(x) is np.ndarray:
            return x
        if isinstance(x, np.ndarray) and np.ma.is_masked(x):
            raise TypeError("the array has masked elements: give its .filled() or .compressed()")
        exports = hasattr(type(x), "__dlpack_device__")
        if hasattr(type(x), "__cuda_array_interface__") or (
            exports and x.__dlpack_device__()[0] != _DLPACK_CPU
        ):
            raise TypeError(
                f"a {type(x).__name__} on a GPU is not taken: "
                "give it to from_dlpack of PyTorch, CuPy or JAX, which makes no copy"
            )
        if hasattr(type(x), "toarray"):
            raise TypeError("this call takes dense arrays: give the matrix's .toarray()")
        if isinstance(x, (AbstractSet, Mapping, Iterator)):
            raise TypeError(f"a {type(x).__name__} is no array: give a list of its values")
        return np.from_dlpack(x) if exports and not hasattr(x, "__array__") else np.asarray(x)

    def dtype_name(self, dtype: Any) -> str:
        return numpy_name(dtype)

    def astype(self, x: Array, dtype: str) -> Array:
        return x.astype(dtype, copy=False)

    def from_numpy(self, x: Array, like: Array) -> Array:
        return x

    def to_numpy(self, x: Array) -> Array:
        return x

    def gpu(self, x: Array) -> int | None:
        return None

    def full(self, shape: Shape, value: float, dtype: str, like: Array) -> Array:
        return self.xp.full(shape, value, dtype)

    def arange(self, count: int, like: Array) -> Array:
        return self.xp.arange(count)

    def complex(self, real: Array, imag: Array) -> Array:
        joined = real.astype(np.result_type(real.dtype, np.complex64))
        joined.imag = imag
        return joined

    def take(self, x: Array, indices: Array) -> Array:
        return self.xp.take_along_axis(x, indices, -1)

    def lowered(self, matrix: Array, rows: Array, columns: Array, values: Array) -> Array:
        self.xp.minimum.at(matrix.reshape(-1), rows * len(matrix) + columns, values)
        return matrix

    def csr_parts(self, x: Any) -> tuple[Array, Array, Array] | None:
        if not hasattr(x, "tocsr"):
            return None
        is_padded, x = x.format == "bsr", x.tocsr()
        if is_padded:
            x = x.copy()
            x.eliminate_zeros()
        return x.indptr, x.indices[: x.nnz], x.data[: x.nnz]

    def csr(self, offsets: Array, columns: Array, values: Array, like: Any) -> Any:
        sparse = importlib.import_module(self.sparse_module)
        is_matrix = self.xp is not np or isinstance(like, sparse.spmatrix)
        kind = sparse.csr_matrix if is_matrix else sparse.csr_array
        return kind((values, columns, offsets), shape=(len(offsets) - 1,) * 2)


@functools.lru_cache
def numpy_name(dtype: Any) -> str:
    """NumPy works the name out anew each time."""
    return str(np.dtype(dtype).name)


def bits(x: Array) -> Array:
    """NumPy and CuPy export no bfloat16."""
    return x.view(np.uint16) if numpy_name(x.dtype) == "bfloat16" else x


NUMPY = NumPy()
