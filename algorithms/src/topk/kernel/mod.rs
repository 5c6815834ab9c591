//! The device code of top-K. It finds the first k entries, in the order that sorting defines.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

pub(super) mod air;
pub(super) mod block_select;
pub(super) mod stream;

use gridstep_blocks::tile::Tile;
use gridstep_core::Bounds;
use gridstep_core::prelude::*;

// SAFETY: the solver checks each buffer against its rows, and sizes scratch from the same plan as the
// launch. A place that is computed from counts is clamped where it is used, since a failed run or
// a caller's race could have left any counts.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

/// The least of a lane's keys. Most tiles have nothing of interest, and this shows it cheaply.
#[cube]
fn least_of<K: Int>(keys: &[K], #[comptime] tile: Tile) -> K {
    let mut least = keys[0];
    #[unroll(tile.unrolls)]
    for item in 0..tile.items {
        least = min(least, keys[item]);
    }
    least
}
