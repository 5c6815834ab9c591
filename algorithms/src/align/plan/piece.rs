//! A rectangle of cells for the device to sweep.

use crate::align::kernel::{BACKWARDS, GAP_CONTINUES, TRACED_ROWS};
use std::ops::Range;

/// What is wanted of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// The best cell of a local alignment.
    Best,
    /// The best cell of one that crosses the rectangle, and may start and end away from its corners.
    Rim {
        has_free_start: bool,
        has_free_end: bool,
    },
    /// The last row of a global one.
    Edge,
    /// All moves of a global one.
    Trace,
}

impl Goal {
    pub(crate) fn has_free_start(self) -> bool {
        matches!(
            self,
            Self::Best
                | Self::Rim {
                    has_free_start: true,
                    ..
                }
        )
    }
}

/// One that is swept has at least one row and one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    /// The positions of the letters that are read first.
    pub(crate) query: u32,
    pub(crate) target: u32,
    pub(crate) rows: u32,
    pub(crate) columns: u32,
    pub(crate) flags: u32,
}

impl Piece {
    pub(crate) fn new(query: Range<u32>, target: Range<u32>) -> Self {
        Self {
            query: query.start,
            target: target.start,
            rows: query.end - query.start,
            columns: target.end - target.start,
            flags: 0,
        }
    }

    pub(crate) fn backwards(query: Range<u32>, target: Range<u32>) -> Self {
        Self {
            query: query.end - 1,
            target: target.end - 1,
            flags: BACKWARDS,
            ..Self::new(query, target)
        }
    }

    pub(crate) fn continuing_a_gap(self, continues: bool) -> Self {
        Self {
            flags: self.flags | if continues { GAP_CONTINUES } else { 0 },
            ..self
        }
    }

    /// Its columns from `first` on, and at most `len` of them.
    pub(crate) fn window(self, first: u32, len: u32) -> Self {
        let is_backwards = self.flags & BACKWARDS != 0;
        let target = if is_backwards {
            self.target - first
        } else {
            self.target + first
        };
        Self {
            target,
            columns: len.min(self.columns - first),
            ..self
        }
    }

    pub(crate) fn cells(self) -> u64 {
        u64::from(self.rows) * u64::from(self.columns)
    }

    /// A global alignment has a row before the first letter.
    pub(crate) fn swept_rows(self, goal: Goal) -> usize {
        self.rows as usize + usize::from(!goal.has_free_start())
    }

    pub(crate) fn trace_words(self) -> usize {
        (self.rows as usize).div_ceil(TRACED_ROWS) * self.columns as usize
    }
}

pub(crate) fn total_cells(pieces: impl IntoIterator<Item = Piece>) -> u64 {
    (pieces.into_iter().map(Piece::cells)).fold(0, u64::saturating_add)
}
