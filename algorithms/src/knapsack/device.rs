//! The device as one call uses it.

use super::Options;
use gridstep_core::{Backend, Error, Limits, Queue, Report, Result, Runner};

pub(super) struct Device<'a> {
    pub(super) queue: &'a Queue,
    pub(super) options: &'a Options,
    /// With no more memory than the caller's budget.
    pub(super) limits: Limits,
    pub(super) runner: Runner,
    report: Report,
}

impl<'a> Device<'a> {
    pub(super) fn new(queue: &'a Queue, options: &'a Options) -> Result<Self> {
        Ok(Self {
            queue,
            options,
            limits: options.within_budget(&queue.info().limits),
            runner: Runner::new(queue, &options.run)?,
            report: Report::blank(queue, &options.run)?,
        })
    }

    /// Waits for what was enqueued, and checks it.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.report = self.report.then(self.runner.finish()?);
        Ok(())
    }

    /// Leaves behind a run that was cancelled or has failed.
    pub(super) fn abandon(&mut self) -> Result<()> {
        self.runner = Runner::new(self.queue, &self.options.run)?;
        Ok(())
    }

    /// Of all runs since the last call.
    pub(super) fn take_report(&mut self) -> Result<Report> {
        let blank = Report::blank(self.queue, &self.options.run)?;
        Ok(std::mem::replace(&mut self.report, blank))
    }
}

pub(super) fn is_out_of_memory(error: &Error) -> bool {
    matches!(error, Error::OutOfMemory { .. } | Error::DeviceFull { .. })
}
