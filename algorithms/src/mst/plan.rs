//! The blocks, the filter and the memory of a run.

use super::Options;
use super::kernel::{MARK_EDGES, Ranking};
use super::policy::POLICY;
use crate::graph::Layout;
use gridstep_blocks::Occupancy;
use gridstep_core::order::Encoding;
use gridstep_core::{Coupling, Limits, Shape};

/// With this many light edges for each vertex, those of a random graph join all but a few percent.
const LIGHT_EDGES: f64 = 1.5;
/// The loop turns that an edge may take in a phase, over those of an element that is only read.
const TURNS_OF_AN_EDGE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) layout: Layout,
    pub(super) vertices: usize,
    pub(super) edges: usize,
    pub(super) ranking: Ranking,
    /// The share of the edges that is finished first, if they are filtered.
    pub(super) light: Option<f64>,
    pub(super) blocks: usize,
    pub(super) lanes: usize,
    pub(super) least_run: usize,
}

impl Plan {
    pub(super) fn new(
        limits: &Limits,
        layout: Layout,
        [vertices, edges]: [usize; 2],
        encoding: Encoding,
        options: &Options,
    ) -> Self {
        let (policy, occupancy) = (POLICY.of(limits), Occupancy::new(limits, &options.run));
        let lanes = occupancy.lanes(policy.lanes);
        let items = vertices.max(edges).max(1);
        let blocks = occupancy.blocks(1, items.saturating_mul(TURNS_OF_AN_EDGE));

        let copies = if layout == Layout::Csr {
            policy.csr_copies
        } else {
            1.0
        };
        let light = LIGHT_EDGES * copies * vertices as f64 / edges as f64;
        let filters = options.filter.unwrap_or(light <= policy.most_light) && edges > 0;
        Self {
            layout,
            vertices,
            edges,
            ranking: Ranking {
                encoding,
                is_wide: limits.atomic64 && options.atomic64,
            },
            light: filters.then_some(light.min(policy.most_light)),
            blocks: blocks.min(items.div_ceil(policy.least_items.max(lanes))),
            lanes,
            least_run: policy.least_run,
        }
    }

    pub(super) fn marks(&self) -> usize {
        match self.layout {
            Layout::EdgeList => 0,
            Layout::Csr => self.edges.div_ceil(MARK_EDGES) + 1,
        }
    }

    /// About all that is on the device during a run, the caller's buffers included.
    pub(super) fn bytes(&self) -> u128 {
        let for_edge = 24 + self.ranking.encoding.bits() as usize / 8;
        let for_vertex = 12 + self.ranking.digits() * self.ranking.digit().bytes();
        self.edges as u128 * for_edge as u128 + self.vertices as u128 * for_vertex as u128
    }

    pub(super) fn shape(&self) -> Shape {
        // A round at least halves the components, in each of two passes. As many again are for links
        // that a weak compare-and-swap has dropped.
        let rounds = 4 * (self.vertices.max(1).ilog2() + 3);
        let phases = rounds * (self.ranking.digits() as u32 + 1);
        // Rounds shrink, so the average phase has far less than all edges.
        let work = (self.vertices + self.edges) as u64 / 4;
        (Shape::new(self.blocks as u32, self.lanes as u32, phases))
            .with_coupling(Coupling::Consensus)
            .with_work(work)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(layout: Layout, size: [usize; 2], encoding: Encoding, atomic64: bool) -> Plan {
        let mut limits = Limits::default();
        limits.atomic64 = atomic64;
        Plan::new(&limits, layout, size, encoding, &Options::default())
    }

    #[test]
    fn only_dense_graphs_are_filtered() {
        let light = |layout, edges| plan(layout, [1000, edges], Encoding::U32, true).light;
        assert_eq!(light(Layout::EdgeList, 0), None);
        assert_eq!(light(Layout::EdgeList, 2000), None);
        assert_eq!(light(Layout::Csr, 4000), None);
        assert_eq!(light(Layout::EdgeList, 15_000), Some(0.1));
    }

    #[test]
    fn narrow_atomics_take_more_digits() {
        let digits = |encoding, wide| plan(Layout::Csr, [9, 9], encoding, wide).ranking.digits();
        assert_eq!(
            [true, false].map(|wide| digits(Encoding::F32, wide)),
            [1, 2]
        );
        assert_eq!(
            [true, false].map(|wide| digits(Encoding::F64, wide)),
            [2, 3]
        );
    }
}
