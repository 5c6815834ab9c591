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
use crate::knapsack::plan::PipelineStage;
use gridstep_core::prelude::*;
use gridstep_core::{
    Binder, Bounds, Buffer, Coupling, DeviceBuffer, Grid, Job, Program, Shape, Step,
};
use std::marker::PhantomData;

/// Items in a phase: as many as a word has decision bits.
pub(crate) const BATCH: usize = 32;
/// Phases that a block may run ahead of its reader.
const LEAD: u32 = 2;
/// Mailboxes between two blocks.
pub(crate) const SLOTS: usize = LEAD as usize + 2;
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
    /// Items whose messages are fetched together, or that a lone lane applies together.
    pub(crate) group: usize,
    /// Copies of the tile in local memory. A second saves a block sync for each item.
    pub(crate) copies: usize,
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

    /// A lone lane reads its messages where they lie.
    fn inbox_len(&self) -> usize {
        if self.lanes > 1 {
            self.group * self.edge
        } else {
            0
        }
    }
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args<V: Value> {
    row: Box<[V]>,
    ring: Box<[V]>,
    /// A word for each batch and cell, with the first item's decision in its top bit.
    table: Box<[u32]>,
    items: Box<[V]>,
    /// Before the stage, cells from `plateau` on are not in the row, and hold `plateau_value`.
    plateau: u32,
    plateau_value: V,
    base: u32,
    tiles: u32,
    batches: u32,
    period: u32,
    #[cube(comptime)]
    tile: Tile,
    #[cube(comptime)]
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
    scratch: Box<[V]>,
}

/// What a block does in a phase.
#[derive(CubeType)]
struct Turn {
    busy: bool,
    batch: u32,
    /// The tile's place in the stage, and this lane's first cell in the row.
    tile: u32,
    cell: usize,
    /// Where the block's mailboxes start.
    from: usize,
    to: usize,
}

pub(crate) struct Pipeline<V>(PhantomData<V>);

#[cube]
impl<V: Value> Program for Pipeline<V> {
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
            scratch: G::local::<V>(comptime!(tile.copies * (tile.halo() + tile.len()))),
        }
    }

    fn load<G: Grid>(args: &Args<V>, state: &mut State<V>, at: &Step) {
        let turn = turn::<G, V>(args, at);
        if turn.busy && turn.batch > 0 {
            read_tile::<V>(args, state, turn.cell, u32::MAX);
        }
    }

    fn step<G: Grid>(args: &mut Args<V>, state: &mut State<V>, at: &mut Step) {
        let turn = turn::<G, V>(&*args, &*at);
        if turn.busy {
            if turn.batch == 0 {
                read_tile::<V>(&*args, state, turn.cell, args.plateau);
            }
            batch::apply::<G, V>(args, state, &turn);
            if turn.batch + 1 == args.batches {
                write_tile::<V>(args, &*state, turn.cell);
            }
        }
    }

    fn save<G: Grid>(args: &mut Args<V>, state: &State<V>, at: &Step) {
        let turn = turn::<G, V>(&*args, at);
        if turn.busy && turn.batch + 1 < args.batches {
            write_tile::<V>(args, state, turn.cell);
        }
    }
}

#[cube]
fn turn<G: Grid, V: Value>(args: &Args<V>, at: &Step) -> Turn {
    let own_phase = at.phase - min(at.block, at.phase);
    let (pass, batch) = (own_phase / args.period, own_phase % args.period);
    let tile = pass * at.blocks + at.block;

    // Each block has a few mailboxes that it reads in turn. After them come two for each batch,
    // through which the last block of a pass reaches the first of the next.
    let slots = comptime!(SLOTS as u32);
    let own = at.block * slots + own_phase % slots;
    let between_passes = at.blocks * slots + select(args.tiles > at.blocks, 2 * batch, 0u32);
    let from = select(at.block > 0, own, between_passes + pass % 2);
    let to = select(
        at.block + 1 < at.blocks,
        own + slots,
        between_passes + (pass + 1) % 2,
    );
    let mailbox = comptime!(BATCH * args.tile.halo());
    Turn {
        busy: at.phase >= at.block && batch < args.batches && tile < args.tiles,
        batch,
        tile,
        cell: args.base as usize + tile as usize * comptime!(args.tile.len()) + G::lane(),
        from: from as usize * mailbox,
        to: to as usize * mailbox,
    }
}

#[cube]
fn read_tile<V: Value>(args: &Args<V>, state: &mut State<V>, first: usize, plateau: u32) {
    let lanes = comptime!(args.tile.lanes);
    #[unroll(lanes > 1)]
    for k in 0..comptime!(args.tile.cells) {
        let cell = first + k * lanes;
        state.best[k] = select(cell < plateau as usize, args.row[cell], args.plateau_value);
    }
}

#[cube]
fn write_tile<V: Value>(args: &mut Args<V>, state: &State<V>, first: usize) {
    let lanes = comptime!(args.tile.lanes);
    #[unroll(lanes > 1)]
    for k in 0..comptime!(args.tile.cells) {
        args.row[first + k * lanes] = state.best[k];
    }
}

/// A stage of the pipeline, on the device.
pub(crate) struct PipelineJob<V> {
    pub(crate) stage: PipelineStage,
    pub(crate) row: DeviceBuffer<V>,
    pub(crate) ring: DeviceBuffer<V>,
    /// Empty if no decisions are kept.
    pub(crate) table: DeviceBuffer<u32>,
    /// Each item's weight and profit, padded to whole batches with zeros.
    pub(crate) items: DeviceBuffer<V>,
    pub(crate) plateau: (u32, u64),
}

impl<V: Value> Job for PipelineJob<V> {
    type Program = Pipeline<V>;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let stage = &self.stage;
        let coupling = match stage.passes() {
            1 => Coupling::Left { lead: LEAD },
            _ => Coupling::All,
        };
        Shape::new(
            stage.blocks as u32,
            stage.tile.lanes as u32,
            stage.phases() as u32,
        )
        .with_coupling(coupling)
        .with_work((stage.blocks * stage.tile.len() * BATCH) as u64)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch<V> {
        let stage = &self.stage;
        ArgsLaunch::new(
            bind.output(&self.row),
            bind.output(&self.ring),
            bind.output(&self.table),
            bind.input(&self.items),
            self.plateau.0,
            V::truncate(self.plateau.1),
            stage.base as u32,
            stage.tiles as u32,
            stage.batches() as u32,
            stage.period() as u32,
            stage.tile,
            !self.table.is_empty(),
        )
    }
}
