//! Tensors in host memory, which go through gridstep's CPU backend.

use super::{Runs, prepared};
use crate::error::Result;
use crate::plans;
use crate::task::Task;
use burn_core::backend::Flex;
use burn_core::backend::tensor::FloatTensor;
use burn_tensor::TensorData;
use gridstep::cubecl::prelude::Client;
use gridstep::{Backend, CpuBackend};

type FlexTensor = FloatTensor<Flex>;

pub(super) fn client() -> Result<Client> {
    Ok(CpuBackend::open()?.queue().client().clone())
}

impl Runs for Flex {
    type Tensor = FlexTensor;

    fn run(task: Task, inputs: Vec<FlexTensor>) -> Vec<FlexTensor> {
        prepared(run(&task, inputs))
    }
}

fn run(task: &Task, inputs: Vec<FlexTensor>) -> Result<Vec<FlexTensor>> {
    let client = client()?;
    let inputs: Vec<_> = inputs
        .into_iter()
        .map(|tensor| client.create_from_slice(tensor.into_data().as_bytes()))
        .collect();
    let outputs = plans::run(&client, task, &inputs)?
        .into_iter()
        .zip(task.outputs());
    outputs
        .map(|(handle, (shape, dtype))| {
            let bytes = client
                .read_one(handle)
                .map_err(|error| gridstep::Error::Device(error.to_string()))?;
            // Flex may write to a tensor, so it gets memory of its own.
            let own = burn_tensor::Bytes::from_bytes_vec(bytes.to_vec());
            Ok(FlexTensor::from_data(TensorData::from_bytes(
                own, shape, dtype,
            )))
        })
        .collect()
}
