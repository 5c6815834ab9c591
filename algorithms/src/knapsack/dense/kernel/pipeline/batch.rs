//! A batch of items, applied to one tile.
//!
//! Local memory holds a halo and then the tile, so that a cell finds the one `weight` below it at
//! a fixed distance. An item's message is the last `weight` cells of the tile.
//!
//! A GPU's lanes keep their cells in registers, and store them to local memory before every item.
//! They store a message `weight` cells further on in the ring, so that the lane which needs a cell
//! loads it directly, and the halo is never filled. The CPU's one lane works in place, and copies
//! each message to its halo.

use super::{Args, BATCH, MAX_RING_LEN, State, Task};
use crate::knapsack::dense::kernel::Value;
use gridstep_core::prelude::*;

/// Cells that the CPU holds in vector registers at once.
const RUN: usize = 64;

#[cube]
pub(super) fn apply<G: Grid, V: Value>(args: &mut Args<V>, state: &mut State<V>, task: &Task) {
    let tile = comptime!(args.tile);
    let lanes = comptime!(tile.lanes);
    fetch::<G, V>(&*args, state, task.from);
    for at in range_stepped(G::lane(), 2 * BATCH, lanes) {
        state.items[at] = args.items[2 * BATCH * task.batch as usize + at];
    }
    G::block_sync();

    if comptime!(!tile.in_place) {
        for first in range_stepped(0usize, BATCH, comptime!(tile.group)) {
            apply_group::<G, V>(args, state, task, first);
        }
    } else {
        let halo = comptime!(tile.halo());
        for k in 0..comptime!(tile.len()) {
            state.local[halo + k] = state.best[k];
        }
        for first in range_stepped(0usize, BATCH, comptime!(tile.group)) {
            apply_group_in_place::<G, V>(args, state, task, first);
        }
        for k in 0..comptime!(tile.len()) {
            state.best[k] = state.local[halo + k];
        }
    }

    if comptime!(args.decides) {
        let width = args.tiles as usize * comptime!(tile.len());
        let first = task.batch as usize * width + (task.cell - args.base);
        #[unroll(tile.unrolls)]
        for k in 0..comptime!(tile.cells) {
            args.table[first + k * lanes] = state.bits[k];
        }
    }
}

#[cube]
fn apply_group<G: Grid, V: Value>(
    args: &mut Args<V>,
    state: &mut State<V>,
    task: &Task,
    first: usize,
) {
    let tile = comptime!(args.tile);
    let (lanes, edge, halo) = (
        comptime!(tile.lanes),
        comptime!(tile.edge),
        comptime!(tile.halo()),
    );
    let (lane, inner) = (G::lane(), comptime!(tile.cells - tile.edge));

    // A group at a time, since a GPU that waits for one load waits for those after it too.
    #[unroll]
    for k in 0..comptime!(tile.inbox_len()) {
        state.inbox[k] = state.next_inbox[k];
    }
    if first + comptime!(tile.group) < BATCH {
        fetch::<G, V>(
            &*args,
            state,
            task.from + (first + comptime!(tile.group)) * halo,
        );
    }

    let messages = bounded(task.to + first * halo + lane, MAX_RING_LEN);
    #[unroll]
    for slot in 0..comptime!(tile.group) {
        let (weight, profit) = item_of::<V>(&*state, first + slot);
        let copy = slot % comptime!(tile.copies) * comptime!(halo + tile.len());
        let own = copy + halo + lane;
        let message = bounded(messages + weight, MAX_RING_LEN) + slot * halo;
        #[unroll]
        for k in 0..inner {
            state.local[own + k * lanes] = state.best[k];
        }
        #[unroll]
        for k in 0..edge {
            if lane + weight >= halo - k * lanes {
                args.ring[message + k * lanes] = state.best[inner + k];
            } else {
                state.local[own + (inner + k) * lanes] = state.best[inner + k];
            }
        }
        G::block_sync();

        let shifted = bounded(halo + lane - weight, comptime!(2 * halo));
        #[unroll]
        for k in 0..edge {
            let mut below = received::<V>(task, state.inbox[slot * edge + k], profit);
            if shifted >= halo - k * lanes {
                below = state.local[copy + shifted + k * lanes];
            }
            state.best[k] = decide::<V>(
                state.best[k],
                below + profit,
                &mut state.bits,
                k,
                args.decides,
            );
        }
        #[unroll]
        for k in edge..comptime!(tile.cells) {
            let with_item = state.local[copy + shifted + k * lanes] + profit;
            state.best[k] = decide::<V>(state.best[k], with_item, &mut state.bits, k, args.decides);
        }
        if comptime!(tile.copies == 1) {
            G::block_sync();
        }
    }
}

/// Items go down the tile together, in parts as long as the halo, each a part behind the one
/// before. So an item finds the two parts that it reads finished, and still in L1.
#[cube]
fn apply_group_in_place<G: Grid, V: Value>(
    args: &mut Args<V>,
    state: &mut State<V>,
    task: &Task,
    first: usize,
) {
    let tile = comptime!(args.tile);
    let (halo, len) = (comptime!(tile.halo()), comptime!(tile.len()));
    let parts = comptime!(len / halo);
    for front in 0..comptime!(parts + tile.group - 1) {
        for slot in front + 1 - min(front + 1, parts)..min(front + 1, comptime!(tile.group)) {
            let (item, part) = (first + slot, parts - 1 + slot - front);
            let (weight, profit) = item_of::<V>(&*state, item);
            let shifted = bounded(halo - weight, comptime!(2 * halo));
            if part + 1 == parts {
                let to = bounded(task.to + item * halo, MAX_RING_LEN);
                for k in shifted..halo {
                    args.ring[to + k] = state.local[len + k];
                }
            }
            if part == 0 {
                let from = bounded(task.from + item * halo, MAX_RING_LEN);
                for k in shifted..halo {
                    state.local[k] = received::<V>(task, args.ring[from + k], profit);
                }
            }
            let start = bounded(part * halo, comptime!(len.next_power_of_two()));
            apply_to_part::<G, V>(&*args, state, start, shifted, profit);
        }
    }
}

/// From the top down, so that a cell is overwritten only after all that read it.
#[cube]
fn apply_to_part<G: Grid, V: Value>(
    args: &Args<V>,
    state: &mut State<V>,
    start: usize,
    shifted: usize,
    profit: V,
) {
    let halo = comptime!(args.tile.halo());
    let mut run = G::private::<V>(RUN);
    for done in 0..halo / RUN {
        let first = start + halo - RUN - done * RUN;
        for k in 0..RUN {
            let without = state.local[halo + first + k];
            let with_item = state.local[shifted + first + k] + profit;
            run[k] = decide::<V>(without, with_item, &mut state.bits, first + k, args.decides);
        }
        for k in 0..RUN {
            state.local[halo + first + k] = run[k];
        }
    }
}

/// The recurrence. It shifts the decision into `bits[k]`.
#[cube]
fn decide<V: Value>(
    without: V,
    with_item: V,
    bits: &mut [u32],
    k: usize,
    #[comptime] decides: bool,
) -> V {
    let best = max(without, with_item);
    if decides {
        // Narrow values leave their top bit free, so the sign of a difference tells, which a GPU
        // shifts into a word with one instruction.
        let is_taken = if comptime!(size_of::<V>() == 4) {
            u32::cast_from(without - best) >> 31
        } else {
            u32::cast_from(best != without)
        };
        bits[k] = (bits[k] << 1) | is_taken;
    }
    best
}

/// Starts to load the messages of a group of items.
#[cube]
fn fetch<G: Grid, V: Value>(args: &Args<V>, state: &mut State<V>, from: usize) {
    let first = bounded(from + G::lane(), MAX_RING_LEN) + comptime!(args.tile.halo());
    #[unroll]
    for k in 0..comptime!(args.tile.inbox_len()) {
        state.next_inbox[k] = args.ring[first + k * comptime!(args.tile.lanes)];
    }
}

/// The first tile gets no messages. Its stand-in for one cancels the profit, so that the item is not taken.
#[cube]
fn received<V: Value>(task: &Task, message: V, profit: V) -> V {
    select(task.tile > 0, message, V::from_int(0) - profit)
}

#[cube]
fn item_of<V: Value>(state: &State<V>, item: usize) -> (usize, V) {
    (
        usize::cast_from(state.items[2 * item]),
        state.items[2 * item + 1],
    )
}

/// `index`, which is below `limit`, a power of two. Told that sums with it cannot wrap, a compiler
/// folds constants into the address.
#[cube]
fn bounded(index: usize, #[comptime] limit: usize) -> usize {
    index & comptime!(limit - 1)
}
