//! Weighted graphs, for [`mst`](crate::mst), [`sssp`](crate::sssp) and [`apsp`](crate::apsp).
//!
//! Vertices are numbered from 0, and so are edges, in the order in which they were given. Loops and
//! repeated edges are allowed, and a weight of zero is a weight like any other.

#[cfg(feature = "petgraph")]
mod from_petgraph;
mod length;
mod reason;
mod weight;

pub use length::Element;
pub use reason::Reason;
pub use weight::Weight;

pub(crate) use length::Sealed;

use gridstep_core::{Result, check_length, check_range};
use std::borrow::Cow;

/// The most vertices of a graph.
pub const MAX_VERTICES: usize = 1_000_000_000;
/// The most edges of a graph.
pub const MAX_EDGES: usize = 2_000_000_000;

/// How a graph says where each edge starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// By a vertex for each edge.
    EdgeList,
    /// By compressed sparse rows: the edges of vertex `v` are `offsets[v]..offsets[v + 1]`.
    Csr,
}

/// A graph on the host, whose vertices are in range and whose weights are not NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph<W> {
    vertices: usize,
    pub(crate) layout: Layout,
    /// The sources or the offsets.
    pub(crate) starts: Vec<u32>,
    pub(crate) targets: Vec<u32>,
    pub(crate) weights: Vec<W>,
    is_directed: bool,
}

impl<W: Weight> Graph<W> {
    /// A directed graph of edges `(from, to, weight)`.
    pub fn from_edges(
        vertices: usize,
        edges: impl IntoIterator<Item = (u32, u32, W)>,
    ) -> Result<Self> {
        let (sources, targets, weights) = edges.into_iter().collect();
        Self::new(vertices, Layout::EdgeList, sources, targets, weights)
    }

    /// A directed graph in [`Layout::Csr`], with one offset more than it has vertices. Every entry
    /// is an edge, so a symmetric matrix has each of its edges twice.
    pub fn from_csr(offsets: Vec<u32>, targets: Vec<u32>, weights: Vec<W>) -> Result<Self> {
        let vertices = offsets.len().saturating_sub(1);
        Self::new(vertices, Layout::Csr, offsets, targets, weights)
    }

    /// Lets paths take every edge in both directions. Forests always do.
    #[must_use]
    pub fn undirected(self) -> Self {
        Self {
            is_directed: false,
            ..self
        }
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.vertices
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// Whether paths take an edge only from its source to its target.
    pub fn is_directed(&self) -> bool {
        self.is_directed
    }

    /// The edge with this number, as `(from, to, weight)`.
    pub fn edge(&self, edge: u32) -> Option<(u32, u32, W)> {
        let at = edge as usize;
        let to = *self.targets.get(at)?;
        let from = match self.layout {
            Layout::EdgeList => self.starts[at],
            Layout::Csr => self.starts.partition_point(|&offset| offset <= edge) as u32 - 1,
        };
        Some((from, to, self.weights[at]))
    }

    /// All edges in their order, as `(from, to, weight)`.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u32, W)> {
        let sources = match self.layout {
            Layout::EdgeList => Cow::from(&self.starts),
            Layout::Csr => (self.starts.windows(2).zip(0..))
                .flat_map(|(row, vertex)| (row[0]..row[1]).map(move |_| vertex))
                .collect(),
        };
        (0..self.edge_count()).map(move |at| (sources[at], self.targets[at], self.weights[at]))
    }

    fn new(
        vertices: usize,
        layout: Layout,
        starts: Vec<u32>,
        targets: Vec<u32>,
        weights: Vec<W>,
    ) -> Result<Self> {
        let edges = targets.len();
        check_size(vertices, edges)?;
        check_length("weights", weights.len(), edges)?;
        if layout == Layout::Csr {
            check_length("offsets", starts.len(), vertices + 1)?;
            let fall = starts.windows(2).position(|row| row[0] > row[1]);
            let first = (starts[0] != 0).then_some(0);
            let last = (starts[vertices] as usize != edges).then_some(vertices);
            if let Some(at) = first.or(fall.map(|row| row + 1)).or(last) {
                return Err(Reason::BadOffset { at, edges }.into());
            }
        }
        let graph = Self {
            vertices,
            layout,
            starts,
            targets,
            weights,
            is_directed: true,
        };
        for (edge, (from, to, weight)) in graph.edges().enumerate() {
            if from.max(to) as usize >= vertices {
                return Err(Reason::VertexOutOfRange { edge, vertices }.into());
            }
            if weight.widened().is_nan() {
                return Err(Reason::NanWeight { edge }.into());
            }
        }
        Ok(graph)
    }
}

pub(crate) fn check_size(vertices: usize, edges: usize) -> Result<()> {
    let check = |what, count: usize, most: usize| check_range(what, count as u64, 0..=most as u64);
    check("the number of vertices", vertices, MAX_VERTICES)?;
    check("the number of edges", edges, MAX_EDGES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridstep_core::Error;

    #[test]
    fn rows_become_edges() -> Result<()> {
        let graph = Graph::from_csr(vec![0, 0, 2, 2, 3], vec![0, 3, 3], vec![5, 6, 7])?;
        let edges = [(1, 0, 5), (1, 3, 6), (3, 3, 7)];
        assert_eq!(Vec::from_iter(graph.edges()), edges);
        assert_eq!(
            Vec::from_iter((0..9).filter_map(|at| graph.edge(at))),
            edges
        );
        Ok(())
    }

    #[test]
    fn a_bad_edge_is_named() {
        let of = |edge| Graph::from_edges(2, [(0, 1, 1.0), edge]).unwrap_err();
        let (edge, vertices) = (1, 2);
        assert_eq!(
            of((2, 0, 1.0)),
            Reason::VertexOutOfRange { edge, vertices }.into()
        );
        assert_eq!(
            of((0, 2, 1.0)),
            Reason::VertexOutOfRange { edge, vertices }.into()
        );
        assert_eq!(of((0, 0, f64::NAN)), Reason::NanWeight { edge }.into());
    }

    #[test]
    fn a_bad_offset_is_named() {
        let of = |offsets: &[u32]| Graph::from_csr(offsets.into(), vec![0, 0], vec![1, 1]);
        for (offsets, at) in [([1, 1, 2], 0), ([0, 3, 2], 2), ([0, 1, 1], 2)] {
            assert_eq!(of(&offsets), Err(Reason::BadOffset { at, edges: 2 }.into()));
        }
        assert!(matches!(of(&[]), Err(Error::WrongLength { .. })));
    }
}
