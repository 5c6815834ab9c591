//! All that the server knows of a device. Its own thread and the callers' share it.

use super::batch::{Batch, TABLE_USAGE, TABLE_WORDS};
use super::gpu::Gpu;
use super::launch::Recorded;
use super::memory::{Memory, Place};
use super::staging::Staging;
use crate::compile::{Image, Language, Target};
use crate::device::Opened;
use cubecl::ir::TargetProperties;
use cubecl_common::device::ServiceId;
use cubecl_common::hash::StableHasher;
use cubecl_environment::collections::HashMap;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::GraphId;
use cubecl_runtime::memory_management::ManagedMemoryHandle;
use cubecl_runtime::server::ServerUtilities;
use cubecl_server::allocator::ContiguousMemoryLayoutPolicy;
use cubecl_server::timestamp_profiler::TimestampProfiler;
use cubecl_wgpu::wgpu;
use gridstep_core::serving::{KernelTable, Outcome, lock};
use std::sync::{Arc, Mutex, MutexGuard};

/// The server as CubeCL sees it.
#[derive(Clone)]
pub(super) struct Shared {
    state: Arc<Mutex<State>>,
    pub(super) staging: Arc<Staging>,
}

pub(super) struct State {
    pub(super) gpu: Gpu,
    pub(super) utilities: Arc<ServerUtilities>,
    pub(super) memory: Memory,
    pub(super) kernels: KernelTable<Image>,
    pub(super) target: Target,
    pub(super) batch: Batch,
    pub(super) bind_groups: HashMap<(wgpu::BindGroupLayout, Vec<Place>), wgpu::BindGroup>,
    /// The memory of each binding that several buffers have shared.
    pub(super) shared_bindings: HashMap<usize, Place>,
    pub(super) captures: HashMap<StreamId, Outcome<Vec<Recorded>>>,
    pub(super) graphs: HashMap<GraphId, Arc<[Recorded]>>,
    pub(super) profiler: TimestampProfiler,
}

impl Shared {
    pub(super) fn new(service: ServiceId, opened: Opened, is_emulated: bool) -> Outcome<Self> {
        let Opened {
            device,
            queue,
            properties,
            target,
        } = opened;
        let (gpu, is_spirv) = (
            Gpu::new(device, queue, is_emulated),
            matches!(target.language, Language::Spirv(_)),
        );
        let memory = Memory::new(gpu.clone(), is_spirv, properties.memory.max_page_size);
        let layout = ContiguousMemoryLayoutPolicy::new(properties.memory.alignment as usize);
        let name = if is_spirv {
            "wgpu<spirv>"
        } else {
            "wgpu<wgsl>"
        };
        let on_target = TargetProperties {
            mma: Default::default(),
        };
        let (utilities, _) =
            ServerUtilities::init(service, name, properties, on_target, Arc::default(), layout);
        let table = memory.create((TABLE_WORDS * size_of::<u64>()) as u64, TABLE_USAGE)?;
        let fingerprint =
            StableHasher::hash_one(&(format!("{target:?}"), utilities.properties_hash));
        let state = State {
            kernels: KernelTable::new("wgpu", &format!("{fingerprint:x}")),
            target,
            utilities: Arc::new(utilities),
            batch: Batch::new(gpu.clone(), table),
            gpu: gpu.clone(),
            memory,
            bind_groups: HashMap::default(),
            shared_bindings: HashMap::default(),
            captures: HashMap::default(),
            graphs: HashMap::default(),
            profiler: TimestampProfiler::default(),
        };
        Ok(Self {
            state: Arc::new(Mutex::new(state)),
            staging: Arc::new(Staging::new(gpu)),
        })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl State {
    /// A failure stays with the handle, for whoever uses it.
    pub(super) fn allocate(&mut self, handle: ManagedMemoryHandle, bytes: u64) -> Outcome {
        let place = (self.memory.reserve(bytes))
            .or_else(|_| self.release().and_then(|()| self.memory.reserve(bytes)));
        if std::mem::take(&mut self.memory.has_shrunk) {
            self.bind_groups.clear();
        }
        self.memory.assign(handle, place.clone());
        place.map(drop)
    }

    /// Gives the device all that no handle holds. wgpu frees it only once the work on it has ended.
    pub(super) fn release(&mut self) -> Outcome {
        self.memory.release();
        self.bind_groups.clear();
        self.shared_bindings.clear();
        self.wait()
    }

    pub(super) fn wait(&mut self) -> Outcome {
        (self.batch.submit_all()?).map_or(Ok(()), |last| self.gpu.wait_for(&last))
    }
}
