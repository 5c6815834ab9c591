//! A download that has been started.

use crate::queue::Read;
use crate::{Buffer, DeviceBuffer, Error, Pod, Result, gate};
use cubecl_environment::future::reader::read_sync;
use std::ops::Range;

/// What [`Buffer::start_download`] returns. It has the contents of that moment, whatever is enqueued later.
#[must_use = "`wait` gives the elements, or the failure of a run"]
pub struct Download<'a, T: Pod> {
    pub(crate) buffer: &'a DeviceBuffer<T>,
    /// Whole words, and where the elements lie in them.
    pub(crate) under_way: Option<(Read<'a>, Range<usize>)>,
    pub(crate) elements: Vec<T>,
}

impl<T: Pod> Download<'_, T> {
    /// Waits for the elements, and returns them if all runs that have written the buffer succeeded.
    pub fn wait(mut self) -> Result<Vec<T>> {
        if let Some((read, inside)) = self.under_way.take() {
            let (checked, arrived) = (self.buffer.check(), gate::shared(|| read_sync(read)));
            let bytes = &checked.and(arrived.map_err(Error::device))?[0][inside];
            bytemuck::cast_slice_mut(&mut self.elements).copy_from_slice(bytes);
        }
        Ok(std::mem::take(&mut self.elements))
    }
}

/// The device may still be writing to the host's memory.
impl<T: Pod> Drop for Download<'_, T> {
    fn drop(&mut self) {
        _ = self
            .under_way
            .take()
            .map(|(read, _)| gate::shared(|| read_sync(read)));
    }
}

impl<T: Pod> std::fmt::Debug for Download<'_, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "a download of {:?}", self.buffer)
    }
}
