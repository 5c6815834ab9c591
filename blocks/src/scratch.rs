//! A solver's own memory on the device.

use gridstep_core::element::Kind;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Pod, Queue, Result};

/// A buffer whose elements are of a [`Kind`] that is known only at run time.
pub type Bytes = DeviceBuffer<u8>;

/// Allocates scratch, and counts it. No buffer is empty, since binding one that is would allocate.
#[derive(Debug)]
pub struct Scratch<'a> {
    queue: &'a Queue,
    bytes: usize,
}

impl<'a> Scratch<'a> {
    /// For memory on this backend.
    pub fn new(backend: &'a impl Backend) -> Self {
        Self {
            queue: backend.queue(),
            bytes: 0,
        }
    }

    /// At least `len` elements, whose values are unspecified.
    pub fn allocate<T: Pod>(&mut self, len: usize) -> Result<DeviceBuffer<T>> {
        let buffer = self.queue.allocate(len.max(1))?;
        self.bytes += buffer.len() * size_of::<T>();
        Ok(buffer)
    }

    /// The same for elements of this kind.
    pub fn allocate_kind(&mut self, kind: Kind, len: usize) -> Result<Bytes> {
        let buffer = kind.allocate(self.queue, len.max(1))?;
        self.bytes += buffer.len();
        Ok(buffer)
    }

    /// A copy of `data`, or one zero if that is empty.
    pub fn upload<T: Pod>(&mut self, data: &[T]) -> Result<DeviceBuffer<T>> {
        let zero = [T::zeroed()];
        let data = if data.is_empty() { &zero } else { data };
        self.bytes += size_of_val(data);
        self.queue.upload(data)
    }

    /// The bytes of all buffers so far.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
