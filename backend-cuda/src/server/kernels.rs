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
pub(super) struct Function(pub(super) sys::CUfunction);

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
}

pub(crate) struct Loaded {
    function: Function,
    lanes: CubeDim,
    shared_bytes: u32,
    /// What it does with each buffer, if its compiler says.
    pub(super) io: Option<Vec<BufferIOAttr>>,
}

impl Loaded {
    /// # Safety
    /// `parameters` must point to the kernel's own, whose memory stays allocated in the order of the stream.
    pub(super) unsafe fn launch(
        &self,
        [x, y, z]: [u32; 3],
        parameters: &mut [*mut c_void],
        stream: &Stream,
    ) -> Outcome {
        // SAFETY: the caller vouches for it.
        unsafe {
            call!(cuLaunchKernel(
                self.function.0,
                x,
                y,
                z,
                self.lanes.x,
                self.lanes.y,
                self.lanes.z,
                self.shared_bytes,
                stream.raw,
                parameters.as_mut_ptr(),
                null_mut(),
            ))
        }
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
            io: self.io.clone(),
        })
    }
}
