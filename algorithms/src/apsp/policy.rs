//! The tuning of Floyd-Warshall for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// The rows of a patch and the packets in each: in the largest tile, and in the others.
    pub(super) large_patch: (usize, usize),
    pub(super) small_patch: (usize, usize),
    /// The numbers in a packet, if they have four bytes and if they have eight.
    pub(super) widths: [usize; 2],
    /// The most pivots whose operands are in local memory at a time.
    pub(super) depth: usize,
    /// A GPU keeps a lane's patches in registers only if the loops over them unroll.
    pub(super) unrolls: bool,
    /// Whether left operands lie by pivot, so that a lane reads those of several rows with one load.
    pub(super) transposes: bool,
    /// Whether floats without a sign are compared as integers. With none, that is done where the device has packed
    /// integers, and so a minimum of three.
    pub(super) compares_bits: Option<bool>,
    /// Whether the distances on the host take from the device's memory.
    pub(super) shares_memory: bool,
}

const GPU: Policy = Policy {
    large_patch: (8, 2),
    small_patch: (4, 1),
    widths: [4, 4],
    depth: 32,
    unrolls: true,
    transposes: true,
    compares_bits: None,
    shares_memory: false,
};

pub(super) const POLICY: ByDevice<Policy> = ByDevice {
    gpu: GPU,
    // SwiftShader takes minutes to compile the unrolled kernel.
    emulated: Policy {
        large_patch: (4, 1),
        widths: [2, 2],
        unrolls: false,
        compares_bits: Some(true),
        ..GPU
    },
    // A packet is an AVX2 register.
    cpu: Policy {
        large_patch: (4, 2),
        small_patch: (4, 2),
        widths: [8, 4],
        depth: 128,
        unrolls: false,
        transposes: false,
        compares_bits: Some(false),
        shares_memory: true,
    },
};
