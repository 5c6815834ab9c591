//! Square matrices in the registers of a block, and their products.

use super::layout::Layout;
use super::{Packet, Real};
use gridstep_core::prelude::*;

/// This lane's patches.
#[derive(CubeType)]
pub(super) struct Matrix {
    pub(super) packets: Box<[Packet]>,
    lane: usize,
    #[cube(comptime)]
    pub(super) layout: Layout,
}

#[cube]
impl Matrix {
    pub(super) fn new<G: Grid>(#[comptime] layout: Layout) -> Matrix {
        Matrix {
            packets: G::private::<Packet>(comptime!(layout.turns() * layout.width)),
            lane: G::lane(),
            layout,
        }
    }

    /// The row and the column of one of this lane's patches, in patches.
    pub(super) fn patch(&self, turn: usize) -> (usize, usize) {
        let (patch, across) = (
            turn * comptime!(self.layout.lanes) + self.lane,
            comptime!(self.layout.across()),
        );
        (patch / across, patch % across)
    }

    pub(super) fn clear(&mut self) {
        let layout = comptime!(self.layout);
        #[unroll(layout.unrolls)]
        for nth in 0..comptime!(layout.turns() * layout.width) {
            self.packets[nth] = Packet::new(Real::from_int(0));
        }
    }

    pub(super) fn copy(&mut self, other: &Matrix) {
        let layout = comptime!(self.layout);
        #[unroll(layout.unrolls)]
        for nth in 0..comptime!(layout.turns() * layout.width) {
            self.packets[nth] = other.packets[nth];
        }
    }

    /// Multiplies it by `scale`, and adds `shift` to its diagonal.
    pub(super) fn scale_and_shift(&mut self, scale: Real, shift: Real) {
        let layout = comptime!(self.layout);
        #[unroll(layout.unrolls)]
        for turn in 0..comptime!(layout.turns()) {
            let (down, across) = self.patch(turn);
            let shift = select(down == across, shift, Real::from_int(0));
            #[unroll]
            for row in 0..layout.width {
                let mut packet = self.packets[turn * layout.width + row] * Packet::new(scale);
                packet.insert(row, packet.extract(row) + shift);
                self.packets[turn * layout.width + row] = packet;
            }
        }
    }

    /// Every lane gets the sum of the diagonal.
    pub(super) fn trace<G: Grid>(&self) -> Real {
        let layout = comptime!(self.layout);
        let mut diagonal = G::local::<Real>(layout.side);
        #[unroll(layout.unrolls)]
        for turn in 0..comptime!(layout.turns()) {
            let (down, across) = self.patch(turn);
            if down == across {
                #[unroll]
                for row in 0..layout.width {
                    diagonal[down * layout.width + row] =
                        self.packets[turn * layout.width + row].extract(row);
                }
            }
        }
        G::block_sync();
        let mut trace = Real::from_int(0);
        for row in 0..layout.side {
            trace += diagonal[row];
        }
        trace
    }

    /// Becomes the product of two others.
    pub(super) fn multiply<G: Grid>(
        &mut self,
        factors: &mut Factors,
        left: &Matrix,
        right: &Matrix,
    ) {
        self.multiply_rows::<G>(factors, left, right, comptime!(self.layout.side).runtime());
    }

    /// The same for at least the first `rows`.
    pub(super) fn multiply_rows<G: Grid>(
        &mut self,
        factors: &mut Factors,
        left: &Matrix,
        right: &Matrix,
        rows: usize,
    ) {
        let layout = comptime!(self.layout);
        let groups = comptime!(layout.depth / layout.width);
        self.clear();
        #[unroll(layout.depth == layout.side)]
        for panel in 0..comptime!(layout.side / layout.depth) {
            G::block_sync();
            #[unroll(layout.unrolls)]
            for turn in 0..comptime!(layout.turns()) {
                let (down, across) = self.patch(turn);
                if across / groups == panel {
                    #[unroll]
                    for column in 0..layout.width {
                        factors.set_left(across % groups, column, down, left.column(turn, column));
                    }
                }
                if down / groups == panel {
                    #[unroll]
                    for row in 0..layout.width {
                        let packet = right.packets[turn * layout.width + row];
                        factors.set_right(down % groups, row, across, packet);
                    }
                }
            }
            G::block_sync();
            self.add_terms::<G>(&*factors, groups, rows);
        }
    }

    /// Adds the outer products of so many groups of factors, to at least the first `rows`.
    pub(super) fn add_terms<G: Grid>(&mut self, factors: &Factors, groups: usize, rows: usize) {
        let layout = comptime!(self.layout);
        // The CPU too keeps this in registers.
        let mut sums = G::private::<Packet>(layout.width);
        #[unroll(layout.unrolls)]
        for turn in 0..comptime!(layout.turns()) {
            let (down, across) = self.patch(turn);
            #[unroll]
            for row in 0..layout.width {
                sums[row] = self.packets[turn * layout.width + row];
            }
            for group in 0..select(down * layout.width < rows, groups, 0usize) {
                #[unroll]
                for term in 0..layout.width {
                    let left = factors.left(group, term, down);
                    let right = factors.right(group, term, across);
                    #[unroll]
                    for row in 0..layout.width {
                        sums[row] = fma(Packet::new(left.extract(row)), right, sums[row]);
                    }
                }
            }
            #[unroll]
            for row in 0..layout.width {
                self.packets[turn * layout.width + row] = sums[row];
            }
        }
    }

    fn column(&self, turn: usize, #[comptime] column: usize) -> Packet {
        let width = comptime!(self.layout.width);
        let mut packet = Packet::new(Real::from_int(0));
        #[unroll]
        for row in 0..width {
            packet.insert(row, self.packets[turn * width + row].extract(column));
        }
        packet
    }
}

/// For each term of a product, a column of its left factor and a row of its right one, in local memory.
/// Terms come in groups of a patch's width.
#[derive(CubeType)]
pub(super) struct Factors {
    left: Box<[Packet]>,
    right: Box<[Packet]>,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Factors {
    pub(super) fn new<G: Grid>(#[comptime] layout: Layout) -> Factors {
        Factors {
            left: G::local::<Packet>(comptime!(layout.depth * (layout.across() + 1))),
            right: G::local::<Packet>(comptime!(layout.depth * layout.across())),
            layout,
        }
    }

    pub(super) fn left(&self, group: usize, term: usize, packet: usize) -> Packet {
        self.left[self.left_index(group, term, packet)]
    }

    pub(super) fn set_left(&mut self, group: usize, term: usize, packet: usize, value: Packet) {
        let index = self.left_index(group, term, packet);
        self.left[index] = value;
    }

    fn right(&self, group: usize, term: usize, packet: usize) -> Packet {
        self.right[self.right_index(group, term, packet)]
    }

    pub(super) fn set_right(&mut self, group: usize, term: usize, packet: usize, value: Packet) {
        let index = self.right_index(group, term, packet);
        self.right[index] = value;
    }

    /// Neighbouring lanes write neighbouring groups, which the padding puts in different banks.
    fn left_index(&self, group: usize, term: usize, packet: usize) -> usize {
        let layout = comptime!(self.layout);
        (term * comptime!(layout.depth / layout.width) + group) * comptime!(layout.across() + 1)
            + packet
    }

    fn right_index(&self, group: usize, term: usize, packet: usize) -> usize {
        (group * comptime!(self.layout.width) + term) * comptime!(self.layout.across()) + packet
    }
}
