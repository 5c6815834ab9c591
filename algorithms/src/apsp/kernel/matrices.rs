//! The caller's matrices, as if their last vertices were repeated to the end of the last tile.
//!
//! A pivot that comes twice changes nothing, so reads need no branch.

use super::tile::Tile;
use gridstep_core::prelude::*;

define_scalar!(pub(crate) Number);
define_size!(pub(crate) Width);
define_size!(pub(crate) StoredWidth);

/// Neighbouring cells of a row.
pub(super) type Packet = Vector<Number, Width>;
type Stored = Vector<Number, StoredWidth>;

// The constants, which are in a buffer because WGSL cannot spell infinity.
pub(super) const UNREACHABLE: usize = 0;
/// The greatest magnitude of a weight.
pub(super) const HEAVIEST: usize = 1;
/// The weight of a missing edge.
pub(super) const FAR: usize = 2;
/// Only a path with a missing edge is this long.
pub(super) const BEYOND: usize = 3;

#[arguments]
pub(crate) struct Matrices {
    cells: &mut [Stored],
    pub(super) constants: &[Number],
    pub(super) vertices: u32,
    #[comptime]
    pub(super) tile: Tile,
}

/// A tile: the first cell of its matrix, and its own first row and column.
#[derive(CubeType)]
pub(super) struct Place {
    pub(super) start: u32,
    pub(super) row: u32,
    pub(super) column: u32,
}

#[cube]
impl Matrices {
    pub(super) fn read(&self, start: u32, row: u32, column: u32) -> Packet {
        let (width, stored_width) = comptime!((self.tile.width, self.tile.stored_width));
        let row = self.repeated(row);
        let mut packet = Packet::new(Number::from_int(0));
        #[unroll]
        for part in 0..comptime!(width / stored_width) {
            let own = min(column + part as u32, self.vertices - stored_width as u32);
            let stored = self.cells[self.index(start, row, own)];
            #[unroll]
            for cell in 0..stored_width {
                packet.insert(comptime!(part + cell), stored.extract(cell));
            }
        }
        packet
    }

    pub(super) fn write(&mut self, start: u32, row: u32, column: u32, packet: Packet) {
        let (width, stored_width) = comptime!((self.tile.width, self.tile.stored_width));
        let first = self.index(start, row, column);
        #[unroll]
        for part in 0..comptime!(width / stored_width) {
            if max(row, column + part as u32) < self.vertices {
                let mut stored = Stored::new(packet.extract(part));
                #[unroll]
                for cell in 1..stored_width {
                    stored.insert(cell, packet.extract(cell));
                }
                self.cells[first + part] = stored;
            }
        }
    }

    /// The vertex that this one stands for. Those of a row's last load repeat together.
    fn repeated(&self, vertex: u32) -> u32 {
        let together = comptime!(self.tile.stored_width as u32);
        min(vertex, self.vertices - together + vertex % together)
    }

    fn index(&self, start: u32, row: u32, column: u32) -> usize {
        (start + row * self.vertices + column) as usize / comptime!(self.tile.stored_width)
    }
}
