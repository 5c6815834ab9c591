//! All-pairs shortest paths, by blocked Floyd-Warshall.
//!
//! [`solve`] and [`solve_many`] go from graphs to their [`Distances`], which also give routes. A
//! [`Solver`] works on matrices on the device without allocating or waiting.
//!
//! # Contract
//! - Weights may be negative or zero. The lightest of repeated edges counts, and an infinite weight is
//!   no edge. A vertex is at distance 0 from itself.
//! - A cycle of negative weight is an error, and so is a negative edge of an undirected graph. The
//!   error names the lowest vertex that closes such a cycle with vertices below it.
//! - Nothing overflows: a graph is refused if a path might exceed [`Element::MAX_LENGTH`]. Integer
//!   distances are exact. They are found in `i32` if that is enough, and else in `i64`.
//! - Floats are added in an order that depends on the device and the size. A cycle whose weight is
//!   within rounding of zero may therefore count as negative.
//! - The square of the number of vertices must fit on the device and on the host. If not, the error comes at once.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! use gridstep::{apsp, graph::Graph};
//!
//! let graph = Graph::from_edges(3, [(0, 1, 5i32), (0, 2, 2), (2, 1, -1)])?;
//! let distances = apsp::solve(&backend, &graph)?;
//! assert_eq!((distances.get(0, 1), distances.route(0, 1)), (Some(1), Some(vec![0, 2, 1])));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod distances;
mod kernel;
mod plan;
mod policy;
mod solver;

pub use crate::graph::{Element, Reason};
pub use distances::Distances;
pub use solver::Solver;

use crate::graph::{Graph, Weight};
use crate::one_line;
use gridstep_core::{Backend, Result, Watch, watch_if};

options! {
    /// How to find distances.
    #[derive(Eq)]
    {
        memory: Option<u64> = None,
    }
}

impl Options {
    /// The most bytes of the device's memory to use. By default that is its largest buffer. On the
    /// CPU it is half of the machine's memory, and the [`Distances`] count too.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }
}

/// The distance from every vertex to every other.
pub fn solve<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
) -> Result<Distances<W::Distance>> {
    solve_with(backend, graph, &Options::default(), None)
}

/// As [`solve`], with options. `watch` is told of progress, and may cancel.
pub fn solve_with<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Distances<W::Distance>> {
    solve_many(backend, std::slice::from_ref(graph), options, watch)?.remove(0)
}

/// Solves each graph. Those of like size, and all small ones, share a launch.
///
/// A graph that cannot be solved has an error of its own, and spoils no other. The call as a whole
/// fails if the device does, or if `watch` cancels it.
pub fn solve_many<W: Weight>(
    backend: &impl Backend,
    graphs: &[Graph<W>],
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Vec<Result<Distances<W::Distance>>>> {
    let key = (
        "apsp",
        graphs.len(),
        graphs.first().map(Graph::vertex_count),
    );
    let solve = || watch_if(watch, || batch::solve(backend.queue(), graphs, options));
    one_line::within(backend, options.memory, key, solve)
}
