//! A block's own part of a vector or of a sparse matrix, which stays in local memory while the block does.
//!
//! | `#[resident]` parameter | field of the job | |
//! |---|---|---|
//! | `&mut `[`OwnSlice<T>`] | `&mut` a buffer | read and written |
//! | `&`[`OwnInput<T>`] | `&` a buffer | only read |
//! | `&`[`OwnRows<T>`] | `&`[`SparseMatrix<T>`] | the rows of a matrix in CSR |
//!
//! # Contract
//! - A block's part is its [`Step::block_range`](gridstep_core::Step::block_range) of the elements or rows, which is
//!   what `at.share` gives its lanes. Indices are those of the whole. One outside the part fails the run.
//! - Parameters get local memory in their order, so put the busiest first. One that does not fit is used where it
//!   is, and so are all where each phase is a launch. The result is the same.
//! - Once the run has ended, a slice's buffer has its values.
//!
//! # Example
//! ```
//! use gridstep::blocks::own::{OwnRows, OwnSlice, SparseMatrix};
//! use gridstep::prelude::*;
//!
//! /// Adds the matrix times `x` to `y`, in every phase.
//! #[program]
//! fn accumulate<G: Grid>(#[resident] a: &OwnRows<f32>, #[resident] y: &mut OwnSlice<f32>, x: &[f32], at: &Step) {
//!     for row in at.share::<G>(y.len()) {
//!         let mut sum = 0.0f32;
//!         for (column, value) in a.row(row) {
//!             sum += value * x[column];
//!         }
//!         y[row] += sum;
//!     }
//! }
//!
//! fn main() -> gridstep::Result<()> {
//!     let backend = AnyBackend::from_env()?;
//!     let job = Accumulate {
//!         a: &SparseMatrix::new(&backend, &[0, 2, 3], &[0, 1, 1], &[1.0, 2.0, 3.0])?,
//!         y: &mut backend.upload(&[0.0; 2])?,
//!         x: &backend.upload(&[1.0, 10.0])?,
//!         shape: Shape::covering(&backend, 2, 4),
//!     };
//!     backend.run(&job, &Options::default())?;
//!     assert_eq!(job.y.download()?, [84.0, 120.0]);
//!     Ok(())
//! }
//! ```

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

mod padded;
mod part;
mod rows;
mod slice;

pub use rows::{OwnRows, OwnRowsExpand, SparseMatrix};
pub use slice::{OwnInput, OwnInputExpand, OwnSlice, OwnSliceExpand};
