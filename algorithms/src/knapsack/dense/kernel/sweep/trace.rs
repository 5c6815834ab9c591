//! Follows a sweep's decisions back from its last item.

use super::tile::{TOP, Tile, WEIGHT, WORDS, decision};
use crate::knapsack::dense::kernel::{Cursor, TRACE_ITEMS, Trace};
use gridstep_core::collective::block_reduce;
use gridstep_core::prelude::*;

#[program(job = SweepTrace)]
pub(crate) struct Args {
    trace: Trace,
    words: &[u32],
    #[comptime]
    tile: Tile,
}

#[cube]
impl Program for Args {
    type Args = Args;
    type State = Cursor;

    fn state<G: Grid>(_args: &Args) -> Cursor {
        Cursor { cell: 0u32 }
    }

    fn load<G: Grid>(args: &Args, cursor: &mut Cursor, at: &Step) {
        cursor.cell = args.trace.load_cursor(at);
    }

    fn step<G: Grid>(args: &mut Args, cursor: &mut Cursor, at: &mut Step) {
        let (first, items) = (args.trace.first_item, args.trace.items);
        let end = items - at.phase as usize * TRACE_ITEMS;
        let start = end - min(end, TRACE_ITEMS);
        let taken = args.trace.taken.slice_mut(first, first + items);
        cursor.cell = walk::<G>(
            args.words,
            args.trace.table,
            taken,
            start,
            end,
            cursor.cell,
            args.tile,
        );
    }

    fn save<G: Grid>(args: &mut Args, cursor: &Cursor, _at: &Step) {
        args.trace.save_cursor::<G>(cursor);
    }
}

/// Decides the items `start..end` from the last to the first, and returns the cursor after them.
///
/// The cursor moves only at an item that was taken, so the lanes look at as many items at once.
#[cube]
pub(crate) fn walk<G: Grid>(
    words: &[u32],
    table: &[u32],
    taken: &mut [u32],
    start: usize,
    end: usize,
    from_cell: u32,
    #[comptime] tile: Tile,
) -> u32 {
    let lanes = G::lanes();
    let mut cell = from_cell;
    let mut undecided = end;
    while undecided > start {
        let is_active = G::lane() < undecided - start;
        let index = undecided - 1 - select(is_active, G::lane(), 0usize);
        let own_cell = min(cell, words[index * WORDS + TOP]) as usize;
        let is_taken = decision(words, table, index, own_cell, tile);
        let found = block_reduce::<G, u32, Max>(select(is_taken, index as u32 + 1, 0u32)) as usize;
        if is_active && index + 1 >= found {
            taken[index] = u32::cast_from(is_taken);
        }
        if found > 0 {
            undecided = found - 1;
            cell = min(cell, words[undecided * WORDS + TOP]) - words[undecided * WORDS + WEIGHT];
        } else {
            undecided -= min(undecided - start, lanes);
        }
    }
    cell
}
