//! The launches of an analysis.

use super::costs::Costs;
use super::levels::LevelTable;
use super::observations::Observations;
use crate::balance::{self, Batch, Policy};
use crate::ocean::kernel::order::{CLASSES, Order};
use crate::ocean::kernel::{
    Analysis, DEFERS, FAILS, HostConditions, HostEnsemble, HostNearby, NO_FAULT, RESUMES,
};
use crate::ocean::{Options, Reason, Size, plan::Plan, reason::check_points};
use gridstep_blocks::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Queue, Report, Result, Runner, Shape};
use std::ops::Range;

/// The weights lose about the condition times epsilon. This is the most that they may, and the most in `f32` where
/// the device has `f64`.
const WORST_LOSS: f64 = 0.03;
const WORST_SINGLE_LOSS: f64 = 1e-3;
/// The search adds up a condition in another order than the analysis does.
const MARGIN: f64 = 0.99;

/// The filter without its type, so that rustc compiles the kernels here and not in each caller.
#[derive(Debug)]
pub(super) struct Untyped {
    pub(super) queue: Queue,
    pub(super) runner: Runner,
    pub(super) options: Options,
    pub(super) plan: Plan,
    pub(super) costs: Costs,
    pub(super) observations: Option<Observations>,
    pub(super) last: Option<Launch>,
    levels: LevelTable,
    constants: Bytes,
    /// The plan and the constants in `f64`, for an ensemble in `f32` on a device that has both.
    doubles: Option<(Plan, Bytes)>,
    fault: DeviceBuffer<u32>,
}

/// The points of a launch and their order, which another ensemble with the same observations takes too.
#[derive(Debug)]
pub(super) struct Launch {
    points: Range<usize>,
    batch: Batch,
    marks: DeviceBuffer<u32>,
}

impl Untyped {
    /// With `depths`, those of the layers, the options have a vertical radius.
    pub(super) fn new(
        queue: &Queue,
        size: Size,
        precision: Kind,
        depths: Option<&[f64]>,
        options: &Options,
    ) -> Result<Self> {
        size.check()?;
        options.check()?;
        precision.check_support(queue.info(), "an analysis")?;
        let (limits, vertical) = (&queue.info().limits, depths.zip(options.vertical_radius_m));
        let levels = match (vertical, options.vertical_radius_m) {
            (Some((depths, radius)), _) => LevelTable::new(queue, precision, size, depths, radius)?,
            (None, Some(_)) => return Err(Reason::NoDepth { layer: 0 }.into()),
            (None, None) => LevelTable::shared(queue, precision, size)?,
        };
        let plan_in = |own| {
            Plan::new(
                limits,
                options,
                size,
                own,
                vertical.map(|_| levels.starts.len() - 1),
            )
        };
        let constants_in = |own: Kind, loss: f64| {
            let (root, epsilon) = (options.inflation.sqrt(), epsilon_of(own));
            own.upload(
                queue,
                &[
                    root,
                    4.0 * epsilon,
                    loss / epsilon,
                    largest_of(precision),
                    options.relaxation,
                ],
            )
        };
        let (plan, doubles) = (plan_in(precision), plan_in(Kind::F64));
        let has_doubles = precision == Kind::F32
            && limits.float64
            && doubles.layout.local_bytes(8) <= limits.local_bytes;
        Ok(Self {
            queue: queue.clone(),
            runner: Runner::new(queue, &options.run)?,
            options: options.clone(),
            plan,
            costs: Costs::new(plan.layout.side, size.layers, plan.levels),
            observations: None,
            last: None,
            constants: constants_in(
                precision,
                if has_doubles {
                    WORST_SINGLE_LOSS
                } else {
                    WORST_LOSS
                },
            )?,
            doubles: match has_doubles {
                true => Some((doubles, constants_in(Kind::F64, WORST_LOSS)?)),
                false => None,
            },
            levels,
            fault: queue.upload(&[NO_FAULT])?,
        })
    }

    pub(super) fn largest(&self) -> f64 {
        largest_of(self.plan.precision)
    }

    /// The sum of weighted strengths from which a point may need `f64`.
    pub(super) fn strong(&self) -> f64 {
        MARGIN * WORST_SINGLE_LOSS / epsilon_of(Kind::F32)
    }

    /// The ensemble must be of the plan's size.
    pub(super) fn enqueue(&mut self, ensemble: &mut Bytes, points: Range<usize>) -> Result<()> {
        check_points(&points, self.plan.size.points)?;
        let Some(mut observations) = self.observations.take() else {
            return Ok(());
        };
        let (mut meter, mut end, mut outcome) =
            (Meter::new(points.len() as u64), points.start, Ok(()));
        while end < points.end && outcome.is_ok() {
            let own = observations
                .lists
                .next_launch(end..points.end, self.plan.most_points);
            end = own.end;
            outcome = meter.part(own.len() as u64, || {
                self.launch(ensemble, &mut observations, own)
            });
        }
        self.observations = Some(observations);
        outcome
    }

    fn launch(
        &mut self,
        ensemble: &mut Bytes,
        observations: &mut Observations,
        points: Range<usize>,
    ) -> Result<()> {
        let (size, levels, at_once) = (self.plan.size, self.plan.levels, self.plan.levels_at_once);
        if observations.lists.entries(&points) == 0 {
            return Ok(());
        }
        let base = observations.lists.prepare(
            &self.queue,
            &mut self.runner,
            &self.plan,
            points.clone(),
        )?;
        let passes = match &self.doubles {
            Some((plan, constants)) if observations.lists.has_strong_point => {
                vec![
                    (&self.plan, &self.constants, DEFERS),
                    (plan, constants, RESUMES),
                ]
            }
            _ => vec![(&self.plan, &self.constants, FAILS)],
        };
        let (mut meter, blocks) = (
            Meter::new((passes.len() * levels) as u64),
            self.plan.blocks.min(points.len()),
        );
        let mut launch = match self.last.take().filter(|last| last.points == points) {
            Some(last) => last,
            None => self.queue.unrecorded(|| {
                let batch = self.batch_of(observations, points.clone(), blocks)?;
                let marks = self.queue.allocate(if passes.len() > 1 {
                    points.len() * at_once
                } else {
                    1
                })?;
                Result::Ok(Launch {
                    points: points.clone(),
                    batch,
                    marks,
                })
            })?,
        };
        for first_level in (0..levels).step_by(at_once) {
            for &(plan, constants, role) in &passes {
                // A new batch is rewound too, since a replay of this launch would find it used up.
                launch.batch.rewind()?;
                let tasks_in_a_phase = plan.tasks_in_a_phase(observations.lists.longest);
                let job = Analysis {
                    real: plan.precision.device_type(),
                    value: self.plan.precision.device_type(),
                    width: plan.layout.width,
                    ensemble: HostEnsemble {
                        values: ensemble,
                        members: size.members,
                        layers: size.layers,
                        points: size.points,
                        by_level: &self.levels.by_level,
                        level_starts: &self.levels.starts,
                        depths: &self.levels.depths,
                        has_depths_by_point: self.levels.has_depths_by_point,
                    },
                    nearby: HostNearby {
                        perturbations: &observations.perturbations,
                        innovations: &observations.innovations,
                        depths: &observations.depths,
                        count: observations.count as u32,
                        offsets: &observations.lists.offsets,
                        base,
                        observations: &observations.lists.observations,
                        distances: &observations.lists.distances,
                    },
                    constants,
                    tasks: &launch.batch,
                    first: points.start as u32,
                    tasks_in_a_phase,
                    first_level,
                    levels: at_once,
                    conditions: HostConditions {
                        fault: &mut self.fault,
                        marks: &mut launch.marks,
                        role,
                    },
                    layout: plan.layout,
                    shape: plan.shape(blocks, launch.batch.turns(), tasks_in_a_phase),
                };
                meter.part(at_once as u64, || self.runner.enqueue(&job))?;
            }
        }
        self.last = Some(launch);
        Ok(())
    }

    /// Some of the points have observations.
    fn batch_of(
        &self,
        observations: &Observations,
        points: Range<usize>,
        blocks: usize,
    ) -> Result<Batch> {
        let (queue, counts) = (&self.queue, &observations.lists.counts[points.clone()]);
        if self.options.policy != Policy::Queue {
            let run = balance::Options::default().run(self.options.run.clone());
            return Batch::new(
                queue,
                &self.costs.modelled(counts, true),
                blocks,
                self.options.policy,
                &run,
            );
        }
        let mut cursors = [0; CLASSES + 2];
        (counts.iter()).for_each(|own| cursors[own.leading_zeros() as usize + 1] += 1);
        (0..CLASSES).for_each(|class| cursors[class + 1] += cursors[class]);
        let mut tasks = queue.allocate(cursors[CLASSES] as usize)?;
        let job = Order {
            offsets: &observations.lists.offsets,
            first: points.start,
            points: points.len(),
            cursors: &mut queue.upload(&cursors)?,
            tasks: &mut tasks,
            shape: Shape::covering(queue, points.len(), 1),
        };
        // The filter's own runner may be recording.
        let mut runner = Runner::new(queue, &self.options.run)?;
        runner.enqueue(&job)?;
        runner.finish()?;
        Batch::in_order(queue, tasks, blocks)
    }

    pub(super) fn finish(&mut self) -> Result<Report> {
        // In this order, the two wait only once.
        let fault = self.fault.download();
        let outcome = (self.runner.finish()).and_then(|report| Ok((report, fault?[0])));
        if let Ok((report, NO_FAULT)) = outcome {
            return Ok(report);
        }
        self.fault.upload(&[NO_FAULT])?;
        let finest = self.doubles.as_ref().map_or(&self.plan, |own| &own.0);
        let (point, number) = (outcome?.1 as usize, finest.precision.name());
        Err(Reason::IllConditioned { point, number }.into())
    }
}

fn epsilon_of(precision: Kind) -> f64 {
    if precision == Kind::F32 {
        f32::EPSILON.into()
    } else {
        f64::EPSILON
    }
}

fn largest_of(precision: Kind) -> f64 {
    if precision == Kind::F32 {
        f32::MAX.into()
    } else {
        f64::MAX
    }
}
