//! Why a call has no result.

/// Why a graph was refused, or has no forest or no distances.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// An edge names a vertex that is not there.
    #[error("edge {edge} has an end outside the graph's {vertices} vertices")]
    VertexOutOfRange {
        /// Which edge.
        edge: usize,
        /// How many vertices there are.
        vertices: usize,
    },

    /// A weight is no number.
    #[error("the weight of edge {edge} is NaN")]
    NanWeight {
        /// Which edge.
        edge: usize,
    },

    /// The offsets are not those of CSR.
    #[error("offset {at} is out of order: offsets must start at 0, never fall, and end at {edges}")]
    BadOffset {
        /// Which offset.
        at: usize,
        /// How many edges there are.
        edges: usize,
    },

    /// Some paths get ever shorter.
    #[error("vertex {vertex} is on a cycle of negative weight, so some paths have no shortest")]
    NegativeCycle {
        /// A vertex of the cycle.
        vertex: u32,
    },

    /// A distance might overflow.
    #[error("the weight of edge {edge} is so large that a path's length might overflow {number}")]
    WeightTooLarge {
        /// Which edge.
        edge: usize,
        /// The type of number.
        number: &'static str,
    },

    /// A distance does not fit its type.
    #[error(
        "the distance of vertex {vertex} is too large for {number}: use a wider type, or scale the weights down"
    )]
    PathTooLong {
        /// The lowest such vertex next to one that has a distance.
        vertex: u32,
        /// The type of number.
        number: &'static str,
    },

    /// A search was to start at a vertex that is not there.
    #[error(
        "the source {vertex} is not among the graph's {vertices} vertices, which are numbered from 0"
    )]
    NoSuchSource {
        /// Which source.
        vertex: u32,
        /// How many vertices there are.
        vertices: usize,
    },

    /// A solver was to search before it had a graph.
    #[error("the solver has no graph: call `load` first")]
    NoGraph,

    /// [`enqueue_each`](crate::sssp::Solver::enqueue_each) was called for a graph that it cannot search.
    #[error("`enqueue_each` takes no negative weights: call `enqueue` for each source")]
    NegativeWeights,

    /// The option for the width of a search's buckets is out of range.
    #[error("delta must be above zero, and is {0}")]
    BadDelta(String),

    /// A search has reached the limit that its options set.
    #[error("the search needs more than {phases} phases: raise `Options::most_phases`")]
    Unfinished {
        /// The limit.
        phases: u32,
    },

    /// A matrix on the device holds a weight that is out of range.
    #[error(
        "the weight from {from} to {to} is NaN, or so large that a path's length might overflow"
    )]
    BadCell {
        /// Its row.
        from: u32,
        /// Its column.
        to: u32,
    },

    /// The result does not fit in the host's memory.
    #[error("the distances need {} MB of the host's memory, which it does not have", needed / 1_000_000)]
    OutOfHostMemory {
        /// The bytes that it takes.
        needed: u64,
    },
}

impl gridstep_core::Reason for Reason {}
