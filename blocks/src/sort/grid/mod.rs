//! Sorts by the whole grid: networks, and radix sorts from the lowest bits or from the highest.

mod kernel;
mod plan;
mod policy;
mod solver;

pub use plan::{BitonicPlan, BucketPlan, GridPlan, NetworkPlan, RadixPlan};
pub use solver::GridSort;
