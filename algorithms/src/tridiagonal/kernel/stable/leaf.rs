//! One slot's rows: from them to a link, and from its two edges to their unknowns.

use super::columns::{Scales, is_spread};
use super::link::{END, Edge, LINK_RHS, ROW_WORDS, START};
use super::rotation::{ROTATION_WORDS, Rotation};
use crate::tridiagonal::kernel::data::{Data, Place};
use crate::tridiagonal::kernel::factors::{FactorStore, Mode};
use crate::tridiagonal::kernel::load::{DIAG, LOWER, Padding, RHS, Row, UPPER};
use crate::tridiagonal::kernel::magnitude::{magnitude, scale_for};
use crate::tridiagonal::kernel::real::{Real, literal, zero};
use crate::tridiagonal::kernel::status::Norms;
use crate::tridiagonal::kernel::table::Table;
use crate::tridiagonal::kernel::tile::Tile;
use gridstep_core::prelude::*;

/// A row's stored factors: its scale, two rotations, and the pivot row that they make. The first
/// two rows have their coefficients of the start in place of a pivot row.
pub(super) const LEAF_ROW_WORDS: usize = PIVOT + 3;
const PIVOT: usize = 1 + 2 * ROTATION_WORDS;

/// Which rows a slot has.
#[derive(CubeType)]
pub(super) struct Leaf {
    pub(super) place: Place,
    pub(super) start: usize,
    /// Among the stored factors: the words of its rows, which the scales of its columns follow.
    pub(super) strip: usize,
    pub(super) scales_columns: bool,
}

/// What a leaf has found while it solved its rows.
#[derive(CubeType)]
pub(super) struct Findings {
    pub(super) norms: Norms,
    /// Whether it has a column that is out of scale with the system's first.
    pub(super) is_spread: bool,
}

/// A row in the making. It has the start's two unknowns, the next to go, and the one after that.
#[derive(CubeType)]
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
    /// Takes in a row, and eliminates the leading unknown with all three.
    fn eliminate(
        &mut self,
        row: &Row,
        factors: &mut FactorStore,
        strip: usize,
        word: usize,
    ) -> Pivot {
        let (top, bottom) = (self.top.lead, self.bottom.lead);
        let first = Rotation::of(top, bottom, factors, strip, word + 1, false);
        let (lead, _) = first.apply(self.top.lead, self.bottom.lead);
        let (next, top_lead) = first.apply_to_bottom(self.bottom.next);
        let (before, top_before) = first.apply(self.top.start_before, self.bottom.start_before);
        let (after, top_after) = first.apply(self.top.start_after, self.bottom.start_after);
        let (rhs, top_rhs) = first.apply(self.top.rhs, self.bottom.rhs);
        self.top.start_before = top_before;
        self.top.start_after = top_after;
        self.top.lead = top_lead;
        self.top.rhs = top_rhs;

        let second_word = word + 1 + ROTATION_WORDS;
        let second = Rotation::of(lead, row.lower, factors, strip, second_word, true);
        let (next, bottom_lead) = second.apply(next, row.diag);
        let (after_next, bottom_next) = second.apply_to_bottom(row.upper);
        let (before, bottom_before) = second.apply_to_top(before);
        let (_, bottom_after) = second.apply_to_top(after);
        let (rhs, bottom_rhs) = second.apply(rhs, row.rhs);
        self.bottom.start_before = bottom_before;
        self.bottom.start_after = bottom_after;
        self.bottom.lead = bottom_lead;
        self.bottom.next = bottom_next;
        self.bottom.rhs = bottom_rhs;

        let inverse = factors.memoize(strip, word + PIVOT, second.inverse);
        Pivot {
            start_before: before * inverse,
            next: factors.memoize(strip, word + PIVOT + 1, next * inverse),
            after_next: factors.memoize(strip, word + PIVOT + 2, after_next * inverse),
            rhs: rhs * inverse,
            inverse,
        }
    }
}

#[cube]
impl Carried {
    /// Moves a start that is known to the right-hand side. Its first column then has the probe's.
    fn settle(&mut self, start: &Edge) {
        let (x, probe) = start.weighed(self.start_before, self.start_after);
        self.rhs -= x;
        self.start_before = probe;
    }

    fn write(&self, nodes: &mut Table, word: usize, node: usize, #[comptime] mode: Mode) {
        if comptime!(mode != Mode::Load) {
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
    pub(super) fn link<G: Grid>(
        &self,
        data: &mut Data,
        rows: &mut Table,
        nodes: &mut Table,
        node: usize,
        #[comptime] tile: Tile,
    ) {
        self.load_rows(&*data, rows, tile);
        let mode = comptime!(data.factors.layout.mode);
        let mut factors = data.factors.in_mode(mode);
        self.scale_columns::<G>(&*data, rows, &mut factors, tile);
        let mut norms = Norms::new();
        let mut sweep = self.begin(&*rows, &mut data.factors, &mut norms);
        #[unroll]
        for index in 2..tile.rows {
            let row = self.scaled(&*rows, index, &mut data.factors, &mut norms);
            sweep.eliminate(&row, &mut data.factors, self.strip, index * LEAF_ROW_WORDS);
        }
        sweep.top.write(nodes, 0usize, node, mode);
        sweep.bottom.write(nodes, ROW_WORDS, node, mode);
    }

    /// Solves the leaf's rows, in their word `RHS`. Sweeping again costs less than keeping the pivot
    /// rows. If it `checks_spread`, it compares its columns with the magnitude `first_column`.
    #[allow(clippy::too_many_arguments)]
    pub(super) fn solve<G: Grid>(
        &self,
        data: &mut Data,
        rows: &mut Table,
        start: &Edge,
        end: &Edge,
        checks_spread: bool,
        first_column: u32,
        #[comptime] tile: Tile,
    ) -> Findings {
        self.load_rows(&*data, rows, tile);
        data.back_up(&self.place, self.start, &*rows, tile);
        let mut spread = false;
        if comptime!(data.factors.layout.mode != Mode::Load) {
            if checks_spread {
                let place = &self.place;
                spread = is_spread(&*data, place, self.start, &*rows, first_column, tile.rows);
            }
        }
        let mut factors = data.factors.reloading();
        let scales = self.scale_columns::<G>(&*data, rows, &mut factors, tile);
        let mut norms = Norms::new();
        let mut sweep = self.begin(&*rows, &mut factors, &mut norms);
        sweep.top.settle(start);
        sweep.bottom.settle(start);
        #[unroll]
        for index in 2..tile.rows {
            let row = self.scaled(&*rows, index, &mut factors, &mut norms);
            let pivot = sweep.eliminate(&row, &mut factors, self.strip, index * LEAF_ROW_WORDS);
            let made_up = literal(comptime!(irregular(index))) * pivot.inverse;
            rows.set(LOWER, index - 1, pivot.next);
            rows.set(UPPER, index - 1, pivot.after_next);
            rows.set(DIAG, index - 1, made_up - pivot.start_before);
            rows.set(RHS, index - 1, pivot.rhs);
        }

        rows.set(RHS, 0usize, start.x_after);
        rows.set(DIAG, 0usize, start.probe_after);
        rows.set(RHS, comptime!(tile.rows - 1), end.x_before);
        rows.set(DIAG, comptime!(tile.rows - 1), end.probe_before);
        substitute(rows, RHS, end.x_after, tile);
        substitute(rows, DIAG, end.probe_after, tile);
        #[unroll]
        for index in 0..tile.rows {
            norms.include_x(rows.get(RHS, index));
            norms.include_growth(rows.get(DIAG, index));
        }
        if norms.has_small_row() {
            let (in_matrix, in_rhs) =
                data.subnormals(&self.place, self.start, comptime!(tile.rows).runtime());
            norms.include_subnormals(in_matrix, in_rhs);
        }
        if self.scales_columns {
            scales.undo(rows, self.place.rows - self.start, &mut norms);
        }
        Findings {
            norms,
            is_spread: spread,
        }
    }

    fn load_rows(&self, data: &Data, rows: &mut Table, #[comptime] tile: Tile) {
        let padding = comptime!(Padding::Relay);
        data.load(&self.place, self.start, 1usize, rows, 0usize, tile, padding);
    }

    /// The scales are unspecified unless the leaf has any.
    fn scale_columns<G: Grid>(
        &self,
        data: &Data,
        rows: &mut Table,
        factors: &mut FactorStore,
        #[comptime] tile: Tile,
    ) -> Scales {
        let mut scales = Scales::new::<G>(tile.rows);
        if self.scales_columns {
            let strip = factors.after(self.strip, comptime!(tile.rows * LEAF_ROW_WORDS));
            scales.find(data, &self.place, self.start, factors, strip);
            scales.apply(rows, self.place.rows - self.start, data.factors.layout.mode);
        }
        scales
    }

    /// The first two rows are a link as they are.
    fn begin(&self, rows: &Table, factors: &mut FactorStore, norms: &mut Norms) -> Sweep {
        let first = self.scaled(rows, 0usize, factors, norms);
        let second = self.scaled(rows, 1usize, factors, norms);
        Sweep {
            top: Carried {
                start_before: factors.memoize(self.strip, PIVOT, first.lower),
                start_after: factors.memoize(self.strip, PIVOT + 1, first.diag),
                lead: first.upper,
                next: zero(),
                rhs: first.rhs,
            },
            bottom: Carried {
                start_before: zero(),
                start_after: factors.memoize(self.strip, PIVOT + 2, second.lower),
                lead: second.diag,
                next: second.upper,
                rhs: second.rhs,
            },
        }
    }

    /// A row, scaled to a largest coefficient of about one.
    fn scaled(
        &self,
        rows: &Table,
        index: usize,
        factors: &mut FactorStore,
        norms: &mut Norms,
    ) -> Row {
        let row = Row::read(rows, index);
        let largest = max(
            magnitude(row.diag),
            max(magnitude(row.lower), magnitude(row.upper)),
        );
        let scale = factors.memoize(self.strip, index * LEAF_ROW_WORDS, scale_for(largest));
        norms.include_row_scale(scale);
        norms.include_rhs(row.rhs, row.rhs * scale);
        Row {
            lower: row.lower * scale,
            diag: row.diag * scale,
            upper: row.upper * scale,
            rhs: row.rhs * scale,
        }
    }
}

/// Solves the pivot rows for the right-hand side in `word`, given the last unknown and the `next`.
#[cube]
fn substitute(rows: &mut Table, word: usize, next: Real, #[comptime] tile: Tile) {
    let mut after_next = next;
    #[unroll]
    for done in 2..tile.rows {
        let index = comptime!(tile.rows - done);
        let known = rows.get(word, index) - rows.get(UPPER, index) * after_next;
        after_next = rows.get(word, index + 1);
        rows.set(word, index, known - rows.get(LOWER, index) * after_next);
    }
}

/// Numbers from 0.5 to 1 with no pattern that a matrix is likely to share.
fn irregular(index: usize) -> f32 {
    0.5 + 0.5 * (index as f32 * std::f32::consts::GOLDEN_RATIO).fract()
}
