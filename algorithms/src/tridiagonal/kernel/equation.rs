//! Elimination without pivoting, of which Thomas, CR and PCR are three orders.

use super::factors::FactorStore;
use super::load::Row;
use super::real::{Real, one, zero};
use super::status::Norms;
use super::table::Table;
use gridstep_core::math::reciprocal;
use gridstep_core::prelude::*;

/// A row's stored factors: its outer coefficients and the reciprocal of its pivot.
pub(crate) const ROW_WORDS: usize = 3;

/// `before x_before + x + after x_after = rhs`, for some unknown on either side.
#[derive(CubeType, CubeTypeMut)]
pub(super) struct Equation {
    pub(super) before: Real,
    pub(super) after: Real,
    pub(super) rhs: Real,
    /// How much an error in the rows, relative to their diagonal, may have grown in `rhs`. A pivot
    /// that only rounding keeps from zero drives it to 1/epsilon, whatever the right-hand side.
    pub(super) growth: Real,
}

#[cube]
impl Equation {
    /// `x = 0`.
    pub(super) fn nothing() -> Equation {
        Equation {
            before: zero(),
            after: zero(),
            rhs: zero(),
            growth: zero(),
        }
    }

    /// `x = x_before`, which leaves an unknown in a row as it is.
    pub(super) fn same_as_before() -> Equation {
        let mut equation = Equation::nothing();
        equation.before = -one();
        equation
    }

    /// `x = x_after`, likewise.
    pub(super) fn same_as_after() -> Equation {
        let mut equation = Equation::nothing();
        equation.after = -one();
        equation
    }

    pub(super) fn of(row: &Row) -> Equation {
        let scale = reciprocal::<Real>(row.diag);
        Equation {
            before: row.lower * scale,
            after: row.upper * scale,
            rhs: row.rhs * scale,
            // One. As a constant, it would make SPIR-V invalid when a loop carries it on.
            growth: (row.diag * scale).abs(),
        }
    }

    /// A step of cyclic reduction: removes both neighbours, and reaches twice as far.
    pub(super) fn between(&self, before: &Equation, after: &Equation) -> Equation {
        let scale =
            reciprocal::<Real>(one() - self.before * before.after - self.after * after.before);
        let growth = self.before.abs() * before.growth + self.after.abs() * after.growth;
        Equation {
            before: -(self.before * before.before) * scale,
            after: -(self.after * after.after) * scale,
            rhs: (self.rhs - self.before * before.rhs - self.after * after.rhs) * scale,
            growth: (self.growth + growth) * scale.abs(),
        }
    }

    /// Removes the unknown before, whose own `after` is this one.
    pub(super) fn following(&self, before: &Equation) -> Equation {
        let scale = reciprocal::<Real>(one() - self.before * before.after);
        Equation {
            before: -(self.before * before.before) * scale,
            after: self.after * scale,
            rhs: (self.rhs - self.before * before.rhs) * scale,
            growth: (self.growth + self.before.abs() * before.growth) * scale.abs(),
        }
    }

    /// Removes the unknown after, whose own `before` is the same as this one's.
    pub(super) fn reaching_past(&self, after: &Equation) -> Equation {
        Equation {
            before: self.before - self.after * after.before,
            after: -(self.after * after.after),
            rhs: self.rhs - self.after * after.rhs,
            growth: self.growth + self.after.abs() * after.growth,
        }
    }

    pub(super) fn solve(&self, before: Real, after: Real) -> Real {
        self.rhs - self.before * before - self.after * after
    }

    pub(super) fn read(table: &Table, record: usize) -> Equation {
        Equation {
            before: table.get(0usize, record),
            after: table.get(1usize, record),
            rhs: table.get(2usize, record),
            growth: table.get(3usize, record),
        }
    }

    pub(super) fn load(words: &[Real], at: usize) -> Equation {
        Equation {
            before: words[at],
            after: words[at + 1],
            rhs: words[at + 2],
            growth: words[at + 3],
        }
    }

    pub(super) fn save(&self, words: &mut [Real], at: usize) {
        words[at] = self.before;
        words[at + 1] = self.after;
        words[at + 2] = self.rhs;
        words[at + 3] = self.growth;
    }

    pub(super) fn write(&self, table: &mut Table, record: usize) {
        table.set(0usize, record, self.before);
        table.set(1usize, record, self.after);
        table.set(2usize, record, self.rhs);
        table.set(3usize, record, self.growth);
    }
}

/// A step of Thomas: removes the unknown before from the `index`th row of a strip.
#[cube]
pub(super) fn advance(
    row: &Row,
    before: &Equation,
    norms: &mut Norms,
    factors: &mut FactorStore,
    strip: usize,
    index: usize,
) -> Equation {
    let word = index * ROW_WORDS;
    let lower = factors.memoize(strip, word, row.lower);
    let scale = reciprocal::<Real>(row.diag - lower * before.after);
    let scale = factors.memoize(strip, word + 1, scale);
    norms.include_rhs(row.rhs, row.rhs * scale);
    Equation {
        before: -(lower * before.before) * scale,
        after: factors.memoize(strip, word + 2, row.upper * scale),
        rhs: (row.rhs - lower * before.rhs) * scale,
        growth: (row.diag.abs() + lower.abs() * before.growth) * scale.abs(),
    }
}
