//! Signals to transform, and the check of their results.

use crate::Result;
use gridstep::fft::Complex;
use rand::prelude::*;

/// The most error of a result in `f32`, relative to its norm.
const TOLERANCE: f64 = 2e-6;

/// Seeded points in the unit square.
pub fn random_signal(seed: u64, len: usize) -> Vec<Complex<f32>> {
    let mut random = StdRng::seed_from_u64(seed);
    (0..len)
        .map(|_| {
            Complex::new(
                random.random_range(-1.0..1.0),
                random.random_range(-1.0..1.0),
            )
        })
        .collect()
}

/// A signal's spectrum, or with a filter their circular convolution, by RustFFT in `f64`.
pub fn exact_result(signal: &[Complex<f32>], filter: Option<&[Complex<f32>]>) -> Vec<Complex<f64>> {
    let (len, mut planner) = (signal.len(), rustfft::FftPlanner::new());
    let mut spectrum = |points: &[Complex<f32>]| {
        let mut bins: Vec<_> = points.iter().map(widened).collect();
        planner.plan_fft_forward(len).process(&mut bins);
        bins
    };
    let mut result = spectrum(signal);
    if let Some(filter) = filter {
        result
            .iter_mut()
            .zip(spectrum(filter))
            .for_each(|(bin, factor)| *bin *= factor / len as f64);
        planner.plan_fft_inverse(len).process(&mut result);
    }
    result
}

/// Fails unless a result is as near to the exact one as `f32` allows.
pub fn check_signal(found: &[Complex<f32>], exact: &[Complex<f64>]) -> Result<()> {
    let squares: f64 = found
        .iter()
        .zip(exact)
        .map(|(found, exact)| (widened(found) - exact).norm_sqr())
        .sum();
    let error = (squares / exact.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt();
    match found.len() == exact.len() && error <= TOLERANCE {
        true => Ok(()),
        false => Err(format!("a transform has a relative error of {error:e}").into()),
    }
}

fn widened(point: &Complex<f32>) -> Complex<f64> {
    Complex::new(point.re.into(), point.im.into())
}
