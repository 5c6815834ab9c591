//! The split's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    /// The most entries of the dynamic programme, which then takes some tens of milliseconds.
    pub(super) most_places: usize,
    pub(super) lanes: usize,
    /// The blocks on a multiprocessor.
    pub(super) at_once: usize,
}

pub(super) const POLICY: ByDevice<Tuning> = ByDevice {
    gpu: Tuning {
        most_places: 1 << 24,
        lanes: 256,
        at_once: 4,
    },
    emulated: EMULATED,
    cpu: Tuning {
        lanes: 1,
        ..EMULATED
    },
};

const EMULATED: Tuning = Tuning {
    most_places: 1 << 19,
    lanes: 32,
    at_once: 1,
};
