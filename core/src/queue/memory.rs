//! A queue's allocations and reads, by the shortest way to its server.

use super::Queue;
use crate::{DeviceKind, Error, Result, gate, kept};
use cubecl::MemoryScope;
use cubecl::bytes::Bytes;
use cubecl::server::{CopyDescriptor, Handle, ServerError};
use std::pin::Pin;

/// Before an allocation this large, memory that CubeCL holds for reuse may go back to the device.
const LARGE_ALLOCATION: u64 = 256 << 20;
/// Taking it anew is slow, so it stays while CubeCL would have at most one in so many bytes of a GPU.
const KEPT_SHARE: u64 = 4;

/// A copy to the host that has been enqueued.
pub(crate) type Read<'a> = Pin<Box<dyn Future<Output = Arrived> + 'a>>;
type Arrived = std::result::Result<Vec<Bytes>, ServerError>;

impl Queue {
    pub(crate) fn reserve(&self, bytes: u128) -> Result<Handle> {
        let limit = self.0.info.limits.buffer_bytes;
        if bytes > u128::from(limit) {
            return Err(Error::OutOfMemory {
                what: "a buffer",
                needed: bytes,
                available: limit,
            });
        }
        // wgpu binds no empty buffer, and copies whole words only.
        let size = (bytes as usize).max(1).next_multiple_of(16);
        if let Some(handle) = kept::reused(self, size as u64) {
            return Ok(handle);
        }
        let attempt = || {
            let handle = self.empty(size);
            (self.check(&handle)).map_err(|cause| Error::of_allocation(cause, bytes))?;
            kept::note_allocation(self, &handle);
            Ok(handle)
        };
        gate::shared(|| {
            if bytes >= u128::from(LARGE_ALLOCATION) && !self.has_room_to_spare(bytes as u64) {
                kept::clear();
                self.free_unused()?;
            }
            attempt().or_else(|error| match kept::clear() {
                true => self.free_unused().and_then(|()| attempt()),
                false => Err(error),
            })
        })
    }

    /// Gives the device the memory that buffers have left, and that is held for reuse. It may wait for all streams.
    pub fn free_unused(&self) -> Result<()> {
        gate::shared(|| self.own_client().memory_cleanup().map_err(Error::device))
    }

    /// The host never has, since its memory is everyone's, and may be capped.
    fn has_room_to_spare(&self, bytes: u64) -> bool {
        let limits = &self.0.info.limits;
        let held = || self.own_client().memory_report(MemoryScope::Device).usage();
        limits.kind == DeviceKind::Gpu
            && held().bytes_reserved + bytes <= limits.memory_bytes / KEPT_SHARE
    }

    /// Enqueues a copy of all that `handle` holds to the host.
    pub(crate) fn read(&self, handle: Handle) -> Read<'_> {
        let (shape, stream) = ([handle.size_in_used() as usize].into(), self.stream());
        let copies = vec![CopyDescriptor::new(handle.binding(), shape, [1].into(), 1)];
        match (self.direct(), &self.0.server) {
            (Some(direct), _) => direct.call(|server| server.read(copies, stream)),
            (_, Some(server)) => {
                let answer = server.submit(move |server| server.read(copies, stream));
                Box::pin(async { answer.wait()?.await })
            }
            _ => Box::pin(self.0.client.read_tensor_async(copies)),
        }
    }

    /// A failure stays with the handle.
    fn empty(&self, bytes: usize) -> Handle {
        let Some(direct) = self.direct() else {
            return self.own_client().empty(bytes);
        };
        let handle = Handle::new(self.service(), self.stream(), bytes as u64);
        let memory = handle.memory.clone();
        _ = direct.call(|server| server.initialize_memory(memory, handle.size(), handle.stream));
        handle
    }

    /// Fails if `handle` got no memory, or if work that was to write it could not be enqueued.
    pub(crate) fn check(&self, handle: &Handle) -> std::result::Result<(), ServerError> {
        let (buffers, stream) = (vec![handle.clone().binding()], self.stream());
        match (self.direct(), &self.0.server) {
            (Some(direct), _) => direct.call(|server| server.check(buffers, stream)),
            (_, Some(server)) => server.ask(move |server| server.check(buffers, stream))?,
            _ => self.0.client.check([handle]),
        }
    }
}
