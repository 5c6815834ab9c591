//! RustFFT in `f64`, and the error against it.

use gridstep::fft::{Complex, Real, Sample};
use rand::prelude::*;
use rustfft::{FftDirection, FftPlanner};

pub(super) type Exact = Complex<f64>;

/// A sample that goes to `f64` and back.
pub(super) trait Tested: Sample {
    const EPSILON: f64;

    fn of(exact: Exact) -> Self;
    fn exact(self) -> Exact;
}

macro_rules! tested {
    ($($real:ty),*) => {$(
        impl Tested for $real {
            const EPSILON: f64 = <$real>::EPSILON as f64;

            fn of(exact: Exact) -> Self {
                exact.re as $real
            }
            fn exact(self) -> Exact {
                f64::from(self).into()
            }
        }
    )*};
}
tested!(f32, f64);

impl<F: Tested + Real> Tested for Complex<F> {
    const EPSILON: f64 = <F as Tested>::EPSILON;

    fn of(exact: Exact) -> Self {
        Self::new(F::of(exact), F::of(exact.im.into()))
    }
    fn exact(self) -> Exact {
        Exact::new(self.re.exact().re, self.im.exact().re)
    }
}

pub(super) fn noise<T: Tested>(len: usize) -> Vec<T> {
    let mut random = StdRng::seed_from_u64(len as u64);
    (0..len)
        .map(|_| {
            T::of(Exact::new(
                random.random_range(-1.0..1.0),
                random.random_range(-1.0..1.0),
            ))
        })
        .collect()
}

pub(super) fn exact<T: Tested>(points: &[T]) -> Vec<Exact> {
    points.iter().map(|point| point.exact()).collect()
}

/// Scaled as NumPy does.
pub(super) fn transformed(
    mut points: Vec<Exact>,
    shape: &[usize],
    axes: &[usize],
    direction: FftDirection,
) -> Vec<Exact> {
    for &axis in axes {
        let (len, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let transform = FftPlanner::new().plan_fft(len, direction);
        let divisor = if direction == FftDirection::Inverse {
            len as f64
        } else {
            1.0
        };
        for slab in points.chunks_mut(len * inner) {
            for first in 0..inner {
                let mut line: Vec<_> = slab[first..].iter().step_by(inner).copied().collect();
                transform.process(&mut line);
                slab[first..]
                    .iter_mut()
                    .step_by(inner)
                    .zip(line)
                    .for_each(|(point, bin)| *point = bin / divisor);
            }
        }
    }
    points
}

/// The bins that a real transform keeps.
pub(super) fn first_half(bins: Vec<Exact>, shape: &[usize], axis: usize) -> Vec<Exact> {
    let (len, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
    bins.chunks(len * inner)
        .flat_map(|slab| &slab[..(len / 2 + 1) * inner])
        .copied()
        .collect()
}

/// The error's norm may be an epsilon for each doubling of the length, and two more. In `f64` half of
/// that is the oracle's own.
#[track_caller]
pub(super) fn assert_close<T: Tested>(found: &[T], right: &[Exact], what: impl std::fmt::Debug) {
    assert_eq!(found.len(), right.len(), "{what:?}");
    let error: f64 = found
        .iter()
        .zip(right)
        .map(|(found, right)| (found.exact() - right).norm_sqr())
        .sum();
    let epsilons = (error / right.iter().map(Exact::norm_sqr).sum::<f64>()).sqrt() / T::EPSILON;
    assert!(
        epsilons <= 2.0 + (found.len() as f64).log2(),
        "{what:?} is off by {epsilons} epsilons"
    );
}
