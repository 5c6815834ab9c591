//! The calls as an extension of Burn's backends.

#[cfg(feature = "autodiff")]
mod autodiff;
#[cfg(any(feature = "cpu", feature = "wgpu", feature = "cuda"))]
mod cube;
#[cfg(feature = "flex")]
mod flex;
// Any crate of an application may turn fusion on, and no `cfg` tells.
mod fusion;

use crate::error::{Error, Result};
use crate::task::Task;
use burn_core as burn;
use burn_core::backend::tensor::{FloatTensor, IntTensor};
use burn_core::backend::{Backend, backend_extension};
use burn_tensor::Device;
use gridstep::cubecl::prelude::Client;

/// Each takes the operands of a task that has been prepared, and returns its outputs.
#[backend_extension(
    Cube: cfg(any(feature = "cpu", feature = "wgpu", feature = "cuda")),
    Flex: cfg(feature = "flex"),
    Autodiff: cfg(feature = "autodiff"),
)]
pub(crate) trait Ops: Backend {
    fn rank_floats(rows: FloatTensor<Self>, task: Task) -> (FloatTensor<Self>, IntTensor<Self>);
    fn rank_ints(rows: IntTensor<Self>, task: Task) -> (IntTensor<Self>, IntTensor<Self>);
    fn solve(
        lower: FloatTensor<Self>,
        diag: FloatTensor<Self>,
        upper: FloatTensor<Self>,
        rhs: FloatTensor<Self>,
        task: Task,
    ) -> FloatTensor<Self>;
    fn transform_real(signal: FloatTensor<Self>, task: Task) -> FloatTensor<Self>;
    fn transform_complex(
        real: FloatTensor<Self>,
        imag: FloatTensor<Self>,
        task: Task,
    ) -> FloatTensor<Self>;
    fn pack(
        weights: IntTensor<Self>,
        profits: IntTensor<Self>,
        task: Task,
    ) -> (IntTensor<Self>, IntTensor<Self>);
}

/// A backend that has one type for float and integer tensors, and so runs all tasks alike.
pub(crate) trait Runs {
    type Tensor;

    /// There is at least one input, and a result for each of [`Task::outputs`].
    fn run(task: Task, inputs: Vec<Self::Tensor>) -> Vec<Self::Tensor>;
}

impl<B, T> Ops for B
where
    B: Runs<Tensor = T> + Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T>,
{
    fn rank_floats(rows: T, task: Task) -> (T, T) {
        pair(B::run(task, vec![rows]))
    }

    fn rank_ints(rows: T, task: Task) -> (T, T) {
        pair(B::run(task, vec![rows]))
    }

    fn solve(lower: T, diag: T, upper: T, rhs: T, task: Task) -> T {
        B::run(task, vec![lower, diag, upper, rhs]).remove(0)
    }

    fn transform_real(signal: T, task: Task) -> T {
        B::run(task, vec![signal]).remove(0)
    }

    fn transform_complex(real: T, imag: T, task: Task) -> T {
        B::run(task, vec![real, imag]).remove(0)
    }

    fn pack(weights: T, profits: T, task: Task) -> (T, T) {
        pair(B::run(task, vec![weights, profits]))
    }
}

fn pair<T>(mut both: Vec<T>) -> (T, T) {
    (both.remove(0), both.remove(0))
}

/// Where the tensors of this device are worked on.
pub(crate) fn client_of(device: &Device) -> Result<Client> {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(any(feature = "cpu", feature = "wgpu", feature = "cuda"))]
        burn::backend::DispatchDevice::Cube(device) => Ok(device.client()),
        #[cfg(feature = "flex")]
        burn::backend::DispatchDevice::Flex(_) => flex::client(),
        #[allow(unreachable_patterns)]
        other => Err(Error::UnknownDevice(format!("{other:?}"))),
    }
}

/// Burn's backends have no way to fail. Once a task is prepared, only a lack of memory can stop it.
#[cfg(any(feature = "cpu", feature = "wgpu", feature = "cuda", feature = "flex"))]
fn prepared<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("gridstep: {error}"))
}
