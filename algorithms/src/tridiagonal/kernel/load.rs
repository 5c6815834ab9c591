//! How rows get from the caller's arrays to a slot, and the solution back.

#![allow(clippy::too_many_arguments, reason = "some are fixed at compile time")]

use super::data::{Data, DataExpand, Place};
use super::factors::Mode;
use super::real::{Packet, Real, one, widened, zero};
use super::table::Table;
use super::tile::Tile;
use gridstep_core::prelude::*;

/// The words of a [`Row`] in a [`Table`]. Solvers leave `x` in place of the right-hand side.
pub(super) const LOWER: usize = 0;
pub(super) const DIAG: usize = 1;
pub(super) const UPPER: usize = 2;
pub(super) const RHS: usize = 3;

/// What the rows past a system's end say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Padding {
    /// That their unknowns are zero.
    Zeros,
    /// That `x[i + 1] = x[i - 1]`, which passes the two unknowns at the system's end on to the slot's.
    Relay,
}

/// `lower x[i - 1] + diag x[i] + upper x[i + 1] = rhs`.
#[derive(CubeType)]
pub(super) struct Row {
    pub(super) lower: Real,
    pub(super) diag: Real,
    pub(super) upper: Real,
    pub(super) rhs: Real,
}

#[cube]
impl Row {
    pub(super) fn read(rows: &Table, record: usize) -> Row {
        Row {
            lower: rows.get(LOWER, record),
            diag: rows.get(DIAG, record),
            upper: rows.get(UPPER, record),
            rhs: rows.get(RHS, record),
        }
    }
}

#[cube]
impl Data {
    /// Reads the rows `first`, `first + step` and so on into a slot's records, `tile.each()` apart,
    /// without what lies outside the matrix.
    pub(super) fn load(
        &self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &mut Table,
        record: usize,
        #[comptime] tile: Tile,
        #[comptime] padding: Padding,
    ) {
        let is_open = self.periodic == 0;
        let last = first + comptime!(tile.rows - 1) * step;
        // A GPU must not branch before its loads, and a CPU is faster if it need not clamp them.
        if comptime!(!tile.vectorises) {
            self.read(place, first, step, rows, record, tile, true);
        }
        if max(first, last) < place.rows {
            if comptime!(tile.vectorises) {
                self.read(place, first, step, rows, record, tile, false);
            }
        } else {
            if comptime!(tile.vectorises) {
                self.read(place, first, step, rows, record, tile, true);
            }
            #[unroll]
            for index in 0..tile.rows {
                let row = first + index * step;
                let at = record + index * comptime!(tile.each());
                let is_outside = row >= place.rows;
                if comptime!(padding == Padding::Relay) {
                    rows.replace_if(is_outside, LOWER, at, one());
                    rows.replace_if(is_outside, DIAG, at, zero());
                    rows.replace_if(is_outside, UPPER, at, -one());
                } else {
                    rows.replace_if(is_outside, LOWER, at, zero());
                    rows.replace_if(is_outside, UPPER, at, zero());
                }
                rows.replace_if(is_outside, RHS, at, zero());
                rows.replace_if(is_open && row + 1 == place.rows, UPPER, at, zero());
            }
        }
        rows.replace_if(is_open && first == 0, LOWER, record, zero());
        let at = record + comptime!((tile.rows - 1) * tile.each());
        rows.replace_if(is_open && last + 1 == place.rows, UPPER, at, zero());
    }

    /// If it `clamps`, it reads the last rows again in place of those past the end.
    fn read(
        &self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &mut Table,
        record: usize,
        #[comptime] tile: Tile,
        #[comptime] clamps: bool,
    ) {
        let (form, width) = (comptime!(self.form), comptime!(self.form.width));
        #[unroll]
        for packet in 0..comptime!(tile.rows / width) {
            let mut row = first + packet * width * step;
            if comptime!(clamps) {
                row = min(row, place.rows - width);
            }
            let at = record + packet * width * comptime!(tile.each());
            if comptime!(self.factors.layout.mode != Mode::Load) {
                let (above, below) = self.rows_of_outer_bands(place, row);
                let lower = self.lower.read(place, above, form);
                spread(lower, rows, LOWER, at, tile, width);
                let diag = self.diag.read(place, row, form);
                spread(diag, rows, DIAG, at, tile, width);
                let upper = self.upper.read(place, below, form);
                spread(upper, rows, UPPER, at, tile, width);
            }
            if comptime!(form.has_spare) {
                let mut packet = self.x.read(place, row, form);
                if place.is_overwritten {
                    packet = self.rhs.read(place, row, form);
                }
                spread(packet, rows, RHS, at, tile, width);
            } else if comptime!(form.in_place) {
                spread(self.x.read(place, row, form), rows, RHS, at, tile, width);
            } else {
                spread(self.rhs.read(place, row, form), rows, RHS, at, tile, width);
            }
        }
    }

    /// Writes the solution from where [`load`](Data::load) put the right-hand side.
    pub(super) fn store(
        &mut self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &Table,
        record: usize,
        #[comptime] tile: Tile,
    ) {
        if comptime!(self.factors.layout.mode != Mode::Store) {
            self.x
                .write(place, first, step, rows, record, tile, self.form);
        }
    }

    /// Keeps the right-hand side of the rows that have been loaded from `first` on.
    pub(super) fn back_up(
        &mut self,
        place: &Place,
        first: usize,
        rows: &Table,
        #[comptime] tile: Tile,
    ) {
        if comptime!(self.form.has_spare) {
            if !place.is_overwritten {
                self.rhs
                    .write(place, first, 1usize, rows, 0usize, tile, self.form);
            }
        }
    }

    pub(super) fn rows_of_outer_bands(&self, place: &Place, row: usize) -> (usize, usize) {
        if comptime!(self.form.transposed) {
            (
                select(row == 0, place.rows, row) - 1,
                select(row + 1 == place.rows, 0usize, row + 1),
            )
        } else {
            (row, row)
        }
    }
}

/// Puts a packet's values into one word of a slot's records.
#[cube]
fn spread(
    packet: Packet,
    rows: &mut Table,
    word: usize,
    record: usize,
    #[comptime] tile: Tile,
    #[comptime] width: usize,
) {
    #[unroll]
    for within in 0..width {
        let at = record + within * comptime!(tile.each());
        rows.set(word, at, widened(packet.extract(within)));
    }
}
