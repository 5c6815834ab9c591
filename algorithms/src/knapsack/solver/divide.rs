//! Solves one instance, in parts if its table of decisions is over the budget.
//!
//! Hirschberg's method: compute the last row of each half of the items, find how they best share
//! the capacity, and solve each half for its share. A level has half the items and the same
//! capacity in all, so the levels together cost twice the first, and only rows are kept.

use super::table::Table;
use crate::knapsack::kernel::Value;
use crate::knapsack::kernel::split::Split;
use crate::knapsack::plan::{Band, Plan, check_device, split_shape};
use crate::knapsack::presolve::{Instance, Reduced};
use crate::knapsack::{Options, Problem, Reason, Solution};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Queue, Result, Runner};

/// Rows that are on the device at once: two of the half that is running, and the other's last.
const ROWS_WHEN_DIVIDED: u64 = 3;

pub(crate) fn solve(
    queue: &Queue,
    runner: &mut Runner,
    problem: &Problem,
    reduced: &Reduced,
    options: &Options,
) -> Result<Solution> {
    check_device(&reduced.open, 2, queue.info())?;
    let mut division = Division {
        queue,
        runner,
        options,
        taken: Vec::new(),
    };
    let optimum = match reduced.open.wide {
        false => division.solve::<u32>(&reduced.open),
        true => division.solve::<u64>(&reduced.open),
    }?;
    reduced.solution(problem, &division.taken, optimum, division.runner.finish()?)
}

struct Division<'a> {
    queue: &'a Queue,
    runner: &'a mut Runner,
    options: &'a Options,
    taken: Vec<u32>,
}

impl Division<'_> {
    /// Adds an instance's optimal items to those taken, and returns its optimum.
    fn solve<V: Value>(&mut self, instance: &Instance) -> Result<u64> {
        let (limits, capacity) = (&self.queue.info().limits, instance.capacity);
        let band = Band::new(instance, capacity);
        let plan = Plan::new(&band, limits, self.options.method);
        let row_bytes = (plan.row_len * size_of::<V>()) as u64;
        let spare = (limits.memory_bytes).saturating_sub(ROWS_WHEN_DIVIDED * row_bytes);
        // A table no larger than a row is always allowed, since dividing would need another row.
        let budget = self.options.budget(limits).min(spare).max(row_bytes);
        if plan.table_bytes() <= budget || instance.items.len() < 2 {
            let mut table = Table::<V>::new(self.queue, &band, plan, true)?;
            table.enqueue(self.runner)?;
            let (taken, optimum) = table.download(instance)?;
            self.taken.extend(taken);
            return Ok(optimum);
        }

        check_device(instance, ROWS_WHEN_DIVIDED, self.queue.info())?;
        let (first, second) = instance.items.split_at(instance.items.len() / 2);
        let part = |items, capacity| Instance::new(items, capacity, instance.wide);
        let halves = [part(first, capacity), part(second, capacity)];
        let mut meter = Meter::new(2 * plan.cells());
        let (optimum, share) = meter.part(plan.cells(), || self.split::<V>(&halves, capacity))?;
        let halves = [part(first, share), part(second, capacity - share)];
        let sum = meter.part(plan.cells(), || self.solve_both::<V>(&halves))?;
        (sum.filter(|&sum| sum == optimum)).ok_or(Reason::Inconsistent.into())
    }

    /// The sum of their optima, unless it overflows.
    fn solve_both<V: Value>(&mut self, [first, second]: &[Instance; 2]) -> Result<Option<u64>> {
        let mut meter = Meter::new(first.area() + second.area());
        let optimum = meter.part(first.area(), || self.solve::<V>(first))?;
        Ok(optimum.checked_add(meter.part(second.area(), || self.solve::<V>(second))?))
    }

    /// The optimum of both halves together, and the first half's share of the capacity in it.
    fn split<V: Value>(
        &mut self,
        [first, second]: &[Instance; 2],
        capacity: u64,
    ) -> Result<(u64, u64)> {
        let (least, most) = (capacity - second.capacity, first.capacity);
        let mut meter = Meter::new(2);
        let first = meter.part(1, || self.last_row::<V>(first, least))?;
        let second = meter.part(1, || self.last_row::<V>(second, capacity - most))?;
        let shape = split_shape(capacity, most - least, &self.queue.info().limits);
        let mut values = self.queue.allocate::<V>(shape.blocks as usize)?;
        let mut shares = self.queue.allocate(shape.blocks as usize)?;
        self.runner.enqueue(&Split {
            values: &mut values,
            shares: &mut shares,
            first: &first,
            second: &second,
            least: least as u32,
            most: most as u32,
            capacity: capacity as usize,
            shape,
        })?;
        let found = values.download()?.into_iter().zip(shares.download()?);
        let best = (found.map(|(value, share)| (value.into(), u64::from(share)))).max();
        best.filter(|(_, share)| (least..=most).contains(share))
            .ok_or(Reason::Inconsistent.into())
    }

    /// The row after all items, valid from `wanted` up.
    fn last_row<V: Value>(&mut self, instance: &Instance, wanted: u64) -> Result<DeviceBuffer<V>> {
        let band = Band::new(instance, wanted);
        let plan = Plan::new(&band, &self.queue.info().limits, self.options.method);
        let mut table = Table::new(self.queue, &band, plan, false)?;
        table.enqueue(self.runner)?;
        Ok(table.into_row())
    }
}
