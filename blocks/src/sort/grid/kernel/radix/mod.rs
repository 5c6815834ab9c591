//! A stable radix sort, from the lowest byte of the keys up, for blocks of many lanes.
//!
//! A row is cut into *spans*, each a block's task. A pass has two phases: the spans count their
//! digits, and then move their values. To find where, a span adds up the counts before its own.
//! Those of a *band* of spans are also summed as they are made, which saves a phase for a scan.
//!
//! In a large input, the sectors that all spans have half written would not stay in a GPU's cache. A block with enough
//! local memory then writes only whole sectors (`runs.rs`). Otherwise the values move *by tiles*: a phase between
//! the two gives each tile its places, and blocks take neighbouring tiles.

mod runs;
mod shuffle;

pub(crate) use shuffle::local_bytes;

use super::PLANNED;
use crate::sort::along::Along;
use crate::sort::{Key, Row, Tag, Tags, View};
use crate::tile::{Tile, lane_anew};
use gridstep_core::collective::{Counters, block_prefix_sum};
use gridstep_core::prelude::*;

pub(crate) const DIGIT_BITS: usize = 8;
pub(crate) const DIGITS: usize = 1 << DIGIT_BITS;
/// Counts that a lane asks for before it waits for the first.
const LOADS: usize = 8;

// What a value is between passes: a key, or twice as wide with its tag above it.
define_scalar!(pub(crate) Held);

#[program(job = Radix, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    held: Declared<Held>,
    /// Values and their tags between passes, which write the two halves in turn.
    bits: &mut [Held],
    tags: &mut [Tag],
    /// The counts of each span, and in two halves again, of each band.
    counts: &mut [u32],
    band_counts: &mut [Atomic<u32>],
    /// By tiles, the counts from each tile to the end of its span, which then become the tile's places.
    tile_places: &mut [u32],
    /// Of each row.
    spans: usize,
    bands: usize,
    span_len: usize,
    /// The binary logarithm of the spans in a band.
    band_log: usize,
    #[comptime]
    tile: Tile,
    /// The values that are written together or not at all.
    #[comptime]
    sector: usize,
    #[comptime]
    by_tiles: bool,
    /// Whether each tag is held with its value. A run then ends in half as many partly written sectors.
    #[comptime]
    joins_tags: bool,
}

/// A span, or one of its tiles, in a pass.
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

    /// The first phase of a pass counts. The second clears the sums that the next pass adds to.
    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (phase, phases) = (at.phase as usize, comptime!(phases_of_pass(args.by_tiles)));
        let (pass, stage) = ((max(phase, 1usize) - 1) / phases, phase % phases);
        let mut places = G::local::<u32>(DIGITS);
        let moves = phase > 0 && stage == 0;
        let (mut parts, mut part_len) = (args.spans, args.span_len);
        if comptime!(args.by_tiles) {
            if moves {
                parts = tiles_of_row(&*args);
                part_len = comptime!(args.tile.len()).runtime();
            }
        }
        let tasks = args.view.rows * parts;
        for number in range_stepped(at.block as usize, tasks, at.blocks as usize) {
            let row = args.view.row(number / parts);
            let start = min(number % parts * part_len, row.len);
            let task = Task {
                span: number % parts,
                start,
                end: start + min(part_len, row.len - start),
                pass,
                row,
            };
            let has_values = phase > 0 && task.start < task.end;
            if stage == 1 {
                count::<G>(args, &task);
            } else if comptime!(args.by_tiles) {
                if !moves {
                    clear_band::<G>(args, &task, min(phase, pass + 1));
                    if has_values {
                        find_places::<G>(&*args, &task, &mut places);
                        place_tiles::<G>(args, &task, &places);
                    }
                } else if has_values {
                    shuffle::scatter::<G>(args, &task, &mut places);
                }
            } else {
                clear_band::<G>(args, &task, phase / 2);
                if has_values {
                    find_places::<G>(&*args, &task, &mut places);
                    shuffle::scatter::<G>(args, &task, &mut places);
                }
            }
        }
    }
}

pub(crate) fn phases_of_pass(by_tiles: bool) -> usize {
    2 + usize::from(by_tiles)
}

#[cube]
fn tiles_of_row(args: &Args) -> usize {
    (args.view.len - 1) / comptime!(args.tile.len()) + 1
}

/// Where those of the tile are that starts at this index.
#[cube]
fn places_of_tile(args: &Args, task: &Task, start: usize) -> usize {
    (task.row.number * tiles_of_row(args) + start / comptime!(args.tile.len())) * DIGITS
}

#[cube]
fn digit_of(args: &Args, task: &Task, bits: Key) -> usize {
    let shifted = args.view.key_of(bits) >> Key::cast_from(task.pass * DIGIT_BITS);
    usize::cast_from(shifted) & comptime!(DIGITS - 1)
}

/// Those of a lane's items, with `padding` for any that lie past the task's end.
#[cube]
fn find_digits(
    args: &Args,
    task: &Task,
    bits: &[Key],
    first: usize,
    #[comptime] gap: usize,
    padding: usize,
    digits: &mut [u32],
) {
    let items = comptime!(args.tile.items);
    #[unroll]
    for item in 0..items {
        digits[item] = digit_of(args, task, bits[item]) as u32;
    }
    if first + comptime!((items - 1) * gap) >= task.end {
        #[unroll]
        for item in 0..items {
            digits[item] = select(first + item * gap < task.end, digits[item], padding as u32);
        }
    }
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

/// Reads a lane's values, `gap` apart, as the pass finds them, and their tags if those are held with them.
#[cube]
fn load_items(
    args: &Args,
    task: &Task,
    first: usize,
    #[comptime] gap: usize,
    bits: &mut [Key],
    tags: &mut [Tag],
) {
    let items = comptime!(args.tile.items);
    if task.pass == 0 {
        args.view.load_bits(&task.row, first, bits, items, gap);
    } else if comptime!(args.joins_tags) {
        #[unroll]
        for item in 0..items {
            let held = args.bits[place_after(args, &task.row, task.pass - 1, first + item * gap)];
            bits[item] = Key::cast_from(held);
            tags[item] = Tag::cast_from(held >> Held::cast_from(32u32));
        }
    } else {
        held_row(args, task, gap).load::<Held, Key>(&args.bits, first, bits);
    }
}

/// Reads their tags otherwise.
#[cube]
fn load_tags(args: &Args, task: &Task, first: usize, #[comptime] gap: usize, tags: &mut [Tag]) {
    if task.pass == 0 {
        args.view
            .load_tags(&task.row, first, tags, args.tile.items, gap);
    } else if comptime!(!args.joins_tags) {
        held_row(args, task, gap).load::<Tag, Tag>(&args.tags, first, tags);
    }
}

/// The row as the pass before has left it.
#[cube]
fn held_row(args: &Args, task: &Task, #[comptime] gap: usize) -> Along {
    let start = start_after(args, &task.row, task.pass - 1);
    Along::new(start, task.row.len, 1usize, args.tile.items, gap)
}

#[cube]
fn is_last_pass(args: &Args, task: &Task) -> bool {
    task.pass + 1 == comptime!(args.view.encoding.bits() as usize / DIGIT_BITS)
}

#[cube]
fn store_for_next_pass(args: &mut Args, task: &Task, index: usize, bits: Key, tag: Tag) {
    let place = place_after(&*args, &task.row, task.pass, index);
    if comptime!(args.joins_tags) {
        args.bits[place] = (Held::cast_from(tag) << Held::cast_from(32u32)) | Held::cast_from(bits);
    } else {
        args.bits[place] = Held::cast_from(bits);
        if comptime!(args.view.tags != Tags::None) {
            args.tags[place] = tag;
        }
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
    let (mut bits, mut tags) = (G::private::<Key>(tile.items), G::private::<Tag>(tile.items));
    let mut digits = G::private::<u32>(tile.items);
    // It reads backwards, so that the next phase starts on what is still in the cache.
    let tiles = (task.end - task.start + comptime!(tile.len() - 1)) / tile.len();
    let last = task.start + (max(tiles, 1usize) - 1) * tile.len();
    load_items(
        &*args,
        task,
        last + lane_anew::<G>(last),
        tile.lanes,
        &mut bits,
        &mut tags,
    );
    counts.clear::<G>();
    G::block_sync();
    for done in 0..tiles {
        let start = last - done * tile.len();
        let first = start + lane_anew::<G>(start);
        find_digits(&*args, task, &bits, first, tile.lanes, DIGITS, &mut digits);
        // The next tile arrives while this one is counted.
        if done + 1 < tiles {
            load_items(
                &*args,
                task,
                first - tile.len(),
                tile.lanes,
                &mut bits,
                &mut tags,
            );
        }
        #[unroll]
        for item in 0..tile.items {
            counts.add(digits[item] as usize, 1u32);
        }
        if comptime!(args.by_tiles) {
            G::block_sync();
            let own = places_of_tile(&*args, task, start);
            for digit in range_stepped(G::lane(), DIGITS, tile.lanes) {
                args.tile_places[own + digit] = counts.get(digit);
            }
            G::block_sync();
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

/// Turns the counts of a span's tiles into their places, from those of the span.
#[cube]
fn place_tiles<G: Grid>(args: &mut Args, task: &Task, places: &[u32]) {
    let (each, len) = comptime!((digits_each(args.tile.lanes), args.tile.len()));
    let (from, mut counts) = (G::lane() * each, G::private::<u32>(LOADS));
    let (first, tiles) = (
        places_of_tile(&*args, task, task.start),
        (task.end - task.start - 1) / len + 1,
    );
    if from < DIGITS {
        for digit in from..from + each {
            let end = places[digit] + args.tile_places[first + digit];
            for tile in range_stepped(0usize, tiles, LOADS) {
                #[unroll]
                for load in 0..LOADS {
                    counts[load] =
                        args.tile_places[first + min(tile + load, tiles - 1) * DIGITS + digit];
                }
                #[unroll]
                for load in 0..LOADS {
                    if tile + load < tiles {
                        args.tile_places[first + (tile + load) * DIGITS + digit] =
                            end - counts[load];
                    }
                }
            }
        }
    }
}
