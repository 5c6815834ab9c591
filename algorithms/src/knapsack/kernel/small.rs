//! Many small instances in one launch: a block fills an instance's row in local memory, in place,
//! and traces it back.

use super::sweep::tile::{Cells, TOP, Tile, WORDS, read_item};
use super::sweep::trace::walk;
use super::{PLANNED, Value};
use gridstep_core::prelude::*;
use gridstep_core::{Binder, Bounds, Buffer, DeviceBuffer, Grid, Job, Shape, Stateless, Step};
use std::marker::PhantomData;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args<V: Value> {
    optima: Box<[V]>,
    taken: Box<[u32]>,
    table: Box<[u32]>,
    words: Box<[u32]>,
    values: Box<[V]>,
    /// Where each instance's items start, and where the last one's end. None is empty.
    starts: Box<[u32]>,
    instances: u32,
    #[cube(comptime)]
    tile: Tile,
    #[cube(comptime)]
    row_len: usize,
}

pub(crate) struct Small<V>(PhantomData<V>);

#[cube]
impl<V: Value> Stateless for Small<V> {
    type Args = Args<V>;

    fn step<G: Grid>(args: &mut Args<V>, at: &mut Step) {
        let mut row = G::local::<V>(args.row_len);
        let mut cells = Cells::<V>::new::<G>(args.tile);
        for instance in range_stepped(
            at.block as usize,
            args.instances as usize,
            at.blocks as usize,
        ) {
            let (start, end) = (
                args.starts[instance] as usize,
                args.starts[instance + 1] as usize,
            );
            for index in start..end {
                let item = read_item::<V>(&args.words, &args.values, index, args.tile);
                // From the top down, a tile is overwritten only after all that read it.
                for done in 0..item.last_tile + 1 - item.first_tile {
                    let tile = item.last_tile - done;
                    cells.apply::<G>(&row, &item, tile, false);
                    G::block_sync();
                    cells.write::<G>(&mut row, tile);
                    cells.record::<G>(&mut args.table, &item, tile);
                }
                G::block_sync();
            }
            let capacity = args.words[(end - 1) * WORDS + TOP];
            if G::lane() == 0 {
                args.optima[instance] = row[capacity as usize];
            }
            G::storage_sync();
            walk::<G>(
                &args.words,
                &args.table,
                &mut args.taken,
                start,
                end,
                capacity,
                args.tile,
            );
        }
    }
}

/// Small instances, on the device.
pub(crate) struct SmallJob<V> {
    pub(crate) optima: DeviceBuffer<V>,
    pub(crate) taken: DeviceBuffer<u32>,
    pub(crate) table: DeviceBuffer<u32>,
    pub(crate) words: DeviceBuffer<u32>,
    pub(crate) values: DeviceBuffer<V>,
    pub(crate) starts: DeviceBuffer<u32>,
    pub(crate) blocks: usize,
    pub(crate) tile: Tile,
    pub(crate) row_len: usize,
}

impl<V: Value> Job for SmallJob<V> {
    type Program = Small<V>;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        Shape::new(self.blocks as u32, self.tile.lanes as u32, 1)
            .with_work(self.table.len() as u64 * u64::from(u32::BITS))
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch<V> {
        ArgsLaunch::new(
            bind.output(&self.optima),
            bind.output(&self.taken),
            bind.output(&self.table),
            bind.input(&self.words),
            bind.input(&self.values),
            bind.input(&self.starts),
            self.optima.len() as u32,
            self.tile,
            self.row_len,
        )
    }
}
