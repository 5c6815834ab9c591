//! Work that any device may do.

use gridstep_core::{DeviceInfo, Queue};
use std::panic::{AssertUnwindSafe, catch_unwind};

type Cause = Box<dyn std::error::Error + Send + Sync>;
type Work<'a, T> = Box<dyn FnOnce(&Queue) -> Result<T, Cause> + Send + 'a>;

/// Why one job has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// Its own error.
    #[error(transparent)]
    Failed(Cause),
    /// With the panic's message.
    #[error("the job panicked: {0}")]
    Panicked(String),
    /// It is barred from every device of the pool.
    #[error("no device of the pool may run the job")]
    Barred,
}

/// What a job runs out of first. Two that differ in it suit each other on one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bottleneck {
    /// Moving data.
    Memory,
    /// Arithmetic.
    Compute,
}

/// A closure from a backend to a result, with what is known of its size.
#[must_use]
pub struct Job<'a, T> {
    pub(super) size: Size,
    pub(super) suits: fn(&DeviceInfo) -> bool,
    work: Work<'a, T>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub(super) kind: &'static str,
    pub(super) work: u64,
    pub(super) bytes: u64,
    pub(super) bottleneck: Option<Bottleneck>,
}

impl<'a, T: 'a> Job<'a, T> {
    /// Jobs of one `kind` share what is learnt of their times. `work` is roughly how many elements it
    /// updates. The closure gets a backend, and must wait for it.
    pub fn new<E: Into<Cause>>(
        kind: &'static str,
        work: u64,
        run: impl FnOnce(&Queue) -> Result<T, E> + Send + 'a,
    ) -> Self {
        let size = Size {
            kind,
            work,
            bytes: 0,
            bottleneck: None,
        };
        Self {
            size,
            suits: |_| true,
            work: Box::new(|queue| run(queue).map_err(Into::into)),
        }
    }

    /// The bytes that it uploads and downloads.
    pub fn transferring(mut self, bytes: u64) -> Self {
        self.size.bytes = bytes;
        self
    }

    /// Lets it [share a GPU](super::Pool::sharing), if it is small.
    pub fn bound_by(mut self, bottleneck: Bottleneck) -> Self {
        self.size.bottleneck = Some(bottleneck);
        self
    }

    /// Bars it from the devices that do not suit it.
    pub fn only_on(self, suits: fn(&DeviceInfo) -> bool) -> Self {
        Self { suits, ..self }
    }

    /// Converts its result, so that unlike jobs can run together.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'a) -> Job<'a, U> {
        let Self { size, suits, work } = self;
        Job {
            size,
            suits,
            work: Box::new(|queue| work(queue).map(convert)),
        }
    }
}

impl<T> Job<'_, T> {
    pub(super) fn run(self, queue: &Queue) -> Result<T, JobError> {
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.work)(queue))).map_err(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or_else(|| panic.downcast_ref().copied());
            JobError::Panicked(text.unwrap_or_default().into())
        });
        outcome?.map_err(JobError::Failed)
    }
}

impl<T> std::fmt::Debug for Job<'_, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.size.fmt(formatter)
    }
}
