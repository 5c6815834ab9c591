//! A guess at a bound on the k-th entry, with which one read of the row is enough.
//!
//! Each of a few samples yields its first entry, and the last of those is the bound. Entries all
//! differ, so how many lie below it does not depend on the values. Should they be fewer than k, the
//! search starts again without it.

use super::search::Search;
use super::window::Window;
use super::{Args, Task};
use gridstep_blocks::sort::{Entry, Key, key_bits};
use gridstep_core::collective::{Min, block_reduce};
use gridstep_core::prelude::*;

/// Values that a lane asks for before it waits for the first.
const LOADS: usize = 4;

#[cube]
pub(super) fn draw<G: Grid>(args: &mut Args, task: &Task) {
    let (lanes, len) = (comptime!(args.tile.lanes), args.sample_len);
    for sample in range_stepped(task.span, args.samples, args.spans) {
        let mut best = Entry::<Key>::padding();
        for first in range_stepped(G::lane(), len, comptime!(lanes * LOADS)) {
            #[unroll]
            for load in 0..LOADS {
                let draw = sample * len + min(first + load * lanes, len - 1);
                let index = scrambled(draw as u32) % task.row.len as u32;
                let entry = Entry::<Key>::new(args.view.key(&task.row, index as usize), index);
                best.assign(&best.unless(entry.precedes(&best), &entry));
            }
        }
        let key = block_reduce::<G, Key, Min>(best.key);
        let index = block_reduce::<G, u32, Min>(select(best.key == key, best.index, u32::MAX));
        if G::lane() == 0 {
            args.buffers
                .set(task.first_sample + sample, &Entry::<Key>::new(key, index));
        }
    }
}

#[cube]
pub(super) fn bound<G: Grid>(args: &Args, task: &Task, search: &mut Search) {
    // In a plane, each lane has only one sample to compare.
    let plane = G::plane_lanes();
    let key_bits = key_bits::<Key>();
    let together = comptime!(if key_bits == 32 { plane } else { 1 });
    let mut last = args
        .buffers
        .get(task.first_sample + min(G::lane() % together, args.samples - 1));
    let mut least = last.key;
    let step = comptime!(together * LOADS);
    for first in range_stepped(together + G::lane() % together, args.samples, step) {
        #[unroll]
        for load in 0..LOADS {
            let sample = min(first + load * together, args.samples - 1);
            let entry = args.buffers.get(task.first_sample + sample);
            last.assign(&last.unless(last.precedes(&entry), &entry));
            least = min(least, entry.key);
        }
    }
    if comptime!(together > 1) {
        sync_plane();
        let key = plane_max(last.key);
        last.index = plane_max(select(last.key == key, last.index, 0u32));
        last.key = key;
        least = plane_min(least);
    }
    search.window.assign(&Window::up_to(last));
    search.window.focus(least);
}

/// Any odd multipliers would do that spread each bit over the word.
#[cube]
fn scrambled(draw: u32) -> u32 {
    let once = (draw + 1) * 0x9e37_79b1u32;
    let twice = (once ^ (once >> 15u32)) * 0x85eb_ca6bu32;
    twice ^ (twice >> 13u32)
}
