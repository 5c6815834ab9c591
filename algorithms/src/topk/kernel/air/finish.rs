//! From a row's selected entries to the result.

use super::{Args, State, Task, own_places, selected_at};
use gridstep_blocks::sort::{Entries, Entry, Key};
use gridstep_core::prelude::*;

/// Entries that a lane asks for before it waits for the first.
const LOADS: usize = 4;

#[cube]
pub(super) fn copy<G: Grid>(args: &mut Args, task: &Task) {
    let (first, end, step) = own_places::<G>(&*args, task, task.row.kept);
    for rank in range_stepped(first, end, step) {
        let index = args.selected.indices[selected_at(&*args, task, rank)];
        args.view.store_index(&task.row, rank, index);
    }
}

/// An entry's rank is the number that precede it. For a few thousand, counting them with the whole
/// grid is quicker than a sort in one block.
#[cube]
pub(super) fn rank<G: Grid>(args: &mut Args, state: &mut State, task: &Task) {
    let (lanes, spans) = (comptime!(args.tile.lanes), args.spans);
    let len = min(state.search.wanted, args.room) as usize;
    let mut others = Entries::<Key>::local::<G>(args.rank_tile);
    let mut fetched = Entries::<Key>::private::<G>(LOADS);
    // A block takes `width` entries at a time, and the lanes that share one each take some of the others.
    let share = max((len - 1) / spans, 1usize) as u32;
    let width = min(2usize << (31 - u32::leading_zeros(share)) as usize, lanes);
    let (own, part) = (G::lane() % width, G::lane() / width);
    for first in range_stepped(task.span * width, len, spans * width) {
        let entry = args.selected.get(selected_at(&*args, task, first + own));
        let mut earlier = 0u32;
        if part == 0 {
            state.histogram.set(own, 0u32);
        }
        for start in range_stepped(0usize, len, args.rank_tile) {
            let count = min(len - start, args.rank_tile);
            G::block_sync();
            for first in range_stepped(G::lane(), count, comptime!(lanes * LOADS)) {
                #[unroll]
                for load in 0..LOADS {
                    let other = min(first + load * lanes, count - 1);
                    fetched.set(
                        load,
                        &args.selected.get(selected_at(&*args, task, start + other)),
                    );
                }
                #[unroll]
                for load in 0..LOADS {
                    if first + load * lanes < count {
                        others.set(first + load * lanes, &fetched.get(load));
                    }
                }
            }
            G::block_sync();
            earlier += count_earlier(&others, &entry, part, count, lanes / width);
        }
        state.histogram.add(own, earlier);
        G::block_sync();
        if part == 0 && first + own < len {
            args.view
                .store_index(&task.row, state.histogram.get(own) as usize, entry.index);
        }
    }
}

/// How many precede `entry`, of every `step`th of the others from `first` to `end`.
#[cube]
pub(super) fn count_earlier(
    others: &Entries<Key>,
    entry: &Entry<Key>,
    first: usize,
    end: usize,
    step: usize,
) -> u32 {
    let mut earlier = 0u32;
    let mut other = first;
    while other + comptime!(LOADS - 1) * step < end {
        #[unroll]
        for load in 0..LOADS {
            earlier += u32::cast_from(others.get(other + load * step).precedes(entry));
        }
        other += LOADS * step;
    }
    for rest in range_stepped(other, end, step) {
        earlier += u32::cast_from(others.get(rest).precedes(entry));
    }
    earlier
}
