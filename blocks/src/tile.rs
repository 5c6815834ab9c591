//! A tile: the values that a block takes at a time, a few for each lane.
//!
//! A tile is *striped* if item `i` of lane `l` is its value `i * lanes + l`, which makes loads and stores
//! coalesce. It is *blocked* if each lane has a run of neighbours.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]
#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

use gridstep_core::prelude::*;

/// The size of a tile, which is known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// The lanes of the block.
    pub lanes: usize,
    /// The values of each lane.
    pub items: usize,
    /// Whether loops over a lane's items unroll. A GPU keeps the items in registers only then, and the CPU
    /// vectorises the loops only otherwise.
    pub unrolls: bool,
}

impl Tile {
    /// The values of all lanes.
    #[allow(clippy::len_without_is_empty, reason = "it has a value for each lane")]
    pub fn len(self) -> usize {
        self.lanes * self.items
    }
}

/// `values[index]`, or `fill` from `end` on, without a branch. `end` must not be zero.
#[cube]
pub fn load_or<T: Numeric>(values: &[T], index: usize, end: usize, fill: T) -> T {
    select(index < end, values[min(index, end - 1)], fill)
}

/// Loads one lane's striped `items` from the row of `len` values at `start`, the first from its index `first`.
/// An index past the end reads the last value, so `len` must not be zero. Each lane calls it for itself.
#[cube]
pub fn load_striped<T: Numeric>(
    values: &[T],
    start: usize,
    len: usize,
    first: usize,
    items: &mut [T],
    #[comptime] tile: Tile,
) {
    #[unroll(tile.unrolls)]
    for item in 0..tile.items {
        items[item] = values[start + min(first + item * tile.lanes, len - 1)];
    }
}

/// A tile in local (shared) memory, which is loaded and stored striped, and worked on blocked.
///
/// All lanes of the block load and store together. The block must sync after the load, and before the
/// store. It declares `tile.len() + tile.lanes` values.
#[derive(CubeType)]
pub struct BlockExchange<T: Numeric> {
    /// Each lane's run has one value of padding, so that the runs start in different banks.
    runs: Box<[T]>,
    own_run: usize,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl<T: Numeric> BlockExchange<T> {
    /// Declares the memory.
    pub fn new<G: Grid>(#[comptime] tile: Tile) -> BlockExchange<T> {
        BlockExchange::<T> {
            runs: G::local::<T>(comptime!(tile.len() + tile.lanes)),
            own_run: G::lane() * comptime!(tile.items + 1),
            tile,
        }
    }

    /// Loads the tile that starts at `first`. Places from `end` on get `fill`.
    pub fn load_striped<G: Grid>(&mut self, values: &[T], first: usize, end: usize, fill: T) {
        let tile = comptime!(self.tile);
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            let slot = item * tile.lanes + G::lane();
            self.runs[slot + slot / tile.items] = load_or::<T>(values, first + slot, end, fill);
        }
    }

    /// An item of this lane's run.
    pub fn get(&self, item: usize) -> T {
        self.runs[self.own_run + item]
    }

    /// Replaces an item of this lane's run.
    pub fn set(&mut self, item: usize, value: T) {
        self.runs[self.own_run + item] = value;
    }

    /// Stores the tile from `first` on, and nothing from `end` on. The next load needs no sync.
    pub fn store_striped<G: Grid>(&self, values: &mut [T], first: usize, end: usize) {
        let tile = comptime!(self.tile);
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            let slot = item * tile.lanes + G::lane();
            if first + slot < end {
                values[first + slot] = self.runs[slot + slot / tile.items];
            }
        }
    }
}
