//! Items of any weight, one in a phase: each reads one row and writes the other.
//!
//! Blocks take the tiles round-robin, so that the grid moves along the row together, and the cells
//! that a light item reads a second time are still in cache.

pub(crate) mod tile;
pub(crate) mod trace;

use super::{PLANNED, Value};
use gridstep_core::prelude::*;
use tile::{Cells, Tile, load_item};

#[program(job = Sweep, bounds = PLANNED)]
pub(crate) struct Args<V: Value> {
    /// The rows that even and odd phases read.
    even: &mut [V],
    odd: &mut [V],
    table: &mut [u32],
    /// The items' descriptors.
    words: &[u32],
    values: &[V],
    #[comptime]
    tile: Tile,
    #[comptime]
    resident: bool,
    /// Whether it writes the table.
    #[comptime]
    decides: bool,
}

#[cube]
impl<V: Value> Program for Args<V> {
    type Args = Args<V>;
    type State = Cells<V>;

    fn state<G: Grid>(args: &Args<V>) -> Cells<V> {
        Cells::<V>::new::<G>(args.tile)
    }

    fn load<G: Grid>(args: &Args<V>, cells: &mut Cells<V>, at: &Step) {
        if comptime!(args.resident) {
            if at.phase % 2 == 0 {
                cells.load::<G>(&args.even, at.block as usize);
            } else {
                cells.load::<G>(&args.odd, at.block as usize);
            }
        }
    }

    fn step<G: Grid>(args: &mut Args<V>, cells: &mut Cells<V>, at: &mut Step) {
        let item = load_item::<V>(args.words, args.values, at.phase as usize, args.tile);
        let (block, blocks) = (at.block as usize, at.blocks as usize);
        let first = item.first_tile + (block + blocks - item.first_tile % blocks) % blocks;
        for index in range_stepped(first, item.last_tile + 1, blocks) {
            if at.phase % 2 == 0 {
                cells.apply::<G>(&args.even, &item, index, args.resident);
                cells.store::<G>(&mut args.odd, index);
            } else {
                cells.apply::<G>(&args.odd, &item, index, args.resident);
                cells.store::<G>(&mut args.even, index);
            }
            if comptime!(args.decides) {
                cells.store_decisions::<G>(&mut args.table, &item, index);
            }
        }
    }

    /// Every step has written its cells for the other blocks.
    fn save<G: Grid>(_args: &mut Args<V>, _cells: &Cells<V>, _at: &Step) {}
}
