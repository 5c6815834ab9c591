//! A lane's patches of a tile.

use super::NO_FAULT;
use super::bits::{chosen, is_same, is_within, single_bits};
use super::matrices::{BEYOND, FAR, HEAVIEST, Matrices, Number, Packet, Place, UNREACHABLE};
use super::operands::Operands;
use super::tile::{ROW_RUN, Tile};
use gridstep_blocks::tile::lane_with;
use gridstep_core::prelude::*;

/// The pivots in one turn of the inner loop. All of them would overflow a GPU's cache of instructions.
const UNROLLED_PIVOTS: usize = 8;

#[derive(CubeType)]
pub(super) struct Cells {
    packets: Box<[Packet]>,
    /// The patch that is being relaxed, which the CPU too keeps in registers.
    patch: Box<[Packet]>,
    lane: usize,
    #[cube(comptime)]
    tile: Tile,
    #[cube(comptime)]
    is_cpu: bool,
}

#[cube]
impl Cells {
    pub(super) fn load<G: Grid>(matrices: &Matrices, place: &Place) -> Cells {
        let tile = comptime!(matrices.tile);
        let patch = comptime!(tile.patch_packets());
        let mut cells = Cells {
            packets: G::private::<Packet>(comptime!(tile.turns() * patch)),
            patch: G::private::<Packet>(patch),
            lane: lane_with::<G>(place.row),
            tile,
            is_cpu: G::is_cpu(),
        };
        #[unroll(tile.unrolls)]
        for turn in 0..comptime!(tile.turns()) {
            #[unroll]
            for nth in 0..patch {
                let (row, column) = cells.cell(place, turn, nth);
                cells.packets[turn * patch + nth] = matrices.read(place.start, row, column);
            }
        }
        cells
    }

    pub(super) fn store<G: Grid>(&mut self, matrices: &mut Matrices, place: &Place) {
        self.lane = lane_with::<G>(place.column);
        let (tile, patch) = comptime!((self.tile, self.tile.patch_packets()));
        #[unroll(tile.unrolls)]
        for turn in 0..comptime!(tile.turns()) {
            #[unroll]
            for nth in 0..patch {
                let (row, column) = self.cell(place, turn, nth);
                matrices.write(place.start, row, column, self.packets[turn * patch + nth]);
            }
        }
    }

    /// Turns the caller's weights into the kernel's. Returns the first cell that is no valid weight, if any.
    pub(super) fn encode(&mut self, matrices: &Matrices, place: &Place) -> u32 {
        let (tile, patch) = comptime!((self.tile, self.tile.patch_packets()));
        let (unreachable, far) = (matrices.constants[UNREACHABLE], matrices.constants[FAR]);
        let (heaviest, zero) = (matrices.constants[HEAVIEST], Number::from_int(0));
        let mut bad_cell = NO_FAULT.runtime();
        #[unroll(tile.unrolls)]
        for turn in 0..comptime!(tile.turns()) {
            #[unroll]
            for nth in 0..patch {
                let (row, first) = self.cell(place, turn, nth);
                let mut packet = self.packets[turn * patch + nth];
                #[unroll]
                for cell in 0..tile.width {
                    let (column, given) = (first + cell as u32, packet.extract(cell));
                    let is_edge = is_within(given, heaviest);
                    let is_fine = is_edge
                        || is_same(given, unreachable)
                        || max(row, column) >= matrices.vertices;
                    let index = row * matrices.vertices + column;
                    bad_cell = min(bad_cell, select(is_fine, NO_FAULT, index));
                    let ceiling = select(row == column, zero, far);
                    packet.insert(cell, min(chosen(is_edge, given, ceiling), ceiling));
                }
                self.packets[turn * patch + nth] = packet;
            }
        }
        bad_cell
    }

    /// Turns the kernel's distances into the caller's.
    pub(super) fn decode(&mut self, matrices: &Matrices) {
        let tile = comptime!(self.tile);
        let (unreachable, beyond) = (matrices.constants[UNREACHABLE], matrices.constants[BEYOND]);
        #[unroll(tile.unrolls)]
        for nth in 0..comptime!(tile.turns() * tile.patch_packets()) {
            let mut packet = self.packets[nth];
            #[unroll]
            for cell in 0..tile.width {
                let distance = packet.extract(cell);
                packet.insert(cell, chosen(distance < beyond, distance, unreachable));
            }
            self.packets[nth] = packet;
        }
    }

    /// Lets every cell go by way of the pivots in `count` slots from `first`. To compare `by_bits`, no operand may be negative.
    pub(super) fn relax(
        &mut self,
        operands: &Operands,
        first: usize,
        #[comptime] count: usize,
        #[comptime] by_bits: bool,
    ) {
        let (tile, patch) = comptime!((self.tile, self.tile.patch_packets()));
        let unrolled = comptime!(if tile.unrolls {
            count.min(UNROLLED_PIVOTS)
        } else {
            1 + usize::from(by_bits)
        });
        #[unroll(tile.unrolls)]
        for turn in 0..comptime!(tile.turns()) {
            #[unroll]
            for nth in 0..patch {
                self.patch[nth] = self.packets[turn * patch + nth];
            }
            #[unroll(count == unrolled)]
            for run in 0..comptime!(count / unrolled) {
                if comptime!(by_bits) {
                    #[unroll]
                    for pair in 0..comptime!(unrolled / 2) {
                        self.relax_patch_twice(operands, turn, first + run * unrolled + 2 * pair);
                    }
                } else {
                    #[unroll]
                    for pivot in 0..unrolled {
                        self.relax_patch(operands, turn, first + run * unrolled + pivot);
                    }
                }
            }
            #[unroll]
            for nth in 0..patch {
                self.packets[turn * patch + nth] = self.patch[nth];
            }
        }
    }

    /// Floyd-Warshall on a diagonal tile, for its first `pivots`. It stops at one whose distance to
    /// itself is negative, and returns that. No earlier cycle was, so this one repeats no vertex.
    pub(super) fn close<G: Grid>(&mut self, operands: &mut Operands, pivots: u32) -> u32 {
        let mut cycle = NO_FAULT.runtime();
        G::block_sync();
        for pivot in 0..pivots {
            // With two slots, one sync is enough.
            let slot = pivot as usize % 2;
            self.publish(operands, slot, pivot as usize);
            G::block_sync();
            let is_negative = operands.left(slot, pivot as usize) < Number::from_int(0);
            cycle = min(cycle, select(is_negative, pivot, NO_FAULT));
            if cycle == NO_FAULT {
                self.relax(&*operands, slot, 1usize, false);
            }
        }
        cycle
    }

    fn relax_patch(&mut self, operands: &Operands, turn: usize, slot: usize) {
        let tile = comptime!(self.tile);
        let (first_row, first_packet) = self.corner(turn);
        #[unroll]
        for packet in 0..tile.packets {
            let right = operands.right(slot, first_packet + comptime!(tile.packet_offset(packet)));
            #[unroll]
            for row in 0..tile.rows {
                let left = operands.left(slot, first_row + comptime!(tile.row_offset(row)));
                let nth = comptime!(row * tile.packets + packet);
                let (known, through) = (self.patch[nth], Packet::new(left) + right);
                // On a CPU, `min` takes three instructions to care for NaN.
                self.patch[nth] = if comptime!(self.is_cpu) {
                    select_many(known.less_than(&through), known, through)
                } else {
                    min(known, through)
                };
            }
        }
    }

    /// By way of two pivots. The bits of floats are in their order, unless both are negative.
    fn relax_patch_twice(&mut self, operands: &Operands, turn: usize, slot: usize) {
        let tile = comptime!(self.tile);
        let (first_row, first_packet) = self.corner(turn);
        #[unroll]
        for packet in 0..tile.packets {
            let column = first_packet + comptime!(tile.packet_offset(packet));
            let rights = (
                operands.right(slot, column),
                operands.right(slot + 1, column),
            );
            #[unroll]
            for row in 0..tile.rows {
                let line = first_row + comptime!(tile.row_offset(row));
                let one = Packet::new(operands.left(slot, line)) + rights.0;
                let other = Packet::new(operands.left(slot + 1, line)) + rights.1;
                let nth = comptime!(row * tile.packets + packet);
                let mut known = self.patch[nth];
                #[unroll]
                for cell in 0..tile.width {
                    let through = min(
                        single_bits(one.extract(cell)),
                        single_bits(other.extract(cell)),
                    );
                    let least = min(single_bits(known.extract(cell)), through);
                    known.insert(cell, Number::cast_from(f32::reinterpret(least)));
                }
                self.patch[nth] = known;
            }
        }
    }

    /// Puts what this lane has of the pivot's row and column in a slot.
    fn publish(&self, operands: &mut Operands, slot: usize, pivot: usize) {
        let (tile, patch) = comptime!((self.tile, self.tile.patch_packets()));
        let (down, across) = comptime!((tile.side / tile.rows, tile.patches_across()));
        #[unroll(tile.unrolls)]
        for turn in 0..comptime!(tile.turns()) {
            let (first_row, first_packet) = self.corner(turn);
            if pivot / ROW_RUN % down * ROW_RUN == first_row {
                #[unroll]
                for nth in 0..patch {
                    if pivot == first_row + comptime!(tile.row_offset(nth / tile.packets)) {
                        let packet =
                            first_packet + comptime!(tile.packet_offset(nth % tile.packets));
                        operands.set_right(slot, packet, self.packets[turn * patch + nth]);
                    }
                }
            }
            if pivot / tile.width % across == first_packet {
                let own = pivot / comptime!(tile.width * across) * tile.width + pivot % tile.width;
                #[unroll]
                for column in 0..comptime!(tile.packets * tile.width) {
                    if own == column {
                        #[unroll]
                        for row in 0..tile.rows {
                            let nth = comptime!(row * tile.packets + column / tile.width);
                            let value = self.packets[turn * patch + nth]
                                .extract(comptime!(column % tile.width));
                            let offset = comptime!(tile.row_offset(row));
                            operands.set_left(slot, first_row + offset, value);
                        }
                    }
                }
            }
        }
    }

    /// The first row and the first packet of a patch, in its tile.
    fn corner(&self, turn: usize) -> (usize, usize) {
        let across = comptime!(self.tile.patches_across());
        let patch = turn * comptime!(self.tile.lanes) + self.lane;
        (patch / across * ROW_RUN, patch % across)
    }

    /// The row and the first column of a patch's `nth` packet, in its matrix.
    fn cell(&self, place: &Place, turn: usize, #[comptime] nth: usize) -> (u32, u32) {
        let tile = comptime!(self.tile);
        let (first_row, first_packet) = self.corner(turn);
        let row = first_row + comptime!(tile.row_offset(nth / tile.packets));
        let packet = first_packet + comptime!(tile.packet_offset(nth % tile.packets));
        (
            place.row + row as u32,
            place.column + (packet * tile.width) as u32,
        )
    }
}
