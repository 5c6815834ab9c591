//! Givens rotations, on rows that have been scaled to a largest coefficient of about one.

use crate::tridiagonal::kernel::factors::FactorStore;
use crate::tridiagonal::kernel::real::{Real, one, tiny, zero};
use gridstep_core::math::inverse_sqrt;
use gridstep_core::prelude::*;

/// A rotation's stored factors.
pub(super) const ROTATION_WORDS: usize = 2;

#[derive(CubeType)]
pub(super) struct Rotation {
    cosine: Real,
    sine: Real,
    /// The reciprocal of the pivot that it makes: not finite where both entries are zero.
    pub(super) inverse: Real,
}

#[cube]
impl Rotation {
    /// The rotation that makes `bottom` zero. After scaling, the squares cannot overflow, and if
    /// they underflow, `bottom` is far too small to matter.
    ///
    /// The last of a column `is_pivot`. Underflow there means a singular matrix, and may give NaN.
    pub(super) fn of(
        top: Real,
        bottom: Real,
        factors: &mut FactorStore,
        strip: usize,
        word: usize,
        #[comptime] is_pivot: bool,
    ) -> Rotation {
        let square = top * top + bottom * bottom;
        let inverse = inverse_sqrt::<Real>(square);
        let mut cosine = top * inverse;
        let mut sine = bottom * inverse;
        if comptime!(!is_pivot) {
            cosine = select(square < tiny(), one(), cosine);
            sine = select(square < tiny(), zero(), sine);
        }
        Rotation {
            cosine: factors.memoize(strip, word, cosine),
            sine: factors.memoize(strip, word + 1, sine),
            inverse,
        }
    }

    pub(super) fn apply(&self, top: Real, bottom: Real) -> (Real, Real) {
        (
            self.cosine * top + self.sine * bottom,
            self.cosine * bottom - self.sine * top,
        )
    }

    /// [`apply`](Rotation::apply) with a bottom of zero.
    pub(super) fn apply_to_top(&self, top: Real) -> (Real, Real) {
        (self.cosine * top, -(self.sine * top))
    }

    /// [`apply`](Rotation::apply) with a top of zero.
    pub(super) fn apply_to_bottom(&self, bottom: Real) -> (Real, Real) {
        (self.sine * bottom, self.cosine * bottom)
    }
}
