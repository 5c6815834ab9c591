//! The public functions. Each checks its arguments and plans at once, since Burn may run the work later.

pub(crate) mod fourier;
pub(crate) mod knapsack;
pub(crate) mod order;
pub(crate) mod tridiagonal;

use crate::error::{Error, Result};
use burn_tensor::kind::Basic;
use burn_tensor::{AsIndex, DType, Tensor};

fn dim_of<const D: usize>(dim: impl AsIndex) -> Result<usize> {
    let (dim, rank) = (dim.as_index(), D);
    dim.try_dim_index(D)
        .map_err(|_| Error::NoSuchDimension { dim, rank })
}

/// `tensor`, broadcast to the shape of `like`, whose device and type it must have.
fn matched<const D: usize, K: Basic>(
    operand: &'static str,
    tensor: Tensor<D, K>,
    like: &Tensor<D, K>,
) -> Result<Tensor<D, K>> {
    let (shape, needed, dtype) = (tensor.shape(), like.shape(), tensor.dtype());
    if tensor.device().without_autodiff() != like.device().without_autodiff() {
        Err(Error::WrongDevice { operand })
    } else if dtype != like.dtype() {
        Err(Error::WrongType { operand, dtype })
    } else if shape == needed {
        Ok(tensor)
    } else if shape
        .iter()
        .zip(needed.iter())
        .all(|(&own, &other)| own == other || own == 1)
    {
        Ok(tensor.expand(needed))
    } else {
        Err(Error::WrongShape {
            operand,
            shape: shape.to_vec(),
            needed: needed.to_vec(),
        })
    }
}

/// The type in which a tensor's floats are computed.
fn working_type<const D: usize>(tensor: &Tensor<D>) -> Result<DType> {
    // There, Burn's casts to `bf16` may fail to link, and then leave zeros.
    #[cfg(feature = "cpu")]
    if tensor.dtype() == DType::BF16
        && tensor.device().without_autodiff() == burn_tensor::Device::cpu()
    {
        return Err(Error::WrongType {
            operand: "a tensor on CubeCL's CPU",
            dtype: DType::BF16,
        });
    }
    Ok(if tensor.dtype() == DType::F64 {
        DType::F64
    } else {
        DType::F32
    })
}

fn is_empty<const D: usize, K: Basic>(tensor: &Tensor<D, K>) -> bool {
    tensor.dims().contains(&0)
}
