//! The tuning of the grid's sorts for each class of device.

use crate::ByDevice;
use crate::sort::ITEMS;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    pub(super) unrolls: bool,
    pub(super) bitonic_lanes: usize,
    /// The most entries of a lane in a bitonic tile.
    pub(super) bitonic_items: usize,
    /// Radix sort is faster for longer rows. With none, it takes those that do not fit a bitonic tile.
    pub(super) bitonic_len: Option<usize>,
    pub(super) radix_lanes: usize,
    /// The fewest values of a lane in a radix tile, which spread a small input over the device, and the most.
    pub(super) radix_items: (usize, usize),
    /// From so many bytes of keys and tags on, a radix sort writes whole sectors, or if it lacks the local memory for
    /// that, moves them by tiles.
    pub(super) least_sectored_bytes: usize,
    pub(super) least_tiled_bytes: usize,
    /// The values of a sector.
    pub(super) sector: usize,
    /// For values of one to four words with their tags: the lanes of a block that writes whole sectors, the values
    /// of each lane, and the blocks on a multiprocessor.
    pub(super) sectored: [(usize, usize, usize); 4],
}

const GPU: Policy = Policy {
    unrolls: true,
    bitonic_lanes: 512,
    bitonic_items: ITEMS,
    bitonic_len: None,
    radix_lanes: 256,
    radix_items: (4, 16),
    least_sectored_bytes: 16 << 20,
    least_tiled_bytes: 32 << 20,
    sector: 8,
    sectored: [(256, 32, 2), (512, 16, 1), (512, 12, 1), (512, 8, 1)],
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy {
        bitonic_lanes: 32,
        radix_lanes: 32,
        radix_items: (4, 4),
        // Tests reach both ways of a large sort.
        least_sectored_bytes: 512 << 10,
        least_tiled_bytes: 256 << 10,
        sector: 4,
        sectored: [(32, 8, 1); 4],
        ..GPU
    },
    cpu: Policy {
        unrolls: false,
        bitonic_lanes: 1,
        bitonic_items: 4096,
        bitonic_len: Some(256),
        ..GPU
    },
};
