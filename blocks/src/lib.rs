//! The building blocks of programs, between `gridstep-core` and the algorithms.
//!
//! | module | what a program gets |
//! |---|---|
//! | [`field`] | a stencil's field, whose tiles stay on chip |
//! | [`own`] | a block's part of a vector or a sparse matrix, which stays on chip |
//! | [`mailbox`] | messages between neighbouring blocks |
//! | [`frontier`] | a queue that one phase fills and the next drains |
//! | [`tile`], [`sort`], [`plane`] | loads, stores and sorts by a block, and groups of lanes |
//!
//! On the host, [`Rows`] describes a batch, [`ByDevice`] holds an algorithm's tuning, [`Occupancy`] plans
//! its blocks, and [`Scratch`] allocates its memory.

pub mod field;
pub mod frontier;
pub mod mailbox;
mod occupancy;
pub mod own;
pub mod plane;
mod policy;
mod rows;
mod scratch;
pub mod sort;
pub mod tile;

pub use occupancy::{MAX_BLOCKS, Occupancy, largest_fitting, usable_memory};
pub use policy::ByDevice;
pub use rows::{Extent, Rows, Strides};
pub use scratch::{Bytes, Scratch};
