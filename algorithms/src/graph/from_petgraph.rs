//! Graphs from the `petgraph` crate.

use super::{Graph, Weight, check_size};
use gridstep_core::Result;
use petgraph::visit::{EdgeRef, GraphProp, IntoEdgeReferences, NodeIndexable};

impl<W: Weight> Graph<W> {
    /// Any graph of `petgraph`, directed or not. It needs the `petgraph` feature.
    ///
    /// Vertices keep their indices, so one that was removed from a `StableGraph` is there without
    /// edges. Edges are numbered in the order of `edge_references`, which for a `petgraph::Graph`
    /// gives each its own index.
    pub fn from_petgraph<G>(graph: G, mut weight_of: impl FnMut(G::EdgeRef) -> W) -> Result<Self>
    where
        G: IntoEdgeReferences + NodeIndexable + GraphProp,
    {
        check_size(graph.node_bound(), 0)?;
        let index = |vertex| graph.to_index(vertex) as u32;
        let edges = (graph.edge_references())
            .map(|edge| (index(edge.source()), index(edge.target()), weight_of(edge)));
        Ok(Self {
            is_directed: graph.is_directed(),
            ..Self::from_edges(graph.node_bound(), edges)?
        })
    }
}
