//! gridstep on Vulkan, Metal and DirectX 12, through wgpu.
//!
//! Every adapter can run programs by relaunching. Blocks wait for each other only where that is
//! known to be safe; `adapter.rs` holds the rules.

mod adapter;
mod compile;
mod describe;
mod device;
mod profile;
mod server;
#[cfg_attr(target_vendor = "apple", path = "vulkan/absent.rs")]
mod vulkan;

pub use profile::Profile;

use adapter::Adapter;
use cubecl::prelude::Client;
use cubecl_wgpu::{WgpuServer, WgslCompiler};
use gridstep_core::{Backend, Error, Queue, Result};
use server::Link;
use std::any::TypeId;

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
    ///
    /// If `GRIDSTEP_PROFILE` names a [`Profile`], the adapter is held to that.
    pub fn open_device(index: usize) -> Result<Self> {
        Self::open_as(index, Profile::from_env()?)
    }

    /// Opens the adapter of this index with its own limits, or with those of a profile.
    pub fn open_as(index: usize, profile: Option<Profile>) -> Result<Self> {
        let count = Self::count()?;
        let Some(adapter) = Adapter::all().get(index) else {
            return Err(unavailable(format!(
                "there is no adapter {index} among {count}"
            )));
        };
        let link = Link::open(index, profile).map_err(|cause| {
            unavailable(format!("{} refused to open: {cause}", adapter.info.name))
        })?;
        Ok(Self {
            queue: link.queue(),
        })
    }

    /// Uses a client of CubeCL's wgpu runtime, on the stream that it has now.
    pub fn from_client(client: Client) -> Result<Self> {
        if let Some(link) = Link::behind(&client) {
            return Ok(Self {
                queue: link.queue(),
            });
        }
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
        let name = &client.properties().identity.name;
        let adapter = Adapter::all().iter().find(|own| own.info.name == *name);
        if compiler == "spirv" && adapter.is_some_and(|own| !vulkan::has_explicit_layout(&own.raw))
        {
            return Err(unavailable(format!(
                "{name} lacks VK_KHR_workgroup_memory_explicit_layout, so its client must use WGSL"
            )));
        }
        let mut info = describe::describe(&client, adapter, compiler);
        // CubeCL's own WGSL waits for the whole block where it should wait for a plane.
        if compiler != "wgsl" {
            info.trust_planes(&client);
        }
        Ok(Self {
            queue: describe::queue(client, info, adapter),
        })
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
