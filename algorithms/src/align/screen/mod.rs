//! The local scores of all pairs of two sets of sequences, without a plan for each pair.
//!
//! One side is *held*: its sequences are cut into *segments* of a few rows, and follow each other down
//! a *run* of *strips*. The other side is cut into *streams* of whole sequences, as they lie in the
//! upload. A block sweeps one strip along its streams in each phase, and each cell of a word, or
//! of a vector, is in a stream of its own.
//!
//! The two [separators](super::sequences::SEPARATORS) after each sequence clear a stream's cells.
//! A segment then reports its best score to the pair's [key](key). Scores from the *ceiling* up may
//! have overflowed, and are reported as the ceiling.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod inputs;
pub(super) mod key;
mod layout;
mod plan;
mod segment;
mod tiles;
mod wave;

pub(super) use inputs::HostInputs;
pub(super) use plan::{Planner, Screening, Side};
pub(super) use tiles::Tiles;
pub(super) use wave::Wave;

use gridstep_core::Bounds;

// SAFETY: segments and streams lie within their uploads, whose letters index the table. The plan counts
// the edges and the keys.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };
