//! The kernels that are loaded, and the store of those that earlier runs have compiled.

use super::pipeline::Pipeline;
use crate::compile::bindings::{self, Groups};
use crate::compile::{Code, Image, Target};
use cubecl::prelude::CubeDim;
use cubecl_common::hash::StableHasher;
use cubecl_environment::backtrace::BackTrace;
use cubecl_environment::collections::HashMap;
use cubecl_environment::persistence::Store;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::server::{LaunchError, ResourceLimitError, ServerUtilities};
use cubecl_server::compiler::{KernelCacheKey, build_id_hash, compilation_store, store_compiled};
use cubecl_server::validation::{validate_cube_dim, validate_units};
use gridstep_core::Parameters;
use gridstep_core::serving::lock;
use std::sync::{Arc, Mutex};

pub(super) struct Loaded {
    pub(super) image: Image,
    pub(super) lanes: CubeDim,
    pub(super) parameters: Option<Parameters>,
    /// For WGSL, the type of each binding.
    pub(super) types: Vec<String>,
    /// One for each way in which its buffers have shared bindings, and so most often one.
    pipelines: Mutex<HashMap<Groups, Arc<Pipeline>>>,
}

impl Loaded {
    pub(super) fn pipeline<E>(
        &self,
        groups: &Groups,
        make: impl FnOnce() -> Result<Pipeline, E>,
    ) -> Result<Arc<Pipeline>, E> {
        let mut pipelines = lock(&self.pipelines);
        match pipelines.get(groups) {
            Some(pipeline) => Ok(pipeline.clone()),
            None => Ok((pipelines.entry(groups.clone()).or_insert(Arc::new(make()?))).clone()),
        }
    }
}

pub(super) struct Kernels {
    target: Target,
    pub(super) loaded: Vec<Arc<Loaded>>,
    /// Where in that list each is.
    pub(super) numbers: HashMap<KernelId, usize>,
    /// Present if CubeCL is configured to keep kernels.
    store: Option<Store<KernelCacheKey, Image>>,
}

impl Kernels {
    pub(super) fn new(target: Target, utilities: &ServerUtilities) -> Self {
        let fingerprint =
            StableHasher::hash_one(&(format!("{target:?}"), utilities.properties_hash));
        Self {
            store: compilation_store("wgpu", format!("{fingerprint:x}")),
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
    ) -> Result<Arc<Loaded>, LaunchError> {
        let id = kernel.id();
        if let Some(&number) = self.numbers.get(&id) {
            return Ok(self.loaded[number].clone());
        }
        validate_cube_dim(&utilities.properties, &id)?;
        validate_units(&utilities.properties, &id)?;
        let key = KernelCacheKey::new(&id, build_id_hash());
        let stored = self.store.as_mut().and_then(|store| store.remove(&key));
        let is_new = stored.is_none();
        let image = stored.map_or_else(|| self.target.compile(kernel, &utilities.logger), Ok)?;
        let (requested, max) = (
            image.shared_bytes,
            utilities.properties.hardware.max_shared_memory_size,
        );
        if requested > max {
            let backtrace = BackTrace::capture();
            return Err(ResourceLimitError::SharedMemory {
                requested,
                max,
                backtrace,
            }
            .into());
        }
        if let Some(store) = self.store.as_mut().filter(|_| is_new) {
            store_compiled(store, key, image.clone());
        }
        let loaded = Loaded {
            lanes: id.cube_dim.into(),
            parameters: Parameters::of_stored(image.parameters.clone()),
            types: match &image.code {
                Code::Wgsl(source) => bindings::types(source),
                Code::Spirv { .. } => Vec::new(),
            },
            image,
            pipelines: Mutex::default(),
        };
        self.numbers.insert(id, self.loaded.len());
        Ok(self.loaded.push_mut(Arc::new(loaded)).clone())
    }
}
