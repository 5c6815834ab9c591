//! Calls that reach a server from the caller's own thread.

use crate::{HostMemory, Mirrored};
use cubecl::server::{BufferBinding, ServerError};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::kernel::CubeKernel;
use cubecl_runtime::server::Server;

/// For an [`OwnServer`](crate::OwnServer) whose state all threads share. A queue makes these calls once the server
/// has run all that it was given through its client.
pub trait Direct: Send + Sync {
    /// Calls `task` once, on this thread.
    fn with_server(&self, task: &mut dyn FnMut(&mut dyn Server));

    /// Launches so many cubes as [`Server::launch`] would, unless the kernel is not loaded yet or has more
    /// parameters than were mirrored. It says whether it has.
    ///
    /// # Safety
    /// As for that call.
    unsafe fn launch(
        &self,
        kernel: &dyn CubeKernel,
        cubes: u32,
        mirrored: &Mirrored,
        stream: StreamId,
    ) -> bool;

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

    /// Zeroed memory that copies need not stage, or `None` if the host has too little.
    fn pinned(&self, bytes: usize) -> Option<HostMemory>;
}

impl dyn Direct + '_ {
    pub(crate) fn call<T>(&self, task: impl FnOnce(&mut dyn Server) -> T) -> T {
        let (mut task, mut answer) = (Some(task), None);
        self.with_server(&mut |server| answer = task.take().map(|task| task(server)));
        answer.expect("`with_server` calls its task once")
    }
}
