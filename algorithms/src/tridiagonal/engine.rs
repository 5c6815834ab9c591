//! What a [`Solver`](super::Solver) and [`Factors`](super::Factors) are, without their element type.

use super::element::{Precision, Storage};
use super::kernel::data::ALARM_WORDS;
use super::kernel::tape::Mode;
use super::kernel::verdict::SOLVED;
use super::plan::Plan;
use super::refinement::Refinement;
use super::stage::{Call, Duty, Stage};
use super::view::{Array, Placed};
use super::{Batch, Error, Method, Options, Outcome, Outcomes};
use crate::tridiagonal::Reason;
use cubecl::ir::FloatKind;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Runner};

#[derive(Debug)]
pub(super) struct Engine {
    pub(super) batch: Batch,
    pub(super) plan: Plan,
    pub(super) stages: Vec<Stage>,
    pub(super) statuses: DeviceBuffer<u32>,
    pub(super) runner: Runner,
    refinement: Option<Refinement>,
    queue: Queue,
    stored: FloatKind,
    /// Made at the first solve in place that needs it.
    spare: Option<Storage>,
    /// The calls so far.
    calls: u64,
}

/// The arrays of a call, before they are checked.
#[derive(Clone, Copy)]
pub(super) struct Arrays<'a> {
    pub(super) bands: [&'a Array; 3],
    /// `None` if it is in `x`.
    pub(super) rhs: Option<&'a Array>,
    pub(super) x: &'a Array,
    pub(super) mode: Mode,
}

impl Engine {
    /// An engine that solves.
    pub(super) fn new(
        queue: &Queue,
        stored: FloatKind,
        batch: &Batch,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut engine = Self::idle(queue, Method::ALL, stored, batch, options)?;
        for part in &engine.plan.parts {
            let stage = |scheme, duty| Stage::new(queue, &part.group, scheme, duty, options);
            engine.stages.push(stage(part.scheme(), Duty::Solve)?);
            if options.fallback && part.scheme().method != Method::Stable {
                engine.stages.push(stage(part.stable, Duty::Repair)?);
            }
        }
        if options.refinements > 0 {
            engine.refinement = Some(Refinement::new(queue, batch, &engine.plan, options)?);
        }
        Ok(engine)
    }

    /// An engine with a plan, and no stages yet.
    pub(super) fn idle(
        queue: &Queue,
        methods: &[Method],
        stored: FloatKind,
        batch: &Batch,
        options: &Options,
    ) -> Result<Self, Error> {
        Precision::of(stored).check(queue.info())?;
        let plan = Plan::among(methods, stored, batch, &queue.info().limits, options)?;
        // A system of no rows is in no group, and counts as solved.
        let statuses = queue.allocate(ALARM_WORDS + batch.systems())?;
        statuses.upload(&vec![SOLVED; statuses.len()])?;
        Ok(Self {
            batch: batch.clone(),
            plan,
            stages: Vec::new(),
            statuses,
            runner: Runner::new(queue, &options.run)?,
            refinement: None,
            queue: queue.clone(),
            stored,
            spare: None,
            calls: 0,
        })
    }

    pub(super) fn enqueue(&mut self, arrays: Arrays) -> Result<(), Error> {
        if let Some(call) = checked(&self.batch, &self.statuses, arrays, self.calls)? {
            let needs_spare = match &self.refinement {
                Some(refinement) => refinement.needs_spare(),
                None => self.stages.iter().any(Stage::needs_spare),
            };
            if needs_spare && call.rhs.is_none() && call.mode == Mode::Off && self.spare.is_none() {
                let len = self.batch.elements();
                self.spare = Some(Storage::allocate(&self.queue, self.stored, len)?);
            }
            let call = Call {
                spare: (self.spare.as_ref()).map(|spare| Placed::packed(spare, &self.batch)),
                ..call
            };
            match &self.refinement {
                Some(refinement) => refinement.enqueue(&mut self.runner, &self.stages, &call)?,
                None => (self.stages.iter())
                    .try_for_each(|stage| stage.enqueue(&mut self.runner, &call))?,
            }
        }
        self.calls += 1;
        Ok(())
    }

    pub(super) fn outcomes(&mut self) -> Result<Outcomes, Error> {
        if self.calls == 0 {
            return Err(Reason::NotStarted.into());
        }
        let report = self.runner.finish()?;
        let mut methods = vec![Method::Stable; self.batch.systems()];
        for part in &self.plan.parts {
            let method = part.scheme().method;
            match &part.group.members[..] {
                [] => methods.fill(method),
                members => (members.iter()).for_each(|member| methods[member[0] as usize] = method),
            }
        }
        let words = self.statuses.download()?.into_iter().skip(ALARM_WORDS);
        Ok(Outcomes {
            systems: words
                .zip(methods)
                .map(|(word, method)| Outcome::of(word, method))
                .collect(),
            report,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        let stages: usize = self.stages.iter().map(Stage::bytes).sum();
        let refinement = self.refinement.as_ref().map_or(0, Refinement::bytes);
        let spare =
            self.spare.as_ref().map_or(0, Storage::len) * Precision::of(self.stored).stored_bytes();
        stages + refinement + spare + self.statuses.len() * size_of::<u32>()
    }
}

/// `None` if there is nothing to solve.
pub(super) fn checked<'a>(
    batch: &'a Batch,
    statuses: &'a DeviceBuffer<u32>,
    arrays: Arrays<'a>,
    earlier_calls: u64,
) -> Result<Option<Call<'a>>, Error> {
    if batch.elements() == 0 {
        return Ok(None);
    }
    let [lower, diag, upper] = arrays.bands;
    Ok(Some(Call {
        batch,
        bands: [
            lower.place(batch, "lower")?,
            diag.place(batch, "diag")?,
            upper.place(batch, "upper")?,
        ],
        rhs: arrays.rhs.map(|rhs| rhs.place(batch, "rhs")).transpose()?,
        x: match arrays.mode {
            Mode::Record => arrays.x.place(batch, "x")?,
            _ => arrays.x.place_output(batch)?,
        },
        spare: None,
        statuses,
        mode: arrays.mode,
        number: (earlier_calls + 1) as u32,
    }))
}
