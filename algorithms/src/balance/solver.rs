//! From costs to their split: the device finds the least time, and the host cuts by it.

use super::kernel::Parts;
use super::loads::Loads;
use super::plan::Plan;
use super::{Options, Split};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Report, Result, Runner};

/// Costs and speeds on the device, whose split can be enqueued without allocating or waiting.
#[derive(Debug)]
pub struct Splitter {
    costs: Vec<f64>,
    speeds: Vec<f64>,
    loads: Loads,
    plan: Plan,
    sums: DeviceBuffer<u64>,
    slownesses: DeviceBuffer<u64>,
    bands: DeviceBuffer<u32>,
    times: DeviceBuffer<u128>,
    runner: Runner,
    /// That of the last `finish` that had runs to wait for, unless they failed.
    report: Option<Report>,
}

impl Splitter {
    /// Plans what [`split_with`](super::split_with) does, and allocates what it needs.
    pub fn new(
        backend: &impl Backend,
        costs: &[f64],
        speeds: &[f64],
        options: &Options,
    ) -> Result<Self> {
        let (queue, loads) = (backend.queue(), Loads::new(costs, speeds)?);
        let plan = Plan::new(&loads, &queue.info().limits, &options.run);
        Ok(Self {
            costs: costs.to_vec(),
            speeds: speeds.to_vec(),
            sums: queue.upload(&loads.sums)?,
            slownesses: queue.upload(&loads.slownesses)?,
            bands: queue.upload(&plan.bands)?,
            times: queue.allocate(2 * plan.row_len)?,
            runner: Runner::new(queue, &options.run)?,
            report: None,
            loads,
            plan,
        })
    }

    /// Enqueues the search for the least load of the largest part, and returns.
    pub fn enqueue(&mut self) -> Result<()> {
        self.runner.enqueue(&Parts {
            sums: &self.sums,
            slownesses: &self.slownesses,
            bands: &self.bands,
            times: &mut self.times,
            row_len: self.plan.row_len,
            shape: self.plan.shape,
        })
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        let has_run = self.runner.has_enqueued();
        let outcome = self.runner.finish();
        if has_run {
            self.report = outcome.as_ref().ok().copied();
        }
        outcome
    }

    /// Waits for the last run that was enqueued or replayed, and cuts the costs by its result. If there was
    /// none, or [`finish`](Self::finish) has reported its failure, it enqueues one first.
    pub fn split(&mut self) -> Result<Split> {
        let report = match (self.runner.has_enqueued(), self.report) {
            (true, _) => self.finish()?,
            (false, Some(report)) => report,
            (false, None) => self.enqueue().and_then(|()| self.finish())?,
        };
        let last = (self.speeds.len() - 1) % 2 * self.plan.row_len;
        let time = self.times.slice(last..=last)?.download()?[0];
        let bounds = self.loads.bounds(time);
        Ok(Split::new(&self.costs, &self.speeds, bounds, report))
    }
}
