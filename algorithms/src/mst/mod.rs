//! Minimum spanning forests, by the method of Fallin et al. (SC23).
//!
//! [`solve`] goes from a [`Graph`] to its [`Forest`]. A [`Solver`] works on device buffers without
//! allocating or waiting.
//!
//! # Contract
//! - The direction of an edge does not matter.
//! - Of equal weights the lowest edge wins, so the forest is the same on every device and in every
//!   run. The two zeros are equal, and infinities are weights like any other.
//! - Every type of [`Weight`] works on every device, since weights are compared as bits.
//! - A graph may have up to [`MAX_VERTICES`](crate::graph::MAX_VERTICES) and [`MAX_EDGES`](crate::graph::MAX_EDGES).
//!   A NaN, or a vertex out of range, fails with a [`Reason`] that names the edge.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! use gridstep::{graph::Graph, mst};
//!
//! let graph = Graph::from_edges(4, [(0, 1, 5u32), (1, 2, 1), (0, 2, 2)])?;
//! let forest = mst::solve(&backend, &graph)?;
//! assert_eq!((forest.edges, forest.weight), (vec![1, 2], 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod kernel;
mod plan;
mod policy;
mod solver;

pub use crate::graph::Reason;
pub use solver::{NO_EDGE, Solver, Summary};

use crate::graph::{Graph, Weight};
use gridstep_core::{Backend, Buffer, Report, Result, kept};

/// A minimum spanning tree of each component.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forest<W: Weight> {
    /// The numbers of its edges, ascending.
    pub edges: Vec<u32>,
    /// The sum of their weights.
    pub weight: W::Total,
    /// For each vertex, the lowest vertex of its component.
    pub labels: Vec<u32>,
    /// The number of components, lone vertices included.
    pub components: usize,
    /// How the device ran.
    pub report: Report,
}

options! {
    /// How to find a forest. The result is the same.
    #[derive(Eq)]
    {
        filter: Option<bool> = None,
        atomic64: bool = true,
    }
}

impl Options {
    /// Whether the light edges are finished first. By default they are in dense graphs.
    pub fn filter(mut self, filters: bool) -> Self {
        self.filter = Some(filters);
        self
    }

    /// Whether atomics of 64 bits are used where the device has them, as they are by default.
    pub fn atomic64(mut self, is_allowed: bool) -> Self {
        self.atomic64 = is_allowed;
        self
    }
}

/// The minimum spanning forest of a graph.
pub fn solve<W: Weight>(backend: &impl Backend, graph: &Graph<W>) -> Result<Forest<W>> {
    solve_with(backend, graph, &Options::default())
}

/// As [`solve`], with options.
pub fn solve_with<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
    options: &Options,
) -> Result<Forest<W>> {
    let (vertices, edges) = (graph.vertex_count(), graph.edge_count());
    let plan = || {
        let solver = Solver::new(backend, graph.layout, vertices, edges, options)?;
        let ends = [
            backend.allocate(graph.starts.len())?,
            backend.allocate(edges)?,
        ];
        let results = [
            backend.allocate(vertices.saturating_sub(1))?,
            backend.allocate(vertices)?,
        ];
        Ok((solver, ends, backend.allocate(edges)?, results))
    };
    let key = (graph.layout, vertices, edges, options.clone());
    kept::with(backend, &options.run, key, plan, |plan| {
        let (solver, [starts, targets], weights, [chosen, labels]) = plan;
        starts.upload(&graph.starts)?;
        targets.upload(&graph.targets)?;
        weights.upload(&graph.weights)?;
        solver.enqueue(starts, targets, weights, chosen, labels)?;
        let summary = solver.summary()?;
        let edges = chosen.slice(..summary.edges)?.download()?;
        Ok(Forest {
            weight: W::total(edges.iter().map(|&edge| graph.weights[edge as usize])),
            edges,
            labels: labels.download()?,
            components: summary.components,
            report: summary.report,
        })
    })
}
