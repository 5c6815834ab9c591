//! Divides work of unequal costs, so that its parts end together.
//!
//! - [`split`] cuts a sequence of costs into contiguous parts, whose largest is as small as can be.
//! - A [`Splitter`] does the same without allocating or waiting, and so can be recorded.
//! - A [`Batch`] assigns tasks to the blocks of your own program, by such a split or from a queue.
//! - A [`CostModel`] learns the costs from measured times.
//!
//! # Contract
//! - The split is optimal, and the same on every device. Costs are added exactly, after rounding each
//!   to 2^-61 of their total, so whole numbers of a smaller total are not rounded at all.
//! - No part is empty if some optimal split has no empty part, as one does for equal speeds and at least
//!   as many costs as parts. For unequal speeds, the search for one gives up after 2^24 steps.
//! - Among those splits, each cut lies as near to its even share as the cuts before it allow.
//! - A cost that is negative or not finite is a [`Reason`] to fail. More than [`MAX_COSTS`] costs or
//!   [`MAX_PARTS`] parts are an error too.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! let split = gridstep::balance::split(&backend, &[4.0, 1.0, 1.0, 2.5], 2)?;
//! assert_eq!((split.bounds, split.max_load), (vec![0, 1, 4], 4.5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod kernel;
mod loads;
mod model;
mod plan;
mod policy;
mod reason;
mod solver;
mod starts;

pub use batch::{Batch, NO_TASK, Policy, Tasks, TasksLaunch};
pub use model::CostModel;
pub use reason::Reason;
pub use solver::Splitter;

use gridstep_core::{Backend, Report, Result, check_range, kept};
use std::ops::Range;

/// The most parts of a split.
pub const MAX_PARTS: usize = 1 << 20;
/// The most costs of a split, and tasks of a batch.
pub const MAX_COSTS: usize = 1 << 30;

options! {
    /// How to split.
    #[derive(Eq)]
    {}
}

/// Contiguous parts of a sequence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Split {
    /// Where each part starts, and where the last ends.
    pub bounds: Vec<usize>,
    /// Each part's costs, divided by its speed.
    pub loads: Vec<f64>,
    /// The largest of those.
    pub max_load: f64,
    /// The largest load over that of a perfect division, or 1 without any costs.
    pub imbalance: f64,
    /// How the device ran.
    pub report: Report,
}

impl Split {
    fn new(costs: &[f64], speeds: &[f64], bounds: Vec<usize>, report: Report) -> Self {
        let sum = |pair: &[usize]| (costs[pair[0]..pair[1]].iter()).fold(0.0, |sum, own| sum + own);
        let parts = bounds.windows(2).zip(speeds);
        let loads = Vec::from_iter(parts.map(|(pair, speed)| sum(pair) / speed));
        let max_load = loads.iter().copied().fold(0.0, f64::max);
        let total: f64 = costs.iter().sum();
        let imbalance = match total > 0.0 {
            true => max_load / total * speeds.iter().sum::<f64>(),
            false => 1.0,
        };
        Self {
            bounds,
            loads,
            max_load,
            imbalance,
            report,
        }
    }

    /// The indices of each part's costs.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.bounds.windows(2).map(|pair| pair[0]..pair[1])
    }
}

/// Cuts `costs` into so many parts.
pub fn split(backend: &impl Backend, costs: &[f64], parts: usize) -> Result<Split> {
    check_parts(parts)?;
    split_with(backend, costs, &vec![1.0; parts], &Options::default())
}

/// As [`split`], with a part for each of `speeds`. One of twice the speed takes twice the costs.
pub fn split_with(
    backend: &impl Backend,
    costs: &[f64],
    speeds: &[f64],
    options: &Options,
) -> Result<Split> {
    let split = || Splitter::new(backend, costs, speeds, options)?.split();
    kept::memory(backend, ("balance", costs.len(), speeds.len()), split)
}

fn check_parts(parts: usize) -> Result<()> {
    check_range("the number of parts", parts as u64, 1..=MAX_PARTS as u64)
}

/// Checks the costs, and returns their total.
fn check_costs(costs: &[f64]) -> Result<f64> {
    check_range(
        "the number of costs",
        costs.len() as u64,
        0..=MAX_COSTS as u64,
    )?;
    costs
        .iter()
        .enumerate()
        .try_fold(0.0, |total: f64, (index, &cost)| {
            (cost >= 0.0 && (total + cost).is_finite())
                .then_some(total + cost)
                .ok_or_else(|| Reason::BadCost { index }.into())
        })
}
