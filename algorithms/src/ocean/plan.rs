//! The blocks of an analysis, and how much of it goes into a launch.

use super::kernel::{Layout, MOST_ITERATIONS};
use super::{Options, Size};
use crate::occupancy::{Occupancy, usable_memory};
use gridstep_core::element::Kind;
use gridstep_core::{DeviceKind, Limits, Shape};

/// Members are padded to a multiple of this, so that there are few kernels.
const MEMBER_STEP: usize = 8;
/// The bytes of a packet on the CPU, which are those of an AVX2 register.
const CPU_PACKET_BYTES: usize = 32;
/// The products of matrices for a typical point, and their terms in a unit of a shape's work.
const PRODUCTS: usize = 24;
const TERMS_IN_A_UNIT: usize = 16;
/// The most pairs of a point and an observation that are listed at a time.
const MOST_PAIRS: u64 = 1 << 26;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) layout: Layout,
    pub(super) blocks: usize,
    at_once: usize,
    layers: usize,
    loop_turns: Option<u32>,
    /// The most of a launch: points with observations, which take a tenth of a second, and pairs.
    pub(super) most_points: usize,
    pub(super) most_pairs: usize,
}

impl Plan {
    pub(super) fn new(limits: &Limits, options: &Options, size: Size, precision: Kind) -> Self {
        let (side, bytes) = (
            size.members.next_multiple_of(MEMBER_STEP),
            precision.bytes(),
        );
        let (width, lanes) = match limits.kind {
            DeviceKind::Cpu => (CPU_PACKET_BYTES / bytes, 1),
            _ => (4, (side / 4).pow(2)),
        };
        let mut layout = Layout {
            side,
            width,
            depth: side,
            lanes,
        };
        if layout.local_numbers() * bytes > limits.local_bytes {
            layout.depth = MEMBER_STEP;
        }
        // A lane needs about 128 registers in `f32`, and twice that in `f64`.
        let at_once = (2048 / bytes / lanes.next_multiple_of(32)).max(1);
        let terms = match limits.kind {
            DeviceKind::Gpu => 1 << 32,
            DeviceKind::Cpu => 1 << 31,
            _ => 1 << 28,
        };
        Self {
            layout,
            blocks: Occupancy::new(limits, &options.run).blocks(at_once, 0),
            at_once,
            layers: size.layers,
            loop_turns: limits.loop_turns,
            most_points: (terms / terms_of_a_point(side, size.layers)).max(at_once)
                * limits.multiprocessors as usize,
            most_pairs: MOST_PAIRS.min(limits.buffer_bytes.min(usable_memory(limits) / 8) / 8)
                as usize,
        }
    }

    /// All, unless the driver limits loops.
    pub(super) fn tasks_in_a_phase(&self, longest_list: u32) -> u32 {
        let Layout { side, depth, .. } = self.layout;
        let products = 3 * MOST_ITERATIONS as usize + 2 + self.layers.div_ceil(side);
        let turns = products * (side / 4 + 2 * side / depth)
            + 2 * (longest_list as usize + self.layers + 2 * side);
        self.loop_turns
            .map_or(u32::MAX, |most| (most as usize / turns).max(1) as u32)
    }

    /// For a batch that blocks finish in so many turns.
    pub(super) fn shape(&self, blocks: usize, turns: usize, tasks_in_a_phase: u32) -> Shape {
        let phases = turns.div_ceil(tasks_in_a_phase as usize);
        let work =
            blocks * turns.div_ceil(phases) * terms_of_a_point(self.layout.side, self.layers)
                / TERMS_IN_A_UNIT;
        Shape::new(blocks as u32, self.layout.lanes as u32, phases as u32)
            .with_work(work as u64)
            .with_at_once(self.at_once as u32)
    }
}

fn terms_of_a_point(side: usize, layers: usize) -> usize {
    (PRODUCTS + layers / side) * side.pow(3)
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
            let layout = Plan::new(&limits, &Options::default(), size, Kind::F64).layout;
            assert!(
                layout.local_numbers() * 8 <= limits.local_bytes
                    && layout.lanes <= limits.max_lanes as usize
            );
        }
    }
}
