//! How a tile is divided among lanes, and how its operands lie in local memory.

/// Neighbouring rows of a patch. A GPU reads their left operands with one load.
pub(super) const ROW_RUN: usize = 4;

/// A square of a matrix. It is cut into *patches*, each of which fits a lane's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) side: usize,
    /// The pivots whose operands are in local memory at a time.
    pub(crate) depth: usize,
    /// The rows of a patch, and the packets in each.
    pub(crate) rows: usize,
    pub(crate) packets: usize,
    /// The numbers in a packet, which is one SIMD vector.
    pub(crate) width: usize,
    /// The numbers that are read from a matrix at once: a packet, or one.
    pub(crate) stored_width: usize,
    pub(crate) lanes: usize,
    /// As in the policy.
    pub(crate) unrolls: bool,
    pub(crate) transposes: bool,
    /// Whether sums that cannot be negative are compared as integers, two at a time.
    pub(crate) compares_bits: bool,
}

impl Tile {
    pub(crate) fn local_numbers(self) -> usize {
        self.left_len() + self.depth * self.side + 4 * usize::from(self.compares_bits)
    }

    /// The packets in a row.
    pub(super) fn row_packets(self) -> usize {
        self.side / self.width
    }

    pub(super) fn patch_packets(self) -> usize {
        self.rows * self.packets
    }

    pub(super) fn patches_across(self) -> usize {
        self.row_packets() / self.packets
    }

    /// The patches of a lane.
    pub(super) fn turns(self) -> usize {
        self.side / self.rows * self.patches_across() / self.lanes
    }

    /// How far a row of a patch is from its first. Runs are spread, so that neighbouring lanes read
    /// neighbouring operands.
    pub(super) fn row_offset(self, row: usize) -> usize {
        row / ROW_RUN * (self.side / self.rows * ROW_RUN) + row % ROW_RUN
    }

    /// The same for a packet, in packets.
    pub(super) fn packet_offset(self, packet: usize) -> usize {
        packet * self.patches_across()
    }

    /// The steps between left operands, by row and by pivot. Transposed ones are padded, so that the
    /// lanes that store them hit different banks.
    pub(super) fn left_strides(self) -> (usize, usize) {
        match self.transposes {
            false => (self.depth, 1),
            true => (1, self.side + ROW_RUN),
        }
    }

    pub(super) fn left_len(self) -> usize {
        self.depth * (self.side + ROW_RUN)
    }

    /// The packets of a row of left operands that are loaded together.
    pub(super) fn burst(self) -> usize {
        match self.transposes {
            false => self.depth / self.width,
            true => 2,
        }
    }
}
