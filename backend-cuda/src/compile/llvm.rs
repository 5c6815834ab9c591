//! PTX from CubeCL's LLVM compiler, in the newest version that the driver loads.

use super::{Image, Target};
use cubecl::bytes::Bytes;
use cubecl::ir::DeviceProperties;
use cubecl::ir::nvidia::SmArch;
use cubecl_llvm::nvptx::ptx_version::PtxVersion;
use cubecl_llvm::shared::lowered_features::{GpuTarget, restrict_features};
use cubecl_llvm::{LlvmTarget, PlironArtifact, PlironCompiler, PlironOptions};
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use gridstep_core::serving::{refusal, translate};

pub(super) fn restrict(properties: &mut DeviceProperties) {
    restrict_features(properties, GpuTarget::Nvptx);
}

pub(super) fn compile(
    target: &Target,
    kernel: &dyn CubeKernel,
    logger: &ServerLogger,
) -> Result<Image, LaunchError> {
    let options = PlironOptions {
        sm_arch: Some(SmArch::new(target.capability, target.capability >= 70)),
        ptx_version: PtxVersion::for_driver(target.toolchain.driver.number()),
        grid_constants: target.has_grid_constants(),
        ..PlironOptions::default()
    };
    let compiler = PlironCompiler {
        target: LlvmTarget::Nvptx,
    };
    let (compiled, parameters) = translate(kernel, |_| (), (compiler, &options), logger)?;
    let Some(PlironArtifact::NvptxCode(module)) = compiled.repr else {
        return Err(refusal("a kernel given as source needs NVRTC".into()));
    };
    Ok(Image {
        code: Bytes::from_elems(module.ptx),
        entry: compiled.entrypoint_name,
        shared_bytes: module.shared_memory_size,
        starts_early: false,
        io: Some(module.io),
        parameters,
    })
}
