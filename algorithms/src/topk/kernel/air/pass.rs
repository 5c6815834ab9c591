//! One read of a block's entries, which selects, counts and buffers at once.

use super::search::{Search, UNBUFFERED};
use super::window::BINS;
use super::{Args, State, Task, histogram_of, selected_at};
use crate::topk::kernel::least_of;
use gridstep_blocks::sort::{Entries, Entry, Key};
use gridstep_core::collective::Counters;
use gridstep_core::prelude::*;

/// A pass counts the entries that it selects, and the candidates that it buffers or takes as ties.
const SELECTIONS: usize = 0;
const CANDIDATES: usize = 1;
/// Buffered entries that a lane asks for before it waits for the first.
const LOADS: usize = 4;

/// What a block does in a pass.
#[derive(CubeType)]
pub(super) struct Pass {
    /// Entries before this one were handled in earlier rounds.
    floor: Entry<Key>,
    /// False if the block is known to have nothing to select or to count.
    pub(super) reads: bool,
    pub(super) buffers: bool,
    /// Whether the buffer will be scattered into buckets.
    pub(super) fills_buckets: bool,
    /// Whether up to `quota` candidates are selected too, in place of being counted.
    pub(super) is_last: bool,
    pub(super) quota: u32,
    pub(super) first_slot: u32,
    pub(super) first_tie_slot: u32,
}

#[cube]
impl Pass {
    /// To count the search's window, and to select nothing until that narrows.
    pub(super) fn to_count(search: &Search) -> Pass {
        Pass {
            floor: Entry::<Key>::new(search.window.first.key, search.window.first.index),
            reads: true,
            buffers: false,
            fills_buckets: false,
            is_last: false,
            quota: 0u32,
            first_slot: 0u32,
            first_tie_slot: 0u32,
        }
    }
}

#[cube]
pub(super) fn run<G: Grid>(args: &mut Args, state: &mut State, task: &Task, pass: &Pass) {
    let mut counters = Counters::new::<G>(2usize);
    counters.clear::<G>();
    state.histogram.clear::<G>();
    G::block_sync();
    if pass.reads {
        if state.search.buffered == UNBUFFERED {
            read_input::<G>(args, state, task, pass, &mut counters);
        } else {
            read_buffer::<G>(args, state, task, pass, &mut counters);
        }
        G::block_sync();
        let candidates = counters.get(CANDIDATES);
        if pass.buffers && candidates <= args.capacity {
            state.search.buffered = candidates;
        }
        if !pass.is_last {
            publish::<G>(args, state, task, pass.fills_buckets);
        }
    }
}

/// Adds the block's histogram to the row's. What that held before are its places in the buckets.
#[cube]
fn publish<G: Grid>(args: &mut Args, state: &mut State, task: &Task, fills_buckets: bool) {
    let (lanes, histogram) = (comptime!(args.tile.lanes), histogram_of(task, task.round));
    let each = comptime!(BINS / lanes);
    let mut earlier = G::private::<u32>(each);
    #[unroll(each <= 8)]
    for turn in 0..each {
        let bin = turn * lanes + G::lane();
        let count = state.histogram.get(bin);
        earlier[turn] = count;
        if count > 0 {
            earlier[turn] = args.tables[histogram + bin].fetch_add(count);
        }
    }
    if fills_buckets {
        #[unroll(each <= 8)]
        for turn in 0..each {
            state.places.set(turn * lanes + G::lane(), earlier[turn]);
        }
    }
}

#[cube]
fn read_input<G: Grid>(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    pass: &Pass,
    counters: &mut Counters,
) {
    let (tile, len) = (comptime!(args.tile), task.row.len);
    let chunk = comptime!(args.chunk);
    let chunks = (len - 1) / chunk + 1;
    let mut keys = G::private::<Key>(tile.items);
    if comptime!(args.reads_ahead) {
        let (mut bits, mut first) = (G::private::<Key>(tile.items), task.span * chunk + G::lane());
        args.view
            .load_bits(&task.row, first, &mut bits, tile.items, tile.lanes);
        for number in range_stepped(task.span, chunks, args.spans) {
            #[unroll]
            for item in 0..tile.items {
                keys[item] = args.view.key_of(bits[item]);
            }
            let next = first + args.spans * chunk;
            if number + args.spans < chunks {
                args.view
                    .load_bits(&task.row, next, &mut bits, tile.items, tile.lanes);
            }
            consider_tile(args, state, task, pass, counters, &keys, first);
            first = next;
        }
    } else {
        for number in range_stepped(task.span, chunks, args.spans) {
            let from = number * chunk;
            for start in range_stepped(from, min(from + chunk, len), comptime!(tile.len())) {
                let first = start + G::lane();
                args.view.load_keys(&task.row, first, &mut keys, tile);
                consider_tile(args, state, task, pass, counters, &keys, first);
            }
        }
    }
}

/// A lane's striped keys, the first of which has the index `first`.
#[cube]
fn consider_tile(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    pass: &Pass,
    counters: &mut Counters,
    keys: &[Key],
    first: usize,
) {
    let (tile, bound) = (comptime!(args.tile), state.search.window.last.key);
    let least = least_of::<Key>(keys, tile);
    if least <= bound {
        let mut passed = 0u32;
        if comptime!(tile.unrolls) {
            #[unroll]
            for item in 0..tile.items {
                passed |= u32::cast_from(keys[item] <= bound) << item as u32;
            }
        }
        // After a sample, a lane seldom has two keys that pass. Those with one then go on together.
        if u32::count_ones(passed) == 1 {
            let index = first + u32::trailing_zeros(passed) as usize * tile.lanes;
            let entry = Entry::<Key>::new(least, index as u32);
            consider(
                args,
                state,
                task,
                pass,
                counters,
                &entry,
                index < task.row.len,
            );
        } else {
            #[unroll(tile.unrolls)]
            for item in 0..tile.items {
                let index = first + item * tile.lanes;
                let entry = Entry::<Key>::new(keys[item], index as u32);
                consider(
                    args,
                    state,
                    task,
                    pass,
                    counters,
                    &entry,
                    index < task.row.len,
                );
            }
        }
    }
}

#[cube]
fn read_buffer<G: Grid>(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    pass: &Pass,
    counters: &mut Counters,
) {
    let (lanes, len) = (
        comptime!(args.tile.lanes),
        min(state.search.buffered, args.capacity) as usize,
    );
    let start = task.block * args.capacity as usize;
    let mut entries = Entries::<Key>::private::<G>(LOADS);
    for first in range_stepped(G::lane(), len, comptime!(lanes * LOADS)) {
        #[unroll]
        for load in 0..LOADS {
            entries.set(
                load,
                &args.buffers.get(start + min(first + load * lanes, len - 1)),
            );
        }
        #[unroll]
        for load in 0..LOADS {
            let exists = first + load * lanes < len;
            consider(
                args,
                state,
                task,
                pass,
                counters,
                &entries.get(load),
                exists,
            );
        }
    }
}

#[cube]
fn consider(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    pass: &Pass,
    counters: &mut Counters,
    entry: &Entry<Key>,
    exists: bool,
) {
    if exists && !state.search.window.last.precedes(entry) {
        let is_candidate = !entry.precedes(&state.search.window.first);
        if is_candidate && !pass.is_last {
            state.histogram.add(state.search.window.bin_of(entry), 1u32);
            if pass.buffers {
                let offset = counters.add(CANDIDATES, 1u32);
                if offset < args.capacity {
                    args.buffers
                        .set(task.block * args.capacity as usize + offset as usize, entry);
                }
            }
        } else if !entry.precedes(&pass.floor) {
            let offset = counters.add(select(is_candidate, CANDIDATES, SELECTIONS), 1u32);
            if !is_candidate || offset < pass.quota {
                let slot = offset + select(is_candidate, pass.first_tie_slot, pass.first_slot);
                args.selected
                    .set(selected_at(&*args, task, slot as usize), entry);
            }
        }
    }
}
