//! Why an array cannot be transformed.

/// Why an array cannot be transformed. Axes count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("there is no axis {axis} in an array of {axes}")]
    NoSuchAxis { axis: usize, axes: usize },

    #[error("axis {axis} is named twice")]
    RepeatedAxis { axis: usize },

    #[error("axis {axis} has no points to transform")]
    EmptyAxis { axis: usize },

    #[error("no axis is named")]
    NoAxis,

    #[error("a filter must have from 1 to {most} points, not {len}")]
    BadFilter { len: usize, most: usize },

    #[error("the {array} has {len} elements, and should have {expected}")]
    WrongLength {
        array: &'static str,
        len: usize,
        expected: usize,
    },

    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}
