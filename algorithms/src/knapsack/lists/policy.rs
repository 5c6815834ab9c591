//! The lists' tuning for each class of device. Times are in µs.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    /// The lanes and the run of the tiles, of which the first that fits is used.
    pub(super) tiles: &'static [(usize, usize)],
    /// The most blocks on a multiprocessor.
    pub(super) at_once: usize,
    /// A list with no more room than this stays in one block.
    pub(super) first_room: usize,
    /// The share of the device's memory that lists may take.
    pub(crate) memory_share: f64,
    /// A launch with its uploads and its wait.
    pub(crate) round_time: f64,
    pub(super) step_time: f64,
    /// A state in a step, on one multiprocessor.
    pub(super) state_time: f64,
}

const GPU: Policy = Policy {
    // With odd runs, the lanes' states are in different banks.
    tiles: &[(256, 5), (256, 3), (128, 3), (64, 3), (64, 1), (32, 1)],
    at_once: 3,
    first_room: 2048,
    memory_share: 0.65,
    round_time: 100.0,
    step_time: 8.0,
    state_time: 5e-3,
};

pub(crate) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy {
        tiles: &[(32, 15), (32, 5), (32, 1)],
        memory_share: 0.25,
        round_time: 1000.0,
        step_time: 200.0,
        state_time: 0.2,
        ..GPU
    },
    cpu: Policy {
        // Both sides stay in L1.
        tiles: &[(1, 512)],
        at_once: 1,
        first_room: 4096,
        // Other programs share the host's memory, and running out of it is fatal.
        memory_share: 0.35,
        round_time: 100.0,
        step_time: 1.0,
        state_time: 1.5e-2,
    },
};
