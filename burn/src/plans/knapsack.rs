//! Knapsack problems, one in each line.

use super::{Call, Plan};
use crate::error::Result;
use crate::task::Task;
use gridstep::knapsack::{Batch, Options, Signed};
use gridstep::{AnyBackend, Backend, Buffer, DeviceBuffer};

struct Packer<T> {
    batch: Batch<T>,
    capacities: DeviceBuffer<T>,
    /// Those of all lines.
    items: usize,
}

pub(super) fn plan<T: Signed + From<i32>>(
    backend: &AnyBackend,
    task: &Task,
    capacity: usize,
) -> Result<Box<dyn Plan>> {
    Ok(Box::new(Packer::<T> {
        batch: Batch::new(
            backend,
            task.lines(),
            task.len(),
            capacity,
            &Options::default(),
        )?,
        capacities: backend.upload(&vec![<T as From<i32>>::from(capacity as i32); task.lines()])?,
        items: task.lines() * task.len(),
    }))
}

impl<T: Signed> Plan for Packer<T> {
    fn enqueue(&mut self, call: &Call) -> Result<()> {
        let (weights, profits) = (call.input(0, self.items)?, call.input(1, self.items)?);
        let (optima, taken) = (
            call.output(0, self.capacities.len())?,
            call.output(1, self.items)?,
        );
        (self.batch).enqueue(&weights, &profits, &self.capacities, &optima, &taken)?;
        Ok(optima.poison_both_if_failed(&taken)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.batch.finish().map(drop)?)
    }
}
