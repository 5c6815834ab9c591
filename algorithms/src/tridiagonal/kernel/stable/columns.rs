//! The scaling of columns, for a system that fails with only its rows scaled.

use crate::tridiagonal::kernel::data::{Data, Place};
use crate::tridiagonal::kernel::factors::{FactorStore, Mode};
use crate::tridiagonal::kernel::load::{DIAG, LOWER, RHS, UPPER};
use crate::tridiagonal::kernel::magnitude::{binade, magnitude, scale_for};
use crate::tridiagonal::kernel::real::{Real, one};
use crate::tridiagonal::kernel::status::Norms;
use crate::tridiagonal::kernel::table::Table;
use gridstep_core::prelude::*;

/// A column is out of scale if it is 2 to this power times larger or smaller than the first.
const SPREAD_LOG: u32 = 10;

/// The words of a slot's scales among the stored factors.
pub(super) fn scale_words(rows: usize) -> usize {
    rows + 2
}

/// Powers of two for the columns of a slot's rows, from the one before its first to the one after
/// its last. They are found in a loop that does not unroll, which keeps them out of a GPU's registers.
#[derive(CubeType)]
pub(super) struct Scales {
    values: Box<[Real]>,
    #[cube(comptime)]
    rows: usize,
}

#[cube]
impl Scales {
    pub(super) fn new<G: Grid>(#[comptime] rows: usize) -> Scales {
        Scales {
            values: G::private::<Real>(comptime!(scale_words(rows))),
            rows,
        }
    }

    /// For the slot whose first row is `start`. They pass through `strip` of the stored factors.
    pub(super) fn find(
        &mut self,
        data: &Data,
        place: &Place,
        start: usize,
        factors: &mut FactorStore,
        strip: usize,
    ) {
        for nth in 0..min(comptime!(scale_words(self.rows)), place.rows - start + 2) {
            // A periodic system's ends are neighbours.
            let after = select(start + nth == 0, place.rows, start + nth);
            let column = select(after > place.rows, 0usize, after - 1);
            self.values[nth] = factors.memoize(strip, nth, scale_for(data.column(place, column)));
        }
    }

    /// Scales the first `count` rows. The others are padding.
    pub(super) fn apply(&self, rows: &mut Table, count: usize, #[comptime] mode: Mode) {
        if comptime!(mode != Mode::Load) {
            #[unroll]
            for index in 0..self.rows {
                #[unroll]
                for side in 0..3usize {
                    let word = comptime!([LOWER, DIAG, UPPER][side]);
                    let scale = select(index < count, self.values[index + side], one());
                    rows.set(word, index, rows.get(word, index) * scale);
                }
            }
        }
    }

    /// Turns the unknowns of the scaled rows into those of the caller's.
    pub(super) fn undo(&self, rows: &mut Table, count: usize, norms: &mut Norms) {
        #[unroll]
        for index in 0..self.rows {
            let scale = select(index < count, self.values[index + 1], one());
            let x = rows.get(RHS, index) * scale;
            norms.include_unscaled(x, scale);
            rows.set(RHS, index, x);
        }
    }
}

/// Whether a slot has a column that is out of scale with one of the magnitude `first`.
#[cube]
pub(super) fn is_spread(
    data: &Data,
    place: &Place,
    start: usize,
    rows: &Table,
    first: u32,
    #[comptime] count: usize,
) -> bool {
    let mut least = first;
    let mut most = first;
    #[unroll]
    for index in 0..count {
        let mut column = magnitude(rows.get(DIAG, index));
        if comptime!(index > 0) {
            column = max(column, magnitude(rows.get(UPPER, comptime!(index - 1))));
        }
        if comptime!(index + 1 < count) {
            column = max(column, magnitude(rows.get(LOWER, comptime!(index + 1))));
        }
        least = min(least, column);
        most = max(most, column);
    }
    // The slot lacks an entry of its first and last columns, and may have padding. So it reads them
    // whole before it is sure. An entry that it lacks is in its neighbour's rows.
    most = max(most, magnitude(rows.get(LOWER, 0usize)));
    most = max(most, magnitude(rows.get(UPPER, comptime!(count - 1))));
    let mut is_spread = false;
    if max(most - first, first - least) > SPREAD_LOG * binade() {
        for column in max(start, 1usize) - 1..min(start + count + 1, place.rows) {
            let own = data.column(place, column);
            is_spread = is_spread || max(own, first) - min(own, first) > SPREAD_LOG * binade();
        }
    }
    is_spread
}
