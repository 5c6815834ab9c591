//! Device code. `partition`, `stream`, `segments` and `stable` hold the solvers, and the rest serves them all.
//!
//! A block works on a tile of *slots*, each with a few rows of one system. On a GPU a slot is a
//! lane. On the CPU the one lane loops over them, and the compiler vectorises that loop.

pub(super) mod array;
pub(super) mod data;
mod equation;
pub(super) mod factors;
mod inspect;
mod load;
mod magnitude;
pub(super) mod microbenchmark;
pub(super) mod partition;
pub(super) mod real;
pub(super) mod refine;
pub(super) mod segments;
pub(super) mod stable;
pub(super) mod status;
pub(super) mod stream;
mod table;
pub(super) mod tile;

pub(super) use equation::ROW_WORDS;

use gridstep_core::Bounds;

// SAFETY: every row and system is clamped to the batch, against which each view has been checked.
// All other indices follow from the plan, which also sizes the buffers.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };
