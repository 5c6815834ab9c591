//! The analysis's tuning for each class of device.

use gridstep_blocks::ByDevice;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    /// The side of a patch, in `f32` and in `f64`.
    pub(super) widths: [usize; 2],
    /// The most lanes of a block. One with a single patch keeps its matrices in registers.
    pub(super) lanes: usize,
    /// The multiply-adds that a multiprocessor does in about a tenth of a second.
    pub(super) terms_in_a_launch: usize,
}

const GPU: Tuning = Tuning {
    widths: [4, 4],
    lanes: 1024,
    terms_in_a_launch: 1 << 32,
};

pub(super) const POLICY: ByDevice<Tuning> = ByDevice {
    gpu: GPU,
    emulated: Tuning {
        lanes: 256,
        terms_in_a_launch: 1 << 28,
        ..GPU
    },
    // A row of a patch is an AVX2 register.
    cpu: Tuning {
        widths: [8, 4],
        lanes: 1,
        terms_in_a_launch: 1 << 31,
    },
};
