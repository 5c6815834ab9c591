//! The search's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// A bucket is so many mean weights wide, over the mean degree. A wider one takes fewer phases and repeats more work.
    pub(super) delta: f64,
    /// The same over the degree's fourth power, if that is wider. Roads and meshes have low degrees and long paths,
    /// so their phases have too little work to fill a device.
    pub(super) sparse_delta: f64,
    /// From this mean degree on, a distance is read before an atomic tries to lower it. That saves most atomics, and
    /// adds a trip to memory to each phase.
    pub(super) peeking_degree: f64,
    /// The most lanes below that degree.
    pub(super) sparse_lanes: u32,
    /// The arcs that count as one element of a shape, since a phase has few of them.
    pub(super) arcs_in_an_element: usize,
    /// Where each search has a lane: those of a block, and the blocks on a multiprocessor.
    pub(super) each_lanes: usize,
    pub(super) each_blocks: usize,
    /// That is faster from so many lanes on a multiprocessor on, and up to so many vertices and arcs, for which
    /// a lane takes about a tenth of a second.
    pub(super) least_each_lanes: usize,
    pub(super) most_each_items: usize,
    /// A single source gets a lane too: up to this mean degree, at which most phases would have little work, and up to
    /// so many vertices and arcs.
    pub(super) most_single_degree: f64,
    pub(super) most_single_items: usize,
}

const CPU: Policy = Policy {
    delta: 4.0,
    sparse_delta: 400.0,
    peeking_degree: 0.0,
    sparse_lanes: u32::MAX,
    arcs_in_an_element: 32,
    each_lanes: 1,
    each_blocks: 1,
    least_each_lanes: 1,
    most_each_items: 1 << 22,
    most_single_degree: 4.0,
    most_single_items: 1 << 16,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: Policy {
        delta: 4.0,
        sparse_delta: 5000.0,
        peeking_degree: 6.0,
        sparse_lanes: 512,
        arcs_in_an_element: 8,
        each_lanes: 32,
        each_blocks: 8,
        least_each_lanes: 16,
        most_each_items: 1 << 15,
        most_single_degree: 0.0,
        most_single_items: 0,
    },
    emulated: Policy {
        delta: 256.0,
        arcs_in_an_element: 1,
        each_lanes: 8,
        most_single_degree: 0.0,
        most_single_items: 0,
        ..CPU
    },
    cpu: CPU,
};
