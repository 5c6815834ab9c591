//! The programs around the rows of problems whose numbers only the device knows.
//!
//! Values are unsigned, and so hold the sum of two signed ones. A cell never falls, so once the optimum has
//! passed the greatest signed number it stays there, whatever wraps later.

use super::Value;
use super::sweep::tile::{Cells, FIRST_TILE, OFFSET, PLATEAU, TOP, Tile, WEIGHT, WORDS, load_item};
use super::sweep::trace::walk;
use gridstep_core::collective::block_reduce;
use gridstep_core::element::Number;
use gridstep_core::prelude::*;

/// Some of the caller's problems, from `first` on.
#[arguments]
pub(crate) struct Problems<T: Number + Int> {
    weights: &[T],
    profits: &[T],
    capacities: &[T],
    first: usize,
    count: usize,
    items: usize,
    most_capacity: u32,
}

#[cube]
impl<T: Number + Int> Problems<T> {
    /// Whether a problem's capacity is within the plan's, and the capacity or else zero.
    fn capacity(&self, problem: usize) -> (bool, u32) {
        let capacity = self.capacities[self.first + problem];
        let is_within = capacity >= T::from_int(0) && capacity <= T::cast_from(self.most_capacity);
        (is_within, select(is_within, u32::cast_from(capacity), 0u32))
    }
}

/// Writes the items' descriptors. One that is of no use has no weight and no profit.
#[program]
pub(crate) fn describe<G: Grid, T: Number + Int, V: Value>(
    problems: &Problems<T>,
    words: &mut [u32],
    values: &mut [V],
    item_words: usize,
    at: &Step,
) {
    let zero = T::from_int(0);
    for index in at.share::<G>(problems.count * problems.items) {
        let (_, capacity) = problems.capacity(index / problems.items);
        let place = problems.first * problems.items + index;
        let (weight, profit) = (problems.weights[place], problems.profits[place]);
        let is_useful = weight >= zero && weight <= T::cast_from(capacity) && profit > zero;
        words[index * WORDS + WEIGHT] = select(is_useful, u32::cast_from(weight), 0u32);
        words[index * WORDS + PLATEAU] = select(index % problems.items == 0, 0u32, u32::MAX);
        words[index * WORDS + FIRST_TILE] = 0u32;
        words[index * WORDS + TOP] = capacity;
        words[index * WORDS + OFFSET] = (index * item_words) as u32;
        values[2 * index] = V::cast_from(select(is_useful, profit, zero));
        values[2 * index + 1] = V::from_int(0);
    }
}

/// The sweep for rows that are too long for local memory, with an item of each problem in a phase. The last
/// phase follows the decisions back.
#[program]
pub(crate) fn sweep_all<G: Grid, V: Value>(
    /// All problems' rows before even items, and then those before odd ones.
    rows: &mut [V],
    optima: &mut [V],
    taken: &mut [u32],
    table: &mut [u32],
    words: &[u32],
    values: &[V],
    problems: usize,
    items: usize,
    tiles: usize,
    #[comptime] tile: Tile,
    at: &Step,
) {
    let (phase, row_len) = (at.phase as usize, tiles * comptime!(tile.len()));
    let (block, blocks) = (at.block as usize, at.blocks as usize);
    if phase < items {
        let mut cells = Cells::<V>::new::<G>(tile);
        for task in range_stepped(block, problems * tiles, blocks) {
            let (problem, nth) = (task / tiles, task % tiles);
            let item = load_item::<V>(words, values, problem * items + phase, tile);
            if nth <= item.last_tile {
                let from = (phase % 2 * problems + problem) * row_len;
                let to = ((phase + 1) % 2 * problems + problem) * row_len;
                cells.apply::<G>(rows.slice(from, from + row_len), &item, nth, false);
                cells.store::<G>(rows.slice_mut(to, to + row_len), nth);
                cells.store_decisions::<G>(table, &item, nth);
            }
        }
    } else {
        for problem in range_stepped(block, problems, blocks) {
            let start = problem * items;
            let capacity = words[start * WORDS + TOP];
            if G::lane() == 0 {
                optima[problem] =
                    rows[(items % 2 * problems + problem) * row_len + capacity as usize];
            }
            walk::<G>(words, &*table, taken, start, start + items, capacity, tile);
        }
    }
}

/// Writes the caller's results, and -1 for a problem that has none.
#[program]
pub(crate) fn conclude<G: Grid, T: Number + Int, V: Value>(
    problems: &Problems<T>,
    own_optima: &[V],
    own_taken: &[u32],
    optima: &mut [T],
    taken: &mut [u32],
    at: &Step,
) {
    let items = problems.items;
    for problem in range_stepped(at.block as usize, problems.count, at.blocks as usize) {
        let (start, mut is_negative) = ((problems.first + problem) * items, false);
        for item in range_stepped(G::lane(), items, G::lanes()) {
            is_negative = is_negative || problems.weights[start + item] < T::from_int(0);
        }
        let (is_within, _) = problems.capacity(problem);
        let optimum = own_optima[problem];
        let is_sound = block_reduce::<G, u32, Max>(u32::cast_from(is_negative)) == 0
            && is_within
            && optimum < V::cast_from(T::max_value());
        if G::lane() == 0 {
            optima[problems.first + problem] =
                select(is_sound, T::cast_from(optimum), T::from_int(-1));
        }
        for item in range_stepped(G::lane(), items, G::lanes()) {
            taken[start + item] = select(is_sound, own_taken[problem * items + item], 0u32);
        }
    }
}
