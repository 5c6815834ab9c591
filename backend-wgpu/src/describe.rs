//! From a client of an adapter to a queue: its limits, and whether its blocks may wait for each other.

use crate::adapter::Adapter;
use crate::{Profile, WgpuBackend, vulkan};
use cubecl::prelude::Client;
use gridstep_core::barrier::{AnyBarrier, Counter, Flags, Order, Storage, Tree};
use gridstep_core::{DeviceInfo, DeviceKind, Queue, Waiting};

/// An adapter that is not among the machine's own is taken for a GPU of which nothing more is known.
pub(crate) fn describe(
    client: &Client,
    adapter: Option<&Adapter>,
    compiler: &'static str,
) -> DeviceInfo {
    let kind = match adapter.is_some_and(Adapter::is_emulated) {
        true => DeviceKind::Emulated,
        false => DeviceKind::Gpu,
    };
    let mut info = DeviceInfo::of(client, WgpuBackend::NAME, kind);
    info.compiler = compiler;
    // CubeCL's WGSL does not enable the extension that 16-bit integers need, and has no wide atomics.
    info.limits.int16 &= compiler != "wgsl";
    info.limits.atomic64 &= compiler != "wgsl";
    let Some(adapter) = adapter else {
        return info;
    };
    info.driver = adapter.driver();
    if let Some(count) = adapter.multiprocessors() {
        info.limits.set_multiprocessors(count);
    }
    info.limits.loop_turns = adapter.loop_turns();
    info.waiting = if info.limits.loop_turns.is_some() {
        Waiting::Unsafe("this lavapipe ends long loops early, which would end a wait")
    } else if compiler != "spirv" {
        Waiting::Unsafe("its kernels cannot order memory between blocks")
    } else {
        adapter.waiting()
    };
    info
}

/// Has plans made as for a GPU of that kind, whose multiprocessors wgpu does not count.
pub(crate) fn hold_to(info: &mut DeviceInfo, profile: Profile) {
    info.name += &format!(" as {profile}");
    info.waiting = Waiting::Unsafe("it stands in for a device whose blocks may not wait");
    info.limits.float64 &= profile.figures().float64;
    if info.limits.kind == DeviceKind::Emulated {
        info.limits.kind = DeviceKind::Gpu;
        info.limits
            .set_multiprocessors(gridstep_core::Limits::default().multiprocessors);
    }
}

pub(crate) fn queue(client: Client, info: DeviceInfo, adapter: Option<&Adapter>) -> Queue {
    // An emulator runs loads in branches that no lane takes, so it checks all indices whatever it stands in for.
    let is_trusted =
        info.limits.kind == DeviceKind::Emulated || !adapter.is_some_and(Adapter::is_emulated);
    match info.compiler {
        "spirv" => ordered_by::<vulkan::MemoryModel>(client, info, is_trusted),
        _ => ordered_by::<Storage>(client, info, is_trusted),
    }
}

fn ordered_by<O: Order>(client: Client, info: DeviceInfo, is_trusted: bool) -> Queue {
    let barriers = match info.waiting {
        Waiting::Unsafe(_) => vec![],
        _ => vec![
            AnyBarrier::of::<Counter<O>>(),
            AnyBarrier::of::<Tree<O>>(),
            AnyBarrier::of::<Flags<O>>(),
        ],
    };
    match is_trusted {
        // SAFETY: the limits are the adapter's, and it has barriers only where its compiler orders memory
        // between blocks.
        true => unsafe { Queue::new_trusted::<O>(client, info, barriers) },
        false => Queue::new::<O>(client, info, barriers),
    }
}
