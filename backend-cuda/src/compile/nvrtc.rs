//! Cubins from CubeCL's C++, through NVRTC.
//!
//! A driver refuses PTX that is newer than itself, but loads a cubin from any toolkit of its major version.

use super::source::{with_exact_bounds, with_wait};
use super::{Image, Target};
use crate::toolchain::{Compiler, Version};
use cubecl::bytes::Bytes;
use cubecl::prelude::CubeDim;
use cubecl_cpp::shared::{CompilationOptions, CppCompiler, CppSupportedFeatures};
use cubecl_cpp::target::Cuda;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use cudarc::nvrtc::{result, sys};
use gridstep_core::serving::{refusal, translate};
use std::ffi::{CStr, CString};

pub(super) fn compile(
    target: &Target,
    kernel: &dyn CubeKernel,
    logger: &ServerLogger,
) -> Result<Image, LaunchError> {
    let (capability, toolchain) = (target.capability, &target.toolchain);
    let has_tanh = matches!(toolchain.compiler, Compiler::Nvrtc(own) if own >= Version(12, 8));
    let options = CompilationOptions {
        supports_features: CppSupportedFeatures {
            grid_constants: target.has_grid_constants(),
            clusters: capability >= 90,
            elect_sync: capability >= 90,
            fast_math: true,
            fast_tanh: capability >= 75 && has_tanh,
            dp4a: true,
        },
        ..CompilationOptions::default()
    };
    let (compiled, parameters) = translate(
        kernel,
        |_| (),
        (CppCompiler::<Cuda>::default(), &options),
        logger,
    )?;

    // From Hopper on, the suffix allows the instructions that only this architecture has.
    let suffix = if capability >= 90 { "a" } else { "" };
    let mut flags = vec![format!("--gpu-architecture=sm_{capability}{suffix}")];
    let headers = toolchain.folder.as_ref().map(|own| own.join("include"));
    for folder in headers
        .iter()
        .flat_map(|own| [own.clone(), own.join("cccl")])
    {
        flags.push(format!("--include-path={}", folder.display()));
    }
    let source = with_exact_bounds(
        &compiled.source,
        CubeDim::from(kernel.id().cube_dim).num_elems(),
    );
    // A kernel that was given as source may have any form.
    let is_cubecls = compiled.repr.is_some();
    let waiting = with_wait(&source).filter(|_| is_cubecls && target.has_dependent_launch());
    let code = to_cubin(waiting.as_ref().unwrap_or(&source), &flags).map_err(|log| {
        refusal(match log.contains("open source file") {
            true => format!(
                "this kernel needs the CUDA toolkit's headers: set CUDA_PATH to the folder that \
                 holds their `include`\n{log}"
            ),
            false => format!("NVRTC refused the kernel\n{log}"),
        })
    })?;
    Ok(Image {
        code: Bytes::from_bytes_vec(code),
        entry: compiled.entrypoint_name,
        shared_bytes: compiled.repr.map_or(0, |own| own.shared_memory_size),
        starts_early: waiting.is_some(),
        io: compiled.io,
        parameters,
    })
}

/// The error is the compiler's log.
fn to_cubin(source: &str, flags: &[String]) -> Result<Vec<u8>, String> {
    let source = CString::new(source).map_err(|error| error.to_string())?;
    let program = result::create_program(&source, None).map_err(|error| error.to_string())?;
    // SAFETY: the program lives until the last line, a cubin has the size that NVRTC has said, and a log ends in a zero.
    unsafe {
        let cubin = result::compile_program(program, flags).and_then(|()| {
            let mut size = 0;
            sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut cubin = vec![0u8; size];
            sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()).result()?;
            Ok(cubin)
        });
        let outcome = cubin.map_err(|error| match result::get_program_log(program) {
            Ok(log) => format!("{}{error}", CStr::from_ptr(log.as_ptr()).to_string_lossy()),
            Err(_) => error.to_string(),
        });
        _ = result::destroy_program(program);
        outcome
    }
}
