//! Systems on the host, and how good a solution of one is.

use crate::harness::{Case, Stop};
use gridstep::Extent;
use gridstep::element::Floating;
use gridstep::tridiagonal::{self, Batch, Options, Outcome};
use gridstep::{bf16, f16};
use rand::prelude::*;

pub(super) trait Number: Floating {
    const EPSILON: f64;
    fn of(value: f64) -> Self;
    fn wide(self) -> f64;
}

macro_rules! numbers {
    ($($number:ty: $of:expr),*) => {$(
        impl Number for $number {
            const EPSILON: f64 = 2.0 / (1u64 << <$number>::MANTISSA_DIGITS) as f64;
            fn of(value: f64) -> Self {
                $of(value)
            }
            fn wide(self) -> f64 {
                self.into()
            }
        }
    )*};
}
numbers!(f64: |value| value, f32: |value| value as f32, f16: f16::from_f64, bf16: bf16::from_f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// By rows and by columns, with a margin.
    Dominant,
    /// A diffusion operator with fixed ends: dominant with no margin, and badly conditioned.
    Weak,
    Random,
}

/// Rows of `lower`, `diag`, `upper` and `rhs`.
#[derive(Clone, Debug, Default)]
pub(super) struct System {
    pub(super) rows: Vec<[f64; 4]>,
    pub(super) periodic: bool,
}

/// A system's unknowns, and what became of it.
pub(super) type Solved = (Vec<f64>, Outcome);

impl System {
    pub(super) fn new([lower, diag, upper, rhs]: [&[f64]; 4]) -> Self {
        let rows = (0..rhs.len()).map(|row| [lower[row], diag[row], upper[row], rhs[row]]);
        Self {
            rows: rows.collect(),
            periodic: false,
        }
    }

    /// Its entries are exact in `T`.
    pub(super) fn random<T: Number>(rng: &mut StdRng, kind: Kind, len: usize) -> Self {
        let mut conductance = 1.0;
        let rows = (0..len).map(|_| {
            let [lower, diag, upper, rhs] = [(); 4].map(|()| rng.random_range(-1.0..1.0f64));
            let row = match kind {
                Kind::Dominant => [lower, diag + 2.1f64.copysign(diag), upper, rhs],
                Kind::Random => [lower, diag, upper, rhs],
                Kind::Weak => {
                    let before =
                        std::mem::replace(&mut conductance, 1.0 + (upper.abs() * 8.0).floor());
                    [-before, before + conductance, -conductance, rhs]
                }
            };
            row.map(|value| T::of(value).wide())
        });
        Self {
            rows: rows.collect(),
            periodic: false,
        }
    }

    /// The same matrix, with the right-hand side that has this solution.
    pub(super) fn solved_by(mut self, x: &[f64]) -> Self {
        for row in 0..x.len() {
            self.rows[row][3] = self.terms(row, x).iter().map(|(a, x)| a * x).sum();
        }
        self
    }

    pub(super) fn transpose(&self) -> Self {
        let len = self.rows.len();
        let rows = (0..len).map(|row| {
            let [_, diag, _, rhs] = self.rows[row];
            [
                self.rows[(row + len - 1) % len][2],
                diag,
                self.rows[(row + 1) % len][0],
                rhs,
            ]
        });
        Self {
            rows: rows.collect(),
            periodic: self.periodic,
        }
    }

    /// A row's coefficients, each with its unknown.
    fn terms(&self, row: usize, x: &[f64]) -> [(f64, f64); 3] {
        let ([lower, diag, upper, _], len) = (self.rows[row], x.len());
        let inside = |is_inside: bool, value| {
            if is_inside || self.periodic {
                value
            } else {
                0.0
            }
        };
        [
            (inside(row > 0, lower), x[(row + len - 1) % len]),
            (diag, x[row]),
            (inside(row + 1 < len, upper), x[(row + 1) % len]),
        ]
    }

    /// `|A x - d| / (|A| |x| + |d|)` in the maximum norm, or infinity if `x` is not finite.
    pub(super) fn backward_error(&self, x: &[f64]) -> f64 {
        assert_eq!(x.len(), self.rows.len());
        let [mut residual, mut matrix, mut rhs, mut largest] = [0.0f64; 4];
        for (row, &[.., given]) in self.rows.iter().enumerate() {
            let terms = self.terms(row, x);
            residual = residual.max((terms.iter().map(|(a, x)| a * x).sum::<f64>() - given).abs());
            matrix = matrix.max(terms.iter().map(|(a, _)| a.abs()).sum());
            (rhs, largest) = (rhs.max(given.abs()), largest.max(x[row].abs()));
        }
        match x.iter().all(|x| x.is_finite()) {
            true => residual / (matrix * largest + rhs).max(f64::MIN_POSITIVE),
            false => f64::INFINITY,
        }
    }

    #[track_caller]
    pub(super) fn assert_solved_by<T: Number>(&self, x: &[f64], context: &dyn std::fmt::Debug) {
        let (error, len) = (self.backward_error(x), x.len());
        assert!(
            error <= 16.0 * T::EPSILON,
            "{len} rows, {context:?}: backward error {error:e}"
        );
    }
}

/// Each system's places in a packed array of this shape, whose systems run along `axis`.
pub(super) fn places(shape: [usize; 3], axis: usize) -> Vec<Vec<usize>> {
    let strides = [shape[1] * shape[2], shape[2], 1];
    let starts =
        (0..shape.iter().product()).filter(|start| start / strides[axis] % shape[axis] == 0);
    let line = |start: usize| {
        (0..shape[axis])
            .map(|row| start + row * strides[axis])
            .collect()
    };
    starts.map(line).collect()
}

/// Places one after another.
pub(super) fn in_turn(systems: &[System]) -> Vec<Vec<usize>> {
    let mut all = 0..;
    (systems.iter())
        .map(|system| all.by_ref().take(system.rows.len()).collect())
        .collect()
}

/// The four arrays, with `len` elements of which the rest are NaN.
pub(super) fn scatter<T: Number>(
    systems: &[System],
    places: &[Vec<usize>],
    len: usize,
) -> [Vec<T>; 4] {
    std::array::from_fn(|column| {
        let mut array = vec![T::of(f64::NAN); len];
        for (system, places) in systems.iter().zip(places) {
            for (row, &place) in system.rows.iter().zip(places) {
                array[place] = T::of(row[column]);
            }
        }
        array
    })
}

pub(super) fn pick<T: Number>(array: &[T], places: &[usize]) -> Vec<f64> {
    places.iter().map(|&place| array[place].wide()).collect()
}

pub(super) fn solve_at<T: Number>(
    case: &Case,
    batch: &Batch,
    systems: &[System],
    places: &[Vec<usize>],
    options: &Options,
) -> Result<Vec<Solved>, gridstep::Error> {
    let [lower, diag, upper, rhs] = scatter::<T>(systems, places, batch.elements());
    let solution =
        tridiagonal::solve_batch(&case.backend, batch, [&lower, &diag, &upper], &rhs, options)?;
    let unknowns = places.iter().map(|places| pick(&solution.x, places));
    Ok(unknowns.zip(solution.outcomes.systems).collect())
}

/// Solves systems one after another, as a ragged batch if their sizes differ.
pub(super) fn solve<T: Number>(
    case: &Case,
    systems: &[System],
    options: &Options,
) -> Result<Vec<Solved>, Stop> {
    let sizes: Vec<_> = systems.iter().map(|system| system.rows.len()).collect();
    let batch = match sizes.iter().all(|&rows| rows == sizes[0]) {
        true => Batch::contiguous(Extent {
            count: sizes.len(),
            len: sizes[0],
        }),
        false => Batch::ragged(&sizes),
    };
    let batch = batch.periodic(systems[0].periodic);
    Ok(solve_at::<T>(
        case,
        &batch,
        systems,
        &in_turn(systems),
        options,
    )?)
}

/// The relative error in the 2-norm.
pub(super) fn forward_error(x: &[f64], right: &[f64]) -> f64 {
    let wrong: f64 = x
        .iter()
        .zip(right)
        .map(|(x, right)| (x - right).powi(2))
        .sum();
    (wrong / right.iter().map(|right| right * right).sum::<f64>()).sqrt()
}
