//! The levels of the recursion. The host and the device work them out by the same code.

use gridstep_core::prelude::*;

/// The tiles of one level.
#[derive(CubeType, CubeTypeMut, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Level {
    /// The binary logarithms of the slots that a system has in a tile, and of the rows under a slot.
    pub(crate) width_log: usize,
    pub(crate) rows_log: usize,
    /// The slots and the tiles that the longest system has.
    pub(crate) chunks: usize,
    pub(crate) parts: usize,
    /// The tiles that it takes to hold a part of every system.
    pub(crate) groups: usize,
    /// What the levels below have: tiles, links of each system, and slots of each.
    pub(crate) tiles_below: usize,
    pub(crate) links_below: usize,
    pub(crate) chunks_below: usize,
}

#[cube]
impl Level {
    /// The level of the rows. Its tiles have `2^slots_log` slots.
    pub(crate) fn lowest(
        systems: usize,
        rows: usize,
        slots_log: usize,
        width_log: usize,
        rows_log: usize,
    ) -> Level {
        let chunks = shifted_up(rows, rows_log);
        Level {
            width_log,
            rows_log,
            chunks,
            parts: shifted_up(chunks, width_log),
            groups: shifted_up(systems, slots_log - width_log),
            tiles_below: 0usize,
            links_below: 0usize,
            chunks_below: 0usize,
        }
    }

    /// The level whose slots are this one's tiles.
    pub(crate) fn above(&self, systems: usize, slots_log: usize) -> Level {
        let mut width_log = slots_log;
        if self.parts >> slots_log == 0 {
            width_log = 32 - u32::leading_zeros(self.parts as u32 - 1) as usize;
        }
        Level {
            width_log,
            rows_log: self.rows_log + self.width_log,
            chunks: self.parts,
            parts: shifted_up(self.parts, width_log),
            groups: shifted_up(systems, slots_log - width_log),
            tiles_below: self.tiles_below + self.tiles(),
            links_below: self.links_below + self.parts,
            chunks_below: self.chunks_below + self.chunks,
        }
    }

    pub(crate) fn tiles(&self) -> usize {
        self.groups * self.parts
    }
}

/// A count above zero, divided by `2^shift` and rounded up.
#[cube]
pub(super) fn shifted_up(count: usize, shift: usize) -> usize {
    ((count - 1) >> shift) + 1
}
