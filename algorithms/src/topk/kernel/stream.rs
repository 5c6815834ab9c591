//! GridSelect: each block reads a span of a row once, and keeps a list of its best.
//!
//! If a row has several spans, a second phase selects among their lists. Those lie in the order of
//! the row, so a place in them breaks ties as the index does.

use super::PLANNED;
use super::block_select::BlockSelect;
use gridstep_blocks::sort::{Entries, Entry, Key, Row, View};
use gridstep_blocks::tile::{Tile, load_striped};
use gridstep_core::prelude::*;

#[program(job = Stream, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    /// `k` entries for each span.
    lists: Entries<Key>,
    k: usize,
    spans: usize,
    /// At least `k`, so that only a row's last lists have padding.
    span_len: usize,
    slots: usize,
    #[comptime]
    tile: Tile,
    /// The values that a block reads from one place on.
    #[comptime]
    chunk: usize,
    #[comptime]
    room: usize,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (k, merges) = (args.k, at.phase > 0);
        let spans = select(merges, 1usize, args.spans);
        let mut list = BlockSelect::<Key>::new::<G>(k, args.slots, args.room);
        let tasks = args.view.rows * spans;
        for task in range_stepped(at.block as usize, tasks, at.blocks as usize) {
            let row = args.view.row(task / spans);
            let start = min(task % spans * args.span_len, row.len);
            let len = min(args.span_len, row.len - start);
            let len = select(merges, args.spans * k, len);
            list.clear::<G>();
            read::<G>(&*args, &mut list, &row, start, len, merges);
            let kept = list.compact::<G>();
            for rank in range_stepped(G::lane(), k, args.tile.lanes) {
                let entry = list
                    .get(rank)
                    .unless(rank >= kept, &Entry::<Key>::padding());
                if spans > 1 {
                    args.lists.set(task * k + rank, &entry);
                } else {
                    let mut index = entry.index;
                    if merges {
                        index = args.lists.indices[listed(&*args, &row, index as usize)];
                    }
                    args.view.store_index(&row, rank, index);
                }
            }
        }
    }
}

/// Where an entry of a row's lists is. A place past their end stands for the last.
#[cube]
fn listed(args: &Args, row: &Row, place: usize) -> usize {
    let len = args.spans * args.k;
    row.number * len + min(place, len - 1)
}

/// Reads the last chunk, and then the others from coarse to fine. In the order of the row, every
/// value of a rising one would enter the list.
#[cube]
fn read<G: Grid>(
    args: &Args,
    list: &mut BlockSelect<Key>,
    row: &Row,
    start: usize,
    len: usize,
    merges: bool,
) {
    let tile = comptime!(args.tile);
    let chunk = comptime!(args.chunk);
    let mut keys = G::private::<Key>(tile.items);
    let last = (max(len, 1usize) - 1) / chunk;
    let unused_bits = u32::leading_zeros(max(last, 2usize) as u32 - 1);
    for turn in 0..(u32::MAX >> unused_bits) + 2 {
        let scrambled = (u32::reverse_bits(turn - 1) >> unused_bits) as usize;
        if turn == 0 || scrambled < last {
            let from = select(turn == 0, last, scrambled) * chunk;
            for offset in range_stepped(from, min(from + chunk, len), comptime!(tile.len())) {
                let first = start + offset + G::lane();
                if merges {
                    let listed = args.spans * args.k;
                    load_striped::<Key>(
                        &args.lists.keys,
                        row.number * listed,
                        listed,
                        first,
                        &mut keys,
                        tile,
                    );
                } else {
                    args.view.load_keys(row, first, &mut keys, tile);
                }
                list.offer::<G>(&keys, first as u32, (start + len) as u32, tile);
            }
        }
    }
}
