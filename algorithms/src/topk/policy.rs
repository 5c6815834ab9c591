//! The tuning of top-K for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// Up to this length, a row is sorted sooner than it is selected from.
    pub(super) short_len: usize,
    /// So is one of which more than one value in so many is wanted: in order, and in any order.
    pub(super) sorted_part: usize,
    pub(super) unsorted_part: usize,
    /// The most for which GridSelect is chosen.
    pub(super) small_k: usize,
    /// GridSelect needs a row for this many multiprocessors, or its lists would take long to merge.
    pub(super) multiprocessors_per_row: usize,
    pub(super) most_lanes: usize,
    /// The keys of a lane, if the plan does not choose them. A core needs a loop that is worth vectorising.
    pub(super) items: Option<usize>,
    pub(super) unrolls: bool,
    /// The fewest values that a block reads from one place on. A CPU's prefetcher needs more than a tile.
    pub(super) least_chunk: usize,
    /// With 16 samples, fewer than one bound in a thousand is too tight. An emulator cannot afford them.
    pub(super) samples: usize,
    /// A GPU's block takes long over each sample, so it should have only one.
    pub(super) has_block_per_sample: bool,
    /// Up to this length, one block searches a row in place of a launch for each round. At twice that, both take as long.
    pub(super) relaunched_alone_len: usize,
}

const GPU: Policy = Policy {
    short_len: 1024,
    sorted_part: 8,
    unsorted_part: 1,
    small_k: 256,
    multiprocessors_per_row: 16,
    most_lanes: 1024,
    items: None,
    unrolls: true,
    least_chunk: 1,
    samples: 16,
    has_block_per_sample: true,
    relaunched_alone_len: 1 << 15,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy {
        most_lanes: 32,
        items: Some(4),
        samples: 2,
        has_block_per_sample: false,
        relaunched_alone_len: 0,
        ..GPU
    },
    cpu: Policy {
        short_len: 4096,
        sorted_part: 512,
        unsorted_part: 512,
        small_k: 64,
        multiprocessors_per_row: usize::MAX,
        most_lanes: 1,
        items: Some(32),
        unrolls: false,
        least_chunk: 1 << 14,
        samples: 16,
        has_block_per_sample: false,
        relaunched_alone_len: 0,
    },
};
