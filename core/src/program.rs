//! An algorithm as phases of blocks.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::argument::double::Halves;
use crate::fault::{self, BROKEN_RULE};
use crate::run::inspection::note_vote;
use crate::{Binder, Bounds, DeviceBuffer, Grid, Rule, Shape};
#[cfg(doc)]
use crate::{Coupling, Error};
use cubecl::prelude::*;

/// The device side of an algorithm: what a block keeps, and what it does in a phase.
///
/// The same program runs in every [`Way`](crate::Way), if it keeps two rules.
///
/// - `load` and `save` touch only what the block owns. They may run around every step, or only at
///   the ends of a long window, and whatever `save` leaves out may be lost.
/// - Blocks talk in `step` alone, and never read what another writes in the same phase.
///
/// [`verify`](crate::verify) looks for breaches of both.
#[cube]
pub trait Program: Send + Sync + 'static {
    /// Buffers, scalars and compile-time sizes.
    type Args: LaunchArg;
    /// Registers and block-local memory.
    type State: CubeType;

    /// Declares the state.
    fn state<G: Grid>(args: &Self::Args) -> Self::State;

    /// Fills the state as it is before `at.phase`.
    fn load<G: Grid>(args: &Self::Args, state: &mut Self::State, at: &Step);

    /// Runs a phase of a block. All its lanes call it together.
    fn step<G: Grid>(args: &mut Self::Args, state: &mut Self::State, at: &mut Step);

    /// Writes out the state as it is after `at.phase`, for `load` or for the host.
    fn save<G: Grid>(args: &mut Self::Args, state: &Self::State, at: &Step);
}

/// A [`Program`] that keeps all its data in buffers, and so is only a step.
#[cube]
pub trait Stateless: Send + Sync + 'static {
    /// Buffers, scalars and compile-time sizes.
    type Args: LaunchArg;

    /// Runs a phase of a block. It may not read what another block writes in the same phase.
    fn step<G: Grid>(args: &mut Self::Args, at: &mut Step);
}

#[cube]
impl<S: Stateless> Program for S {
    type Args = <S as Stateless>::Args;
    type State = ();

    fn state<G: Grid>(_args: &Self::Args) {}
    fn load<G: Grid>(_args: &Self::Args, _state: &mut (), _at: &Step) {}
    fn save<G: Grid>(_args: &mut Self::Args, _state: &(), _at: &Step) {}

    fn step<G: Grid>(args: &mut Self::Args, _state: &mut (), at: &mut Step) {
        <S as Stateless>::step::<G>(args, at);
    }
}

/// Which block is running, and in which phase.
#[derive(CubeType)]
pub struct Step {
    /// This block, below `blocks`.
    pub block: u32,
    /// The number of blocks in the plan, however many run at once.
    pub blocks: u32,
    /// This phase, from 0.
    pub phase: u32,
    pub(crate) has_voted: bool,
    pub(crate) is_held_open: bool,
}

#[cube]
impl Step {
    /// Asks for another phase. A [`program`](macro@crate::program) that can make this call ends after the
    /// first phase in which no lane does.
    ///
    /// A [`Job`] of your own must ask for that with [`Coupling::Vote`], or with [`Coupling::Consensus`], where
    /// one lane of each block calls this. Otherwise the call fails the run with [`Error::IgnoredVote`].
    pub fn go_on(&mut self) {
        note_vote();
        self.has_voted = true;
    }

    /// A block in a phase.
    pub fn new(block: u32, blocks: u32, phase: u32) -> Step {
        Step {
            block,
            blocks,
            phase,
            has_voted: false,
            is_held_open: false,
        }
    }

    pub(crate) fn start_phase(&mut self, phase: u32) {
        self.phase = phase;
        self.has_voted = false;
        self.is_held_open = false;
    }

    /// Asks for another phase if the program ends by a vote, without making it one that does. It is for a
    /// building block that takes a phase for itself.
    pub fn hold_open(&mut self) {
        self.is_held_open = true;
    }

    /// Fails the run with [`Error::BrokenRule`]. The kernel carries on, so the caller must still keep in range.
    pub fn fail(&self, #[comptime] rule: Rule) {
        let hash = comptime!(rule.declare()).runtime();
        fault::report(BROKEN_RULE, 0u32, hash, self.phase, 0u32, 0u32);
    }

    /// The start and the end of this block's part of the indices below `len`. The parts are in the order of the
    /// blocks, and the first `len % blocks` of them are longer by one.
    pub fn block_range(&self, len: usize) -> (usize, usize) {
        let (block, blocks) = (self.block as usize, max(self.blocks as usize, 1usize));
        let (each, rest) = (len / blocks, len % blocks);
        let start = block * each + min(block, rest);
        (start, start + each + usize::cast_from(block < rest))
    }

    /// This phase as if there were no other block, so that its `share`s divide among the lanes of this one.
    pub fn alone(&self) -> Step {
        Step::new(0u32, 1u32, self.phase)
    }
}

// CubeCL passes arguments through `into`, which does not turn `&mut` into `&` as Rust would.
impl<'a> From<&'a mut StepExpand> for &'a StepExpand {
    fn from(at: &'a mut StepExpand) -> Self {
        at
    }
}

/// The host side of an algorithm: a [`Program`] with its data on the device.
pub trait Job {
    /// What runs.
    type Program: Program;

    /// Whether the program's indices into buffers are checked.
    const BOUNDS: Bounds = Bounds::CHECKED;

    /// Whether the compiler has matched its buffers with the program's, so that a launch need not.
    #[doc(hidden)]
    const IS_TYPED: bool = false;

    /// Whether the runner looks for a call of [`Step::go_on`], so that the shape need not name the vote.
    #[doc(hidden)]
    const MAY_VOTE: bool = false;

    /// The double buffers among its arguments.
    #[doc(hidden)]
    fn double_buffers(&self) -> Vec<Halves> {
        Vec::new()
    }

    /// The buffers that are filled with zeros before its first phase.
    #[doc(hidden)]
    fn zeroed_buffers(&self) -> Vec<DeviceBuffer<u32>> {
        Vec::new()
    }

    /// Its blocks and phases.
    fn shape(&self) -> Shape;

    /// The arguments of one launch. Every buffer goes through `bind`.
    fn args(&self, bind: &mut Binder) -> ArgsOf<<Self::Program as Program>::Args>;
}

/// What the host passes for the device-side arguments `A`: for a struct `Args` that derives
/// `CubeLaunch`, its `ArgsLaunch`.
pub type ArgsOf<A> = <A as LaunchArg>::RuntimeArg;
