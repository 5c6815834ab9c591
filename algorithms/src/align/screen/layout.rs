//! What a screening kernel is compiled for.

/// The cells of the CPU's vectors.
pub(super) const VECTOR_CELLS: usize = 32;
/// The columns for which the CPU holds the gains.
pub(super) const TILE_COLUMNS: usize = 16;
/// The words of one load from local memory.
pub(super) const QUAD: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) lanes: usize,
    /// Those of a strip. On a GPU, a group has a lane for each.
    pub(crate) segments: usize,
    /// Those of a segment.
    pub(crate) rows: usize,
    /// The side of the table of gains: the letters, and one for padding.
    pub(crate) codes: usize,
    pub(crate) has_16_bits: bool,
    /// Whether a gain is below zero, so that adding it could carry from one half of a word to the other.
    pub(crate) has_losses: bool,
    pub(crate) is_cpu: bool,
}

impl Layout {
    /// Whether two cells share a word.
    pub(super) fn packs(self) -> bool {
        self.has_16_bits && !self.is_cpu
    }

    /// The streams of a group.
    pub(super) fn cells(self) -> usize {
        match self.is_cpu {
            true => VECTOR_CELLS,
            false => 1 + usize::from(self.packs()),
        }
    }

    pub(super) fn groups(self) -> usize {
        self.lanes.div_ceil(self.segments)
    }

    pub(super) fn streams_in_a_block(self) -> usize {
        self.groups() * self.cells()
    }

    /// Streams are swept for a multiple of this.
    pub(super) fn turn_columns(self) -> usize {
        match self.is_cpu {
            true => TILE_COLUMNS,
            false => self.segments,
        }
    }

    /// The elements of a block's edges in one column, of which each has a cell or, if they are packed, two.
    pub(crate) fn edge_elements(self) -> usize {
        2 * self.streams_in_a_block() / (1 + usize::from(self.packs()))
    }

    /// The loads that give a lane of a GPU the gains of its rows with one letter.
    pub(super) fn quads(self) -> usize {
        self.rows / (QUAD * self.cells())
    }

    /// A GPU's profile and windows.
    pub(super) fn local_bytes(self) -> usize {
        (self.codes * self.quads() * self.segments + 2 * self.lanes) * QUAD * size_of::<u32>()
    }

    /// Added to a cell, it makes that negative, and so less than every score.
    pub(super) fn clearing(self) -> i64 {
        if self.has_16_bits { -1 << 15 } else { -1 << 30 }
    }
}
