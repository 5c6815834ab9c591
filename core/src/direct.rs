//! Calls that reach a server from the caller's own thread.

use crate::serving::StoredParameters;
use crate::{HostMemory, Signals, ir};
use cubecl::server::{BufferBinding, MetadataBindingInfo, ServerError};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::kernel::KernelDefinition;
use cubecl_runtime::server::Server;
use std::sync::Arc;

/// What a kernel takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameters {
    /// For each buffer, the bytes of an element.
    pub elements: Arc<[u32]>,
    /// How many scalars there are.
    pub scalars: usize,
}

impl Parameters {
    /// Those of a kernel that has been compiled.
    pub fn of_stored(stored: StoredParameters) -> Option<Self> {
        stored.map(|(elements, scalars)| Self {
            elements: elements.into(),
            scalars,
        })
    }

    /// Those of a kernel that has not been compiled yet, unless it takes more than slices and scalars.
    pub fn of(kernel: &KernelDefinition) -> Option<Self> {
        let (info, scope) = (&kernel.info, &kernel.body);
        let bytes = |position| Some(ir::element_bytes(scope, position)? as u32);
        let elements = (0..info.metadata.num_meta())
            .map(bytes)
            .collect::<Option<_>>()?;
        let scalars = info.scalars.iter().map(|own| own.count).sum();
        (!info.has_dynamic_meta).then_some(Self { elements, scalars })
    }
}

/// For an [`OwnServer`](crate::OwnServer) whose state all threads share. A queue makes these calls once the server
/// has run all that it was given through its client.
pub trait Direct: Send + Sync {
    /// Calls `task` once, on this thread.
    fn with_server(&self, task: &mut dyn FnMut(&mut dyn Server));

    /// A number for [`launch`](Self::launch), if the kernel is loaded. This call may come at any time.
    fn loaded(&self, kernel: &KernelId) -> Option<(usize, Parameters)>;

    /// Launches so many cubes of a loaded kernel, as [`Server::launch`] would.
    ///
    /// # Safety
    /// As for that call.
    unsafe fn launch(
        &self,
        kernel: usize,
        cubes: u32,
        arguments: (&[BufferBinding], &MetadataBindingInfo),
        stream: StreamId,
    );

    /// Present if the device's kernels have a [`SignalCode`](crate::SignalCode).
    fn signals(&self) -> Option<&Signals>;

    /// Copies `data` to the start of a buffer. It may return before they have arrived. A failure stays with the buffer.
    fn write(&self, to: BufferBinding, data: &[u8], stream: StreamId);

    /// From this length on, [`read`](Self::read) is faster than the server's.
    fn least_read_bytes(&self) -> usize;

    /// Fills `into` from the start of a buffer.
    fn read(
        &self,
        from: BufferBinding,
        into: &mut [u8],
        stream: StreamId,
    ) -> Result<(), ServerError>;

    /// Zeroed memory that copies need not stage, if the device can reach such. It fails if the host has too little.
    fn pinned(&self, bytes: usize) -> Option<Result<HostMemory, ServerError>>;
}

impl dyn Direct + '_ {
    pub(crate) fn call<T>(&self, task: impl FnOnce(&mut dyn Server) -> T) -> T {
        let (mut task, mut answer) = (Some(task), None);
        self.with_server(&mut |server| answer = task.take().map(|task| task(server)));
        answer.expect("`with_server` calls its task once")
    }
}
