//! Sorts by the whole grid: bitonic, and radix.

mod kernel;
mod plan;
mod policy;
mod solver;

pub use plan::{BitonicPlan, GridPlan, RadixPlan};
pub use solver::GridSort;
