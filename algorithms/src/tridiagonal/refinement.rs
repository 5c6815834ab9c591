//! Solves in f32, again and again on the residual, until the result is as good as f64's.

use super::element::{Precision, Storage};
use super::kernel::PLANNED;
use super::kernel::refine::{ArgsLaunch, DELIVER, FLAGS, Refine};
use super::plan::{Group, Plan, fastest_stable};
use super::stage::{Call, Duty, Stage};
use super::view::Placed;
use super::{Batch, Error, Options};
use cubecl::ir::FloatKind;
use gridstep_core::{Backend, Binder, Bounds, Buffer, DeviceBuffer, Job, Queue, Runner, Shape};

const MAX_ROUNDS: u64 = 100;
const LANES: u32 = 256;
/// Rows for each lane where a driver limits its loops.
const BOUNDED_ROWS: usize = 64;

#[derive(Debug)]
pub(super) struct Refinement {
    rounds: u32,
    /// For each group, the stable method in f64, for what does not converge.
    repairs: Vec<(Stage, Shape)>,
    sum: Storage,
    correction: Storage,
    flags: DeviceBuffer<u32>,
}

impl Refinement {
    pub(super) fn new(
        queue: &Queue,
        batch: &Batch,
        plan: &Plan,
        options: &Options,
    ) -> Result<Self, Error> {
        gridstep_core::check_range(
            "the rounds of refinement",
            options.refinements.into(),
            0..=MAX_ROUNDS,
        )?;
        let limits = &queue.info().limits;
        let mut repairs = Vec::new();
        for part in &plan.parts {
            let group = Group {
                precision: Precision::of(FloatKind::F64),
                ..part.group.clone()
            };
            let rows = group.systems * group.rows;
            gridstep_core::check_range("the rows to refine", rows as u64, 0..=super::MAX_ROWS)?;
            let lanes = LANES.min(limits.max_lanes);
            let blocks = match (limits.loop_turns, options.run.forced_way()) {
                (Some(_), _) => rows.div_ceil(lanes as usize * BOUNDED_ROWS) as u32,
                (None, Some(_)) => limits.multiprocessors,
                (None, None) => limits.max_present.min(4 * limits.multiprocessors),
            };
            let shape = Shape::new(
                blocks.min(rows.div_ceil(lanes as usize) as u32),
                lanes,
                DELIVER,
            );
            let scheme = fastest_stable(&group, limits, options)?;
            let stage = Stage::new(queue, &group, scheme, Duty::Repair, options)?;
            repairs.push((stage, shape.with_work(rows as u64)));
        }
        let packed = || Storage::allocate(queue, FloatKind::F64, batch.elements());
        Ok(Self {
            rounds: options.refinements,
            repairs,
            sum: packed()?,
            correction: packed()?,
            flags: queue.allocate(batch.systems() * FLAGS)?,
        })
    }

    /// `stages` solve in f32.
    pub(super) fn enqueue(
        &self,
        runner: &mut Runner,
        stages: &[Stage],
        call: &Call,
    ) -> gridstep_core::Result<()> {
        let correction = Placed::packed(&self.correction, call.batch);
        for round in 0..=self.rounds {
            let in_single = Call {
                rhs: (round == 0).then(|| call.rhs.unwrap_or(call.x)),
                x: correction,
                spare: None,
                ..*call
            };
            stages
                .iter()
                .try_for_each(|stage| stage.enqueue(runner, &in_single))?;
            for (stage, shape) in &self.repairs {
                runner.enqueue(&RefineJob {
                    refinement: self,
                    stage,
                    shape: *shape,
                    call,
                    round,
                })?;
            }
        }
        (self.repairs.iter()).try_for_each(|(stage, _)| stage.enqueue(runner, call))
    }

    pub(super) fn needs_spare(&self) -> bool {
        self.repairs.iter().any(|(stage, _)| stage.needs_spare())
    }

    pub(super) fn bytes(&self) -> usize {
        let stages: usize = self.repairs.iter().map(|(stage, _)| stage.bytes()).sum();
        stages + 2 * self.sum.len() * size_of::<f64>() + self.flags.len() * size_of::<u32>()
    }
}

struct RefineJob<'a> {
    refinement: &'a Refinement,
    stage: &'a Stage,
    shape: Shape,
    call: &'a Call<'a>,
    round: u32,
}

impl Job for RefineJob<'_> {
    type Program = Refine;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let mut shape = self.shape;
        shape.phases += u32::from(self.round == self.refinement.rounds);
        shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let packed = self.call.batch.packed();
        ArgsLaunch::new(
            self.stage.data(self.call, true, bind),
            self.refinement.sum.output(bind),
            self.refinement.correction.output(bind),
            bind.output(&self.refinement.flags),
            packed.row as u32,
            packed.outer as u32,
            packed.inner as u32,
            (self.round == 0).into(),
        )
    }
}
