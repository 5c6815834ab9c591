//! CubeCL's CPU server, with a shorter path for kernels of one unit.
//!
//! CubeCL hands every unit to a thread of its pool, which costs more than a small job. A launch of one unit
//! runs here on the server's own thread. All else, and whatever fails, is left to CubeCL.

use crate::{threads, unoptimised};
use corosensei::stack::DefaultStack;
use cubecl::bytes::Bytes;
use cubecl::future::DynFut;
use cubecl::prelude::CubeCount;
use cubecl::profile::ProfileDuration;
use cubecl_common::device::{DeviceId, DeviceService, ServerUtilitiesHandle};
use cubecl_cpu::{CpuCompiler, CpuRuntime};
use cubecl_environment::stream::StreamId;
use cubecl_llvm::{PlironData, PlironEngine, PlironOptions};
use cubecl_runtime::config::compilation::F16Evaluation;
use cubecl_runtime::dry_run::LaunchMode;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::memory_management::{
    ManagedMemoryHandle, MemoryAllocationMode, StreamMemoryReport,
};
use cubecl_runtime::runtime::Runtime;
use cubecl_runtime::server::{
    BufferBinding, CopyDescriptor, KernelArguments, ProfileError, ProfilingToken, Server,
    ServerCommunication, ServerError, ServerStorage, ServerUtilities,
};
use cubecl_runtime::storage::ManagedResource;
use cubecl_server::kernel::CompiledKernel;
use cubecl_server::storage::{BytesResource, BytesStorage};
use std::collections::HashMap;
use std::sync::Arc;

pub(crate) type CubeServer = <CpuRuntime as Runtime>::Server;

pub(crate) struct CpuServer<const OPTIMISES: bool> {
    inner: CubeServer,
    /// By the alignment of their buffers too. `None` stands for one that is left to CubeCL.
    kernels: HashMap<(KernelId, u32), Option<PlironEngine>>,
    /// As large as those of the pool, since a block's memory is on it. The server's own is far smaller.
    stack: Option<DefaultStack>,
}

impl<const OPTIMISES: bool> CpuServer<OPTIMISES> {
    /// Runs the kernel to its end, unless it is one for CubeCL.
    fn run_here(
        &mut self,
        kernel: &dyn CubeKernel,
        count: &CubeCount,
        arguments: &mut KernelArguments,
        stream: StreamId,
    ) -> Option<()> {
        let (id, stack) = (kernel.id(), self.stack.as_mut()?);
        let (&CubeCount::Static(x, y, z), 1) = (count, id.cube_dim.num_elems()) else {
            return None;
        };
        let offsets = arguments.buffers().filter_map(|buffer| buffer.offset_start);
        let alignment = 1
            << (offsets.fold(BytesStorage::ALIGNMENT as u64, |all, own| all | own))
                .trailing_zeros();
        let engine = (self.kernels.entry((id, alignment)))
            .or_insert_with(|| Self::compile(kernel, alignment, &self.inner))
            .as_ref()?;

        // This fails for memory that a failed launch left unwritten, which CubeCL then passes on or clears.
        let resource = |buffer: &BufferBinding| {
            if buffer.stream != stream {
                self.inner.flush(buffer.stream).ok()?;
            }
            self.inner.get_resource(buffer.clone(), stream).ok()
        };
        let memory: Vec<_> = arguments.buffers().map(resource).collect::<Option<_>>()?;
        self.inner.flush(stream).ok()?;
        let pointers = (memory.iter())
            .map(|own| own.resource().get_write_ptr_and_length().0.cast())
            .collect();
        let info = std::mem::take(&mut arguments.info.data);
        let mut data = PlironData::new(pointers, info, [x, y, z], Vec::new());
        corosensei::on_stack(stack, || engine.run_kernel(&mut data));
        Some(())
    }

    fn compile(
        kernel: &dyn CubeKernel,
        alignment: u32,
        inner: &CubeServer,
    ) -> Option<PlironEngine> {
        let f16_evaluation = f16_evaluation(inner)?;
        let definition = cubecl::define_kernel(kernel).ok()?;
        if !OPTIMISES {
            unoptimised::mark(&definition);
        }
        let options = PlironOptions {
            cpu_buffer_alignment: Some(alignment),
            f16_evaluation,
            ..PlironOptions::default()
        };
        let compiler = &mut CpuCompiler::default();
        let compiled = CompiledKernel::compile(kernel, definition, compiler, &options).ok()?;
        let engine = compiled.repr?.expect_jit();
        // gridstep's kernels have no shared memory here.
        (engine.requirements().shared_memories.blocks.is_empty()).then_some(engine)
    }
}

/// The precision that CubeCL's server has chosen for `f16`, which only its fingerprint shows.
fn f16_evaluation(server: &CubeServer) -> Option<F16Evaluation> {
    use F16Evaluation::{Accumulators, Chain, PerOperation};
    let fingerprint = &Server::utilities(server).properties.identity.fingerprint;
    ([PerOperation, Chain, Accumulators].into_iter())
        .find(|mode| fingerprint.ends_with(&format!("f16-{mode}")))
}

impl<const OPTIMISES: bool> std::fmt::Debug for CpuServer<OPTIMISES> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.inner.fmt(formatter)
    }
}

impl<const OPTIMISES: bool> DeviceService for CpuServer<OPTIMISES> {
    fn init(id: DeviceId) -> Self {
        Self {
            inner: CubeServer::init(id),
            kernels: HashMap::new(),
            stack: DefaultStack::new(threads::stack_bytes()).ok(),
        }
    }
    fn utilities(&self) -> ServerUtilitiesHandle {
        DeviceService::utilities(&self.inner)
    }
}

impl<const OPTIMISES: bool> ServerCommunication for CpuServer<OPTIMISES> {}

impl<const OPTIMISES: bool> ServerStorage for CpuServer<OPTIMISES> {
    type Storage = BytesStorage;

    fn get_resource(
        &mut self,
        buffer: BufferBinding,
        stream: StreamId,
    ) -> Result<ManagedResource<BytesResource>, ServerError> {
        self.inner.get_resource(buffer, stream)
    }
}

/// Methods that CubeCL's server does as they are.
macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $name(&mut self, $($argument: $type),*) $(-> $result)? {
            self.inner.$name($($argument),*)
        }
    )*};
}

impl<const OPTIMISES: bool> Server for CpuServer<OPTIMISES> {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        count: CubeCount,
        mut arguments: KernelArguments,
        stream: StreamId,
        mode: LaunchMode,
    ) {
        if mode.is_skipped() || (self.run_here(&*kernel, &count, &mut arguments, stream)).is_none()
        {
            // SAFETY: the launch is the caller's, unchanged.
            unsafe { self.inner.launch(kernel, count, arguments, stream, mode) };
        }
    }

    fn logger(&self) -> Arc<ServerLogger> {
        self.inner.logger()
    }
    fn utilities(&self) -> Arc<ServerUtilities> {
        Server::utilities(&self.inner)
    }
    fn stream_ids(&self) -> Vec<StreamId> {
        self.inner.stream_ids()
    }

    forward! {
        fn initialize_memory(memory: ManagedMemoryHandle, size: u64, stream: StreamId) -> Result<(), ServerError>;
        fn read(copies: Vec<CopyDescriptor>, stream: StreamId) -> DynFut<Result<Vec<Bytes>, ServerError>>;
        fn write(copies: Vec<(CopyDescriptor, Bytes)>, stream: StreamId);
        fn sync(buffers: Vec<BufferBinding>, stream: StreamId) -> DynFut<Result<(), ServerError>>;
        fn check(buffers: Vec<BufferBinding>, stream: StreamId) -> Result<(), ServerError>;
        fn flush(stream: StreamId) -> Result<(), ServerError>;
        fn memory_report(stream: StreamId) -> Option<StreamMemoryReport>;
        fn memory_cleanup(stream: StreamId) -> Result<(), ServerError>;
        fn allocation_mode(mode: MemoryAllocationMode, stream: StreamId);
        fn start_profile(stream: StreamId) -> Result<ProfilingToken, ServerError>;
        fn end_profile(stream: StreamId, token: ProfilingToken) -> Result<ProfileDuration, ProfileError>;
        fn abandon_profile(stream: StreamId, token: ProfilingToken);
    }
}
