//! Why a call has no result.

/// Why values were not sorted or selected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("{array} has {len} elements, and needs {needed}")]
    WrongLength {
        array: &'static str,
        len: usize,
        needed: usize,
    },

    #[error("k is {k}, and the longest row has {len} values")]
    TooFewValues { k: usize, len: usize },

    #[error("the {method} method selects up to {most} values on this device, not {k}")]
    Unsuited {
        method: &'static str,
        k: usize,
        most: usize,
    },

    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}
