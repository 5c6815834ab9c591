//! Straight-line kernels with `grid.sync()`, as in CUDA's cooperative groups.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::barrier::{LaunchParams, Seat, perform};
use crate::bounds::{BadIndex, holds_elements};
use crate::checking::race::{Shadow, begin_phase};
use crate::collective::{Max, Min, Operator, Sum, block_prefix_sum, block_reduce, slots};
use crate::driver::{Blueprint, enter, leave};
use crate::{ArgsOf, Binder, Bounds, Grid, Shape, check_range};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// Device code that runs from top to bottom in one launch, and waits for the grid where it likes.
///
/// Its grid is the blocks that are present, perhaps fewer than were asked for, so it must divide its work
/// by [`Group::blocks`]. Where blocks cannot wait it is refused, unless the caller
/// [allows one block](crate::Options::allow_one_block). It cannot be split into windows; work that may run
/// for seconds is better written as a [`Program`](crate::Program).
#[cube]
pub trait Kernel: Send + Sync + 'static {
    /// Buffers, scalars and compile-time sizes.
    type Args: LaunchArg;

    /// The kernel's body.
    fn run<G: Grid>(args: &mut Self::Args, grid: &mut Group<G>);
}

/// The host side of a [`Kernel`]: its data on the device.
pub trait KernelJob {
    /// What runs.
    type Kernel: Kernel;

    /// Whether the kernel's indices into buffers are checked.
    const BOUNDS: Bounds = Bounds::CHECKED;

    /// Whether the compiler has matched its buffers with the kernel's, so that a launch need not.
    #[doc(hidden)]
    const IS_TYPED: bool = false;

    /// The most blocks that the kernel can use.
    fn blocks(&self) -> u32;

    /// The lanes in a block: at most [`Limits::max_lanes`](crate::Limits::max_lanes).
    fn lanes(&self) -> u32;

    /// The arguments of the launch. Every buffer goes through `bind`.
    fn args(&self, bind: &mut Binder) -> ArgsOf<<Self::Kernel as Kernel>::Args>;
}

/// Refuses a shape that only a program could have.
pub fn admit_kernel(shape: &Shape, bind: &mut Binder) {
    bind.require(check_range(
        "the phases of a straight-line kernel",
        shape.phases.into(),
        1..=1,
    ));
}

/// The blocks that run a [`Kernel`] together.
///
/// Every lane of every block must make the same calls of [`sync`](Group::sync) and of the
/// collectives, which each include one. If a block skips one, the others give up after the
/// time-out, later calls return at once, and the run ends in an error.
#[derive(CubeType)]
pub struct Group<G: Grid> {
    seat: Seat,
    slots: Box<[u32]>,
    /// For each lane, the syncs so far. They are in memory because CubeCL's SPIR-V loses changes
    /// to variables in the condition of a `while`, which is where `any` and `all` belong.
    syncs: Box<[u32]>,
    #[cube(comptime)]
    blueprint: Blueprint,
    #[cube(comptime)]
    grid: PhantomData<G>,
}

#[cube]
impl<G: Grid> Group<G> {
    /// This block, below [`blocks`](Group::blocks).
    pub fn block(&self) -> u32 {
        self.seat.rank()
    }

    /// The number of blocks.
    pub fn blocks(&self) -> u32 {
        self.seat.present()
    }

    /// This lane's place in the whole grid, below [`size`](Group::size).
    pub fn position(&self) -> usize {
        (self.block() * self.seat.lanes() + self.seat.lane()) as usize
    }

    /// The number of lanes in the whole grid.
    pub fn size(&self) -> usize {
        (self.blocks() * self.seat.lanes()) as usize
    }

    /// Waits for every lane of the grid. Afterwards each sees all that any wrote before.
    pub fn sync(&mut self) {
        let syncs = self.syncs[G::lane()];
        self.syncs[G::lane()] = syncs + 1;
        if comptime!(self.blueprint.waits) {
            if self.seat.is_healthy() {
                self.seat.set_round(syncs);
                perform(
                    comptime!(self.blueprint.barrier.wait_for_all),
                    &mut self.seat,
                );
            }
        } else {
            G::storage_sync();
        }
        begin_phase(syncs + 1, self.block(), self.blocks());
    }

    /// False once a wait has been given up. A loop that ends on data from other blocks, other
    /// than through [`any`](Group::any) or [`all`](Group::all), must end on this too.
    pub fn is_healthy(&self) -> bool {
        if comptime!(self.blueprint.waits) {
            self.seat.is_healthy()
        } else {
            true.runtime()
        }
    }

    /// Whether `flag` holds in any lane. False once a wait has been given up.
    pub fn any(&mut self, flag: bool) -> bool {
        let most = self.max::<u32>(u32::cast_from(flag));
        most != 0 && self.is_healthy()
    }

    /// Whether `flag` holds in every lane. True once a wait has been given up.
    pub fn all(&mut self, flag: bool) -> bool {
        !self.any(!flag)
    }

    /// The sum of every lane's value.
    pub fn sum<T: Numeric>(&mut self, value: T) -> T {
        self.reduce::<T, Sum>(value)
    }

    /// The least of every lane's value.
    pub fn min<T: Numeric>(&mut self, value: T) -> T {
        self.reduce::<T, Min>(value)
    }

    /// The greatest of every lane's value.
    pub fn max<T: Numeric>(&mut self, value: T) -> T {
        self.reduce::<T, Max>(value)
    }

    /// Every lane's value, combined by `Op`.
    pub fn reduce<T: Numeric, Op: Operator>(&mut self, value: T) -> T {
        let half = self.exchange::<T>(block_reduce::<G, T, Op>(value));
        slots::gather::<G, T, Op>(&self.slots, half, self.blocks())
    }

    /// The sum of the values of all lanes before this one, by [`position`](Group::position).
    pub fn prefix_sum<T: Numeric>(&mut self, value: T) -> T {
        let (before, total) = block_prefix_sum::<G, T>(value);
        let half = self.exchange::<T>(total);
        slots::gather::<G, T, Sum>(&self.slots, half, self.block()) + before
    }

    /// Publishes the block's value, and returns the half of the slots that then holds them all.
    /// That half is written again two syncs later at the earliest, after a barrier that follows every read of it.
    fn exchange<T: Numeric>(&mut self, value: T) -> u32 {
        let (half, block) = (self.syncs[G::lane()] % 2, self.block());
        slots::publish::<G, T>(&mut self.slots, half, block, value);
        self.sync();
        half
    }
}

/// Runs a straight-line kernel on the blocks that answer the roll call.
#[cube(launch_unchecked)]
pub(crate) fn grid_kernel<K: Kernel, G: Grid>(
    args: &mut K::Args,
    control: &mut [Atomic<u32>],
    slots: &mut [u32],
    params: &LaunchParams,
    _shadow: Shadow,
    #[comptime] blueprint: Blueprint,
    #[comptime] bounds: Bounds,
) {
    let mut bad_index = BadIndex::new();
    let can_run = holds_elements();
    let seat = enter::<G>(control, params, blueprint, bounds);
    let lanes = G::lanes();
    let mut syncs = G::local::<u32>(lanes);
    syncs[G::lane()] = 0u32;
    let mut grid = Group::<G> {
        seat,
        // SAFETY: a kernel's arguments live as long as the kernel, and `slots` is not used again.
        slots: unsafe { slots.as_boxed_unchecked() },
        syncs,
        blueprint,
        grid: PhantomData,
    };
    if grid.seat.is_seated() && can_run {
        begin_phase(0u32, grid.block(), grid.blocks());
        K::run::<G>(args, &mut grid);
    }
    leave(
        &mut grid.seat,
        &mut bad_index,
        can_run,
        &*control,
        params,
        blueprint,
        bounds,
    );
}
