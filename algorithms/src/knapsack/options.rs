//! What a caller may ask of the solver.

use gridstep_core::Limits;

options! {
    /// How to solve. No option changes the optimum.
    #[derive(Eq)]
    {
        presolve: bool = true,
        method: Option<Method> = None,
        table_budget: Option<u64> = None,
    }
}

methods! {
    /// How items are applied to the row.
    {
        /// 32 items in a phase, with the row on chip, and each block passing its edge to the next.
        /// Items heavier than a block's share of the row are swept all the same.
        Pipeline = "pipeline",
        /// One item in a phase, through device memory. It takes any weight.
        Sweep = "sweep",
    }
}

impl Options {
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
