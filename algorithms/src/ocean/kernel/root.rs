//! The inverse square root of a symmetric matrix, from products alone.

use super::Real;
use super::matrix::{Factors, Matrix};
use gridstep_core::prelude::*;

/// More than the worst condition that is admitted needs in `f64`.
pub(crate) const MOST_ITERATIONS: u32 = 24;

/// The coupled Newton-Schulz iteration. `matrix` has its eigenvalues from `lowest` squared to one, and
/// tends to its root while `inverse` tends to the inverse of that.
///
/// Each step is scaled so that both ends of the range land on the same value, which shortens the slow
/// start by half (Chen and Chow, 2014). The range is known at every step, so no norm is needed.
#[cube]
pub(super) fn inverse_root<G: Grid>(
    matrix: &mut Matrix,
    inverse: &mut Matrix,
    factors: &mut Factors,
    lowest: Real,
    tolerance: Real,
) {
    let layout = comptime!(matrix.layout);
    let (one, two, three) = (Real::from_int(1), Real::from_int(2), Real::from_int(3));
    let mut step = Matrix::new::<G>(layout);
    let mut next = Matrix::new::<G>(layout);
    let mut lowest = lowest;
    for iteration in 0..MOST_ITERATIONS {
        let scale = (three / (one + lowest + lowest * lowest)).sqrt();
        let (linear, cubic) = (three * scale / two, -scale * scale * scale / two);
        lowest *= linear + cubic * lowest * lowest;
        if iteration == 0 {
            step.copy(&*matrix);
            step.scale_and_shift(cubic, linear);
            inverse.copy(&step);
        } else {
            step.multiply::<G>(factors, &*inverse, &*matrix);
            step.scale_and_shift(cubic, linear);
            next.multiply::<G>(factors, &step, &*inverse);
            inverse.copy(&next);
        }
        if one - lowest < tolerance {
            break;
        }
        next.multiply::<G>(factors, &*matrix, &step);
        matrix.copy(&next);
    }
}
