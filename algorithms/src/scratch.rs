//! Device memory whose type is chosen at run time.

use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Result};

pub(crate) type Bytes = DeviceBuffer<u8>;

/// Allocates scratch, and counts it.
#[derive(Debug)]
pub(crate) struct Allocator<'a> {
    queue: &'a Queue,
    pub(crate) bytes: usize,
}

impl<'a> Allocator<'a> {
    pub(crate) fn new(queue: &'a Queue) -> Self {
        Self { queue, bytes: 0 }
    }

    /// Words of four or eight bytes. There is at least one, since binding none would allocate.
    pub(crate) fn words(&mut self, len: usize, word_bytes: usize) -> Result<Bytes> {
        let buffer = match word_bytes {
            8 => self.queue.allocate::<u64>(len.max(1))?.as_bytes(),
            _ => self.queue.allocate::<u32>(len.max(1))?.as_bytes(),
        };
        self.bytes += buffer.len();
        Ok(buffer)
    }

    pub(crate) fn counts(&mut self, len: usize) -> Result<Bytes> {
        self.words(len, size_of::<u32>())
    }

    pub(crate) fn upload(&mut self, words: &[u32]) -> Result<DeviceBuffer<u32>> {
        self.bytes += size_of_val(words);
        self.queue.upload(words)
    }
}
