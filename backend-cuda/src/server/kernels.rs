//! Kernels that the driver has loaded.

use crate::compile::Image;
use crate::driver::{Stream, call};
use cubecl::prelude::CubeDim;
use cubecl_runtime::kernel::BufferIOAttr;
use cudarc::driver::sys;
use gridstep_core::serving::{Compiled, Outcome, StoredParameters, failure};
use std::ffi::{CString, c_void};
use std::ptr::null_mut;

/// Its module is never unloaded.
#[derive(Clone, Copy)]
pub(super) struct Function(sys::CUfunction);

// SAFETY: any thread may launch a function.
unsafe impl Send for Function {}
// SAFETY: several may at once.
unsafe impl Sync for Function {}

impl Function {
    /// `code` is a cubin, or PTX that ends in a zero.
    pub(super) fn load(code: &[u8], entry: &str, shared_bytes: usize) -> Outcome<Self> {
        use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as SHARED;
        let entry = CString::new(entry).map_err(|error| failure(error.to_string()))?;
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the code is whole, and each call writes one handle.
        unsafe {
            call!(cuModuleLoadData(&mut module, code.as_ptr().cast()))?;
            call!(cuModuleGetFunction(&mut function, module, entry.as_ptr()))?;
            call!(cuFuncSetAttribute(function, SHARED, shared_bytes as i32))?;
        }
        Ok(Self(function))
    }

    /// # Safety
    /// `parameters` must point to its own, whose memory stays allocated in the order of the stream. If it starts early,
    /// it must use no memory before a `griddepcontrol.wait`.
    pub(super) unsafe fn launch(
        self,
        launch: Launch,
        parameters: &mut [*mut c_void],
        stream: &Stream,
    ) -> Outcome {
        let mut early = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { pad: [0; 64] },
        };
        early.value.programmaticStreamSerializationAllowed = 1;
        let config = sys::CUlaunchConfig {
            gridDimX: launch.blocks[0],
            gridDimY: launch.blocks[1],
            gridDimZ: launch.blocks[2],
            blockDimX: launch.lanes.x,
            blockDimY: launch.lanes.y,
            blockDimZ: launch.lanes.z,
            sharedMemBytes: launch.shared_bytes,
            hStream: stream.raw,
            attrs: &mut early,
            numAttrs: launch.starts_early.into(),
        };
        let parameters = parameters.as_mut_ptr();
        // SAFETY: the caller vouches for it.
        unsafe { call!(cuLaunchKernelEx(&config, self.0, parameters, null_mut())) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub(super) blocks: [u32; 3],
    pub(super) lanes: CubeDim,
    pub(super) shared_bytes: u32,
    /// Whether it is a programmatic dependent launch, which hides part of the gap between two kernels.
    pub(super) starts_early: bool,
}

pub(crate) struct Loaded {
    function: Function,
    lanes: CubeDim,
    shared_bytes: u32,
    starts_early: bool,
    /// What it does with each buffer, if its compiler says.
    pub(super) io: Option<Vec<BufferIOAttr>>,
}

impl Loaded {
    /// # Safety
    /// `parameters` must point to the kernel's own, whose memory stays allocated in the order of the stream.
    pub(super) unsafe fn launch(
        &self,
        blocks: [u32; 3],
        parameters: &mut [*mut c_void],
        stream: &Stream,
        may_start_early: bool,
    ) -> Outcome {
        let launch = Launch {
            blocks,
            lanes: self.lanes,
            shared_bytes: self.shared_bytes,
            starts_early: self.starts_early && may_start_early,
        };
        // SAFETY: the caller vouches for the parameters, and the compiler for the wait.
        unsafe { self.function.launch(launch, parameters, stream) }
    }
}

impl Compiled for Image {
    type Loaded = Loaded;

    fn shared_bytes(&self) -> usize {
        self.shared_bytes
    }

    fn parameters(&self) -> &StoredParameters {
        &self.parameters
    }

    fn load(&self, lanes: CubeDim) -> Outcome<Loaded> {
        Ok(Loaded {
            function: Function::load(&self.code, &self.entry, self.shared_bytes)?,
            lanes,
            shared_bytes: self.shared_bytes as u32,
            starts_early: self.starts_early,
            io: self.io.clone(),
        })
    }
}
