//! What a kernel is compiled for.

/// A tile is padded by one point in so many, which spreads a butterfly's results over the banks.
pub(crate) const BANK_POINTS: usize = 16;
/// The powers of two come first.
pub(crate) const RADICES: [usize; 9] = [16, 8, 4, 2, 3, 5, 7, 11, 13];
pub(crate) const EVEN_RADICES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) lanes: usize,
    /// The columns in a packet. The CPU has one in each element of a vector.
    pub(crate) width: usize,
    /// The points of a tile, in packets.
    pub(crate) tile: usize,
    /// How many of [`RADICES`] it has. The odd ones take longer to compile than all the rest.
    pub(crate) radices: usize,
    pub(crate) unrolls: bool,
    /// The numbers in a point of the input and of the output: one or two.
    pub(crate) parts: [usize; 2],
}

impl Layout {
    /// Whether a tile is copied in before its stages, and out after them.
    pub(crate) fn copies(self) -> bool {
        self.lanes == 1
    }

    /// A tile with its padding.
    pub(crate) fn room(self) -> usize {
        self.tile + self.tile / BANK_POINTS + 8 * BANK_POINTS
    }

    /// Stages go from one tile to another and back.
    pub(crate) fn local_bytes(self, number_bytes: usize) -> usize {
        4 * self.room() * self.width * number_bytes + 4 * super::records::RECORD_WORDS
    }
}
