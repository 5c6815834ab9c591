//! Stands in for the Vulkan module on Apple's systems, where wgpu has no Vulkan.

use crate::compile::Image;
use cubecl::WgpuCompilationOptions;
use cubecl::ir::{DeviceProperties, PhysicalDevice};
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use cubecl_wgpu::wgpu;
use gridstep_core::serving::refusal;

pub(crate) use gridstep_core::barrier::Storage as MemoryModel;

pub(crate) fn without_ray_tracing(_: &wgpu::Instance, _: &wgpu::Adapter) -> Option<wgpu::Adapter> {
    None
}

pub(crate) fn has_explicit_layout(_: &wgpu::Adapter) -> bool {
    false
}

pub(crate) fn multiprocessors(_: &wgpu::Adapter) -> Option<u32> {
    None
}

pub(crate) fn describe_card(_: &wgpu::Adapter, _: &mut PhysicalDevice) {}

pub(crate) fn register(
    _: &wgpu::Adapter,
    _: &mut DeviceProperties,
    _: &mut WgpuCompilationOptions,
) -> bool {
    false
}

pub(crate) fn open(_: &wgpu::Adapter) -> Result<Option<(wgpu::Device, wgpu::Queue)>, String> {
    Ok(None)
}

pub(crate) fn upload_buffer(
    _: &wgpu::Device,
    _: &wgpu::BufferDescriptor<'_>,
) -> Option<wgpu::Buffer> {
    None
}

pub(crate) fn compile(
    _: &dyn CubeKernel,
    _: &WgpuCompilationOptions,
    _: bool,
    _: &ServerLogger,
) -> Result<Image, LaunchError> {
    Err(refusal("Metal takes no SPIR-V".into()))
}
