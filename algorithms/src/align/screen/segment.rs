//! The recurrence, for a few rows in several streams.
//!
//! Where two cells share a word, most sums are those of whole words, since a GPU runs them beside the
//! maxima. No cell carries into the other, because none goes below zero or passes 16 bits.

use super::layout::Layout;
use gridstep_core::halves;
use gridstep_core::prelude::*;

/// Cells are held *opened*, less the cost of opening a gap.
#[derive(CubeType)]
pub(super) struct Segment<I: Int, N: Size> {
    /// Of each row's latest cell.
    pub(super) opened: Box<[Vector<I, N>]>,
    /// The best score of each row's next cell that ends in a gap along the row.
    pub(super) across: Box<[Vector<I, N>]>,
    /// The latest cell of the row above the first, opened.
    pub(super) corner: Vector<I, N>,
    pub(super) best: Vector<I, N>,
    /// A score of zero, and that opened.
    pub(super) floor: Vector<I, N>,
    pub(super) border: Vector<I, N>,
    /// What gaps add to a whole word.
    opening: Vector<I, N>,
    extending: Vector<I, N>,
    /// What a further letter adds to each cell by itself.
    extending_each: Vector<I, N>,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl<I: Int, N: Size> Segment<I, N> {
    /// It is before its first column.
    pub(super) fn new<G: Grid>(
        floor: i32,
        open: i32,
        extend: i32,
        #[comptime] layout: Layout,
    ) -> Segment<I, N> {
        let border = in_all::<I, N>(floor - open, layout);
        let mut opened = G::private::<Vector<I, N>>(layout.rows);
        let mut across = G::private::<Vector<I, N>>(layout.rows);
        #[unroll]
        for row in 0..layout.rows {
            opened[row] = border;
            across[row] = border;
        }
        let unsigned = if comptime!(layout.packs()) {
            -extend & 0xffff
        } else {
            -extend
        };
        Segment::<I, N> {
            opened,
            across,
            corner: border,
            best: in_all::<I, N>(floor, layout),
            floor: in_all::<I, N>(floor, layout),
            border,
            opening: in_all::<I, N>(-open, layout),
            extending: in_all::<I, N>(-extend, layout),
            extending_each: in_all::<I, N>(unsigned, layout),
            layout,
        }
    }

    /// Moves on by a column. It takes what the row above passes down, the cell opened and the best score of a
    /// gap below it, and returns the same of its last row. `clearing` ends all paths in the cells where it is not zero.
    pub(super) fn advance(
        &mut self,
        gains: &[Vector<I, N>],
        above: Vector<I, N>,
        gap: Vector<I, N>,
        clearing: Vector<I, N>,
    ) -> (Vector<I, N>, Vector<I, N>) {
        let layout = comptime!(self.layout);
        let opening = self.opening + clearing;
        let extending = sum(self.extending_each, clearing, layout);
        let mut corner = self.corner;
        let mut opened = above;
        let mut down = gap;
        self.corner = above;
        #[unroll]
        for row in 0..layout.rows {
            let matched = if comptime!(layout.has_losses) {
                sum(corner, gains[row], layout)
            } else {
                corner + gains[row]
            };
            let score = larger(larger(matched, self.across[row], layout), down, layout);
            corner = self.opened[row];
            opened = score + opening;
            self.opened[row] = opened;
            self.across[row] = larger(sum(self.across[row], extending, layout), opened, layout);
            // This gap carries the floor, which saves the cell a maximum.
            down = larger(
                larger(down + self.extending, self.floor, layout),
                opened,
                layout,
            );
            self.best = larger(self.best, score, layout);
        }
        (opened, down)
    }

    /// Forgets the best of the cells whose sequences have ended.
    pub(super) fn restart(&mut self, clearing: Vector<I, N>) {
        self.best = larger(self.best + clearing, self.floor, comptime!(self.layout));
    }
}

#[cube]
fn in_all<I: Int, N: Size>(value: i32, #[comptime] layout: Layout) -> Vector<I, N> {
    let copies = comptime!(if layout.packs() { 0x1_0001u32 } else { 1 });
    Vector::<I, N>::new(I::cast_from(value as u32 * copies))
}

#[cube]
fn larger<I: Int, N: Size>(
    one: Vector<I, N>,
    other: Vector<I, N>,
    #[comptime] layout: Layout,
) -> Vector<I, N> {
    if comptime!(layout.packs()) {
        Vector::<I, N>::new(I::cast_from(halves::larger(word(one), word(other))))
    } else {
        max(one, other)
    }
}

#[cube]
fn sum<I: Int, N: Size>(
    one: Vector<I, N>,
    other: Vector<I, N>,
    #[comptime] layout: Layout,
) -> Vector<I, N> {
    if comptime!(layout.packs()) {
        Vector::<I, N>::new(I::cast_from(halves::sum(word(one), word(other))))
    } else {
        one + other
    }
}

#[cube]
fn word<I: Int, N: Size>(cells: Vector<I, N>) -> u32 {
    u32::cast_from(cells.extract(0usize))
}
