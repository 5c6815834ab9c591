//! Sorts by the whole grid: bitonic, and radix from the lowest bits or from the highest.

mod kernel;
mod plan;
mod policy;
mod solver;

pub use plan::{BitonicPlan, BucketPlan, GridPlan, RadixPlan};
pub use solver::GridSort;
