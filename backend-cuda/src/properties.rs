//! A card as CubeCL's compilers need it described.

use crate::compile::Target;
use crate::driver::{Card, call};
use cubecl::ir::features::{AtomicUsage, ComplexUsage, Plane, TypeUsage};
use cubecl::ir::{
    ComplexKind, ContiguousElements, DeviceIdentity, DeviceProperties, ElemType, FloatKind,
    HardwareProperties, MemoryDeviceProperties, OpaqueType, PciVendor, PhysicalDevice,
    TargetProperties, Type, VectorSize,
};
use cubecl::profile::TimingMethod;
use cubecl_cpp::cuda::mma::{CudaCmmaCompiler, manual::contiguous_elements_cuda};
use cubecl_cpp::cuda::{arch::CudaArchitecture, supported_mma_combinations};
use cubecl_cpp::shared::{register_mma_features, register_wmma_features};
use cudarc::driver::sys::CUdevice_attribute::*;
use gridstep_core::serving::Outcome;
use std::ffi::CStr;

/// What the driver promises of every allocation.
pub(crate) const ALIGNMENT: usize = 256;

pub(crate) fn of_device(card: Card, target: &Target) -> Outcome<DeviceProperties> {
    let (mut name, mut bus, mut total) = ([0u8; 256], [0u8; 32], 0);
    // SAFETY: each call writes no more than it is given.
    unsafe {
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, card.0))?;
        call!(cuDeviceTotalMem_v2(&mut total, card.0))?;
        // A virtual card may have no address.
        _ = call!(cuDeviceGetPCIBusId(bus.as_mut_ptr().cast(), 31, card.0));
    }
    let text = |bytes: &[u8]| {
        let own = CStr::from_bytes_until_nul(bytes).unwrap_or_default();
        own.to_string_lossy().into_owned()
    };
    let mut physical = PhysicalDevice::default();
    (physical.pci_address, physical.vendor) = (text(&bus).parse().ok(), Some(PciVendor::Nvidia));
    let identity = DeviceIdentity {
        name: text(&name),
        fingerprint: target.fingerprint(),
        physical: Some(physical),
    };
    // No buffer takes more than a quarter, as with CubeCL's own server, so both make the same plans.
    let memory = MemoryDeviceProperties::new(total as u64 / 4, ALIGNMENT as u64);
    let memory = memory.with_max_memory(total as u64);
    let (features, timing) = (Default::default(), TimingMethod::System);
    let mut properties = DeviceProperties::new(features, memory, hardware(card), timing, identity);
    add_features(&mut properties, target.capability);
    target.restrict(&mut properties);
    Ok(properties)
}

pub(crate) fn of_target() -> TargetProperties {
    let mut properties = TargetProperties::default();
    properties.mma.contiguous_elements = ContiguousElements::new(contiguous_elements_cuda);
    properties
}

fn hardware(card: Card) -> HardwareProperties {
    let ask = |what| card.attribute(what);
    HardwareProperties {
        plane_size_min: ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        plane_size_max: ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        max_shared_memory_size: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) as usize,
        max_units_per_cube: ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        max_cube_dim: (
            ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
            ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
            ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z),
        ),
        max_cube_count: (
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
            ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z),
        ),
        num_streaming_multiprocessors: Some(ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
        load_width: 128,
        max_bindings: 1024,
        max_vector_size: VectorSize::MAX,
        cube_mma_reserved_shared_memory: 0,
        vector_register_count: None,
        num_tensor_cores: None,
        min_tensor_cores_dim: None,
        num_cpu_cores: None,
        last_level_cache_size: None,
    }
}

fn add_features(properties: &mut DeviceProperties, capability: u32) {
    cubecl_cpp::register_supported_types(properties);
    for complex in [ComplexKind::C32, ComplexKind::C64].map(ElemType::Complex) {
        properties.register_type_usage(complex, TypeUsage::Conversion | TypeUsage::Buffer);
        properties.register_complex_usage(
            complex,
            ComplexUsage::Core | ComplexUsage::Compare | ComplexUsage::Math,
        );
    }
    if capability >= 60 {
        let usage = AtomicUsage::Add | AtomicUsage::LoadStore | AtomicUsage::Exchange;
        properties.register_atomic_type_usage(Type::atomic(ElemType::Float(FloatKind::F64)), usage);
    }
    if capability >= 70 {
        properties.register_opaque_type(OpaqueType::Barrier);
        properties.features.plane.insert(Plane::Sync);
    }
    if capability >= 80 {
        properties.register_type_usage(ElemType::Float(FloatKind::TF32), TypeUsage::Conversion);
    }
    let architecture = CudaArchitecture {
        version: capability,
        tensor_cores: CudaArchitecture::has_tensor_cores(capability, &properties.identity.name),
    };
    let fragments = CudaCmmaCompiler::Cpp.supported_cmma_combinations(&architecture);
    register_wmma_features(fragments, properties);
    register_mma_features(supported_mma_combinations(&architecture), properties);

    let features = &mut properties.features;
    features.plane |= Plane::Ops | Plane::NonUniformControlFlow;
    (features.copy_async, features.cube_cluster) = (capability >= 80, capability >= 90);
    (features.memory_reinterpret, features.alignment) = (true, true);
    features.device_memory_scope = true;
}
