//! The linear programme of the items that a list has not taken in yet, which bounds what a state can become.
//!
//! A Fenwick tree over the ranked items holds the sums of their weights and profits, in pairs. An item leaves it
//! in a step for each level.

use super::number::{Number, is_product_less, less, minus, one, plus, zero};
use gridstep_core::prelude::*;

/// The most levels of a tree.
pub(crate) const LEVELS: usize = 28;

/// Where the numbers are.
#[derive(CubeType)]
pub(super) struct Tree {
    /// The ranked items, and then one of no profit that never fits.
    pub(super) ranked: usize,
    /// The nodes, from one.
    pub(super) nodes: usize,
    pub(super) items: usize,
}

#[cube]
impl Tree {
    /// Takes out the item of this rank, at one level.
    pub(super) fn remove(&self, numbers: &mut [Number], rank: usize, level: usize) {
        let node = ((rank >> level) + 1) << level;
        if (rank >> level) % 2 == 0 && node <= self.items {
            #[unroll]
            for part in 0..2usize {
                let place = self.nodes + 2 * node + part;
                numbers[place] = minus(numbers[place], numbers[self.ranked + 2 * rank + part]);
            }
        }
    }
}

/// A straight piece of the bound: the items before a break item, and that item.
#[derive(CubeType)]
pub(super) struct Piece {
    weights: Number,
    profits: Number,
    weight: Number,
    profit: Number,
}

#[cube]
impl Piece {
    /// One that holds for no room.
    pub(super) fn none() -> Piece {
        Piece {
            weights: zero(),
            profits: zero(),
            weight: zero(),
            profit: zero(),
        }
    }

    /// Becomes the piece for `room`. Neighbouring states mostly have the same.
    pub(super) fn reach(&mut self, numbers: &[Number], tree: &Tree, room: Number) {
        if less(room, self.weights) || !less(minus(room, self.weights), self.weight) {
            let (mut weights, mut profits, mut rank) = (zero(), zero(), 0usize);
            let mut stride = (1u32 << (31 - u32::leading_zeros(tree.items as u32))) as usize;
            while stride > 0 {
                let node = tree.nodes + 2 * min(rank + stride, tree.items);
                let more = (
                    plus(weights, numbers[node]),
                    plus(profits, numbers[node + 1]),
                );
                let fits = rank + stride <= tree.items && !less(room, more.0);
                weights = select(fits, more.0, weights);
                profits = select(fits, more.1, profits);
                rank += select(fits, stride, 0usize);
                stride /= 2;
            }
            self.weights = weights;
            self.profits = profits;
            self.weight = numbers[tree.ranked + 2 * rank];
            self.profit = numbers[tree.ranked + 2 * rank + 1];
        }
    }

    /// The value of a state with all items before the break item.
    pub(super) fn completed(&self, profit: Number) -> Number {
        plus(profit, self.profits)
    }

    /// Whether a part of the break item could lift that value above `best`, which is no less.
    pub(super) fn may_lift(&self, completed: Number, room: Number, best: Number) -> bool {
        let lacking = plus(minus(best, completed), one());
        !is_product_less(minus(room, self.weights), self.profit, lacking, self.weight)
    }
}
