//! GridSelect: each block reads a span of a row once, and keeps a shortlist.
//!
//! If a row has several spans, a second phase selects among their lists. Those lie in the order of
//! the row, so a place in them breaks ties as the index does.

use super::shortlist::Shortlist;
use super::stretch_of;
use crate::sort::kernel::Tile;
use crate::sort::kernel::entry::{Entries, Entry};
use crate::sort::kernel::view::{Key, Row, View};
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Stateless, Step};

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    view: View,
    /// `k` entries for each span.
    lists: Entries<Key>,
    k: u32,
    spans: u32,
    /// At least `k`, so that only a row's last lists have padding.
    span_len: u32,
    slots: u32,
    #[cube(comptime)]
    tile: Tile,
    #[cube(comptime)]
    room: usize,
}

pub(crate) struct Stream;

#[cube]
impl Stateless for Stream {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (k, merges) = (args.k as usize, at.phase > 0);
        let spans = select(merges, 1usize, args.spans as usize);
        let mut list = Shortlist::<Key>::new::<G>(k, args.slots as usize, args.room);
        let tasks = args.view.rows as usize * spans;
        for task in range_stepped(at.block as usize, tasks, at.blocks as usize) {
            let row = args.view.row(task / spans);
            let start = min(task % spans * args.span_len as usize, row.len);
            let len = min(args.span_len as usize, row.len - start);
            let len = select(merges, args.spans as usize * k, len);
            list.clear::<G>();
            read::<G>(&*args, &mut list, &row, start, len, merges);
            let kept = list.settle::<G>();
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
                    args.view.deliver(&row, rank, index);
                }
            }
        }
    }
}

/// Where an entry of a row's lists is. A place past their end stands for the last.
#[cube]
fn listed(args: &Args, row: &Row, place: usize) -> usize {
    let len = (args.spans * args.k) as usize;
    row.number * len + min(place, len - 1)
}

/// Reads the last stretch, and then the others from coarse to fine. In the order of the row, every
/// value of a rising one would enter the list.
#[cube]
fn read<G: Grid>(
    args: &Args,
    list: &mut Shortlist<Key>,
    row: &Row,
    start: usize,
    len: usize,
    merges: bool,
) {
    let tile = comptime!(args.tile);
    let stretch = comptime!(stretch_of(tile));
    let mut keys = G::private::<Key>(tile.items);
    let last = (max(len, 1usize) - 1) / stretch;
    let unused_bits = u32::leading_zeros(max(last, 2usize) as u32 - 1);
    for turn in 0..(u32::MAX >> unused_bits) + 2 {
        let scrambled = (u32::reverse_bits(turn - 1) >> unused_bits) as usize;
        if turn == 0 || scrambled < last {
            let from = select(turn == 0, last, scrambled) * stretch;
            for offset in range_stepped(from, min(from + stretch, len), comptime!(tile.len())) {
                let first = start + offset + G::lane();
                if merges {
                    #[unroll(tile.unrolls())]
                    for item in 0..tile.items {
                        keys[item] = args.lists.keys[listed(args, row, first + item * tile.lanes)];
                    }
                } else {
                    args.view.fetch(row, first, &mut keys, tile);
                }
                list.offer::<G>(&keys, first as u32, (start + len) as u32, tile);
            }
        }
    }
}
