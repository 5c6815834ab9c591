//! Light items, in skewed phases: in phase `p`, block `b` applies batch `p - b` to its tile.
//!
//! An item of weight `w` makes a tile's first `w` cells read the last `w` of the tile before.
//! That tile's block applied the same batch a phase earlier, and left those cells, as they were
//! before each item, in a mailbox. So a block applies a whole batch between waits, and waits for
//! one neighbour. A row with more tiles than blocks takes several passes, in which the first block
//! follows on from the last.

mod batch;
pub(crate) mod trace;

use super::{PLANNED, Value};
use gridstep_blocks::mailbox::{self, Ring};
use gridstep_core::prelude::*;

/// Items in a phase: as many as a word has decision bits.
pub(crate) const BATCH: usize = 32;
/// The mailboxes between two blocks. Each holds the messages of one batch.
pub(crate) const RING: Ring = Ring { lead: 2 };
/// The most cells in all mailboxes.
pub(crate) const MAX_RING_LEN: usize = 1 << 30;

/// Sizes fixed at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) lanes: usize,
    /// Cells of each lane. They lie `lanes` apart.
    pub(crate) cells: usize,
    /// Cells of each lane that a message may hold.
    pub(crate) edge: usize,
    /// Items whose messages are fetched together, or that are applied together in place.
    pub(crate) group: usize,
    /// Copies of the tile in local memory. A second saves a block sync for each item.
    pub(crate) copies: usize,
    /// Whether one lane updates the tile in local memory, in place of many that keep it in registers.
    pub(crate) in_place: bool,
    pub(crate) unrolls: bool,
    /// The words of the table that each lane of the trace loads at once.
    pub(crate) window_words: usize,
}

impl Tile {
    pub(crate) fn len(&self) -> usize {
        self.lanes * self.cells
    }

    /// The cells before the tile that an item may read, and so the greatest weight.
    pub(crate) fn halo(&self) -> usize {
        self.lanes * self.edge
    }

    /// The cells of local memory that a block needs.
    pub(crate) fn local_len(&self) -> usize {
        self.copies * (self.halo() + self.len()) + 2 * BATCH
    }

    /// Work in place reads its messages straight from the ring.
    fn inbox_len(&self) -> usize {
        usize::from(!self.in_place) * self.group * self.edge
    }
}

#[program(job = Pipeline, bounds = PLANNED)]
pub(crate) struct Args<V: Value> {
    row: &mut [V],
    ring: &mut [V],
    /// A word for each batch and cell, with the first item's decision in its top bit.
    table: &mut [u32],
    /// Each item's weight and profit, padded to whole batches with zeros.
    items: &[V],
    /// Before the stage, cells from `plateau` on are not in the row, and hold `plateau_value`.
    plateau: u32,
    plateau_value: V,
    base: usize,
    tiles: u32,
    batches: u32,
    period: u32,
    #[comptime]
    tile: Tile,
    /// Whether it writes the table.
    #[comptime]
    decides: bool,
}

#[derive(CubeType)]
pub(crate) struct State<V: Value> {
    /// This lane's cells: all that lasts from one phase to the next.
    best: Box<[V]>,
    bits: Box<[u32]>,
    /// The batch's weights and profits.
    items: Box<[V]>,
    /// This lane's share of the messages of this group of items, and of the next.
    inbox: Box<[V]>,
    next_inbox: Box<[V]>,
    /// The halo and the tile, for lanes to read each other's cells.
    local: Box<[V]>,
}

/// What a block does in a phase.
#[derive(CubeType)]
struct Task {
    busy: bool,
    batch: u32,
    /// The tile's place in the stage, and this lane's first cell in the row.
    tile: u32,
    cell: usize,
    /// Where the mailboxes start that it receives from and sends to.
    from: usize,
    to: usize,
}

#[cube]
impl<V: Value> Program for Args<V> {
    type Args = Args<V>;
    type State = State<V>;

    fn state<G: Grid>(args: &Args<V>) -> State<V> {
        let tile = comptime!(args.tile);
        State::<V> {
            best: G::private::<V>(comptime!(tile.cells)),
            bits: G::private::<u32>(comptime!(tile.cells)),
            items: G::local::<V>(2 * BATCH),
            inbox: G::private::<V>(comptime!(tile.inbox_len())),
            next_inbox: G::private::<V>(comptime!(tile.inbox_len())),
            local: G::local::<V>(comptime!(tile.copies * (tile.halo() + tile.len()))),
        }
    }

    fn load<G: Grid>(args: &Args<V>, state: &mut State<V>, at: &Step) {
        let task = task_of::<G, V>(args, at);
        if task.busy && task.batch > 0 {
            load_tile::<V>(args, state, task.cell, u32::MAX);
        }
    }

    fn step<G: Grid>(args: &mut Args<V>, state: &mut State<V>, at: &mut Step) {
        let task = task_of::<G, V>(&*args, &*at);
        if task.busy {
            if task.batch == 0 {
                load_tile::<V>(&*args, state, task.cell, args.plateau);
            }
            batch::apply::<G, V>(args, state, &task);
            if task.batch + 1 == args.batches {
                store_tile::<V>(args, &*state, task.cell);
            }
        }
    }

    fn save<G: Grid>(args: &mut Args<V>, state: &State<V>, at: &Step) {
        let task = task_of::<G, V>(&*args, at);
        if task.busy && task.batch + 1 < args.batches {
            store_tile::<V>(args, state, task.cell);
        }
    }
}

#[cube]
fn task_of<G: Grid, V: Value>(args: &Args<V>, at: &Step) -> Task {
    let own_phase = at.phase - min(at.block, at.phase);
    let (pass, batch) = (own_phase / args.period, own_phase % args.period);
    let tile = pass * at.blocks + at.block;

    // After the blocks' own mailboxes come two for each batch, through which the last block of a pass
    // reaches the first of the next.
    let (own, next) = mailbox::slots(at.block, own_phase, RING);
    let slots = comptime!(RING.block_slots());
    let between_passes = at.blocks * slots + select(args.tiles > at.blocks, 2 * batch, 0u32);
    let from = select(at.block > 0, own, between_passes + pass % 2);
    let to = select(
        at.block + 1 < at.blocks,
        next,
        between_passes + (pass + 1) % 2,
    );
    let mailbox_len = comptime!(BATCH * args.tile.halo());
    Task {
        busy: at.phase >= at.block && batch < args.batches && tile < args.tiles,
        batch,
        tile,
        cell: args.base + tile as usize * comptime!(args.tile.len()) + G::lane(),
        from: from as usize * mailbox_len,
        to: to as usize * mailbox_len,
    }
}

#[cube]
fn load_tile<V: Value>(args: &Args<V>, state: &mut State<V>, first: usize, plateau: u32) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls)]
    for k in 0..tile.cells {
        let cell = first + k * tile.lanes;
        state.best[k] = select(cell < plateau as usize, args.row[cell], args.plateau_value);
    }
}

#[cube]
fn store_tile<V: Value>(args: &mut Args<V>, state: &State<V>, first: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls)]
    for k in 0..tile.cells {
        args.row[first + k * tile.lanes] = state.best[k];
    }
}
