//! One read of a block's entries, which selects, counts and buffers at once.

use super::search::{Search, UNBUFFERED};
use super::window::BINS;
use super::{Args, State, Task, histogram_of, selected_at};
use crate::sort::kernel::entry::{Entries, Entry};
use crate::sort::kernel::view::Key;
use crate::topk::kernel::{least_of, stretch_of};
use gridstep_core::Grid;
use gridstep_core::collective::Counters;
use gridstep_core::prelude::*;

/// A pass counts the entries that it selects, and the candidates that it buffers or takes as ties.
const SELECTIONS: usize = 0;
const CANDIDATES: usize = 1;
/// Buffered entries that a lane asks for before it waits for the first.
const LOADS: usize = 4;

#[derive(CubeType)]
pub(super) struct Orders {
    /// Entries before this one were dealt with in earlier rounds.
    floor: Entry<Key>,
    /// False if the block is known to have nothing to select or to count.
    pub(super) reads: bool,
    pub(super) buffers: bool,
    /// Whether the buffer will be dealt into buckets.
    pub(super) deals: bool,
    /// Whether up to `quota` candidates are selected too, in place of being counted.
    pub(super) is_last: bool,
    pub(super) quota: u32,
    pub(super) first_slot: u32,
    pub(super) first_tie_slot: u32,
}

#[cube]
impl Orders {
    /// To count the search's window, and to select nothing until that narrows.
    pub(super) fn to_count(search: &Search) -> Orders {
        Orders {
            floor: Entry::<Key>::new(search.window.first.key, search.window.first.index),
            reads: true,
            buffers: false,
            deals: false,
            is_last: false,
            quota: 0u32,
            first_slot: 0u32,
            first_tie_slot: 0u32,
        }
    }
}

#[cube]
pub(super) fn run<G: Grid>(args: &mut Args, state: &mut State, task: &Task, orders: &Orders) {
    let mut tickets = Counters::new::<G>(2usize);
    tickets.clear::<G>();
    state.histogram.clear::<G>();
    G::block_sync();
    if orders.reads {
        if state.search.buffered == UNBUFFERED {
            read_input::<G>(args, state, task, orders, &mut tickets);
        } else {
            read_buffer::<G>(args, state, task, orders, &mut tickets);
        }
        G::block_sync();
        let candidates = tickets.get(CANDIDATES);
        if orders.buffers && candidates <= args.capacity {
            state.search.buffered = candidates;
        }
        if !orders.is_last {
            publish::<G>(args, state, task, orders.deals);
        }
    }
}

/// Adds the block's histogram to the row's. What that held before are its places in the buckets.
#[cube]
fn publish<G: Grid>(args: &mut Args, state: &mut State, task: &Task, deals: bool) {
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
    if deals {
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
    orders: &Orders,
    tickets: &mut Counters,
) {
    let (tile, len) = (comptime!(args.tile), task.row.len);
    let stretch = comptime!(stretch_of(tile));
    let mut keys = G::private::<Key>(tile.items);
    for number in range_stepped(task.span, (len - 1) / stretch + 1, args.spans as usize) {
        let from = number * stretch;
        for start in range_stepped(from, min(from + stretch, len), comptime!(tile.len())) {
            let first = start + G::lane();
            args.view.fetch(&task.row, first, &mut keys, tile);
            if least_of::<Key>(&keys, tile) <= state.search.window.last.key {
                #[unroll(tile.unrolls())]
                for item in 0..tile.items {
                    let index = first + item * tile.lanes;
                    let entry = Entry::<Key>::new(keys[item], index as u32);
                    consider(args, state, task, orders, tickets, &entry, index < len);
                }
            }
        }
    }
}

#[cube]
fn read_buffer<G: Grid>(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    orders: &Orders,
    tickets: &mut Counters,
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
                orders,
                tickets,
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
    orders: &Orders,
    tickets: &mut Counters,
    entry: &Entry<Key>,
    exists: bool,
) {
    if exists && !state.search.window.last.precedes(entry) {
        let is_candidate = !entry.precedes(&state.search.window.first);
        if is_candidate && !orders.is_last {
            state.histogram.add(state.search.window.bin_of(entry), 1u32);
            if orders.buffers {
                let ticket = tickets.add(CANDIDATES, 1u32);
                if ticket < args.capacity {
                    args.buffers
                        .set(task.block * args.capacity as usize + ticket as usize, entry);
                }
            }
        } else if !entry.precedes(&orders.floor) {
            let ticket = tickets.add(select(is_candidate, CANDIDATES, SELECTIONS), 1u32);
            if !is_candidate || ticket < orders.quota {
                let slot = ticket + select(is_candidate, orders.first_tie_slot, orders.first_slot);
                args.selected
                    .set(selected_at(&*args, task, slot as usize), entry);
            }
        }
    }
}
