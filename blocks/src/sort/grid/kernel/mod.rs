//! The device code of the grid's sorts.

pub(super) mod bitonic;
pub(super) mod buckets;
pub(super) mod network;
pub(super) mod radix;

use gridstep_core::Bounds;

// SAFETY: the caller of `GridSort::enqueue` has checked each array against its rows, and scratch is sized from
// the same plan as the launch. A place that is computed from counts is clamped where it is used, since
// a failed run or a caller's race could have left any counts.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };
