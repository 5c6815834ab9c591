//! The algorithms' one-line calls, as jobs. Others take a line with [`Job::new`].

use super::{Bottleneck, Job};
use gridstep_algorithms::fft::{self, Complex};
use gridstep_algorithms::graph::{Graph, Weight};
use gridstep_algorithms::{align, apsp, knapsack, mst, sort, topk, tridiagonal};
use gridstep_core::DeviceInfo;

/// Passes over its input that a job is guessed to make, until its times are known.
const PASSES: u64 = 16;

impl<'a, T: 'a> Job<'a, T> {
    /// One whose time follows its bytes. Elements of eight bytes need a device that has 64 bits.
    fn streaming<Element>(mut self, elements: usize) -> Self {
        self.size.work = PASSES * elements as u64;
        let is_wide = size_of::<Element>() == 8;
        let suits: fn(&DeviceInfo) -> bool = if is_wide {
            |info| info.limits.int64 && info.limits.float64
        } else {
            |_| true
        };
        self.transferring((elements * size_of::<Element>()) as u64)
            .bound_by(Bottleneck::Memory)
            .only_on(suits)
    }
}

impl<'a, T: sort::Element + Sync> Job<'a, Vec<T>> {
    /// [`sort::sort`].
    pub fn sort(values: &'a [T]) -> Self {
        Self::new("sort", 0, move |queue| sort::sort(queue, values))
            .streaming::<T>(2 * values.len())
    }
}

impl<'a, T: sort::Element + Sync> Job<'a, sort::Ranked<T>> {
    /// [`topk::largest`].
    pub fn largest(values: &'a [T], k: usize) -> Self {
        Self::new("top-K", 0, move |queue| topk::largest(queue, values, k))
            .streaming::<T>(values.len())
    }
}

impl<'a, T: gridstep_core::element::Floating + Sync> Job<'a, tridiagonal::Solution<T>> {
    /// [`tridiagonal::solve`].
    pub fn tridiagonal(lower: &'a [T], diag: &'a [T], upper: &'a [T], rhs: &'a [T]) -> Self {
        Self::new("tridiagonal", 0, move |queue| {
            tridiagonal::solve(queue, lower, diag, upper, rhs)
        })
        .streaming::<T>(5 * rhs.len())
    }
}

impl<'a, F: fft::Real + Sync> Job<'a, Vec<Complex<F>>> {
    /// [`fft::forward`].
    pub fn fft(points: &'a [Complex<F>]) -> Self {
        Self::new("FFT", 0, move |queue| fft::forward(queue, points))
            .streaming::<F>(4 * points.len())
    }
}

impl<'a, W: Weight + Sync> Job<'a, mst::Forest<W>> {
    /// [`mst::solve`].
    pub fn forest(graph: &'a Graph<W>) -> Self {
        Self::new("forest", 0, move |queue| mst::solve(queue, graph))
            .streaming::<u32>(3 * graph.edge_count() + 2 * graph.vertex_count())
    }
}

impl<'a, D: apsp::Element> Job<'a, apsp::Distances<D>> {
    /// [`apsp::solve`].
    pub fn distances<W: Weight<Distance = D> + Sync>(graph: &'a Graph<W>) -> Self {
        let vertices = graph.vertex_count() as u64;
        let job = Self::new("distances", vertices.saturating_pow(3) / 8, move |queue| {
            apsp::solve(queue, graph)
        });
        job.transferring(8 * vertices.pow(2))
            .bound_by(Bottleneck::Compute)
    }
}

impl<'a> Job<'a, knapsack::Solution> {
    /// [`knapsack::solve`].
    pub fn knapsack(weights: &'a [u64], profits: &'a [u64], capacity: u64) -> Self {
        let job = Self::new(
            "knapsack",
            capacity.saturating_mul(weights.len() as u64),
            move |queue| knapsack::solve(queue, weights, profits, capacity),
        );
        job.transferring(size_of_val(weights) as u64)
            .bound_by(Bottleneck::Compute)
    }
}

impl<'a> Job<'a, align::Alignment> {
    /// [`align::pair`].
    pub fn align(query: &'a [u8], target: &'a [u8], scoring: &'a align::Scoring) -> Self {
        let [rows, columns] = [query.len() as u64, target.len() as u64];
        let job = Self::new("alignment", rows.saturating_mul(columns), move |queue| {
            align::pair(queue, query, target, scoring)
        });
        job.transferring(rows + columns)
            .bound_by(Bottleneck::Compute)
    }
}
