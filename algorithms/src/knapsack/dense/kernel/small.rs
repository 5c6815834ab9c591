//! Many small instances in one launch: a block fills an instance's row in local memory, in place,
//! and traces it back.

use super::sweep::tile::{Cells, TOP, Tile, WORDS, load_item};
use super::sweep::trace::walk;
use super::{PLANNED, Value};
use gridstep_core::prelude::*;

#[program(bounds = PLANNED)]
pub(crate) fn small<G: Grid, V: Value>(
    optima: &mut [V],
    taken: &mut [u32],
    table: &mut [u32],
    /// The items' descriptors.
    words: &[u32],
    values: &[V],
    /// Where each instance's items start, and where the last one's end. None is empty.
    starts: &[u32],
    instances: usize,
    #[comptime] tile: Tile,
    #[comptime] row_len: usize,
    at: &Step,
) {
    let mut row = G::local::<V>(row_len);
    let mut cells = Cells::<V>::new::<G>(tile);
    for instance in range_stepped(at.block as usize, instances, at.blocks as usize) {
        let (start, end) = (starts[instance] as usize, starts[instance + 1] as usize);
        for index in start..end {
            let item = load_item::<V>(words, values, index, tile);
            // From the top down, a tile is overwritten only after all that read it.
            for done in 0..item.last_tile + 1 - item.first_tile {
                let nth = item.last_tile - done;
                cells.apply::<G>(&row, &item, nth, false);
                G::block_sync();
                cells.store::<G>(&mut row, nth);
                cells.store_decisions::<G>(table, &item, nth);
            }
            G::block_sync();
        }
        let capacity = words[(end - 1) * WORDS + TOP];
        if G::lane() == 0 {
            optima[instance] = row[capacity as usize];
        }
        G::storage_sync();
        walk::<G>(words, &*table, taken, start, end, capacity, tile);
    }
}
