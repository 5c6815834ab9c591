//! A tile's links, merged in pairs up to one for each system, and solved on the way back.
//!
//! All of it happens in one table with a node for each slot. A merge leaves the new link in its
//! first node, and the two pivot rows in its second. Solving those leaves there the edge between
//! the two, so in the end every node has the edge at its start.

use super::link::{EDGE_WORDS, END, Edge, LINK_RHS, ROW_WORDS, START};
use super::rotation::{ROTATION_WORDS, Rotation};
use crate::tridiagonal::kernel::factors::{FactorStore, Mode};
use crate::tridiagonal::kernel::real::{Real, zero};
use crate::tridiagonal::kernel::table::Table;
use crate::tridiagonal::kernel::tile::{Tile, Tiling};
use gridstep_core::math::{inverse_sqrt, reciprocal};
use gridstep_core::prelude::*;

/// Two pivot rows, laid out as a link. Then the reciprocal of each pivot, and the first row's
/// coefficient of the second unknown.
pub(crate) const NODE_WORDS: usize = COUPLING + 1;
const INVERSES: usize = 2 * ROW_WORDS;
const COUPLING: usize = INVERSES + 2;

/// A node's stored factors: its pivot rows, and the rotations that made them.
pub(super) const NODE_FACTOR_WORDS: usize = NODE_WORDS + 5 * ROTATION_WORDS;

/// The columns of a merge: the start, the edge in the middle, the right-hand side and the end. The
/// first link has the first five, and the second link the last five.
const COLUMNS: usize = 7;
const MIDDLE: usize = 2;

#[derive(CubeType)]
pub(super) struct Tree {
    pub(super) nodes: Table,
    /// For each slot with rows: one more than the number of its strip. Zero for the others.
    pub(super) strips: Box<[u32]>,
    /// The four rows of a merge.
    merging: Table,
    #[cube(comptime)]
    tile: Tile,
}

/// The nodes of a tile, of which every 33rd is unused so that strides meet different banks.
pub(crate) fn nodes(tile: Tile) -> usize {
    tile.slots + tile.slots / 32
}

#[cube]
pub(super) fn node_of(slot: usize) -> usize {
    slot + slot / 32
}

#[cube]
impl Tree {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> Tree {
        Tree {
            nodes: Table::local::<G>(NODE_WORDS, comptime!(nodes(tile))),
            strips: G::local::<u32>(tile.slots),
            merging: Table::private::<G>(COLUMNS, 4usize),
            tile,
        }
    }

    /// Leaves each system's link in the node of its first chunk.
    pub(super) fn up_sweep<G: Grid>(&mut self, tiling: &Tiling, factors: &mut FactorStore) {
        let tile = comptime!(self.tile);
        let mut span = 1usize;
        let mut pairs = comptime!(tile.slots / 2).runtime();
        while span < tiling.width {
            G::block_sync();
            for pair in range_stepped(G::lane(), pairs, tile.lanes) {
                let first = first_of(pair, span, tiling);
                let second = first + tiling.apart(span);
                if self.strips[second] != 0 {
                    let strip = factors.strip(self.strips[second] as usize - 1);
                    self.merge(node_of(first), node_of(second), factors, strip);
                }
            }
            span *= 2;
            pairs /= 2;
        }
        G::block_sync();
    }

    /// Solves the link of a whole system, whose end is its start. That holds for one that is not
    /// periodic too: its link has zeros for the unknowns outside.
    pub(super) fn close(
        &mut self,
        slot: usize,
        rows: usize,
        factors: &mut FactorStore,
        strip: usize,
    ) {
        let node = node_of(slot);
        // An odd number of rows of padding leaves the end's two unknowns the other way round.
        let swapped = rows % 2;
        let (top_before, bottom_before) = self.wrapped(node, 0usize, swapped);
        let (top_after, bottom_after) = self.wrapped(node, 1usize, swapped);
        let rotation = Rotation::of(top_before, bottom_before, factors, strip, 0usize, true);
        let (coupling, pivot) = rotation.apply(top_after, bottom_after);
        let inverse = factors.memoize(strip, ROTATION_WORDS, rotation.inverse);
        let coupling = factors.memoize(strip, ROTATION_WORDS + 1, coupling);
        let pivot = factors.memoize(strip, ROTATION_WORDS + 2, pivot);
        let (top, bottom) = rotation.apply(
            self.nodes.get(LINK_RHS, node),
            self.nodes.get(ROW_WORDS + LINK_RHS, node),
        );
        let weight = weight_of(rows);
        let last_inverse = reciprocal::<Real>(pivot);
        let (x_after, probe_after) = (bottom * last_inverse, weight * last_inverse);
        let edge = Edge {
            x_before: (top - coupling * x_after) * inverse,
            x_after,
            probe_before: away(-(coupling * probe_after), weight) * inverse,
            probe_after,
        };
        edge.write(&mut self.nodes, 0usize, node);
        edge.swapped_if(swapped == 1)
            .write(&mut self.nodes, EDGE_WORDS, node);
    }

    /// From each system's two edges, in the node of its first chunk, finds those between all slots.
    /// A slot has up to `slot_rows` rows.
    pub(super) fn down_sweep<G: Grid>(&mut self, tiling: &Tiling, slot_rows: usize) {
        let mut span = tiling.width / 2;
        let mut pairs = tiling.systems;
        while span > 0 {
            G::block_sync();
            for pair in range_stepped(G::lane(), pairs, comptime!(self.tile.lanes)) {
                let first = first_of(pair, span, tiling);
                let second = first + tiling.apart(span);
                if self.strips[second] != 0 {
                    let (start, end) = self.edges(first, 2 * span, tiling);
                    self.split(node_of(second), &start, &end, weight_of(span * slot_rows));
                }
            }
            span /= 2;
            pairs *= 2;
        }
        G::block_sync();
    }

    /// The edges around `chunks` chunks from a slot on.
    pub(super) fn edges(&self, slot: usize, chunks: usize, tiling: &Tiling) -> (Edge, Edge) {
        let next = tiling.after(slot, chunks);
        let is_last = next == slot || self.strips[next] == 0;
        let word = select(is_last, EDGE_WORDS, 0usize);
        let end = select(is_last, tiling.first(slot), next);
        (
            Edge::read(&self.nodes, 0usize, node_of(slot)),
            Edge::read(&self.nodes, word, node_of(end)),
        )
    }

    fn merge(&mut self, first: usize, second: usize, factors: &mut FactorStore, strip: usize) {
        #[unroll]
        for row in 0..2usize {
            #[unroll]
            for word in 0..ROW_WORDS {
                let at = row * ROW_WORDS + word;
                self.merging.set(word, row, self.nodes.get(at, first));
                let column = comptime!([MIDDLE, MIDDLE + 1, 5, 6, LINK_RHS][word]);
                self.merging
                    .set(column, row + 2, self.nodes.get(at, second));
            }
            #[unroll]
            for side in 0..2usize {
                self.merging.set(ROW_WORDS + side, row, zero());
                self.merging.set(START + side, row + 2, zero());
            }
        }
        self.rotate(0usize, factors, strip);
        self.rotate(1usize, factors, strip);
        let top = self.rotate(2usize, factors, strip);
        self.rotate(3usize, factors, strip);
        let bottom = self.rotate(4usize, factors, strip);

        #[unroll]
        for row in 0..2usize {
            let inverse = if comptime!(row == 0) { top } else { bottom };
            let inverse = factors.memoize(strip, INVERSES + row, inverse);
            self.nodes.set(INVERSES + row, second, inverse);
            #[unroll]
            for word in 0..ROW_WORDS {
                let at = row * ROW_WORDS + word;
                let column = comptime!([START, START + 1, 5, 6, LINK_RHS][word]);
                let value = self.merging.get(column, row) * inverse;
                if comptime!(word == LINK_RHS) {
                    self.nodes.set(at, second, value);
                } else {
                    self.nodes
                        .set(at, second, factors.memoize(strip, at, value));
                }
                if comptime!(word == LINK_RHS || factors.layout.mode != Mode::Load) {
                    self.nodes.set(at, first, self.merging.get(column, row + 2));
                }
            }
        }
        let coupling = self.merging.get(MIDDLE + 1, 0usize) * top;
        self.nodes
            .set(COUPLING, second, factors.memoize(strip, COUPLING, coupling));
    }

    /// Returns the reciprocal of the pivot.
    fn rotate(
        &mut self,
        #[comptime] number: usize,
        factors: &mut FactorStore,
        strip: usize,
    ) -> Real {
        let givens = comptime!(Givens::nth(number));
        let rotation = Rotation::of(
            self.merging.get(givens.pivot, givens.top),
            self.merging.get(givens.pivot, givens.bottom),
            factors,
            strip,
            givens.word,
            givens.is_pivot,
        );
        #[unroll]
        for column in givens.from..givens.to {
            let (top, bottom) = rotation.apply(
                self.merging.get(column, givens.top),
                self.merging.get(column, givens.bottom),
            );
            self.merging.set(column, givens.top, top);
            self.merging.set(column, givens.bottom, bottom);
        }
        rotation.inverse
    }

    fn split(&mut self, node: usize, start: &Edge, end: &Edge, weight: Real) {
        let (x_after, probe) = self.substituted(node, ROW_WORDS, start, end);
        let probe_after = away(probe, weight * self.nodes.get(INVERSES + 1, node));
        let (x, probe) = self.substituted(node, 0usize, start, end);
        let coupling = self.nodes.get(COUPLING, node);
        let made_up = weight * self.nodes.get(INVERSES, node);
        let edge = Edge {
            x_before: x - coupling * x_after,
            x_after,
            probe_before: away(probe - coupling * probe_after, made_up),
            probe_after,
        };
        edge.write(&mut self.nodes, 0usize, node);
    }

    /// A pivot row's right-hand side and its probe's, less the outer edges.
    fn substituted(&self, node: usize, row: usize, start: &Edge, end: &Edge) -> (Real, Real) {
        let (x_start, probe_start) = start.weighed(
            self.nodes.get(row + START, node),
            self.nodes.get(row + START + 1, node),
        );
        let (x_end, probe_end) = end.weighed(
            self.nodes.get(row + END, node),
            self.nodes.get(row + END + 1, node),
        );
        let rhs = self.nodes.get(row + LINK_RHS, node);
        (rhs - x_start - x_end, -(probe_start + probe_end))
    }

    /// Both rows' coefficients of an unknown that is at the start and at the end.
    fn wrapped(&self, node: usize, side: usize, swapped: usize) -> (Real, Real) {
        let (start, end) = (START + side, END + (side ^ swapped));
        (
            self.nodes.get(start, node) + self.nodes.get(end, node),
            self.nodes.get(ROW_WORDS + start, node) + self.nodes.get(ROW_WORDS + end, node),
        )
    }
}

/// One rotation of a merge.
#[derive(Clone, Copy, Debug)]
struct Givens {
    word: usize,
    top: usize,
    bottom: usize,
    pivot: usize,
    is_pivot: bool,
    from: usize,
    to: usize,
}

impl Givens {
    /// The first two do not depend on each other, nor do the next two.
    fn nth(number: usize) -> Self {
        let (rows, pivot, columns) = match number {
            0 => ([0, 1], MIDDLE, 0..ROW_WORDS),
            1 => ([2, 3], MIDDLE, MIDDLE..COLUMNS),
            2 => ([0, 2], MIDDLE, 0..COLUMNS),
            3 => ([1, 3], MIDDLE + 1, 0..COLUMNS),
            _ => ([1, 2], MIDDLE + 1, 0..COLUMNS),
        };
        Self {
            word: NODE_WORDS + number * ROTATION_WORDS,
            top: rows[0],
            bottom: rows[1],
            pivot,
            // The last rotation of a column is the one with its pivot row on top.
            is_pivot: number == 2 || number == 4,
            from: columns.start,
            to: columns.end,
        }
    }
}

/// The first slot of a pair of runs of `span` chunks. Pairs are numbered without gaps, so that few
/// planes do the few merges near the top.
#[cube]
fn first_of(pair: usize, span: usize, tiling: &Tiling) -> usize {
    let system = pair & (tiling.apart(1usize) - 1);
    (pair - system) * 2 * span + system
}

/// The probe's right-hand side in a row that sums so many, in which their rounding errors add up.
#[cube]
fn weight_of(rows: usize) -> Real {
    let rows = f32::cast_from(rows);
    Real::cast_from(rows * inverse_sqrt::<f32>(rows))
}

/// Adds `step` with the sign that makes `value` grow.
#[cube]
fn away(value: Real, step: Real) -> Real {
    value + select(value < zero(), -step, step)
}
