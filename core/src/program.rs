//! An algorithm as phases of blocks.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::argument::double::Halves;
use crate::checking::verify::least_blocks;
use crate::run::inspection::note_vote;
use crate::{Backend, Binder, Bounds, Error, Grid, Result};
use cubecl::prelude::*;

/// The elements that [`Shape::covering`] gives a block at least, and its most lanes.
const BLOCK_ELEMENTS: u32 = 256;
/// The most elements that it gives a lane where the driver limits loops.
const LANE_ELEMENTS: u64 = 1024;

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

    pub(crate) fn new(block: u32, blocks: u32, phase: u32) -> Step {
        Step {
            block,
            blocks,
            phase,
            has_voted: false,
        }
    }

    /// This lane's first element, the end of its block's, and the distance between the lane's.
    fn portion<G: Grid>(&self, len: usize) -> (usize, usize, usize) {
        let (block, blocks, lanes) = (self.block as usize, self.blocks as usize, G::lanes());
        let (each, rest) = (len / blocks, len % blocks);
        let start = block * each + min(block, rest);
        (
            start + G::lane(),
            start + each + usize::cast_from(block < rest),
            lanes.runtime(),
        )
    }
}

impl Step {
    /// This lane's part of the indices below `len`, for a `for` loop. Each block has a range of them,
    /// and its lanes take turns. They are the same in every phase.
    pub fn share<G: Grid>(&self, len: usize) -> impl Iterator<Item = usize> + use<G> {
        let (start, end, stride) = self.portion::<G>(len);
        range_stepped(start, end, stride)
    }
}

// `#[cube]` cannot return a range.
impl StepExpand {
    #[doc(hidden)]
    pub fn __expand_share_method<G: Grid>(
        &self,
        scope: &Scope,
        len: NativeExpand<usize>,
    ) -> SteppedRangeExpand<usize> {
        let (start, end, stride) = self.__expand_portion_method::<G>(scope, len);
        range_stepped::expand(scope, start, end, stride)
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

    /// Its blocks and phases.
    fn shape(&self) -> Shape;

    /// The arguments of one launch. Every buffer goes through `bind`.
    fn args(&self, bind: &mut Binder) -> ArgsOf<<Self::Program as Program>::Args>;
}

/// What the host passes for the device-side arguments `A`: for a struct `Args` that derives
/// `CubeLaunch`, its `ArgsLaunch`.
pub type ArgsOf<A> = <A as LaunchArg>::RuntimeArg;

/// The blocks and phases of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// How many blocks there are. They need not fit on the device together.
    pub blocks: u32,
    /// The lanes in a block: at most [`Limits::max_lanes`](crate::Limits::max_lanes), so one on
    /// the CPU.
    pub lanes: u32,
    /// The number of phases, or the limit on it if the blocks decide when to end.
    pub phases: u32,
    /// What a phase needs from the one before.
    pub coupling: Coupling,
    /// Roughly how many elements all blocks together update in a phase. It keeps a launch to about
    /// a tenth of a second.
    pub work: u64,
    /// How many blocks the plan expects to share a multiprocessor. Where the compiler can be told, it
    /// then keeps to the registers that leave room for so many, up to 1,024 lanes in all.
    pub at_once: Option<u32>,
    /// The blocks that [`covering`](Self::covering) chose, if it made this shape.
    covering_blocks: Option<u32>,
}

impl Shape {
    /// Phases that each need all of the one before, and update an element for each lane.
    pub fn new(blocks: u32, lanes: u32, phases: u32) -> Self {
        Self {
            blocks,
            lanes,
            phases,
            coupling: Coupling::All,
            work: u64::from(blocks) * u64::from(lanes),
            at_once: None,
            covering_blocks: None,
        }
    }

    /// Blocks and lanes that suit the device, for phases that each [`share`](Step::share) so many elements.
    pub fn covering(backend: &impl Backend, elements: usize, phases: u32) -> Self {
        let (limits, elements) = (&backend.info().limits, elements as u64);
        let lanes = limits.max_lanes.min(BLOCK_ELEMENTS);
        let useful = elements
            .div_ceil(BLOCK_ELEMENTS.into())
            .clamp(1, limits.multiprocessors.into());
        let needed = limits
            .loop_turns
            .map_or(0, |_| elements / (u64::from(lanes) * LANE_ELEMENTS));
        let blocks = useful
            .max(needed)
            .try_into()
            .unwrap_or(u32::MAX)
            .max(least_blocks());
        Self {
            covering_blocks: Some(blocks),
            ..Self::new(blocks, lanes, phases).with_work(elements)
        }
    }

    /// Whether its author has left the number of blocks to gridstep.
    pub(crate) fn is_covering(&self) -> bool {
        self.covering_blocks == Some(self.blocks)
    }

    /// Sets [`coupling`](Self::coupling).
    pub fn with_coupling(self, coupling: Coupling) -> Self {
        Self { coupling, ..self }
    }

    /// Sets [`work`](Self::work).
    pub fn with_work(self, work: u64) -> Self {
        Self { work, ..self }
    }

    /// Sets [`at_once`](Self::at_once).
    pub fn with_at_once(self, at_once: u32) -> Self {
        Self {
            at_once: Some(at_once),
            ..self
        }
    }

    pub(crate) fn check_full_barrier(&self, what: &'static str) -> Result<()> {
        match self.coupling {
            Coupling::Left { .. } => Err(Error::NarrowCoupling { what }),
            _ => Ok(()),
        }
    }
}

/// What a phase needs from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Coupling {
    /// Every block's writes. For a [`program`](macro@crate::program) that can call [`Step::go_on`], this means
    /// [`Vote`](Self::Vote).
    All,
    /// Every block's writes, and some lane's call of [`Step::go_on`]. Without one, the run ends.
    Vote,
    /// As [`Vote`](Self::Vote), for blocks that all reach the same decision by themselves. That saves
    /// counting the votes, and the barrier after the last phase. Blocks that disagree may stall the run.
    Consensus,
    /// The writes of the block one below. The driver may then let blocks drift apart.
    Left {
        /// How many phases a block may get ahead of the one above. Messages that are read in the
        /// phase after they are written need `lead + 2` slots.
        lead: u32,
    },
}
