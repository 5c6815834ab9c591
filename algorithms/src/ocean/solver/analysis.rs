//! The launches of an analysis.

use super::costs::Costs;
use super::lists::Lists;
use crate::balance::{self, Batch};
use crate::ocean::kernel::{Analysis, HostEnsemble, HostNearby, NO_FAULT};
use crate::ocean::{Options, Reason, Size, plan::Plan, reason::check_points};
use gridstep_blocks::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Queue, Report, Result, Runner};
use std::ops::Range;

/// The weights lose about the condition times epsilon, and this is the most that they may.
const WORST_LOSS: f64 = 0.03;

/// The filter without its type, so that rustc compiles the kernels here and not in each caller.
#[derive(Debug)]
pub(super) struct Untyped {
    pub(super) queue: Queue,
    pub(super) runner: Runner,
    pub(super) options: Options,
    pub(super) plan: Plan,
    pub(super) costs: Costs,
    pub(super) observations: Option<Observations>,
    /// The points of the last launch and their order, for another ensemble with the same observations.
    pub(super) last: Option<(Range<usize>, Batch)>,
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

impl Untyped {
    pub(super) fn new(
        queue: &Queue,
        size: Size,
        precision: Kind,
        options: &Options,
    ) -> Result<Self> {
        size.check()?;
        let inflation = options.inflation;
        if !(1e-6..=1e6).contains(&inflation) {
            return Err(Reason::BadInflation { inflation }.into());
        }
        precision.check_support(queue.info(), "an analysis")?;
        let (epsilon, largest) = match precision {
            Kind::F32 => (f32::EPSILON.into(), f32::MAX.into()),
            _ => (f64::EPSILON, f64::MAX),
        };
        let (tolerance, worst_condition) = (4.0 * epsilon, WORST_LOSS / epsilon);
        let constants = [inflation.sqrt(), tolerance, worst_condition, largest];
        let plan = Plan::new(&queue.info().limits, options, size, precision);
        Ok(Self {
            queue: queue.clone(),
            runner: Runner::new(queue, &options.run)?,
            options: options.clone(),
            plan,
            costs: Costs::new(plan.layout.side, size.layers),
            observations: None,
            last: None,
            constants: precision.upload(queue, &constants)?,
            fault: queue.upload(&[NO_FAULT])?,
        })
    }

    /// The ensemble must be of the plan's size.
    pub(super) fn enqueue(&mut self, ensemble: &mut Bytes, points: Range<usize>) -> Result<()> {
        let (plan, size) = (&self.plan, self.plan.size);
        check_points(&points, size.points)?;
        let Some(observations) = &mut self.observations else {
            return Ok(());
        };
        let (lists, mut end) = (&mut observations.lists, points.start);
        let mut meter = Meter::new(points.len() as u64);
        while end < points.end {
            let own = lists.next_launch(end..points.end, plan.most_points);
            end = own.end;
            let longest = lists.counts[own.clone()].iter().copied().max();
            let Some(longest @ 1..) = longest else {
                meter.skip(own.len() as u64);
                continue;
            };
            let base = lists.prepare(&mut self.runner, plan, own.clone())?;
            let blocks = plan.blocks.min(own.len());
            let batch = match self.last.take().filter(|(last, _)| *last == own) {
                Some((_, batch)) => batch,
                None => self.queue.unrecorded(|| {
                    let costs = self.costs.modelled(&lists.counts[own.clone()], true);
                    let run = balance::Options::default().run(self.options.run.clone());
                    Batch::new(&self.queue, &costs, blocks, self.options.policy, &run)
                })?,
            };
            // A new batch is rewound too, since a replay of this launch would find it used up.
            batch.rewind()?;
            let tasks_in_a_phase = plan.tasks_in_a_phase(longest);
            let job = Analysis {
                real: plan.precision.device_type(),
                width: plan.layout.width,
                ensemble: HostEnsemble {
                    values: ensemble,
                    members: size.members,
                    layers: size.layers,
                    points: size.points,
                },
                nearby: HostNearby {
                    perturbations: &observations.perturbations,
                    innovations: &observations.innovations,
                    count: observations.count as u32,
                    offsets: &lists.offsets,
                    base,
                    observations: &lists.observations,
                    distances: &lists.distances,
                },
                constants: &self.constants,
                tasks: &batch,
                first: own.start as u32,
                tasks_in_a_phase,
                fault: &mut self.fault,
                layout: plan.layout,
                shape: plan.shape(blocks, batch.turns(), tasks_in_a_phase),
            };
            meter.part(own.len() as u64, || self.runner.enqueue(&job))?;
            self.last = Some((own, batch));
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<Report> {
        // In this order, the two wait only once.
        let fault = self.fault.download();
        let outcome = (self.runner.finish()).and_then(|report| Ok((report, fault?[0])));
        if let Ok((report, NO_FAULT)) = outcome {
            return Ok(report);
        }
        self.fault.upload(&[NO_FAULT])?;
        let (point, number) = (outcome?.1 as usize, self.plan.precision.name());
        Err(Reason::IllConditioned { point, number }.into())
    }
}
