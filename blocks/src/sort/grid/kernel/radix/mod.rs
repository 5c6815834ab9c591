//! A stable radix sort, from the lowest byte of the keys up.
//!
//! A row is cut into *spans*, each a block's task. A pass has two phases: the spans count their
//! digits, and then move their values. To find where, a span adds up the counts before its own.
//! Those of a *band* of spans are also summed as they are made, which saves a phase for a scan.

mod shuffle;

pub(crate) use shuffle::local_bytes;

use super::PLANNED;
use crate::sort::{Key, Row, Tag, Tags, View};
use crate::tile::{Tile, load_striped};
use gridstep_core::collective::{Counters, block_prefix_sum};
use gridstep_core::prelude::*;

pub(crate) const DIGIT_BITS: usize = 8;
pub(crate) const DIGITS: usize = 1 << DIGIT_BITS;
/// Counts that a lane asks for before it waits for the first.
const LOADS: usize = 8;

#[program(job = Radix, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    /// Values and their tags between passes, which write the two halves in turn.
    bits: &mut [Key],
    tags: &mut [Tag],
    /// The counts of each span, and in two halves again, of each band.
    counts: &mut [u32],
    band_counts: &mut [Atomic<u32>],
    /// Of each row.
    spans: usize,
    bands: usize,
    span_len: usize,
    /// The binary logarithm of the spans in a band.
    band_log: usize,
    #[comptime]
    tile: Tile,
}

/// A span in a pass.
#[derive(CubeType)]
struct Task {
    row: Row,
    span: usize,
    /// Its values.
    start: usize,
    end: usize,
    pass: usize,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    /// Each odd phase counts. The phase before it clears the sums that it adds to.
    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (spans, phase) = (args.spans, at.phase as usize);
        let tasks = args.view.rows * spans;
        let mut places = G::local::<u32>(DIGITS);
        for number in range_stepped(at.block as usize, tasks, at.blocks as usize) {
            let row = args.view.row(number / spans);
            let start = min(number % spans * args.span_len, row.len);
            let task = Task {
                span: number % spans,
                start,
                end: start + min(args.span_len, row.len - start),
                pass: (max(phase, 1usize) - 1) / 2,
                row,
            };
            if phase % 2 == 1 {
                count::<G>(args, &task);
            } else {
                clear_band::<G>(args, &task, phase / 2);
                if phase > 0 && task.start < task.end {
                    find_places::<G>(&*args, &task, &mut places);
                    if comptime!(args.tile.lanes == 1) {
                        scatter(args, &task, &mut places);
                    } else {
                        shuffle::scatter::<G>(args, &task, &mut places);
                    }
                }
            }
        }
    }
}

#[cube]
fn digit_of(args: &Args, task: &Task, bits: Key) -> usize {
    let shifted = args.view.key_of(bits) >> Key::cast_from(task.pass * DIGIT_BITS);
    usize::cast_from(shifted) & comptime!(DIGITS - 1)
}

/// Where a row starts after a pass.
#[cube]
fn start_after(args: &Args, row: &Row, pass: usize) -> usize {
    (pass % 2 * args.view.rows + row.number) * args.view.len
}

/// Where a value is then. An index past the end stands for the last.
#[cube]
fn place_after(args: &Args, row: &Row, pass: usize, index: usize) -> usize {
    start_after(args, row, pass) + min(index, row.len - 1)
}

/// Reads a lane's values, `step` apart, as the pass finds them.
#[cube]
fn load_items(args: &Args, task: &Task, first: usize, #[comptime] step: usize, bits: &mut [Key]) {
    let tile = comptime!(args.tile);
    if task.pass == 0 {
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            bits[item] = args.view.bits(&task.row, first + item * step);
        }
    } else {
        let start = start_after(args, &task.row, task.pass - 1);
        let strided = comptime!(Tile {
            lanes: step,
            ..tile
        });
        load_striped::<Key>(&args.bits, start, task.row.len, first, bits, strided);
    }
}

#[cube]
fn load_tag(args: &Args, task: &Task, index: usize) -> Tag {
    let mut tag = Tag::cast_from(index);
    if comptime!(args.view.tags != Tags::None) {
        if task.pass == 0 {
            tag = args.view.tag(&task.row, index);
        } else {
            tag = args.tags[place_after(args, &task.row, task.pass - 1, index)];
        }
    }
    tag
}

#[cube]
fn is_last_pass(args: &Args, task: &Task) -> bool {
    task.pass + 1 == comptime!(args.view.encoding.bits() as usize / DIGIT_BITS)
}

#[cube]
fn store_for_next_pass(args: &mut Args, task: &Task, index: usize, bits: Key, tag: Tag) {
    let place = place_after(&*args, &task.row, task.pass, index);
    args.bits[place] = bits;
    if comptime!(args.view.tags != Tags::None) {
        args.tags[place] = tag;
    }
}

#[cube]
fn counts_of(args: &Args, task: &Task, span: usize) -> usize {
    (task.row.number * args.spans + span) * DIGITS
}

#[cube]
fn band_counts_of(args: &Args, task: &Task, pass: usize, band: usize) -> usize {
    let rows_before = pass % 2 * args.view.rows + task.row.number;
    (rows_before * args.bands + band) * DIGITS
}

#[cube]
fn clear_band<G: Grid>(args: &mut Args, task: &Task, pass: usize) {
    if task.span < args.bands {
        let first = band_counts_of(&*args, task, pass, task.span);
        for digit in range_stepped(G::lane(), DIGITS, args.tile.lanes) {
            args.band_counts[first + digit].store(0u32);
        }
    }
}

#[cube]
fn count<G: Grid>(args: &mut Args, task: &Task) {
    let tile = comptime!(args.tile);
    // One more takes the padding, which spares each value a branch.
    let mut counts = Counters::new::<G>(comptime!(DIGITS + 1));
    let mut bits = G::private::<Key>(tile.items);
    let is_cpu = G::is_cpu();
    counts.clear::<G>();
    G::block_sync();
    // A GPU reads backwards, so that the next phase starts on what is still in the cache.
    let tiles = (task.end - task.start + comptime!(tile.len() - 1)) / tile.len();
    for done in 0..tiles {
        let number = if comptime!(is_cpu) {
            done
        } else {
            tiles - 1 - done
        };
        let first = task.start + number * tile.len() + G::lane();
        load_items(&*args, task, first, tile.lanes, &mut bits);
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            let digit = digit_of(&*args, task, bits[item]);
            counts.add(
                select(first + item * tile.lanes < task.end, digit, DIGITS),
                1u32,
            );
        }
    }
    G::block_sync();
    let band = band_counts_of(&*args, task, task.pass, task.span >> args.band_log);
    let own = counts_of(&*args, task, task.span);
    for digit in range_stepped(G::lane(), DIGITS, tile.lanes) {
        let count = counts.get(digit);
        args.counts[own + digit] = count;
        args.band_counts[band + digit].fetch_add(count);
    }
}

/// How many neighbouring digits a lane is in charge of. A large block's last lanes have none that exist.
fn digits_each(lanes: usize) -> usize {
    DIGITS.div_ceil(lanes)
}

/// For each of a lane's own digits, finds the place of the span's first value that has it.
#[cube]
fn find_places<G: Grid>(args: &Args, task: &Task, places: &mut [u32]) {
    let each = comptime!(digits_each(args.tile.lanes));
    let (from, has_digits) = (G::lane() * each, G::lane() * each < DIGITS);
    let (bands, own_band) = (args.bands, task.span >> args.band_log);
    let mut own_total = 0u32;
    if has_digits {
        for offset in 0..each {
            let digit = from + offset;
            let mut place = own_total;
            for first in range_stepped(0usize, bands, LOADS) {
                #[unroll]
                for load in 0..LOADS {
                    let at = band_counts_of(args, task, task.pass, min(first + load, bands - 1));
                    let count = args.band_counts[at + digit].load();
                    own_total += select(first + load < bands, count, 0u32);
                    place += select(first + load < own_band, count, 0u32);
                }
            }
            for first in range_stepped(own_band << args.band_log, task.span, LOADS) {
                #[unroll]
                for load in 0..LOADS {
                    let count =
                        args.counts[counts_of(args, task, min(first + load, task.span)) + digit];
                    place += select(first + load < task.span, count, 0u32);
                }
            }
            places[digit] = place;
        }
    }
    let (before, _) = block_prefix_sum::<G, u32>(own_total);
    if has_digits {
        for offset in 0..each {
            places[from + offset] += before;
        }
    }
}

/// A lone lane meets its values in order, and moves each straight to its place.
#[cube]
fn scatter(args: &mut Args, task: &Task, places: &mut [u32]) {
    for index in task.start..task.end {
        let bits = if task.pass == 0 {
            args.view.bits(&task.row, index)
        } else {
            args.bits[place_after(&*args, &task.row, task.pass - 1, index)]
        };
        let (digit, tag) = (digit_of(&*args, task, bits), load_tag(&*args, task, index));
        let place = places[digit];
        places[digit] = place + 1;
        if is_last_pass(&*args, task) {
            args.view.store(&task.row, place as usize, bits, tag);
        } else {
            store_for_next_pass(args, task, place as usize, bits, tag);
        }
    }
}
