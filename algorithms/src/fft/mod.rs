//! Fast Fourier transforms and convolutions of any length, in `f32` and `f64`.
//!
//! The functions go from a slice to a vector. A [`Transform`] is planned once, works on the device's
//! buffers, and also takes batches and the axes of an [`Array`], which can be made from
//! [`Rows`](gridstep_blocks::Rows).
//!
//! # Contract
//! - Sign and scaling are NumPy's: the forward exponent is negative, and the inverse divides by the
//!   number of points. Inputs stay unchanged.
//! - The error, relative to the result's norm, is a few epsilon times the logarithm of the length.
//!   The last bits depend on the device. A NaN or an infinity spreads to its whole transform.
//! - Lengths whose prime factors are at most 13 are fastest. Others go by Bluestein's convolution,
//!   of at least twice the length.
//! - An empty or missing axis is an error with a [`Reason`]. An array whose scratch does not fit in one of
//!   the device's buffers is an [`Error`](gridstep_core::Error) too.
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
mod kernel;
mod plan;
mod policy;
mod reason;
mod roots;
mod solver;

pub use array::Array;
pub use gridstep_core::element::{Complex, Real, Sample};
pub use reason::Reason;
pub use solver::{Ends, Transform};

use crate::one_line;
use gridstep_blocks::Extent;
use gridstep_core::{Backend, Meter, Result};

options! {
    /// How to transform.
    #[derive(Eq)]
    {}
}

/// NumPy's `fft`.
pub fn forward<F: Real>(backend: &impl Backend, points: &[Complex<F>]) -> Result<Vec<Complex<F>>> {
    let array = Array::new(&[points.len()]);
    once(backend, Call::Forward, points, |options| {
        Transform::forward(backend, &array, options)
    })
}

/// NumPy's `ifft`.
pub fn inverse<F: Real>(backend: &impl Backend, bins: &[Complex<F>]) -> Result<Vec<Complex<F>>> {
    let array = Array::new(&[bins.len()]);
    once(backend, Call::Inverse, bins, |options| {
        Transform::inverse(backend, &array, options)
    })
}

/// NumPy's `rfft`: the first `len / 2 + 1` bins.
pub fn forward_real<F: Real>(backend: &impl Backend, points: &[F]) -> Result<Vec<Complex<F>>> {
    let array = Array::new(&[points.len()]);
    once(backend, Call::Forward, points, |options| {
        Transform::forward_real(backend, &array, options)
    })
}

/// NumPy's `irfft`: `len` points from their first `len / 2 + 1` bins.
pub fn inverse_real<F: Real>(
    backend: &impl Backend,
    bins: &[Complex<F>],
    len: usize,
) -> Result<Vec<F>> {
    let array = Array::new(&[len]);
    once(backend, Call::InverseReal { len }, bins, |options| {
        Transform::inverse_real(backend, &array, options)
    })
}

/// NumPy's `convolve`: all `signal.len() + filter.len() - 1` points.
pub fn convolve<T: Sample>(backend: &impl Backend, signal: &[T], filter: &[T]) -> Result<Vec<T>> {
    let (count, len) = (1, signal.len());
    let call = Call::Convolve {
        filter: bytemuck::cast_slice(filter).to_vec(),
    };
    once(backend, call, signal, |options| {
        Transform::convolution(
            backend,
            Extent { count, len },
            filter,
            Ends::Linear,
            options,
        )
    })
}

/// A length of at least `least` that is quick to transform, to pad an array to.
pub fn fast_len(least: u32) -> usize {
    plan::closely_padded(least as usize)
}

/// What a one-line call's plan depends on, besides its types and the length of its input.
#[derive(PartialEq)]
enum Call {
    Forward,
    Inverse,
    InverseReal { len: usize },
    Convolve { filter: Vec<u8> },
}

fn once<I: Sample, O: Sample>(
    backend: &impl Backend,
    call: Call,
    samples: &[I],
    transform: impl FnOnce(&Options) -> Result<Transform<I, O>>,
) -> Result<Vec<O>> {
    let units = samples.len() as u64;
    // Planning may launch too, so the meter comes first.
    let mut meter = Meter::new(units);
    let plan = || {
        let transform = transform(&Options::default())?;
        let output_len = transform.output_len();
        Ok((transform, output_len))
    };
    one_line::call(
        backend,
        call,
        samples,
        plan,
        |transform, input, output| meter.part(units, || transform.enqueue(input, output)),
        Transform::finish,
    )
}
