//! Device code. `partition`, `stream`, `segments` and `stable` hold the solvers, and the rest serves them all.
//!
//! A block of lanes works on a tile of *slots*, each with a few rows of one system. On a GPU a slot is a
//! lane. On the CPU the one lane loops over them, and the compiler vectorises that loop.
//! A *row* is one of blocks, unless it is said to be scalar: see [`structure`].

pub(super) mod array;
pub(super) mod codes;
pub(super) mod data;
pub(super) mod dense;
pub(super) mod equation;
pub(super) mod factors;
mod inspect;
mod load;
mod magnitude;
pub(super) mod microbenchmark;
mod padding;
pub(super) mod partition;
pub(super) mod real;
pub(super) mod records;
pub(super) mod refine;
mod rows;
pub(super) mod segments;
pub(super) mod stable;
pub(super) mod status;
pub(super) mod stream;
pub(super) mod structure;
pub(super) mod systems;
mod table;
pub(super) mod tile;

use gridstep_core::Bounds;

// SAFETY: every row and system is clamped to the batch, against which each view has been checked.
// All other indices follow from the plan, which also sizes the buffers.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

/// How much of a solve a launch does. Systems that are cut into pieces take two, and the equations
/// of the pieces' ends are solved between those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Whole,
    /// Finds the equations of each piece's ends.
    Reduce,
    /// Solves each piece, with the unknowns at its ends known.
    Finish,
}
