//! Why a call has no result.

use burn_tensor::DType;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a call has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A dimension is out of range.
    #[error("there is no dimension {dim} in a tensor of {rank}")]
    NoSuchDimension {
        /// As it was given.
        dim: isize,
        /// The tensor's dimensions.
        rank: usize,
    },

    /// An operand does not go with the tensor that the call is on.
    #[error("{operand} has the shape {shape:?}, which does not go with {needed:?}")]
    WrongShape {
        /// Its name.
        operand: &'static str,
        /// Its shape.
        shape: Vec<usize>,
        /// That of the other.
        needed: Vec<usize>,
    },

    /// The call does not take elements of this type, or not together with the others.
    #[error("{operand} has elements of {dtype:?}, which this call cannot take")]
    WrongType {
        /// Its name.
        operand: &'static str,
        /// Its elements.
        dtype: DType,
    },

    /// An operand is elsewhere than the tensor that the call is on.
    #[error("{operand} is on another device")]
    WrongDevice {
        /// Its name.
        operand: &'static str,
    },

    /// The tensor is of a backend for which this crate has no feature turned on.
    #[error("gridstep-burn was built without a feature for {0}")]
    UnknownDevice(String),

    /// From the device, or from an algorithm.
    #[error(transparent)]
    Device(#[from] gridstep::Error),
}
