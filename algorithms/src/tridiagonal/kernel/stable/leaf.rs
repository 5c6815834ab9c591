//! One slot's rows: from them to a link, and from its two edges to their unknowns.

use super::link::{END, Edge, LINK_RHS, ROW_WORDS, START};
use super::rotation::{ROTATION_WORDS, Rotation};
use crate::tridiagonal::kernel::data::{DIAG, Data, LOWER, Place, RHS, Row, UPPER};
use crate::tridiagonal::kernel::real::{Real, huge, literal, one, raised, tiny, zero};
use crate::tridiagonal::kernel::table::Table;
use crate::tridiagonal::kernel::tape::{Mode, Tape};
use crate::tridiagonal::kernel::tile::Tile;
use crate::tridiagonal::kernel::verdict::Norms;
use cubecl::prelude::*;

/// A row's words on a tape: its scale, two rotations, and the pivot row that they make.
pub(super) const LEAF_ROW_WORDS: usize = PIVOT + 5;
const PIVOT: usize = 1 + 2 * ROTATION_WORDS;

/// Which rows a slot has.
#[derive(CubeType)]
pub(super) struct Leaf {
    pub(super) place: Place,
    pub(super) start: usize,
    pub(super) track: usize,
}

/// A row in the making. It has the start's two unknowns, the next to go, and the one after that.
#[derive(CubeType, CubeTypeMut)]
struct Carried {
    start_before: Real,
    start_after: Real,
    lead: Real,
    next: Real,
    rhs: Real,
}

/// A row of the triangular factor, divided by its pivot.
#[derive(CubeType)]
struct Pivot {
    start_before: Real,
    start_after: Real,
    next: Real,
    after_next: Real,
    rhs: Real,
    inverse: Real,
}

/// The two rows that a sweep carries. The top one has no `next`.
#[derive(CubeType)]
struct Sweep {
    top: Carried,
    bottom: Carried,
}

#[cube]
impl Sweep {
    /// The first row, under one that says that its unknown is also the start's second. So a leaf of
    /// any length gives two rows.
    fn new(first: &Row) -> Sweep {
        Sweep {
            top: Carried {
                start_before: zero(),
                start_after: one(),
                lead: -one(),
                next: zero(),
                rhs: zero(),
            },
            bottom: Carried {
                start_before: first.lower,
                start_after: zero(),
                lead: first.diag,
                next: first.upper,
                rhs: first.rhs,
            },
        }
    }

    /// Takes in a row, and eliminates the leading unknown with all three.
    fn eliminate(&mut self, row: &Row, tape: &mut Tape, track: usize, word: usize) -> Pivot {
        let first = Rotation::of(self.top.lead, self.bottom.lead, tape, track, word + 1);
        let (lead, _) = first.apply(self.top.lead, self.bottom.lead);
        let (next, top_lead) = first.apply_to_bottom(self.bottom.next);
        let (before, top_before) = first.apply(self.top.start_before, self.bottom.start_before);
        let (after, top_after) = first.apply(self.top.start_after, self.bottom.start_after);
        let (rhs, top_rhs) = first.apply(self.top.rhs, self.bottom.rhs);
        self.top.start_before = top_before;
        self.top.start_after = top_after;
        self.top.lead = top_lead;
        self.top.rhs = top_rhs;

        let second = Rotation::of(lead, row.lower, tape, track, word + 1 + ROTATION_WORDS);
        let (next, bottom_lead) = second.apply(next, row.diag);
        let (after_next, bottom_next) = second.apply_to_bottom(row.upper);
        let (before, bottom_before) = second.apply_to_top(before);
        let (after, bottom_after) = second.apply_to_top(after);
        let (rhs, bottom_rhs) = second.apply(rhs, row.rhs);
        self.bottom.start_before = bottom_before;
        self.bottom.start_after = bottom_after;
        self.bottom.lead = bottom_lead;
        self.bottom.next = bottom_next;
        self.bottom.rhs = bottom_rhs;

        let inverse = tape.remember(track, word + PIVOT, second.inverse);
        Pivot {
            start_before: tape.remember(track, word + PIVOT + 1, before * inverse),
            start_after: tape.remember(track, word + PIVOT + 2, after * inverse),
            next: tape.remember(track, word + PIVOT + 3, next * inverse),
            after_next: tape.remember(track, word + PIVOT + 4, after_next * inverse),
            rhs: rhs * inverse,
            inverse,
        }
    }
}

#[cube]
impl Carried {
    fn write(&self, nodes: &mut Table, word: usize, node: usize, #[comptime] mode: Mode) {
        if comptime!(mode != Mode::Replay) {
            nodes.set(word + START, node, self.start_before);
            nodes.set(word + START + 1, node, self.start_after);
            nodes.set(word + END, node, self.lead);
            nodes.set(word + END + 1, node, self.next);
        }
        nodes.set(word + LINK_RHS, node, self.rhs);
    }
}

#[cube]
impl Leaf {
    /// Writes the link of the leaf's rows to a node.
    pub(super) fn link(
        &self,
        data: &mut Data,
        rows: &mut Table,
        nodes: &mut Table,
        node: usize,
        #[comptime] tile: Tile,
    ) {
        data.fetch(&self.place, self.start, 1usize, rows, 0usize, tile);
        let mut norms = Norms::new();
        let mut sweep = Sweep::new(&self.scaled(data, &*rows, 0usize, &mut norms));
        #[unroll]
        for index in 1..tile.rows {
            if self.start + index < self.place.rows {
                let row = self.scaled(data, &*rows, index, &mut norms);
                sweep.eliminate(&row, &mut data.tape, self.track, index * LEAF_ROW_WORDS);
            }
        }
        let mode = comptime!(data.tape.deck.mode);
        sweep.top.write(nodes, 0usize, node, mode);
        sweep.bottom.write(nodes, ROW_WORDS, node, mode);
    }

    /// Solves and stores the leaf's rows. Sweeping again costs less than keeping the pivot rows.
    pub(super) fn solve(
        &self,
        data: &mut Data,
        rows: &mut Table,
        start: &Edge,
        end: &Edge,
        #[comptime] tile: Tile,
    ) -> Norms {
        data.fetch(&self.place, self.start, 1usize, rows, 0usize, tile);
        let mut norms = Norms::new();
        let mut sweep = Sweep::new(&self.scaled(data, &*rows, 0usize, &mut norms));
        #[unroll]
        for index in 1..tile.rows {
            if self.start + index < self.place.rows {
                let row = self.scaled(data, &*rows, index, &mut norms);
                let pivot =
                    sweep.eliminate(&row, &mut data.tape, self.track, index * LEAF_ROW_WORDS);
                let (x, probe) = start.weighed(pivot.start_before, pivot.start_after);
                let made_up = literal(comptime!(irregular(index))) * pivot.inverse;
                rows.set(LOWER, index - 1, pivot.next);
                rows.set(UPPER, index - 1, pivot.after_next);
                rows.set(DIAG, index - 1, made_up - probe);
                rows.set(RHS, index - 1, pivot.rhs - x);
            }
        }

        let mut x = end.x_before;
let mut x_after = end.x_after;
let mut probe = end.probe_before;
let mut probe_after = end.probe_after;
        norms.include_growth(probe_after);
        #[unroll]
        for done in 0..tile.rows {
            let index = comptime!(tile.rows - 1 - done);
            if comptime!(done > 0) {
                if self.start + index + 1 < self.place.rows {
                    let (next, after_next) = (rows.get(LOWER, index), rows.get(UPPER, index));
                    let new_x = rows.get(RHS, index) - after_next * x_after - next * x;
                    let new_probe = rows.get(DIAG, index) - after_next * probe_after - next * probe;
                    x_after = x;
                    probe_after = probe;
                    x = new_x;
                    probe = new_probe;
                }
            }
            rows.set(RHS, index, x);
            norms.include_x(x);
            norms.include_growth(probe);
        }
        data.store(&self.place, self.start, 1usize, &*rows, 0usize, tile);
        norms
    }

    /// A row, scaled to a largest coefficient of one.
    fn scaled(&self, data: &mut Data, rows: &Table, index: usize, norms: &mut Norms) -> Row {
        let row = data.trimmed(rows, index, self.start + index, self.place.rows);
        let largest = raised(raised(raised(tiny(), row.lower), row.diag), row.upper);
        norms.matrix = raised(norms.matrix, largest);
        norms.rhs = raised(norms.rhs, row.rhs);
        let scale = one() / select(largest < huge(), largest, huge());
        let scale = data.tape.remember(self.track, index * LEAF_ROW_WORDS, scale);
        Row {
            lower: row.lower * scale,
            diag: row.diag * scale,
            upper: row.upper * scale,
            rhs: row.rhs * scale,
        }
    }
}

/// Numbers from 0.5 to 1 with no pattern that a matrix is likely to share.
fn irregular(index: usize) -> f32 {
    0.5 + 0.5 * (index as f32 * std::f32::consts::GOLDEN_RATIO).fract()
}
