"""PyTorch's tensors."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from .. import _devices, _primitives
from .base import ALIGNMENT, Array, Call, Library, Result, Shape
from .numpy import numpy_name
from .torch_operators import call_operator, define_operators, is_transformed

_DTYPES = {
    str(own).removeprefix("torch."): own
    for own in vars(torch).values()
    if isinstance(own, torch.dtype)
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class Torch(Library):
    name = "PyTorch"
    xp = torch

    def apply(
        self, primitive: Callable[..., Result], arrays: Sequence[Array], *rest: Any
    ) -> Result:
        # PyTorch's dispatcher takes as long as a small job, so calls that nothing records skip it.
        if torch.compiler.is_dynamo_compiling() or _is_observed(arrays):
            return cast("Result", call_operator(primitive.__name__, *arrays, *rest))
        return primitive(self, *arrays, *rest)

    def launch(self, call: Call, inputs: Sequence[Array], device: str | None) -> Sequence[Array]:
        first, inputs = inputs[0], [_dense(x) for x in inputs]
        outputs = (
            inputs
            if call.in_place
            else [first.new_empty(size=own, dtype=_DTYPES[dtype]) for own, dtype in call.outputs]
        )
        capsules = [to_dlpack(x) for x in (*inputs, *outputs)]
        if first.is_cuda:
            index = first.get_device()
            _devices.prepare_own(device, index)
            # The public call builds a `Stream`, in several microseconds. PyTorch destroys none.
            stream = torch._C._cuda_getCurrentRawStream(index)
            call.task.run_on_stream(capsules, len(inputs), index, stream, None)
        else:
            call.task.run_on_host(capsules, len(inputs), _devices.for_host(device))
        return outputs

    def is_plain(self, x: Array) -> bool:
        if torch.compiler.is_dynamo_compiling() or _is_observed((x,)):
            return False
        return bool((x.is_cuda or x.is_cpu) and x.layout is torch.strided and not x.is_nested)

    def is_weak(self, x: Array) -> bool:
        return bool(x.ndim == 0)

    def detached(self, x: Array) -> Array:
        return x.detach()

    def are_apart(self, one: Array, other: Array) -> bool:
        return bool(one.device != other.device)

    def moveaxis(self, x: Array, source: int, destination: int) -> Array:
        # Under NumPy's name, vmap has no rule for it.
        return x.movedim(source, destination)

    def float_of_integers(self) -> str:
        return "float64" if torch.get_default_dtype() == torch.float64 else "float32"

    def sum_of_integers(self, is_unsigned: bool) -> str:
        return "int64"

    def owns(self, x: object) -> bool:
        return isinstance(x, torch.Tensor)

    def asarray(self, x: Array) -> Array:
        if x.layout != torch.strided or x.is_nested:
            raise TypeError("this call takes dense tensors: give .to_dense() or a padded tensor")
        if not (x.is_cuda or x.is_cpu):
            raise TypeError(f"tensors on {x.device} are not taken: give ones on the CPU or on CUDA")
        return x

    def dtype(self, x: Array) -> str:
        return _NAMES[x.dtype]

    def dtype_name(self, dtype: Any) -> str:
        return _NAMES[dtype] if isinstance(dtype, torch.dtype) else numpy_name(dtype)

    def astype(self, x: Array, dtype: str) -> Array:
        return x if x.dtype == _DTYPES[dtype] else x.to(_DTYPES[dtype])

    def from_numpy(self, x: Array, like: Array) -> Array:
        return torch.from_numpy(x.copy()).to(like.device)

    def to_numpy(self, x: Array) -> Array:
        return (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True)

    def gpu(self, x: Array) -> int | None:
        return int(x.get_device()) if x.is_cuda else None

    def full(self, shape: Shape, value: float, dtype: str, like: Array) -> Array:
        return like.new_full(shape, value, dtype=_DTYPES[dtype])

    def arange(self, count: int, like: Array) -> Array:
        return torch.arange(count, device=like.device)

    def complex(self, real: Array, imag: Array) -> Array:
        return torch.complex(real, imag)

    def take(self, x: Array, indices: Array) -> Array:
        return x.gather(-1, indices)

    def lowered(self, matrix: Array, rows: Array, columns: Array, values: Array) -> Array:
        matrix.view(-1).scatter_reduce_(0, rows * len(matrix) + columns, values, "amin")
        return matrix

    def csr_parts(self, x: Any) -> tuple[Array, Array, Array] | None:
        if x.layout == torch.strided:
            return None
        x = x.to_sparse_csr()
        return x.crow_indices(), x.col_indices(), x.values()

    def csr(self, offsets: Array, columns: Array, values: Array, like: Any) -> Any:
        shape = (len(offsets) - 1,) * 2
        return torch.sparse_csr_tensor(offsets, columns, values, shape, check_invariants=False)


def _is_observed(tensors: Sequence[torch.Tensor]) -> bool:
    """Whether autograd, a transform, a mode or a subclass must see a call on these."""
    for x in tensors:
        if x.requires_grad or type(x) is not torch.Tensor:
            return True
    return bool(is_transformed() or torch._C._len_torch_dispatch_stack() or torch._C._is_tracing())


def _dense(x: torch.Tensor) -> torch.Tensor:
    # DLPack knows nothing of a conjugation or a negation that is pending.
    if x.is_contiguous() and not (x.is_conj() or x.is_neg() or x.data_ptr() % ALIGNMENT):
        return x
    return x.clone(memory_format=torch.contiguous_format)


TORCH = Torch()
define_operators(TORCH)
torch.compiler.assume_constant_result(_primitives.fast_len)  # type: ignore[no-untyped-call]
