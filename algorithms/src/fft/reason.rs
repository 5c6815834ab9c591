//! Why an array cannot be transformed.

/// Why an array cannot be transformed. Axes count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// An axis is out of range.
    #[error("there is no axis {axis} in an array of {axes}")]
    NoSuchAxis {
        /// Which axis.
        axis: usize,
        /// How many there are.
        axes: usize,
    },

    /// An axis would be transformed twice.
    #[error("axis {axis} is named twice")]
    RepeatedAxis {
        /// Which axis.
        axis: usize,
    },

    /// A transform would have no points.
    #[error("axis {axis} has no points to transform")]
    EmptyAxis {
        /// Which axis.
        axis: usize,
    },

    /// There is nothing to transform along.
    #[error("no axis is named")]
    NoAxis,

    /// The filter is empty or too long.
    #[error("a filter must have from 1 to {most} points, not {len}")]
    BadFilter {
        /// Its length.
        len: usize,
        /// The most that is allowed.
        most: usize,
    },

    /// The rows of a batch were given a length each.
    #[error("ragged rows cannot be transformed together")]
    RaggedRows,

    /// The rows of a batch are a strided view, and not all of an array.
    #[error("a strided view cannot be transformed")]
    StridedRows,
}

impl gridstep_core::Reason for Reason {}
