//! Bitonic sort across the grid (Xiao and Feng, 2010), for rows of any length.
//!
//! Short rows share a tile, and are done in one phase. A longer row has its tiles sorted, and then
//! merged in pairs: the strides beyond a tile take a phase for each round, and the rest one more.

use super::PLANNED;
use crate::sort::block::{ITEMS_LOG, Round, merge_items};
use crate::sort::{BlockSort, Entries, Entry, ITEMS, Key, Row, View};
use crate::tile::Tile;
use gridstep_core::prelude::*;

#[program(job = Bitonic, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    /// `pitch` entries for each row.
    entries: Entries<Key>,
    pitch: usize,
    /// The binary logarithm of a row's length with its padding.
    row_log: usize,
    tiles: usize,
    /// Whether the entries that the result keeps are there already, and the rest are not wanted.
    is_selected: bool,
    #[comptime]
    tile: Tile,
}

/// The phases that merge two runs into one of `2^merge_log` entries.
#[cube]
pub(crate) fn phases_of_merge(merge_log: usize, tile_log: usize) -> usize {
    (merge_log - tile_log - 1) / ITEMS_LOG + 2
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let tile_log = comptime!(args.tile.len().ilog2() as usize);
        let mut sort = BlockSort::<Key>::new::<G>(comptime!(args.tile.len()));
        // Which merge this phase belongs to, and how many of its phases are still to come.
        let mut merge_log = tile_log.runtime();
        let mut end = 1usize;
        while end <= at.phase as usize {
            merge_log += 1;
            end += phases_of_merge(merge_log, tile_log);
        }
        let to_come = end - 1 - at.phase as usize;

        for number in range_stepped(at.block as usize, args.tiles, at.blocks as usize) {
            if to_come == 0 {
                let is_last = merge_log >= args.row_log;
                within_tile::<G>(args, &mut sort, number, at.phase == 0, is_last);
            } else {
                let done = phases_of_merge(merge_log, tile_log) - 1 - to_come;
                let round = Round {
                    low: merge_log - (done + 1) * ITEMS_LOG,
                    mirrors: done == 0,
                };
                across_tiles::<G>(args, &round, number);
            }
        }
    }
}

/// A slot of a tile, as a place in a row.
#[derive(CubeType)]
struct Place {
    row: Row,
    index: usize,
    /// The entries that the row has: none if the tile has room for more rows than there are.
    len: usize,
}

#[cube]
fn place_of(args: &Args, tile_number: usize, slot: usize) -> Place {
    let tile_log = comptime!(args.tile.len().ilog2() as usize);
    let run_log = min(args.row_log, tile_log);
    let parts_log = args.row_log - run_log;
    let number = ((tile_number >> parts_log) << (tile_log - run_log)) + (slot >> run_log);
    let part = tile_number & ((1usize << parts_log) - 1);
    let row = args.view.row(min(number, args.view.rows - 1));
    let len = select(args.is_selected, row.kept, row.len);
    Place {
        index: (part << tile_log) + (slot & ((1usize << run_log) - 1)),
        len: select(number == row.number, len, 0usize),
        row,
    }
}

#[cube]
fn within_tile<G: Grid>(
    args: &mut Args,
    sort: &mut BlockSort<Key>,
    number: usize,
    is_first: bool,
    is_last: bool,
) {
    let tile = comptime!(args.tile);
    let first = place_of(&*args, number, 0usize);
    let run_log = min(args.row_log, comptime!(tile.len().ilog2() as usize));
    if first.index < first.len {
        let rows_left = args.view.rows - first.row.number;
        let slots = min(rows_left, tile.len() >> run_log) << run_log;
        G::block_sync();
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            let slot = item * tile.lanes + G::lane();
            let place = place_of(&*args, number, slot);
            let mut entry = Entry::<Key>::padding();
            if place.index < place.len {
                if is_first && !args.is_selected {
                    entry.key = args.view.key(&place.row, place.index);
                    entry.index = place.index as u32;
                } else {
                    entry.assign(&args.entries.get(start_of(&*args, &place) + place.index));
                }
            }
            sort.set(slot, &entry);
        }
        sort.sort::<G>(slots, run_log, !is_first);
        for slot in range_stepped(G::lane(), slots, tile.lanes) {
            let (place, entry) = (place_of(&*args, number, slot), sort.get(slot));
            if place.index < place.len {
                if is_last {
                    args.view.store_index(&place.row, place.index, entry.index);
                } else {
                    args.entries
                        .set(start_of(&*args, &place) + place.index, &entry);
                }
            }
        }
    }
}

#[cube]
fn across_tiles<G: Grid>(args: &mut Args, round: &Round, number: usize) {
    let tile = comptime!(args.tile);
    let place = place_of(&*args, number, 0usize);
    let start = start_of(&*args, &place);
    let mut items = Entries::<Key>::private::<G>(ITEMS);
    for own in range_stepped(G::lane(), comptime!(tile.len() / ITEMS), tile.lanes) {
        let part = place.index / ITEMS + own;
        if round.source(part, 0usize) < place.len {
            #[unroll]
            for item in 0..ITEMS {
                let index = round.source(part, item);
                let entry = args.entries.get(start + min(index, place.len - 1));
                items.set(
                    item,
                    &entry.unless(index >= place.len, &Entry::<Key>::padding()),
                );
            }
            merge_items::<Key>(&mut items);
            #[unroll]
            for item in 0..ITEMS {
                let index = round.target(part, item);
                if index < place.len {
                    args.entries.set(start + index, &items.get(item));
                }
            }
        }
    }
}

#[cube]
fn start_of(args: &Args, place: &Place) -> usize {
    place.row.number * args.pitch
}
