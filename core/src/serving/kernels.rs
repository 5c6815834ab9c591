//! The kernels that a server has loaded, and the store of those that earlier runs have compiled.

use super::{Outcome, StoredParameters};
use crate::Parameters;
use cubecl::prelude::CubeDim;
use cubecl_environment::backtrace::BackTrace;
use cubecl_environment::collections::HashMap;
use cubecl_environment::persistence::{Store, StoreValue};
use cubecl_runtime::id::KernelId;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::server::{LaunchError, ResourceLimitError, ServerUtilities};
use cubecl_server::compiler::{KernelCacheKey, build_id_hash, compilation_store, store_compiled};
use cubecl_server::validation::{validate_cube_dim, validate_units};
use std::sync::Arc;

/// A compiled kernel, as it is stored.
pub trait Compiled: StoreValue {
    /// What a server launches.
    type Loaded;

    /// The local memory that it needs.
    fn shared_bytes(&self) -> usize;

    /// As [`translate`](super::translate) gave them.
    fn parameters(&self) -> &StoredParameters;

    /// Makes it ready to be launched with so many lanes.
    fn load(&self, lanes: CubeDim) -> Outcome<Self::Loaded>;
}

/// The kernels of one device, each under a number.
pub struct KernelTable<Image: Compiled> {
    loaded: Vec<Arc<Image::Loaded>>,
    numbers: HashMap<KernelId, (usize, Option<Parameters>)>,
    /// Present if CubeCL is configured to keep kernels.
    store: Option<Store<KernelCacheKey, Image>>,
}

impl<Image: Compiled> KernelTable<Image> {
    /// The fingerprint is all that a kernel's code depends on, but the kernel and the build.
    pub fn new(backend: &'static str, fingerprint: &str) -> Self {
        Self {
            store: compilation_store(backend, fingerprint),
            loaded: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// Loads the kernel, and calls `compile`, only if it must.
    pub fn get(
        &mut self,
        kernel: &dyn CubeKernel,
        utilities: &ServerUtilities,
        compile: impl FnOnce() -> Result<Image, LaunchError>,
    ) -> Outcome<Arc<Image::Loaded>> {
        let (id, properties) = (kernel.id(), &utilities.properties);
        if let Some(&(number, _)) = self.numbers.get(&id) {
            return Ok(self.numbered(number));
        }
        validate_cube_dim(properties, &id)?;
        validate_units(properties, &id)?;
        let key = KernelCacheKey::new(&id, build_id_hash());
        let stored = self.store.as_mut().and_then(|store| store.remove(&key));
        let is_new = stored.is_none();
        let image = stored.map_or_else(compile, Ok)?;
        let (requested, max) = (
            image.shared_bytes(),
            properties.hardware.max_shared_memory_size,
        );
        if requested > max {
            let backtrace = BackTrace::capture();
            Err(LaunchError::from(ResourceLimitError::SharedMemory {
                requested,
                max,
                backtrace,
            }))?;
        }
        let loaded = Arc::new(image.load(id.cube_dim.into())?);
        let parameters = Parameters::of_stored(image.parameters().clone());
        if let Some(store) = self.store.as_mut().filter(|_| is_new) {
            store_compiled(store, key, image);
        }
        self.numbers.insert(id, (self.loaded.len(), parameters));
        Ok(self.loaded.push_mut(loaded).clone())
    }

    /// The answer to [`Direct::loaded`](crate::Direct::loaded).
    pub fn direct(
        &self,
        kernel: &KernelId,
        utilities: &ServerUtilities,
    ) -> Option<(usize, Parameters)> {
        // CubeCL's client does the profiling that its configuration asks for.
        let is_direct = utilities.logger.profile_level().is_none();
        let (number, parameters) = self.numbers.get(kernel).filter(|_| is_direct)?;
        Some((*number, parameters.clone()?))
    }

    /// The kernel that [`direct`](Self::direct) has given this number.
    pub fn numbered(&self, number: usize) -> Arc<Image::Loaded> {
        self.loaded[number].clone()
    }
}
