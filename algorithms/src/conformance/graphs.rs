//! The algorithms on graphs.

use super::{Outcome, expect, words};
use crate::graph::Graph;
use crate::{apsp, mst, sssp};
use gridstep_core::{Options, Queue};

type Edge = (u32, u32, u32);

fn edges(vertices: u32) -> Vec<Edge> {
    let edge = |own: &[u32]| {
        (
            (own[0] >> 8) % vertices,
            (own[1] >> 8) % vertices,
            own[2] >> 22,
        )
    };
    words(12 * vertices).chunks(3).map(edge).collect()
}

/// Bellman and Ford's.
fn distances(vertices: u32, edges: &[Edge], source: u32) -> Vec<Option<u64>> {
    let (mut found, mut has_changed) = (vec![None; vertices as usize], true);
    found[source as usize] = Some(0);
    while std::mem::take(&mut has_changed) {
        for &(from, to, weight) in edges {
            let through = found[from as usize].map(|own| own + u64::from(weight));
            if through.is_some() && found[to as usize].is_none_or(|known| through < Some(known)) {
                (found[to as usize], has_changed) = (through, true);
            }
        }
    }
    found
}

pub(super) fn forest(queue: &Queue, run: &Options) -> Outcome {
    const VERTICES: u32 = 3000;
    let mut edges = edges(VERTICES);
    let graph = Graph::from_edges(VERTICES as usize, edges.iter().copied())?;
    let forest = mst::solve_with(queue, &graph, &mst::Options::default().run(run.clone()))?;
    // Kruskal's.
    edges.sort_by_key(|edge| edge.2);
    let (mut labels, mut weight) = (Vec::from_iter(0..VERTICES), 0u64);
    for (from, to, own) in edges {
        let (old, new) = (labels[from as usize], labels[to as usize]);
        if old != new {
            weight += u64::from(own);
            labels
                .iter_mut()
                .filter(|label| **label == old)
                .for_each(|label| *label = new);
        }
    }
    expect(forest.weight == weight, "the forest's weight is wrong")
}

pub(super) fn one_source(queue: &Queue, run: &Options) -> Outcome {
    const VERTICES: u32 = 3000;
    let edges = edges(VERTICES);
    let (graph, source) = (
        Graph::from_edges(VERTICES as usize, edges.iter().copied())?,
        edges[0].0,
    );
    let paths = sssp::solve_with(
        queue,
        &graph,
        &[source],
        &sssp::Options::default().run(run.clone()),
    )?;
    let found = (0..VERTICES).map(|to| paths.get(to).map(|own| own as u64));
    expect(
        found.eq(distances(VERTICES, &edges, source)),
        "a distance is wrong",
    )
}

pub(super) fn all_pairs(queue: &Queue, run: &Options) -> Outcome {
    const VERTICES: u32 = 150;
    let edges = edges(VERTICES);
    let graph = Graph::from_edges(VERTICES as usize, edges.iter().copied())?;
    let all = apsp::solve_with(
        queue,
        &graph,
        &apsp::Options::default().run(run.clone()),
        None,
    )?;
    let is_right = |from| {
        let found = (0..VERTICES).map(|to| all.get(from, to).map(|own| own as u64));
        found.eq(distances(VERTICES, &edges, from))
    };
    expect((0..VERTICES).all(is_right), "a distance is wrong")
}
