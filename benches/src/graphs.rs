//! Graphs for forests and for shortest paths, and plain solvers to check results with.

use gridstep::Error;
use gridstep::graph::Graph;
use petgraph::unionfind::UnionFind;
use rand::prelude::*;
use rayon::prelude::*;

/// Forest weights are below this, so that a program with signed ones reads the same graph.
const WEIGHTS: u32 = 1 << 30;

/// An undirected graph with random weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// A square of this side, in which each vertex is joined to its four neighbours.
    Grid(u32),
    /// So many vertices, and so many edges between random ones.
    Random(u32, usize),
}

impl Network {
    /// Each edge once.
    pub fn edge_list(self) -> Result<Graph<u32>, Error> {
        let mut random = StdRng::seed_from_u64(5);
        let (vertices, ends): (_, Vec<_>) = match self {
            Self::Grid(side) => {
                let neighbours = |vertex| {
                    let right = (vertex % side + 1 < side).then_some((vertex, vertex + 1));
                    let below = (vertex / side + 1 < side).then_some((vertex, vertex + side));
                    right.into_iter().chain(below)
                };
                (side * side, (0..side * side).flat_map(neighbours).collect())
            }
            Self::Random(vertices, edges) => {
                let mut vertex = || random.random_range(0..vertices);
                (vertices, (0..edges).map(|_| (vertex(), vertex())).collect())
            }
        };
        let weighed = |(from, to)| (from, to, random.random_range(0..WEIGHTS));
        Ok(Graph::from_edges(vertices as usize, ends.into_iter().map(weighed))?.undirected())
    }

    /// The offsets, the targets and the weights of rows that list each edge at both of its ends.
    pub fn symmetric_rows(graph: &Graph<u32>) -> [Vec<u32>; 3] {
        let both = |(from, to, weight)| [(from, to, weight), (to, from, weight)];
        let mut arcs: Vec<_> = graph.edges().flat_map(both).collect();
        arcs.par_sort_unstable();
        let offset = |vertex| arcs.partition_point(|arc| arc.0 < vertex) as u32;
        let offsets = (0..=graph.vertex_count() as u32)
            .into_par_iter()
            .map(offset);
        let (targets, weights) = arcs.iter().map(|arc| (arc.1, arc.2)).unzip();
        [offsets.collect(), targets, weights]
    }
}

/// The weight of a minimum spanning forest.
pub fn kruskal_weight(graph: &Graph<u32>) -> u64 {
    let mut edges: Vec<_> = graph.edges().collect();
    edges.par_sort_unstable_by_key(|edge| edge.2);
    let mut sets = UnionFind::new(graph.vertex_count());
    let chosen = edges.iter().filter(|edge| sets.union(edge.0, edge.1));
    chosen.map(|edge| u64::from(edge.2)).sum()
}

/// The matrices of complete graphs. Their weights are whole numbers, so every sum is exact.
pub fn random_matrices(vertices: usize, graphs: usize) -> Vec<u16> {
    let mut random = StdRng::seed_from_u64(5);
    let weights = (0..vertices.pow(2) * graphs).map(|_| random.random_range(1..50_000));
    weights.collect()
}

/// The distances from one vertex of such a matrix.
pub fn dense_dijkstra(matrix: &[u16], vertices: usize, from: usize) -> Vec<u32> {
    let mut distances = vec![u32::MAX; vertices];
    distances[from] = 0;
    let mut open = Vec::from_iter(0..vertices);
    while let Some(nearest) = (0..open.len()).min_by_key(|&at| distances[open[at]]) {
        let near = open.swap_remove(nearest);
        let so_far = distances[near];
        for (distance, &weight) in distances.iter_mut().zip(&matrix[near * vertices..]) {
            *distance = (so_far + u32::from(weight)).min(*distance);
        }
    }
    distances
}
