//! The two factors of a min-plus product, in local memory.

use super::matrices::{Matrices, Number, Packet, Place};
use super::tile::Tile;
use gridstep_core::prelude::*;

/// Each pivot has a *slot* in both.
#[derive(CubeType)]
pub(super) struct Operands {
    /// The distances from the tile's rows to the pivots.
    left: Box<[Number]>,
    /// Those from the pivots to its columns.
    right: Box<[Packet]>,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl Operands {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> Operands {
        Operands {
            right: G::local::<Packet>(comptime!(tile.depth * tile.row_packets())),
            left: G::local::<Number>(comptime!(tile.left_len())),
            tile,
        }
    }

    pub(super) fn left(&self, slot: usize, row: usize) -> Number {
        self.left[self.left_index(slot, row)]
    }

    pub(super) fn set_left(&mut self, slot: usize, row: usize, value: Number) {
        let index = self.left_index(slot, row);
        self.left[index] = value;
    }

    pub(super) fn right(&self, slot: usize, packet: usize) -> Packet {
        self.right[slot * comptime!(self.tile.row_packets()) + packet]
    }

    pub(super) fn set_right(&mut self, slot: usize, packet: usize, value: Packet) {
        self.right[slot * comptime!(self.tile.row_packets()) + packet] = value;
    }

    /// Fills all slots for the tile at `place`, from this pivot on.
    pub(super) fn load<G: Grid>(&mut self, matrices: &Matrices, place: &Place, pivot: u32) {
        let tile = comptime!(self.tile);
        let (burst, row_packets) = comptime!((tile.burst(), tile.row_packets()));
        G::block_sync();
        #[unroll(tile.unrolls)]
        for turn in 0..comptime!(tile.depth * row_packets / tile.lanes) {
            let nth = turn * tile.lanes + G::lane();
            let row = nth / burst % tile.side;
            let slot = (nth / comptime!(burst * tile.side) * burst + nth % burst) * tile.width;
            let left = matrices.read(place.start, place.row + row as u32, pivot + slot as u32);
            let (right_slot, packet) = (nth / row_packets, nth % row_packets);
            let column = place.column + (packet * tile.width) as u32;
            let right = matrices.read(place.start, pivot + right_slot as u32, column);
            #[unroll]
            for cell in 0..tile.width {
                self.set_left(slot + cell, row, left.extract(cell));
            }
            self.set_right(right_slot, packet, right);
        }
        G::block_sync();
    }

    fn left_index(&self, slot: usize, row: usize) -> usize {
        let (by_row, by_slot) = comptime!(self.tile.left_strides());
        slot * by_slot + row * by_row
    }
}
