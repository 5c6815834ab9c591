//! A short cut after the sampled count, which saves two rounds.
//!
//! The few entries below the bound are scattered into a bucket for each bin. Unless one that matters
//! overflows, an entry's rank is then the count of the bins before it, and its rank in its bucket.

use super::finish::count_earlier;
use super::search::UNBUFFERED;
use super::window::BINS;
use super::{Args, State, Task, UNBUCKETED};
use gridstep_core::prelude::*;

pub(super) const BUCKET_LEN: usize = 64;
pub(crate) const BUCKET_ENTRIES: usize = BINS * BUCKET_LEN;

/// Scatters the block's buffer. `state.places` has its first slot in each bucket.
#[cube]
pub(super) fn scatter<G: Grid>(args: &mut Args, state: &mut State, task: &Task) {
    if state.search.buffered == UNBUFFERED {
        if G::lane() == 0 {
            args.tables[task.table + UNBUCKETED].store(1u32);
        }
    } else if state.search.buffered > 0 {
        G::block_sync();
        G::storage_sync();
        let start = task.block * args.capacity as usize;
        for offset in range_stepped(G::lane(), state.search.buffered as usize, args.tile.lanes) {
            let entry = args.buffers.get(start + offset);
            let bin = state.search.window.bin_of(&entry);
            let slot = state.places.add(bin, 1u32) as usize;
            if slot < BUCKET_LEN {
                args.buffers
                    .set(task.first_bucket + bin * BUCKET_LEN + slot, &entry);
            }
        }
    }
}

/// Writes the result. `state.places` has the count before each bin, up to the one after `last_bin`.
#[cube]
pub(super) fn collect<G: Grid>(args: &mut Args, state: &State, task: &Task, last_bin: usize) {
    let (lanes, end) = (
        comptime!(args.tile.lanes),
        min(last_bin + 1, BINS) * BUCKET_LEN,
    );
    for place in range_stepped(task.span * lanes + G::lane(), end, args.spans * lanes) {
        let (bin, slot) = (place / BUCKET_LEN, place % BUCKET_LEN);
        let before = state.places.get(bin);
        let len = min((state.places.get(bin + 1) - before) as usize, BUCKET_LEN);
        if slot < len {
            let bucket = task.first_bucket + bin * BUCKET_LEN;
            let entry = args.buffers.get(bucket + slot);
            let rank = before + count_earlier(&args.buffers, &entry, bucket, bucket + len, 1usize);
            args.view.store_index(&task.row, rank as usize, entry.index);
        }
    }
}
