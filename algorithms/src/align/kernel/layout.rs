//! What a kernel is compiled for.

/// The rows whose moves fill a word of the trace.
pub(crate) const TRACED_ROWS: usize = 8;
/// The most rows of a seat, which is what a key has room for.
pub(crate) const MOST_ROWS: usize = 16;

/// How lanes form crews, and how a strip is divided among their seats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) lanes: usize,
    /// The lanes of a crew: a plane, or the whole block.
    pub(crate) members: usize,
    /// The seats of a lane. The CPU has one in each element of a vector.
    pub(crate) width: usize,
    /// The rows of a seat.
    pub(crate) rows: usize,
    /// Room for the scores of all pairs of letters. Without any, letters are compared.
    pub(crate) table_len: usize,
    /// How often the table is held. With a copy for each member, no two share a bank.
    pub(crate) copies: usize,
    pub(crate) traces: bool,
}

impl Layout {
    pub(crate) fn crews(self) -> usize {
        self.lanes / self.members
    }

    /// The seats of a crew, and so the columns of a turn.
    pub(crate) fn seats(self) -> usize {
        self.members * self.width
    }

    pub(crate) fn strip_rows(self) -> usize {
        self.seats() * self.rows
    }

    pub(crate) fn local_words(self) -> usize {
        self.table_len * self.copies + self.crews() * self.window_words()
    }

    /// Three words for each column of two turns.
    pub(super) fn window_words(self) -> usize {
        6 * self.seats()
    }

    /// What a lane keeps between phases: its crew's place, and for each seat three words of each
    /// row, three of its own and three of the window.
    pub(crate) fn saved_words(self) -> usize {
        3 + self.width * (3 * self.rows + 6)
    }
}
