//! A thin server behind CubeCL's client, on CubeCL's compilers.
//!
//! CubeCL's own takes no foreign memory or stream, links LLVM, and waits through a copy and an event.
//! This one keeps its rule for failures: they stay with the memory that was left unwritten.

mod copies;
mod graph;
mod kernels;
mod launch;
mod link;
mod mailbox;
mod memory;
mod streams;

pub(crate) use link::Link;

use crate::compile::Target;
use crate::driver::{Card, Context, Outcome, failure};
use crate::staging::Staging;
use crate::{CudaBackend, properties};
use cubecl::bytes::Bytes;
use cubecl::future::DynFut;
use cubecl::prelude::CubeCount;
use cubecl::profile::ProfileDuration;
use cubecl_common::device::{DeviceId, DeviceService, ServerUtilitiesHandle, ServiceId};
use cubecl_environment::collections::HashMap;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::dry_run::LaunchMode;
use cubecl_runtime::id::GraphId;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::memory_management::{
    ManagedMemoryHandle, MemoryAllocationMode, MemoryPoolKind, MemoryPoolReport, MemoryPoolsReport,
    MemoryUsage, StreamMemoryReport,
};
use cubecl_runtime::server::{
    BufferBinding, CopyDescriptor, KernelArguments, ProfileError, ProfilingToken, Server,
    ServerCommunication, ServerStorage, ServerUtilities,
};
use cubecl_runtime::storage::ManagedResource;
use cubecl_server::allocator::ContiguousMemoryLayoutPolicy;
use cubecl_server::storage::{BytesResource, BytesStorage};
use cubecl_server::timestamp_profiler::TimestampProfiler;
use graph::{Capture, Graph};
use kernels::Kernels;
use mailbox::Mailbox;
use memory::Memory;
use std::sync::Arc;
use streams::Streams;

struct CudaServer {
    context: Context,
    utilities: Arc<ServerUtilities>,
    streams: Streams,
    memory: Memory,
    kernels: Kernels,
    mailbox: Mailbox,
    staging: Arc<Staging>,
    captures: HashMap<StreamId, Capture>,
    graphs: HashMap<GraphId, Graph>,
    profiler: TimestampProfiler,
}

impl CudaServer {
    fn new(id: DeviceId, card: Card, context: Context, target: Target) -> Outcome<Self> {
        let _entered = context.enter();
        let (utilities, _) = ServerUtilities::init(
            ServiceId::of::<Self>(id),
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
            mailbox: Mailbox::new(context, target.capability)?,
            kernels: Kernels::new(target),
            staging: Arc::new(Staging::new(context)),
            captures: HashMap::default(),
            graphs: HashMap::default(),
            profiler: TimestampProfiler::default(),
        })
    }

    fn wait(&mut self, id: StreamId) -> Outcome {
        let key = self.streams.key(id)?;
        self.streams.get(key).wait()
    }
}

fn copy_of(binding: BufferBinding, bytes: usize) -> CopyDescriptor {
    CopyDescriptor::new(binding, [bytes].into(), [1].into(), 1)
}

impl Server for CudaServer {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        count: CubeCount,
        arguments: KernelArguments,
        id: StreamId,
        mode: LaunchMode,
    ) {
        let kernel = self.kernels.get(&*kernel, &self.utilities);
        if mode.is_skipped() {
            return;
        }
        let outcome = (kernel.as_ref().map_err(Clone::clone))
            .and_then(|kernel| self.try_launch(kernel, count, &arguments, id));
        if let Some(capture) = self.captures.get_mut(&id) {
            capture.outcome = capture.outcome.clone().and(outcome);
            return;
        }
        let io = kernel.as_ref().ok().and_then(|own| own.io.as_deref());
        (arguments.buffers_written(io)).for_each(|own| self.memory.note_write(own, &outcome));
        outcome.unwrap_or_else(|cause| self.profiler.failure(&cause));
    }

    fn initialize_memory(
        &mut self,
        handle: ManagedMemoryHandle,
        bytes: u64,
        id: StreamId,
    ) -> Outcome {
        let user = self.streams.key(id);
        self.memory.allocate(handle, bytes, user, &self.streams)
    }

    fn read(&mut self, copies: Vec<CopyDescriptor>, id: StreamId) -> DynFut<Outcome<Vec<Bytes>>> {
        let reads = Vec::from_iter(copies.iter().map(|copy| self.start_read(copy, id)));
        let take = |read: Outcome<copies::Read>| read?.take().map(Bytes::from_bytes_vec);
        Box::pin(async move { reads.into_iter().map(take).collect() })
    }

    fn write(&mut self, copies: Vec<(CopyDescriptor, Bytes)>, id: StreamId) {
        for (copy, data) in copies {
            let mut binding = copy.handle.clone();
            let rest = binding.size_in_used().saturating_sub(data.len() as u64);
            *binding.offset_end.get_or_insert(0) += rest;
            let outcome =
                (self.admit_copy(&copy, id)).and_then(|_| self.try_write(&binding, &data, id));
            self.memory.note_write(&binding, &outcome);
        }
    }

    fn sync(&mut self, bindings: Vec<BufferBinding>, id: StreamId) -> DynFut<Outcome> {
        let (context, checked) = (self.context, self.check(bindings, id));
        let stream = (self.streams.key(id)).map(|key| self.streams.get(key).clone());
        Box::pin(async move {
            let _entered = context.enter();
            stream?.wait().and(checked)
        })
    }

    fn check(&mut self, bindings: Vec<BufferBinding>, _: StreamId) -> Outcome {
        bindings.iter().try_for_each(|own| self.memory.check(own))
    }

    /// Nothing is held back here.
    fn flush(&mut self, _: StreamId) -> Outcome {
        Ok(())
    }

    fn begin_capture(&mut self, id: StreamId) -> Outcome {
        if self.captures.contains_key(&id) {
            return Err(failure("the stream is being captured already"));
        }
        self.captures.insert(id, Capture::begin(self.context)?);
        Ok(())
    }

    fn end_capture(&mut self, id: StreamId) -> Outcome<GraphId> {
        let capture = self.captures.remove(&id);
        let capture = capture.ok_or_else(|| failure("the stream is not being captured"))?;
        let (key, graph) = (self.streams.key(id)?, GraphId::new());
        self.graphs
            .insert(graph, capture.end(self.streams.get(key))?);
        Ok(graph)
    }

    fn replay(&mut self, graph: GraphId, id: StreamId) -> Outcome {
        self.try_replay(graph, id)
    }

    fn graph_destroy(&mut self, graph: GraphId, _: StreamId) {
        self.graphs.remove(&graph);
    }

    /// All streams share one pool, which is reported for whichever is asked.
    fn memory_report(&mut self, stream: StreamId) -> Option<StreamMemoryReport> {
        let pool = |kind, usage| MemoryPoolReport {
            kind,
            usage,
            pages: 0,
            pages_peak: 0,
            pages_unmapped: 0,
            largest_alloc: 0,
        };
        let pools = MemoryPoolsReport {
            dynamic: Vec::new(),
            persistent: pool(MemoryPoolKind::Persistent, MemoryUsage::default()),
            dedicated: pool(MemoryPoolKind::Direct, self.memory.usage(&self.streams)),
        };
        let auxiliary = Vec::new();
        Some(StreamMemoryReport {
            stream,
            pools,
            auxiliary,
        })
    }

    fn memory_cleanup(&mut self, _: StreamId) -> Outcome {
        self.staging.release();
        self.memory.release(&self.streams)
    }

    fn allocation_mode(&mut self, _: MemoryAllocationMode, _: StreamId) {}

    fn start_profile(&mut self, id: StreamId) -> Outcome<ProfilingToken> {
        self.wait(id).map(|()| self.profiler.start())
    }

    fn end_profile(
        &mut self,
        id: StreamId,
        token: ProfilingToken,
    ) -> Result<ProfileDuration, ProfileError> {
        (self.wait(id)).unwrap_or_else(|cause| self.profiler.failure(&cause));
        self.profiler.stop(token)
    }

    fn abandon_profile(&mut self, _: StreamId, token: ProfilingToken) {
        self.profiler.abandon(token);
    }

    fn logger(&self) -> Arc<ServerLogger> {
        self.utilities.logger.clone()
    }

    fn utilities(&self) -> Arc<ServerUtilities> {
        self.utilities.clone()
    }
}

impl DeviceService for CudaServer {
    fn init(_: DeviceId) -> Self {
        unreachable!("its client is made with the server in hand")
    }
    fn utilities(&self) -> ServerUtilitiesHandle {
        self.utilities.clone()
    }
}

impl ServerCommunication for CudaServer {}

/// A client asks for this by the server's type, which no other crate can name.
impl ServerStorage for CudaServer {
    type Storage = BytesStorage;

    fn get_resource(
        &mut self,
        _: BufferBinding,
        _: StreamId,
    ) -> Outcome<ManagedResource<BytesResource>> {
        Err(failure("the device's memory is not the host's"))
    }
}

impl std::fmt::Debug for CudaServer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "CudaServer({})", self.utilities.service)
    }
}
