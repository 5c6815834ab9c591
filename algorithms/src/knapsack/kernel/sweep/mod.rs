//! Items of any weight, one in a phase: each reads one row and writes the other.
//!
//! Tiles are dealt to blocks in turn, so that the grid moves along the row together, and the cells
//! that a light item reads a second time are still in cache.

pub(crate) mod tile;
pub(crate) mod trace;

use super::{PLANNED, Value};
use crate::knapsack::plan::SweepStage;
use gridstep_core::prelude::*;
use gridstep_core::{Binder, Bounds, Buffer, DeviceBuffer, Grid, Job, Program, Shape, Step};
use std::marker::PhantomData;
use tile::{Cells, Tile, read_item};

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args<V: Value> {
    /// The rows that even and odd phases read.
    even: Box<[V]>,
    odd: Box<[V]>,
    table: Box<[u32]>,
    words: Box<[u32]>,
    values: Box<[V]>,
    #[cube(comptime)]
    tile: Tile,
    #[cube(comptime)]
    resident: bool,
    #[cube(comptime)]
    decides: bool,
}

pub(crate) struct Sweep<V>(PhantomData<V>);

#[cube]
impl<V: Value> Program for Sweep<V> {
    type Args = Args<V>;
    type State = Cells<V>;

    fn state<G: Grid>(args: &Args<V>) -> Cells<V> {
        Cells::<V>::new::<G>(args.tile)
    }

    fn load<G: Grid>(args: &Args<V>, cells: &mut Cells<V>, at: &Step) {
        if comptime!(args.resident) {
            if at.phase % 2 == 0 {
                cells.read::<G>(&args.even, at.block as usize);
            } else {
                cells.read::<G>(&args.odd, at.block as usize);
            }
        }
    }

    fn step<G: Grid>(args: &mut Args<V>, cells: &mut Cells<V>, at: &mut Step) {
        let item = read_item::<V>(&args.words, &args.values, at.phase as usize, args.tile);
        let (block, blocks) = (at.block as usize, at.blocks as usize);
        let first = item.first_tile + (block + blocks - item.first_tile % blocks) % blocks;
        for index in range_stepped(first, item.last_tile + 1, blocks) {
            if at.phase % 2 == 0 {
                cells.apply::<G>(&args.even, &item, index, args.resident);
                cells.write::<G>(&mut args.odd, index);
            } else {
                cells.apply::<G>(&args.odd, &item, index, args.resident);
                cells.write::<G>(&mut args.even, index);
            }
            if comptime!(args.decides) {
                cells.record::<G>(&mut args.table, &item, index);
            }
        }
    }

    /// Every step has written its cells for the other blocks.
    fn save<G: Grid>(_args: &mut Args<V>, _cells: &Cells<V>, _at: &Step) {}
}

/// A stage of the sweep, on the device.
pub(crate) struct SweepJob<V> {
    pub(crate) stage: SweepStage,
    /// The row before the stage, and the other one.
    pub(crate) rows: [DeviceBuffer<V>; 2],
    /// Empty if no decisions are kept.
    pub(crate) table: DeviceBuffer<u32>,
    pub(crate) words: DeviceBuffer<u32>,
    pub(crate) values: DeviceBuffer<V>,
}

impl<V: Value> Job for SweepJob<V> {
    type Program = Sweep<V>;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let stage = &self.stage;
        Shape::new(
            stage.blocks as u32,
            stage.tile.lanes as u32,
            stage.items.len() as u32,
        )
        .with_work((stage.widest * stage.tile.len()) as u64)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch<V> {
        ArgsLaunch::new(
            bind.output(&self.rows[0]),
            bind.output(&self.rows[1]),
            bind.output(&self.table),
            bind.input(&self.words),
            bind.input(&self.values),
            self.stage.tile,
            self.stage.resident,
            !self.table.is_empty(),
        )
    }
}
