//! What a caller may ask of the solver.

use gridstep_core::Limits;

/// How to solve. No option changes the optimum.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(super) run: gridstep_core::Options,
    pub(super) presolve: bool,
    pub(super) method: Option<Method>,
    table_budget: Option<u64>,
}

/// How items are applied to the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// 32 items in a phase, with the row on chip, and each block passing its edge to the next.
    /// Items heavier than a block's share of the row are swept all the same.
    Pipeline,
    /// One item in a phase, through device memory. It takes any weight.
    Sweep,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            run: gridstep_core::Options::default(),
            presolve: true,
            method: None,
            table_budget: None,
        }
    }
}

impl Options {
    /// How the device's programs run.
    pub fn run(mut self, run: gridstep_core::Options) -> Self {
        self.run = run;
        self
    }

    /// Whether the host first fixes the items that bounds decide, and divides the weights by their
    /// greatest common divisor. It does by default.
    pub fn presolve(mut self, presolve: bool) -> Self {
        self.presolve = presolve;
        self
    }

    /// Forces a method, in place of the one that is predicted to be faster.
    pub fn method(mut self, method: Method) -> Self {
        self.method = Some(method);
        self
    }

    /// The most device memory for decision bits, in bytes: a quarter of the device's by default.
    pub fn table_budget(mut self, bytes: u64) -> Self {
        self.table_budget = Some(bytes);
        self
    }

    pub(super) fn budget(&self, limits: &Limits) -> u64 {
        self.table_budget.unwrap_or(limits.memory_bytes / 4)
    }
}
