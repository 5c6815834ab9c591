#![doc = include_str!("../docs/crate.md")]

#[cfg(feature = "cache")]
mod cache;
mod select;

pub use gridstep_algorithms::{
    align, apsp, balance, conformance, fft, graph, knapsack, mst, ocean, ranks, scan, sort, sssp,
    stress, topk, tridiagonal,
};
pub use gridstep_blocks::{self as blocks, Extent, Rows, Strides};
pub use gridstep_core::*;
pub use gridstep_schedule as schedule;
pub use select::{AnyBackend, BackendKind};

#[cfg(feature = "cache")]
pub use cache::KernelCache;
#[cfg(feature = "cpu")]
pub use gridstep_backend_cpu::CpuBackend;
#[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
pub use gridstep_backend_cuda::CudaBackend;
#[cfg(feature = "wgpu")]
pub use gridstep_backend_wgpu::{Profile, WgpuBackend};

/// The CubeCL that gridstep is built on. Its macros need this name in scope.
pub use cubecl;
/// CubeCL's own CUDA runtime, whose clients [`CudaBackend::from_client`] takes.
#[cfg(feature = "cubecl-cuda")]
pub use cubecl_cuda;
/// The MPI bindings, whose communicators [`ranks::Mpi`] takes.
#[cfg(feature = "mpi")]
pub use mpi;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// What a kernel of one's own needs: CubeCL's prelude, and gridstep's attributes, traits and types.
pub mod prelude {
    pub use crate::AnyBackend;
    pub use gridstep_core::prelude::*;
}
