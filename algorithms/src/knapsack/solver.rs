//! A problem kept on the device, to be enqueued without allocating or waiting.

use super::fill::{Fill, check_device};
use super::plan::{Band, Plan};
use super::presolve::{Item, Reduced, assemble, flagged};
use super::{Error, Options, Problem, Solution};
use crate::meter::Meter;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Runner};

/// A problem with its plan and all its memory on the device.
///
/// It keeps the whole table of decisions, and so fails where that is over
/// [`Options::table_budget`]. [`solve_with`](super::solve_with) has no such limit.
pub struct Solver {
    problem: Problem,
    fixed: Vec<Item>,
    open: Vec<Item>,
    fill: AnyFill,
    cells: u64,
    runner: Runner,
}

enum AnyFill {
    Narrow(Fill<u32>),
    Wide(Fill<u64>),
}

impl Solver {
    /// Presolves and plans a problem, and allocates what it needs.
    pub fn new(
        backend: &impl Backend,
        problem: &Problem,
        options: &Options,
    ) -> Result<Self, Error> {
        let queue = backend.queue();
        let limits = &queue.info().limits;
        let runner = Runner::new(queue, &options.run)?;
        let Reduced { fixed, open, .. } = Reduced::of(problem, options)?;
        check_device(queue, &open, 2)?;
        let band = Band::new(&open, open.capacity);
        let plan = Plan::new(&band, limits, options.method);
        if plan.table_bytes() > options.budget(limits) {
            return Err(gridstep_core::Error::OutOfMemory {
                what: "the knapsack's table of decisions",
                needed: plan.table_bytes().into(),
                available: options.budget(limits),
            });
        }
        let fill = match open.wide {
            false => AnyFill::Narrow(Fill::new(queue, &band, &plan, true)?),
            true => AnyFill::Wide(Fill::new(queue, &band, &plan, true)?),
        };
        Ok(Self {
            problem: problem.clone(),
            fixed,
            open: open.items,
            fill,
            cells: plan.cells(),
            runner,
        })
    }

    /// Enqueues the whole solution, items included, and returns.
    pub fn enqueue(&mut self) -> Result<(), Error> {
        self.fill.enqueue(&mut self.runner)
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<gridstep_core::Report, Error> {
        self.runner.finish()
    }

    /// Waits for what was enqueued or replayed since the last call, or else for a new run, and reads
    /// the result.
    pub fn solution(&mut self) -> Result<Solution, Error> {
        if !self.runner.has_enqueued() {
            self.enqueue()?;
        }
        let (flags, optimum) = self.fill.result();
        let report = self.runner.finish()?;
        let taken = flagged(&self.open, &flags.download()?);
        assemble(&self.problem, &self.fixed, &taken, optimum?, report)
    }

    /// How many cells a run computes. The table of decisions has a bit for each.
    pub fn cells(&self) -> u64 {
        self.cells
    }
}

impl AnyFill {
    fn enqueue(&self, runner: &mut Runner) -> gridstep_core::Result<()> {
        match self {
            Self::Narrow(fill) => fill.enqueue(runner, &mut Meter::new(None)),
            Self::Wide(fill) => fill.enqueue(runner, &mut Meter::new(None)),
        }
    }

    fn result(&self) -> (&DeviceBuffer<u32>, gridstep_core::Result<u64>) {
        match self {
            Self::Narrow(fill) => (fill.taken(), fill.optimum()),
            Self::Wide(fill) => (fill.taken(), fill.optimum()),
        }
    }
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Solver");
        fields
            .field("open_items", &self.open.len())
            .field("cells", &self.cells);
        fields.finish_non_exhaustive()
    }
}
