//! The knapsack problem, with one of each item or more, solved exactly by dynamic programming.
//!
//! [`solve`] goes from slices to a [`Solution`]. [`solve_with`] takes [`Options`], and [`solve_many`]
//! puts small problems into one launch. A [`Solver`] can be enqueued again and again, and so can a
//! [`Batch`], whose numbers are on the device.
//!
//! # Contract
//! - The value is the exact optimum, unless a [time limit](Options::time_limit) leaves the
//!   [`Status`] at `Feasible`. The items fit, and their profits add up to it.
//! - Where several sets of items are optimal, which one is returned is unspecified. An item of no
//!   profit is never in it.
//! - Weights and profits are whole numbers; [`Scaled`] makes them from decimals exactly. No sum
//!   overflows, and no bound is rounded.
//! - The plan chooses among lists of undominated states and a dense row, and
//!   [`Solution::explanation`] tells how. The row bounds the time by about items times capacity
//!   where it fits. Otherwise a hard problem may take time and memory that double with each item.
//! - Decisions that exceed [`Options::table_budget`] are recomputed.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! let solution = gridstep::knapsack::solve(&backend, &[3, 2, 2], &[5, 3, 3], 4)?;
//! assert_eq!((solution.value, solution.items), (6, vec![1, 2]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decimal;
mod dense;
mod device;
mod item;
mod lists;
mod many;
mod options;
mod presolve;
mod problem;
mod reason;
mod search;
mod solution;

pub use decimal::{Decimal, Scaled};
pub use dense::{Batch, Signed, Solver};
pub use options::{Method, Options};
pub use problem::{Problem, UNLIMITED, Whole};
pub use reason::Reason;
pub use solution::{Attempt, Ending, Explanation, Solution, Status};

use crate::one_line;
use device::Device;
use gridstep_core::{Backend, Result, Watch, watch_if};
use presolve::Presolved;

/// The most that the weights of all copies that fit may add up to, and their profits.
pub const MAX_TOTAL: u128 = 1 << 126;

/// The largest capacity of a dense row. Lists have no such limit.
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
pub fn solve_with<N: Whole>(
    backend: &impl Backend,
    problem: &Problem<N>,
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Solution<N>> {
    let (queue, deadline) = (backend.queue(), options.deadline());
    let key = (
        "knapsack",
        problem.weights().len(),
        problem.capacity().into(),
    );
    one_line::within(queue, options.any_budget(), key, || {
        let mut device = Device::new(queue, options)?;
        let presolved = Presolved::of(problem, options)?;
        watch_if(watch, || {
            search::solve(&mut device, problem, presolved, deadline)
        })
    })
}

/// Solves each problem, the small ones together in one launch.
///
/// A problem that cannot be solved has an error of its own, and spoils no other. The call as a
/// whole fails if the device does, or if `watch` cancels it. A time limit is for all together: each
/// large problem gets an even share of the time that is left.
pub fn solve_many<N: Whole>(
    backend: &impl Backend,
    problems: &[Problem<N>],
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Vec<Result<Solution<N>>>> {
    let (queue, key) = (backend.queue(), ("knapsacks", problems.len()));
    one_line::within(queue, options.any_budget(), key, || {
        watch_if(watch, || {
            many::solve(&mut Device::new(queue, options)?, problems)
        })
    })
}
