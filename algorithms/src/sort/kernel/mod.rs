//! The device code of sorting, and what top-K shares with it.
//!
//! Every kernel puts *entries* in ascending order: a value's key, reversed for a descending sort,
//! and then its index. No two are equal, so the result is the same however it is reached.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

pub(crate) mod bitonic;
pub(crate) mod entry;
pub(crate) mod network;
pub(crate) mod radix;
pub(crate) mod view;

use gridstep_core::Bounds;

// SAFETY: the host checks each buffer against its rows, and sizes scratch from the same plan as the
// launch. A place that is computed from counts is clamped where it is used, since a failed run or
// a caller's race could have left any counts.
pub(crate) const PLANNED: Bounds = unsafe { Bounds::unchecked() };

/// What a block takes at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) lanes: usize,
    /// The values of each lane.
    pub(crate) items: usize,
}

impl Tile {
    pub(crate) fn len(self) -> usize {
        self.lanes * self.items
    }

    /// A GPU keeps its items in registers only then, and a CPU vectorises only otherwise.
    pub(crate) fn unrolls(self) -> bool {
        self.lanes > 1
    }
}
