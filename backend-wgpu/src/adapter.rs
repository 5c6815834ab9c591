//! The machine's adapters, and what is known of each.

use crate::vulkan;
use cubecl_wgpu::wgpu::{self, Backends, DeviceType};
use gridstep_core::Waiting;
use std::sync::OnceLock;

const NVIDIA: u32 = 0x10de;
/// The first release of Mesa whose lavapipe was seen to run long loops in full.
const SOUND_LAVAPIPE: u32 = 26;
/// Earlier ones end every loop once a shader has taken this many turns in all.
const LAVAPIPE_LOOP_TURNS: u32 = 65_535;
/// lavapipe starts a thread for each core, up to this many.
const LAVAPIPE_THREADS: u32 = 16;

pub(crate) struct Adapter {
    pub(crate) raw: wgpu::Adapter,
    pub(crate) info: wgpu::AdapterInfo,
}

impl Adapter {
    /// The adapters of the platform's own graphics API, the best first.
    pub(crate) fn all() -> &'static [Adapter] {
        static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
        ADAPTERS.get_or_init(|| {
            let mut found = [Backends::METAL, Backends::VULKAN, Backends::DX12]
                .into_iter()
                .map(Self::on);
            found
                .find(|adapters| !adapters.is_empty())
                .unwrap_or_default()
        })
    }

    fn on(backends: Backends) -> Vec<Adapter> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            flags: wgpu::InstanceFlags::empty().with_env(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let found = cubecl::future::block_on(instance.enumerate_adapters(backends));
        let mut adapters = Vec::from_iter(found.into_iter().map(|raw| Adapter {
            info: raw.get_info(),
            raw: vulkan::without_ray_tracing(&instance, &raw).unwrap_or(raw),
        }));
        adapters.sort_by_key(|adapter| match adapter.info.device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu => 2,
            DeviceType::Other => 3,
            DeviceType::Cpu => 4,
        });
        // Some drivers do not survive being unloaded and loaded again.
        std::mem::forget(instance);
        adapters
    }

    pub(crate) fn is_emulated(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// The driver, as a report of a fault should name it.
    pub(crate) fn driver(&self) -> String {
        let wgpu::AdapterInfo {
            backend,
            driver,
            driver_info,
            ..
        } = &self.info;
        format!("{backend:?} {driver} {driver_info}")
            .trim_end()
            .into()
    }

    pub(crate) fn multiprocessors(&self) -> Option<u32> {
        match self.is_emulated() {
            true => (std::thread::available_parallelism().ok())
                .map(|cores| LAVAPIPE_THREADS.min(cores.get() as u32)),
            false => vulkan::multiprocessors(&self.raw),
        }
    }

    pub(crate) fn loop_turns(&self) -> Option<u32> {
        (self.lavapipe().is_some_and(|mesa| mesa < SOUND_LAVAPIPE)).then_some(LAVAPIPE_LOOP_TURNS)
    }

    /// lavapipe takes a barrier of a subgroup for one of the workgroup, and loses lanes if not all subgroups reach it.
    pub(crate) fn is_lockstep(&self) -> bool {
        self.lavapipe().is_some()
    }

    /// Whether its blocks may wait for each other, given kernels that order memory between them.
    pub(crate) fn waiting(&self) -> Waiting {
        if self.lavapipe().is_some() {
            Waiting::OnRequest
        } else if self.info.vendor == NVIDIA && self.info.driver == "NVIDIA" {
            Waiting::Preferred
        } else {
            Waiting::Unsafe("its driver is not known to keep a waiting block's peers running")
        }
    }

    /// The major version of Mesa, if this is its lavapipe.
    fn lavapipe(&self) -> Option<u32> {
        let version = self.info.driver_info.strip_prefix("Mesa ")?;
        let major = version.split('.').next()?.parse().ok()?;
        self.info.name.starts_with("llvmpipe").then_some(major)
    }
}
