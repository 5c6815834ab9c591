//! The checks between a buffer and a launch.

use super::lineage::Flow;
use crate::{Buffer, Error, Pod, Queue, Result};
use cubecl::prelude::BufferArg;
use cubecl::server::Handle;

/// Turns a job's buffers into the arguments of a launch.
///
/// The launch is refused if a buffer belongs to another device, is a misaligned slice, or overlaps
/// another while either is written. If it fails on the device, its outputs refuse to download.
///
/// Not every device can bind nothing, so in a kernel an empty buffer may seem to have elements.
#[derive(Debug)]
pub struct Binder {
    queue: Queue,
    /// Each buffer's memory, and whether it is written.
    bound: Vec<(Handle, bool)>,
    flow: Flow,
    refusal: Option<Error>,
}

impl Binder {
    /// Binds a buffer that the kernel only reads.
    pub fn input<T: Pod>(&mut self, buffer: &impl Buffer<T>) -> BufferArg {
        (self.flow.inputs).push(buffer.device_buffer().lineage.clone());
        self.bind(buffer, false)
    }

    /// Binds a buffer that the kernel writes, and may read.
    pub fn output<T: Pod>(&mut self, buffer: &impl Buffer<T>) -> BufferArg {
        (self.flow.outputs).push(buffer.device_buffer().lineage.clone());
        self.bind(buffer, true)
    }

    pub(super) fn new(queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
            bound: Vec::new(),
            flow: Flow::default(),
            refusal: None,
        }
    }

    /// Where the launch's data flows, and the memory that it touches.
    pub(super) fn finish(self) -> Result<(Flow, Vec<Handle>)> {
        let handles = self.bound.into_iter().map(|(handle, _)| handle);
        self.refusal.map_or(Ok((self.flow, handles.collect())), Err)
    }

    fn bind<T: Pod>(&mut self, buffer: &impl Buffer<T>, written: bool) -> BufferArg {
        let buffer = buffer.device_buffer();
        let handle = match buffer.is_empty() {
            true => buffer.queue.client().empty(16),
            false => buffer.handle(),
        };
        if let Err(refusal) = self.admit(&handle, written) {
            self.refusal.get_or_insert(refusal);
        }
        self.bound.push((handle.clone(), written));
        // SAFETY: the handle spans the buffer's elements, and CubeCL takes the length that it
        // checks against from the handle.
        unsafe { BufferArg::from_raw_parts(handle, buffer.len()) }
    }

    fn admit(&self, handle: &Handle, written: bool) -> Result<()> {
        let clashes = |(other, other_written): &(Handle, bool)| {
            (written || *other_written) && overlap(handle, other)
        };
        if handle.service != self.queue.client().service_id() {
            Err(Error::ForeignBuffer)
        } else if self.bound.iter().any(clashes) {
            // Compilers are told that a kernel's buffers do not overlap.
            Err(Error::AliasedBuffer)
        } else {
            self.queue.check_alignment(handle)
        }
    }
}

fn overlap(one: &Handle, other: &Handle) -> bool {
    let start = |handle: &Handle| handle.offset_start.unwrap_or(0);
    let end = |handle: &Handle| start(handle) + handle.size_in_used();
    one.memory.descriptor().id == other.memory.descriptor().id
        && start(one) < end(other)
        && start(other) < end(one)
}
