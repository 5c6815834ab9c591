//! The memory of a solver, and the method for the graph that it has loaded.

use super::Options;
use super::kernel::Encoded;
use super::policy::POLICY;
use crate::graph::Layout;
use gridstep_blocks::frontier::FrontierBuffer;
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Coupling, Limits, Shape};

/// The heaviest part of the sample of weights, which is left out of their mean.
const OUTLIERS: usize = 16;
/// Where weights span many decades, paths avoid those that make the mean. It then counts for at most so many medians,
/// and for at least this part of itself.
const MOST_MEDIANS: f64 = 4.0;
const LEAST_PART: f64 = 4096.0;
/// The loop turns of an arc in a pass over all, over those of a plain element.
const TURNS_OF_AN_ARC: usize = 8;
/// More than the phases that a search takes for each vertex: it may double its stride 32 times between two.
const PHASES_OF_A_VERTEX: u32 = 40;
/// A phase of a long search has a small part of the arcs.
const ARCS_IN_A_UNIT: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub(super) layout: Layout,
    pub(super) vertices: usize,
    pub(super) edges: usize,
    /// An undirected edge is two.
    pub(super) arcs: usize,
    pub(super) length: Kind,
}

impl Size {
    pub(super) fn key(self) -> Kind {
        if self.length.bytes() == 8 {
            Kind::U64
        } else {
            Kind::U32
        }
    }

    /// About all that is on the device while a graph is loaded, the caller's buffers included.
    pub(super) fn bytes(self) -> u128 {
        let (vertices, length) = (self.vertices as u128, self.length.bytes() as u128);
        let frontiers = FrontierBuffer::bytes(self.vertices, self.arcs)
            + FrontierBuffer::bytes(self.vertices, 0);
        frontiers
            + vertices * (24 + 3 * length)
            + self.arcs as u128 * (4 + length)
            + self.edges as u128 * (8 + length)
    }

    /// For passes over all vertices and arcs.
    pub(super) fn pass(self, backend: &impl Backend, phases: u32) -> Shape {
        let elements = (self.vertices + self.arcs).saturating_mul(TURNS_OF_AN_ARC);
        Shape::covering(backend, elements, phases)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// A length's bucket is its product with `unit` in its own type, and then with `scale`.
    NearFar {
        unit: f64,
        scale: f32,
    },
    BreadthFirst,
    BellmanFord,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) method: Method,
    pub(super) encoded: Encoded,
    elements: usize,
    most_lanes: u32,
    work: u64,
    phases: u32,
}

impl Plan {
    /// `sample` has some of the weights, unless there are none.
    pub(super) fn new(
        limits: &Limits,
        size: Size,
        sample: Option<Vec<f64>>,
        is_negative: bool,
        options: &Options,
    ) -> Self {
        let policy = POLICY.of(limits);
        let degree = (size.arcs as f64 / size.vertices.max(1) as f64).max(1.0);
        let method = match sample {
            None => Method::BreadthFirst,
            Some(_) if is_negative => Method::BellmanFord,
            Some(sample) => {
                let weights = (policy.delta / degree).max(policy.sparse_delta / degree.powi(4));
                let delta = (options.delta).unwrap_or_else(|| weights * usual_weight(sample));
                let (unit, scale) = match size.length {
                    Kind::F64 => (delta.recip().clamp(f64::MIN_POSITIVE, f64::MAX), 1.0),
                    _ => (
                        1.0,
                        (delta.recip() as f32).clamp(f32::MIN_POSITIVE, f32::MAX),
                    ),
                };
                Method::NearFar { unit, scale }
            }
        };
        let phases = (size.vertices as u32)
            .saturating_add(32)
            .saturating_mul(PHASES_OF_A_VERTEX);
        let elements = match method {
            Method::BellmanFord => (size.vertices + size.arcs) * TURNS_OF_AN_ARC,
            _ => size.vertices.max(size.arcs) / policy.arcs_in_an_element,
        };
        Self {
            method,
            encoded: Encoded {
                encoding: size.length.encoding(),
                is_weighted: method != Method::BreadthFirst,
                peeks: degree >= policy.peeking_degree,
            },
            elements,
            most_lanes: if degree < policy.peeking_degree {
                policy.sparse_lanes
            } else {
                u32::MAX
            },
            work: (size.arcs / if is_negative { 1 } else { ARCS_IN_A_UNIT }) as u64,
            phases: phases.min(options.most_phases),
        }
    }

    /// Every block sees from the frontiers whether the search goes on.
    pub(super) fn shape(&self, backend: &impl Backend) -> Shape {
        (Shape::covering(backend, self.elements, self.phases))
            .with_coupling(Coupling::Consensus)
            .with_most_lanes(self.most_lanes)
            .with_work(self.work)
    }
}

/// The mean of those that are edges with some length, without the heaviest.
fn usual_weight(mut sample: Vec<f64>) -> f64 {
    sample.retain(|weight| weight.is_normal());
    sample.sort_by(f64::total_cmp);
    sample.truncate(sample.len() - sample.len() / OUTLIERS);
    let mean: f64 = sample
        .iter()
        .map(|weight| weight / sample.len() as f64)
        .sum();
    match sample.get(sample.len() / 2) {
        Some(median) if mean > 0.0 => (MOST_MEDIANS * median).max(mean / LEAST_PART).min(mean),
        _ => 1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_huge_weights_do_not_widen_the_buckets() {
        let sample = [vec![2.0; 60], vec![1e9; 4], vec![0.0, f64::INFINITY]].concat();
        assert!((usual_weight(sample) - 2.0).abs() < 1e-9);
        assert_eq!(usual_weight(vec![0.0]), 1.0);
    }

    #[test]
    fn weights_of_many_decades_count_by_their_median() {
        let sample = Vec::from_iter((-600..600).map(|nth| 10f64.powf(f64::from(nth) / 100.0)));
        assert!((1.0..4.0).contains(&usual_weight(sample)));
    }
}
