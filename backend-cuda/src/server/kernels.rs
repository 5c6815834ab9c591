//! The kernels that are loaded, and the store of those that earlier runs have compiled.

use crate::compile::{Image, Target};
use crate::driver::{Stream, call};
use cubecl::prelude::CubeDim;
use cubecl_environment::collections::HashMap;
use cubecl_environment::persistence::Store;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::kernel::{BufferIOAttr, CubeKernel};
use cubecl_runtime::server::{LaunchError, ServerUtilities};
use cubecl_server::compiler::{KernelCacheKey, build_id_hash, compilation_store, store_compiled};
use cubecl_server::validation::{validate_cube_dim, validate_units};
use cudarc::driver::sys;
use gridstep_core::Parameters;
use gridstep_core::serving::{Outcome, failure};
use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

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

pub(super) struct Loaded {
    function: Function,
    lanes: CubeDim,
    shared_bytes: u32,
    pub(super) parameters: Option<Parameters>,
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

pub(super) struct Kernels {
    pub(super) target: Target,
    pub(super) loaded: Vec<Arc<Loaded>>,
    /// Where in that list each is.
    pub(super) numbers: HashMap<KernelId, usize>,
    /// Present if CubeCL is configured to keep kernels.
    store: Option<Store<KernelCacheKey, Image>>,
}

impl Kernels {
    pub(super) fn new(target: Target) -> Self {
        Self {
            store: compilation_store("cuda", target.fingerprint()),
            target,
            loaded: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// Compiles the kernel if it must.
    pub(super) fn get(
        &mut self,
        kernel: &dyn CubeKernel,
        utilities: &ServerUtilities,
    ) -> Outcome<Arc<Loaded>> {
        let id = kernel.id();
        if let Some(&number) = self.numbers.get(&id) {
            return Ok(self.loaded[number].clone());
        }
        let key = KernelCacheKey::new(&id, build_id_hash());
        let stored = self.store.as_mut().and_then(|store| store.remove(&key));
        let is_new = stored.is_none();
        let image = stored.map_or_else(|| self.compile(kernel, &id, utilities), Ok)?;
        let loaded = Loaded {
            function: Function::load(&image.code, &image.entry, image.shared_bytes)?,
            lanes: id.cube_dim.into(),
            shared_bytes: image.shared_bytes as u32,
            parameters: Parameters::of_stored(image.parameters.clone()),
            io: image.io.clone(),
        };
        if let Some(store) = self.store.as_mut().filter(|_| is_new) {
            store_compiled(store, key, image);
        }
        self.numbers.insert(id, self.loaded.len());
        Ok(self.loaded.push_mut(Arc::new(loaded)).clone())
    }

    fn compile(
        &self,
        kernel: &dyn CubeKernel,
        id: &KernelId,
        utilities: &ServerUtilities,
    ) -> Result<Image, LaunchError> {
        let properties = &utilities.properties;
        validate_cube_dim(properties, id)?;
        validate_units(properties, id)?;
        let most_shared = properties.hardware.max_shared_memory_size;
        self.target.compile(kernel, most_shared, &utilities.logger)
    }
}
