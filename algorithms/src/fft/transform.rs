//! Planned transforms.

use super::engine::Engine;
use super::factors::{is_smooth, padded};
use super::script::{Axis, Script};
use super::{Array, Complex, Error, Options, Real, Sample};
use crate::fft::Reason;
use gridstep_blocks::Extent;
use gridstep_core::{Backend, Buffer, Report};
use std::marker::PhantomData;

/// The most points of a filter.
const MOST_TAPS: usize = 1 << 30;

/// What a convolution does at the ends of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ends {
    /// The row repeats. The result is as long as the row, and the filter may be no longer.
    Circular,
    /// The row has zeros on both sides. The result is as long as both together, less one.
    Linear,
}

/// A transform of arrays of one shape, from `I` to `O`. It holds its twiddles and its scratch, so
/// that running it allocates nothing, and all of it is one launch.
#[derive(Debug)]
pub struct Transform<I, O> {
    engine: Engine,
    /// Of the input and of the output.
    lengths: [usize; 2],
    samples: PhantomData<fn(I) -> O>,
}

impl<F: Real> Transform<Complex<F>, Complex<F>> {
    /// NumPy's `fftn`.
    pub fn forward(
        backend: &impl Backend,
        array: &Array,
        options: &Options,
    ) -> Result<Self, Error> {
        Self::complex(backend, array, false, options)
    }

    /// NumPy's `ifftn`, which divides by the number of points.
    pub fn inverse(
        backend: &impl Backend,
        array: &Array,
        options: &Options,
    ) -> Result<Self, Error> {
        Self::complex(backend, array, true, options)
    }

    fn complex(
        backend: &impl Backend,
        array: &Array,
        is_inverse: bool,
        options: &Options,
    ) -> Result<Self, Error> {
        let last = array.axis(array.checked_axes()?.0);
        Self::new(backend, [array.points(); 2], [2, 2], options, |script| {
            along(script, array, &array.axes)?;
            if is_inverse {
                script.invert(array.transformed_points());
            }
            if script.passes.is_empty() {
                script.resize(last, last.len);
            }
            Ok(())
        })
    }
}

impl<F: Real> Transform<F, Complex<F>> {
    /// NumPy's `rfftn`. The output has the shape of [`Array::halved`].
    pub fn forward_real(
        backend: &impl Backend,
        array: &Array,
        options: &Options,
    ) -> Result<Self, Error> {
        let (real, others) = array.checked_axes()?;
        let (real, bins) = (array.axis(real), array.halved());
        let parts = [parts_of(real), 2];
        Self::new(
            backend,
            [array.points(), bins.points()],
            parts,
            options,
            |script| {
                script.transform_real(real, parts[0] == 2)?;
                along(script, &bins, others)
            },
        )
    }
}

impl<F: Real> Transform<Complex<F>, F> {
    /// NumPy's `irfftn`. `array` is the output, and the input has the shape of [`Array::halved`].
    /// The imaginary parts of bins that must be real are ignored.
    pub fn inverse_real(
        backend: &impl Backend,
        array: &Array,
        options: &Options,
    ) -> Result<Self, Error> {
        let (real, others) = array.checked_axes()?;
        let (real, bins) = (array.axis(real), array.halved());
        let parts = [2, parts_of(real)];
        Self::new(
            backend,
            [bins.points(), array.points()],
            parts,
            options,
            |script| {
                script.invert(array.transformed_points() / parts[1]);
                along(script, &bins, others)?;
                script.transform_to_real(real, parts[1] == 2)
            },
        )
    }
}

impl<T: Sample> Transform<T, T> {
    /// Convolves each row with `filter`, whose spectrum is found once, here.
    pub fn convolution(
        backend: &impl Backend,
        extent: Extent,
        filter: &[T],
        ends: Ends,
        options: &Options,
    ) -> Result<Self, Error> {
        let (array, len) = (Array::rows(extent), extent.len);
        let axis = array.axis(array.checked_axes()?.0);
        let most = if ends == Ends::Circular {
            len
        } else {
            MOST_TAPS
        };
        if !(1..=most).contains(&filter.len()) {
            return Err(Reason::BadFilter {
                len: filter.len(),
                most,
            }
            .into());
        }
        let whole = len.saturating_add(filter.len() - 1);
        let kept = if ends == Ends::Circular { len } else { whole };
        let lengths = [axis.points(), axis.resized(kept).points()];
        Self::new(
            backend,
            lengths,
            [size_of::<T>() / size_of::<T::Part>(); 2],
            options,
            |script| {
                script.admit(axis)?;
                let period = match ends {
                    Ends::Circular if len > 1 && is_smooth(len) => len,
                    Ends::Circular => padded(2 * len),
                    Ends::Linear => padded(whole.max(2)),
                };
                script.admit(axis.resized(period))?;
                let mut taps = vec![Complex::ZERO; period];
                for (nth, tap) in filter.iter().enumerate() {
                    taps[nth] = tap.to_complex();
                    // On a longer circle, the row's end reaches its start from one length back.
                    if ends == Ends::Circular {
                        taps[period - len + nth] = tap.to_complex();
                    }
                }
                script.convolve(axis, taps, kept)
            },
        )
    }
}

impl<I: Sample, O: Sample> Transform<I, O> {
    fn new(
        backend: &impl Backend,
        lengths: [usize; 2],
        parts: [usize; 2],
        options: &Options,
        write: impl Fn(&mut Script) -> gridstep_core::Result<()>,
    ) -> Result<Self, Error> {
        let mut write = |script: &mut Script| {
            if lengths[0] == 0 {
                Ok(())
            } else {
                write(script)
            }
        };
        let engine = Engine::new(
            backend.queue(),
            &options.run,
            <I::Part as gridstep_core::element::Element>::KIND,
            parts,
            &mut write,
        )?;
        Ok(Self {
            engine,
            lengths,
            samples: PhantomData,
        })
    }

    /// The elements of an input.
    pub fn input_len(&self) -> usize {
        self.lengths[0]
    }

    /// The elements of an output.
    pub fn output_len(&self) -> usize {
        self.lengths[1]
    }

    /// Enqueues the work, and returns. The input stays as it is, and may not overlap the output.
    pub fn enqueue(
        &mut self,
        input: &impl Buffer<I>,
        output: &impl Buffer<O>,
    ) -> Result<(), Error> {
        let (input, output) = (input.device_buffer(), output.device_buffer());
        for (array, len, needed) in [
            ("input", input.len(), self.lengths[0]),
            ("output", output.len(), self.lengths[1]),
        ] {
            if len != needed {
                return Err(Error::WrongLength { array, len, needed });
            }
        }
        self.engine.enqueue(input.as_bytes(), output.as_bytes())
    }

    /// Waits for all that was enqueued since the last call, and says how it ran.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.engine.runner.finish()
    }

    /// From the host and back, with a report of how it ran.
    pub fn run(&mut self, input: &[I]) -> Result<(Vec<O>, Report), Error> {
        let queue = &self.engine.queue;
        let (input, output) = (queue.upload(input)?, queue.allocate(self.output_len())?);
        self.enqueue(&input, &output)?;
        let report = self.finish()?;
        Ok((output.download()?, report))
    }
}

fn along(script: &mut Script, array: &Array, axes: &[usize]) -> gridstep_core::Result<()> {
    axes.iter()
        .try_for_each(|&axis| script.transform(array.axis(axis)))
}

/// Neighbouring real numbers are taken as the parts of one point, which halves the work.
fn parts_of(real: Axis) -> usize {
    if real.len % 2 == 0 && real.inner == 1 {
        2
    } else {
        1
    }
}
