//! How a block of many lanes moves a span's values: it sorts each tile by one digit in its own
//! memory, so that it writes runs of neighbours.
//!
//! A group of lanes has a part of the tile, and a counter for each digit. Lanes that meet at a
//! counter each set a bit in its low half, from which they learn their order.

use super::{Args, DIGITS, Task, digit_of, digits_each, is_last_pass};
use super::{load_items, load_pairs, places_of_tile, store_for_next_pass};
use crate::plane::LaneGroup;
use crate::sort::{Key, Tag, Tags};
use crate::tile::Tile;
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
pub(crate) fn local_bytes(tile: Tile, plane_lanes: usize, item_bytes: usize) -> usize {
    let tables = tile.lanes / group_lanes(plane_lanes) + 3;
    (tables * DIGITS + 2 * tile.lanes + 16) * size_of::<u32>() + tile.len() * item_bytes
}

#[cube]
pub(super) fn scatter<G: Grid>(args: &mut Args, task: &Task, places: &mut [u32]) {
    let (tile, plane) = (comptime!(args.tile), G::plane_lanes());
    let width = comptime!(group_lanes(plane));
    let group = LaneGroup::new::<G>(width);
    let has_tags = comptime!(args.view.tags != Tags::None);
    let mut counters = Counters::new::<G>(comptime!(tile.lanes / width * DIGITS));
    let mut sorted = G::local::<Key>(comptime!(tile.len()));
    let mut sorted_tags = G::local::<Tag>(comptime!(if has_tags { tile.len() } else { 1 }));
    // For each digit, how far its values move from the sorted tile to the row.
    let mut shifts = G::local::<u32>(DIGITS);
    let mut bits = G::private::<Key>(tile.items);
    // For each item: its counter above its rank there, then its slot in the sorted tile, and at
    // last the place in the row of the value that this lane writes.
    let mut slots = G::private::<u32>(tile.items);
    let own_counters = group.index * DIGITS;
    let offset = group.index * comptime!(width * tile.items) + group.lane;
    // Keys alone are read while the tile before is sorted. After that one's stores, loads would wait long.
    // With tags, the same registers do more for those.
    let reads_ahead = comptime!(!has_tags && !args.by_tiles);
    let (mut next, mut tags) = (G::private::<Key>(tile.items), G::private::<Tag>(tile.items));
    if comptime!(reads_ahead) {
        load_items(&*args, task, task.start + offset, width, &mut next);
    }

    for start in range_stepped(task.start, task.end, comptime!(tile.len())) {
        let first = start + offset;
        // The remainder is zero. Knowing that, a compiler keeps every item's addresses in registers
        // from one tile to the next, and runs out of them.
        let lane = G::lane() + start % comptime!(tile.len());
        if comptime!(reads_ahead) {
            #[unroll]
            for item in 0..tile.items {
                bits[item] = next[item];
            }
            let following = comptime!(tile.len());
            if start + following < task.end {
                load_items(&*args, task, first + following, width, &mut next);
            }
        } else if comptime!(has_tags) {
            load_pairs(&*args, task, first, width, &mut bits, &mut tags);
        } else {
            load_items(&*args, task, first, width, &mut bits);
        }
        if comptime!(args.by_tiles) {
            load_places::<G>(&*args, places_of_tile(&*args, task, start), places);
        }
        #[unroll]
        for turn in 0..comptime!(DIGITS / width) {
            counters.set(turn * tile.lanes + lane, 0u32);
        }
        G::block_sync();
        #[unroll]
        for item in 0..tile.items {
            // Padding comes last, and with the last digit it stays there.
            let digit = digit_of(&*args, task, bits[item]);
            let is_padding = first + item * width >= task.end;
            let counter = own_counters + select(is_padding, comptime!(DIGITS - 1), digit);
            let rank = take_rank::<G>(&mut counters, counter, &group);
            slots[item] = ((counter as u32) << PRESENCE_BITS) | rank;
        }
        G::block_sync();
        scan_counts::<G>(
            &mut counters,
            places,
            &mut shifts,
            comptime!(tile.lanes / width),
        );
        G::block_sync();
        #[unroll]
        for item in 0..tile.items {
            let counter = (slots[item] >> PRESENCE_BITS) as usize;
            slots[item] = counters.get(counter) + low_half(slots[item]);
            sorted[slots[item] as usize] = bits[item];
        }
        if comptime!(has_tags) {
            #[unroll]
            for item in 0..tile.items {
                sorted_tags[slots[item] as usize] = tags[item];
            }
        }
        G::block_sync();
        #[unroll]
        for item in 0..tile.items {
            let slot = item * tile.lanes + lane;
            bits[item] = sorted[slot];
            tags[item] = sorted_tags[slot * comptime!(usize::from(has_tags))];
            slots[item] = slot as u32 + shifts[digit_of(&*args, task, bits[item])];
        }
        if is_last_pass(&*args, task) {
            write(args, task, start, &bits, &tags, &slots, lane, true);
        } else {
            write(args, task, start, &bits, &tags, &slots, lane, false);
        }
    }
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
    counters.add(counter, comptime!(1u32 << PRESENCE_BITS) + own_bit);
    group.sync::<G>();
    let word = counters.get(counter);
    group.sync::<G>();
    let present = low_half(word);
    let earlier = present & (own_bit - 1);
    if earlier == 0 {
        // A sum, unlike a store, may overlap with the next item's.
        counters.add(counter, 0u32 - present);
    }
    (word >> PRESENCE_BITS) - (present - earlier).count_ones()
}

/// Turns each count into the slot of its first value, and moves `places` on to the next tile.
#[cube]
fn scan_counts<G: Grid>(
    counters: &mut Counters,
    places: &mut [u32],
    shifts: &mut [u32],
    #[comptime] groups: usize,
) {
    let lanes = G::lanes();
    let each = comptime!(digits_each(lanes));
    let (from, has_digits) = (G::lane() * each, G::lane() * each < DIGITS);
    let mut counts = G::private::<u32>(comptime!(each * groups));
    let mut own_total = 0u32;
    if has_digits {
        #[unroll(each == 1)]
        for offset in 0..each {
            #[unroll]
            for group in 0..groups {
                let count = counters.get(group * DIGITS + from + offset) >> PRESENCE_BITS;
                counts[offset * groups + group] = count;
                own_total += count;
            }
        }
    }
    let (before, _) = block_prefix_sum::<G, u32>(own_total);
    let mut slot = before;
    if has_digits {
        #[unroll(each == 1)]
        for offset in 0..each {
            let shift = places[from + offset] - slot;
            #[unroll]
            for group in 0..groups {
                counters.set(group * DIGITS + from + offset, slot);
                slot += counts[offset * groups + group];
            }
            shifts[from + offset] = shift;
            places[from + offset] = shift + slot;
        }
    }
}

#[cube]
#[allow(clippy::too_many_arguments, reason = "one is fixed at compile time")]
fn write(
    args: &mut Args,
    task: &Task,
    start: usize,
    bits: &[Key],
    tags: &[Tag],
    places: &[u32],
    lane: usize,
    #[comptime] is_result: bool,
) {
    let tile = comptime!(args.tile);
    #[unroll]
    for item in 0..tile.items {
        let slot = item * tile.lanes + lane;
        let (bits, tag, place) = (bits[item], tags[item], places[item] as usize);
        if slot < task.end - start {
            if comptime!(is_result) {
                args.view.store(&task.row, place, bits, tag);
            } else {
                store_for_next_pass(args, task, place, bits, tag);
            }
        }
    }
}
