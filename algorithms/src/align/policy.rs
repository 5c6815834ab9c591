//! The alignment's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// The lanes of a block whose planes are its groups.
    pub(super) lanes: usize,
    /// The lanes of a block that is one group, where planes cannot be used.
    pub(super) group_lanes: usize,
    /// The segments of a lane. On the CPU they fill two AVX2 registers, whose chains of maxima overlap.
    pub(super) width: usize,
    /// A GPU keeps a segment's rows in registers only if all loops over them unroll.
    pub(super) unrolls: bool,
    /// What the wait after a phase costs, in turns.
    pub(super) wait_in_turns: f64,
    pub(super) traceback_lanes: usize,
}

const EMULATED: Policy = Policy {
    lanes: 32,
    group_lanes: 32,
    width: 1,
    unrolls: true,
    wait_in_turns: 8.0,
    traceback_lanes: 32,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: Policy {
        lanes: 512,
        wait_in_turns: 0.5,
        traceback_lanes: 64,
        ..EMULATED
    },
    emulated: EMULATED,
    cpu: Policy {
        lanes: 1,
        group_lanes: 1,
        width: 16,
        unrolls: false,
        wait_in_turns: 8.0,
        traceback_lanes: 1,
    },
};
