//! From a CubeCL kernel to code that wgpu takes.

pub(crate) mod bindings;
mod pairs;
mod wgsl;

use crate::vulkan;
use cubecl::WgpuCompilationOptions;
use cubecl_runtime::kernel::{BufferIOAttr, CubeKernel};
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use gridstep_core::serving::{StoredParameters, refusal};

/// All that a kernel's code depends on, but the kernel and the build.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) language: Language,
    /// Whether the lanes of a plane are one vector of the CPU, and so need not wait for each other.
    pub(crate) is_lockstep: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Language {
    Spirv(WgpuCompilationOptions),
    Wgsl { has_int64: bool },
}

/// A compiled kernel, as it is stored.
#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Image {
    pub(crate) code: Code,
    pub(crate) entry: String,
    pub(crate) shared_bytes: usize,
    /// What it does with each buffer.
    pub(crate) io: Vec<BufferIOAttr>,
    pub(crate) parameters: StoredParameters,
}

#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Code {
    /// It takes the addresses of its buffers, as immediate data if they fit, and else in a uniform buffer.
    Spirv {
        words: Vec<u32>,
        immediate_bytes: Option<u32>,
    },
    /// It has a binding for each buffer, and then one for its scalars.
    Wgsl(String),
}

impl Target {
    pub(crate) fn compiler(&self) -> &'static str {
        match self.language {
            Language::Spirv(_) => "spirv",
            Language::Wgsl { .. } => "wgsl",
        }
    }

    pub(crate) fn compile(
        &self,
        kernel: &dyn CubeKernel,
        logger: &ServerLogger,
    ) -> Result<Image, LaunchError> {
        match &self.language {
            Language::Spirv(options) => vulkan::compile(kernel, options, self.is_lockstep, logger),
            Language::Wgsl { has_int64 } => {
                wgsl::compile(kernel, *has_int64, self.is_lockstep, logger)
            }
        }
    }
}

pub(crate) fn given_as_source() -> LaunchError {
    refusal("a kernel given as source needs CubeCL's own client: use `from_client`".into())
}
