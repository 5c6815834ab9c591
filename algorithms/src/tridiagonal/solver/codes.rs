//! Statuses that stay on the device, and the worst of them.

use super::Untyped;
use crate::tridiagonal::kernel::codes::Codes;
use crate::tridiagonal::{Method, Outcome, Reason, Status};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Result, Shape, check_length};

impl Untyped {
    pub(super) fn enqueue_codes(&mut self, codes: &DeviceBuffer<u32>) -> Result<()> {
        check_length("statuses", codes.len(), self.batch.systems())?;
        if self.solves == 0 {
            return Err(Reason::NotStarted.into());
        }
        let shape = Shape::covering(&self.queue, codes.len(), 1);
        let worst = match self.worst.take() {
            Some(worst) => worst,
            None => self.queue.allocate(shape.blocks as usize)?,
        };
        self.runner.enqueue(&Codes {
            statuses: &self.statuses,
            codes: &mut codes.clone(),
            worst: self.worst.insert(worst),
            shape,
        })
    }

    pub(super) fn worst_status(&mut self) -> Result<Status> {
        let worst = self
            .worst
            .as_ref()
            .ok_or(Reason::NotStarted)?
            .start_download();
        self.runner.finish()?;
        let code = worst?.wait()?.into_iter().fold(0, u32::max);
        Ok(Outcome::of(code, Method::Stable).status)
    }
}
