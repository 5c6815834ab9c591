//! The field's tuning for each class of device. Times are in nanoseconds of one multiprocessor.

use crate::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// For one, two and three dimensions. With rows, a region is only a multiple of one.
    pub(super) patches: [&'static [[usize; 3]]; 3],
    pub(super) most_patches: usize,
    pub(super) has_rows: bool,
    /// The most local memory. A CPU's should fit its second cache.
    pub(super) local_bytes: usize,
    /// A step of a cell, and each of its accesses to another lane's cells.
    pub(super) cell: f64,
    pub(super) shared_cell: f64,
    /// The start of a row, and the syncs of a step.
    pub(super) row: f64,
    pub(super) step: f64,
    /// A cell that moves between a buffer and local memory.
    pub(super) moved_cell: f64,
    /// A wait with its trips to memory.
    pub(super) wait: f64,
}

const GPU: Policy = Policy {
    patches: [
        &[[1, 1, 1], [1, 1, 4], [1, 1, 16], [1, 1, 32], [1, 1, 64]],
        &[
            [1, 1, 1],
            [1, 2, 2],
            [1, 4, 2],
            [1, 4, 4],
            [1, 6, 4],
            [1, 8, 4],
            [1, 6, 8],
            [1, 8, 8],
            [1, 10, 8],
        ],
        &[[1, 1, 1], [2, 2, 2], [4, 2, 2], [4, 4, 2], [4, 4, 4]],
    ],
    most_patches: 1024,
    has_rows: false,
    local_bytes: usize::MAX,
    cell: 0.035,
    shared_cell: 0.018,
    row: 0.0,
    step: 80.0,
    moved_cell: 0.15,
    wait: 2200.0,
};

/// For a GPU of which little is known, since it cannot wait.
pub(super) const PORTABLE: Policy = Policy {
    patches: [
        &[[1, 1, 1], [1, 1, 4], [1, 1, 16]],
        &[[1, 1, 1], [1, 2, 2], [1, 4, 4]],
        &[[1, 1, 1], [2, 2, 2], [4, 2, 2]],
    ],
    most_patches: 256,
    wait: 10_000.0,
    ..GPU
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy {
        cell: 10.0,
        moved_cell: 20.0,
        wait: 100_000.0,
        ..PORTABLE
    },
    cpu: Policy {
        patches: [&[[1, 1, 64]], &[[1, 4, 16]], &[[2, 2, 16]]],
        most_patches: 4096,
        has_rows: true,
        local_bytes: 512 << 10,
        cell: 0.15,
        shared_cell: 0.0,
        row: 25.0,
        step: 50.0,
        moved_cell: 0.3,
        wait: 2000.0,
    },
};
