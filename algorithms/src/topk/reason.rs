//! Why a call has no result.

/// Why values were not selected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// No row has `k` values.
    #[error("k is {k}, and the longest row has {len} values")]
    TooFewValues {
        /// As it was given.
        k: usize,
        /// The length of the longest row.
        len: usize,
    },

    /// The method that was forced cannot do this.
    #[error("the {method} method selects up to {most} values on this device, not {k}")]
    Unsuited {
        /// The method.
        method: &'static str,
        /// As it was given.
        k: usize,
        /// The most that is allowed.
        most: usize,
    },
}

impl gridstep_core::Reason for Reason {}
