//! GridSelect's shared queue (Zhang et al., SC23): a block's best entries so far, and behind them
//! the candidates that beat the k-th. Those that fit are put in; a full list is sorted and cut back
//! to k; and the rest try again, against the new k-th.

use super::least_of;
use gridstep_blocks::sort::{BlockSort, Entry, ITEMS};
use gridstep_blocks::tile::Tile;
use gridstep_core::collective::Counters;
use gridstep_core::prelude::*;

/// The slots of a list for `k` entries. With more lanes, sorting a longer one costs no more.
pub(crate) fn slots_for(k: usize, lanes: usize) -> usize {
    (2 * k).max(lanes).max(128).next_power_of_two()
}

/// All lanes of the block make each call together.
#[derive(CubeType)]
pub(crate) struct BlockSelect<K: Int> {
    sort: BlockSort<K>,
    /// The slots that have been asked for, which may be more than there are.
    taken: Counters,
    /// What a candidate must precede.
    threshold: Entry<K>,
    k: usize,
    slots: usize,
}

#[cube]
impl<K: Int> BlockSelect<K> {
    /// It uses `slots` of its `room`, and must be cleared first.
    pub(crate) fn new<G: Grid>(k: usize, slots: usize, #[comptime] room: usize) -> BlockSelect<K> {
        BlockSelect::<K> {
            sort: BlockSort::<K>::new::<G>(room),
            taken: Counters::new::<G>(1usize),
            threshold: Entry::<K>::padding(),
            k,
            slots,
        }
    }

    pub(crate) fn clear<G: Grid>(&mut self) {
        G::block_sync();
        self.taken.clear::<G>();
        self.threshold.assign(&Entry::<K>::padding());
        G::block_sync();
    }

    /// Considers up to 32 keys of each lane. Their indices are a block's lanes apart from `first`
    /// on, and those from `end` on do not count.
    pub(crate) fn offer<G: Grid>(
        &mut self,
        keys: &[K],
        first: u32,
        end: u32,
        #[comptime] tile: Tile,
    ) {
        let mut waiting = u32::MAX.runtime();
        loop {
            waiting = self.insert(
                keys,
                waiting & self.candidates(keys, first, tile),
                first,
                end,
                tile,
            );
            G::block_sync();
            let is_overfull = self.taken.get(0usize) as usize > self.slots;
            G::block_sync();
            if !is_overfull {
                break;
            }
            self.compact::<G>();
        }
    }

    /// A bit for each item that may beat the threshold. Ties do not if they all come after it.
    fn candidates(&self, keys: &[K], first: u32, #[comptime] tile: Tile) -> u32 {
        let least = least_of::<K>(keys, tile);
        let mut candidates = 0u32;
        if Entry::<K>::new(least, first).precedes(&self.threshold) {
            let most = self.threshold.key - K::cast_from(first >= self.threshold.index);
            #[unroll(tile.unrolls)]
            for item in 0..tile.items {
                candidates |= u32::cast_from(keys[item] <= most) << item as u32;
            }
        }
        candidates
    }

    /// Puts in those of these items that beat the threshold, and returns those that find no room.
    fn insert(
        &mut self,
        keys: &[K],
        items: u32,
        first: u32,
        end: u32,
        #[comptime] tile: Tile,
    ) -> u32 {
        let mut left = items;
        while left != 0 {
            // The last goes first, so that a rising run does not enter whole.
            let item = select(
                left == items,
                31 - u32::leading_zeros(left),
                u32::trailing_zeros(left),
            );
            let index = first + item * tile.lanes as u32;
            let entry = Entry::<K>::new(key_at::<K>(keys, item as usize, tile), index);
            if index < end && entry.precedes(&self.threshold) {
                let slot = self.taken.add(0usize, 1u32) as usize;
                if slot >= self.slots {
                    break;
                }
                self.sort.set(slot, &entry);
            }
            left ^= 1u32 << item;
        }
        left
    }

    /// Sorts the list, cuts it back to k, and returns how many that leaves.
    pub(crate) fn compact<G: Grid>(&mut self) -> usize {
        let lanes = G::lanes();
        let len = min(self.taken.get(0usize) as usize, self.slots);
        let run_log = 32 - u32::leading_zeros(max(len, ITEMS) as u32 - 1) as usize;
        for slot in range_stepped(len + G::lane(), 1usize << run_log, lanes) {
            self.sort.set(slot, &Entry::<K>::padding());
        }
        self.sort.sort::<G>(1usize << run_log, run_log, false);
        let kept = min(len, self.k);
        if G::lane() == 0 {
            self.taken.set(0usize, kept as u32);
        }
        if kept == self.k && kept > 0 {
            let last = self.sort.get(kept - 1);
            self.threshold.assign(&last);
        }
        G::block_sync();
        kept
    }

    /// An entry of a list that has been compacted.
    pub(crate) fn get(&self, rank: usize) -> Entry<K> {
        self.sort.get(rank)
    }
}

/// `keys[item]`, in a way that lets a GPU keep them in registers.
#[cube]
fn key_at<K: Int>(keys: &[K], item: usize, #[comptime] tile: Tile) -> K {
    if comptime!(tile.unrolls) {
        let mut key = keys[0];
        #[unroll]
        for other in 1..tile.items {
            key = select(item == other, keys[other], key);
        }
        key
    } else {
        keys[item]
    }
}
