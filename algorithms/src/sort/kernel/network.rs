//! Batcher's bitonic network, with all comparisons pointing one way, so that padding stays at the end.
//!
//! A lane holds a *hand* of eight entries, and so does three of the network's steps in a *round*.

use super::entry::{Entries, Entry};
use gridstep_core::Grid;
use gridstep_core::prelude::*;

pub(crate) const HAND_LOG: usize = 3;
pub(crate) const HAND: usize = 1 << HAND_LOG;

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
    /// Where a hand's entry goes after the round.
    pub(super) fn target(&self, hand: usize, #[comptime] slot: usize) -> usize {
        self.place(hand, slot.runtime(), comptime!(slot >= HAND / 2))
    }

    /// Where it is before. A mirrored upper half is read backwards, which makes the hand bitonic.
    pub(super) fn source(&self, hand: usize, #[comptime] slot: usize) -> usize {
        if comptime!(slot < HAND / 2) {
            self.target(hand, slot)
        } else {
            let backwards = comptime!(HAND / 2 + HAND - 1 - slot);
            self.place(hand, select(self.mirrors, backwards, slot), true)
        }
    }

    fn place(&self, hand: usize, slot: usize, #[comptime] is_upper: bool) -> usize {
        let mask = (1usize << self.low) - 1;
        let mut column = hand & mask;
        if comptime!(is_upper) {
            column ^= select(self.mirrors, mask, 0usize);
        }
        ((((hand >> self.low) << HAND_LOG) | slot) << self.low) | column
    }
}

/// Sorts a hand that is bitonic.
#[cube]
pub(super) fn merge_hand<K: Int>(hand: &mut Entries<K>) {
    #[unroll]
    for step in 0..HAND_LOG {
        exchange::<K>(hand, comptime!(HAND >> (step + 1)));
    }
}

#[cube]
fn sort_hand<K: Int>(hand: &mut Entries<K>) {
    #[unroll]
    for merge in 0..HAND_LOG {
        exchange::<K>(hand, comptime!((2usize << merge) - 1));
        #[unroll]
        for step in 0..merge {
            exchange::<K>(hand, comptime!(1usize << (merge - 1 - step)));
        }
    }
}

/// Orders each pair of slots whose numbers differ in these bits.
#[cube]
fn exchange<K: Int>(hand: &mut Entries<K>, #[comptime] bits: usize) {
    #[unroll]
    for slot in 0..HAND {
        let partner = comptime!(slot ^ bits);
        if comptime!(slot < partner) {
            let (first, second) = (hand.get(slot), hand.get(partner));
            let swaps = second.precedes(&first);
            hand.set(slot, &first.unless(swaps, &second));
            hand.set(partner, &second.unless(swaps, &first));
        }
    }
}

/// The entries that a [`Bench`] declares. Every 33rd is unused, so that strides meet different banks.
pub(crate) fn bench_len(slots: usize) -> usize {
    slots + slots / 32
}

/// Entries in a block's memory, which its lanes sort together.
#[derive(CubeType)]
pub(crate) struct Bench<K: Int> {
    entries: Entries<K>,
    hand: Entries<K>,
}

#[cube]
impl<K: Int> Bench<K> {
    pub(crate) fn new<G: Grid>(#[comptime] slots: usize) -> Bench<K> {
        Bench::<K> {
            entries: Entries::<K>::local::<G>(comptime!(bench_len(slots))),
            hand: Entries::<K>::private::<G>(HAND),
        }
    }

    pub(crate) fn get(&self, slot: usize) -> Entry<K> {
        self.entries.get(slot + slot / 32)
    }

    pub(crate) fn set(&mut self, slot: usize, entry: &Entry<K>) {
        self.entries.set(slot + slot / 32, entry);
    }

    /// Sorts each run of `2^run_log` among the first `slots` entries, between two syncs of the block.
    /// A run has at least a hand. If the runs are bitonic, the last merge is enough.
    pub(crate) fn sort<G: Grid>(&mut self, slots: usize, run_log: usize, is_bitonic: bool) {
        let (lanes, hands) = (G::lanes(), slots / HAND);
        G::block_sync();
        if !is_bitonic {
            let round = Round {
                low: 0usize,
                mirrors: false,
            };
            for hand in range_stepped(G::lane(), hands, lanes) {
                self.pick_up(&round, hand);
                sort_hand::<K>(&mut self.hand);
                self.put_down(&round, hand);
            }
            G::block_sync();
        }
        for merge_log in select(is_bitonic, run_log, comptime!(HAND_LOG + 1))..run_log + 1 {
            for number in 0..(merge_log + comptime!(HAND_LOG - 1)) / HAND_LOG {
                let round = Round {
                    low: merge_log - min(merge_log, (number + 1) * HAND_LOG),
                    mirrors: number == 0 && !is_bitonic,
                };
                for hand in range_stepped(G::lane(), hands, lanes) {
                    self.pick_up(&round, hand);
                    merge_hand::<K>(&mut self.hand);
                    self.put_down(&round, hand);
                }
                G::block_sync();
            }
        }
    }

    fn pick_up(&mut self, round: &Round, hand: usize) {
        #[unroll]
        for slot in 0..HAND {
            let entry = self.get(round.source(hand, slot));
            self.hand.set(slot, &entry);
        }
    }

    fn put_down(&mut self, round: &Round, hand: usize) {
        #[unroll]
        for slot in 0..HAND {
            let entry = self.hand.get(slot);
            self.set(round.target(hand, slot), &entry);
        }
    }
}
