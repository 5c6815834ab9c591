//! 0/1 knapsack problems.

use super::{dim_of, is_empty, matched};
use crate::backends::Ops;
use crate::error::{Error, Result};
use crate::plans::prepare;
use crate::task::{Kind, Task};
use burn_core::backend::Dispatch;
use burn_tensor::{AsIndex, Bool, DType, Int, Tensor};

/// For each line along `dim`, the most profitable items whose weights add up to at most `capacity`.
///
/// It returns the exact optimum, with `dim` of length one, and whether each item is taken. The optimum is
/// `I64` for operands of `I64` and `U32`, and else `I32`. It is -1, with nothing taken, in a line that has a
/// negative weight or whose optimum reaches the largest number of that type. An item of no profit is never taken.
///
/// Either operand may be broadcast to the other. The device holds a bit for each item and capacity of a line,
/// and the call fails if they do not fit, or for `U64`. The host never sees the items, so nothing is presolved:
/// one large problem is better given to [`gridstep::knapsack`].
///
/// ```
/// # use burn_tensor::{Device, Int, Tensor};
/// let [weights, profits] = [[3, 2, 2], [5, 3, 3]].map(|row| Tensor::<1, Int>::from_ints(row, &Device::default()));
/// let (optimum, taken) = gridstep_burn::knapsack(weights, profits, 4, 0)?;
/// assert!(optimum.into_data().iter::<i64>().eq([6]));
/// assert!(taken.into_data().iter::<bool>().eq([false, true, true]));
/// # Ok::<(), gridstep_burn::Error>(())
/// ```
pub fn knapsack<const D: usize>(
    weights: Tensor<D, Int>,
    profits: Tensor<D, Int>,
    capacity: usize,
    dim: impl AsIndex,
) -> Result<(Tensor<D, Int>, Tensor<D, Bool>)> {
    let (dim, last, device) = (dim_of::<D>(dim)?, D - 1, weights.device());
    let (weights, profits) = match matched("weights", weights.clone(), &profits) {
        Ok(weights) => (weights, profits),
        Err(_) => (weights.clone(), matched("profits", profits, &weights)?),
    };
    let dtype = match profits.dtype() {
        dtype @ DType::U64 => {
            return Err(Error::WrongType {
                operand: "profits",
                dtype,
            });
        }
        DType::I64 | DType::U32 => DType::I64,
        _ => DType::I32,
    };
    let [weights, profits] = [weights, profits].map(|tensor| tensor.swap_dims(dim, last));
    let task = Task {
        kind: Kind::Pack { capacity },
        dtype,
        shape: weights.shape(),
        dim: last,
    };
    let (optima, taken) = if is_empty(&weights) {
        (
            Tensor::zeros(task.resized(1), (&device, dtype)),
            Tensor::empty(task.shape, &device),
        )
    } else {
        prepare(&device, &task)?;
        let (optima, taken) = Dispatch::pack(
            weights.cast(dtype).into_dispatch(),
            profits.cast(dtype).into_dispatch(),
            task,
        );
        (
            Tensor::<D, Int>::from_dispatch(optima),
            Tensor::<D, Int>::from_dispatch(taken).equal_elem(1),
        )
    };
    Ok((optima.swap_dims(dim, last), taken.swap_dims(dim, last)))
}
