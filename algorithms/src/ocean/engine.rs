//! A filter without its type, so that the kernels are compiled here and not by each caller.

use super::kernel::{Analysis, ArgsLaunch, EnsembleLaunch, NO_FAULT, NearbyLaunch};
use super::lists::Lists;
use super::plan::Plan;
use super::{Error, MAX_MEMBERS, Options, Size};
use crate::balance::{self, Batch, CostModel};
use crate::meter::Meter;
use crate::ocean::Reason;
use crate::scratch::Bytes;
use gridstep_core::check_length;
use gridstep_core::element::Kind;
use gridstep_core::{
    Backend, Binder, Bounds, Buffer, DeviceBuffer, Job, Queue, Report, Runner, Shape, Watch,
    check_range,
};
use std::ops::Range;

/// The weights lose about the condition times epsilon, and this is the most that they may.
const WORST_LOSS: f64 = 0.03;
/// Of a point, of its matrices if it has any, of each observation, of their logarithm, and of a launch.
pub(super) const FEATURES: usize = 5;

#[derive(Debug)]
pub(super) struct Engine {
    pub(super) queue: Queue,
    pub(super) runner: Runner,
    pub(super) options: Options,
    pub(super) size: Size,
    pub(super) plan: Plan,
    pub(super) model: CostModel<FEATURES>,
    pub(super) observations: Option<Observations>,
    /// The points of the last launch and their order, for another ensemble with the same observations.
    pub(super) last: Option<(Range<usize>, Batch)>,
    precision: Kind,
    constants: Bytes,
    fault: DeviceBuffer<u32>,
}

#[derive(Debug)]
pub(super) struct Observations {
    pub(super) perturbations: Bytes,
    pub(super) innovations: Bytes,
    pub(super) count: usize,
    pub(super) lists: Lists,
}

/// More observations make a worse condition, whose logarithm the iterations follow.
pub(super) fn features(count: u32) -> [f64; FEATURES] {
    [
        1.0,
        f64::from(count > 0),
        f64::from(count),
        f64::from(count).ln_1p(),
        0.0,
    ]
}

impl Engine {
    pub(super) fn new(
        queue: &Queue,
        size: Size,
        precision: Kind,
        options: &Options,
    ) -> Result<Self, Error> {
        size.check()?;
        if !(1e-6..=1e6).contains(&options.inflation) {
            return Err(Reason::BadInflation {
                inflation: options.inflation,
            }
            .into());
        }
        precision.check_support(queue.info(), "an analysis")?;
        let (epsilon, largest) = match precision {
            Kind::F32 => (f32::EPSILON.into(), f32::MAX.into()),
            _ => (f64::EPSILON, f64::MAX),
        };
        let constants = [
            options.inflation.sqrt(),
            4.0 * epsilon,
            WORST_LOSS / epsilon,
            largest,
        ];
        let plan = Plan::new(&queue.info().limits, options, size, precision);
        // In products of two matrices.
        let guess = [
            0.05,
            12.0 + size.layers.div_ceil(plan.layout.side) as f64,
            2.0 / plan.layout.side as f64,
            1.5,
            0.0,
        ];
        Ok(Self {
            queue: queue.clone(),
            runner: Runner::new(queue, &options.run)?,
            options: options.clone(),
            size,
            plan,
            model: CostModel::new(guess),
            observations: None,
            last: None,
            precision,
            constants: precision.upload(queue, &constants)?,
            fault: queue.upload(&[NO_FAULT])?,
        })
    }

    /// The cost of each point. Those without observations cost nothing if they are `skipped`.
    pub(super) fn costs(&self, counts: &[u32], skipped: bool) -> Vec<f64> {
        let longest = counts.iter().copied().max().unwrap_or(0);
        // A fit may leave no weight, and a point without a cost would be passed over.
        let mut costs: Vec<_> = (0..=longest)
            .map(|count| self.model.cost(&features(count)).max(1e-30))
            .collect();
        if skipped {
            costs[0] = 0.0;
        }
        counts.iter().map(|&count| costs[count as usize]).collect()
    }

    pub(super) fn enqueue(
        &mut self,
        ensemble: Bytes,
        points: Range<usize>,
        watch: Option<Watch<'_>>,
    ) -> Result<(), Error> {
        check_length(
            "ensemble",
            ensemble.len() / self.precision.bytes(),
            self.size.values(),
        )?;
        super::Reason::check_points(&points, self.size.points)?;
        let Some(observations) = &self.observations else {
            return Ok(());
        };
        let (lists, plan, mut first) = (&observations.lists, &self.plan, points.start);
        let mut meter = Meter {
            watch,
            done: 0,
            total: points.len() as u64,
        };
        while first < points.end {
            let fitting = first..points.end.min(lists.end_of_room(first));
            let end = fitting
                .clone()
                .filter(|&point| lists.counts[point] > 0)
                .nth(plan.most_points)
                .unwrap_or(fitting.end);
            let counts = &lists.counts[first..end];
            let longest = counts.iter().copied().max().unwrap_or(0);
            if longest > 0 {
                let base = lists.prepare(&mut self.runner, first..end)?;
                let (blocks, run) = (
                    plan.blocks.min(counts.len()),
                    balance::Options::default().run(self.options.run.clone()),
                );
                let batch = match self.last.take().filter(|(last, _)| *last == (first..end)) {
                    Some((_, batch)) => batch,
                    None => self.queue.unrecorded(|| {
                        let costs = self.costs(counts, true);
                        Batch::new(&self.queue, &costs, blocks, self.options.policy, &run)
                    })?,
                };
                // Also a new one, since a replay of this launch finds it used.
                batch.rewind()?;
                let tasks_in_a_phase = plan.tasks_in_a_phase(longest);
                let job = AnalysisJob {
                    shape: plan.shape(blocks, batch.turns(), tasks_in_a_phase),
                    precision: self.precision,
                    plan,
                    size: self.size,
                    buffers: [&ensemble, &self.constants],
                    fault: &self.fault,
                    observations,
                    batch: &batch,
                    scalars: [base, first as u32, tasks_in_a_phase],
                };
                meter.done = (first - points.start) as u64;
                meter.enqueue(&mut self.runner, &job, counts.len() as u64)?;
                self.last = Some((first..end, batch));
            }
            first = end;
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<Report, Error> {
        // In this order, the two wait only once.
        let fault = self.fault.download();
        let outcome = (self.runner.finish()).and_then(|report| Ok((report, fault?[0])));
        if let Ok((report, NO_FAULT)) = outcome {
            return Ok(report);
        }
        self.fault.upload(&[NO_FAULT])?;
        let number = if self.precision == Kind::F32 {
            "f32"
        } else {
            "f64"
        };
        Err(Reason::IllConditioned {
            point: outcome?.1 as usize,
            number,
        }
        .into())
    }
}

impl Size {
    pub(super) fn values(self) -> usize {
        self.members
            .saturating_mul(self.layers)
            .saturating_mul(self.points)
    }

    pub(super) fn check(self) -> gridstep_core::Result<()> {
        check_range(
            "the number of members",
            self.members as u64,
            2..=MAX_MEMBERS as u64,
        )?;
        check_range(
            "the number of layers",
            self.layers as u64,
            1..=super::MAX_LAYERS as u64,
        )?;
        check_range(
            "the number of points",
            self.points as u64,
            0..=balance::MAX_COSTS as u64,
        )
    }
}

struct AnalysisJob<'a> {
    shape: Shape,
    precision: Kind,
    plan: &'a Plan,
    size: Size,
    buffers: [&'a Bytes; 2],
    fault: &'a DeviceBuffer<u32>,
    observations: &'a Observations,
    batch: &'a Batch,
    scalars: [u32; 3],
}

impl Job for AnalysisJob<'_> {
    type Program = Analysis;
    // SAFETY: the ensemble's length is checked, the host made the offsets from the counts for which
    // the lists have room, and what the lists name is clamped.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        self.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let Self {
            size,
            buffers: [ensemble, constants],
            observations,
            scalars: [base, first, tasks_in_a_phase],
            ..
        } = *self;
        ArgsLaunch::new(
            self.precision.device_type(),
            self.plan.layout.width,
            EnsembleLaunch::new(
                bind.output(ensemble),
                size.members as u32,
                size.layers as u32,
                size.points as u32,
            ),
            NearbyLaunch::new(
                bind.input(&observations.perturbations),
                bind.input(&observations.innovations),
                observations.count as u32,
                bind.input(&observations.lists.offsets),
                base,
                bind.input(&observations.lists.observations),
                bind.input(&observations.lists.distances),
            ),
            bind.input(constants),
            self.batch.args(bind),
            first,
            tasks_in_a_phase,
            bind.output(self.fault),
            self.plan.layout,
        )
    }
}
