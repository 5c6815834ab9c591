//! Random tridiagonal systems, and the check of a solution.

use crate::Result;
use gridstep::element::Floating;
use gridstep::tridiagonal::{Batch, Matrix, View};
use gridstep::{Backend, DeviceBuffer};
use rand::prelude::*;
use std::ops::{Div, Mul, Sub};

/// `f32` or `f64`.
pub trait Number:
    Floating + Send + Sync + Into<f64> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// Its name in Rust.
    const NAME: &str;
    /// The distance from one to the next number.
    const EPSILON: f64;
    /// The same value.
    fn from_f32(value: f32) -> Self;
}

impl Number for f32 {
    const NAME: &str = "f32";
    const EPSILON: f64 = f32::EPSILON as f64;
    fn from_f32(value: f32) -> Self {
        value
    }
}

impl Number for f64 {
    const NAME: &str = "f64";
    const EPSILON: f64 = f64::EPSILON;
    fn from_f32(value: f32) -> Self {
        value.into()
    }
}

/// Rows that are independent of each other, so that any batch can be cut from them.
#[derive(Debug)]
pub struct Systems<T> {
    /// `lower`, `diag`, `upper` and `rhs`.
    pub arrays: [Vec<T>; 4],
}

impl<T: Number> Systems<T> {
    /// Entries from -1 to 1, with 3.1 added to the diagonal if it is to be dominant.
    pub fn random(len: usize, dominant: bool) -> Self {
        let mut rng = SmallRng::seed_from_u64(3);
        let shifts = [0.0, if dominant { 3.1 } else { 0.0 }, 0.0, 0.0];
        let entries = |shift: f32| {
            (0..len)
                .map(|_| T::from_f32(rng.random_range(-1.0..1.0) + shift))
                .collect()
        };
        Self {
            arrays: shifts.map(entries),
        }
    }

    /// The matrix and the right-hand side on a device, and room for the solution.
    pub fn upload(&self, backend: &impl Backend) -> Result<(Matrix<T>, View<T>, DeviceBuffer<T>)> {
        let [lower, diag, upper, rhs] = (self.arrays.each_ref())
            .map(|array| backend.upload(array).map(|buffer| View::packed(&buffer)));
        let x = backend.allocate(self.arrays[0].len())?;
        Ok((Matrix::new(lower?, diag?, upper?), rhs?, x))
    }

    /// Fails unless the backward error of `x` is a few epsilons. `stride` is that of the rows.
    pub fn check(&self, batch: &Batch, stride: usize, x: &[T]) -> Result<()> {
        let [mut residual, mut matrix, mut largest, mut rhs] = [0.0f64; 4];
        let rows = batch.rows();
        for (place, &own) in x[..batch.elements()].iter().enumerate() {
            let [lower, diag, upper, given] =
                self.arrays.each_ref().map(|array| array[place].into());
            let row = place / stride % rows;
            let before = if row > 0 {
                x[place - stride].into()
            } else {
                0.0
            };
            let after = if row + 1 < rows {
                x[place + stride].into()
            } else {
                0.0
            };
            let left = lower * before + diag * own.into() + upper * after - given;
            residual = residual.max(if left.is_nan() { f64::MAX } else { left.abs() });
            matrix = matrix.max(lower.abs() + diag.abs() + upper.abs());
            (largest, rhs) = (largest.max(own.into().abs()), rhs.max(given.abs()));
        }
        match residual / (matrix * largest + rhs) {
            error if error <= 16.0 * T::EPSILON => Ok(()),
            error => Err(format!("a solution has a backward error of {error:e}").into()),
        }
    }
}
