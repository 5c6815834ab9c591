//! A tile: the values that a block takes at a time, a few for each lane.
//!
//! A tile is *striped* if item `i` of lane `l` is its value `i * lanes + l`, which makes loads and stores
//! coalesce. It is *blocked* if each lane has a run of neighbours.
//!
//! # Contract
//! - Loads and stores never go past the end that they are given, so the last tile may be short.
//! - [`block_reduce`], [`block_scan`] and [`block_prefix_sum`] combine a value from each lane, in an order that does not
//!   depend on timing. [`BlockSort`](crate::sort::BlockSort) sorts a tile. All lanes of a block call these together.
//!
//! [`block_reduce`]: gridstep_core::collective::block_reduce()
//! [`block_scan`]: gridstep_core::collective::block_scan()
//! [`block_prefix_sum`]: gridstep_core::collective::block_prefix_sum()
//!
//! # Example
//! ```
//! use gridstep::blocks::tile::{BlockExchange, Tile};
//! use gridstep::collective::{Max, block_prefix_sum, block_reduce};
//! use gridstep::prelude::*;
//!
//! /// The running sums of one tile, each less the tile's greatest value.
//! #[program]
//! fn sums<G: Grid>(values: &mut [i32], #[comptime] tile: Tile, _at: &Step) {
//!     let (mut own, len) = (BlockExchange::<i32>::new::<G>(tile), values.len());
//!     own.load_striped::<G>(&*values, 0usize, len, 0i32);
//!     G::block_sync();
//!     let (mut sum, mut greatest) = (0i32, 0i32);
//!     for item in 0..tile.items {
//!         greatest = max(greatest, own.get(item));
//!         sum += own.get(item);
//!         own.set(item, sum);
//!     }
//!     let (before, _all) = block_prefix_sum::<G, i32>(sum);
//!     let shift = before - block_reduce::<G, i32, Max>(greatest);
//!     for item in 0..tile.items {
//!         own.set(item, own.get(item) + shift);
//!     }
//!     G::block_sync();
//!     own.store_striped::<G>(values, 0usize, len);
//! }
//!
//! fn main() -> gridstep::Result<()> {
//!     let backend = AnyBackend::from_env()?;
//!     let lanes = backend.info().limits.max_lanes.min(4);
//!     let job = Sums {
//!         values: &mut backend.upload(&[3, 1, 4, 1, 5])?,
//!         tile: Tile { lanes: lanes as usize, items: 8, unrolls: true },
//!         shape: Shape::new(1, lanes, 1),
//!     };
//!     backend.run(&job, &Options::default())?;
//!     assert_eq!(job.values.download()?, [-2, -1, 3, 4, 9]);
//!     Ok(())
//! }
//! ```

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

/// This lane, from a `multiple` of the block's lanes, such as the start of a tile, that the compiler cannot see to be one.
///
/// What depends on the lane alone, a GPU's compiler computes before all loops and keeps in registers. With an address
/// for each item it then runs out of them.
#[cube]
pub fn lane_anew<G: Grid>(multiple: usize) -> usize {
    let lanes = G::lanes();
    (multiple + G::lane()) % lanes
}

/// The same from any `number` below 2^31 that changes in the loop.
#[cube]
pub fn lane_with<G: Grid>(number: u32) -> usize {
    lane_anew::<G>(number as usize >> 31)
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

/// Stores what [`load_striped()`] would load, and nothing past the row's end.
#[cube]
pub fn store_striped<T: Numeric>(
    values: &mut [T],
    start: usize,
    len: usize,
    first: usize,
    items: &[T],
    #[comptime] tile: Tile,
) {
    #[unroll(tile.unrolls)]
    for item in 0..tile.items {
        let index = first + item * tile.lanes;
        if index < len {
            values[start + index] = items[item];
        }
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
