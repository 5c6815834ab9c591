//! From a CubeCL kernel to code that the driver loads.

#[cfg(feature = "llvm")]
mod llvm;
mod nvrtc;

use crate::toolchain::{Compiler, Toolchain};
use cubecl::ir::DeviceProperties;
use cubecl_environment::backtrace::BackTrace;
use cubecl_runtime::compiler::Compiler as CubeCompiler;
use cubecl_runtime::kernel::{BufferIOAttr, CubeKernel};
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::{LaunchError, ResourceLimitError};
use cubecl_server::kernel::{CompiledKernel, DebugInformation};
use gridstep_core::Parameters;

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
    pub(crate) io: Option<Vec<BufferIOAttr>>,
    /// The fields of its [`Parameters`], if it has such.
    pub(crate) parameters: StoredParameters,
}

type StoredParameters = Option<(Vec<u32>, usize)>;

impl Target {
    /// All that a kernel's code depends on, but the kernel and the build.
    pub(crate) fn fingerprint(&self) -> String {
        format!("sm{}-{}", self.capability, self.toolchain)
    }

    /// Whether a kernel takes its scalars by value.
    pub(crate) fn has_grid_constants(&self) -> bool {
        self.capability >= 70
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
        most_shared: usize,
        logger: &ServerLogger,
    ) -> Result<Image, LaunchError> {
        let image = match self.toolchain.compiler {
            #[cfg(feature = "llvm")]
            Compiler::Llvm => llvm::compile(self, kernel, logger),
            Compiler::Nvrtc { .. } => nvrtc::compile(self, kernel, logger),
        }?;
        match image.shared_bytes > most_shared {
            true => Err(LaunchError::from(ResourceLimitError::SharedMemory {
                requested: image.shared_bytes,
                max: most_shared,
                backtrace: BackTrace::capture(),
            })),
            false => Ok(image),
        }
    }
}

/// Runs one of CubeCL's compilers, and logs its output if CubeCL is configured to.
fn translate<C: CubeCompiler>(
    kernel: &dyn CubeKernel,
    mut compiler: C,
    options: &C::CompilationOptions,
    logger: &ServerLogger,
) -> Result<(CompiledKernel<C>, StoredParameters), LaunchError> {
    let definition = cubecl::define_kernel(kernel)?;
    let parameters = Parameters::of(&definition).map(|own| (own.elements.to_vec(), own.scalars));
    let mut compiled = CompiledKernel::compile(kernel, definition, &mut compiler, options)?;
    compiled.debug_info = Some(DebugInformation::new(compiler.extension(), kernel.id()));
    logger.log_compilation(&compiled);
    Ok((compiled, parameters))
}

fn refusal(reason: String) -> LaunchError {
    let backtrace = BackTrace::capture();
    cubecl::CompilationError::Generic { reason, backtrace }.into()
}
