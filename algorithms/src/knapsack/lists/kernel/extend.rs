//! Extends a list by an item in each step: it merges, drops what is dominated or bounded out, and compacts.
//!
//! A step reads one half of the buffers and writes the other. It is a phase, unless there is only one block.

use super::bound::{LEVELS, Piece, Tree};
use super::merge::{Sides, Tile, old_among};
use super::number::{
    Limb, Limbs, Number, block_greatest, greater, has_greatest, less, minus, zero,
};
use super::states::{Segments, States, TAG_ITEMS, Tag};
use gridstep_core::Bounds;
use gridstep_core::collective::{block_prefix_sum, block_reduce};
use gridstep_core::prelude::*;
use layout::*;

/// The places in a [`Round`]'s two buffers.
pub(crate) mod layout {
    pub(crate) const CAPACITY: usize = 0;
    /// The round ends once a solution has this value.
    pub(crate) const TARGET: usize = 1;
    pub(crate) const CONSTANTS: usize = 2;

    // Then each block's numbers: the best value that it knows, for each half, and the best that it found itself.
    pub(crate) const BEST: usize = 0;
    pub(crate) const FOUND_VALUE: usize = 2;
    /// The state that led to it, before the item of its step.
    pub(crate) const FOUND_WEIGHT: usize = 3;
    pub(crate) const FOUND_PROFIT: usize = 4;
    pub(crate) const BLOCK_NUMBERS: usize = 5;

    // Each block's words: the states in its segment and its news, for each half, and the rest of what it found.
    pub(crate) const COUNT: usize = 0;
    pub(crate) const NEWS: usize = 2;
    pub(crate) const FOUND_STEP: usize = 4;
    pub(crate) const FOUND_TAG: usize = 5;
    pub(crate) const BLOCK_WORDS: usize = 7;

    // Then each step's words: the rank of its item, and the length of the list before it.
    pub(crate) const RANK: usize = 0;
    pub(crate) const LENGTH: usize = 1;
    pub(crate) const STEP_WORDS: usize = 2;
}

/// The length of a list that did not fit. The one before it is whole.
pub(crate) const OVERFLOWED: u32 = u32::MAX - 1;

// A block's news.
const HAS_IMPROVED: u32 = 1;
const IS_FULL: u32 = 2;

/// Some steps, which end early if the list ends or is full, the history is full, or the allowance is spent.
#[arguments]
pub(crate) struct Round {
    /// After the blocks' numbers come the ranked items, and a tree for each half.
    #[host(u32)]
    numbers: &mut [Number],
    words: &mut [u32],
    /// The tags of every 32nd list.
    history: &mut [Tag],
    history_start: u32,
    keeps_history: bool,
    items: usize,
    first_step: u32,
    first_half: usize,
    steps: u32,
    steps_in_a_phase: u32,
    /// In states.
    allowance: u32,
}

// SAFETY: the plan sizes the buffers, and only this module writes to them. A step keeps its list sorted and
// within its segments, and the format leaves the greatest weight free to end a side.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(bounds = PLANNED)]
pub(crate) fn extend<G: Grid>(
    limb: Declared<Limb>,
    limbs: DeclaredSize<Limbs>,
    states: &mut States,
    round: &mut Round,
    #[comptime] tile: Tile,
    #[state] done: &mut u32,
    #[state] spent: &mut u32,
    #[state] filed: &mut u32,
    at: &mut Step,
) {
    let (block, blocks) = (at.block as usize, at.blocks as usize);
    let mut list = Segments {
        starts: G::local::<u32>(comptime!(tile.segments + 1)),
        count: blocks,
        base: 0usize,
        stride: states.stride,
    };
    let (mut is_running, mut turn) = (true, 0u32);
    while is_running && turn < round.steps_in_a_phase {
        let half = (round.first_half + *done as usize) % 2;
        list.base = half * blocks * states.stride;
        let (best, is_full) = survey::<G>(&*round, &mut list, half, block);
        let (len, step) = (list.states() as u32, round.first_step + *done);
        let step_words = blocks * BLOCK_WORDS + *done as usize * STEP_WORDS;
        if block == 0 && G::lane() == 0 {
            round.words[step_words + LENGTH] = select(is_full, OVERFLOWED, len);
        }
        let files = round.keeps_history && step > 0 && step % TAG_ITEMS == 0;
        let place = (round.history_start + *filed) as usize;
        is_running = !is_full
            && len > 0
            && *done < round.steps
            && *spent < round.allowance
            && less(best, round.numbers[TARGET])
            && (!files || place + len as usize <= round.history.len());
        if is_running {
            if files {
                let (from, start) = (list.base + block * list.stride, list.start(block));
                for nth in at.alone().share::<G>(list.start(block + 1) - start) {
                    round.history[place + start + nth] = states.tags[from + nth];
                }
                *filed += len;
            }
            let rank = round.words[step_words + RANK] as usize;
            if block == blocks - 1 {
                // The next step's tree was last used by the step before this one.
                let next = tree(&*round, blocks, 1 - half);
                let next_rank = round.words[step_words + STEP_WORDS + RANK] as usize;
                for level in range_stepped(G::lane(), LEVELS, G::lanes()) {
                    if *done > 0 {
                        next.remove(&mut round.numbers, rank, level);
                    }
                    next.remove(&mut round.numbers, next_rank, level);
                }
            }
            apply::<G>(states, round, &list, half, step, rank, best, &*at, tile);
            *done += 1;
            *spent += len;
            G::storage_sync();
        }
        turn += 1;
    }
    if is_running {
        at.go_on();
    }
}

#[cube]
fn tree(round: &Round, blocks: usize, half: usize) -> Tree {
    let ranked = CONSTANTS + blocks * BLOCK_NUMBERS;
    Tree {
        ranked,
        nodes: ranked + (1 + half) * 2 * (round.items + 1),
        items: round.items,
    }
}

/// Reads what the blocks left in the last step: where their segments start, the best value, and whether any was full.
#[cube]
fn survey<G: Grid>(
    round: &Round,
    list: &mut Segments,
    half: usize,
    block: usize,
) -> (Number, bool) {
    let each = (list.count + G::lanes() - 1) / G::lanes();
    let first = min(G::lane() * each, list.count);
    let end = min(first + each, list.count);
    let (mut states, mut own_news) = (0u32, 0u32);
    for segment in first..end {
        states += round.words[segment * BLOCK_WORDS + COUNT + half];
        own_news = max(own_news, round.words[segment * BLOCK_WORDS + NEWS + half]);
    }
    G::block_sync();
    let (before, total) = block_prefix_sum::<G, u32>(states);
    let mut start = before;
    for segment in first..end {
        list.starts[segment] = start;
        start += round.words[segment * BLOCK_WORDS + COUNT + half];
    }
    if G::lane() == 0 {
        list.starts[list.count] = total;
    }
    let news = block_reduce::<G, u32, Max>(own_news);
    G::block_sync();

    let mut best = round.numbers[CONSTANTS + block * BLOCK_NUMBERS + BEST + half];
    if news == HAS_IMPROVED {
        for segment in first..end {
            best = greater(
                best,
                round.numbers[CONSTANTS + segment * BLOCK_NUMBERS + BEST + half],
            );
        }
        best = block_greatest::<G>(best);
    }
    (best, news == IS_FULL)
}

/// A block's part of a step.
#[cube]
#[allow(clippy::too_many_arguments)]
fn apply<G: Grid>(
    states: &mut States,
    round: &mut Round,
    list: &Segments,
    half: usize,
    step: u32,
    rank: usize,
    known: Number,
    at: &Step,
    #[comptime] tile: Tile,
) {
    let (block, len, side) = (at.block as usize, list.states(), comptime!(tile.side()));
    let own_picks = G::lane() * comptime!(tile.run);
    let rest = tree(&*round, list.count, half);
    let capacity = round.numbers[CAPACITY];
    let item_weight = round.numbers[rest.ranked + 2 * rank];
    let item_profit = round.numbers[rest.ranked + 2 * rank + 1];
    let output = ((1 - half) * list.count + block) * list.stride;

    let mut sides = Sides::new::<G>(tile);
    let mut kept_slots = G::local::<u32>(comptime!(tile.len()));
    let mut piece = Piece::none();
    let (mut best, mut best_index, mut is_best_new) = (known, 0usize, false);
    let (start, end) = at.block_range(2 * len);
    let mut old = old_among::<G>(&*states, list, item_weight, start);
    let (mut new, mut written) = (start - old, 0usize);
    while old + new < end && written <= list.stride {
        let merged = min(end - old - new, comptime!(tile.len()));
        let (olds, news) = (min(merged, len - old), min(merged, len - new));
        let old_segment = sides.load::<G>(&*states, list, old, olds, 0usize, zero(), zero());
        let new_segment =
            sides.load::<G>(&*states, list, new, news, side, item_weight, item_profit);
        G::block_sync();
        let (picked, own_olds) = sides.merge::<G>(olds, news, merged);

        let mut kept = 0usize;
        for nth in 0..picked {
            let slot = sides.picks[own_picks + nth] as usize;
            let weight = sides.weights[slot];
            if !less(capacity, weight) {
                let room = minus(capacity, weight);
                piece.reach(&round.numbers, &rest, room);
                let value = piece.completed(sides.profits[slot]);
                if less(best, value) {
                    best = value;
                    is_best_new = slot >= side;
                    best_index = select(is_best_new, new + slot - side, old + slot) - 1;
                }
                sides.picks[own_picks + kept] = slot as u32;
                kept += usize::cast_from(piece.may_lift(value, room, best));
            }
        }

        // One sum for both counts, which are below 2^16.
        let (before, totals) = block_prefix_sum::<G, u32>(kept as u32 | (own_olds as u32) << 16);
        let (all_kept, all_olds) = ((totals & 0xffff) as usize, (totals >> 16) as usize);
        for nth in 0..kept {
            kept_slots[(before & 0xffff) as usize + nth] = sides.picks[own_picks + nth];
        }
        G::block_sync();
        for nth in at.alone().share::<G>(min(all_kept, list.stride - written)) {
            let slot = kept_slots[nth] as usize;
            let is_new = slot >= side;
            let index = select(is_new, new + slot - side, old + slot) - 1;
            let place = list.place(select(is_new, new_segment, old_segment), index);
            let to = output + written + nth;
            states.tags[to] = next_tag(states.tags[place], index, step, is_new);
            states.weights[to] = sides.weights[slot];
            states.profits[to] = sides.profits[slot];
        }
        G::block_sync();
        written += all_kept;
        old += all_olds;
        new += merged - all_olds;
    }

    let (numbers, words) = (CONSTANTS + block * BLOCK_NUMBERS, block * BLOCK_WORDS);
    let has_improved = block_reduce::<G, u32, Max>(u32::cast_from(less(known, best))) > 0;
    let mut reports = G::lane() == 0;
    if has_improved {
        reports = has_greatest::<G>(best);
        if reports {
            let place = list.locate(best_index);
            let tag = next_tag(states.tags[place], best_index, step, is_best_new);
            round.numbers[numbers + FOUND_VALUE] = best;
            round.numbers[numbers + FOUND_WEIGHT] = states.weights[place];
            round.numbers[numbers + FOUND_PROFIT] = states.profits[place];
            round.words[words + FOUND_STEP] = step;
            round.words[words + FOUND_TAG] = tag.extract(0usize);
            round.words[words + FOUND_TAG + 1] = tag.extract(1usize);
        }
    }
    if reports {
        let news = select(has_improved, HAS_IMPROVED, 0u32);
        round.numbers[numbers + BEST + 1 - half] = best;
        round.words[words + COUNT + 1 - half] = min(written, list.stride) as u32;
        round.words[words + NEWS + 1 - half] = select(written > list.stride, IS_FULL, news);
    }
}

/// The tag after `step` of a state that comes from the one at `index`.
#[cube]
fn next_tag(tag: Tag, index: usize, step: u32, takes_item: bool) -> Tag {
    let bit = step % TAG_ITEMS;
    let mut next = Tag::new(select(bit == 0, index as u32, tag.extract(0usize)));
    next.insert(
        1usize,
        select(bit == 0, 0u32, tag.extract(1usize)) | u32::cast_from(takes_item) << bit,
    );
    next
}
