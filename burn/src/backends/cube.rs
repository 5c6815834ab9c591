//! Tensors on a CubeCL device, whose memory is used as it is.

use super::{Runs, prepared};
use crate::plans;
use crate::task::Task;
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;

impl Runs for CubeBackend {
    type Tensor = CubeTensor;

    fn run(task: Task, inputs: Vec<CubeTensor>) -> Vec<CubeTensor> {
        let (client, device) = (inputs[0].client.clone(), inputs[0].device.clone());
        // Burn slices in place only at the runtime's alignment, which is no less than gridstep needs.
        let dense: Vec<_> = inputs
            .into_iter()
            .map(|tensor| into_contiguous(tensor).handle)
            .collect();
        let outputs = prepared(plans::run(&client, &task, &dense))
            .into_iter()
            .zip(task.outputs());
        outputs
            .map(|(handle, (shape, dtype))| {
                CubeTensor::new_contiguous(client.clone(), device.clone(), shape, handle, dtype)
            })
            .collect()
    }
}
