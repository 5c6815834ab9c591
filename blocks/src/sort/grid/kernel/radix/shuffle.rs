//! How a block of many lanes moves a span's values: it sorts each tile by one digit in its own
//! memory, so that it writes runs of neighbours.
//!
//! A group of lanes has a part of the tile, and a counter for each digit. Lanes that meet at a
//! counter each set a bit in its low half, from which they learn their order.

use super::runs::{self, Runs};
use super::{Args, DIGITS, LOADS, Task, digits_each, find_digits, is_last_pass};
use super::{load_items, load_tags, places_of_tile};
use crate::plane::LaneGroup;
use crate::sort::{Key, Tag, Tags};
use crate::tile::{Tile, lane_anew};
use gridstep_core::collective::{Counters, block_prefix_sum};
use gridstep_core::prelude::*;

/// The bits of a counter that tell which lanes are at it, and so the most lanes of a group.
const PRESENCE_BITS: u32 = 16;

/// Half a plane or a whole one, unless planes are too small to be of use.
fn group_lanes(plane_lanes: usize) -> usize {
    match plane_lanes {
        8 => 8,
        _ => PRESENCE_BITS as usize,
    }
}

/// The block-local memory of the whole kernel, if a value and its tag take `item_bytes`.
pub(crate) fn local_bytes(
    tile: Tile,
    sector: usize,
    plane_lanes: usize,
    item_bytes: usize,
) -> usize {
    let tables = tile.lanes / group_lanes(plane_lanes) + 3 + usize::from(sector > 1);
    (tables * DIGITS + 2 * tile.lanes + 16) * size_of::<u32>()
        + runs::slots(tile, sector) * item_bytes
}

#[cube]
pub(super) fn scatter<G: Grid>(args: &mut Args, task: &Task, places: &mut [u32]) {
    let (tile, plane) = (comptime!(args.tile), G::plane_lanes());
    let width = comptime!(group_lanes(plane));
    let group = LaneGroup::new::<G>(width);
    let mut counters = Counters::new::<G>(comptime!(tile.lanes / width * DIGITS));
    let mut runs = Runs::new::<G>(&*args, task, &*places);
    let (mut bits, mut tags) = (G::private::<Key>(tile.items), G::private::<Tag>(tile.items));
    // For each item: its digit, and then that above its rank among the group's values with this digit.
    let mut ranks = G::private::<u32>(tile.items);
    let first = first_item::<G>(task.start, width, tile.items);
    load_items(&*args, task, first, width, &mut bits, &mut tags);
    if comptime!(args.by_tiles) {
        load_places::<G>(&*args, places_of_tile(&*args, task, task.start), places);
    }

    for start in range_stepped(task.start, task.end, comptime!(tile.len())) {
        let (first, left) = (first_item::<G>(start, width, tile.items), task.end - start);
        let lane = lane_anew::<G>(start);
        let own_counters = lane / width * DIGITS;
        // Groups that sync together also clear their counters together, which meets all banks.
        let together = comptime!(width.max(plane));
        let cleared = lane / together * comptime!(together / width * DIGITS) + lane % together;
        #[unroll]
        for turn in 0..comptime!(DIGITS / width) {
            counters.set(cleared + turn * together, 0u32);
        }
        // Padding comes last, and with the last digit it stays there.
        find_digits(
            &*args,
            task,
            &bits,
            first,
            width,
            comptime!(DIGITS - 1),
            &mut ranks,
        );
        #[unroll]
        for item in 0..tile.items {
            let rank = take_rank::<G>(&mut counters, own_counters + ranks[item] as usize, &group);
            ranks[item] = (ranks[item] << PRESENCE_BITS) | rank;
        }
        if comptime!(args.view.tags != Tags::None) {
            load_tags(&*args, task, first, width, &mut tags);
        }
        runs.take_tails(lane);
        G::block_sync();
        let slots = lay_out::<G>(
            &mut counters,
            places,
            &mut runs,
            lane,
            left,
            comptime!(tile.lanes / width),
        );
        G::block_sync();
        #[unroll]
        for item in 0..tile.items {
            let counter = own_counters + (ranks[item] >> PRESENCE_BITS) as usize;
            ranks[item] = counters.get(counter) + low_half(ranks[item]);
        }
        #[unroll]
        for item in 0..tile.items {
            runs.set(ranks[item] as usize, bits[item], tags[item]);
        }
        // After this tile's stores, the next one's loads would wait long.
        if comptime!(!args.by_tiles) && left > comptime!(tile.len()) {
            load_items(
                &*args,
                task,
                first + comptime!(tile.len()),
                width,
                &mut bits,
                &mut tags,
            );
        }
        G::block_sync();
        if is_last_pass(&*args, task) {
            runs.write::<G>(args, task, slots, true);
        } else {
            runs.write::<G>(args, task, slots, false);
        }
    }
}

/// Each group of `width` lanes has a part of the tile at `start`, striped over its lanes.
#[cube]
fn first_item<G: Grid>(start: usize, #[comptime] width: usize, #[comptime] items: usize) -> usize {
    let lane = lane_anew::<G>(start);
    start + lane / width * comptime!(width * items) + lane % width
}

/// Each lane reads those of its own digits.
#[cube]
fn load_places<G: Grid>(args: &Args, first: usize, places: &mut [u32]) {
    let each = comptime!(digits_each(args.tile.lanes));
    let from = G::lane() * each;
    if from < DIGITS {
        for offset in 0..each {
            places[from + offset] = args.tile_places[first + from + offset];
        }
    }
}

#[cube]
fn low_half(word: u32) -> u32 {
    word & comptime!((1u32 << PRESENCE_BITS) - 1)
}

/// How many values of the group's part have come to this counter before this lane's.
#[cube]
fn take_rank<G: Grid>(counters: &mut Counters, counter: usize, group: &LaneGroup) -> u32 {
    let own_bit = 1u32 << group.lane as u32;
    group.sync::<G>();
    counters.add(counter, comptime!(1u32 << PRESENCE_BITS) + own_bit);
    group.sync::<G>();
    let word = counters.get(counter);
    group.sync::<G>();
    let present = low_half(word);
    let earlier = present & (own_bit - 1);
    if earlier == 0 {
        counters.set(counter, word - present);
    }
    (word >> PRESENCE_BITS) - (present - earlier).count_ones()
}

/// Turns each count into the slot of its first value, and moves `places` on to the next tile. The span has `left`
/// values from this tile on. Returns the slots that may have to be written.
#[cube]
fn lay_out<G: Grid>(
    counters: &mut Counters,
    places: &mut [u32],
    runs: &mut Runs,
    lane: usize,
    left: usize,
    #[comptime] groups: usize,
) -> usize {
    let (lanes, len) = comptime!((runs.tile.lanes, runs.tile.len()));
    let each = comptime!(digits_each(lanes));
    let (from, has_digits) = (lane * each, lane * each < DIGITS);
    let mut own_slots = 0u32;
    if has_digits {
        #[unroll(each == 1)]
        for offset in 0..each {
            let mut count = runs.head(places[from + offset]);
            #[unroll]
            for group in 0..groups {
                count += counters.get(group * DIGITS + from + offset) >> PRESENCE_BITS;
            }
            own_slots += runs.in_whole_sectors(count);
        }
    }
    let (before, slots) = block_prefix_sum::<G, u32>(own_slots);
    let loads = comptime!(groups.min(LOADS));
    let mut counts = G::private::<u32>(loads);
    let (mut start, padding) = (before, (len - min(left, len)) as u32);
    if has_digits {
        #[unroll(each == 1)]
        for offset in 0..each {
            let (digit, place) = (from + offset, places[from + offset]);
            let first = start + runs.head(place);
            let mut slot = first;
            #[unroll]
            for batch in 0..comptime!(groups / loads) {
                let at = batch * comptime!(loads * DIGITS) + digit;
                #[unroll]
                for load in 0..loads {
                    counts[load] = counters.get(at + load * DIGITS) >> PRESENCE_BITS;
                }
                #[unroll]
                for load in 0..loads {
                    counters.set(at + load * DIGITS, slot);
                    slot += counts[load];
                }
            }
            let end = slot - select(digit + 1 == DIGITS, padding, 0u32);
            runs.place(lane, offset, place, first, end, left <= len);
            places[digit] = place + slot - first;
            start = runs.in_whole_sectors(slot);
        }
    }
    (slots - padding) as usize
}
