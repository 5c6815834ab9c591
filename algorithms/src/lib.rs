//! The algorithms of gridstep, each written once for every backend.
//!
//! This crate uses only what `gridstep-core` makes public, as an algorithm of your own would.

pub mod knapsack;
pub mod stress;
pub mod tridiagonal;
