//! The building blocks that algorithms share, between `gridstep-core` and them.
//!
//! On the host, [`Rows`] describes a batch, [`ByDevice`] holds an algorithm's tuning, [`Occupancy`] plans
//! its blocks, and [`Scratch`] allocates its memory. The modules hold device code.

pub mod mailbox;
mod occupancy;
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
