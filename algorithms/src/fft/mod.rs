//! Fast Fourier transforms and convolutions of any length, in `f32` and `f64`.
//!
//! The functions go from a slice to a vector. A [`Transform`] is planned once, works on the device's
//! buffers, and also takes batches and the axes of an [`Array`].
//!
//! # Contract
//! - Sign and scaling are NumPy's: the forward exponent is negative, and the inverse divides by the
//!   number of points. Inputs stay unchanged.
//! - The error, relative to the result's norm, is a few epsilon times the logarithm of the length.
//!   The last bits depend on the device. A NaN or an infinity spreads to its whole transform.
//! - Lengths whose prime factors are at most 13 are fastest. Others go by Bluestein's convolution,
//!   of at least twice the length.
//! - An empty or missing axis is an [`Error`]. So is an array whose scratch does not fit in one of the device's buffers.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! use gridstep::fft::{self, Complex};
//!
//! let bins = fft::forward_real(&backend, &[1.0f32, 2.0, 3.0, 4.0])?;
//! assert!((bins[1] - Complex::new(-2.0, 2.0)).norm_sqr() < 1e-10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod engine;
mod factors;
mod kernel;
mod reason;
mod roots;
mod script;
mod tiling;
mod transform;

pub use array::Array;
use gridstep_core::Error;
pub use gridstep_core::element::{Complex, Real, Sample};
pub use reason::Reason;
pub use transform::{Ends, Transform};

use gridstep_core::Backend;

/// How to transform.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    run: gridstep_core::Options,
}

impl Options {
    /// How the device's programs run.
    pub fn run(mut self, run: gridstep_core::Options) -> Self {
        self.run = run;
        self
    }
}

/// NumPy's `fft`.
pub fn forward<F: Real>(
    backend: &impl Backend,
    points: &[Complex<F>],
) -> Result<Vec<Complex<F>>, Error> {
    once(
        Transform::forward(backend, &Array::new(&[points.len()]), &Options::default()),
        points,
    )
}

/// NumPy's `ifft`.
pub fn inverse<F: Real>(
    backend: &impl Backend,
    bins: &[Complex<F>],
) -> Result<Vec<Complex<F>>, Error> {
    once(
        Transform::inverse(backend, &Array::new(&[bins.len()]), &Options::default()),
        bins,
    )
}

/// NumPy's `rfft`: the first `len / 2 + 1` bins.
pub fn forward_real<F: Real>(
    backend: &impl Backend,
    points: &[F],
) -> Result<Vec<Complex<F>>, Error> {
    once(
        Transform::forward_real(backend, &Array::new(&[points.len()]), &Options::default()),
        points,
    )
}

/// NumPy's `irfft`: `len` points from their first `len / 2 + 1` bins.
pub fn inverse_real<F: Real>(
    backend: &impl Backend,
    bins: &[Complex<F>],
    len: usize,
) -> Result<Vec<F>, Error> {
    once(
        Transform::inverse_real(backend, &Array::new(&[len]), &Options::default()),
        bins,
    )
}

/// NumPy's `convolve`: all `signal.len() + filter.len() - 1` points.
pub fn convolve<T: Sample>(
    backend: &impl Backend,
    signal: &[T],
    filter: &[T],
) -> Result<Vec<T>, Error> {
    let options = Options::default();
    once(
        Transform::convolution(
            backend,
            gridstep_blocks::Extent {
                count: 1,
                len: signal.len(),
            },
            filter,
            Ends::Linear,
            &options,
        ),
        signal,
    )
}

fn once<I: Sample, O: Sample>(
    transform: Result<Transform<I, O>, Error>,
    input: &[I],
) -> Result<Vec<O>, Error> {
    Ok(transform?.run(input)?.0)
}
