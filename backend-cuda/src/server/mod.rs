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
mod state;
mod streams;

pub(crate) use link::Link;

use cubecl::bytes::Bytes;
use cubecl::future::DynFut;
use cubecl::prelude::CubeCount;
use cubecl::profile::ProfileDuration;
use cubecl_common::device::{DeviceId, DeviceService, ServerUtilitiesHandle};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::dry_run::LaunchMode;
use cubecl_runtime::id::GraphId;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::memory_management::{
    ManagedMemoryHandle, MemoryAllocationMode, StreamMemoryReport,
};
use cubecl_runtime::server::{
    BufferBinding, CopyDescriptor, KernelArguments, KernelResource, ProfileError, ProfilingToken,
    Server, ServerCommunication, ServerStorage, ServerUtilities,
};
use cubecl_runtime::storage::ManagedResource;
use cubecl_server::storage::{BytesResource, BytesStorage};
use graph::Capture;
use gridstep_core::serving::{Arguments, Outcome, failure, memory_report, start_of};
use state::Shared;
use std::sync::Arc;

impl Server for Shared {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        count: CubeCount,
        arguments: KernelArguments,
        id: StreamId,
        mode: LaunchMode,
    ) {
        let buffers = &Vec::from_iter(arguments.buffers().cloned());
        let has_map =
            (arguments.resources.iter()).any(|own| matches!(own, KernelResource::TensorMap(_)));
        let (io, info) = (&arguments.declared_io[..], &arguments.info);
        self.with(|own| {
            let kernel = match has_map {
                true => Err(failure(
                    "tensor maps need CubeCL's own client: use `from_client`",
                )),
                false => own.kernels.get(&*kernel, &own.utilities, || {
                    own.target.compile(&*kernel, &own.utilities.logger)
                }),
            };
            if !mode.is_skipped() {
                let kernel = kernel.as_deref().map_err(Clone::clone);
                own.launch(kernel, count, Arguments { buffers, io, info }, id);
            }
        });
    }

    fn initialize_memory(
        &mut self,
        handle: ManagedMemoryHandle,
        bytes: u64,
        id: StreamId,
    ) -> Outcome {
        self.with(|own| own.allocate(handle, bytes, id))
    }

    fn read(&mut self, copies: Vec<CopyDescriptor>, id: StreamId) -> DynFut<Outcome<Vec<Bytes>>> {
        let reads =
            self.with(|own| Vec::from_iter(copies.iter().map(|copy| own.start_read(copy, id))));
        let take = |read: Outcome<copies::Read>| read?.take().map(Bytes::from_bytes_vec);
        Box::pin(async move { reads.into_iter().map(take).collect() })
    }

    fn write(&mut self, copies: Vec<(CopyDescriptor, Bytes)>, id: StreamId) {
        self.with(|own| {
            for (copy, data) in copies {
                let to = start_of(copy.handle.clone(), data.len());
                let outcome =
                    (own.admit_copy(&copy, id)).and_then(|_| own.try_write(&to, &data, id));
                own.memory.note_write(&to, &outcome);
            }
        });
    }

    fn sync(&mut self, bindings: Vec<BufferBinding>, id: StreamId) -> DynFut<Outcome> {
        let checked = self.check(bindings, id);
        let (context, stream) = self.with(|own| (own.context, own.stream(id)));
        Box::pin(async move {
            let _entered = context.enter();
            stream?.wait().and(checked)
        })
    }

    fn check(&mut self, bindings: Vec<BufferBinding>, _: StreamId) -> Outcome {
        self.with(|own| bindings.iter().try_for_each(|one| own.memory.check(one)))
    }

    /// Nothing is held back here.
    fn flush(&mut self, _: StreamId) -> Outcome {
        Ok(())
    }

    fn begin_capture(&mut self, id: StreamId) -> Outcome {
        self.with(|own| {
            if own.captures.contains_key(&id) {
                return Err(failure("the stream is being captured already"));
            }
            own.captures.insert(id, Capture::begin(own.context)?);
            Ok(())
        })
    }

    fn end_capture(&mut self, id: StreamId) -> Outcome<GraphId> {
        self.with(|own| {
            let capture = own.captures.remove(&id);
            let capture = capture.ok_or_else(|| failure("the stream is not being captured"))?;
            let (graph, name) = (capture.end(&*own.stream(id)?)?, GraphId::new());
            own.graphs.insert(name, graph);
            Ok(name)
        })
    }

    fn replay(&mut self, graph: GraphId, id: StreamId) -> Outcome {
        self.with(|own| own.replay(graph, id))
    }

    fn graph_destroy(&mut self, graph: GraphId, _: StreamId) {
        self.with(|own| drop(own.graphs.remove(&graph)));
    }

    fn memory_report(&mut self, stream: StreamId) -> Option<StreamMemoryReport> {
        let usage = self.with(|own| own.memory.usage(&own.streams));
        Some(memory_report(stream, usage))
    }

    fn memory_cleanup(&mut self, _: StreamId) -> Outcome {
        self.with(|own| {
            own.staging.release();
            own.memory.release(&own.streams)
        })
    }

    fn allocation_mode(&mut self, _: MemoryAllocationMode, _: StreamId) {}

    fn start_profile(&mut self, id: StreamId) -> Outcome<ProfilingToken> {
        self.with(|own| own.stream(id)?.wait().map(|()| own.profiler.start()))
    }

    fn end_profile(
        &mut self,
        id: StreamId,
        token: ProfilingToken,
    ) -> Result<ProfileDuration, ProfileError> {
        self.with(|own| {
            let waited = own.stream(id).and_then(|stream| stream.wait());
            waited.unwrap_or_else(|cause| own.profiler.failure(&cause));
            own.profiler.stop(token)
        })
    }

    fn abandon_profile(&mut self, _: StreamId, token: ProfilingToken) {
        self.with(|own| own.profiler.abandon(token));
    }

    fn logger(&self) -> Arc<ServerLogger> {
        Server::utilities(self).logger.clone()
    }

    fn utilities(&self) -> Arc<ServerUtilities> {
        self.with(|own| own.utilities.clone())
    }
}

impl DeviceService for Shared {
    fn init(_: DeviceId) -> Self {
        unreachable!("its client is made with the server in hand")
    }
    fn utilities(&self) -> ServerUtilitiesHandle {
        Server::utilities(self)
    }
}

impl ServerCommunication for Shared {}

/// A client asks for this by the server's type, which no other crate can name.
impl ServerStorage for Shared {
    type Storage = BytesStorage;

    fn get_resource(
        &mut self,
        _: BufferBinding,
        _: StreamId,
    ) -> Outcome<ManagedResource<BytesResource>> {
        Err(failure("the device's memory is not the host's"))
    }
}

impl std::fmt::Debug for Shared {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("gridstep's CUDA server")
    }
}
