//! What only Vulkan itself tells or does.

mod builtins;
mod marks;

pub(crate) use cubecl_wgpu::vulkan::describe_card;
pub(crate) use marks::MemoryModel;

use crate::compile::{Code, Image, given_as_source};
use ash::{khr, nv, vk};
use cubecl::WgpuCompilationOptions;
use cubecl::ir::DeviceProperties;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use cubecl_spirv::SpirvCompiler;
use cubecl_wgpu::wgpu::hal::api::Vulkan;
use cubecl_wgpu::wgpu::{self, BufferUses, Features, hal};
use gridstep_core::serving::translate;
use std::ffi::CStr;

const RAY_TRACING: Features = Features::EXPERIMENTAL_RAY_QUERY
    .union(Features::EXPERIMENTAL_RAY_TRACING_PIPELINES)
    .union(Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN)
    .union(Features::EXTENDED_ACCELERATION_STRUCTURE_VERTEX_FORMATS)
    .union(Features::ACCELERATION_STRUCTURE_BINDING_ARRAY);

/// The same adapter without those features, if it is Vulkan's.
///
/// CubeCL asks for all that an adapter has. For ray tracing, NVIDIA's driver makes a CUDA context while it
/// opens the device, and can deadlock with another thread that allocates through CUDA.
pub(crate) fn without_ray_tracing(
    instance: &wgpu::Instance,
    adapter: &wgpu::Adapter,
) -> Option<wgpu::Adapter> {
    // SAFETY: the adapter is this instance's, and nothing of either is destroyed.
    unsafe {
        let device = adapter.as_hal::<Vulkan>()?.raw_physical_device();
        let mut exposed = instance.as_hal::<Vulkan>()?.expose_adapter(device)?;
        exposed.features.remove(RAY_TRACING);
        Some(instance.create_adapter_from_hal(exposed))
    }
}

fn has_extension(adapter: &wgpu::Adapter, name: &CStr) -> bool {
    // SAFETY: the adapter is only asked about itself, and nothing of it is destroyed.
    let adapter = unsafe { adapter.as_hal::<Vulkan>() };
    adapter.is_some_and(|own| own.physical_device_capabilities().supports_extension(name))
}

/// Without that extension, CubeCL's SPIR-V for shared memory is invalid.
pub(crate) fn has_explicit_layout(adapter: &wgpu::Adapter) -> bool {
    has_extension(adapter, khr::workgroup_memory_explicit_layout::NAME)
}

pub(crate) fn multiprocessors(adapter: &wgpu::Adapter) -> Option<u32> {
    has_extension(adapter, nv::shader_sm_builtins::NAME).then_some(())?;
    let mut builtins = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut builtins);
    // SAFETY: the device is this instance's, is only asked about itself, and has the extension, which needs Vulkan 1.1.
    unsafe {
        let adapter = adapter.as_hal::<Vulkan>()?;
        let instance = adapter.shared_instance().raw_instance();
        instance.get_physical_device_properties2(adapter.raw_physical_device(), &mut properties);
    }
    Some(builtins.shader_sm_count)
}

/// Adds what SPIR-V can use on the adapter, and says whether that is enough.
pub(crate) fn register(
    adapter: &wgpu::Adapter,
    properties: &mut DeviceProperties,
    options: &mut WgpuCompilationOptions,
) -> bool {
    cubecl_wgpu::vulkan::register_vulkan_features(adapter, properties, options)
        && has_explicit_layout(adapter)
        && options.supports_u64
}

pub(crate) fn open(adapter: &wgpu::Adapter) -> Result<Option<(wgpu::Device, wgpu::Queue)>, String> {
    cubecl::future::block_on(cubecl_wgpu::vulkan::try_request_vulkan_device(adapter))
        .map_err(|error| error.to_string())
}

/// A buffer to map for writing, in the host's own memory.
///
/// wgpu would put it on the card where that can be mapped, and the host would then write across the bus.
pub(crate) fn upload_buffer(
    device: &wgpu::Device,
    request: &wgpu::BufferDescriptor<'_>,
) -> Option<wgpu::Buffer> {
    let in_host_memory = hal::BufferDescriptor {
        label: None,
        size: request.size,
        usage: BufferUses::MAP_READ | BufferUses::COPY_SRC,
        memory_flags: hal::MemoryFlags::empty(),
    };
    // SAFETY: the buffer is this device's, has the size of the request, and is a source of copies. Vulkan maps
    // all memory for both reading and writing.
    unsafe {
        let raw = hal::Device::create_buffer(&*device.as_hal::<Vulkan>()?, &in_host_memory).ok()?;
        Some(device.create_buffer_from_hal::<Vulkan>(raw, request))
    }
}

pub(crate) fn compile(
    kernel: &dyn CubeKernel,
    options: &WgpuCompilationOptions,
    is_lockstep: bool,
    logger: &ServerLogger,
) -> Result<Image, LaunchError> {
    let (compiled, parameters) = translate(kernel, |_| (), (SpirvCompiler, options), logger)?;
    let module = compiled.repr.ok_or_else(given_as_source)?;
    Ok(Image {
        code: Code::Spirv {
            words: match module.module.filter(|_| is_lockstep) {
                Some(own) => marks::without_waits_of_planes(&own),
                None => module.assembled_module,
            },
            immediate_bytes: module.immediate_size.map(|bytes| bytes as u32),
        },
        entry: compiled.entrypoint_name,
        shared_bytes: module.shared_size,
        io: module.io.unwrap_or_default(),
        parameters,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::Adapter;

    #[test]
    fn no_device_is_opened_with_ray_tracing() {
        let has_it = |own: &Adapter| own.raw.features().intersects(RAY_TRACING);
        assert!(!Adapter::all().is_empty() && !Adapter::all().iter().any(has_it));
    }
}
