//! The dynamic programme's table on the device: its last row, and the decisions that led there.

use crate::knapsack::dense::instance::{Instance, flagged};
use crate::knapsack::dense::kernel::pipeline::trace::PipelineTrace;
use crate::knapsack::dense::kernel::pipeline::{BATCH, Pipeline};
use crate::knapsack::dense::kernel::sweep::Sweep;
use crate::knapsack::dense::kernel::sweep::trace::SweepTrace;
use crate::knapsack::dense::kernel::{HostTrace, Value};
use crate::knapsack::dense::plan::{Band, Descriptors, Plan, Stage};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Queue, Result, Runner};

pub(super) struct Table<V> {
    stages: Vec<StageData<V>>,
    /// The row after the last item, and the other one of a sweep.
    rows: [DeviceBuffer<V>; 2],
    ring: DeviceBuffer<V>,
    cursor: DeviceBuffer<u32>,
    /// A flag for each item, in the instance's order.
    taken: DeviceBuffer<u32>,
    /// Whether it keeps decisions, and traces them back.
    decides: bool,
}

struct StageData<V> {
    stage: Stage,
    /// The row that holds its input.
    row: usize,
    /// The band's plateau before the stage, and its top after it.
    plateau: (u32, u64),
    top: u32,
    decisions: DeviceBuffer<u32>,
    /// For a sweep, the items' descriptors. For a pipeline, their weights, and their weights and profits.
    words: DeviceBuffer<u32>,
    values: DeviceBuffer<V>,
}

impl<V: Value> Table<V> {
    pub(super) fn new(queue: &Queue, band: &Band, plan: Plan, decides: bool) -> Result<Self> {
        let second_len = if plan.rows > 1 { plan.row_len } else { 0 };
        let mut table = Self {
            stages: Vec::new(),
            rows: [queue.allocate(plan.row_len)?, queue.allocate(second_len)?],
            ring: queue.allocate(plan.ring_len)?,
            cursor: queue.upload(&[0])?,
            taken: queue.allocate(band.instance.items.len())?,
            decides,
        };
        // Each item of a sweep moves to the other row, and the last stage must end in the first.
        let swaps = |stage: &Stage| match stage {
            Stage::Pipeline(_) => 0,
            Stage::Sweep(stage) => stage.items.len(),
        };
        let mut swaps_left: usize = plan.stages.iter().map(swaps).sum();
        for stage in plan.stages {
            let (items, row) = (stage.items().clone(), swaps_left % 2);
            swaps_left -= swaps(&stage);
            let (words, values) = encode::<V>(band, &stage);
            table.stages.push(StageData {
                row,
                plateau: band.plateau(items.start),
                top: band.highest(items.end) as u32,
                decisions: queue.allocate(if decides { stage.table_words() } else { 0 })?,
                words: queue.upload(&words)?,
                values: queue.upload(&values)?,
                stage,
            });
        }
        Ok(table)
    }

    /// Enqueues all stages, and then their traces in reverse.
    pub(super) fn enqueue(&mut self, runner: &mut Runner) -> Result<()> {
        let mut meter = Meter::new(self.stages.iter().map(|data| data.stage.cells()).sum());
        for data in &mut self.stages {
            let [mut row, mut other] = self.rows.each_mut();
            if data.row == 1 {
                (row, other) = (other, row);
            }
            meter.part(data.stage.cells(), || match &data.stage {
                Stage::Pipeline(stage) => runner.enqueue(&Pipeline {
                    row,
                    ring: &mut self.ring,
                    table: &mut data.decisions,
                    items: &data.values,
                    plateau: data.plateau.0,
                    plateau_value: V::truncate(data.plateau.1),
                    base: stage.base,
                    tiles: stage.tiles as u32,
                    batches: stage.batches() as u32,
                    period: stage.period() as u32,
                    tile: stage.tile,
                    decides: self.decides,
                    shape: stage.shape(),
                }),
                Stage::Sweep(stage) => runner.enqueue(&Sweep {
                    even: row,
                    odd: other,
                    table: &mut data.decisions,
                    words: &data.words,
                    values: &data.values,
                    tile: stage.tile,
                    resident: stage.resident,
                    decides: self.decides,
                    shape: stage.shape(),
                }),
            })?;
        }
        match self.decides {
            true => self.enqueue_traces(runner),
            false => Ok(()),
        }
    }

    /// The row after the last item.
    pub(super) fn into_row(self) -> DeviceBuffer<V> {
        let [row, _] = self.rows;
        row
    }

    /// Waits for the traces, and reads the ids of the items that were taken, and the optimum.
    pub(super) fn download(&self, instance: &Instance) -> Result<(Vec<u32>, u64)> {
        if self.stages.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let (flags, last) = (self.taken.download()?, instance.capacity as usize);
        let optimum = self.rows[0].slice(last..=last)?.download()?[0];
        Ok((flagged(&instance.items, &flags), optimum.into()))
    }

    fn enqueue_traces(&mut self, runner: &mut Runner) -> Result<()> {
        for (later, data) in self.stages.iter().rev().enumerate() {
            let trace = HostTrace {
                cursor: &mut self.cursor,
                taken: &mut self.taken,
                table: &data.decisions,
                first_item: data.stage.items().start,
                items: data.stage.items().len(),
                is_last: later == 0,
            };
            match &data.stage {
                Stage::Pipeline(stage) => runner.enqueue(&PipelineTrace {
                    trace,
                    weights: &data.words,
                    base: stage.base as u32,
                    width: stage.width(),
                    top: data.top,
                    words: stage.tile.window_words,
                    shape: data.stage.trace_shape(),
                }),
                Stage::Sweep(stage) => runner.enqueue(&SweepTrace {
                    trace,
                    words: &data.words,
                    tile: stage.tile,
                    shape: data.stage.trace_shape(),
                }),
            }?;
        }
        Ok(())
    }
}

/// A stage's items, as the `words` and `values` of its [`StageData`].
fn encode<V: Value>(band: &Band, stage: &Stage) -> (Vec<u32>, Vec<V>) {
    match stage {
        Stage::Pipeline(stage) => {
            let items = band.instance.items[stage.items.clone()].iter();
            let mut pairs = Vec::from_iter(items.map(|item| [item.weight, item.profit]));
            pairs.resize(BATCH * stage.batches(), [0; 2]);
            let weights = pairs.iter().map(|&[weight, _]| weight as u32).collect();
            (
                weights,
                pairs.into_iter().flatten().map(V::truncate).collect(),
            )
        }
        Stage::Sweep(stage) => {
            let mut descriptors = Descriptors::default();
            descriptors.add(band, stage.items.clone(), stage.tile);
            (descriptors.words, descriptors.values)
        }
    }
}
