//! The algorithms of gridstep, each written once for every backend.
//!
//! This crate uses only what `gridstep-core` makes public, as an algorithm of your own would.

mod declared;
pub mod knapsack;
mod occupancy;
pub mod scan;
pub mod sort;
pub mod stress;
pub mod topk;
pub mod tridiagonal;
