//! A queue of work that one phase fills and a later one drains, as a search through a graph needs.
//!
//! # Contract
//! - An *entry* is a number with a range of *items*, such as a vertex with its edges. [`Frontier::drain`] gives every
//!   item of every entry from earlier phases to one lane of the grid, in no particular order. Lanes get about
//!   the same number of items, however few entries hold most of them.
//! - Entries wait until a phase drains them. They are not merged: one that is pushed twice comes twice.
//! - A frontier is empty at the start of a run. The program ends after the first phase that leaves it empty,
//!   unless something else calls `go_on`. Under [`Coupling::Consensus`](gridstep_core::Coupling::Consensus) it casts
//!   no vote, and the program decides by [`Frontier::is_empty`].
//! - Pushing more than the [`FrontierBuffer`] holds fails the run.
//!
//! # Example
//! ```
//! use gridstep::blocks::frontier::{Frontier, FrontierBuffer};
//! use gridstep::prelude::*;
//!
//! /// A breadth-first search from vertex 0, which has level 1.
//! #[program]
//! fn search<G: Grid>(
//!     offsets: &[u32],
//!     targets: &[u32],
//!     levels: &mut [Atomic<u32>],
//!     #[resident] frontier: &mut Frontier,
//!     at: &Step,
//! ) {
//!     if at.phase == 0 && at.block == 0 && G::lane() == 0 {
//!         frontier.push(0u32, offsets[0], offsets[1]);
//!     }
//!     for (_vertex, edge) in frontier.drain::<G>(at) {
//!         let target = targets[edge as usize] as usize;
//!         if levels[target].fetch_min(at.phase + 1) == u32::MAX {
//!             frontier.push(target as u32, offsets[target], offsets[target + 1]);
//!         }
//!     }
//! }
//!
//! fn main() -> gridstep::Result<()> {
//!     let backend = AnyBackend::from_env()?;
//!     let job = Search {
//!         offsets: &backend.upload(&[0, 2, 3, 4, 4])?,
//!         targets: &backend.upload(&[1, 2, 3, 3])?,
//!         levels: &mut backend.upload(&[1, u32::MAX, u32::MAX, u32::MAX])?,
//!         frontier: &mut FrontierBuffer::new(&backend, 4, 4)?,
//!         shape: Shape::covering(&backend, 4, 100),
//!     };
//!     assert!(backend.run(&job, &Options::default())?.ended_by_vote);
//!     assert_eq!(job.levels.download()?, [1, 2, 2, 3]);
//!     Ok(())
//! }
//! ```

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

mod buffer;
mod drain;
mod queue;

pub use buffer::FrontierBuffer;
pub use queue::{Frontier, FrontierExpand};
