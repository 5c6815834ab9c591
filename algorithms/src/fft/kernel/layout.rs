//! What a kernel is compiled for.

/// A tile is padded by one point in so many, which spreads a butterfly's results over the banks.
pub(crate) const BANK_POINTS: usize = 16;
/// The powers of two come first.
pub(crate) const RADICES: [usize; 9] = [16, 8, 4, 2, 3, 5, 7, 11, 13];
pub(crate) const EVEN_RADICES: usize = 4;
/// Those of round numbers and of padded lengths.
pub(crate) const COMMON_RADICES: usize = 6;
/// A kernel has these only if its length does, since each takes about as long to compile as all the others.
pub(crate) const LARGE_RADICES: [usize; 5] = [17, 19, 23, 29, 31];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) lanes: usize,
    /// The columns in a packet. The CPU has one in each element of a vector.
    pub(crate) width: usize,
    /// The points of a tile, in packets.
    pub(crate) tile: usize,
    /// How many of [`RADICES`] it has. The odd ones take longer to compile than all the rest.
    pub(crate) radices: usize,
    /// Which of [`LARGE_RADICES`] it has.
    pub(crate) large_radices: [bool; LARGE_RADICES.len()],
    /// Whether passes may add zeros to an axis or cut it.
    pub(crate) resizes: bool,
    pub(crate) unrolls: bool,
    /// The numbers in a point of the input and of the output: one or two.
    pub(crate) parts: [usize; 2],
}

impl Layout {
    pub(crate) fn all_radices(self) -> Vec<usize> {
        let large = LARGE_RADICES.into_iter().zip(self.large_radices);
        let large = large.filter_map(|(radix, has)| has.then_some(radix));
        RADICES
            .into_iter()
            .take(self.radices)
            .chain(large)
            .collect()
    }

    /// Whether all passes have a power of two for their length.
    pub(crate) fn is_even(self) -> bool {
        self.radices <= EVEN_RADICES && !self.large_radices.contains(&true)
    }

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
