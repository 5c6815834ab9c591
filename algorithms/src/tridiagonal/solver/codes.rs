//! Statuses that stay on the device, and the worst of them.

use super::Untyped;
use crate::tridiagonal::kernel::codes::Codes;
use crate::tridiagonal::kernel::status::{FAILED, ILL_CONDITIONED};
use crate::tridiagonal::{Reason, Status};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Result, Shape, check_length};

/// What the device has noted of the codes of a solve.
#[derive(Debug)]
pub(super) struct Summary {
    last_calls: DeviceBuffer<u32>,
    call: u32,
}

impl Untyped {
    pub(super) fn enqueue_codes(&mut self, codes: &DeviceBuffer<u32>) -> Result<()> {
        check_length("statuses", codes.len(), self.batch.systems())?;
        if self.solves == 0 {
            return Err(Reason::NotStarted.into());
        }
        let last_calls = match self.summary.take() {
            Some(summary) => summary.last_calls,
            None => self.queue.upload(&[0; FAILED as usize + 1])?,
        };
        let call = self.solves as u32;
        let summary = self.summary.insert(Summary { last_calls, call });
        self.runner.enqueue(&Codes {
            statuses: &self.statuses,
            codes: &mut codes.clone(),
            last_calls: &mut summary.last_calls,
            call,
            shape: Shape::covering(&self.queue, codes.len(), 1),
        })
    }

    pub(super) fn worst_status(&mut self) -> Result<Status> {
        let Summary { last_calls, call } = self.summary.as_ref().ok_or(Reason::NotStarted)?;
        let last_calls = last_calls.start_download();
        self.runner.finish()?;
        let last_calls = last_calls?.wait()?;
        let has = |code: u32| last_calls[code as usize] == *call;
        Ok(match (has(FAILED), has(ILL_CONDITIONED)) {
            (true, _) => Status::Failed,
            (_, true) => Status::IllConditioned,
            _ => Status::Solved,
        })
    }
}
