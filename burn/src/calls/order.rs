//! Sorts and top-K.

use super::dim_of;
use crate::backends::Ops;
use crate::error::Result;
use crate::plans::prepare;
use crate::task::{Kind, Task};
use burn_core::backend::ops::{FloatTensorOps, IntTensorOps};
use burn_core::backend::{Dispatch, DispatchTensor, TensorMetadata};
use burn_tensor::kind::Ordered;
use burn_tensor::{AsIndex, DType, Int, Tensor};

/// Which values come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The least.
    Ascending,
    /// The greatest.
    Descending,
}

/// Sorts along `dim`, and says where each value came from.
///
/// The order is that of [`gridstep::sort`]: stable, with every NaN above infinity. The gradient goes back
/// through the indices. It fails for quantized tensors, for a type that the device lacks, and above
/// [`gridstep::sort::MAX_VALUES`].
///
/// ```
/// # use burn_tensor::{Device, Int, Tensor};
/// use gridstep_burn::{Direction, sort};
///
/// let keys = Tensor::<1, Int>::from_ints([3, 1, 2], &Device::default());
/// let (_, indices) = sort(keys, 0, Direction::Ascending)?;
/// assert!(indices.into_data().iter::<i64>().eq([1, 2, 0]));
/// # Ok::<(), gridstep_burn::Error>(())
/// ```
pub fn sort<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
    direction: Direction,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let dim = dim_of::<D>(dim)?;
    let len = tensor.dims()[dim];
    topk(tensor, len, dim, direction)
}

/// The first `k` values and indices of [`sort`]. It also fails if there are fewer than `k`.
///
/// `k` is no part of a kernel. Above 256, or an eighth of a row, it may pick another method, which is compiled once.
pub fn topk<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    k: usize,
    dim: impl AsIndex,
    direction: Direction,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let (dim, last, device, dtype) = (dim_of::<D>(dim)?, D - 1, tensor.device(), tensor.dtype());
    let rows = tensor.swap_dims(dim, last);
    let task = Task {
        kind: Kind::Rank {
            keep: k,
            descends: direction == Direction::Descending,
        },
        dtype: match dtype {
            DType::I8 | DType::I16 | DType::U8 | DType::U16 => DType::I32,
            DType::Flex32 => DType::F32,
            own => own,
        },
        shape: rows.shape(),
        dim: last,
    };
    prepare(&device, &task)?;
    let (values, indices) = if k == 0 || task.lines() == 0 {
        (
            Tensor::<D, K>::empty(task.resized(k), (&device, dtype)),
            Tensor::empty(task.resized(k), &device),
        )
    } else {
        let rows = cast(rows.into_dispatch(), task.dtype);
        let (values, indices) = match dtype.is_float() {
            true => Dispatch::rank_floats(rows, task),
            false => Dispatch::rank_ints(rows, task),
        };
        let indices = cast(indices, device.settings().int_dtype.into());
        (
            Tensor::from_dispatch(cast(values, dtype)),
            Tensor::<D, Int>::from_dispatch(indices),
        )
    };
    Ok((values.swap_dims(dim, last), indices.swap_dims(dim, last)))
}

fn cast(tensor: DispatchTensor, dtype: DType) -> DispatchTensor {
    match dtype {
        _ if dtype == tensor.dtype() => tensor,
        _ if dtype.is_float() => Dispatch::float_cast(tensor, dtype.into()),
        _ => Dispatch::int_cast(tensor, dtype.into()),
    }
}
