//! Why a call has no result.

use super::Method;

/// Why systems were not solved. What became of each of a batch is its [`Status`](super::Status).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The one system has [failed](super::Status::Failed).
    #[error(
        "the matrix is singular, the data is not finite, or the solution does not fit its type"
    )]
    Unsolvable,

    /// Two unknowns would be written to one element.
    #[error("the strides of x put two unknowns in one place")]
    OverlappingOutput,

    /// A ragged batch was given a strided view.
    #[error("{array} has strides, which a ragged batch cannot use")]
    RaggedStrides {
        /// Its name.
        array: &'static str,
    },

    /// A batch was made from [`Rows::strided`](gridstep_blocks::Rows::strided).
    #[error("a batch cannot have strides: give it packed rows, and each array a `View::strided`")]
    StridedBatch,

    /// The method that was forced cannot do this.
    #[error("the {method} method {limit}")]
    Unsuited {
        /// The method.
        method: Method,
        /// What it cannot do.
        limit: String,
    },

    /// Refinement was asked for where there is none.
    #[error("only f64 can be refined, and not from stored factors")]
    CannotRefine,

    /// Outcomes were asked for before a solve.
    #[error("nothing has been solved yet")]
    NotStarted,
}

impl gridstep_core::Reason for Reason {}
