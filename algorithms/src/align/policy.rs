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
    /// The cells that are swept while the host plans a pair.
    pub(super) pair_cells: f64,
    pub(super) screen: ScreenPolicy,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ScreenPolicy {
    pub(super) lanes: usize,
    pub(super) lanes_without_planes: usize,
    /// The segments that a strip may have, each with the rows of one.
    pub(super) strips: &'static [(usize, usize)],
    /// The most of a stream, which bounds the time of a phase.
    pub(super) most_columns: u64,
    /// What divides that without packed scores, on the GPUs that drive displays and may have few multiprocessors.
    pub(super) unpacked_slowdown: u64,
    /// What a column costs a segment and a strip beside their cells, in rows.
    pub(super) segment_rows: f64,
    pub(super) strip_rows: f64,
    /// How many times as fast as the pairwise kernel it is, in 32 bits and in 16.
    pub(super) speeds: [f64; 2],
    /// The cells that the pairwise kernel sweeps while this one starts.
    pub(super) start_cells: f64,
}

const GPU_SCREEN: ScreenPolicy = ScreenPolicy {
    lanes: 512,
    lanes_without_planes: 256,
    strips: &[
        (8, 8),
        (8, 16),
        (8, 24),
        (8, 32),
        (16, 24),
        (16, 32),
        (32, 24),
        (32, 32),
    ],
    most_columns: 1 << 16,
    unpacked_slowdown: 8,
    segment_rows: 3.0,
    strip_rows: 12.0,
    speeds: [1.9, 4.2],
    start_cells: 3e8,
};

const EMULATED: Policy = Policy {
    lanes: 32,
    group_lanes: 32,
    width: 1,
    unrolls: true,
    wait_in_turns: 8.0,
    traceback_lanes: 32,
    pair_cells: 10.0,
    screen: ScreenPolicy {
        lanes: 32,
        lanes_without_planes: 32,
        strips: &[(8, 8), (16, 16)],
        // Some drivers allow a launch only 65,535 turns of all its loops.
        most_columns: 1 << 12,
        unpacked_slowdown: 1,
        speeds: [2.0, 1.5],
        start_cells: 1e8,
        ..GPU_SCREEN
    },
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: Policy {
        lanes: 512,
        wait_in_turns: 0.5,
        traceback_lanes: 64,
        pair_cells: 1e5,
        screen: GPU_SCREEN,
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
        pair_cells: 300.0,
        screen: ScreenPolicy {
            lanes: 1,
            lanes_without_planes: 1,
            // A segment fits the registers of AVX-512, and a strip the second cache.
            strips: &[(256, 10)],
            unpacked_slowdown: 1,
            most_columns: 1 << 16,
            segment_rows: 1.0,
            strip_rows: 120.0,
            speeds: [8.0, 16.0],
            start_cells: 5e7,
        },
    },
};
