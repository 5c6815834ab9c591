//! A reduction over the grid, from one phase of a program to the next.

use super::{Operator, Sum, block_reduce, slots};
use crate::fault::{self, UNREADY_TOTAL};
use crate::{Binder, Grid, Step};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// Combines values from all lanes of all blocks by `Op`: a parameter of a [`program`](macro@crate::program).
///
/// Lanes [`add`](Self::add) to it in one phase, and read the [`total`](Self::total) in the next. Any lane may
/// call either, any number of times. The values have 32 or 64 bits, and the runner supplies the memory.
#[derive(CubeType)]
pub struct Reduction<T: Numeric, Op: Operator = Sum> {
    words: Box<[u32]>,
    phase: u32,
    earlier: Partial<T>,
    own: Partial<T>,
    #[cube(comptime)]
    operator: PhantomData<Op>,
}

/// Some values combined, or none.
#[derive(CubeType)]
struct Partial<T: Numeric> {
    value: T,
    is_some: bool,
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

    #[doc(hidden)]
    pub fn end<G: Grid>(&mut self, at: &Step) {
        let (of_block, half) = (self.own.of_block::<G, Op>(), at.phase % 2);
        slots::publish::<G, T>(&mut self.words, half, at.block, of_block.value);
        slots::stamp::<G>(&mut self.words, half, at, u32::cast_from(of_block.is_some));
    }
}

#[cube]
impl<T: Numeric> Partial<T> {
    fn none() -> Partial<T> {
        Partial::<T> {
            value: T::from_int(0),
            is_some: false,
        }
    }

    fn add<Op: Operator>(&mut self, value: T, counts: bool) {
        let combined = select(self.is_some, Op::combine::<T>(self.value, value), value);
        self.value = select(counts, combined, self.value);
        self.is_some = self.is_some || counts;
    }

    /// Those of all lanes. An operator need not have an identity, so a lane with none borrows a value.
    fn of_block<G: Grid, Op: Operator>(&self) -> Partial<T> {
        let (mut flag, mut member) = (G::local::<u32>(1usize), G::local::<T>(1usize));
        G::block_sync();
        if G::lane() == 0 {
            flag[0] = 0u32;
        }
        G::block_sync();
        if self.is_some {
            flag[0] = 1u32;
            member[0] = self.value;
        }
        G::block_sync();
        let (is_some, mut value) = (flag[0] != 0, T::from_int(0));
        if is_some {
            let own = select(self.is_some, self.value, Op::neutral::<T>(member[0]));
            value = block_reduce::<G, T, Op>(own);
        }
        Partial::<T> { value, is_some }
    }
}

pub fn bind_reduction(bind: &mut Binder) -> BufferArg {
    let shape = bind.shape();
    bind.require(shape.check_full_barrier("a reduction"));
    bind.scratch::<u32>(slots::words(shape.blocks))
}

/// Every block stamps its slot in every phase, so nothing that an earlier job left is read.
#[cube]
pub fn begin_reduction<G: Grid, T: Numeric, Op: Operator>(
    words: &mut [u32],
    at: &Step,
) -> Reduction<T, Op> {
    let (lanes, half) = (G::lanes(), (at.phase + 1) % 2);
    let mut earlier = Partial::<T>::none();
    let blocks = select(at.phase > 0, at.blocks, 0u32);
    for block in range_stepped(G::lane(), blocks as usize, lanes) {
        let counts = slots::stamp_of(&*words, half, block, at) != 0;
        earlier.add::<Op>(slots::read::<T>(&*words, half, block), counts);
    }
    Reduction::<T, Op> {
        // SAFETY: a kernel's arguments live as long as the kernel, and only this reduction uses these.
        words: unsafe { words.as_boxed_unchecked() },
        phase: at.phase,
        earlier: earlier.of_block::<G, Op>(),
        own: Partial::<T>::none(),
        operator: PhantomData,
    }
}
