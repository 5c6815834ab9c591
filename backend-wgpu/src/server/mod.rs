//! A thin server behind CubeCL's client, on CubeCL's compilers.
//!
//! CubeCL's own can be reached only through its thread, waits through a second one, and makes new staging memory
//! and bind groups as it goes. This one keeps its rule for failures: they stay with the memory that was left unwritten.

mod batch;
mod copies;
mod gpu;
mod kernels;
mod launch;
mod link;
mod memory;
mod pipeline;
mod staging;
mod state;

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
    BufferBinding, CopyDescriptor, KernelArguments, ProfileError, ProfilingToken, Server,
    ServerCommunication, ServerStorage, ServerUtilities,
};
use cubecl_runtime::storage::ManagedResource;
use cubecl_server::storage::{BytesResource, BytesStorage};
use gridstep_core::serving::{Arguments, Outcome, dense_bytes, failure, memory_report};
use state::Shared;
use std::sync::Arc;

impl Shared {
    fn cubes(&self, count: CubeCount) -> Outcome<[u32; 3]> {
        match count {
            CubeCount::Static(x, y, z) => Ok([x, y, z]),
            CubeCount::Dynamic(words) => {
                let bytes = self.read_later(&words, size_of::<[u32; 3]>())?()?;
                Ok(bytemuck::pod_read_unaligned(&bytes))
            }
        }
    }

    /// The bytes of a copy. A graph holds only launches.
    fn admit(&self, copy: &CopyDescriptor, stream: StreamId) -> Outcome<usize> {
        if let Some(capture) = self.lock().captures.get_mut(&stream) {
            let cause = failure("a graph cannot hold a copy of the host's");
            *capture = Err(cause.clone());
            return Err(cause);
        }
        dense_bytes(copy)
    }
}

impl Server for Shared {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        count: CubeCount,
        arguments: KernelArguments,
        stream: StreamId,
        mode: LaunchMode,
    ) {
        let (buffers, count) = (
            &Vec::from_iter(arguments.buffers().cloned()),
            self.cubes(count),
        );
        let own = &mut *self.lock();
        let compile = || own.target.compile(&*kernel, &own.utilities.logger);
        let kernel = own.kernels.get(&*kernel, &own.utilities, compile);
        if !mode.is_skipped() {
            let (io, info) = (&arguments.declared_io[..], &arguments.info);
            own.launch(
                kernel.and_then(|kernel| Ok((kernel, count?))),
                Arguments { buffers, io, info },
                stream,
            );
        }
    }

    fn initialize_memory(
        &mut self,
        handle: ManagedMemoryHandle,
        bytes: u64,
        _: StreamId,
    ) -> Outcome {
        self.lock().allocate(handle, bytes)
    }

    fn read(
        &mut self,
        copies: Vec<CopyDescriptor>,
        stream: StreamId,
    ) -> DynFut<Outcome<Vec<Bytes>>> {
        let start =
            |copy: &CopyDescriptor| self.read_later(&copy.handle, self.admit(copy, stream)?);
        let reads = Vec::from_iter(copies.iter().map(start));
        Box::pin(async move {
            (reads
                .into_iter()
                .map(|read| read?().map(Bytes::from_bytes_vec)))
            .collect()
        })
    }

    fn write(&mut self, copies: Vec<(CopyDescriptor, Bytes)>, stream: StreamId) {
        for (copy, data) in copies {
            match self.admit(&copy, stream) {
                Ok(_) => self.upload(copy.handle, &data),
                Err(cause) => self.lock().memory.note_write(&copy.handle, &Err(cause)),
            }
        }
    }

    fn sync(&mut self, bindings: Vec<BufferBinding>, stream: StreamId) -> DynFut<Outcome> {
        let checked = self.check(bindings, stream);
        let mut own = self.lock();
        let (last, gpu) = (own.batch.submit_all(), own.gpu.clone());
        Box::pin(async move { (last?.map_or(Ok(()), |last| gpu.wait_for(&last))).and(checked) })
    }

    fn check(&mut self, bindings: Vec<BufferBinding>, _: StreamId) -> Outcome {
        let own = self.lock();
        bindings.iter().try_for_each(|one| own.memory.check(one))
    }

    fn flush(&mut self, _: StreamId) -> Outcome {
        self.lock().batch.submit()
    }

    fn begin_capture(&mut self, stream: StreamId) -> Outcome {
        let captures = &mut self.lock().captures;
        if captures.contains_key(&stream) {
            return Err(failure("the stream is being captured already"));
        }
        captures.insert(stream, Ok(Vec::new()));
        Ok(())
    }

    fn end_capture(&mut self, stream: StreamId) -> Outcome<GraphId> {
        let (mut own, name) = (self.lock(), GraphId::new());
        let launches = (own.captures.remove(&stream))
            .ok_or_else(|| failure("the stream is not being captured"))??;
        own.graphs.insert(name, launches.into());
        Ok(name)
    }

    fn replay(&mut self, graph: GraphId, _: StreamId) -> Outcome {
        self.lock().replay(graph)
    }

    fn graph_destroy(&mut self, graph: GraphId, _: StreamId) {
        self.lock().graphs.remove(&graph);
    }

    fn memory_report(&mut self, stream: StreamId) -> Option<StreamMemoryReport> {
        Some(memory_report(stream, self.lock().memory.usage()))
    }

    fn memory_cleanup(&mut self, _: StreamId) -> Outcome {
        self.staging.release();
        self.lock().release()
    }

    fn allocation_mode(&mut self, _: MemoryAllocationMode, _: StreamId) {}

    fn start_profile(&mut self, _: StreamId) -> Outcome<ProfilingToken> {
        let mut own = self.lock();
        own.wait().map(|()| own.profiler.start())
    }

    fn end_profile(
        &mut self,
        _: StreamId,
        token: ProfilingToken,
    ) -> Result<ProfileDuration, ProfileError> {
        let mut own = self.lock();
        (own.wait()).unwrap_or_else(|cause| own.profiler.failure(&cause));
        own.profiler.stop(token)
    }

    fn abandon_profile(&mut self, _: StreamId, token: ProfilingToken) {
        self.lock().profiler.abandon(token);
    }

    fn logger(&self) -> Arc<ServerLogger> {
        Server::utilities(self).logger.clone()
    }

    fn utilities(&self) -> Arc<ServerUtilities> {
        self.lock().utilities.clone()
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
        formatter.write_str("gridstep's wgpu server")
    }
}
