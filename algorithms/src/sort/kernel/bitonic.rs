//! Bitonic sort across the grid (Xiao and Feng, 2010), for rows of any length.
//!
//! Short rows share a tile, and are done in one phase. A longer row has its tiles sorted, and then
//! merged in pairs: the strides beyond a tile take a phase for each round, and the rest one more.

use super::Tile;
use super::entry::{Entries, Entry};
use super::network::{Bench, HAND, HAND_LOG, Round, merge_hand};
use super::view::{Key, Row, View};
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Stateless, Step};

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    view: View,
    /// `pitch` entries for each row.
    entries: Entries<Key>,
    pitch: u32,
    /// The binary logarithm of a row's length with its padding.
    row_log: u32,
    tiles: u32,
    /// One if the entries that the result keeps are there already, and the rest are not wanted.
    is_selected: u32,
    #[cube(comptime)]
    tile: Tile,
}

/// The phases that merge two runs into one of `2^merge_log` entries.
#[cube]
pub(crate) fn phases_of_merge(merge_log: usize, tile_log: usize) -> usize {
    (merge_log - tile_log - 1) / HAND_LOG + 2
}

pub(crate) struct Bitonic;

#[cube]
impl Stateless for Bitonic {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let tile_log = comptime!(args.tile.len().ilog2() as usize);
        let mut bench = Bench::<Key>::new::<G>(comptime!(args.tile.len()));
        // Which merge this phase belongs to, and how many of its phases are still to come.
        let mut merge_log = tile_log.runtime();
        let mut end = 1usize;
        while end <= at.phase as usize {
            merge_log += 1;
            end += phases_of_merge(merge_log, tile_log);
        }
        let to_come = end - 1 - at.phase as usize;

        for number in range_stepped(at.block as usize, args.tiles as usize, at.blocks as usize) {
            if to_come == 0 {
                let is_last = merge_log >= args.row_log as usize;
                within_tile::<G>(args, &mut bench, number, at.phase == 0, is_last);
            } else {
                let done = phases_of_merge(merge_log, tile_log) - 1 - to_come;
                let round = Round {
                    low: merge_log - (done + 1) * HAND_LOG,
                    mirrors: done == 0,
                };
                across_tiles::<G>(args, &round, number);
            }
        }
    }
}

/// A slot of a tile, as a place in a row.
#[derive(CubeType)]
struct Spot {
    row: Row,
    index: usize,
    /// The entries that the row has: none if the tile has room for more rows than there are.
    len: usize,
}

#[cube]
fn spot_of(args: &Args, tile_number: usize, slot: usize) -> Spot {
    let tile_log = comptime!(args.tile.len().ilog2() as usize);
    let run_log = min(args.row_log as usize, tile_log);
    let parts_log = args.row_log as usize - run_log;
    let number = ((tile_number >> parts_log) << (tile_log - run_log)) + (slot >> run_log);
    let part = tile_number & ((1usize << parts_log) - 1);
    let row = args.view.row(min(number, args.view.rows as usize - 1));
    let len = select(args.is_selected != 0, row.kept, row.len);
    Spot {
        index: (part << tile_log) + (slot & ((1usize << run_log) - 1)),
        len: select(number == row.number, len, 0usize),
        row,
    }
}

#[cube]
fn within_tile<G: Grid>(
    args: &mut Args,
    bench: &mut Bench<Key>,
    number: usize,
    is_first: bool,
    is_last: bool,
) {
    let tile = comptime!(args.tile);
    let first = spot_of(&*args, number, 0usize);
    let run_log = min(
        args.row_log as usize,
        comptime!(tile.len().ilog2() as usize),
    );
    if first.index < first.len {
        let rows_left = args.view.rows as usize - first.row.number;
        let slots = min(rows_left, tile.len() >> run_log) << run_log;
        G::block_sync();
        #[unroll(tile.unrolls())]
        for item in 0..tile.items {
            let slot = item * tile.lanes + G::lane();
            let spot = spot_of(&*args, number, slot);
            let mut entry = Entry::<Key>::padding();
            if spot.index < spot.len {
                if is_first && args.is_selected == 0 {
                    entry.key = args.view.key(&spot.row, spot.index);
                    entry.index = spot.index as u32;
                } else {
                    entry.assign(&args.entries.get(start_of(&*args, &spot) + spot.index));
                }
            }
            bench.set(slot, &entry);
        }
        bench.sort::<G>(slots, run_log, !is_first);
        for slot in range_stepped(G::lane(), slots, tile.lanes) {
            let (spot, entry) = (spot_of(&*args, number, slot), bench.get(slot));
            if spot.index < spot.len {
                if is_last {
                    args.view.deliver(&spot.row, spot.index, entry.index);
                } else {
                    args.entries
                        .set(start_of(&*args, &spot) + spot.index, &entry);
                }
            }
        }
    }
}

#[cube]
fn across_tiles<G: Grid>(args: &mut Args, round: &Round, number: usize) {
    let tile = comptime!(args.tile);
    let spot = spot_of(&*args, number, 0usize);
    let start = start_of(&*args, &spot);
    let mut entries = Entries::<Key>::private::<G>(HAND);
    for own in range_stepped(G::lane(), comptime!(tile.len() / HAND), tile.lanes) {
        let hand = spot.index / HAND + own;
        if round.source(hand, 0usize) < spot.len {
            #[unroll]
            for slot in 0..HAND {
                let index = round.source(hand, slot);
                let entry = args.entries.get(start + min(index, spot.len - 1));
                entries.set(
                    slot,
                    &entry.unless(index >= spot.len, &Entry::<Key>::padding()),
                );
            }
            merge_hand::<Key>(&mut entries);
            #[unroll]
            for slot in 0..HAND {
                let index = round.target(hand, slot);
                if index < spot.len {
                    args.entries.set(start + index, &entries.get(slot));
                }
            }
        }
    }
}

#[cube]
fn start_of(args: &Args, spot: &Spot) -> usize {
    spot.row.number * args.pitch as usize
}
