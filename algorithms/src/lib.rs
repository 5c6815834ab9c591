//! The algorithms of gridstep, each written once for every backend.
//!
//! This crate uses only what `gridstep-core` makes public, as an algorithm of your own would.

pub mod align;
pub mod apsp;
pub mod balance;
pub mod conformance;
mod declared;
pub mod fft;
pub mod graph;
pub mod knapsack;
mod meter;
pub mod mst;
mod occupancy;
pub mod ocean;
mod options;
pub mod scan;
mod scratch;
pub mod sort;
pub mod stress;
pub mod topk;
pub mod tridiagonal;
