//! Why a call has no result.

use super::Method;

/// Why systems were not solved. What became of each of a batch is its [`Status`](super::Status).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("the matrix is singular, or the data or the solution is not finite")]
    Unsolvable,

    #[error("{array} has {len} elements, and needs {needed}")]
    WrongLength {
        array: &'static str,
        len: usize,
        needed: u128,
    },

    #[error("the strides of x put two unknowns in one place")]
    OverlappingOutput,

    #[error("{array} has strides, which a ragged batch cannot use")]
    RaggedStrides { array: &'static str },

    #[error("the {method} method {limit}")]
    Unsuited { method: Method, limit: String },

    #[error("only f64 can be refined, and not from stored factors")]
    CannotRefine,

    #[error("nothing has been solved yet")]
    NotStarted,

    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}
