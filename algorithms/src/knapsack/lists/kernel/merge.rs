//! A block's part of the merge of a list with itself plus an item, a tile at a time (merge path; Green et al., 2012).
//!
//! The *old* side is the list, and the *new* side has the item. Profits rise along each, so a state is dominated
//! only if the one before it on either side is as good, or the next has the same weight and is better.

use super::number::{Number, greater, less, minus, one, plus, same, zero};
use super::states::{Segments, States};
use gridstep_core::collective::block_reduce;
use gridstep_core::prelude::*;

/// Sizes fixed at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) lanes: usize,
    /// The most states that a lane merges.
    pub(crate) run: usize,
    /// The most segments of a list.
    pub(crate) segments: usize,
}

impl Tile {
    pub(crate) fn len(&self) -> usize {
        self.lanes * self.run
    }

    /// The slots of a side: the state before the tile, its own, and one that ends it.
    pub(super) fn side(&self) -> usize {
        self.len() + 2
    }

    /// With that of the block's collectives.
    pub(crate) fn local_bytes(&self, number_bytes: usize) -> usize {
        let words = 2 * self.len() + self.segments + 1 + 8 * self.lanes;
        (4 * self.side() + 2 * self.lanes) * number_bytes + words * size_of::<u32>()
    }
}

/// How many of the first `merged` states are of the old side. Each lane tries a place.
#[cube]
pub(super) fn old_among<G: Grid>(
    states: &States,
    list: &Segments,
    weight: Number,
    merged: usize,
) -> usize {
    let (len, lanes) = (list.states(), G::lanes());
    let (mut low, mut high) = (max(merged, len) - len, min(merged, len));
    while low < high {
        let gap = (high - low) / (lanes + 1) + 1;
        let (tried, mut is_among) = (low + (G::lane() + 1) * gap - 1, false);
        if tried < high {
            let other = plus(states.weights[list.locate(merged - 1 - tried)], weight);
            is_among = !less(other, states.weights[list.locate(tried)]);
        }
        let among = block_reduce::<G, u32, Sum>(u32::cast_from(is_among)) as usize;
        low += among * gap;
        high = select(among < lanes, min(high, low + gap - 1), high);
    }
    low
}

/// Both sides of a tile, in local memory.
#[derive(CubeType)]
pub(super) struct Sides {
    pub(super) weights: Box<[Number]>,
    pub(super) profits: Box<[Number]>,
    /// For each lane, the slots of the states that it keeps.
    pub(super) picks: Box<[u32]>,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl Sides {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> Sides {
        Sides {
            weights: G::local::<Number>(comptime!(2 * tile.side())),
            profits: G::local::<Number>(comptime!(2 * tile.side())),
            picks: G::local::<u32>(comptime!(tile.len())),
            tile,
        }
    }

    /// Loads `count` states from `first` on, and the one before them, to the side that starts at `slot`.
    /// Returns the segment in which they start.
    #[allow(clippy::too_many_arguments)]
    pub(super) fn load<G: Grid>(
        &mut self,
        states: &States,
        list: &Segments,
        first: usize,
        count: usize,
        slot: usize,
        weight: Number,
        profit: Number,
    ) -> usize {
        let mut next = max(first, 1usize) - 1;
        let first_segment = list.find(next);
        let mut segment = first_segment;
        while next < first + count {
            let end = min(first + count, list.start(segment + 1));
            let from = list.base + segment * list.stride + next - list.start(segment);
            let to = slot + next + 1 - first;
            for nth in Step::new(0u32, 1u32, 0u32).share::<G>(end - next) {
                self.weights[to + nth] = plus(states.weights[from + nth], weight);
                self.profits[to + nth] = plus(states.profits[from + nth], profit);
            }
            next = end;
            segment += 1;
        }
        if G::lane() == 0 {
            self.weights[slot + 1 + count] = minus(zero(), one());
            self.profits[slot + 1 + count] = zero();
            if first == 0 {
                self.profits[slot] = zero();
            }
        }
        first_segment
    }

    /// Merges this lane's run of the first `merged` states, and picks those that are not dominated.
    /// Returns how many those are, and how many of the run were of the old side.
    pub(super) fn merge<G: Grid>(
        &mut self,
        olds: usize,
        news: usize,
        merged: usize,
    ) -> (usize, usize) {
        let (side, own) = (
            comptime!(self.tile.side()),
            G::lane() * comptime!(self.tile.run),
        );
        let run = (merged + G::lanes() - 1) / G::lanes();
        let start = min(G::lane() * run, merged);
        let (mut low, mut high) = (max(start, news) - news, min(start, olds));
        while low < high {
            let middle = (low + high) / 2;
            let is_past = less(
                self.weights[side + start - middle],
                self.weights[1 + middle],
            );
            low = select(is_past, low, middle + 1);
            high = select(is_past, middle, high);
        }

        let (mut old, mut new, mut picked) = (1 + low, side + 1 + start - low, 0usize);
        let mut highest = greater(self.profits[old - 1], self.profits[new - 1]);
        for _turn in start..min(start + run, merged) {
            let (old_weight, new_weight) = (self.weights[old], self.weights[new]);
            let (old_profit, new_profit) = (self.profits[old], self.profits[new]);
            let is_new = less(new_weight, old_weight);
            let profit = select(is_new, new_profit, old_profit);
            let rival = select(same(old_weight, new_weight), new_profit, profit);
            self.picks[own + picked] = select(is_new, new, old) as u32;
            picked +=
                usize::cast_from(less(highest, profit)) & usize::cast_from(!less(profit, rival));
            highest = greater(highest, profit);
            new += usize::cast_from(is_new);
            old += usize::cast_from(!is_new);
        }
        (picked, old - 1 - low)
    }
}
