//! A problem kept on the device, to be enqueued without allocating or waiting.

pub(super) mod divide;
pub(super) mod many;
mod table;

use super::plan::{Band, Plan, check_device};
use super::presolve::Reduced;
use super::{Options, Problem, Solution};
use gridstep_core::{Backend, Error, Report, Result, Runner};
use table::Table;

/// A problem with its plan and all its memory on the device.
///
/// It keeps the whole table of decisions, and so fails where that is over
/// [`Options::table_budget`]. [`solve_with`](super::solve_with) has no such limit.
pub struct Solver {
    problem: Problem,
    reduced: Reduced,
    table: AnyTable,
    cells: u64,
    runner: Runner,
}

enum AnyTable {
    Narrow(Table<u32>),
    Wide(Table<u64>),
}

impl Solver {
    /// Presolves and plans a problem, and allocates what it needs.
    pub fn new(backend: &impl Backend, problem: &Problem, options: &Options) -> Result<Self> {
        let queue = backend.queue();
        let limits = &queue.info().limits;
        let runner = Runner::new(queue, &options.run)?;
        let reduced = Reduced::of(problem, options)?;
        let open = &reduced.open;
        check_device(open, 2, queue.info())?;
        let band = Band::new(open, open.capacity);
        let plan = Plan::new(&band, limits, options.method);
        if plan.table_bytes() > options.budget(limits) {
            return Err(Error::OutOfMemory {
                what: "the knapsack's table of decisions",
                needed: plan.table_bytes().into(),
                available: options.budget(limits),
            });
        }
        let cells = plan.cells();
        let table = match open.wide {
            false => AnyTable::Narrow(Table::new(queue, &band, plan, true)?),
            true => AnyTable::Wide(Table::new(queue, &band, plan, true)?),
        };
        Ok(Self {
            problem: problem.clone(),
            reduced,
            table,
            cells,
            runner,
        })
    }

    /// Enqueues the whole solution, items included, and returns.
    pub fn enqueue(&mut self) -> Result<()> {
        match &mut self.table {
            AnyTable::Narrow(table) => table.enqueue(&mut self.runner),
            AnyTable::Wide(table) => table.enqueue(&mut self.runner),
        }
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.runner.finish()
    }

    /// Waits for what was enqueued or replayed since the last call, or else for a new run, and reads
    /// the result.
    pub fn solution(&mut self) -> Result<Solution> {
        if !self.runner.has_enqueued() {
            self.enqueue()?;
        }
        let found = match &self.table {
            AnyTable::Narrow(table) => table.download(&self.reduced.open),
            AnyTable::Wide(table) => table.download(&self.reduced.open),
        };
        let report = self.runner.finish()?;
        let (taken, optimum) = found?;
        self.reduced
            .solution(&self.problem, &taken, optimum, report)
    }

    /// How many cells a run computes. The table of decisions has a bit for each.
    pub fn cells(&self) -> u64 {
        self.cells
    }
}

impl std::fmt::Debug for Solver {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Solver");
        fields
            .field("open_items", &self.reduced.open.items.len())
            .field("cells", &self.cells);
        fields.finish_non_exhaustive()
    }
}
