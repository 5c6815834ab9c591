//! The 0/1 knapsack problem, solved exactly by dynamic programming.
//!
//! [`solve`] goes from slices to a [`Solution`]. [`solve_with`] takes [`Options`], [`solve_many`]
//! puts small problems into one launch, and a [`Solver`] can be enqueued again and again.
//!
//! # Contract
//! - The value is the exact optimum. The items fit, and their profits add up to it.
//! - Where several sets of items are optimal, which one is returned is unspecified. An item of no
//!   profit is never in it.
//! - Weights and profits are whole numbers; [`Scaled`] makes them from decimals exactly. The device
//!   computes in 32 bits when a bound on the optimum is below 2^31, and else in 64.
//! - Time grows as items times capacity, however hard the instance. Memory is one or two rows of
//!   `capacity` values, and one bit for each item and capacity. Where those bits exceed
//!   [`Options::table_budget`], they are recomputed in parts, in about twice the time.
//! - After the presolve, the capacity may be up to [`MAX_CAPACITY`] and the rows must fit on the
//!   device. Otherwise the error comes at once, with the memory needed.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! let solution = gridstep::knapsack::solve(&backend, &[3, 2, 2], &[5, 3, 3], 4)?;
//! assert_eq!((solution.value, solution.items), (6, vec![1, 2]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decimal;
mod kernel;
mod options;
mod plan;
mod policy;
mod presolve;
mod problem;
mod reason;
mod solver;

pub use decimal::{Decimal, Scaled};
pub use options::{Method, Options};
pub use problem::{Problem, Solution};
pub use reason::Reason;
pub use solver::Solver;

use crate::one_line;
use gridstep_core::{Backend, Result, Runner, Watch, watch_if};
use presolve::Reduced;
use solver::{divide, many};

/// The largest capacity that can reach the device.
pub const MAX_CAPACITY: u64 = 4_000_000_000;

/// The most items in a problem.
pub const MAX_ITEMS: usize = 100_000_000;

/// Chooses the most profitable items whose weights add up to at most `capacity`.
pub fn solve(
    backend: &impl Backend,
    weights: &[u64],
    profits: &[u64],
    capacity: u64,
) -> Result<Solution> {
    let problem = Problem::new(weights, profits, capacity)?;
    solve_with(backend, &problem, &Options::default(), None)
}

/// As [`solve`], with options. `watch` is told of progress, and may cancel.
pub fn solve_with(
    backend: &impl Backend,
    problem: &Problem,
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Solution> {
    let queue = backend.queue();
    let key = ("knapsack", problem.weights().len(), problem.capacity());
    one_line::within(queue, options.table_budget, key, || {
        let mut runner = Runner::new(queue, &options.run)?;
        let reduced = Reduced::of(problem, options)?;
        watch_if(watch, || {
            divide::solve(queue, &mut runner, problem, &reduced, options)
        })
    })
}

/// Solves each problem, the small ones together in one launch.
///
/// A problem that cannot be solved has an error of its own, and spoils no other. The call as a
/// whole fails if the device does, or if `watch` cancels it.
pub fn solve_many(
    backend: &impl Backend,
    problems: &[Problem],
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Vec<Result<Solution>>> {
    let solve = || watch_if(watch, || many::solve(backend.queue(), problems, options));
    one_line::within(
        backend,
        options.table_budget,
        ("knapsacks", problems.len()),
        solve,
    )
}
