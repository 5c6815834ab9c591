//! The two factors of a min-plus product, in local memory.

use super::bits::single_bits;
use super::matrices::{Matrices, Number, Packet, Place};
use super::tile::Tile;
use gridstep_blocks::tile::lane_with;
use gridstep_core::collective::Counters;
use gridstep_core::prelude::*;

/// Each pivot has a *slot* in both.
#[derive(CubeType)]
pub(super) struct Operands {
    /// The distances from the tile's rows to the pivots.
    left: Box<[Number]>,
    /// Those from the pivots to its columns.
    right: Box<[Packet]>,
    /// One more than the first pivot of the last load that had a negative operand. What it holds before that can only cost time.
    last_negative: Counters,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl Operands {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> Operands {
        Operands {
            right: G::local::<Packet>(comptime!(tile.depth * tile.row_packets())),
            left: G::local::<Number>(comptime!(tile.left_len())),
            last_negative: Counters::new::<G>(1usize),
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
        let row_packets = comptime!(tile.row_packets());
        let turns = comptime!(tile.depth * row_packets / tile.lanes);
        // A GPU asks for all packets before it waits for the first.
        let loads = comptime!(if tile.unrolls { turns } else { 1 });
        let (mut lefts, mut rights) = (G::private::<Packet>(loads), G::private::<Packet>(loads));
        let mut signs = 0i32;
        let lane = lane_with::<G>(pivot);
        #[unroll(tile.unrolls)]
        for batch in 0..comptime!(turns / loads) {
            #[unroll]
            for load in 0..loads {
                let nth = (batch * loads + load) * tile.lanes + lane;
                let (slot, row) = self.left_packet(nth);
                lefts[load] =
                    matrices.read(place.start, place.row + row as u32, pivot + slot as u32);
                let column = place.column + (nth % row_packets * tile.width) as u32;
                rights[load] =
                    matrices.read(place.start, pivot + (nth / row_packets) as u32, column);
            }
            if batch == 0 {
                G::block_sync();
            }
            #[unroll]
            for load in 0..loads {
                let nth = (batch * loads + load) * tile.lanes + lane;
                let (slot, row) = self.left_packet(nth);
                #[unroll]
                for cell in 0..tile.width {
                    self.set_left(slot + cell, row, lefts[load].extract(cell));
                }
                self.set_right(nth / row_packets, nth % row_packets, rights[load]);
                if comptime!(tile.compares_bits) {
                    #[unroll]
                    for cell in 0..tile.width {
                        signs |= single_bits(lefts[load].extract(cell))
                            | single_bits(rights[load].extract(cell));
                    }
                }
            }
        }
        if signs < 0 {
            self.last_negative.set(0usize, pivot + 1);
        }
        G::block_sync();
    }

    /// For the load from this pivot on.
    pub(super) fn may_be_negative(&self, pivot: u32) -> bool {
        self.last_negative.get(0usize) == pivot + 1
    }

    /// The first slot and the row of the `nth` packet of left operands.
    fn left_packet(&self, nth: usize) -> (usize, usize) {
        let (tile, burst) = comptime!((self.tile, self.tile.burst()));
        let slot = (nth / comptime!(burst * tile.side) * burst + nth % burst) * tile.width;
        (slot, nth / burst % tile.side)
    }

    fn left_index(&self, slot: usize, row: usize) -> usize {
        let (by_row, by_slot) = comptime!(self.tile.left_strides());
        slot * by_slot + row * by_row
    }
}
