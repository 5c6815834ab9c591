//! From a row's selected entries to the result.

use super::{Args, State, Task, own_places, selected_at};
use crate::sort::kernel::entry::{Entries, Entry};
use crate::sort::kernel::view::Key;
use gridstep_core::Grid;
use gridstep_core::prelude::*;

/// Entries that a lane asks for before it waits for the first.
const LOADS: usize = 4;

#[cube]
pub(super) fn copy<G: Grid>(args: &mut Args, task: &Task) {
    let (first, end, step) = own_places::<G>(&*args, task, task.row.kept);
    for rank in range_stepped(first, end, step) {
        let index = args.selected.indices[selected_at(&*args, task, rank)];
        args.view.deliver(&task.row, rank, index);
    }
}

/// An entry's rank is the number that precede it. For a few thousand, counting them with the whole
/// grid is quicker than a sort in one block.
#[cube]
pub(super) fn rank<G: Grid>(args: &mut Args, state: &mut State, task: &Task) {
    let (lanes, spans) = (comptime!(args.tile.lanes), args.spans as usize);
    let len = min(state.search.wanted, args.room) as usize;
    let mut rivals = Entries::<Key>::local::<G>(args.rivals);
    let mut fetched = Entries::<Key>::private::<G>(LOADS);
    // A block takes `width` entries at a time, and the lanes that share one each take some rivals.
    let share = max((len - 1) / spans, 1usize) as u32;
    let width = min(2usize << (31 - u32::leading_zeros(share)) as usize, lanes);
    let (own, part) = (G::lane() % width, G::lane() / width);
    for first in range_stepped(task.span * width, len, spans * width) {
        let entry = args.selected.get(selected_at(&*args, task, first + own));
        let mut earlier = 0u32;
        if part == 0 {
            state.histogram.set(own, 0u32);
        }
        for start in range_stepped(0usize, len, args.rivals) {
            let count = min(len - start, args.rivals);
            G::block_sync();
            for first in range_stepped(G::lane(), count, comptime!(lanes * LOADS)) {
                #[unroll]
                for load in 0..LOADS {
                    let rival = min(first + load * lanes, count - 1);
                    fetched.set(
                        load,
                        &args.selected.get(selected_at(&*args, task, start + rival)),
                    );
                }
                #[unroll]
                for load in 0..LOADS {
                    if first + load * lanes < count {
                        rivals.set(first + load * lanes, &fetched.get(load));
                    }
                }
            }
            G::block_sync();
            earlier += count_earlier(&rivals, &entry, part, count, lanes / width);
        }
        state.histogram.add(own, earlier);
        G::block_sync();
        if part == 0 && first + own < len {
            args.view
                .deliver(&task.row, state.histogram.get(own) as usize, entry.index);
        }
    }
}

/// How many precede `entry`, of every `step`th rival from `first` to `end`.
#[cube]
pub(super) fn count_earlier(
    rivals: &Entries<Key>,
    entry: &Entry<Key>,
    first: usize,
    end: usize,
    step: usize,
) -> u32 {
    let mut earlier = 0u32;
    let mut rival = first;
    while rival + comptime!(LOADS - 1) * step < end {
        #[unroll]
        for load in 0..LOADS {
            earlier += u32::cast_from(rivals.get(rival + load * step).precedes(entry));
        }
        rival += LOADS * step;
    }
    for rest in range_stepped(rival, end, step) {
        earlier += u32::cast_from(rivals.get(rest).precedes(entry));
    }
    earlier
}
