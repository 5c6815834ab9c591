"""JAX's arrays. Each task is a custom call, so XLA orders it, and it works under jit and vmap."""

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import _devices, _native
from .base import Array, Call, Library, Shape
from .numpy import numpy_name

jax.ffi.register_ffi_target("gridstep", _native.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target("gridstep", _native.xla_handler(True), platform="CUDA")


class Jax(Library):
    name = "JAX"
    xp = jnp
    index = "int32"

    def zeros(self, shape: Shape, dtype: str, inputs: Sequence[Array]) -> Array:
        # A result that depends on no input would be on the default device.
        zero = sum(jnp.count_nonzero(x.reshape(-1)[:0]) for x in inputs)
        return jnp.broadcast_to(zero, shape).astype(dtype)

    def launch(self, call: Call, inputs: Sequence[Array], device: str | None) -> Sequence[Array]:
        if device is not None and (index := self.gpu(inputs[0])) is not None:
            _devices.prepare_own(device, index)
        try:
            outputs = _compiled(call, inputs[0].ndim, _devices.for_host(device))(*inputs)
            if call.waits and not self.is_traced(outputs[0]):
                outputs[0].block_until_ready()
        except jax.errors.JaxRuntimeError as error:
            if "FAILED_PRECONDITION" not in str(error):
                raise
            raise ValueError(str(error).partition("FAILED_PRECONDITION: ")[2]) from None
        return outputs

    def is_traced(self, x: Array) -> bool:
        return isinstance(x, jax.core.Tracer)

    def is_weak(self, x: Array) -> bool:
        return bool(x.weak_type)

    def detached(self, x: Array) -> Array:
        return jax.lax.stop_gradient(x) if self.is_traced(x) else x

    def float_of_integers(self) -> str:
        return numpy_name(jnp.result_type(float))

    def sum_of_integers(self, is_unsigned: bool) -> str:
        return "u" * is_unsigned + numpy_name(jnp.result_type(int))

    def owns(self, x: object) -> bool:
        return isinstance(x, jax.Array)

    def asarray(self, x: Array) -> Array:
        return x

    def dtype(self, x: Array) -> str:
        return numpy_name(x.dtype)

    def dtype_name(self, dtype: Any) -> str:
        return numpy_name(dtype)

    def astype(self, x: Array, dtype: str) -> Array:
        return x if self.dtype(x) == dtype else x.astype(dtype)

    def from_numpy(self, x: Array, like: Array) -> Array:
        return jax.device_put(x, self._device(like))

    def _device(self, x: Array) -> Any:
        """The one that the array is bound to, if any."""
        return x.device if not self.is_traced(x) and x.committed and len(x.devices()) == 1 else None

    def to_numpy(self, x: Array) -> Array:
        if self.is_traced(x):
            raise TypeError("this call needs the array's values: make it outside of jit and vmap")
        return np.asarray(x)

    def gpu(self, x: Array) -> int | None:
        device = None if self.is_traced(x) else next(iter(x.devices()))
        return int(device.local_hardware_id) if device and device.platform == "gpu" else None

    def full(self, shape: Shape, value: float, dtype: str, like: Array) -> Array:
        return jnp.full(shape, value, dtype, device=self._device(like))

    def arange(self, count: int, like: Array) -> Array:
        return jnp.arange(count, device=self._device(like))

    def complex(self, real: Array, imag: Array) -> Array:
        return jax.lax.complex(real, imag)

    def take(self, x: Array, indices: Array) -> Array:
        return jnp.take_along_axis(x, indices, -1)

    def lowered(self, matrix: Array, rows: Array, columns: Array, values: Array) -> Array:
        return matrix.at[rows, columns].min(values)

    def csr_parts(self, x: Any) -> tuple[Array, Array, Array] | None:
        if self.is_traced(x):
            raise TypeError("a graph's edges depend on its values: call this outside of jit")
        if self.owns(x):
            return None
        from jax.experimental import sparse

        device = self._device(x.data)
        x = sparse.BCSR.from_bcoo((x.to_bcoo() if hasattr(x, "to_bcoo") else x).sum_duplicates())
        edges = int(x.indptr[-1])
        parts = x.indptr, x.indices[:edges], x.data[:edges]
        offsets, targets, weights = jax.device_put(parts, device)
        return offsets, targets, weights

    def csr(self, offsets: Array, columns: Array, values: Array, like: Any) -> Any:
        from jax.experimental import sparse

        # JAX makes empty results on its default device.
        columns, offsets = jax.device_put((columns, offsets), self._device(values))
        return sparse.BCSR((values, columns, offsets), shape=(len(offsets) - 1,) * 2)


@functools.lru_cache(256)
def _compiled(call: Call, rank: int, device: str) -> Callable[..., Sequence[Array]]:
    function = jax.ffi.ffi_call(
        "gridstep",
        [jax.ShapeDtypeStruct(shape, dtype) for shape, dtype in call.outputs],
        vmap_method="broadcast_all" if call.stacks else "sequential",
        input_output_aliases={0: 0} if call.in_place else None,
    )
    attribute = json.dumps({"task": json.loads(call.task.json), "device": device, "rank": rank})

    def gridstep(*inputs: Array) -> Sequence[Array]:
        return function(*inputs, call=attribute)

    return jax.jit(gridstep)


JAX = Jax()
