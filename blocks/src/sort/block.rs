//! Batcher's bitonic network, with all comparisons pointing one way, so that padding stays at the end.
//!
//! A lane holds eight *items* in registers, and so does three of the network's steps in a *round*. A round
//! cuts the entries into *parts* of eight, which the lanes take in turn.

use super::entry::{Entries, Entry};
use gridstep_core::prelude::*;

pub(super) const ITEMS_LOG: usize = 3;
/// The entries that a lane of a [`BlockSort`] holds at a time.
pub const ITEMS: usize = 1 << ITEMS_LOG;

/// Three steps of a merge. They may repeat steps of the round before, which then change nothing.
#[derive(CubeType)]
pub(super) struct Round {
    /// The binary logarithm of the least of its strides.
    pub(super) low: usize,
    /// A merge begins by comparing each entry with its mirror image.
    pub(super) mirrors: bool,
}

#[cube]
impl Round {
    /// Where a part's item goes after the round.
    pub(super) fn target(&self, part: usize, #[comptime] item: usize) -> usize {
        self.place(part, item.runtime(), comptime!(item >= ITEMS / 2))
    }

    /// Where it is before. A mirrored upper half is read backwards, which makes the part bitonic.
    pub(super) fn source(&self, part: usize, #[comptime] item: usize) -> usize {
        if comptime!(item < ITEMS / 2) {
            self.target(part, item)
        } else {
            let backwards = comptime!(ITEMS / 2 + ITEMS - 1 - item);
            self.place(part, select(self.mirrors, backwards, item), true)
        }
    }

    fn place(&self, part: usize, item: usize, #[comptime] is_upper: bool) -> usize {
        let mask = (1usize << self.low) - 1;
        let mut column = part & mask;
        if comptime!(is_upper) {
            column ^= select(self.mirrors, mask, 0usize);
        }
        ((((part >> self.low) << ITEMS_LOG) | item) << self.low) | column
    }
}

/// Sorts items that are bitonic.
#[cube]
pub(super) fn merge_items<K: Int>(items: &mut Entries<K>) {
    #[unroll]
    for step in 0..ITEMS_LOG {
        exchange::<K>(items, comptime!(ITEMS >> (step + 1)));
    }
}

#[cube]
fn sort_items<K: Int>(items: &mut Entries<K>) {
    #[unroll]
    for merge in 0..ITEMS_LOG {
        exchange::<K>(items, comptime!((2usize << merge) - 1));
        #[unroll]
        for step in 0..merge {
            exchange::<K>(items, comptime!(1usize << (merge - 1 - step)));
        }
    }
}

/// Orders each pair of items whose numbers differ in these bits.
#[cube]
fn exchange<K: Int>(items: &mut Entries<K>, #[comptime] bits: usize) {
    #[unroll]
    for item in 0..ITEMS {
        let partner = comptime!(item ^ bits);
        if comptime!(item < partner) {
            let (first, second) = (items.get(item), items.get(partner));
            let swaps = second.precedes(&first);
            items.set(item, &first.unless(swaps, &second));
            items.set(partner, &second.unless(swaps, &first));
        }
    }
}

/// The entries that a [`BlockSort`] declares. Every 33rd is unused, so that strides meet different banks.
pub fn padded_len(slots: usize) -> usize {
    slots + slots / 32
}

/// Entries in a block's local (shared) memory, which its lanes sort together.
///
/// Any lane may [`set`](Self::set) a slot, and after the [`sort`](Self::sort) any may [`get`](Self::get) one.
///
/// # Example
/// ```
/// use gridstep::prelude::*;
/// use gridstep_blocks::sort::{BlockSort, Entry};
///
/// /// The index of the median of 64 keys.
/// #[cube]
/// fn median<G: Grid>(keys: &[u32]) -> u32 {
///     let lanes = G::lanes();
///     let mut sort = BlockSort::<u32>::new::<G>(64usize);
///     for slot in range_stepped(G::lane(), 64usize, lanes) {
///         sort.set(slot, &Entry::<u32>::new(keys[slot], slot as u32));
///     }
///     sort.sort::<G>(64usize, 6usize, false);
///     sort.get(32usize).index
/// }
/// # fn main() {}
/// ```
#[derive(CubeType)]
pub struct BlockSort<K: Int> {
    entries: Entries<K>,
    items: Entries<K>,
}

#[cube]
impl<K: Int> BlockSort<K> {
    /// Declares the memory: [`padded_len`] entries.
    pub fn new<G: Grid>(#[comptime] slots: usize) -> BlockSort<K> {
        BlockSort::<K> {
            entries: Entries::<K>::local::<G>(comptime!(padded_len(slots))),
            items: Entries::<K>::private::<G>(ITEMS),
        }
    }

    /// Reads a slot.
    pub fn get(&self, slot: usize) -> Entry<K> {
        self.entries.get(slot + slot / 32)
    }

    /// Writes a slot.
    pub fn set(&mut self, slot: usize, entry: &Entry<K>) {
        self.entries.set(slot + slot / 32, entry);
    }

    /// Sorts each run of `2^run_log` among the first `slots` entries, between two syncs of the block.
    /// A run has at least [`ITEMS`]. If the runs are bitonic, the last merge is enough. All lanes
    /// of the block call it together.
    pub fn sort<G: Grid>(&mut self, slots: usize, run_log: usize, is_bitonic: bool) {
        let (lanes, parts) = (G::lanes(), slots / ITEMS);
        G::block_sync();
        if !is_bitonic {
            let round = Round {
                low: 0usize,
                mirrors: false,
            };
            for part in range_stepped(G::lane(), parts, lanes) {
                self.load(&round, part);
                sort_items::<K>(&mut self.items);
                self.store(&round, part);
            }
            G::block_sync();
        }
        for merge_log in select(is_bitonic, run_log, comptime!(ITEMS_LOG + 1))..run_log + 1 {
            for number in 0..(merge_log + comptime!(ITEMS_LOG - 1)) / ITEMS_LOG {
                let round = Round {
                    low: merge_log - min(merge_log, (number + 1) * ITEMS_LOG),
                    mirrors: number == 0 && !is_bitonic,
                };
                for part in range_stepped(G::lane(), parts, lanes) {
                    self.load(&round, part);
                    merge_items::<K>(&mut self.items);
                    self.store(&round, part);
                }
                G::block_sync();
            }
        }
    }

    fn load(&mut self, round: &Round, part: usize) {
        #[unroll]
        for item in 0..ITEMS {
            let entry = self.get(round.source(part, item));
            self.items.set(item, &entry);
        }
    }

    fn store(&mut self, round: &Round, part: usize) {
        #[unroll]
        for item in 0..ITEMS {
            let entry = self.items.get(item);
            self.set(round.target(part, item), &entry);
        }
    }
}
