//! The forest's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    pub(super) lanes: usize,
    /// The fewest items that are worth another block. On the CPU that is another thread.
    pub(super) least_items: usize,
    /// The fewest neighbouring items that a group of lanes takes. The CPU's prefetcher needs long runs.
    pub(super) least_run: usize,
    /// The filter pays when at most this share of the edges is light. The CPU's further phases cost it nothing.
    pub(super) most_light: f64,
    /// How often CSR is taken to list an edge. On the CPU, too few light edges cost less than too many.
    pub(super) csr_copies: f64,
}

const GPU: Policy = Policy {
    lanes: 1024,
    least_items: 1,
    least_run: 1,
    most_light: 0.4,
    csr_copies: 2.0,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy { lanes: 32, ..GPU },
    cpu: Policy {
        lanes: 1,
        least_items: 4096,
        least_run: 1024,
        most_light: 0.8,
        csr_copies: 1.0,
    },
};
