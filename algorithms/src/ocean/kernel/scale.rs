//! Checks observations against the ensemble, and puts them in the form that the analysis reads.

use super::Real;
use super::search::{NO_CELL, key_of};
use gridstep_core::prelude::*;

// The constants.
/// The root of the inflation over the members less one.
const FACTOR: usize = 0;
/// The square of the most that an innovation may be, in its expected standard deviations.
const GROSS: usize = 1;
const LARGEST: usize = 2;
/// Beyond this, the analysis's sums could overflow `f32`.
const FARTHEST: usize = 3;
const CELLS_IN_A_UNIT: usize = 4;

// The counters.
pub(crate) const USED: usize = 0;
/// The first observation whose innovation is beyond the farthest.
pub(crate) const TOO_FAR: usize = 1;

/// What a caller has given.
#[arguments]
pub(crate) struct Given {
    values: &[Real],
    errors: &[Real],
    /// By member.
    views: &[Real],
    /// Three coordinates each, which are all zero if the place is missing.
    vectors: &[Real],
    members: usize,
    count: usize,
    constants: &[Real],
}

#[cube]
impl Given {
    /// The mean, as the first member and what the others add to that, so that a large offset costs no digits.
    fn centre(&self, observation: usize) -> (Real, Real) {
        let origin = self.views[observation];
        let mut sum = Real::from_int(0);
        for member in 1..self.members {
            sum += self.views[member * self.count + observation] - origin;
        }
        (origin, sum / Real::cast_from(self.members as u32))
    }

    fn perturbation(&self, observation: usize, member: usize, origin: Real, shift: Real) -> Real {
        (self.views[member * self.count + observation] - origin - shift) * self.constants[FACTOR]
    }
}

/// Gives each observation that is used the key of its cell, and its *strength*: its share of a condition.
/// That of any other is negative.
#[program]
pub(crate) fn check<G: Grid>(
    real: Declared<Real>,
    given: &Given,
    keys: &mut [u32],
    strengths: &mut [Real],
    counters: &mut [Atomic<u32>],
    at: &Step,
) {
    let largest = given.constants[LARGEST];
    for observation in at.share::<G>(given.count) {
        let (origin, shift) = given.centre(observation);
        let mut variance = Real::from_int(0);
        for member in 0..given.members {
            let own = given.perturbation(observation, member, origin, shift);
            variance += own * own;
        }
        let (innovation, error) = (
            given.values[observation] - origin - shift,
            given.errors[observation],
        );
        let (x, y, z) = (
            given.vectors[3 * observation],
            given.vectors[3 * observation + 1],
            given.vectors[3 * observation + 2],
        );
        let is_whole = innovation.abs() < largest
            && error < largest
            && x * x + y * y + z * z > Real::from_int(0);
        let is_gross =
            innovation * innovation > given.constants[GROSS] * (variance + error * error);
        keys[observation] = NO_CELL;
        strengths[observation] = Real::from_int(-1);
        if is_whole && !is_gross {
            keys[observation] = key_of(x, y, z, given.constants[CELLS_IN_A_UNIT]);
            strengths[observation] = variance / error / error;
            counters[USED].fetch_add(1u32);
            if innovation.abs() * given.constants[FACTOR] >= given.constants[FARTHEST] * error {
                counters[TOO_FAR].fetch_min(observation as u32);
            }
        }
    }
}

/// Scales the observations, in rows of `side` in the `order` given.
#[program]
pub(crate) fn scale<G: Grid>(
    real: Declared<Real>,
    given: &Given,
    order: &[u32],
    side: usize,
    perturbations: &mut [Real],
    innovations: &mut [Real],
    at: &Step,
) {
    for row in at.share::<G>(given.count) {
        let observation = order[row] as usize;
        let (origin, shift) = given.centre(observation);
        let error = given.errors[observation];
        for member in 0..side {
            let own =
                given.perturbation(observation, min(member, given.members - 1), origin, shift);
            perturbations[row * side + member] =
                select(member < given.members, own / error, Real::from_int(0));
        }
        innovations[row] =
            (given.values[observation] - origin - shift) * given.constants[FACTOR] / error;
    }
}

/// Puts rows of so many numbers in an `order`.
#[program]
pub(crate) fn permute<G: Grid>(
    real: Declared<Real>,
    numbers: &[Real],
    order: &[u32],
    width: usize,
    ordered: &mut [Real],
    at: &Step,
) {
    for place in at.share::<G>(order.len() * width) {
        ordered[place] = numbers[order[place / width] as usize * width + place % width];
    }
}
