"""CuPy's arrays and sparse matrices."""

from collections.abc import Sequence

import cupy

from .. import _devices
from .base import ALIGNMENT, Array, Call
from .numpy import NumPy, bits


class CuPy(NumPy):
    name = "CuPy"
    xp = cupy
    sparse_module = "cupyx.scipy.sparse"

    def launch(self, call: Call, inputs: Sequence[Array], device: str | None) -> Sequence[Array]:
        index = inputs[0].device.id
        _devices.prepare_own(device, index)
        inputs = [
            x if x.flags.c_contiguous and x.data.ptr % ALIGNMENT == 0 else x.copy("C")
            for x in inputs
        ]
        outputs = inputs if call.in_place else [cupy.empty(*own) for own in call.outputs]
        # The work goes on CuPy's own stream, so it is asked to order nothing.
        capsules = [bits(x).__dlpack__(stream=-1) for x in (*inputs, *outputs)]
        stream = cupy.cuda.get_current_stream(index)
        call.task.run_on_stream(capsules, len(inputs), index, stream.ptr, stream)
        return outputs

    def owns(self, x: object) -> bool:
        return isinstance(x, cupy.ndarray)

    def asarray(self, x: Array) -> Array:
        if x.device.id != cupy.cuda.runtime.getDevice():
            raise ValueError(
                f"the array is on cuda:{x.device.id}, which is not CuPy's current device: "
                "make the call inside `with array.device:`"
            )
        return x

    def from_numpy(self, x: Array, like: Array) -> Array:
        return cupy.asarray(x)

    def to_numpy(self, x: Array) -> Array:
        return x.get()

    def gpu(self, x: Array) -> int | None:
        return int(x.device.id)


CUPY = CuPy()
