//! Why a call has no result.

/// Why a graph was refused, or has no forest or no distances.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("edge {edge} has an end outside the graph's {vertices} vertices")]
    VertexOutOfRange { edge: usize, vertices: usize },

    #[error("the weight of edge {edge} is NaN")]
    NanWeight { edge: usize },

    #[error("offset {at} is out of order: offsets must start at 0, never fall, and end at {edges}")]
    BadOffset { at: usize, edges: usize },

    #[error("{array} has {len} elements, and needs {needed}")]
    WrongLength {
        array: &'static str,
        len: usize,
        needed: usize,
    },

    #[error("vertex {vertex} is on a cycle of negative weight, so some paths have no shortest")]
    NegativeCycle { vertex: u32 },

    #[error("the weight of edge {edge} is so large that a path's length might overflow {number}")]
    WeightTooLarge { edge: usize, number: &'static str },

    #[error(
        "the weight from {from} to {to} is NaN, or so large that a path's length might overflow"
    )]
    BadCell { from: u32, to: u32 },

    #[error("the distances need {} MB of the host's memory, which it does not have", needed / 1_000_000)]
    OutOfHostMemory { needed: u64 },

    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}

impl Error {
    pub(crate) fn check_length(array: &'static str, len: usize, needed: usize) -> Result<(), Self> {
        match len == needed {
            true => Ok(()),
            false => Err(Self::WrongLength { array, len, needed }),
        }
    }
}
