//! From a CubeCL kernel to code that the driver loads.

#[cfg(feature = "llvm")]
mod llvm;
mod nvrtc;
mod source;

use crate::toolchain::{Compiler, Toolchain};
use cubecl::ir::DeviceProperties;
use cubecl_runtime::kernel::{BufferIOAttr, CubeKernel};
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use gridstep_core::serving::StoredParameters;

/// A compiler, and the card that it compiles for.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) toolchain: Toolchain,
    pub(crate) capability: u32,
}

/// A compiled kernel, as it is stored.
#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Image {
    /// A cubin, or PTX that ends in a zero.
    pub(crate) code: cubecl::bytes::Bytes,
    pub(crate) entry: String,
    pub(crate) shared_bytes: usize,
    /// Whether it waits on the device for the kernel before it, and so may be launched as a dependent of that.
    pub(crate) starts_early: bool,
    pub(crate) io: Option<Vec<BufferIOAttr>>,
    pub(crate) parameters: StoredParameters,
}

impl Target {
    /// All that a kernel's code depends on, but the kernel and the build.
    pub(crate) fn fingerprint(&self) -> String {
        format!("sm{}-{}", self.capability, self.toolchain)
    }

    /// Whether a kernel takes its scalars by value.
    pub(crate) fn has_grid_constants(&self) -> bool {
        self.capability >= 70
    }

    /// Whether a kernel may start before its predecessor ends, and wait for it on the device.
    pub(crate) fn has_dependent_launch(&self) -> bool {
        self.capability >= 90
    }

    /// Removes what the card has and the compiler lacks.
    pub(crate) fn restrict(&self, _properties: &mut DeviceProperties) {
        #[cfg(feature = "llvm")]
        if self.toolchain.compiler == Compiler::Llvm {
            llvm::restrict(_properties);
        }
    }

    pub(crate) fn compile(
        &self,
        kernel: &dyn CubeKernel,
        logger: &ServerLogger,
    ) -> Result<Image, LaunchError> {
        match self.toolchain.compiler {
            #[cfg(feature = "llvm")]
            Compiler::Llvm => llvm::compile(self, kernel, logger),
            Compiler::Nvrtc { .. } => nvrtc::compile(self, kernel, logger),
        }
    }
}
