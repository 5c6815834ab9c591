//! Finds how two halves of the items best share a capacity, from the last row of each.

use super::Value;
use gridstep_core::collective::{Max, Min, block_reduce};
use gridstep_core::prelude::*;
use gridstep_core::{Binder, Buffer, DeviceBuffer, Grid, Job, Shape, Stateless, Step};
use std::marker::PhantomData;
use std::ops::RangeInclusive;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args<V: Value> {
    /// For each block, the best value that it found and the first half's share of the capacity.
    values: Box<[V]>,
    shares: Box<[u32]>,
    first: Box<[V]>,
    second: Box<[V]>,
    least: u32,
    most: u32,
    capacity: u32,
}

pub(crate) struct Split<V>(PhantomData<V>);

#[cube]
impl<V: Value> Stateless for Split<V> {
    type Args = Args<V>;

    fn step<G: Grid>(args: &mut Args<V>, at: &mut Step) {
        let lanes = G::lanes();
        let length = (args.most - args.least) / at.blocks + 1;
        let start = (args.least + at.block * length) as usize;
        let end = min(start + length as usize, args.most as usize + 1);
        let mut best = V::from_int(0);
        let mut best_share = args.least;
        for share in range_stepped(start + G::lane(), end, lanes) {
            let value = args.first[share] + args.second[args.capacity as usize - share];
            if value > best {
                best = value;
                best_share = share as u32;
            }
        }
        let value = block_reduce::<G, V, Max>(best);
        let share = block_reduce::<G, u32, Min>(select(best == value, best_share, u32::MAX));
        if G::lane() == 0 {
            args.values[at.block as usize] = value;
            args.shares[at.block as usize] = share;
        }
    }
}

/// Two rows to join, on the device.
pub(crate) struct SplitJob<V> {
    pub(crate) values: DeviceBuffer<V>,
    pub(crate) shares: DeviceBuffer<u32>,
    pub(crate) rows: [DeviceBuffer<V>; 2],
    /// The shares that the first half may get.
    pub(crate) range: RangeInclusive<u64>,
    pub(crate) capacity: u64,
    pub(crate) lanes: u32,
}

impl<V: Value> Job for SplitJob<V> {
    type Program = Split<V>;

    fn shape(&self) -> Shape {
        Shape::new(self.values.len() as u32, self.lanes, 1)
            .with_work(self.range.end() - self.range.start())
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch<V> {
        ArgsLaunch::new(
            bind.output(&self.values),
            bind.output(&self.shares),
            bind.input(&self.rows[0]),
            bind.input(&self.rows[1]),
            *self.range.start() as u32,
            *self.range.end() as u32,
            self.capacity as u32,
        )
    }
}
