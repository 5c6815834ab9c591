//! Device memory that belongs to someone else.

use crate::gate;
use crate::{Buffer, DeviceBuffer, Error, Pod};

/// A [`Buffer`] over memory that gridstep has not allocated, and never frees.
///
/// The loan ends when this is dropped. Slices, clones and recordings of it may live on, but fail from then on
/// with [`Error::LoanEnded`].
pub struct Loan<T: Pod> {
    buffer: DeviceBuffer<T>,
    end: Option<Box<dyn FnOnce() + Send + Sync>>,
}

impl<T: Pod> Loan<T> {
    /// For a backend. `end` is called after the last work on the buffer's memory has been enqueued.
    pub fn new(buffer: DeviceBuffer<T>, end: impl FnOnce() + Send + Sync + 'static) -> Self {
        let end = Some(Box::new(end) as _);
        Self { buffer, end }
    }
}

impl<T: Pod> Buffer<T> for Loan<T> {
    fn device_buffer(&self) -> &DeviceBuffer<T> {
        &self.buffer
    }
}

impl<T: Pod> Drop for Loan<T> {
    fn drop(&mut self) {
        gate::shared(|| self.buffer.allocation.lock().end(Error::LoanEnded));
        self.end.take().into_iter().for_each(|end| end());
    }
}

impl<T: Pod> std::fmt::Debug for Loan<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "a loan of {:?}", self.buffer)
    }
}
