//! The weights of a graph's edges.

use crate::ErrorKind::{Malformed, TooLarge};
use crate::table::Lines;
use crate::{Result, Values};

/// A float holds every decimal of up to 15 digits, so such a one can be told from it again.
const MOST_UNITS: f64 = 1e15;
const MOST_PLACES: u32 = 15;

/// Whole numbers stay exact, as long as all are whole.
#[derive(Debug, PartialEq)]
pub enum Weights {
    /// All are whole.
    Whole(Vec<i64>),
    /// None is NaN.
    Real(Vec<f64>),
}

impl Weights {
    pub(super) fn ones(len: usize) -> Self {
        Self::Whole(vec![1; len])
    }

    pub(super) fn of(values: Values, lines: &Lines) -> Result<Self> {
        let too_large = || TooLarge.because(format!("a weight is above {}", i64::MAX));
        let reals = match values {
            Values::I64(whole) => return Ok(Self::Whole(whole)),
            Values::U64(whole) => {
                return whole
                    .into_iter()
                    .map(|own| own.try_into().map_err(|_| too_large()))
                    .collect::<Result<_>>()
                    .map(Self::Whole);
            }
            Values::F64(reals) => reals,
            other => other.to_f64(),
        };
        if let Some(edge) = reals.iter().position(|weight| weight.is_nan()) {
            return Err(Malformed.at(lines.of(edge), format!("the weight of edge {edge} is NaN")));
        }
        let is_whole = |weight: &f64| weight.fract() == 0.0 && weight.abs() <= (1u64 << 53) as f64;
        Ok(match reals.iter().all(is_whole) {
            true => Self::Whole(reals.into_iter().map(|weight| weight as i64).collect()),
            false => Self::Real(reals),
        })
    }

    pub(super) fn repeat(&mut self, edge: usize) {
        match self {
            Self::Whole(weights) => weights.push(weights[edge]),
            Self::Real(weights) => weights.push(weights[edge]),
        }
    }

    /// The fewest decimal places in which all finite weights are exact, unless one then has over 15 digits.
    /// Times 10 to that power and rounded, they are whole numbers whose sums compare exactly.
    pub fn places(&self) -> Option<u32> {
        let Self::Real(weights) = self else {
            return Some(0);
        };
        let finite = || weights.iter().filter(|weight| weight.is_finite());
        let scale = |places| 10u64.pow(places) as f64;
        let is_exact =
            |weight: f64, places| (weight * scale(places)).round() / scale(places) == weight;
        let places = finite().try_fold(0, |least, &weight| {
            (least..=MOST_PLACES).find(|&places| is_exact(weight, places))
        })?;
        finite()
            .all(|weight| weight.abs() * scale(places) < MOST_UNITS)
            .then_some(places)
    }
}
