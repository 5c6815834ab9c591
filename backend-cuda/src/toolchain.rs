//! The driver and the toolkit that compile kernels, and the cards that they can compile for.

use crate::unavailable;
use cubecl_cuda::compiler::CudaBackend as Compiler;
use cudarc::{driver, nvrtc};
use gridstep_core::Result;

/// PTX has loads and stores that acquire and release from this compute capability on.
const ORDERED_PTX: i32 = 70;

pub(crate) fn has_driver() -> bool {
    // SAFETY: it only tries to load the library.
    unsafe { driver::sys::is_culib_present() }
}

fn has_nvrtc() -> bool {
    // SAFETY: it only tries to load the library.
    Compiler::default() == Compiler::Cpp && unsafe { nvrtc::sys::is_culib_present() }
}

/// Without the toolkit, CubeCL's NVRTC path would panic at the first launch.
pub(crate) fn check_toolkit() -> Result<()> {
    if Compiler::default() == Compiler::Llvm {
        return Ok(());
    }
    if !has_nvrtc() {
        return Err(unavailable(
            "this build compiles kernels with NVRTC, and the CUDA toolkit's libnvrtc was not found",
        ));
    }
    match cubecl_cuda::install::cuda_path() {
        Some(toolkit) if toolkit.join("include").is_dir() => Ok(()),
        _ => Err(unavailable(
            "NVRTC needs the CUDA toolkit's headers; set CUDA_PATH to the toolkit's folder",
        )),
    }
}

/// Refuses a card for which this build could compile no kernel.
pub(crate) fn check_card(index: usize) -> Result<()> {
    use driver::sys::CUdevice_attribute::*;
    if !has_nvrtc() {
        return Ok(());
    }
    let capability = || {
        let device = driver::result::device::get(index as i32)?;
        // SAFETY: the driver has just given the device.
        let ask = |what| unsafe { driver::result::device::get_attribute(device, what) };
        let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        Ok(10 * major + ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?)
    };
    let capability = capability().map_err(|error: driver::DriverError| {
        unavailable(format!("device {index} cannot be used: {error}"))
    })?;
    refusal(capability, &nvrtc_targets()).map_or(Ok(()), |reason| {
        let (major, minor) = (capability / 10, capability % 10);
        Err(unavailable(format!(
            "device {index} has compute capability {major}.{minor}, {reason}"
        )))
    })
}

fn refusal(capability: i32, targets: &[i32]) -> Option<&'static str> {
    if capability < ORDERED_PTX {
        Some(
            "and the barrier of `cuda-nvrtc` needs 7.0; use the wgpu backend, or build with the \
             `cuda` feature in place of `cuda-nvrtc`",
        )
    } else if !targets.is_empty() && !targets.contains(&capability) {
        Some(
            "for which this NVRTC cannot compile; install a CUDA toolkit that supports the card, or \
             use the wgpu backend",
        )
    } else {
        None
    }
}

/// The compute capabilities that the installed NVRTC knows, or none if it does not say.
fn nvrtc_targets() -> Vec<i32> {
    let mut count = 0;
    // SAFETY: the library is there, and it writes one integer.
    _ = unsafe { nvrtc::sys::nvrtcGetNumSupportedArchs(&mut count) };
    let mut targets = vec![0; count.try_into().unwrap_or(0)];
    if !targets.is_empty() {
        // SAFETY: it writes as many integers as it has just said.
        _ = unsafe { nvrtc::sys::nvrtcGetSupportedArchs(targets.as_mut_ptr()) };
    }
    targets
}

/// The versions of the driver and of NVRTC, and the toolkit's folder. It opens no device.
pub(crate) fn describe() -> Option<String> {
    has_driver().then_some(())?;
    let [mut driver, mut major, mut minor] = [0; 3];
    // SAFETY: the library is there, and it writes one integer. The call needs no `cuInit`.
    _ = unsafe { driver::sys::cuDriverGetVersion(&mut driver) };
    if has_nvrtc() {
        // SAFETY: the library is there, and it writes two integers.
        _ = unsafe { nvrtc::sys::nvrtcVersion(&mut major, &mut minor) };
    }
    // The folder has NVRTC's headers, and the libdevice that LLVM links.
    let toolkit = cubecl_cuda::install::cuda_path().and_then(|path| path.canonicalize().ok());
    Some(format!(
        "driver {driver}, NVRTC {major}.{minor}, {toolkit:?}"
    ))
}
