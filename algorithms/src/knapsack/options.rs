//! What a caller may ask of the solver.

use super::Reason;
use gridstep_core::{Limits, Result};
use std::time::{Duration, Instant};

options! {
    /// How to solve. No option changes the optimum.
    #[derive(Eq)]
    {
        presolve: bool = true,
        method: Option<Method> = None,
        time_limit: Option<Duration> = None,
        memory_budget: Option<u64> = None,
        table_budget: Option<u64> = None,
    }
}

methods! {
    /// How items are applied: to a dense row with a cell for each capacity, or to lists of undominated states.
    {
        /// The row, with 32 items in a phase. It stays on chip, and each block passes its edge to the next.
        /// Items heavier than a block's share of the row are swept all the same.
        Pipeline = "pipeline",
        /// The row, with one item in a phase, through device memory. It takes any weight.
        Sweep = "sweep",
        /// A list, from the break item outwards.
        Core = "core",
        /// A list, from the heaviest item down.
        Heaviest = "heaviest",
        /// Two lists whose states are paired, on ever more of the items.
        Paired = "paired",
    }
}

impl Method {
    pub(super) fn is_dense(self) -> bool {
        matches!(self, Self::Pipeline | Self::Sweep)
    }
}

impl Options {
    /// Whether the host first finds a good solution, fixes the items that bounds then decide, and divides
    /// by common divisors. It does by default.
    pub fn presolve(mut self, presolve: bool) -> Self {
        self.presolve = presolve;
        self
    }

    /// Forces a method, in place of those that are predicted to be faster.
    pub fn method(mut self, method: Method) -> Self {
        self.method = Some(method);
        self
    }

    /// Returns the best solution found, with its bound, once a call has taken so long or memory runs out.
    /// The call ends about a tenth of a second later, or after a kernel that it is compiling.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// The most device memory for rows, lists and decisions together, in bytes: the device's by default.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.memory_budget = Some(bytes);
        self
    }

    /// The most device memory for decisions, in bytes, above which they are recomputed. By default it is a
    /// quarter of the [`memory_budget`](Self::memory_budget).
    pub fn table_budget(mut self, bytes: u64) -> Self {
        self.table_budget = Some(bytes);
        self
    }

    /// A device's limits, with no more memory than the budget.
    pub(super) fn within_budget(&self, device: &Limits) -> Limits {
        let mut limits = *device;
        limits.memory_bytes = limits
            .memory_bytes
            .min(self.memory_budget.unwrap_or(u64::MAX));
        limits
    }

    pub(super) fn budget(&self, limits: &Limits) -> u64 {
        self.table_budget.unwrap_or(limits.memory_bytes / 4)
    }

    pub(super) fn any_budget(&self) -> Option<u64> {
        self.memory_budget.or(self.table_budget)
    }

    pub(super) fn check_never_waits(&self) -> Result<()> {
        match self.time_limit.is_none() && self.method.is_none_or(Method::is_dense) {
            true => Ok(()),
            false => Err(Reason::NeedsWaits.into()),
        }
    }

    /// That of a call that starts now.
    pub(super) fn deadline(&self) -> Option<Instant> {
        // Not every platform's clock reaches further.
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
        self.time_limit
            .map(|limit| Instant::now() + limit.min(CENTURY))
    }
}
