//! The device itself, which any thread may wait for without the server's lock.

use cubecl_environment::backtrace::BackTrace;
use cubecl_runtime::server::IoError;
use cubecl_wgpu::wgpu::{self, ErrorFilter, PollType, SubmissionIndex};
use gridstep_core::serving::{Outcome, failure};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A wait polls so long before it sleeps, since waking takes longer than a short job.
const SPIN: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(super) struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// After a lost device or a refused submission, nothing on the device can be trusted.
    fault: Arc<OnceLock<String>>,
    spin: Duration,
}

impl Gpu {
    /// An emulated device needs the core that a wait would spin on.
    pub(super) fn new(device: wgpu::Device, queue: wgpu::Queue, is_emulated: bool) -> Self {
        let fault = Arc::new(OnceLock::new());
        let (lost, refused) = (fault.clone(), fault.clone());
        device.set_device_lost_callback(move |_, cause| {
            _ = lost.set(format!("the device was lost: {cause}"))
        });
        device.on_uncaptured_error(Arc::new(move |error| _ = refused.set(error.to_string())));
        let spin = if is_emulated { Duration::ZERO } else { SPIN };
        Self {
            device,
            queue,
            fault,
            spin,
        }
    }

    pub(super) fn check(&self) -> Outcome {
        self.fault.get().map_or(Ok(()), |cause| Err(failure(cause)))
    }

    /// Calls `make`, and returns what wgpu finds wrong with it. The device stays usable.
    pub(super) fn attempt<T>(
        &self,
        bytes: u64,
        make: impl FnOnce(&wgpu::Device) -> T,
    ) -> Outcome<T> {
        let filters = [
            ErrorFilter::Validation,
            ErrorFilter::Internal,
            ErrorFilter::OutOfMemory,
        ];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let made = make(&self.device);
        let errors = Vec::from_iter(
            scopes
                .into_iter()
                .rev()
                .map(|scope| cubecl::future::block_on(scope.pop())),
        );
        match errors.into_iter().flatten().next() {
            None => self.check().map(|()| made),
            Some(wgpu::Error::OutOfMemory { .. }) => {
                let backtrace = BackTrace::capture();
                Err(IoError::OutOfMemory {
                    size: bytes,
                    backtrace,
                }
                .into())
            }
            Some(error) => Err(failure(error.to_string())),
        }
    }

    /// Waits for what one of wgpu's callbacks will make true, at the latest when a submission has ended.
    pub(super) fn wait_until(
        &self,
        submission: Option<&SubmissionIndex>,
        is_done: impl Fn() -> bool,
    ) -> Outcome {
        let start = Instant::now();
        while !is_done() {
            match submission.filter(|_| start.elapsed() >= self.spin) {
                Some(submission) => {
                    self.wait_for(submission)?;
                    // Another thread's poll may have taken the callback.
                    std::thread::yield_now();
                }
                None => self.poll(PollType::Poll)?,
            }
        }
        self.check()
    }

    pub(super) fn wait_for(&self, submission: &SubmissionIndex) -> Outcome {
        self.poll(PollType::Wait {
            submission_index: Some(submission.clone()),
            timeout: None,
        })
    }

    fn poll(&self, how: PollType) -> Outcome {
        self.check()?;
        // wgpu panics if the device is lost meanwhile.
        let polled = catch_unwind(AssertUnwindSafe(|| self.device.poll(how)));
        self.check()?;
        match polled {
            Ok(status) => status.map(drop).map_err(|error| failure(error.to_string())),
            Err(_) => Err(failure(
                self.fault.get_or_init(|| "the device was lost".into()),
            )),
        }
    }
}
