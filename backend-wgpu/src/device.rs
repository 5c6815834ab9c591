//! Opens an adapter, and tells CubeCL what the device can do.

use crate::adapter::Adapter;
use crate::compile::{Language, Target};
use crate::profile::Figures;
use crate::vulkan;
use cubecl::WgpuCompilationOptions;
use cubecl::ir::features::{AtomicUsage, Plane, TypeUsage};
use cubecl::ir::{
    AddressType, DeviceIdentity, DeviceProperties, ElemType, FloatKind, HardwareProperties,
    IntKind, MemoryDeviceProperties, PhysicalDevice, Type, UIntKind,
};
use cubecl::profile::TimingMethod;
use cubecl_wgpu::wgpu::{self, Features};

/// What WGSL kernels can use.
const WGSL_FEATURES: Features = Features::SHADER_INT64
    .union(Features::SHADER_F64)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(SUBGROUPS);
/// DirectX has only the first, and without a barrier the lanes of a subgroup cannot share memory.
const SUBGROUPS: Features = Features::SUBGROUP.union(Features::SUBGROUP_BARRIER);
/// The most workgroups along an axis on every device of a profile.
const PROFILE_WORKGROUPS: u32 = 65_535;

pub(crate) struct Opened {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) properties: DeviceProperties,
    pub(crate) target: Target,
}

/// Takes SPIR-V where CubeCL's is valid, and else WGSL.
pub(crate) fn open(adapter: &Adapter, profile: Option<Figures>) -> Result<Opened, String> {
    let (mut limits, mut features) = (adapter.raw.limits(), adapter.raw.features() & WGSL_FEATURES);
    if let Some(figures) = &profile {
        lower(&mut limits, &mut features, figures);
    }
    let mut properties = properties(adapter, &limits, profile.as_ref());
    if features.contains(SUBGROUPS) {
        properties.features.plane.insert(Plane::Ops);
        properties.features.plane.insert(Plane::Sync);
    }
    let target = |language| Target {
        language,
        is_lockstep: adapter.is_lockstep(),
    };
    let takes_spirv = profile.as_ref().is_none_or(|own| own.takes_spirv);
    let (mut native, mut options) = (properties.clone(), WgpuCompilationOptions::default());
    if vulkan::register(&adapter.raw, &mut native, &mut options)
        && takes_spirv
        && let Some((device, queue)) = vulkan::open(&adapter.raw)?
    {
        if profile.is_some() {
            native.memory.max_page_size = properties.memory.max_page_size;
        }
        let target = target(Language::Spirv(options));
        return Ok(Opened {
            device,
            queue,
            properties: native,
            target,
        });
    }

    if let Some(bytes) = native.memory.max_memory() {
        properties.memory.set_max_memory(bytes);
    }
    let has_int64 = features.contains(Features::SHADER_INT64);
    // Kernels read the bits of an `f64`, which pairs of words cannot stand in for.
    features.set(
        Features::SHADER_F64,
        has_int64 && features.contains(Features::SHADER_F64),
    );
    register_wgsl_types(&mut properties, features);
    let request = wgpu::DeviceDescriptor {
        required_features: features,
        required_limits: limits,
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) = cubecl::future::block_on(adapter.raw.request_device(&request))
        .map_err(|error| error.to_string())?;
    let target = target(Language::Wgsl { has_int64 });
    Ok(Opened {
        device,
        queue,
        properties,
        target,
    })
}

fn lower(limits: &mut wgpu::Limits, features: &mut Features, to: &Figures) {
    for (limit, most) in [
        (&mut limits.max_compute_invocations_per_workgroup, to.lanes),
        (&mut limits.max_compute_workgroup_size_x, to.lanes),
        (
            &mut limits.max_compute_workgroup_storage_size,
            to.local_bytes,
        ),
        (
            &mut limits.max_storage_buffers_per_shader_stage,
            to.bindings,
        ),
        (
            &mut limits.max_compute_workgroups_per_dimension,
            PROFILE_WORKGROUPS,
        ),
    ] {
        *limit = most.min(*limit);
    }
    limits.max_storage_buffer_binding_size =
        (limits.max_storage_buffer_binding_size).min(to.buffer_bytes);
    limits.min_storage_buffer_offset_alignment =
        wgpu::Limits::defaults().min_storage_buffer_offset_alignment;
    for (feature, has_it) in [
        (Features::SHADER_INT64, to.int64),
        (Features::SHADER_F64, to.float64),
        (Features::SHADER_F16, to.float16),
        (SUBGROUPS, to.subgroups.is_some()),
    ] {
        features.set(feature, has_it && features.contains(feature));
    }
}

/// All but the types and the operations.
fn properties(
    adapter: &Adapter,
    limits: &wgpu::Limits,
    profile: Option<&Figures>,
) -> DeviceProperties {
    let info = &adapter.info;
    let (mut narrowest, mut widest) =
        match info.backend == wgpu::Backend::Metal && info.name.starts_with("Apple") {
            // wgpu gives one range for all that Metal has ever run on.
            true => (32, 32),
            false => (info.subgroup_min_size, info.subgroup_max_size),
        };
    if let Some(widths) = profile.and_then(|own| own.subgroups.as_ref()) {
        // An emulator's subgroups are narrower than any GPU's, and can still be shared by two planes.
        let parts = 1 + u32::from(adapter.is_emulated() && *widths.end() > 32.min(*widths.start()));
        (narrowest, widest) = (
            (narrowest / parts).min(*widths.start()),
            widest.max(*widths.end()),
        );
    }
    let workgroups = limits.max_compute_workgroups_per_dimension;
    let hardware = HardwareProperties {
        load_width: 128,
        vector_register_count: None,
        plane_size_min: narrowest,
        plane_size_max: widest,
        max_bindings: limits
            .max_storage_buffers_per_shader_stage
            .saturating_sub(1),
        max_shared_memory_size: limits.max_compute_workgroup_storage_size as usize,
        max_cube_count: (workgroups, workgroups, workgroups),
        max_units_per_cube: limits.max_compute_invocations_per_workgroup,
        max_cube_dim: (
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ),
        num_streaming_multiprocessors: None,
        num_tensor_cores: None,
        min_tensor_cores_dim: None,
        num_cpu_cores: None,
        last_level_cache_size: None,
        max_vector_size: 4,
        cube_mma_reserved_shared_memory: 0,
    };
    let memory = MemoryDeviceProperties::new(
        (limits.max_storage_buffer_binding_size).min(limits.max_buffer_size),
        (limits.min_uniform_buffer_offset_alignment)
            .max(limits.min_storage_buffer_offset_alignment)
            .into(),
    );
    let identity = DeviceIdentity {
        name: info.name.clone(),
        fingerprint: format!("{:x}-{:x}", info.vendor, info.device),
        physical: (!adapter.is_emulated()).then(|| card(adapter)),
    };
    DeviceProperties::new(
        Default::default(),
        memory,
        hardware,
        TimingMethod::System,
        identity,
    )
}

fn card(adapter: &Adapter) -> PhysicalDevice {
    let mut card = PhysicalDevice::default();
    card.vendor = (adapter.info.vendor != 0).then(|| adapter.info.vendor.into());
    card.pci_address = adapter.info.device_pci_bus_id.parse().ok();
    vulkan::describe_card(&adapter.raw, &mut card);
    card
}

fn register_wgsl_types(properties: &mut DeviceProperties, features: Features) {
    use ElemType::{Bool, Float, Index, Int, UInt};
    properties.register_address_type(AddressType::U32);
    let words = [UInt(UIntKind::U32), Int(IntKind::I32)];
    let others = [
        Index,
        Bool,
        Float(FloatKind::F32),
        UInt(UIntKind::U64),
        Int(IntKind::I64),
    ];
    let optional = [
        (Features::SHADER_F64, FloatKind::F64),
        (Features::SHADER_F16, FloatKind::F16),
    ];
    let optional = (optional.into_iter())
        .filter_map(|(feature, kind)| features.contains(feature).then_some(Float(kind)));
    for element in words.into_iter().chain(others).chain(optional) {
        properties.register_type_usage(element, TypeUsage::all());
    }
    for word in words {
        properties.register_atomic_type_usage(Type::atomic(word), AtomicUsage::all());
    }
    if features.contains(Features::SHADER_FLOAT32_ATOMIC) {
        let usage = AtomicUsage::LoadStore | AtomicUsage::Exchange | AtomicUsage::Add;
        properties.register_atomic_type_usage(Type::atomic(Float(FloatKind::F32)), usage);
    }
}
