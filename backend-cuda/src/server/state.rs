//! All that the server knows of a device. Its own thread and the callers' share it.

use super::graph::{Capture, Graph};
use super::mailbox::Mailbox;
use super::memory::Memory;
use super::streams::Streams;
use crate::compile::{Image, Target};
use crate::driver::{Card, Context, Stream};
use crate::staging::Staging;
use crate::{CudaBackend, properties};
use cubecl_common::device::ServiceId;
use cubecl_environment::collections::HashMap;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::GraphId;
use cubecl_runtime::memory_management::ManagedMemoryHandle;
use cubecl_runtime::server::ServerUtilities;
use cubecl_server::allocator::ContiguousMemoryLayoutPolicy;
use cubecl_server::timestamp_profiler::TimestampProfiler;
use gridstep_core::serving::{KernelTable, Outcome, lock};
use std::sync::{Arc, Mutex, MutexGuard};

/// The server as CubeCL sees it.
#[derive(Clone)]
pub(super) struct Shared(Arc<Mutex<State>>);

pub(super) struct State {
    pub(super) context: Context,
    pub(super) utilities: Arc<ServerUtilities>,
    pub(super) streams: Streams,
    pub(super) memory: Memory,
    pub(super) kernels: KernelTable<Image>,
    pub(super) target: Target,
    pub(super) mailbox: Mailbox,
    pub(super) staging: Arc<Staging>,
    pub(super) captures: HashMap<StreamId, Capture>,
    pub(super) graphs: HashMap<GraphId, Graph>,
    pub(super) profiler: TimestampProfiler,
}

impl State {
    pub(super) fn new(
        service: ServiceId,
        card: Card,
        context: Context,
        target: Target,
    ) -> Outcome<Self> {
        let _entered = context.enter();
        let (utilities, _) = ServerUtilities::init(
            service,
            CudaBackend::NAME,
            properties::of_device(card, &target)?,
            properties::of_target(),
            Arc::default(),
            ContiguousMemoryLayoutPolicy::new(properties::ALIGNMENT),
        );
        Ok(Self {
            context,
            utilities: Arc::new(utilities),
            streams: Streams::new(context)?,
            memory: Memory::new(card)?,
            mailbox: Mailbox::new(context, target.has_dependent_launch())?,
            kernels: KernelTable::new("cuda", &target.fingerprint()),
            target,
            staging: Arc::new(Staging::new(context)),
            captures: HashMap::default(),
            graphs: HashMap::default(),
            profiler: TimestampProfiler::default(),
        })
    }

    pub(super) fn allocate(
        &mut self,
        handle: ManagedMemoryHandle,
        bytes: u64,
        id: StreamId,
    ) -> Outcome {
        let user = self.streams.key(id);
        self.memory.allocate(handle, bytes, user, &self.streams)
    }

    pub(super) fn stream(&mut self, id: StreamId) -> Outcome<Arc<Stream>> {
        let key = self.streams.key(id)?;
        Ok(self.streams.get(key).clone())
    }
}

impl Shared {
    pub(super) fn new(state: State) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    /// For what needs no call of the driver.
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    /// Calls `work` in the device's context.
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let _entered = state.context.enter();
        work(&mut state)
    }
}
