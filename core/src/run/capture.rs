//! Launches that can be made more than once.
//!
//! A launch consumes its arguments, and CubeCL shows them in their final form only to a server. So a
//! recorded launch goes to a server that runs nothing and keeps them.

use super::lock;
use cubecl::bytes::Bytes;
use cubecl::future::DynFut;
use cubecl::ir::ElemType;
use cubecl::prelude::{Client, CubeCount, KernelLauncher};
use cubecl::profile::{Instant, ProfileDuration};
use cubecl_common::device::{DeviceId, DeviceService, ServerUtilitiesHandle, ServiceId};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::dry_run::LaunchMode;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::kernel::{CubeKernel, KernelDefinition, KernelMetadata};
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::memory_management::{
    ManagedMemoryHandle, MemoryAllocationMode, StreamMemoryReport,
};
use cubecl_runtime::server::{
    BufferBinding, CopyDescriptor, KernelArguments, KernelResource, MetadataBindingInfo,
    ProfileError, ProfilingToken, Server, ServerCommunication, ServerError, ServerStorage,
    ServerUtilities,
};
use cubecl_runtime::storage::ManagedResource;
use cubecl_server::allocator::ContiguousMemoryLayoutPolicy;
use cubecl_server::storage::{BytesResource, BytesStorage};
use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// CubeCL has a thread for each id. This type is no runtime's.
const ID: DeviceId = DeviceId {
    type_id: 0x6701,
    index_id: 0,
};

/// A kernel, and a launcher that holds its arguments. Some of those are in thread-local memory, so
/// it must be used before this thread makes another.
pub(super) struct Prepared {
    pub(super) launcher: KernelLauncher,
    pub(super) kernel: Box<dyn CubeKernel>,
    pub(super) cubes: u32,
}

/// A launch with its arguments, which keep its memory alive.
#[derive(Clone)]
pub(super) struct Captured(Arc<Launch>);

struct Launch {
    kernel: Box<dyn CubeKernel>,
    cubes: u32,
    arguments: Mutex<Option<KernelArguments>>,
}

/// What the handles of a launch must name as their service for it to be captured.
pub(super) fn service() -> ServiceId {
    ServiceId::of::<CaptureServer>(ID)
}

impl Prepared {
    pub(super) fn launch(self, client: &Client) {
        self.send(client);
    }

    /// `like` is any client, whose properties the server reports.
    pub(super) fn capture(self, like: &Client) -> Captured {
        self.send(capture_client(like))
    }

    fn send(self, client: &Client) -> Captured {
        let launch = Captured(Arc::new(Launch {
            kernel: self.kernel,
            cubes: self.cubes,
            arguments: Mutex::new(None),
        }));
        let cubes = CubeCount::Static(self.cubes, 1, 1);
        self.launcher.launch(cubes, launch.clone(), client);
        launch
    }
}

impl Captured {
    fn arguments(&self, client: &Client) -> MutexGuard<'_, Option<KernelArguments>> {
        if lock(&self.0.arguments).is_none() {
            _ = capture_client(client).flush();
        }
        lock(&self.0.arguments)
    }

    /// Whether all its memory was allocated on this stream.
    pub(super) fn stays_on(&self, client: &Client, stream: StreamId) -> bool {
        let kept = self.arguments(client);
        (kept.iter().flat_map(KernelArguments::buffers)).all(|binding| binding.stream == stream)
    }

    /// Launches it on the device that its buffers belong to.
    pub(super) fn launch(&self, client: &Client) {
        let kept = self.arguments(client);
        // A launch that is missing leaves no completion marks, and so fails its run.
        let Some(kept) = &*kept else { return };
        let on_device = |binding: &BufferBinding| {
            KernelResource::Buffer(BufferBinding {
                service: client.service_id(),
                ..binding.clone()
            })
        };
        let arguments = KernelArguments {
            resources: kept.buffers().map(on_device).collect(),
            declared_io: kept.declared_io.clone(),
            info: MetadataBindingInfo::new(
                kept.info.data.clone(),
                kept.info.dynamic_metadata_offset,
            ),
        };
        let cubes = CubeCount::Static(self.0.cubes, 1, 1);
        client.launch(Box::new(self.clone()), cubes, arguments);
    }
}

impl KernelMetadata for Captured {
    fn name(&self) -> &'static str {
        self.0.kernel.name()
    }
    fn id(&self) -> KernelId {
        self.0.kernel.id()
    }
    fn address_type(&self) -> ElemType {
        self.0.kernel.address_type()
    }
}

impl CubeKernel for Captured {
    fn define(&self) -> KernelDefinition {
        self.0.kernel.define()
    }
}

fn capture_client(like: &Client) -> &'static Client {
    static KEEPER: OnceLock<Client> = OnceLock::new();
    KEEPER.get_or_init(|| {
        let (utilities, _) = ServerUtilities::init(
            service(),
            "gridstep's recorder",
            like.properties().clone(),
            like.target_properties().clone(),
            Arc::default(),
            ContiguousMemoryLayoutPolicy::new(1),
        );
        Client::init(ID, CaptureServer(Arc::new(utilities)))
    })
}

/// The server. Only this module has its client, which it asks for launches and flushes alone.
#[derive(Debug)]
struct CaptureServer(Arc<ServerUtilities>);

fn no_memory<T>() -> Result<T, ServerError> {
    Err(ServerError::graph_state("the recorder has no memory"))
}

impl DeviceService for CaptureServer {
    fn init(_: DeviceId) -> Self {
        unreachable!("its client is made with the server in hand")
    }
    fn utilities(&self) -> ServerUtilitiesHandle {
        self.0.clone()
    }
}

impl ServerCommunication for CaptureServer {}

impl ServerStorage for CaptureServer {
    type Storage = BytesStorage;

    fn get_resource(
        &mut self,
        _: BufferBinding,
        _: StreamId,
    ) -> Result<ManagedResource<BytesResource>, ServerError> {
        no_memory()
    }
}

impl Server for CaptureServer {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        _: CubeCount,
        arguments: KernelArguments,
        _: StreamId,
        _: LaunchMode,
    ) {
        if let Some(Captured(launch)) = (&*kernel as &dyn Any).downcast_ref() {
            *lock(&launch.arguments) = Some(arguments);
        }
    }

    fn flush(&mut self, _: StreamId) -> Result<(), ServerError> {
        Ok(())
    }
    fn logger(&self) -> Arc<ServerLogger> {
        self.0.logger.clone()
    }
    fn utilities(&self) -> Arc<ServerUtilities> {
        self.0.clone()
    }

    // CubeCL wraps each launch in a profile if it is configured to.
    fn start_profile(&mut self, _: StreamId) -> Result<ProfilingToken, ServerError> {
        Ok(ProfilingToken { id: 0 })
    }
    fn end_profile(
        &mut self,
        _: StreamId,
        _: ProfilingToken,
    ) -> Result<ProfileDuration, ProfileError> {
        let now = Instant::now();
        Ok(ProfileDuration::new_system_time(now, now))
    }

    fn initialize_memory(
        &mut self,
        _: ManagedMemoryHandle,
        _: u64,
        _: StreamId,
    ) -> Result<(), ServerError> {
        no_memory()
    }
    fn read(
        &mut self,
        _: Vec<CopyDescriptor>,
        _: StreamId,
    ) -> DynFut<Result<Vec<Bytes>, ServerError>> {
        Box::pin(async { no_memory() })
    }
    fn sync(&mut self, _: Vec<BufferBinding>, _: StreamId) -> DynFut<Result<(), ServerError>> {
        Box::pin(async { Ok(()) })
    }
    fn check(&mut self, _: Vec<BufferBinding>, _: StreamId) -> Result<(), ServerError> {
        no_memory()
    }
    fn write(&mut self, _: Vec<(CopyDescriptor, Bytes)>, _: StreamId) {}
    fn memory_report(&mut self, _: StreamId) -> Option<StreamMemoryReport> {
        None
    }
    fn memory_cleanup(&mut self, _: StreamId) -> Result<(), ServerError> {
        Ok(())
    }
    fn allocation_mode(&mut self, _: MemoryAllocationMode, _: StreamId) {}
}
