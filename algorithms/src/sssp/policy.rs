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
}

const CPU: Policy = Policy {
    delta: 4.0,
    sparse_delta: 400.0,
    peeking_degree: 0.0,
    sparse_lanes: u32::MAX,
    arcs_in_an_element: 32,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: Policy {
        delta: 4.0,
        sparse_delta: 5000.0,
        peeking_degree: 6.0,
        sparse_lanes: 512,
        arcs_in_an_element: 8,
    },
    emulated: Policy {
        delta: 256.0,
        arcs_in_an_element: 1,
        ..CPU
    },
    cpu: CPU,
};
