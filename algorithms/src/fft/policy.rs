//! The transform's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    pub(super) most_lanes: usize,
    /// The bytes of a packet, which has at least one point.
    pub(super) packet_bytes: usize,
    /// With fewer points in all, a transform gets a kernel that compiles sooner: its packets have one point, and
    /// it lacks the larger radices that are not used.
    pub(super) small_points: usize,
    /// With so many, a length gets the radices that make it faster, although they take long to compile.
    pub(super) large_points: usize,
    /// Whether that includes those of a shorter padding. A GPU loses as much by the odd radices as it saves.
    pub(super) pads_closely: bool,
    /// A real axis up to this length is not taken as pairs, whose further pass costs more than they save.
    pub(super) unpaired_len: usize,
    /// With so many points in all, lengths that are powers of two get a kernel that is compiled for them. Its packets
    /// must have one point.
    pub(super) fixed_points: Option<usize>,
    /// If each of their transforms has so many, a multiprocessor gets one large tile in place of several.
    pub(super) long_points: usize,
    pub(super) tile_bytes: usize,
    /// The least to read or write in one place.
    pub(super) sector_bytes: usize,
    /// A GPU keeps a butterfly in registers only if its loops unroll.
    pub(super) unrolls: bool,
    /// The blocks on a multiprocessor.
    pub(super) at_once: usize,
}

const GPU: Policy = Policy {
    most_lanes: 256,
    packet_bytes: 0,
    small_points: 0,
    large_points: 1 << 19,
    pads_closely: false,
    unpaired_len: 2048,
    fixed_points: Some(1 << 14),
    long_points: 1 << 20,
    tile_bytes: 32 << 10,
    sector_bytes: 32,
    unrolls: true,
    // A third block would leave too few registers, and costs a sixth of the speed.
    at_once: 2,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    emulated: Policy {
        most_lanes: 32,
        large_points: 1 << 12,
        unpaired_len: 32,
        ..GPU
    },
    // A packet is a cache line, and a tile fits the second level of the cache.
    cpu: Policy {
        most_lanes: 1,
        packet_bytes: 64,
        small_points: 1025,
        large_points: 1 << 16,
        pads_closely: true,
        unpaired_len: 0,
        fixed_points: None,
        tile_bytes: 256 << 10,
        sector_bytes: 64,
        unrolls: false,
        ..GPU
    },
};
