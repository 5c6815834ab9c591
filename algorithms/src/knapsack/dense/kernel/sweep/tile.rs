//! One item on one tile of the row, for the programs that take items of any weight.
//!
//! A tile is 32 lines of `columns` cells. A column's decisions for an item make one word, so the
//! table is written once, in whole lines of memory.

use crate::knapsack::dense::kernel::Value;
use gridstep_core::prelude::*;

const LINES: usize = u32::BITS as usize;

// The words of an item's descriptor.
pub(crate) const WEIGHT: usize = 0;
/// Before the item, cells from here on are not in the row, and hold the plateau's value.
pub(crate) const PLATEAU: usize = 1;
/// The band after the item: its first tile, and its top cell.
pub(crate) const FIRST_TILE: usize = 2;
pub(crate) const TOP: usize = 3;
/// Where the item's decisions start in the table.
pub(crate) const OFFSET: usize = 4;
pub(crate) const WORDS: usize = 5;

/// Sizes fixed at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) lanes: usize,
    /// A multiple of the lanes. Only a single lane may have more than one.
    pub(crate) columns: usize,
    pub(crate) unrolls: bool,
}

impl Tile {
    pub(crate) fn len(&self) -> usize {
        LINES * self.columns
    }

    fn own_columns(&self) -> usize {
        self.columns / self.lanes
    }
}

/// An item, loaded from its descriptor.
#[derive(CubeType)]
pub(crate) struct Item<V: Value> {
    weight: usize,
    profit: V,
    plateau: usize,
    plateau_value: V,
    offset: usize,
    pub(crate) first_tile: usize,
    pub(crate) last_tile: usize,
}

#[cube]
pub(crate) fn load_item<V: Value>(
    words: &[u32],
    values: &[V],
    index: usize,
    #[comptime] tile: Tile,
) -> Item<V> {
    let at = index * WORDS;
    Item::<V> {
        weight: words[at + WEIGHT] as usize,
        profit: values[2 * index],
        plateau: words[at + PLATEAU] as usize,
        plateau_value: values[2 * index + 1],
        offset: words[at + OFFSET] as usize,
        first_tile: words[at + FIRST_TILE] as usize,
        last_tile: words[at + TOP] as usize / comptime!(tile.len()),
    }
}

/// Whether item `index` was taken at `cell`, which must lie in its band.
#[cube]
pub(crate) fn decision(
    words: &[u32],
    table: &[u32],
    index: usize,
    cell: usize,
    #[comptime] tile: Tile,
) -> bool {
    let columns = comptime!(tile.columns);
    let tiles_before = cell / comptime!(tile.len()) - words[index * WORDS + FIRST_TILE] as usize;
    let word = words[index * WORDS + OFFSET] as usize + tiles_before * columns + cell % columns;
    (table[word] >> (cell / columns % LINES) as u32) & 1 != 0
}

/// A lane's share of a tile.
#[derive(CubeType)]
pub(crate) struct Cells<V: Value> {
    best: Box<[V]>,
    bits: Box<[u32]>,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl<V: Value> Cells<V> {
    pub(crate) fn new<G: Grid>(#[comptime] tile: Tile) -> Cells<V> {
        Cells::<V> {
            best: G::private::<V>(comptime!(LINES * tile.own_columns())),
            bits: G::private::<u32>(comptime!(tile.own_columns())),
            tile,
        }
    }

    /// Loads tile `index` of a row.
    pub(crate) fn load<G: Grid>(&mut self, row: &[V], index: usize) {
        let tile = comptime!(self.tile);
        let first = index * comptime!(tile.len()) + G::lane();
        #[unroll(tile.unrolls)]
        for k in 0..comptime!(LINES * tile.own_columns()) {
            self.best[k] = row[first + k * comptime!(tile.lanes)];
        }
    }

    /// Stores the cells to tile `index` of a row.
    pub(crate) fn store<G: Grid>(&self, row: &mut [V], index: usize) {
        let tile = comptime!(self.tile);
        let first = index * comptime!(tile.len()) + G::lane();
        #[unroll(tile.unrolls)]
        for k in 0..comptime!(LINES * tile.own_columns()) {
            row[first + k * comptime!(tile.lanes)] = self.best[k];
        }
    }

    /// Stores the decisions of the last [`apply`](Self::apply) to the table.
    pub(crate) fn store_decisions<G: Grid>(&self, table: &mut [u32], item: &Item<V>, index: usize) {
        let tile = comptime!(self.tile);
        let first = item.offset + (index - item.first_tile) * comptime!(tile.columns) + G::lane();
        #[unroll(tile.unrolls)]
        for column in 0..comptime!(tile.own_columns()) {
            table[first + column] = self.bits[column];
        }
    }

    /// Computes tile `index` after an item from the row before it. If `resident`, the cells are that
    /// tile of the row already.
    pub(crate) fn apply<G: Grid>(
        &mut self,
        row: &[V],
        item: &Item<V>,
        index: usize,
        #[comptime] resident: bool,
    ) {
        let tile = comptime!(self.tile);
        let start = index * comptime!(tile.len());
        let end = start + comptime!(tile.len());
        // Only loops that stay rolled need the plain case, whose loads are contiguous and so vectorise.
        if comptime!(tile.unrolls) {
            self.relax::<G>(row, item, start, resident, false);
        } else if end <= item.plateau && (item.weight <= start || item.weight >= end) {
            self.relax::<G>(row, item, start, resident, true);
        } else {
            self.relax::<G>(row, item, start, resident, false);
        }
    }

    /// If `plain`, no cell is on the plateau, and the item fits in all of them or in none.
    fn relax<G: Grid>(
        &mut self,
        row: &[V],
        item: &Item<V>,
        start: usize,
        #[comptime] resident: bool,
        #[comptime] plain: bool,
    ) {
        let tile = comptime!(self.tile);
        let own_columns = comptime!(tile.own_columns());
        #[unroll(tile.unrolls)]
        for column in 0..own_columns {
            self.bits[column] = 0u32;
        }
        #[unroll(tile.unrolls)]
        for line in 0..LINES {
            #[unroll(tile.unrolls)]
            for column in 0..own_columns {
                let k = line * own_columns + column;
                let cell = start + line * comptime!(tile.columns) + column + G::lane();
                let fits = item.weight <= if plain { start } else { cell };
                let source = cell - select(fits, item.weight, 0usize);
                let mut without = if resident { self.best[k] } else { row[cell] };
                let mut with_item = row[source];
                if !plain {
                    without = select(cell < item.plateau, without, item.plateau_value);
                    with_item = select(source < item.plateau, with_item, item.plateau_value);
                }
                with_item += select(fits, item.profit, V::from_int(0));
                self.best[k] = max(without, with_item);
                self.bits[column] |= select(with_item > without, 1u32 << line as u32, 0u32);
            }
        }
    }
}
