//! The checks between a buffer and a launch.

use super::accesses::Accesses;
use super::launch::Launches;
use super::scratch::{Cursor, Pool};
use crate::bounds::MAX_ELEMENT_BYTES;
use crate::{Buffer, DeviceInfo, Error, Pod, Queue, Result, Shape};
use cubecl::prelude::BufferArg;
use cubecl::server::Handle;
use cubecl_common::device::ServiceId;
use cubecl_runtime::memory_management::ManagedMemoryId;
use std::ops::Range;

/// Few jobs have more buffers.
const USUAL_BUFFERS: usize = 24;

/// Turns a job's buffers into the arguments of a launch.
///
/// The launch is refused if a buffer belongs to another device, is a misaligned slice, overlaps another
/// while either is written, has other elements than its argument, or is an input that the kernel writes.
/// Bytes may be bound to any argument. If the launch fails on the device, its outputs refuse to download.
#[derive(Debug)]
pub struct Binder {
    queue: Queue,
    /// The server that gets the launch: the device's, unless it is being recorded.
    service: ServiceId,
    /// Each buffer's memory, its bytes there, and whether it is written.
    bound: Vec<(ManagedMemoryId, Range<u64>, bool)>,
    accesses: Accesses,
    empty_buffers: u32,
    scratch: Cursor,
    stand_ins: Cursor,
    shape: Shape,
    /// The local memory that has not been claimed.
    local_bytes: usize,
    /// Present if the job is only asked what it binds. It then gets the alias of each one's number.
    aliased: Option<Vec<Binding>>,
    refusal: Option<Error>,
}

/// A buffer that a job has bound.
#[derive(Debug)]
pub(super) struct Binding {
    pub(super) element: &'static str,
    pub(super) element_bytes: usize,
    pub(super) bytes: u64,
    pub(super) is_written: bool,
}

impl Binder {
    /// Binds a buffer that the kernel only reads.
    pub fn input<T: Pod>(&mut self, buffer: &impl Buffer<T>) -> BufferArg {
        self.bind(buffer, false)
    }

    /// Binds a buffer that the kernel writes, and may read.
    pub fn output<T: Pod>(&mut self, buffer: &impl Buffer<T>) -> BufferArg {
        self.bind(buffer, true)
    }

    /// Binds `len` elements that only this job uses. They are the same in each of its launches, their first
    /// values are unspecified, and the runner keeps the memory for its next job.
    pub fn scratch<T: Pod>(&mut self, len: usize) -> BufferArg {
        if let Some(alias) = self.alias::<T>(len.max(1), true) {
            return alias;
        }
        let bytes = len.max(1) as u128 * size_of::<T>() as u128;
        let handle = self
            .scratch
            .take(&self.queue, bytes)
            .unwrap_or_else(|refusal| {
                self.refusal.get_or_insert(refusal);
                self.stand_in(self.queue.service())
            });
        whole(handle, self.service, len)
    }

    /// The shape that the job runs with. Under [`verify`](crate::verify) it may have more blocks than the job's.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether each block may keep so many more bytes in local memory from phase to phase. Arguments get it in their
    /// order, and none does where each phase is a launch.
    pub fn claim_local(&mut self, bytes: usize) -> bool {
        let left = self.local_bytes.checked_sub(bytes);
        self.local_bytes = left.unwrap_or(self.local_bytes);
        left.is_some()
    }

    /// The device that the launch goes to.
    pub fn info(&self) -> &DeviceInfo {
        self.queue.device_info()
    }

    /// Refuses the launch if `outcome` is an error.
    pub fn require(&mut self, outcome: Result<()>) {
        if let Err(refusal) = outcome {
            self.refusal.get_or_insert(refusal);
        }
    }

    pub(super) fn new(
        queue: &Queue,
        service: ServiceId,
        [scratch, stand_ins]: &[Pool; 2],
        launches: &Launches,
    ) -> Self {
        Self {
            shape: launches.shape,
            local_bytes: launches.resident_bytes(),
            aliased: None,
            scratch: scratch.cursor(),
            stand_ins: stand_ins.cursor(),
            queue: queue.clone(),
            service,
            bound: Vec::with_capacity(USUAL_BUFFERS),
            accesses: Accesses::default(),
            empty_buffers: 0,
            refusal: None,
        }
    }

    /// What `bind` makes of aliases, and the buffers that they stand for.
    pub(super) fn aliases<T>(mut self, bind: impl FnOnce(&mut Self) -> T) -> (T, Vec<Binding>) {
        self.aliased = Some(Vec::new());
        (bind(&mut self), self.aliased.unwrap_or_default())
    }

    fn alias<T>(&mut self, len: usize, is_written: bool) -> Option<BufferArg> {
        let bindings = self.aliased.as_mut()?;
        bindings.push(Binding {
            element: std::any::type_name::<T>(),
            element_bytes: size_of::<T>(),
            bytes: (len as u64).saturating_mul(size_of::<T>() as u64),
            is_written,
        });
        Some(BufferArg::alias(bindings.len() - 1, len))
    }

    /// The allocations that the launch uses, and how many of its buffers are empty.
    pub(super) fn finish(self) -> Result<(Accesses, u32)> {
        (self.refusal).map_or(Ok((self.accesses, self.empty_buffers)), Err)
    }

    fn bind<T: Pod>(&mut self, buffer: &impl Buffer<T>, written: bool) -> BufferArg {
        let buffer = buffer.device_buffer();
        if let Some(alias) = self.alias::<T>(buffer.len(), written) {
            return alias;
        }
        self.accesses.add(&buffer.allocation, written);
        let handle = match buffer.bytes().is_empty() {
            true => self.stand_in(buffer.queue.service()),
            false => buffer.window(buffer.bytes()),
        };
        let admitted = self.admit(&handle, written);
        self.require(admitted);
        whole(handle, self.service, buffer.len())
    }

    /// Not every device can bind nothing, and an index that is out of range needs somewhere to go. A kernel's length
    /// comes from the size in the handle, and a server binds all of the memory.
    fn stand_in(&mut self, service: ServiceId) -> Handle {
        self.empty_buffers += 1;
        let room = self.stand_ins.take(&self.queue, MAX_ELEMENT_BYTES as u128);
        let memory = room.map(|room| room.memory).unwrap_or_else(|refusal| {
            self.refusal.get_or_insert(refusal);
            Default::default()
        });
        Handle::from_memory(memory, service, self.queue.stream(), 0)
    }

    fn admit(&mut self, handle: &Handle, written: bool) -> Result<()> {
        let (id, start) = (
            handle.memory.descriptor().id,
            handle.offset_start.unwrap_or(0),
        );
        let end = start + handle.size_in_used();
        let clashes = self.bound.iter().any(|(other, bytes, other_written)| {
            (written || *other_written) && *other == id && start < bytes.end && bytes.start < end
        });
        self.bound.push((id, start..end, written));
        if handle.service != self.queue.service() {
            Err(Error::ForeignBuffer)
        } else if clashes {
            // Compilers are told that a kernel's buffers do not overlap.
            Err(Error::AliasedBuffer)
        } else {
            self.queue.check_alignment(handle)
        }
    }
}

/// All of `handle`, as an argument of a launch on `service`.
pub(super) fn whole(mut handle: Handle, service: ServiceId, len: usize) -> BufferArg {
    handle.service = service;
    // SAFETY: whatever `len` is, CubeCL divides the handle's bytes by the size of the kernel's
    // elements to get the length that the kernel sees and is checked against.
    unsafe { BufferArg::from_raw_parts(handle, len) }
}

/// The same for words of the driver's own.
pub(super) fn words(handle: &Handle, service: ServiceId) -> BufferArg {
    let len = handle.size_in_used() as usize / size_of::<u32>();
    whole(handle.clone(), service, len)
}
