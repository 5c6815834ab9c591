//! Device code. Each file holds a program, and the job that binds its buffers.
//!
//! A cell `j` of the row holds the best value within capacity `j`, and an item turns it into
//! `max(row[j], row[j - weight] + profit)`. A decision bit records whether the second was greater.

pub(crate) mod pipeline;
pub(crate) mod small;
pub(crate) mod split;
pub(crate) mod sweep;

use gridstep_core::prelude::*;
use gridstep_core::{Bounds, Pod};

/// The type of a cell: `u32` or `u64`.
pub(crate) trait Value:
    Int + CubeElement + LaunchArg<RuntimeArg = Self> + Pod + Into<u64>
{
    /// The low bits of `value`. A sum that is too large belongs to no cell within the capacity.
    fn truncate(value: u64) -> Self;
}

impl Value for u32 {
    fn truncate(value: u64) -> Self {
        value as u32
    }
}

impl Value for u64 {
    fn truncate(value: u64) -> Self {
        value
    }
}

// SAFETY: every index follows from the plan, which also sizes the buffers, and from weights that
// only this module uploads. The traces follow decision bits too, and so stay checked.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

/// Items that a trace decides in a phase: few enough for a driver that limits loops.
const TRACE_ITEMS: usize = 2048;

/// Where a trace has come to: a capacity. It passes from stage to stage through one word.
#[derive(CubeType)]
pub(crate) struct Cursor {
    cell: u32,
}
