//! A field of one, two or three dimensions whose tiles stay on chip, for stencils.
//!
//! A [`Domain`] describes the field, a [`FieldPlan`] cuts it into tiles for a device, and a program updates
//! it through a [`Field`].
//!
//! # Contract
//! - The field is a buffer in row-major order, and is updated in place. Several components lie one after another.
//! - A step gives every cell a new value from the values that the cells within the halo had before it.
//!   Along an axis with fixed edges, the outer `halo` cells keep their values and are not visited.
//! - A block keeps its tile with a border of *ghost* cells, which it updates too. So it takes several steps in
//!   a phase, and then waits only for the blocks around it. Tiles that do not all fit on chip take turns, and
//!   go through memory once in each phase. Phase 0 only reads the field.
//! - The body of the loop may read buffers, change variables, add to a reduction and vote. That counts once for
//!   each cell and step, however often ghosts are computed. A body that stores, syncs or breaks is refused,
//!   and so is one that sets a cell from a variable which it changes.
//! - Every plan gives the same result, except that a GPU may fuse other products and sums.
//! - A kernel is compiled for each domain. Scratch for the tiles' faces is usually smaller than the field.
//!
//! # Example
//! ```
//! use gridstep::blocks::field::{Domain, Field, FieldPlan};
//! use gridstep::prelude::*;
//!
//! #[program]
//! fn spread<G: Grid>(#[resident] ring: &mut Field<u32>, at: &Step) {
//!     for cell in ring.cells::<G>(at) {
//!         cell.set(cell.get_1d(-1) + cell.get_1d(1));
//!     }
//! }
//!
//! fn main() -> gridstep::Result<()> {
//!     let backend = AnyBackend::from_env()?;
//!     let mut values = backend.upload(&[1, 0, 0, 0, 0, 0, 0])?;
//!     let plan = FieldPlan::new(&backend, &Domain::new([7]).periodic(), 3)?;
//!     let job = Spread { ring: plan.over(&mut values), shape: plan.shape() };
//!     backend.run(&job, &Options::default())?;
//!     assert_eq!(values.download()?, [0, 3, 0, 1, 1, 0, 3]);
//!     Ok(())
//! }
//! ```

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]
#![allow(
    dead_code,
    reason = "the loop over the cells uses the expansions of device code"
)]

mod cell;
mod domain;
mod layout;
mod plan;
mod policy;
mod sweep;
mod tile;

pub use cell::{Cell, CellExpand};
pub use domain::{Domain, MAX_CELLS, MAX_COMPONENTS, MAX_HALO};
pub use plan::{FieldPlan, HostField};
pub use tile::{Field, FieldExpand};
