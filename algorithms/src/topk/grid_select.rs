//! GridSelect as a device function.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use super::kernel::block_select::{BlockSelect, slots_for};
use gridstep_blocks::sort::{Entry, key_bits, last_key};
use gridstep_blocks::tile::Tile;
use gridstep_core::order::{Sortable, unsigned};
use gridstep_core::prelude::*;

/// An entry in scratch: its index, and the two halves of its key.
const ENTRY_WORDS: usize = 3;

/// The `u32`s through which so many blocks [`publish`](GridSelect::publish) their best `k`.
pub fn scratch_words(k: usize, blocks: u32) -> usize {
    k * blocks as usize * ENTRY_WORDS
}

/// Selects the best `k` of the values that a kernel computes, without storing them.
///
/// A block [`offer`](Self::offer)s values, and [`finish`](Self::finish)es. For the best of the whole
/// grid, each block instead [`publish`](Self::publish)es its own, and after a grid barrier any may
/// [`gather`](Self::gather) them. All lanes of a block make each of these calls together, and in a
/// [`Program`](gridstep_core::Program) it lasts for one step.
///
/// It declares local memory for `2 * k` values and indices, or one for each lane if that is more,
/// rounded up to a power of two. Ties go to the lowest index.
#[derive(CubeType)]
pub struct GridSelect<T: Sortable> {
    list: BlockSelect<T::Key>,
    offered: Box<[T::Key]>,
    /// Reverses the order of the keys, or does not.
    flip: T::Key,
    #[cube(comptime)]
    k: usize,
}

#[cube]
impl<T: Sortable> GridSelect<T> {
    /// Selects the `k` largest.
    pub fn largest<G: Grid>(#[comptime] k: usize) -> GridSelect<T> {
        GridSelect::<T>::new::<G>(k, last_key::<T::Key>())
    }

    /// Selects the `k` smallest.
    pub fn smallest<G: Grid>(#[comptime] k: usize) -> GridSelect<T> {
        GridSelect::<T>::new::<G>(k, unsigned::<T::Key>(0u64))
    }

    /// Considers each lane's value, if it `counts`. Indices differ, and are below `u32::MAX`.
    pub fn offer<G: Grid>(&mut self, value: T, index: u32, counts: bool) {
        self.offer_key::<G>(T::key(value) ^ self.flip, select(counts, index, u32::MAX));
    }

    /// Puts the best so far in order, and returns how many there are: `k`, unless fewer were offered.
    pub fn finish<G: Grid>(&mut self) -> usize {
        self.list.compact::<G>()
    }

    /// After `finish` or `gather`, the value of a rank, from 0 for the best. A zero has lost its
    /// sign, and a NaN its payload. Sync the block before more is offered.
    pub fn value(&self, rank: usize) -> T {
        T::from_key(self.list.get(rank).key ^ self.flip)
    }

    /// The index that was offered with that value.
    pub fn index(&self, rank: usize) -> u32 {
        self.list.get(rank).index
    }

    /// Writes this block's best to its part of `scratch`, which has [`scratch_words`] words.
    pub fn publish<G: Grid>(&mut self, scratch: &mut [u32], block: u32) {
        let (lanes, bits) = (G::lanes(), key_bits::<T::Key>());
        let len = self.list.compact::<G>();
        for rank in range_stepped(G::lane(), self.k, lanes) {
            let entry = self
                .list
                .get(rank)
                .unless(rank >= len, &Entry::<T::Key>::padding());
            let at = (block as usize * self.k + rank) * ENTRY_WORDS;
            scratch[at] = entry.index;
            scratch[at + 1] = u32::cast_from(entry.key);
            if comptime!(bits > 32) {
                scratch[at + 2] = u32::cast_from(entry.key >> unsigned::<T::Key>(32u64));
            }
        }
    }

    /// Replaces this block's best with the best of what so many blocks published, and finishes.
    pub fn gather<G: Grid>(&mut self, scratch: &[u32], blocks: u32) -> usize {
        let (lanes, bits) = (G::lanes(), key_bits::<T::Key>());
        let len = blocks as usize * self.k;
        self.list.clear::<G>();
        for first in range_stepped(0usize, len, lanes) {
            let at = min(first + G::lane(), len - 1) * ENTRY_WORDS;
            let mut key = T::Key::cast_from(scratch[at + 1]);
            if comptime!(bits > 32) {
                key |= T::Key::cast_from(scratch[at + 2]) << unsigned::<T::Key>(32u64);
            }
            self.offer_key::<G>(key, select(first + G::lane() < len, scratch[at], u32::MAX));
        }
        self.list.compact::<G>()
    }

    fn new<G: Grid>(#[comptime] k: usize, flip: T::Key) -> GridSelect<T> {
        let lanes = G::lanes();
        let slots = comptime!(slots_for(k, lanes));
        let mut list = BlockSelect::<T::Key>::new::<G>(k.runtime(), slots.runtime(), slots);
        list.clear::<G>();
        GridSelect::<T> {
            list,
            offered: G::private::<T::Key>(1usize),
            flip,
            k,
        }
    }

    fn offer_key<G: Grid>(&mut self, key: T::Key, index: u32) {
        let (lanes, is_cpu) = (G::lanes(), G::is_cpu());
        self.offered[0] = key;
        self.list.offer::<G>(
            &self.offered,
            index,
            u32::MAX,
            comptime!(Tile {
                lanes,
                items: 1,
                unrolls: !is_cpu
            }),
        );
    }
}
