//! Light items, in skewed phases: in phase `p`, block `b` applies batch `p - b` to its tile.
//!
//! An item of weight `w` makes a tile's first `w` cells read the last `w` of the tile before.
//! That tile's block applied the same batch a phase earlier, and left those cells, as they were
//! before each item, in a mailbox. So a block applies a whole batch between waits, and waits for
//! one neighbour. A row with more tiles than blocks takes several passes, in which the first block
//! follows on from the last.

use super::{PLANNED, Value};
use crate::knapsack::plan::PipelineStage;
use cubecl::prelude::*;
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

/// Sizes fixed at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) lanes: usize,
    /// Cells of each lane. They lie `lanes` apart.
    pub(crate) cells: usize,
    /// Cells of each lane that a message may hold. `lanes * edge` bounds the weights.
    pub(crate) edge: usize,
    /// Items whose messages are fetched ahead, to hide the latency of memory.
    pub(crate) ahead: usize,
    /// Copies of the tile in local memory. A second saves a block sync for each item.
    pub(crate) copies: usize,
}

impl Tile {
    pub(crate) fn len(&self) -> usize {
        self.lanes * self.cells
    }
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args<V: Value> {
    row: Box<[V]>,
    ring: Box<[V]>,
    /// A word for each batch and cell.
    table: Box<[u32]>,
    weights: Box<[u32]>,
    profits: Box<[V]>,
    /// Before the stage, cells from `plateau` on are not in the row, and hold `plateau_value`.
    plateau: u32,
    plateau_value: V,
    base: u32,
    tiles: u32,
    batches: u32,
    period: u32,
    stride: u32,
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
    /// The next few items, and their messages.
    weights: Box<[u32]>,
    profits: Box<[V]>,
    inbox: Box<[V]>,
    /// The tile, for lanes to read each other's cells.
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
            weights: G::private::<u32>(comptime!(tile.ahead)),
            profits: G::private::<V>(comptime!(tile.ahead)),
            inbox: G::private::<V>(comptime!(tile.ahead * tile.edge)),
            scratch: G::local::<V>(comptime!(tile.copies * tile.len())),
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
            apply_batch::<G, V>(args, state, &turn);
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
    let between_passes = at.blocks * slots + 2 * batch;
    let from = select(at.block > 0, own, between_passes + pass % 2);
    let to = select(
        at.block + 1 < at.blocks,
        own + slots,
        between_passes + (pass + 1) % 2,
    );
    let mailbox = BATCH * args.stride as usize;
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

#[cube]
fn apply_batch<G: Grid, V: Value>(args: &mut Args<V>, state: &mut State<V>, turn: &Turn) {
    let tile = comptime!(args.tile);
    let (lanes, ahead) = (comptime!(tile.lanes), comptime!(tile.ahead));
    #[unroll(lanes > 1)]
    for k in 0..comptime!(tile.cells) {
        state.bits[k] = 0u32;
    }
    // The first tile gets no messages. Its edge sees zeros and no profit, and so takes nothing.
    if lanes > 1 || turn.tile == 0 {
        #[unroll(lanes > 1)]
        for k in 0..comptime!(ahead * tile.edge) {
            state.inbox[k] = V::from_int(0);
        }
    }
    #[unroll]
    for slot in 0..ahead {
        fetch::<G, V>(&*args, state, turn, slot, slot);
    }
    for first in range_stepped(0usize, BATCH, ahead) {
        #[unroll]
        for slot in 0..ahead {
            apply_item::<G, V>(args, state, turn, first + slot, slot);
            if first + ahead < BATCH {
                fetch::<G, V>(&*args, state, turn, first + ahead + slot, slot);
            }
        }
    }
    if comptime!(args.decides) {
        let width = args.tiles as usize * comptime!(tile.len());
        let first = turn.batch as usize * width + (turn.cell - args.base as usize);
        #[unroll(lanes > 1)]
        for k in 0..comptime!(tile.cells) {
            args.table[first + k * lanes] = state.bits[k];
        }
    }
}

/// Starts to load an item of the batch, and its message, into `slot`.
#[cube]
fn fetch<G: Grid, V: Value>(
    args: &Args<V>,
    state: &mut State<V>,
    turn: &Turn,
    item: usize,
    slot: usize,
) {
    let (lanes, edge) = (comptime!(args.tile.lanes), comptime!(args.tile.edge));
    let index = turn.batch as usize * BATCH + item;
    let weight = args.weights[index];
    state.weights[slot] = weight;
    state.profits[slot] = args.profits[index];

    let length = select(turn.tile > 0, weight as usize, 0usize);
    let message = turn.from + item * args.stride as usize + G::lane();
    #[unroll(lanes > 1)]
    for k in 0..reach(length, args.tile) {
        if in_edge(G::lane() + k * lanes, length, lanes) {
            state.inbox[slot * edge + k] = args.ring[message + k * lanes];
        }
    }
}

#[cube]
fn apply_item<G: Grid, V: Value>(
    args: &mut Args<V>,
    state: &mut State<V>,
    turn: &Turn,
    item: usize,
    slot: usize,
) {
    let tile = comptime!(args.tile);
    let (lanes, cells, len) = (
        comptime!(tile.lanes),
        comptime!(tile.cells),
        comptime!(tile.len()),
    );
    let lane = G::lane();
    let (weight, profit) = (state.weights[slot] as usize, state.profits[slot]);
    let own = item % comptime!(tile.copies) * len + lane;

    #[unroll(lanes > 1)]
    for k in 0..cells {
        state.scratch[own + k * lanes] = state.best[k];
    }
    let length = select(turn.tile + 1 < args.tiles, weight, 0usize);
    let message = turn.to + item * args.stride as usize + length;
    let sent = reach(length, tile);
    #[unroll(lanes > 1)]
    for k in 0..sent {
        let from_end = (sent - k) * lanes - lane;
        if in_edge(from_end - 1, length, lanes) {
            args.ring[message - from_end] = state.best[cells - sent + k];
        }
    }
    G::block_sync();

    let edge_profit = select(turn.tile > 0, profit, V::from_int(0));
    let (shifted, bit) = (own - weight, 1u32 << item as u32);
    let received = reach(weight, tile);
    #[unroll(lanes > 1)]
    for k in 0..received {
        let mut with_item = state.inbox[slot * comptime!(tile.edge) + k] + edge_profit;
        if !in_edge(lane + k * lanes, weight, lanes) {
            with_item = state.scratch[shifted + k * lanes] + profit;
        }
        relax::<V>(state, k, with_item, bit, args.decides);
    }
    #[unroll(lanes > 1)]
    for k in received..cells {
        let with_item = state.scratch[shifted + k * lanes] + profit;
        relax::<V>(state, k, with_item, bit, args.decides);
    }
    if comptime!(tile.copies == 1) {
        G::block_sync();
    }
}

#[cube]
fn relax<V: Value>(
    state: &mut State<V>,
    k: usize,
    with_item: V,
    bit: u32,
    #[comptime] decides: bool,
) {
    let without = state.best[k];
    state.best[k] = max(without, with_item);
    if decides {
        state.bits[k] |= select(with_item > without, bit, 0u32);
    }
}

/// How many of a lane's cells to visit for an edge of `length` cells. A lone lane visits just
/// those. Many lanes visit a fixed number, so that the loop unrolls, and ask [`in_edge`].
#[cube]
fn reach(length: usize, #[comptime] tile: Tile) -> usize {
    if comptime!(tile.lanes > 1) {
        comptime!(tile.edge).runtime()
    } else {
        length
    }
}

#[cube]
fn in_edge(distance: usize, length: usize, #[comptime] lanes: usize) -> bool {
    if comptime!(lanes > 1) {
        distance < length
    } else {
        true.runtime()
    }
}

/// A stage of the pipeline, on the device.
pub(crate) struct PipelineJob<V> {
    pub(crate) stage: PipelineStage,
    pub(crate) row: DeviceBuffer<V>,
    pub(crate) ring: DeviceBuffer<V>,
    /// Empty if no decisions are kept.
    pub(crate) table: DeviceBuffer<u32>,
    /// Padded to whole batches with items of no weight and no profit.
    pub(crate) weights: DeviceBuffer<u32>,
    pub(crate) profits: DeviceBuffer<V>,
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
            bind.input(&self.weights),
            bind.input(&self.profits),
            self.plateau.0,
            V::truncate(self.plateau.1),
            stage.base as u32,
            stage.tiles as u32,
            stage.batches() as u32,
            stage.period() as u32,
            stage.stride as u32,
            stage.tile,
            !self.table.is_empty(),
        )
    }
}
