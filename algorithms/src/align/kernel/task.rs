//! The unit of a group's work.

use bytemuck::{Pod, Zeroable};
use gridstep_core::prelude::*;

pub(crate) const NO_TASK: u32 = u32::MAX;

// The flags.
/// Letters are read towards the start of their sequences.
pub(crate) const BACKWARDS: u32 = 1;
/// A gap down the left border has been opened already.
pub(crate) const GAP_CONTINUES: u32 = 2;
/// The last row is wanted, by another task or by the host.
pub(crate) const KEEPS_EDGE: u32 = 4;

const WORDS: usize = size_of::<Task>() / size_of::<u32>();

/// Strips of one rectangle, which a group sweeps from top to bottom.
///
/// The query's first letter is in row 1. Strips end with the rectangle, so the first starts with
/// rows of padding, which score nothing.
#[derive(CubeType, Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Task {
    /// The positions of the rectangle's first letters.
    pub(crate) query: u32,
    pub(crate) target: u32,
    pub(crate) columns: u32,
    pub(crate) first_row: i32,
    pub(crate) last_row: i32,
    /// Where a strip leaves its last row for the next, in columns.
    pub(crate) edge: u32,
    /// Where the moves go, if they are traced.
    pub(crate) trace: u32,
    pub(crate) flags: u32,
    /// The group's next task.
    pub(crate) next: u32,
}

#[cube]
impl Task {
    pub(super) fn read(words: &[u32], task: u32) -> Task {
        let at = task as usize * WORDS;
        Task {
            query: words[at],
            target: words[at + 1],
            columns: words[at + 2],
            first_row: words[at + 3] as i32,
            last_row: words[at + 4] as i32,
            edge: words[at + 5],
            trace: words[at + 6],
            flags: words[at + 7],
            next: words[at + 8],
        }
    }

    pub(super) fn has(&self, #[comptime] flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The `nth` letter from `first`, of four in each word.
    pub(super) fn letter(&self, letters: &[u32], first: u32, nth: u32) -> u32 {
        let position = select(self.has(BACKWARDS), first - nth, first + nth);
        (letters[position as usize / 4] >> (position % 4 * 8)) & 0xff
    }
}
