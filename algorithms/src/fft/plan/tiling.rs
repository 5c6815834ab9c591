//! The tiles of a device, and how a pass is laid out in them.

use crate::fft::kernel::{
    BANK_POINTS, COMMON_RADICES, EVEN_RADICES, LARGE_RADICES, Layout, RADICES, records::Stage,
};
use crate::fft::policy::POLICY;
use gridstep_blocks::{Occupancy, largest_fitting};
use gridstep_core::{Limits, Options, Shape};

/// A pass over a point takes about as long as so many units of a shape's work.
const UNITS_OF_A_POINT: u64 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling<'a> {
    pub(super) layout: Layout,
    pub(super) occupancy: Occupancy<'a>,
    pub(super) point_bytes: usize,
    /// The fewest packets of a tile whose columns lie side by side.
    least_packets: usize,
    is_small: bool,
    /// Whether it has so many points that further radices are worth their compilation.
    pub(super) is_large: bool,
    pub(super) pads_closely: bool,
}

impl<'a> Tiling<'a> {
    /// If the passes are `fixed`, that is for arrays of so many points.
    pub(super) fn new(
        limits: &'a Limits,
        run: &Options,
        number_bytes: usize,
        parts: [usize; 2],
        points: usize,
        fixed: Option<usize>,
    ) -> Self {
        let (policy, occupancy) = (POLICY.of(limits), Occupancy::new(limits, run));
        let point_bytes = 2 * number_bytes;
        let is_small = points < policy.small_points;
        let packet_bytes = match is_small {
            true => point_bytes,
            false => policy.packet_bytes.max(point_bytes),
        };
        // A large tile has longer runs in memory, and may save a pass.
        let large = policy.at_once * policy.tile_bytes / point_bytes;
        let has_large_tile = fixed.is_some_and(|own| own == large || own >= policy.long_points);
        let growth = if has_large_tile && number_bytes == 4 {
            policy.at_once
        } else {
            1
        };
        let most_lanes = growth * policy.most_lanes;
        let with_tile = |tile: usize| Layout {
            lanes: occupancy.lanes((tile / RADICES[0]).max(32).min(most_lanes)),
            width: packet_bytes / point_bytes,
            tile,
            radices: EVEN_RADICES,
            large_radices: Default::default(),
            resizes: false,
            unrolls: policy.unrolls,
            parts,
        };
        let fits = |tile| with_tile(tile).local_bytes(number_bytes) <= limits.local_bytes;
        Self {
            layout: with_tile(largest_fitting(
                64,
                growth * policy.tile_bytes / packet_bytes,
                fits,
            )),
            occupancy,
            point_bytes,
            least_packets: policy.sector_bytes / packet_bytes,
            is_small,
            is_large: points >= policy.large_points,
            pads_closely: points >= policy.large_points && policy.pads_closely,
        }
    }

    /// Has the kernel compiled with this radix. Unless the transform is small, it brings the others
    /// of its group, so that a few kernels serve most lengths.
    pub(super) fn add_radix(&mut self, radix: usize) {
        if let Some(nth) = LARGE_RADICES.iter().position(|&own| own == radix) {
            self.layout.large_radices[nth] = true;
            return;
        }
        let needed = match RADICES.iter().position(|&own| own == radix) {
            Some(nth) if self.is_small || nth < EVEN_RADICES => nth + 1,
            Some(nth) if nth < COMMON_RADICES => COMMON_RADICES,
            _ => RADICES.len(),
        };
        self.layout.radices = self.layout.radices.max(needed);
    }

    /// The longest pass of an axis. One whose points are adjacent may fill a tile alone.
    pub(super) fn longest(&self, len: usize, inner: usize) -> usize {
        match inner == 1 && len <= self.layout.tile {
            true => self.layout.tile,
            false => self.layout.tile / self.least_packets,
        }
    }

    /// The middle pass of a convolution can work on whole rows, and so fill a tile with one. That leaves
    /// the outer ones shorter columns, and more of them side by side. Returns whether the
    /// middle pass is now so long that it must read rows.
    pub(super) fn lengthen_last(&self, lengths: &mut [usize]) -> bool {
        let [first, last] = lengths else {
            return false;
        };
        while *first > RADICES[0].pow(2) && *first % 2 == 0 && *last * 2 <= self.layout.tile {
            (*first, *last) = (*first / 2, *last * 2);
        }
        *last > self.layout.tile / self.least_packets
    }

    /// The packets in a tile and their pitch: as many as fit, unless multiprocessors would idle.
    pub(super) fn packets(&self, len: usize, columns: usize, is_strided: bool) -> (usize, usize) {
        let least = if is_strided { self.least_packets } else { 1 };
        let suits = |packets: usize| {
            let tiles = columns.div_ceil(packets * self.layout.width);
            packets * pitch(len, packets) <= self.layout.room()
                && tiles + tiles / 16 >= self.occupancy.limits.multiprocessors as usize
        };
        let packets = largest_fitting(least, self.layout.tile, suits);
        (packets, pitch(len, packets))
    }

    /// Gives a stage its rectangle of lanes. Neighbouring lanes take neighbouring butterflies if the
    /// points of a column are adjacent in memory, and else neighbouring columns.
    pub(super) fn with_lanes(&self, stage: Stage, packets: usize, is_adjacent: bool) -> Stage {
        let lanes = self.layout.lanes as u32;
        let fast = lanes.min(match is_adjacent {
            true => stage.count.next_power_of_two(),
            false => packets as u32,
        });
        let sides = [(fast, 0), (lanes / fast, fast.ilog2())];
        let (packet_lanes, packet_shift) = sides[usize::from(is_adjacent)];
        let (butterfly_lanes, butterfly_shift) = sides[usize::from(!is_adjacent)];
        Stage {
            packet_lanes,
            packet_shift,
            butterfly_lanes,
            butterfly_shift,
            ..stage
        }
    }

    /// For passes of at most so many tiles and points.
    pub(super) fn shape(&self, passes: usize, tiles: usize, points: usize) -> Shape {
        let policy = POLICY.of(self.occupancy.limits);
        let at_once = policy.at_once / self.layout.lanes.div_ceil(policy.most_lanes);
        let blocks = match passes {
            1 => self.occupancy.free_blocks(tiles, points),
            _ => self.occupancy.blocks(at_once, points).min(tiles),
        };
        Shape::new(blocks as u32, self.layout.lanes as u32, passes as u32)
            .with_work(points as u64 * UNITS_OF_A_POINT)
            .with_at_once(at_once as u32)
    }
}

/// Neighbouring packets start in different banks.
fn pitch(len: usize, packets: usize) -> usize {
    let padded = len + (len - 1) / BANK_POINTS;
    match BANK_POINTS / packets {
        _ if packets == 1 => padded,
        0 | 1 => padded | 1,
        offset => {
            (padded + BANK_POINTS - offset).next_multiple_of(BANK_POINTS) + offset - BANK_POINTS
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pass_fits_its_tile() {
        for (local_bytes, number_bytes) in [(16_000, 8), (48_000, 4), (200_000, 4), (200_000, 8)] {
            let mut limits = Limits::default();
            limits.local_bytes = local_bytes;
            let tiling = Tiling::new(
                &limits,
                &Options::default(),
                number_bytes,
                [2, 2],
                1 << 20,
                Some(1 << 20),
            );
            assert!(tiling.layout.local_bytes(number_bytes) <= local_bytes);
            for (inner, columns) in [(1, 1), (1, 1 << 20), (5, 5), (5, 1 << 20)] {
                for len in 2..=tiling.longest(2, inner) {
                    let (packets, pitch) = tiling.packets(len, columns, inner > 1);
                    assert!(pitch > len - 1 + (len - 1) / BANK_POINTS);
                    assert!(
                        packets * pitch <= tiling.layout.room(),
                        "{len} by {packets}"
                    );
                }
            }
        }
    }
}
