//! Why work cannot be divided.

/// Why work cannot be divided. Costs and parts count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// A cost is out of range.
    #[error("cost {index} is negative or not finite, or makes the total overflow")]
    BadCost {
        /// Which one.
        index: usize,
    },

    /// A speed is out of range.
    #[error("the speed of part {part} must be positive and finite")]
    BadSpeed {
        /// Which part.
        part: usize,
    },

    /// A measurement is out of range.
    #[error("measurement {index} has a number that is negative or not finite")]
    BadMeasurement {
        /// Which one.
        index: usize,
    },
}

impl gridstep_core::Reason for Reason {}
