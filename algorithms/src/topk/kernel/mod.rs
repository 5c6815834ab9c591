//! The device code of top-K. It finds the first k entries, in the order that sorting defines.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

pub(super) mod air;
pub(super) mod shortlist;
pub(super) mod stream;

use crate::sort::kernel::Tile;
use gridstep_core::prelude::*;

/// The values that a block reads from one place on. A CPU's prefetcher needs more than a tile.
pub(super) fn stretch_of(tile: Tile) -> usize {
    if tile.lanes == 1 { 1 << 14 } else { tile.len() }
}

/// The least of a lane's keys. Most tiles have nothing of interest, and this shows it cheaply.
#[cube]
fn least_of<K: Int>(keys: &[K], #[comptime] tile: Tile) -> K {
    let mut least = keys[0];
    #[unroll(tile.unrolls())]
    for item in 0..tile.items {
        least = min(least, keys[item]);
    }
    least
}
