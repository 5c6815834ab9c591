//! Follows a pipeline stage's decisions back from its last item.
//!
//! Every item that was taken moves the cursor, and a load from device memory for each would cost
//! more than filling the table did. So all lanes fetch a window of the batch's words below the
//! cursor, and the walk goes on in local memory.

use super::BATCH;
use crate::knapsack::dense::kernel::{Cursor, TRACE_ITEMS, Trace};
use gridstep_core::prelude::*;

const PHASE_BATCHES: usize = TRACE_ITEMS / BATCH;

#[program(job = PipelineTrace)]
pub(crate) struct Args {
    trace: Trace,
    weights: &[u32],
    base: u32,
    width: usize,
    /// The top of the band after the stage. The cursor starts no higher.
    top: u32,
    /// The words of the window that each lane loads.
    #[comptime]
    words: usize,
}

#[cube]
impl Program for Args {
    type Args = Args;
    type State = Cursor;

    fn state<G: Grid>(_args: &Args) -> Cursor {
        Cursor { cell: 0u32 }
    }

    fn load<G: Grid>(args: &Args, cursor: &mut Cursor, at: &Step) {
        cursor.cell = min(args.trace.load_cursor(at), args.top);
    }

    fn step<G: Grid>(args: &mut Args, cursor: &mut Cursor, at: &mut Step) {
        let end = args.trace.items.div_ceil(BATCH) - at.phase as usize * PHASE_BATCHES;
        for done in 0..min(end, PHASE_BATCHES) {
            let batch = end - 1 - done;
            let taken = walk_batch::<G>(&*args, cursor, batch);
            for bit in range_stepped(G::lane(), BATCH, G::lanes()) {
                let item = batch * BATCH + bit;
                if item < args.trace.items {
                    args.trace.taken[args.trace.first_item + item] =
                        (taken >> (BATCH - 1 - bit) as u32) & 1;
                }
            }
        }
    }

    fn save<G: Grid>(args: &mut Args, cursor: &Cursor, _at: &Step) {
        args.trace.save_cursor::<G>(cursor);
    }
}

/// The items of a batch that were taken, as bits. Every lane walks the same way.
#[cube]
fn walk_batch<G: Grid>(args: &Args, cursor: &mut Cursor, batch: usize) -> u32 {
    let lanes = G::lanes();
    let words = comptime!(args.words);
    let span = comptime!(words * lanes);
    let mut window = G::local::<u32>(span);
    let mut weights = G::local::<u32>(BATCH);
    let mut fetched = G::private::<u32>(words);

    let mut undecided = u32::MAX.runtime();
    let mut taken = 0u32;
    while undecided != 0 {
        let top = cursor.cell;
        let column = (top - args.base) as usize;
        G::block_sync();
        #[unroll]
        for k in 0..words {
            let below = min(G::lane() + k * lanes, column);
            fetched[k] = args.trace.table[batch * args.width + column - below];
        }
        for item in range_stepped(G::lane(), BATCH, lanes) {
            weights[item] = args.weights[batch * BATCH + item];
        }
        #[unroll]
        for k in 0..words {
            window[G::lane() + k * lanes] = fetched[k];
        }
        G::block_sync();

        let mut below = 0u32;
        while undecided != 0 && (below as usize) < span {
            let candidates = window[below as usize] & undecided;
            undecided = 0u32;
            if candidates != 0 {
                let bit = candidates.trailing_zeros();
                taken |= 1u32 << bit;
                undecided = (u32::MAX - 1) << bit;
                below += weights[BATCH - 1 - bit as usize];
            }
        }
        cursor.cell = top - below;
    }
    taken
}
