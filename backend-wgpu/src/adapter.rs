//! What is known of each adapter, and what follows for the barrier.

use crate::{WgpuBackend, unavailable};
use cubecl::device::DeviceId;
use cubecl::prelude::Client;
use cubecl_wgpu::wgpu::{self, DeviceType};
use cubecl_wgpu::{WgpuDevice, WgpuDeviceKind};
use gridstep_core::{DeviceInfo, DeviceKind, Result, Waiting};
use std::sync::OnceLock;

const NVIDIA: u32 = 0x10de;
/// The first release of Mesa whose lavapipe was seen to run long loops in full.
const SOUND_LAVAPIPE: u32 = 26;
/// Earlier ones end every loop once a shader has taken this many turns in all.
const LAVAPIPE_LOOP_TURNS: u32 = 65_535;
/// lavapipe starts a thread for each core, up to this many.
const LAVAPIPE_THREADS: u32 = 16;

/// CubeCL names an adapter by its type and its place among those of that type.
type NthOfType = fn(usize) -> Option<WgpuDeviceKind>;

pub(crate) struct Adapter {
    pub(crate) id: DeviceId,
    info: wgpu::AdapterInfo,
    vulkan: Option<Vulkan>,
}

/// What only Vulkan itself tells.
struct Vulkan {
    /// Without this extension, CubeCL's SPIR-V for shared memory is invalid.
    explicit_layout: bool,
    multiprocessors: Option<u32>,
}

impl Adapter {
    /// The adapters of the platform's own graphics API, the best first.
    pub(crate) fn all() -> &'static [Adapter] {
        static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
        ADAPTERS.get_or_init(|| {
            let apis = [
                (wgpu::Backends::METAL, cubecl_wgpu::WgpuBackend::Metal),
                (wgpu::Backends::VULKAN, cubecl_wgpu::WgpuBackend::Vulkan),
                (wgpu::Backends::DX12, cubecl_wgpu::WgpuBackend::Dx12),
            ];
            let mut found = apis
                .into_iter()
                .map(|(backends, api)| Self::on(backends, api));
            found
                .find(|adapters| !adapters.is_empty())
                .unwrap_or_default()
        })
    }

    fn on(backends: wgpu::Backends, api: cubecl_wgpu::WgpuBackend) -> Vec<Adapter> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let found = cubecl::future::block_on(instance.enumerate_adapters(backends));
        let kinds: [(DeviceType, NthOfType); 5] = [
            (DeviceType::DiscreteGpu, |nth| {
                Some(WgpuDeviceKind::DiscreteGpu(nth))
            }),
            (DeviceType::IntegratedGpu, |nth| {
                Some(WgpuDeviceKind::IntegratedGpu(nth))
            }),
            (DeviceType::VirtualGpu, |nth| {
                Some(WgpuDeviceKind::VirtualGpu(nth))
            }),
            (DeviceType::Other, |nth| Some(WgpuDeviceKind::Other(nth))),
            (DeviceType::Cpu, |nth| {
                (nth == 0).then_some(WgpuDeviceKind::Cpu)
            }),
        ];
        let mut adapters = Vec::new();
        for (device_type, kind) in kinds {
            let alike =
                (found.iter()).filter(|adapter| adapter.get_info().device_type == device_type);
            adapters.extend(alike.enumerate().filter_map(|(nth, adapter)| {
                Some(Adapter {
                    id: cubecl::device::Device::Wgpu(WgpuDevice::new(kind(nth)?).on(api)).to_id(),
                    info: adapter.get_info(),
                    vulkan: Vulkan::of(adapter),
                })
            }));
        }
        // Some drivers do not survive being unloaded and loaded again.
        std::mem::forget(instance);
        adapters
    }

    pub(crate) fn name(&self) -> &str {
        &self.info.name
    }

    pub(crate) fn is_emulated(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    pub(crate) fn needs_wgsl(&self) -> bool {
        (self.vulkan.as_ref()).is_some_and(|vulkan| !vulkan.explicit_layout)
    }

    /// The major version of Mesa, if this is its lavapipe.
    fn lavapipe(&self) -> Option<u32> {
        let version = self.info.driver_info.strip_prefix("Mesa ")?;
        let major = version.split('.').next()?.parse().ok()?;
        self.info.name.starts_with("llvmpipe").then_some(major)
    }
}

impl Vulkan {
    /// wgpu has no Vulkan there.
    #[cfg(target_vendor = "apple")]
    fn of(_: &wgpu::Adapter) -> Option<Self> {
        None
    }

    #[cfg(not(target_vendor = "apple"))]
    fn of(adapter: &wgpu::Adapter) -> Option<Self> {
        use ash::{khr, nv, vk};
        // SAFETY: the adapter is only asked about itself, and nothing of it is destroyed.
        let adapter = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
        let capabilities = adapter.physical_device_capabilities();
        let multiprocessors = capabilities
            .supports_extension(nv::shader_sm_builtins::NAME)
            .then(|| {
                let mut builtins = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
                let mut properties =
                    vk::PhysicalDeviceProperties2::default().push_next(&mut builtins);
                let instance = adapter.shared_instance().raw_instance();
                // SAFETY: the device is this instance's, and has the extension, which needs Vulkan 1.1.
                unsafe {
                    instance.get_physical_device_properties2(
                        adapter.raw_physical_device(),
                        &mut properties,
                    );
                }
                builtins.shader_sm_count
            });
        Some(Self {
            explicit_layout: capabilities
                .supports_extension(khr::workgroup_memory_explicit_layout::NAME),
            multiprocessors,
        })
    }
}

/// The limits of a client's adapter, and whether its blocks may wait for each other.
pub(crate) fn describe(client: &Client, compiler: &'static str) -> Result<DeviceInfo> {
    let name = &client.properties().identity.name;
    let adapter = Adapter::all().iter().find(|adapter| adapter.name() == name);
    let emulated = adapter.is_some_and(Adapter::is_emulated);
    let kind = if emulated {
        DeviceKind::Emulated
    } else {
        DeviceKind::Gpu
    };
    let mut info = DeviceInfo::of(client, WgpuBackend::NAME, kind);
    info.compiler = compiler;
    // CubeCL's WGSL does not enable the extension that 16-bit integers need, and has no wide atomics.
    info.limits.int16 &= compiler != "wgsl";
    info.limits.atomic64 &= compiler != "wgsl";
    let Some(adapter) = adapter else {
        return Ok(info);
    };
    if compiler == "spirv" && adapter.needs_wgsl() {
        return Err(unavailable(format!(
            "{name} lacks VK_KHR_workgroup_memory_explicit_layout, so its client must use WGSL"
        )));
    }

    let multiprocessors = match emulated {
        true => std::thread::available_parallelism()
            .ok()
            .map(|cores| LAVAPIPE_THREADS.min(cores.get() as u32)),
        false => adapter
            .vulkan
            .as_ref()
            .and_then(|vulkan| vulkan.multiprocessors),
    };
    if let Some(count) = multiprocessors {
        info.limits.set_multiprocessors(count);
    }
    let cuts_loops = adapter.lavapipe().is_some_and(|mesa| mesa < SOUND_LAVAPIPE);
    info.limits.loop_turns = cuts_loops.then_some(LAVAPIPE_LOOP_TURNS);
    info.waiting = if cuts_loops {
        Waiting::Unsafe("this lavapipe ends long loops early, which would end a wait")
    } else if compiler == "wgsl" || !client.features().device_memory_scope {
        Waiting::Unsafe("its kernels cannot order memory between blocks")
    } else if adapter.lavapipe().is_some() {
        Waiting::OnRequest
    } else if adapter.info.vendor == NVIDIA && adapter.info.driver == "NVIDIA" {
        Waiting::Preferred
    } else {
        Waiting::Unsafe("its driver is not known to keep a waiting block's peers running")
    };
    // Vulkan does not say which lanes make up a plane. These drivers take neighbours.
    if !matches!(info.waiting, Waiting::Unsafe(_)) {
        info.trust_planes(client);
    }
    Ok(info)
}
