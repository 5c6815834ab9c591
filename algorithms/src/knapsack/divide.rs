//! Solves one instance, in parts if its table of decisions is over the budget.
//!
//! Hirschberg's method: compute the last row of each half of the items, find how they best share
//! the capacity, and solve each half for its share. A level has half the items and the same
//! capacity in all, so the levels together cost twice the first, and only rows are kept.

use super::fill::{Fill, check_device};
use super::kernel::Value;
use super::kernel::split::SplitJob;
use super::plan::{Band, Plan};
use super::presolve::{Instance, Reduced, assemble, flagged};
use super::{Error, Options, Solution};
use crate::knapsack::Reason;
use crate::meter::Meter;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Runner};

const SPLIT_LANES: u32 = 256;
/// Rows that are on the device at once: two of the half that is running, and the other's last.
const ROWS_WHEN_DIVIDED: u64 = 3;

pub(super) fn solve(
    queue: &Queue,
    runner: &mut Runner,
    reduced: &Reduced,
    options: &Options,
    meter: &mut Meter,
) -> Result<Solution, Error> {
    check_device(queue, &reduced.open, 2)?;
    let mut division = Division {
        queue,
        runner,
        options,
        meter,
        taken: Vec::new(),
    };
    let optimum = match reduced.open.wide {
        false => division.solve::<u32>(&reduced.open),
        true => division.solve::<u64>(&reduced.open),
    }?;
    let report = division.runner.finish()?;
    assemble(
        reduced.problem,
        &reduced.fixed,
        &division.taken,
        optimum,
        report,
    )
}

struct Division<'a, 'w> {
    queue: &'a Queue,
    runner: &'a mut Runner,
    options: &'a Options,
    meter: &'a mut Meter<'w>,
    taken: Vec<u32>,
}

impl Division<'_, '_> {
    /// Adds an instance's optimal items to those taken, and returns its optimum.
    fn solve<V: Value>(&mut self, instance: &Instance) -> Result<u64, Error> {
        let limits = &self.queue.info().limits;
        let band = Band::new(instance, instance.capacity);
        let plan = Plan::new(&band, limits, self.options.method);
        let row_bytes = (plan.row_len * size_of::<V>()) as u64;
        let spare = limits
            .memory_bytes
            .saturating_sub(ROWS_WHEN_DIVIDED * row_bytes);
        // A table no larger than a row is always allowed, since dividing would need another row.
        let budget = self.options.budget(limits).min(spare).max(row_bytes);
        let fits = plan.table_bytes() <= budget || instance.items.len() < 2;
        if self.meter.total == 0 {
            self.meter.total = plan.cells() * if fits { 1 } else { 2 };
        }
        if fits {
            let fill = Fill::<V>::new(self.queue, &band, &plan, true)?;
            fill.enqueue(self.runner, self.meter)?;
            self.taken
                .extend(flagged(&instance.items, &fill.taken().download()?));
            return fill.optimum();
        }

        check_device(self.queue, instance, ROWS_WHEN_DIVIDED)?;
        let (first, second) = instance.items.split_at(instance.items.len() / 2);
        let part = |items, capacity| Instance::new(items, capacity, instance.wide);
        let halves = [first, second].map(|items| part(items, instance.capacity));
        let (optimum, share) = self.split::<V>(&halves, instance.capacity)?;
        let parts = self.solve::<V>(&part(first, share))?;
        let parts = parts.checked_add(self.solve::<V>(&part(second, instance.capacity - share))?);
        parts
            .filter(|&sum| sum == optimum)
            .ok_or(Reason::Inconsistent.into())
    }

    /// The optimum of both halves together, and the first half's share of the capacity in it.
    fn split<V: Value>(
        &mut self,
        [first, second]: &[Instance; 2],
        capacity: u64,
    ) -> Result<(u64, u64), Error> {
        let limits = &self.queue.info().limits;
        let lanes = SPLIT_LANES.min(limits.max_lanes);
        let turns = limits
            .loop_turns
            .map_or(u64::MAX, |turns| u64::from(turns / 4 * lanes));
        let blocks = capacity.div_ceil(turns).max(limits.multiprocessors.into()) as usize;
        let job = SplitJob {
            rows: [
                self.last_row::<V>(first, capacity - second.capacity)?,
                self.last_row::<V>(second, capacity - first.capacity)?,
            ],
            values: self.queue.allocate(blocks)?,
            shares: self.queue.allocate(blocks)?,
            range: capacity - second.capacity..=first.capacity,
            capacity,
            lanes,
        };
        self.runner.enqueue(&job)?;
        let found = job
            .values
            .download()?
            .into_iter()
            .zip(job.shares.download()?);
        let best = found
            .map(|(value, share)| (value.into(), u64::from(share)))
            .max();
        best.filter(|(_, share)| job.range.contains(share))
            .ok_or(Reason::Inconsistent.into())
    }

    /// The row after all items, valid from `wanted` up.
    fn last_row<V: Value>(
        &mut self,
        instance: &Instance,
        wanted: u64,
    ) -> Result<DeviceBuffer<V>, Error> {
        let band = Band::new(instance, wanted);
        let plan = Plan::new(&band, &self.queue.info().limits, self.options.method);
        let fill = Fill::<V>::new(self.queue, &band, &plan, false)?;
        fill.enqueue(self.runner, self.meter)?;
        Ok(fill.into_row())
    }
}
