//! A plan's jobs, with their memory on the device.

use super::Error;
use super::kernel::Value;
use super::kernel::pipeline::trace::PipelineTraceJob;
use super::kernel::pipeline::{BATCH, PipelineJob};
use super::kernel::sweep::SweepJob;
use super::kernel::sweep::tile::Descriptions;
use super::kernel::sweep::trace::SweepTraceJob;
use super::plan::{Band, PipelineStage, Plan, Stage, SweepStage, check_rows};
use super::presolve::Instance;
use crate::meter::Meter;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Result, Runner};

/// Refuses an instance that the device cannot hold `rows` rows of, or cannot count for.
pub(super) fn check_device(
    queue: &Queue,
    instance: &Instance,
    rows: u64,
) -> std::result::Result<(), Error> {
    let info = queue.info();
    if instance.wide && !info.limits.int64 {
        return Err(gridstep_core::Error::Unsupported {
            what: "the 64-bit integers that these profits need".into(),
            device: info.name.clone(),
        });
    }
    check_rows(instance, rows, &info.limits)
}

/// The jobs of one stage.
enum Jobs<V> {
    Pipeline(PipelineJob<V>, PipelineTraceJob),
    Sweep(SweepJob<V>, SweepTraceJob),
}

/// All that fills the row of an instance and, if it keeps decisions, traces them back.
pub(super) struct Fill<V> {
    queue: Queue,
    /// Each stage's jobs, and the cells that it computes.
    stages: Vec<(Jobs<V>, u64)>,
    /// The row after the stages so far, and the other one.
    rows: [DeviceBuffer<V>; 2],
    ring: DeviceBuffer<V>,
    cursor: DeviceBuffer<u32>,
    /// A flag for each item, in the instance's order.
    taken: DeviceBuffer<u32>,
    capacity: usize,
    decides: bool,
}

impl<V: Value> Fill<V> {
    pub(super) fn new(queue: &Queue, band: &Band, plan: &Plan, decides: bool) -> Result<Self> {
        let second_len = if plan.rows > 1 { plan.row_len } else { 0 };
        let mut fill = Self {
            queue: queue.clone(),
            stages: Vec::new(),
            rows: [queue.allocate(plan.row_len)?, queue.allocate(second_len)?],
            ring: queue.allocate(plan.ring_len)?,
            cursor: queue.upload(&[0])?,
            taken: queue.allocate(band.instance.items.len())?,
            capacity: band.instance.capacity as usize,
            decides,
        };
        for (index, stage) in plan.stages.iter().enumerate() {
            let table = queue.allocate(if decides { stage.table_words() } else { 0 })?;
            let is_last = index + 1 == plan.stages.len();
            let jobs = match stage {
                Stage::Pipeline(stage) => fill.pipeline(band, stage, table, is_last)?,
                Stage::Sweep(stage) => fill.sweep(band, stage, table, is_last)?,
            };
            fill.stages.push((jobs, stage.cells()));
        }
        Ok(fill)
    }

    pub(super) fn enqueue(&self, runner: &mut Runner, meter: &mut Meter) -> Result<()> {
        for (jobs, cells) in &self.stages {
            match jobs {
                Jobs::Pipeline(job, _) => meter.enqueue(runner, job, *cells)?,
                Jobs::Sweep(job, _) => meter.enqueue(runner, job, *cells)?,
            }
        }
        for (jobs, _) in self.stages.iter().rev().filter(|_| self.decides) {
            match jobs {
                Jobs::Pipeline(_, trace) => runner.enqueue(trace)?,
                Jobs::Sweep(_, trace) => runner.enqueue(trace)?,
            }
        }
        Ok(())
    }

    /// The row after the last item.
    pub(super) fn into_row(self) -> DeviceBuffer<V> {
        let [row, _] = self.rows;
        row
    }

    pub(super) fn taken(&self) -> &DeviceBuffer<u32> {
        &self.taken
    }

    /// Waits for the row, and reads its last cell.
    pub(super) fn optimum(&self) -> Result<u64> {
        if self.stages.is_empty() {
            return Ok(0);
        }
        Ok(self.rows[0]
            .slice(self.capacity..=self.capacity)?
            .download()?[0]
            .into())
    }

    fn pipeline(
        &self,
        band: &Band,
        stage: &PipelineStage,
        table: DeviceBuffer<u32>,
        is_last: bool,
    ) -> Result<Jobs<V>> {
        let own = band.instance.items[stage.items.clone()].iter();
        let mut items: Vec<u64> = own.flat_map(|item| [item.weight, item.profit]).collect();
        items.resize(2 * BATCH * stage.batches(), 0);
        let weights: Vec<u32> = items
            .iter()
            .step_by(2)
            .map(|&weight| weight as u32)
            .collect();
        let items: Vec<V> = items.into_iter().map(V::truncate).collect();
        let trace = PipelineTraceJob {
            stage: stage.clone(),
            cursor: self.cursor.clone(),
            taken: self.taken.clone(),
            table: table.clone(),
            weights: self.queue.upload(&weights)?,
            top: band.highest(stage.items.end) as u32,
            is_last,
        };
        let job = PipelineJob {
            stage: stage.clone(),
            row: self.rows[0].clone(),
            ring: self.ring.clone(),
            table,
            items: self.queue.upload(&items)?,
            plateau: band.plateau(stage.items.start),
        };
        Ok(Jobs::Pipeline(job, trace))
    }

    fn sweep(
        &mut self,
        band: &Band,
        stage: &SweepStage,
        table: DeviceBuffer<u32>,
        is_last: bool,
    ) -> Result<Jobs<V>> {
        let mut descriptions = Descriptions::<V>::default();
        descriptions.add(band, stage.items.clone(), stage.tile);
        let words = self.queue.upload(&descriptions.words)?;
        let trace = SweepTraceJob {
            stage: stage.clone(),
            cursor: self.cursor.clone(),
            taken: self.taken.clone(),
            table: table.clone(),
            words: words.clone(),
            is_last,
        };
        let job = SweepJob {
            stage: stage.clone(),
            rows: self.rows.clone(),
            table,
            words,
            values: self.queue.upload(&descriptions.values)?,
        };
        self.rows.rotate_left(stage.items.len() % 2);
        Ok(Jobs::Sweep(job, trace))
    }
}
