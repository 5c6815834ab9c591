//! gridstep on Vulkan, Metal and DirectX 12, through wgpu.
//!
//! Every adapter can run programs by relaunching. Blocks wait for each other only where that is
//! known to be safe; `adapter.rs` holds the rules.

mod adapter;

use adapter::Adapter;
use cubecl::prelude::*;
use cubecl_wgpu::{AutoCompiler, WgpuServer, WgslCompiler};
use gridstep_core::barrier::{AnyBarrier, Counter, Flags, Storage, Tree};
use gridstep_core::{Backend, Error, Queue, Result, Waiting};
use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A wgpu adapter as a [`Backend`].
#[derive(Clone, Debug)]
pub struct WgpuBackend {
    queue: Queue,
}

impl WgpuBackend {
    /// The name by which this backend is asked for.
    pub const NAME: &'static str = "wgpu";

    /// How many adapters there are. Fails if there is none.
    pub fn count() -> Result<usize> {
        match Adapter::all().len() {
            0 => Err(unavailable(
                "no Vulkan, Metal or DirectX 12 adapter was found",
            )),
            count => Ok(count),
        }
    }

    /// Whether any adapter is a real GPU. It opens none.
    pub fn has_gpu() -> bool {
        Self::gpu_count() > 0
    }

    /// How many adapters are real GPUs. They come first.
    pub fn gpu_count() -> usize {
        let is_real = |adapter: &&Adapter| !adapter.is_emulated();
        Adapter::all().iter().filter(is_real).count()
    }

    /// Opens the best adapter: a discrete GPU, an integrated one, or else one in software.
    pub fn open() -> Result<Self> {
        Self::open_device(0)
    }

    /// Opens the adapter of this index, below [`count`](Self::count). The best comes first.
    pub fn open_device(index: usize) -> Result<Self> {
        let count = Self::count()?;
        let Some(adapter) = Adapter::all().get(index) else {
            return Err(unavailable(format!(
                "there is no adapter {index} among {count}"
            )));
        };
        let load = || match adapter.needs_wgsl() {
            true => Client::load::<WgpuServer<WgslCompiler>>(adapter.id),
            false => Client::load::<WgpuServer<AutoCompiler>>(adapter.id),
        };
        // CubeCL has no fallible way to join a device that may already be open.
        let client = catch_unwind(AssertUnwindSafe(load))
            .map_err(|_| unavailable(format!("{} refused to open", adapter.name())))?;
        Self::from_client(client)
    }

    /// Uses a client of CubeCL's wgpu runtime, on the stream that it has now.
    pub fn from_client(client: Client) -> Result<Self> {
        let runtime = client.name();
        if !runtime.starts_with(Self::NAME) {
            return Err(unavailable(format!(
                "the client is of the {runtime} runtime"
            )));
        }
        // A client that is held to WGSL keeps the name and the features of its adapter.
        let held_to_wgsl = client.service_id().service == TypeId::of::<WgpuServer<WgslCompiler>>();
        let compiler = match runtime {
            "wgpu<spirv>" if !held_to_wgsl => "spirv",
            "wgpu<msl>" if !held_to_wgsl => "msl",
            _ => "wgsl",
        };
        let info = adapter::describe(&client, compiler)?;
        let barriers = match info.waiting {
            Waiting::Unsafe(_) => vec![],
            _ => vec![
                AnyBarrier::of::<Counter<Storage>>(),
                AnyBarrier::of::<Tree<Storage>>(),
                AnyBarrier::of::<Flags<Storage>>(),
            ],
        };
        // SAFETY: the limits are the adapter's, and it has barriers only where its compiler orders memory
        // between blocks.
        let queue = unsafe { Queue::new_trusted::<Storage>(client, info, barriers) };
        Ok(Self { queue })
    }
}

impl Backend for WgpuBackend {
    fn queue(&self) -> &Queue {
        &self.queue
    }
}

fn unavailable(reason: impl Into<String>) -> Error {
    Error::Unavailable {
        backend: WgpuBackend::NAME,
        reason: reason.into(),
    }
}
