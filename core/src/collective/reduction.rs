//! A reduction over the grid, from one phase of a program to the next.
//!
//! Each block publishes its share, and then combines those of all blocks in the same order. Where there are planes,
//! one of them does that for the block, and each reduction of a program has another. It does so while a resident
//! block is in the barrier, which hides both trips to memory.

use super::partial::{Partial, by_planes};
use super::shares::{self, FIRST_MARKED};
use super::{Operator, Sum};
use crate::argument::Words;
use crate::fault::{self, UNREADY_TOTAL};
use crate::later::{Place, leave_for};
use crate::{Binder, Grid, Resident, Step, Supplied};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// How often a plane looks for the shares in the barrier. A longer wait hides a later look too.
const EARLY_LOOKS: u32 = 32;
/// The same after the barrier. Every block has then published its share, or waits for nothing before it does.
const LATE_LOOKS: u32 = 1 << 26;

/// Combines values from all lanes of all blocks by `Op`: a parameter of a [`program`](macro@crate::program).
///
/// Lanes [`add`](Self::add) to it in one phase, and read the [`total`](Self::total) in the next. Any lane may
/// call either, any number of times. The values have 32 or 64 bits, and the runner supplies the memory.
#[derive(CubeType)]
pub struct Reduction<T: Numeric, Op: Operator = Sum> {
    words: Box<[Atomic<u32>]>,
    /// In local memory, the share of each plane, and after them the total. The last flag is the phase that it is for.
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
            fault::report_of::<Atomic<u32>>(&self.words, UNREADY_TOTAL, self.phase);
        }
        self.earlier.value
    }

    /// Combines the planes' shares, and publishes that.
    fn publish<G: Grid>(&self, at: &Step) {
        let lane = G::lane() % G::plane_lanes();
        let plane = min(lane, comptime!(self.planes - 1));
        let is_some = self.flags[plane] != 0;
        let mut own = Partial::<T>::none();
        own.add::<Op>(self.values[plane], is_some && lane == plane);
        let of_block = own.of_plane::<G, Op>();
        if lane == 0 {
            shares::publish::<T>(&self.words, &of_block, at);
        }
    }

    fn gather(
        &self,
        phase: u32,
        blocks: u32,
        lane: usize,
        #[comptime] lanes: usize,
    ) -> (Partial<T>, bool) {
        // SAFETY: `bind` has made room for the shares of all blocks.
        unsafe { shares::gather::<T, Op>(&self.words, phase, blocks, lane, lanes) }
    }

    /// Keeps the total of a phase for the next, or none if some share is still missing after so many looks.
    fn total_up<G: Grid>(&mut self, phase: u32, blocks: u32, looks: u32) {
        let lanes = G::plane_lanes();
        let mut looks_left = looks;
        while looks_left > 0 {
            let (own, has_own) = self.gather(phase, blocks, G::lane() % lanes, lanes);
            let mut total = own.of_plane::<G, Op>();
            let is_whole = plane_all(has_own);
            total.is_some = total.is_some && is_whole;
            self.keep::<G>(&total, comptime!(self.planes).runtime());
            self.flags[comptime!(self.planes + 1)] = select(is_whole, phase + 1, 0u32);
            looks_left = select(is_whole, 0u32, looks_left - 1);
        }
    }

    #[allow(dead_code, reason = "the barrier calls its expansion")]
    fn exchange<G: Grid>(&mut self, at: &Step) {
        if self.is_own_plane::<G>() && at.phase >= FIRST_MARKED {
            self.publish::<G>(at);
            let word = shares::linger(&self.words, G::lane(), at);
            sync_plane();
            self.total_up::<G>(
                at.phase,
                at.blocks,
                EARLY_LOOKS + u32::cast_from(plane_any(word == 0)),
            );
        }
    }

    #[allow(unused_variables, clippy::extra_unused_type_parameters)]
    fn exchange_in_barrier<G: Grid>(&self, at: &Step) {
        intrinsic!(|scope| {
            let (mut this, at) = (self.clone_unchecked(), at.clone_unchecked());
            leave_for(scope, Place::Barrier, move |scope| {
                this.__expand_exchange_method::<G>(scope, &at)
            });
        })
    }

    /// The first plane is the last to get one, since it has the lane that waits for the other blocks.
    fn is_own_plane<G: Grid>(&self) -> bool {
        G::lane() / G::plane_lanes() == comptime!((self.nth + 1) % self.planes)
    }

    fn keep<G: Grid>(&mut self, own: &Partial<T>, place: usize) {
        if G::lane() % G::plane_lanes() == 0 {
            self.values[place] = own.value;
            self.flags[place] = u32::cast_from(own.is_some);
        }
    }
}

impl<T: Numeric, Op: Operator> Supplied for Reduction<T, Op> {
    type Args = Words;
    type Host<'a> = ();

    const NEEDS_ALL_BLOCKS: bool = true;

    fn bind((): &(), bind: &mut Binder) -> BufferArg {
        let shape = bind.shape();
        bind.require(shape.check_full_barrier("a reduction"));
        bind.scratch::<u32>(shares::len(shape.blocks))
    }
}

#[cube]
impl<T: Numeric, Op: Operator> Resident for Reduction<T, Op> {
    fn declare<G: Grid>(words: &Words, #[comptime] nth: usize) -> Reduction<T, Op> {
        let planes = by_planes::<G>();
        Reduction::<T, Op> {
            // SAFETY: a kernel's arguments live as long as the kernel, and only this reduction uses these.
            words: unsafe { words.as_boxed_unchecked() },
            values: G::local::<T>(comptime!(planes + 1)),
            flags: G::local::<u32>(comptime!(planes + 2)),
            phase: 0u32,
            earlier: Partial::<T>::none(),
            own: Partial::<T>::none(),
            planes,
            nth,
            operator: PhantomData,
        }
    }

    /// There is no total for phase 0.
    fn load<G: Grid>(this: &mut Reduction<T, Op>, _at: &Step) {
        if G::lane() == 0 {
            this.keep::<G>(&Partial::<T>::none(), comptime!(this.planes).runtime());
            this.flags[comptime!(this.planes + 1)] = 0u32;
        }
    }

    /// A phase that no barrier of resident blocks follows is saved.
    fn save<G: Grid>(this: &Reduction<T, Op>, _words: &mut Words, at: &Step) {
        if comptime!(this.planes > 0) {
            if this.is_own_plane::<G>() {
                this.publish::<G>(at);
            }
        }
    }

    fn open<G: Grid>(this: &mut Reduction<T, Op>, at: &Step) {
        if comptime!(this.planes > 0) {
            if this.is_own_plane::<G>() && this.flags[comptime!(this.planes + 1)] != at.phase {
                this.total_up::<G>(at.phase - 1, at.blocks, LATE_LOOKS);
            }
        }
    }

    fn begin<G: Grid>(this: &mut Reduction<T, Op>, at: &Step) {
        if comptime!(this.planes > 0) {
            this.earlier.value = this.values[comptime!(this.planes)];
            this.earlier.is_some = this.flags[comptime!(this.planes)] != 0;
        } else {
            let lanes = G::lanes();
            let blocks = select(at.phase > 0, at.blocks, 0u32);
            let (own, _has_own) = this.gather(at.phase - 1, blocks, G::lane(), lanes);
            let total = own.of_block::<G, Op>();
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
                shares::publish::<T>(&this.words, &own, at);
            }
        }
    }

    fn close<G: Grid>(this: &mut Reduction<T, Op>, at: &mut Step) {
        if comptime!(this.planes > 0) {
            if this.is_own_plane::<G>() && at.phase < FIRST_MARKED {
                this.publish::<G>(&*at);
            }
            this.exchange_in_barrier::<G>(&*at);
        }
    }
}
