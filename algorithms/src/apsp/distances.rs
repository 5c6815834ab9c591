//! The distances of a graph, and routes from them.

use crate::graph::{Element, Graph, Weight};
use gridstep_core::{Report, element::Element as _};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The length of a shortest path from each vertex to each.
#[derive(Clone, Debug, PartialEq)]
pub struct Distances<D> {
    pub(super) cells: Vec<D>,
    pub(super) arcs: Arcs<D>,
    pub(super) report: Report,
}

impl<D: Element> Distances<D> {
    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.arcs.vertices()
    }

    /// The distance, unless there is no path or no such vertex.
    pub fn get(&self, from: u32, to: u32) -> Option<D> {
        let (from, to, vertices) = (from as usize, to as usize, self.vertex_count());
        let distance = (from.max(to) < vertices).then(|| self.cells[from * vertices + to]);
        distance.filter(|&distance| distance != D::UNREACHABLE)
    }

    /// All of them, with a row for each start, and [`Element::UNREACHABLE`] where there is no path.
    pub fn matrix(&self) -> &[D] {
        &self.cells
    }

    /// The vertices of a shortest path, both ends included, unless there is none.
    ///
    /// It never repeats a vertex. With integer weights it has the fewest edges of all shortest paths.
    /// It is found on the host, by a search that the distances guide straight to `to`.
    pub fn route(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        self.get(from, to)?;
        let predecessors = self.search(from, Some(to), |near, weight, far| {
            Some(self.get(far, to)?.excess(weight, self.get(near, to)?))
        });
        let backwards = std::iter::successors(Some(to), |&vertex| predecessors[vertex as usize]);
        let mut route: Vec<u32> = backwards.collect();
        route.reverse();
        Some(route)
    }

    /// A tree of such paths from one vertex: for each other that it reaches, the vertex before that.
    pub fn predecessors(&self, from: u32) -> Vec<Option<u32>> {
        self.search(from, None, |near, weight, far| {
            Some(self.get(from, near)?.excess(weight, self.get(from, far)?))
        })
    }

    /// How the device ran.
    pub fn report(&self) -> Report {
        self.report
    }

    /// Dijkstra's search by the `detour` that each arc makes, and then by the number of arcs.
    ///
    /// Following only arcs without a detour would go round in cycles of weight zero, and would reach a
    /// dead end where floats were rounded in another order.
    fn search(
        &self,
        from: u32,
        goal: Option<u32>,
        detour: impl Fn(u32, D, u32) -> Option<f64>,
    ) -> Vec<Option<u32>> {
        let vertices = self.vertex_count();
        let mut predecessors = vec![None; vertices];
        // Floats above zero sort as their bits do.
        let mut costs = vec![(u64::MAX, 0u32); vertices];
        let mut open = BinaryHeap::new();
        if let Some(cost) = costs.get_mut(from as usize) {
            *cost = (0, 0);
            open.push(Reverse((*cost, from)));
        }
        while let Some(Reverse((cost, near))) = open.pop() {
            if Some(near) == goal {
                break;
            }
            if cost > costs[near as usize] {
                continue;
            }
            for &(far, weight) in self.arcs.from(near as usize) {
                let Some(detour) = detour(near, weight, far) else {
                    continue;
                };
                let detours = f64::from_bits(cost.0) + detour.max(0.0);
                let next = (detours.to_bits(), cost.1 + 1);
                if next < costs[far as usize] {
                    (costs[far as usize], predecessors[far as usize]) = (next, Some(near));
                    open.push(Reverse((next, far)));
                }
            }
        }
        predecessors
    }
}

/// The edges that a path may take, by their start.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Arcs<D> {
    offsets: Vec<usize>,
    arcs: Vec<(u32, D)>,
}

impl<D: Element> Arcs<D> {
    pub(super) fn of<W: Weight<Distance = D>>(graph: &Graph<W>) -> Self {
        let mut offsets = vec![0; graph.vertex_count() + 1];
        usable(graph).for_each(|(_, from, ..)| offsets[from as usize] += 1);
        for vertex in 1..offsets.len() {
            offsets[vertex] += offsets[vertex - 1];
        }
        // Each row fills from its end, which leaves its offset at its start.
        let mut arcs = vec![(0, D::UNREACHABLE); offsets[graph.vertex_count()]];
        for (_, from, to, weight) in usable(graph) {
            offsets[from as usize] -= 1;
            arcs[offsets[from as usize]] = (to, weight);
        }
        Self { offsets, arcs }
    }

    pub(super) fn vertices(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn from(&self, vertex: usize) -> &[(u32, D)] {
        &self.arcs[self.offsets[vertex]..self.offsets[vertex + 1]]
    }

    /// No path or cycle is longer than this, since each leaves a vertex at most once.
    pub(super) fn longest_path(&self) -> f64 {
        let magnitudes = |vertex| self.from(vertex).iter().map(|arc| arc.1.widened().abs());
        (0..self.vertices())
            .map(|vertex| magnitudes(vertex).fold(0.0, f64::max))
            .sum()
    }
}

/// The arcs that can shorten a path, each after the number of its edge.
pub(super) fn usable<W: Weight>(
    graph: &Graph<W>,
) -> impl Iterator<Item = (usize, u32, u32, W::Distance)> {
    let directions = if graph.is_directed() { 1 } else { 2 };
    let is_usable = |&(_, (from, to, weight)): &(usize, (u32, u32, W))| {
        W::Distance::from(weight).widened() < if from == to { 0.0 } else { f64::INFINITY }
    };
    (graph.edges().enumerate().filter(is_usable)).flat_map(move |(edge, (from, to, weight))| {
        let ends = [(from, to), (to, from)].into_iter().take(directions);
        ends.map(move |(from, to)| (edge, from, to, weight.into()))
    })
}
