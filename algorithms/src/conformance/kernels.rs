//! The device code of the basic checks.

use gridstep_core::prelude::*;
use gridstep_core::{Backend, Binder, DeviceBuffer, Grid, Group, Job, Kernel, KernelJob};
use gridstep_core::{Program, Queue, Result, Shape, Stateless, Step};
use std::marker::PhantomData;

#[derive(CubeLaunch, CubeType)]
pub(super) struct Args {
    data: Box<[u32]>,
    #[cube(comptime)]
    size: usize,
}

/// Lanes number `size` words of local memory, and add up those of other lanes.
pub(super) struct Filling;

#[cube]
impl Stateless for Filling {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (mut words, size) = (G::local::<u32>(args.size), comptime!(args.size).runtime());
        for word in at.share::<G>(size) {
            words[word] = word as u32;
        }
        G::block_sync();
        let mut sum = 0u32;
        for word in at.share::<G>(size) {
            sum += words[size - 1 - word];
        }
        args.data[G::lane()] = sum;
    }
}

/// One lane of a block that keeps changing counts the phases, and asks for more until there are `size`.
pub(super) struct Countdown;

#[cube]
impl Stateless for Countdown {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.block == at.phase % at.blocks && G::lane() == 0 {
            args.data[0] += 1;
            if args.data[0] < comptime!(args.size as u32) {
                at.go_on();
            }
        }
    }
}

/// The first block never comes to the barrier.
pub(super) struct Truant;

#[cube]
impl Kernel for Truant {
    type Args = Args;

    fn run<G: Grid>(_args: &mut Args, grid: &mut Group<G>) {
        if grid.block() > 0 {
            grid.sync();
        }
    }
}

/// Each lane finds the size of the grid plus its place in it.
pub(super) struct Collectives;

#[cube]
impl Kernel for Collectives {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        let size = grid.sum::<u32>(1u32);
        let place = grid.prefix_sum::<u32>(1u32);
        args.data[grid.position()] = size + place;
    }
}

/// The job of any of these.
pub(super) struct Probe<P> {
    pub(super) data: DeviceBuffer<u32>,
    pub(super) size: usize,
    shape: Shape,
    program: PhantomData<P>,
}

impl<P> Probe<P> {
    pub(super) fn new(queue: &Queue, shape: Shape, words: usize) -> Result<Self> {
        Ok(Self {
            data: queue.upload(&vec![0; words])?,
            size: 0,
            shape,
            program: PhantomData,
        })
    }
}

impl<P: Program<Args = Args>> Job for Probe<P> {
    type Program = P;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(bind.output(&self.data), self.size)
    }
}

impl<K: Kernel<Args = Args>> KernelJob for Probe<K> {
    type Kernel = K;

    fn blocks(&self) -> u32 {
        self.shape.blocks
    }

    fn lanes(&self) -> u32 {
        self.shape.lanes
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(bind.output(&self.data), self.size)
    }
}
