//! From the row's histogram to the bin of the k-th entry, and to what this block must do about it.

use super::buckets::{self, BUCKET_LEN};
use super::pass::Pass;
use super::search::{DONE, UNBUFFERED};
use super::window::BINS;
use super::{Args, SELECTED_COUNT, State, TIE_COUNT, Task, UNBUCKETED, histogram_of};
use gridstep_core::collective::block_prefix_sum;
use gridstep_core::prelude::*;

// What the lane with the bin tells the others: the bin, and the entries before it and in it, in the
// row and in this block.
const BIN: usize = 0;
const BEFORE: usize = 1;
const WITHIN: usize = 2;
const OWN_BEFORE: usize = 3;
const OWN_WITHIN: usize = 4;
/// Zero if the buckets hold all entries up to the bin.
const LACKS_BUCKETS: usize = 5;
// What this block has claimed.
const QUOTA: usize = 6;
const FIRST_SLOT: usize = 7;
const SHARED_WORDS: usize = 8;

#[cube]
pub(super) fn narrow<G: Grid>(args: &mut Args, state: &mut State, task: &Task, pass: &mut Pass) {
    let mut shared = G::local::<u32>(SHARED_WORDS);
    if !find_bin::<G>(&*args, state, task, &mut shared) {
        state.search.begin(&args.view, &task.row);
    } else if shared[LACKS_BUCKETS] == 0 {
        buckets::collect::<G>(args, &*state, task, shared[BIN] as usize);
        state.search.stage = DONE;
    } else {
        enter_bin::<G>(args, state, task, pass, &mut shared);
    }
}

#[cube]
fn enter_bin<G: Grid>(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    pass: &mut Pass,
    shared: &mut [u32],
) {
    let search = &mut state.search;
    let window = search.window.narrowed(shared[BIN], task.row.len as u32 - 1);
    search.window.assign(&window);
    search.wanted -= shared[BEFORE];
    // The early stop: all candidates fit among the selected.
    let surplus = shared[WITHIN] - search.wanted;
    let all_fit = surplus <= args.room - task.row.kept as u32;
    let takes_any = !all_fit && args.waives_ties && window.is_tied();
    pass.is_last = all_fit || takes_any;

    // One addition for each block gives all its entries their slots.
    if G::lane() == 0 {
        let mut quota = select(pass.is_last, shared[OWN_WITHIN], 0u32);
        if takes_any && quota > 0 {
            let claimed = args.tables[task.table + TIE_COUNT].fetch_add(quota);
            quota = min(quota, search.wanted - min(claimed, search.wanted));
        }
        shared[QUOTA] = quota;
        shared[FIRST_SLOT] = 0u32;
        let count = shared[OWN_BEFORE] + quota;
        if count > 0 {
            shared[FIRST_SLOT] = args.tables[task.table + SELECTED_COUNT].fetch_add(count);
        }
    }
    G::block_sync();
    pass.first_slot = shared[FIRST_SLOT];
    pass.first_tie_slot = shared[FIRST_SLOT] + shared[OWN_BEFORE];
    pass.quota = shared[QUOTA];
    pass.reads = shared[OWN_BEFORE] + select(pass.is_last, shared[QUOTA], shared[OWN_WITHIN]) > 0;
    pass.buffers = search.buffered == UNBUFFERED && shared[OWN_WITHIN] <= args.capacity;
    if pass.is_last {
        search.wanted = task.row.kept as u32 + select(all_fit, surplus, 0u32);
    }
}

/// Fills in the shared words up to [`LACKS_BUCKETS`], and the places, unless the window has too few entries.
#[cube]
fn find_bin<G: Grid>(args: &Args, state: &mut State, task: &Task, shared: &mut [u32]) -> bool {
    let lanes = comptime!(args.tile.lanes);
    let (each, wanted) = (comptime!(BINS / lanes), state.search.wanted);
    let (histogram, first) = (histogram_of(task, task.round - 1), G::lane() * each);
    let has_buckets = args.fills_buckets && task.round == 2;
    let unbucketed = args.tables[task.table + UNBUCKETED].load();
    let mut counts = G::private::<u32>(each);
    let mut sum = 0u32;
    let mut own_sum = 0u32;
    #[unroll(each <= 8)]
    for offset in 0..each {
        counts[offset] = args.tables[histogram + first + offset].load();
        sum += counts[offset];
        own_sum += state.histogram.get(first + offset);
    }
    if G::lane() == 0 {
        shared[LACKS_BUCKETS] = select(has_buckets, unbucketed, 1u32);
    }
    let (lanes_before, total) = block_prefix_sum::<G, u32>(sum);
    let (own_lanes_before, _) = block_prefix_sum::<G, u32>(own_sum);
    let mut before = lanes_before;
    let mut own_before = own_lanes_before;
    if before < wanted {
        #[unroll(each <= 8)]
        for offset in 0..each {
            let (count, own) = (counts[offset], state.histogram.get(first + offset));
            if before < wanted && wanted <= before + count {
                shared[BIN] = (first + offset) as u32;
                shared[BEFORE] = before;
                shared[WITHIN] = count;
                shared[OWN_BEFORE] = own_before;
                shared[OWN_WITHIN] = own;
            }
            if has_buckets {
                state.places.set(first + offset + 1, before + count);
                if before < wanted && count as usize > BUCKET_LEN {
                    shared[LACKS_BUCKETS] = 1u32;
                }
            }
            before += count;
            own_before += own;
        }
    }
    if has_buckets && G::lane() == 0 {
        state.places.set(0usize, 0u32);
    }
    G::block_sync();
    total >= wanted
}
