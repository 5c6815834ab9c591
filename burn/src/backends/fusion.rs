//! With fusion on, a tensor may have no memory yet. The task joins Burn's queue, and runs in its turn.

use super::Runs;
use crate::task::Task;
use burn_fusion::custom::{
    CustomOpIr, HandleContainer, Operation, OperationIr, StreamId, TensorIr,
};
use burn_fusion::{ExecutionError, Fusion, FusionBackend, FusionRuntime, FusionTensor};
use std::marker::PhantomData;

#[derive(Debug)]
struct Queued<B> {
    task: Task,
    tensors: CustomOpIr,
    backend: PhantomData<B>,
}

impl<B, T> Runs for Fusion<B>
where
    B: Runs<Tensor = T> + FusionBackend<FloatTensorPrimitive = T, IntTensorPrimitive = T>,
{
    type Tensor = FusionTensor<B::FusionRuntime>;

    fn run(task: Task, inputs: Vec<Self::Tensor>) -> Vec<Self::Tensor> {
        let client = inputs[0].client.clone();
        let inputs: Vec<_> = inputs.into_iter().map(FusionTensor::into_ir).collect();
        let promise = |(shape, dtype)| TensorIr::uninit(client.create_empty_handle(), shape, dtype);
        let outputs: Vec<_> = task.outputs().into_iter().map(promise).collect();
        let tensors = CustomOpIr::new("gridstep", &inputs, &outputs);
        let description = OperationIr::Custom(tensors.clone());
        client.register(
            StreamId::current(),
            description,
            Queued::<B> {
                task,
                tensors,
                backend: PhantomData,
            },
        )
    }
}

impl<B, T> Operation<B::FusionRuntime> for Queued<B>
where
    B: Runs<Tensor = T> + FusionBackend<FloatTensorPrimitive = T, IntTensorPrimitive = T>,
{
    fn execute(
        &self,
        handles: &mut HandleContainer<<B::FusionRuntime as FusionRuntime>::FusionHandle>,
    ) -> Result<(), ExecutionError> {
        let fetch = |input: &TensorIr| match input.dtype.is_float() {
            true => handles.get_float_tensor::<B>(input),
            false => handles.get_int_tensor::<B>(input),
        };
        let results = B::run(
            self.task.clone(),
            self.tensors.inputs.iter().map(fetch).collect(),
        );
        for (output, result) in self.tensors.outputs.iter().zip(results) {
            match output.dtype.is_float() {
                true => handles.register_float_tensor::<B>(&output.id, result),
                false => handles.register_int_tensor::<B>(&output.id, result),
            }
        }
        Ok(())
    }
}
