//! How each compiler's kernels order memory, and the barriers that are built on that.

mod halves;
#[cfg(feature = "llvm")]
mod llvm;
mod nvrtc;
mod shortcuts;

use crate::CudaBackend;
use cubecl::prelude::Client;
use gridstep_core::barrier::{AnyBarrier, Counter, Flags, Order, Pair, Storage, Tree};
use gridstep_core::{DeviceInfo, DeviceKind, Queue, Waiting};

/// Enough for the widest vector load.
const SLICE_ALIGNMENT: u64 = 32;
/// PTX has `add.s16x2` and `max.s16x2` from this compute capability on.
const PACKED_16: u32 = 90;

/// Whether the client's server compiles with NVRTC. It says so only by having complex numbers, which LLVM lacks.
pub(crate) fn uses_nvrtc(client: &Client) -> bool {
    !client.features().types.complex.is_empty()
}

/// A queue on a client of either server.
pub(crate) fn queue_on(client: Client, capability: u32) -> Queue {
    let mut info = DeviceInfo::of(&client, CudaBackend::NAME, DeviceKind::Gpu);
    // A block that has started keeps its multiprocessor until it ends.
    info.waiting = Waiting::Preferred;
    info.trust_planes(&client);
    info.limits.alignment = SLICE_ALIGNMENT;
    // CubeCL lists only what HIP and Metal have too. CUDA has had these since compute capability 5.0.
    info.limits.atomic64 = true;
    info.limits.packed16 = capability >= PACKED_16;
    if uses_nvrtc(&client) {
        info.compiler = "nvrtc";
        return with_orders::<nvrtc::Fenced>(client, info, Some(ordered::<nvrtc::Ptx>()));
    }
    info.compiler = "llvm";
    #[cfg(feature = "llvm")]
    let first = Some(ordered::<llvm::Ptx>());
    #[cfg(not(feature = "llvm"))]
    let first = None;
    let first = first.filter(|_| capability >= crate::toolchain::ORDERED_PTX);
    with_orders::<Storage>(client, info, first)
}

fn ordered<O: Order>() -> AnyBarrier {
    AnyBarrier::of::<Pair<O>>().named("ptx")
}

fn with_orders<Fenced: Order>(
    client: Client,
    info: DeviceInfo,
    first: Option<AnyBarrier>,
) -> Queue {
    let fenced = [
        AnyBarrier::of::<Counter<Fenced>>(),
        AnyBarrier::of::<Tree<Fenced>>(),
        AnyBarrier::of::<Flags<Fenced>>(),
    ];
    let barriers = first.into_iter().chain(fenced).collect();
    // SAFETY: the limits are the driver's or CUDA's own, and all these orders release and acquire at the scope of the device.
    unsafe { Queue::new_trusted::<Fenced>(client, info, barriers) }
}
