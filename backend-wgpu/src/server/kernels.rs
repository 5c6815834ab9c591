//! Kernels that are loaded, and their pipelines.

use super::pipeline::Pipeline;
use crate::compile::bindings::{self, Groups};
use crate::compile::{Code, Image};
use cubecl::prelude::CubeDim;
use cubecl_environment::collections::HashMap;
use gridstep_core::Parameters;
use gridstep_core::serving::{Compiled, Outcome, StoredParameters, lock};
use std::sync::{Arc, Mutex};

pub(crate) struct Loaded {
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
            lanes,
            parameters: Parameters::of_stored(self.parameters.clone()),
            types: match &self.code {
                Code::Wgsl(source) => bindings::types(source),
                Code::Spirv { .. } => Vec::new(),
            },
            image: self.clone(),
            pipelines: Mutex::default(),
        })
    }
}
