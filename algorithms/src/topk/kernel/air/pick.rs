//! From the row's histogram to the bin of the k-th entry, and to what this block must do about it.

use super::pass::Orders;
use super::search::UNBUFFERED;
use super::window::BINS;
use super::{Args, SELECTED_COUNT, State, TIE_COUNT, Task, histogram_of};
use cubecl::prelude::*;
use gridstep_core::Grid;
use gridstep_core::collective::block_prefix_sum;

// What the lane with the bin tells the others: the bin, and the entries before it and in it, in the
// row and in this block. Then what this block has claimed.
const BIN: usize = 0;
const BEFORE: usize = 1;
const WITHIN: usize = 2;
const OWN_BEFORE: usize = 3;
const OWN_WITHIN: usize = 4;
const QUOTA: usize = 5;
const FIRST_SLOT: usize = 6;
const MAIL_WORDS: usize = 7;

#[cube]
pub(super) fn narrow<G: Grid>(
    args: &mut Args,
    state: &mut State,
    task: &Task,
    orders: &mut Orders,
) {
    let mut mail = G::local::<u32>(MAIL_WORDS);
    if find_bin::<G>(&*args, &*state, task, &mut mail) {
        let search = &mut state.search;
        let window = search.window.narrowed(mail[BIN], task.row.len as u32 - 1);
        search.window.assign(&window);
        search.wanted -= mail[BEFORE];
        // The early stop: all candidates fit among the selected.
        let surplus = mail[WITHIN] - search.wanted;
        let all_fit = surplus <= args.room - task.row.kept as u32;
        let takes_any = !all_fit && args.waives_ties != 0 && window.is_tied();
        orders.is_last = all_fit || takes_any;

        // One addition for each block gives all its entries their slots.
        if G::lane() == 0 {
            let mut quota = select(orders.is_last, mail[OWN_WITHIN], 0u32);
            if takes_any && quota > 0 {
                let claimed = args.tables[task.table + TIE_COUNT].fetch_add(quota);
                quota = min(quota, search.wanted - min(claimed, search.wanted));
            }
            mail[QUOTA] = quota;
            mail[FIRST_SLOT] = 0u32;
            if mail[OWN_BEFORE] + quota > 0 {
                mail[FIRST_SLOT] =
                    args.tables[task.table + SELECTED_COUNT].fetch_add(mail[OWN_BEFORE] + quota);
            }
        }
        G::block_sync();
        orders.first_slot = mail[FIRST_SLOT];
        orders.first_tie_slot = mail[FIRST_SLOT] + mail[OWN_BEFORE];
        orders.quota = mail[QUOTA];
        orders.reads = mail[OWN_BEFORE] + select(orders.is_last, mail[QUOTA], mail[OWN_WITHIN]) > 0;
        orders.buffers = search.buffered == UNBUFFERED && mail[OWN_WITHIN] <= args.capacity;
        if orders.is_last {
            search.wanted = task.row.kept as u32 + select(all_fit, surplus, 0u32);
        }
    } else {
        state.search.begin(&args.view, &task.row);
    }
}

/// Fills in the mail up to [`OWN_WITHIN`], unless the window has too few entries.
#[cube]
fn find_bin<G: Grid>(args: &Args, state: &State, task: &Task, mail: &mut [u32]) -> bool {
    let lanes = comptime!(args.tile.lanes);
    let (each, wanted) = (comptime!(BINS / lanes), state.search.wanted);
    let (histogram, first) = (histogram_of(task, task.round - 1), G::lane() * each);
    let mut counts = G::private::<u32>(each);
    let mut sum = 0u32;
    let mut own_sum = 0u32;
    #[unroll(each <= 8)]
    for offset in 0..each {
        counts[offset] = args.tables[histogram + first + offset].load();
        sum += counts[offset];
        own_sum += state.histogram.get(first + offset);
    }
    let (lanes_before, total) = block_prefix_sum::<G, u32>(sum);
    let (own_lanes_before, _) = block_prefix_sum::<G, u32>(own_sum);
    let mut before = lanes_before;
    let mut own_before = own_lanes_before;
    if before < wanted && wanted <= before + sum {
        #[unroll(each <= 8)]
        for offset in 0..each {
            let own = state.histogram.get(first + offset);
            if before < wanted {
                mail[BIN] = (first + offset) as u32;
                mail[BEFORE] = before;
                mail[WITHIN] = counts[offset];
                mail[OWN_BEFORE] = own_before;
                mail[OWN_WITHIN] = own;
            }
            before += counts[offset];
            own_before += own;
        }
    }
    G::block_sync();
    total >= wanted
}
