//! The scan's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    pub(super) lanes: usize,
    /// The most values of a lane in a tile.
    pub(super) items: usize,
    pub(super) unrolls: bool,
    /// The blocks on a multiprocessor.
    pub(super) at_once: usize,
    /// Rows of up to this length take a lane each.
    pub(super) short_len: usize,
}

const GPU: Policy = Policy {
    lanes: 512,
    items: 8,
    unrolls: true,
    at_once: 2,
    short_len: 1024,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy { lanes: 32, ..GPU },
    cpu: Policy {
        lanes: 1,
        items: 1024,
        unrolls: false,
        at_once: 1,
        ..GPU
    },
};
