//! What a kernel is compiled for.

/// The rows whose moves fill a word of the trace.
pub(crate) const TRACED_ROWS: usize = 8;
/// The most rows of a segment, which is what a key has room for.
pub(crate) const MOST_ROWS: usize = 16;

/// How lanes form groups, and how a strip is divided among their segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) lanes: usize,
    /// The lanes of a group: a plane, or the whole block.
    pub(crate) group_lanes: usize,
    /// The segments of a lane. The CPU has one in each element of a vector.
    pub(crate) width: usize,
    /// The rows of a segment.
    pub(crate) rows: usize,
    /// Room for the scores of all pairs of letters. Without any, letters are compared.
    pub(crate) table_len: usize,
    /// How often the table is held. With a copy for each lane of a group, no two share a bank.
    pub(crate) copies: usize,
    pub(crate) traces: bool,
    /// Whether the best cell must be in the last row or the last column.
    pub(crate) ends_at_rim: bool,
    /// Whether the loops that set up, load and save a segment's rows unroll.
    pub(crate) unrolls: bool,
}

impl Layout {
    pub(crate) fn groups(self) -> usize {
        self.lanes / self.group_lanes
    }

    /// The segments of a group, and so the columns of a turn.
    pub(crate) fn segments(self) -> usize {
        self.group_lanes * self.width
    }

    pub(crate) fn strip_rows(self) -> usize {
        self.segments() * self.rows
    }

    pub(crate) fn local_words(self) -> usize {
        self.table_len * self.copies + self.groups() * self.window_words()
    }

    /// Three words for each column of two turns.
    pub(super) fn window_words(self) -> usize {
        6 * self.segments()
    }

    /// What a lane keeps between phases: its group's place, and for each segment three words of each
    /// row, three of its own and three of the window.
    pub(crate) fn saved_words(self) -> usize {
        3 + self.width * (3 * self.rows + 6)
    }
}
