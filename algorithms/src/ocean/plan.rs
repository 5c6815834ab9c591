//! The blocks of an analysis, and how much of it goes into a launch.

use super::kernel::{Layout, MOST_ITERATIONS};
use super::{Options, Size, policy::POLICY};
use gridstep_blocks::{MAX_BLOCKS, Occupancy, usable_memory};
use gridstep_core::element::Kind;
use gridstep_core::{Limits, Shape};

/// Members are padded to a multiple of this, so that there are few kernels.
const MEMBER_STEP: usize = 8;
/// Above so many they are padded to a larger step, which lanes divide well.
const FEW_MEMBERS: usize = 64;
const LARGE_STEP: usize = 16;
/// The products of matrices for a typical point, and their terms in a unit of a shape's work.
const PRODUCTS: usize = 24;
const TERMS_IN_A_UNIT: usize = 16;
/// What a GPU's multiprocessor does in about 20 ms.
const PHASE_TERMS: usize = 1 << 30;
/// The most pairs of a point and an observation that are listed at a time.
const MOST_PAIRS: u64 = 1 << 26;
const SEARCH_LANES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) precision: Kind,
    pub(super) size: Size,
    /// Those of a point that have weights of their own, and those that a launch takes.
    pub(super) levels: usize,
    pub(super) levels_at_once: usize,
    pub(super) layout: Layout,
    pub(super) blocks: usize,
    at_once: usize,
    loop_turns: Option<u32>,
    /// The most of a launch: points with observations, which take a tenth of a second, and pairs.
    pub(super) most_points: usize,
    pub(super) most_pairs: usize,
    /// The most points in a launch of the search. Where the driver limits loops, each lane has one.
    pub(super) most_searched: usize,
    search_blocks: usize,
    search_lanes: usize,
}

impl Plan {
    /// Without `levels`, nothing is localised in the vertical.
    pub(super) fn new(
        limits: &Limits,
        options: &Options,
        size: Size,
        precision: Kind,
        levels: Option<usize>,
    ) -> Self {
        let (tuning, occupancy) = (POLICY.of(limits), Occupancy::new(limits, &options.run));
        let step = if size.members > FEW_MEMBERS {
            LARGE_STEP
        } else {
            MEMBER_STEP
        };
        let (side, bytes) = (size.members.next_multiple_of(step), precision.bytes());
        let width = tuning.widths[bytes / 8];
        let (across, most_lanes) = (side / width, occupancy.lanes(tuning.lanes));
        let divisors = || (1..=across).rev().filter(|own| across % own == 0);
        let layout_of = |lanes, groups| Layout {
            side,
            width,
            depth: groups * width,
            lanes,
            unrolls: lanes > 1 && lanes == across * across,
            is_vertical: levels.is_some(),
        };
        let fits = |own: &Layout| own.local_bytes(bytes) <= limits.local_bytes;
        let lanes = divisors()
            .map(|rows| rows * across)
            .find(|&own| own <= most_lanes && fits(&layout_of(own, 1)))
            .unwrap_or(1);
        let fitting = divisors().map(|groups| layout_of(lanes, groups)).find(fits);
        let (layout, levels) = (fitting.unwrap_or(layout_of(lanes, 1)), levels.unwrap_or(1));
        // A lane needs about 128 registers in `f32`, and twice that in `f64`.
        let at_once = (2048 / bytes / lanes.next_multiple_of(32)).max(1);
        let levels_at_once = if limits.loop_turns.is_some() {
            1
        } else {
            levels
        };
        let points_each = tuning.terms_in_a_launch / terms_of_a_point(side, size.layers, levels);
        let list_bytes = limits.buffer_bytes.min(usable_memory(limits) / 8);
        Self {
            precision,
            size,
            levels,
            levels_at_once,
            layout,
            blocks: occupancy.blocks(at_once, 0),
            at_once,
            loop_turns: limits.loop_turns,
            most_points: points_each.max(at_once) * limits.multiprocessors as usize,
            most_pairs: MOST_PAIRS.min(list_bytes / 8) as usize,
            most_searched: limits.loop_turns.map_or(usize::MAX, |_| MAX_BLOCKS),
            search_blocks: occupancy.free_blocks(MAX_BLOCKS, usize::MAX),
            search_lanes: occupancy.lanes(SEARCH_LANES),
        }
    }

    pub(super) fn search_shape(&self, points: usize) -> Shape {
        let blocks = points.div_ceil(self.search_lanes).min(self.search_blocks);
        Shape::new(blocks as u32, self.search_lanes as u32, 1)
    }

    /// The tasks that a block may take in a phase, which must end in time, and within the driver's limit on loops.
    pub(super) fn tasks_in_a_phase(&self, longest_list: u32) -> u32 {
        let Layout { side, depth, .. } = self.layout;
        let products = 3 * MOST_ITERATIONS as usize + 2 + self.size.layers.div_ceil(side);
        let turns = products * self.layout.turns() * (side / 4 + 2 * side / depth)
            + 2 * (longest_list as usize + self.size.layers + 2 * side);
        let terms = terms_of_a_point(side, self.size.layers, self.levels_at_once)
            + longest_list as usize * side * side;
        let by_time = PHASE_TERMS / self.at_once / terms;
        let by_turns = self
            .loop_turns
            .map_or(usize::MAX, |most| most as usize / turns);
        by_time.min(by_turns).clamp(1, u32::MAX as usize) as u32
    }

    /// For a batch that blocks finish in so many turns.
    pub(super) fn shape(&self, blocks: usize, turns: usize, tasks_in_a_phase: u32) -> Shape {
        let phases = turns.div_ceil(tasks_in_a_phase as usize);
        let terms = terms_of_a_point(self.layout.side, self.size.layers, self.levels_at_once);
        let work = blocks * turns.div_ceil(phases) * terms / TERMS_IN_A_UNIT;
        Shape::new(blocks as u32, self.layout.lanes as u32, phases as u32)
            .with_work(work as u64)
            .with_at_once(self.at_once as u32)
    }
}

fn terms_of_a_point(side: usize, layers: usize, levels: usize) -> usize {
    (PRODUCTS * levels + layers / side) * side.pow(3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ensemble_fits_a_small_gpu() {
        let limits = Limits::default();
        for members in 2..=crate::ocean::MAX_MEMBERS {
            let size = Size {
                members,
                layers: 1,
                points: 1,
            };
            let precision = if members <= 2 * FEW_MEMBERS {
                Kind::F64
            } else {
                Kind::F32
            };
            let layout = Plan::new(&limits, &Options::default(), size, precision, Some(1)).layout;
            assert!(
                layout.local_bytes(precision.bytes()) <= limits.local_bytes,
                "{layout:?}"
            );
            assert!((2..=limits.max_lanes as usize).contains(&layout.lanes));
        }
    }
}
