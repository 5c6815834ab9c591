//! Why a call has no result.

/// Why values were not sorted or selected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An array does not have the size that the call needs.
    #[error("{array} has {len} elements, and needs {needed}")]
    WrongLength {
        /// Its name.
        array: &'static str,
        /// Its length.
        len: usize,
        /// The length that it should have.
        needed: usize,
    },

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

    /// From the device, or from a limit that all algorithms share.
    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}
