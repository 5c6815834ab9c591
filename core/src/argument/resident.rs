//! Parameters of a program that live from phase to phase: the traits of a building block.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::ArgsOf;
use crate::prelude::*;

/// The host's side of a [`Resident`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be `#[resident]`",
    note = "use a type of `gridstep::blocks`, or `#[state]` for a number or an array"
)]
pub trait Supplied {
    /// Its part of the kernel's arguments.
    type Args: LaunchArg;
    /// What the job holds for it.
    type Host<'a>;

    /// Whether it needs all blocks to be in the same phase.
    const NEEDS_ALL_BLOCKS: bool = false;
    /// Whether it may call [`Step::go_on`].
    const MAY_VOTE: bool = false;

    /// Its part of one launch. Every buffer goes through `bind`.
    fn bind(host: &Self::Host<'_>, bind: &mut Binder) -> ArgsOf<Self::Args>;

    /// A buffer that the runner fills with zeros before the first phase.
    fn zeroed(_host: &Self::Host<'_>) -> Option<DeviceBuffer<u32>> {
        None
    }
}

/// What a `#[resident]` parameter of a [`program`](macro@crate::program) does around the program's own code.
///
/// All lanes of a block call each stage together. A phase is `open`, `begin`, the program, `end` and `close`, with
/// a sync of the block after `open`, the program and `end`. All parameters share those syncs. `load` and `save`
/// keep the rules of a [`Program`](crate::Program).
#[cube]
pub trait Resident: Supplied + CubeType + Sized {
    /// Declares its memory. It is the program's `nth` such parameter, which lets each give its serial work to
    /// another plane.
    fn declare<G: Grid>(args: &Self::Args, #[comptime] nth: usize) -> Self;

    /// Fills its memory as it is before `at.phase`.
    fn load<G: Grid>(this: &mut Self, at: &Step);

    /// Reads what the phase before has left in buffers.
    fn open<G: Grid>(this: &mut Self, at: &Step);

    /// Gives each lane what `open` has put in local memory.
    fn begin<G: Grid>(this: &mut Self, at: &Step);

    /// Starts to pass on what the program has done.
    fn end<G: Grid>(this: &mut Self, at: &Step);

    /// Finishes that.
    fn close<G: Grid>(this: &mut Self, at: &mut Step);

    /// Writes out its memory as it is after `at.phase`.
    fn save<G: Grid>(this: &Self, args: &mut Self::Args, at: &Step);
}

#[program]
pub(crate) fn clear<G: Grid>(words: &mut [u32], at: &Step) {
    for word in at.share::<G>(words.len()) {
        words[word] = 0u32;
    }
}
