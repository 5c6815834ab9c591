//! A reduction over the grid, from one phase of a program to the next.
//!
//! Each block leaves its share in a slot, and in the next phase combines all slots in the same order. Where there
//! are planes, one of them does that for the block, and each reduction of a program has another.

use super::partial::{Partial, by_planes};
use super::{Operator, Sum};
use crate::fault::{self, UNREADY_TOTAL};
use crate::{Binder, Grid, Resident, Step, Supplied};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// The most words of a slot: a value of 64 bits, and whether it counts.
const SLOT_WORDS: usize = 3;
/// The slots that a lane asks for at once. That is one trip to memory on a GPU of 160 multiprocessors.
const SLOTS_AT_ONCE: usize = 5;

/// Combines values from all lanes of all blocks by `Op`: a parameter of a [`program`](macro@crate::program).
///
/// Lanes [`add`](Self::add) to it in one phase, and read the [`total`](Self::total) in the next. Any lane may
/// call either, any number of times. The values have 32 or 64 bits, and the runner supplies the memory.
#[derive(CubeType)]
pub struct Reduction<T: Numeric, Op: Operator = Sum> {
    words: Box<[u32]>,
    /// In local memory, the share of each plane, and after them the total.
    values: Box<[T]>,
    flags: Box<[u32]>,
    phase: u32,
    earlier: Partial<T>,
    own: Partial<T>,
    /// Zero where planes are not used.
    #[cube(comptime)]
    planes: usize,
    #[cube(comptime)]
    nth: usize,
    #[cube(comptime)]
    operator: PhantomData<Op>,
}

#[cube]
impl<T: Numeric, Op: Operator> Reduction<T, Op> {
    /// Contributes a value to the next phase's total.
    pub fn add(&mut self, value: T) {
        self.own.add::<Op>(value, true);
    }

    /// All values of the phase before, combined.
    ///
    /// The run fails with [`Error::UnreadyTotal`](crate::Error::UnreadyTotal) if no lane added any in that
    /// phase, or if this lane has already added one in this phase.
    pub fn total(&self) -> T {
        if !self.earlier.is_some || self.own.is_some {
            fault::report_of::<u32>(&self.words, UNREADY_TOTAL, self.phase);
        }
        self.earlier.value
    }

    /// The slots of the phase before, of which each of so many `lanes` takes its part. Every block fills its
    /// slot in every phase, so nothing that an earlier job left counts.
    fn gather(&self, at: &Step, lane: usize, #[comptime] lanes: usize) -> Partial<T> {
        let mut earlier = Partial::<T>::none();
        let blocks = select(at.phase > 0, at.blocks, 0u32) as usize;
        for first in range_stepped(0usize, blocks, comptime!(SLOTS_AT_ONCE * lanes)) {
            #[unroll]
            for nth in 0..SLOTS_AT_ONCE {
                let block = first + nth * lanes + lane;
                let slot = slot::<T>(at.phase + 1, min(block, blocks - 1), at);
                // SAFETY: `bind` has made room for two slots for each block.
                let own = unsafe { Partial::<T>::read_unchecked(&self.words, slot) };
                earlier.add::<Op>(own.value, own.is_some && block < blocks);
            }
        }
        earlier
    }

    fn publish(&mut self, own: &Partial<T>, at: &Step) {
        own.write(&mut self.words, slot::<T>(at.phase, at.block as usize, at));
    }

    fn is_own_plane<G: Grid>(&self) -> bool {
        G::lane() / G::plane_lanes() == comptime!(self.nth % self.planes)
    }

    fn keep<G: Grid>(&mut self, own: &Partial<T>, place: usize) {
        if G::lane() % G::plane_lanes() == 0 {
            self.values[place] = own.value;
            self.flags[place] = u32::cast_from(own.is_some);
        }
    }
}

#[cube]
fn slot<T: Numeric>(phase: u32, block: usize, at: &Step) -> usize {
    ((phase % 2 * at.blocks) as usize + block) * comptime!(size_of::<T>() / 4 + 1)
}

impl<T: Numeric, Op: Operator> Supplied for Reduction<T, Op> {
    type Args = Box<[u32]>;
    type Host<'a> = ();

    const NEEDS_ALL_BLOCKS: bool = true;

    fn bind((): &(), bind: &mut Binder) -> BufferArg {
        let shape = bind.shape();
        bind.require(shape.check_full_barrier("a reduction"));
        bind.scratch::<u32>(2 * SLOT_WORDS * shape.blocks as usize)
    }
}

#[cube]
#[allow(clippy::borrowed_box, reason = "it is the trait's type")]
impl<T: Numeric, Op: Operator> Resident for Reduction<T, Op> {
    fn declare<G: Grid>(words: &Box<[u32]>, #[comptime] nth: usize) -> Reduction<T, Op> {
        let planes = by_planes::<G>();
        Reduction::<T, Op> {
            // SAFETY: a kernel's arguments live as long as the kernel, and only this reduction uses these.
            words: unsafe { words.as_boxed_unchecked() },
            values: G::local::<T>(comptime!(planes + 1)),
            flags: G::local::<u32>(comptime!(planes + 1)),
            phase: 0u32,
            earlier: Partial::<T>::none(),
            own: Partial::<T>::none(),
            planes,
            nth,
            operator: PhantomData,
        }
    }

    fn load<G: Grid>(_this: &mut Reduction<T, Op>, _at: &Step) {}
    fn save<G: Grid>(_this: &Reduction<T, Op>, _words: &mut Box<[u32]>, _at: &Step) {}

    fn open<G: Grid>(this: &mut Reduction<T, Op>, at: &Step) {
        if comptime!(this.planes > 0) {
            if this.is_own_plane::<G>() {
                let lanes = G::plane_lanes();
                let total = this
                    .gather(at, G::lane() % lanes, lanes)
                    .of_plane::<G, Op>();
                this.keep::<G>(&total, comptime!(this.planes).runtime());
            }
        }
    }

    fn begin<G: Grid>(this: &mut Reduction<T, Op>, at: &Step) {
        if comptime!(this.planes > 0) {
            this.earlier.value = this.values[comptime!(this.planes)];
            this.earlier.is_some = this.flags[comptime!(this.planes)] != 0;
        } else {
            let lanes = G::lanes();
            let total = this.gather(at, G::lane(), lanes).of_block::<G, Op>();
            this.earlier.value = total.value;
            this.earlier.is_some = total.is_some;
        }
        this.phase = at.phase;
        this.own.value = T::from_int(0);
        this.own.is_some = false;
    }

    fn end<G: Grid>(this: &mut Reduction<T, Op>, at: &Step) {
        if comptime!(this.planes > 0) {
            let own = this.own.of_plane::<G, Op>();
            this.keep::<G>(&own, G::lane() / G::plane_lanes());
        } else {
            let own = this.own.of_block::<G, Op>();
            if G::lane() == 0 {
                this.publish(&own, at);
            }
        }
    }

    fn close<G: Grid>(this: &mut Reduction<T, Op>, at: &mut Step) {
        if comptime!(this.planes > 0) {
            if this.is_own_plane::<G>() {
                let lane = G::lane() % G::plane_lanes();
                let plane = min(lane, comptime!(this.planes - 1));
                let is_some = this.flags[plane] != 0;
                let mut own = Partial::<T>::none();
                own.add::<Op>(this.values[plane], is_some && lane == plane);
                let of_block = own.of_plane::<G, Op>();
                if lane == 0 {
                    this.publish(&of_block, &*at);
                }
            }
        }
    }
}
