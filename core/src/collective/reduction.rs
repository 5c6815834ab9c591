//! A reduction over the grid, from one phase of a program to the next.
//!
//! Each block leaves its share in a slot, and in the next phase combines all slots in the same order. Where there
//! are planes, one of them does that for the block, and each reduction of a program has another.
//!
//! That plane first tries while its block is still in the barrier, which hides the trip to memory. A mark in each
//! word tells this phase's from the one that the slot held before.

use super::partial::{FREE_MARK, Partial, by_planes, words};
use super::{Operator, Sum};
use crate::barrier::overlap::while_waiting;
use crate::fault::{self, UNREADY_TOTAL};
use crate::{Binder, Grid, Resident, Step, Supplied, racy};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// The words of a line of the cache. The first words of all slots start one, and so do the second.
const LINE: usize = 32;
/// The lines before the slots, whose contents mean nothing.
const IDLE_LINES: usize = 160;
/// How often a plane looks for the slots in the barrier. A longer wait hides the later look too.
const EARLY_LOOKS: u32 = 32;
/// The slots that a lane asks for at once. That is one trip to memory on a GPU of 160 multiprocessors.
const SLOTS_AT_ONCE: usize = 5;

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

    /// The slots of a phase, of which each of so many `lanes` takes its part, and whether those have been filled.
    /// Every block fills its slot in every phase, so nothing that an earlier job left counts.
    fn gather(
        &self,
        phase: u32,
        blocks: u32,
        lane: usize,
        #[comptime] lanes: usize,
    ) -> (Partial<T>, bool) {
        let mut earlier = Partial::<T>::none();
        let mut stale = 0u32;
        let all = blocks as usize;
        for first in range_stepped(0usize, all, comptime!(SLOTS_AT_ONCE * lanes)) {
            #[unroll]
            for nth in 0..SLOTS_AT_ONCE {
                let block = first + nth * lanes + lane;
                let mut slot = Sequence::<u32>::new();
                #[unroll]
                for part in 0..comptime!(words(size_of::<T>())) {
                    let place = place::<T>(phase, blocks, part) + min(block, all - 1);
                    // SAFETY: `bind` has made room for two slots for each block.
                    let word = unsafe { self.words.get_unchecked(place).load() };
                    stale |= word ^ mark(phase);
                    slot.push(word);
                }
                let own = Partial::<T>::of_words(&slot);
                earlier.add::<Op>(own.value, own.is_some && block < all);
            }
        }
        (earlier, stale & FREE_MARK == 0)
    }

    fn publish(&mut self, own: &Partial<T>, at: &Step) {
        #[unroll]
        for part in 0..comptime!(words(size_of::<T>())) {
            let place = place::<T>(at.phase, at.blocks, part) + at.block as usize;
            racy::poke::<u32>(&self.words, place, own.word(part, mark(at.phase)));
        }
    }

    /// Keeps the total of a phase for the next, if all its slots have been filled. Returns whether they have.
    fn total_up<G: Grid>(&mut self, phase: u32, blocks: u32) -> bool {
        let lanes = G::plane_lanes();
        let (own, is_filled) = self.gather(phase, blocks, G::lane() % lanes, lanes);
        let is_whole = plane_all(is_filled);
        if is_whole {
            self.keep::<G>(&own.of_plane::<G, Op>(), comptime!(self.planes).runtime());
            self.flags[comptime!(self.planes + 1)] = phase + 1;
        }
        is_whole
    }

    /// Each half of the slots has an earlier job's marks until it has been used once.
    #[allow(dead_code, reason = "the barrier calls its expansion")]
    fn total_early<G: Grid>(&mut self, at: &Step) {
        if self.is_own_plane::<G>() && at.phase >= 2 {
            // A load of slots that are still being stored slows both. Two trips to memory let most stores land.
            let idle = at.block as usize % IDLE_LINES * LINE + G::lane() % LINE;
            let seen = self.words[idle].fetch_add(self.words[idle].fetch_add(1u32));
            let mut looks = u32::cast_from(plane_any(seen == 0));
            while looks < EARLY_LOOKS {
                looks = select(
                    self.total_up::<G>(at.phase, at.blocks),
                    EARLY_LOOKS,
                    looks + 1,
                );
            }
        }
    }

    #[allow(unused_variables, clippy::extra_unused_type_parameters)]
    fn total_in_barrier<G: Grid>(&self, at: &Step) {
        intrinsic!(|scope| {
            let (mut this, at) = (self.clone_unchecked(), at.clone_unchecked());
            while_waiting(scope, move |scope| {
                this.__expand_total_early_method::<G>(scope, &at)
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

/// Where the slots of a phase have this part of their values.
#[cube]
fn place<T: Numeric>(phase: u32, blocks: u32, #[comptime] part: usize) -> usize {
    let line = (phase % 2) as usize * comptime!(words(size_of::<T>())) + part;
    (IDLE_LINES + line * (blocks as usize).div_ceil(LINE)) * LINE
}

#[cube]
fn mark(phase: u32) -> u32 {
    phase / 2 % 2 * FREE_MARK
}

impl<T: Numeric, Op: Operator> Supplied for Reduction<T, Op> {
    type Args = Box<[Atomic<u32>]>;
    type Host<'a> = ();

    const NEEDS_ALL_BLOCKS: bool = true;

    fn bind((): &(), bind: &mut Binder) -> BufferArg {
        let shape = bind.shape();
        bind.require(shape.check_full_barrier("a reduction"));
        let lines = 2 * words(size_of::<u64>()) * (shape.blocks as usize).div_ceil(LINE);
        bind.scratch::<u32>((IDLE_LINES + lines) * LINE)
    }
}

#[cube]
#[allow(clippy::borrowed_box, reason = "it is the trait's type")]
impl<T: Numeric, Op: Operator> Resident for Reduction<T, Op> {
    fn declare<G: Grid>(words: &Box<[Atomic<u32>]>, #[comptime] nth: usize) -> Reduction<T, Op> {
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

    fn save<G: Grid>(_this: &Reduction<T, Op>, _words: &mut Box<[Atomic<u32>]>, _at: &Step) {}

    fn open<G: Grid>(this: &mut Reduction<T, Op>, at: &Step) {
        if comptime!(this.planes > 0) {
            if this.is_own_plane::<G>() && this.flags[comptime!(this.planes + 1)] != at.phase {
                this.total_up::<G>(at.phase - 1, at.blocks);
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
            let (own, _is_filled) = this.gather(at.phase - 1, blocks, G::lane(), lanes);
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
            this.total_in_barrier::<G>(&*at);
        }
    }
}
