//! Random graphs, and plain solvers.

use gridstep::graph::{Graph, Weight};
use petgraph::unionfind::UnionFind;
use rand::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Loops and repeated edges come up by themselves.
pub(super) fn random_graph<W: Weight>(
    random: &mut StdRng,
    [vertices, edges]: [usize; 2],
    mut weight: impl FnMut(&mut StdRng, u32, u32) -> W,
) -> Graph<W> {
    let edge = |_| {
        let [from, to] = [(); 2].map(|()| random.random_range(0..vertices as u32));
        (from, to, weight(random, from, to))
    };
    Graph::from_edges(vertices, (0..edges).map(edge)).unwrap()
}

/// Weights are differences of heights plus a little, so many are negative, and many cycles weigh zero.
pub(super) fn hilly<W: Weight>(seed: u64, size: [usize; 2], weight: impl Fn(i32) -> W) -> Graph<W> {
    let height = |vertex: u32| (vertex * 7919 % 101) as i32;
    random_graph(
        &mut StdRng::seed_from_u64(seed),
        size,
        |random, from, to| weight(height(to) - height(from) + random.random_range(-2..6).max(0)),
    )
}

pub(super) fn in_rows<W: Weight>(graph: &Graph<W>) -> Graph<W> {
    let mut edges = Vec::from_iter(graph.edges());
    edges.sort_by_key(|edge| edge.0);
    let offset = |vertex| edges.partition_point(|edge| edge.0 < vertex) as u32;
    let offsets = (0..=graph.vertex_count() as u32).map(offset).collect();
    let (targets, weights) = edges.iter().map(|edge| (edge.1, edge.2)).unzip();
    Graph::from_csr(offsets, targets, weights).unwrap()
}

/// The forest's edges, and the lowest vertex of each vertex's component.
pub(super) fn kruskal<W: Weight>(graph: &Graph<W>) -> (Vec<u32>, Vec<u32>) {
    let mut edges = Vec::from_iter(graph.edges().zip(0u32..));
    edges.sort_by(|one, other| one.0.2.partial_cmp(&other.0.2).unwrap());
    let mut sets = UnionFind::new(graph.vertex_count());
    edges.retain(|&((from, to, _), _)| sets.union(from, to));
    let mut chosen = Vec::from_iter(edges.iter().map(|edge| edge.1));
    chosen.sort_unstable();

    let mut lowest = vec![None; graph.vertex_count()];
    let label = |(root, vertex): (u32, u32)| *lowest[root as usize].get_or_insert(vertex);
    (
        chosen,
        sets.into_labeling()
            .into_iter()
            .zip(0..)
            .map(label)
            .collect(),
    )
}

/// For each vertex that is reached, its distance and the fewest edges of such a path. There is no
/// answer if a negative cycle is reached.
pub(super) fn bellman_ford(
    vertices: usize,
    arcs: &[(u32, u32, i64)],
    from: u32,
) -> Option<Vec<Option<(i64, usize)>>> {
    let mut best = vec![None; vertices];
    best[from as usize] = Some((0, 0));
    for _ in 0..=vertices {
        let mut has_changed = false;
        for &(near, far, weight) in arcs {
            let through = best[near as usize].map(|(length, edges)| (length + weight, edges + 1));
            if through.is_some() && best[far as usize].is_none_or(|known| through < Some(known)) {
                (best[far as usize], has_changed) = (through, true);
            }
        }
        if !has_changed {
            return Some(best);
        }
    }
    None
}

/// The same from the nearest of some sources, where no weight is negative.
pub(super) fn dijkstra(
    vertices: usize,
    arcs: &[(u32, u32, i64)],
    sources: &[u32],
) -> Vec<Option<(i64, usize)>> {
    let (mut rows, mut best) = (vec![Vec::new(); vertices], vec![None; vertices]);
    (arcs.iter()).for_each(|&(from, to, weight)| rows[from as usize].push((to, weight)));
    let mut heap = BinaryHeap::from_iter(sources.iter().map(|&source| Reverse((0, 0, source))));
    while let Some(Reverse((length, edges, vertex))) = heap.pop() {
        if best[vertex as usize].is_none() {
            best[vertex as usize] = Some((length, edges));
            heap.extend(
                (rows[vertex as usize].iter())
                    .map(|&(to, weight)| Reverse((length + weight, edges + 1, to))),
            );
        }
    }
    best
}
