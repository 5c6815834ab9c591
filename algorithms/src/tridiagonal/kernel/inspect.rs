//! Magnitudes that the stable method reads from the caller's arrays, apart from its loads of rows.

use super::data::{Data, DataExpand, Place};
use super::factors::Mode;
use super::magnitude::binade;
use gridstep_core::prelude::*;

#[cube]
impl Data {
    /// The largest magnitude in a column of the matrix, or zero in a solve from stored factors.
    pub(super) fn column(&self, place: &Place, column: usize) -> u32 {
        if comptime!(self.factors.layout.mode == Mode::Load) {
            0u32.runtime()
        } else {
            self.largest_of_column(place, column)
        }
    }

    fn largest_of_column(&self, place: &Place, column: usize) -> u32 {
        let (form, is_open) = (comptime!(self.form), self.periodic == 0);
        let (is_first, is_last) = (column == 0, column + 1 == place.rows);
        let (_, above) = self.rows_of_outer_bands(place, select(is_first, place.rows, column) - 1);
        let (below, _) = self.rows_of_outer_bands(place, select(is_last, 0usize, column + 1));
        let upper = self.upper.magnitude(place, above, form);
        let upper = select(is_open && is_first, 0u32, upper);
        let lower = self.lower.magnitude(place, below, form);
        let lower = select(is_open && is_last, 0u32, lower);
        max(self.diag.magnitude(place, column, form), max(upper, lower))
    }

    /// Whether up to `count` rows from `first` on have a subnormal coefficient, and such a right-hand side.
    pub(super) fn subnormals(&self, place: &Place, first: usize, count: usize) -> (bool, bool) {
        let form = comptime!(self.form);
        // One less than the least magnitude, so that zero wraps to the top.
        let mut matrix = u32::MAX.runtime();
        let mut rhs = u32::MAX.runtime();
        for row in first..min(first + count, place.rows) {
            if comptime!(self.factors.layout.mode != Mode::Load) {
                let (above, below) = self.rows_of_outer_bands(place, row);
                matrix = min(matrix, self.lower.magnitude(place, above, form) - 1);
                matrix = min(matrix, self.diag.magnitude(place, row, form) - 1);
                matrix = min(matrix, self.upper.magnitude(place, below, form) - 1);
            }
            // The spare has been filled by now.
            if comptime!(form.in_place && !form.has_spare) {
                rhs = min(rhs, self.x.magnitude(place, row, form) - 1);
            } else {
                rhs = min(rhs, self.rhs.magnitude(place, row, form) - 1);
            }
        }
        (matrix < binade() - 1, rhs < binade() - 1)
    }
}
