//! Tells a problem that one core solves sooner than a GPU opens, or than its kernels are optimised.

use gridstep::align::Record;
use gridstep::element::Element;
use gridstep::graph::{Graph, Weight};
use gridstep::knapsack;

/// A GPU takes 0.4 s to open, and optimising an algorithm's kernels for the CPU 0.1 s or more.
const SMALL_NANOSECONDS: f64 = 1e8;

/// About how long one core takes with unoptimised kernels, in nanoseconds, by the slowest shapes that were
/// timed on an EPYC.
#[derive(Clone, Copy)]
pub(crate) struct Size(f64);

impl Size {
    pub(crate) fn is_small(self) -> bool {
        self.0 <= SMALL_NANOSECONDS
    }

    /// Of a sort, a selection or a split into parts.
    pub(crate) fn of_keys(count: usize) -> Self {
        Self(200.0 * count as f64)
    }

    /// By the unknowns of all right-hand sides, and the real numbers in a row of a matrix.
    pub(crate) fn of_banded(unknowns: usize, row: usize) -> Self {
        Self(1000.0 * unknowns as f64 * (row.max(3) as f64 / 3.0).powi(2))
    }

    pub(crate) fn of_transform(points: usize) -> Self {
        Self(1500.0 * points as f64)
    }

    /// By the dense row, or by two lists of all choices of half of the items.
    pub(crate) fn of_knapsacks(problems: &[knapsack::Problem<u128>]) -> Self {
        let time = |own: &knapsack::Problem<u128>| {
            let bundles = |quantities: &[u64]| {
                quantities
                    .iter()
                    .map(|&own| f64::from(u64::BITS - own.leading_zeros()))
                    .sum()
            };
            let items = own.quantities().map_or(own.weights().len() as f64, bundles);
            (3.0 * items * own.capacity() as f64).min(2000.0 * (items / 2.0).exp2())
        };
        Self(problems.iter().map(time).sum())
    }

    /// By the letters and the sequences of both sides.
    pub(crate) fn of_alignments(sides: [&[Record]; 2]) -> Self {
        // A short sequence costs as much as one that fills a vector.
        let letters = |side: &[Record]| {
            side.iter()
                .map(|own| own.letters().len() as f64 + 32.0)
                .sum::<f64>()
        };
        Self(12.0 * sides.map(letters).into_iter().product::<f64>())
    }

    pub(crate) fn of_forest<W: Weight>(graph: &Graph<W>) -> Self {
        Self(200.0 * (graph.vertex_count() + graph.edge_count()) as f64)
    }

    /// With negative weights, a search may pass over every edge once for each vertex.
    pub(crate) fn of_search<W: Weight + Element>(graph: &Graph<W>) -> Self {
        let [vertices, edges] = [graph.vertex_count(), graph.edge_count()].map(|own| own as f64);
        let with_passes = |passes: f64| Self((1000.0 + 5.0 * passes) * (vertices + edges));
        let is_negative = || graph.edges().any(|(_, _, weight)| weight.widened() < 0.0);
        // A large graph's weights need not be looked at.
        match with_passes(0.0).is_small() && is_negative() {
            true => with_passes(vertices),
            false => with_passes(0.0),
        }
    }

    pub(crate) fn of_all_pairs<W: Weight>(graph: &Graph<W>) -> Self {
        Self(2.0 * (graph.vertex_count() as f64).powi(3) + 100.0 * graph.edge_count() as f64)
    }

    /// Every point may see every observation.
    pub(crate) fn of_analysis(values: usize, members: usize, observations: usize) -> Self {
        Self(values as f64 * members as f64 * (observations + 30 * members) as f64)
    }
}
