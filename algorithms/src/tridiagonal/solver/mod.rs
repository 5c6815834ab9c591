//! A plan with its memory on the device, to be enqueued without allocating or waiting.

mod attempts;
mod codes;
mod factors;
mod operands;
mod pass;
mod refinement;
mod segments;
mod slabs;

pub use factors::Factors;
pub use slabs::{Expense, SlabSolver};

use super::element::Precision;
use super::kernel::factors::Mode;
use super::kernel::status::SOLVED;
use super::kernel::systems::PENDING_WORDS;
use super::plan::Role;
use super::policy::POLICY;
use super::view::{Array, Placed};
use super::{Batch, Matrix, Method, Options, Outcome, Outcomes, Plan, Reason, Status, View};
use gridstep_blocks::Bytes;
use gridstep_core::element::Entry;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Report, Result, Runner};
use operands::Operands;
use pass::{Pass, enqueue_all, enqueue_needed};
use refinement::Refinement;
use std::marker::PhantomData;

/// Solves batches of one shape, on device buffers.
///
/// The `x` of a system that fails is unspecified. Downloading `x` checks that the device ran
/// correctly, but only [`outcomes`](Self::outcomes) tells which systems were solved.
#[derive(Debug)]
pub struct Solver<T> {
    untyped: Untyped,
    element: PhantomData<T>,
}

impl<T: Entry> Solver<T> {
    /// Plans a batch, and allocates what it needs.
    pub fn new(backend: &impl Backend, batch: &Batch, options: &Options) -> Result<Self> {
        Ok(Self {
            untyped: Untyped::new(backend.queue(), Precision::of::<T>(), batch, options)?,
            element: PhantomData,
        })
    }

    /// Lets each solve wait for the device, where that can spare it work. The CPU then neither compiles nor
    /// launches the stable method unless a system needs it. Such a solve cannot be recorded.
    #[must_use]
    pub fn allowed_to_wait(mut self) -> Self {
        self.untyped.defers_repair = POLICY.of(&self.untyped.queue.info().limits).defers_repair;
        self
    }

    /// Enqueues a solve, and returns. Only `x` is written, and it must have a buffer, or a slice of
    /// one, to itself.
    pub fn enqueue(&mut self, matrix: &Matrix<T>, rhs: &View<T>, x: &View<T>) -> Result<()> {
        self.untyped
            .enqueue(matrix.arrays(), Some(&rhs.array), &x.array, Mode::Off)
    }

    /// As [`enqueue`](Self::enqueue), with the solution in place of the right-hand side. If the
    /// stable method needs several tiles for a system, the first call allocates a word for each row.
    pub fn enqueue_in_place(&mut self, matrix: &Matrix<T>, rhs: &View<T>) -> Result<()> {
        self.untyped
            .enqueue(matrix.arrays(), None, &rhs.array, Mode::Off)
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.runner.finish()
    }

    /// Waits for all that was enqueued, and reads what became of each system in the last solve.
    pub fn outcomes(&mut self) -> Result<Outcomes> {
        self.untyped.outcomes()
    }

    /// Enqueues a copy of the last solve's statuses to a buffer with an element for each system: 0 where it is
    /// solved, 1 where it is ill conditioned, and 2 where it has failed. The first call allocates a few words.
    pub fn enqueue_statuses(&mut self, statuses: &impl Buffer<u32>) -> Result<()> {
        self.untyped.enqueue_codes(statuses.device_buffer())
    }

    /// Waits for all that was enqueued, and reads the worst status of the last
    /// [`enqueue_statuses`](Self::enqueue_statuses). For many systems that is far quicker than [`outcomes`](Self::outcomes).
    pub fn worst_status(&mut self) -> Result<Status> {
        self.untyped.worst_status()
    }

    /// Which method it uses, and why.
    pub fn plan(&self) -> &Plan {
        &self.untyped.plan
    }

    /// The device memory that it has allocated for scratch and statuses.
    pub fn device_bytes(&self) -> usize {
        self.untyped.bytes()
    }
}

/// A [`Solver`] or [`Factors`] without its element type, so that rustc compiles the kernels here and not in
/// each caller.
#[derive(Debug)]
struct Untyped {
    batch: Batch,
    plan: Plan,
    passes: Vec<Pass>,
    refinement: Option<Refinement>,
    statuses: DeviceBuffer<u32>,
    /// The worst status that each block of the last `enqueue_statuses` saw.
    worst: Option<DeviceBuffer<u32>>,
    /// Made at the first solve in place that needs it.
    spare: Option<Bytes>,
    precision: Precision,
    defers_repair: bool,
    /// The solves so far.
    solves: u64,
    queue: Queue,
    runner: Runner,
}

impl Untyped {
    fn new(queue: &Queue, precision: Precision, batch: &Batch, options: &Options) -> Result<Self> {
        let mut solver = Self::planned(queue, Method::ALL, precision, batch, options)?;
        solver.add_passes(options)?;
        if options.refinements > 0 {
            solver.refinement = Some(Refinement::new(queue, batch, &solver.plan, options)?);
        }
        Ok(solver)
    }

    fn add_passes(&mut self, options: &Options) -> Result<()> {
        for part in &self.plan.parts {
            let pass = |config, role| Pass::new(&self.queue, &part.group, config, role, options);
            self.passes.push(pass(part.config(), Role::Solve)?);
            if options.fallback && part.config().method != Method::Stable {
                self.passes.push(pass(part.stable, Role::Repair)?);
            }
        }
        Ok(())
    }

    /// With a plan, and no passes yet.
    fn planned(
        queue: &Queue,
        methods: &[Method],
        precision: Precision,
        batch: &Batch,
        options: &Options,
    ) -> Result<Self> {
        precision.check(queue.info())?;
        let plan = Plan::among(methods, precision, batch, &queue.info().limits, options)?;
        Self::with_plan(queue, plan, precision, batch, options)
    }

    fn with_plan(
        queue: &Queue,
        plan: Plan,
        precision: Precision,
        batch: &Batch,
        options: &Options,
    ) -> Result<Self> {
        // A system of no rows is in no group, and counts as solved.
        let statuses = queue.allocate(PENDING_WORDS + batch.systems())?;
        statuses.upload(&vec![SOLVED; statuses.len()])?;
        Ok(Self {
            batch: batch.clone(),
            plan,
            passes: Vec::new(),
            refinement: None,
            statuses,
            worst: None,
            spare: None,
            precision,
            defers_repair: false,
            solves: 0,
            queue: queue.clone(),
            runner: Runner::new(queue, &options.run)?,
        })
    }

    /// Without `rhs`, the right-hand side is in `x`.
    fn enqueue(
        &mut self,
        bands: [&Array; 3],
        rhs: Option<&Array>,
        x: &Array,
        mode: Mode,
    ) -> Result<()> {
        let batch = &self.batch;
        if batch.elements() > 0 {
            let mut operands = Operands::new(batch, bands, rhs, x, &self.statuses, mode)?;
            let last = (self.refinement.as_ref()).map_or(&self.passes, |own| &own.repairs);
            let needs_spare = last.iter().any(|pass| pass.plan.needs_spare());
            if needs_spare && rhs.is_none() && mode == Mode::Off && self.spare.is_none() {
                self.spare = Some(self.precision.allocate(&self.queue, batch.elements())?);
            }
            operands.spare = (self.spare.as_ref()).map(|own| Placed::packed(own, batch));
            operands.number = (self.solves + 1) as u32;
            match &mut self.refinement {
                Some(refinement) => {
                    refinement.enqueue(&self.passes, &mut self.runner, &operands)?
                }
                None if self.defers_repair => {
                    enqueue_needed(&self.passes, &mut self.runner, &operands)?
                }
                None => enqueue_all(&self.passes, &mut self.runner, &operands)?,
            }
        }
        self.solves += 1;
        Ok(())
    }

    fn outcomes(&mut self) -> Result<Outcomes> {
        if self.solves == 0 {
            return Err(Reason::NotStarted.into());
        }
        let words = self.statuses.start_download();
        let report = self.runner.finish()?;
        let mut methods = vec![Method::Stable; self.batch.systems()];
        for part in &self.plan.parts {
            let method = part.config().method;
            match &part.group.members[..] {
                [] => methods.fill(method),
                members => (members.iter()).for_each(|member| methods[member[0] as usize] = method),
            }
        }
        let words = words?.wait()?.into_iter().skip(PENDING_WORDS);
        let systems = words.zip(methods).map(|(word, own)| Outcome::of(word, own));
        Ok(Outcomes {
            systems: systems.collect(),
            report,
        })
    }

    fn bytes(&self) -> usize {
        let passes: usize = self.passes.iter().map(|pass| pass.bytes).sum();
        let refinement = self.refinement.as_ref().map_or(0, |own| own.bytes);
        let spare = self.spare.as_ref().map_or(0, Buffer::len);
        passes + refinement + spare + self.statuses.len() * size_of::<u32>()
    }
}
