//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::kernel::{HostMemory, Passes, records::Pass};
use super::plan::{Filter, Operation, Plan};
use super::{Array, Complex, Options, Real, Sample};
use gridstep_blocks::{Bytes, Extent};
use gridstep_core::element::{Element, Kind};
use gridstep_core::{
    Backend, Buffer, DeviceBuffer, Meter, Queue, Report, Result, Runner, check_length, kept,
};
use num_complex::Complex64;
use std::marker::PhantomData;

/// So many entries take the host tens of milliseconds.
const LONG_TABLE: usize = 1 << 20;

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
    untyped: Untyped,
    samples: PhantomData<fn(I) -> O>,
}

impl<F: Real> Transform<Complex<F>, Complex<F>> {
    /// NumPy's `fftn`.
    pub fn forward(backend: &impl Backend, array: &Array, options: &Options) -> Result<Self> {
        Self::new(backend.queue(), array, Operation::Forward, options)
    }

    /// NumPy's `ifftn`, which divides by the number of points.
    pub fn inverse(backend: &impl Backend, array: &Array, options: &Options) -> Result<Self> {
        Self::new(backend.queue(), array, Operation::Inverse, options)
    }
}

impl<F: Real> Transform<F, Complex<F>> {
    /// NumPy's `rfftn`. The output has the shape of [`Array::halved`].
    pub fn forward_real(backend: &impl Backend, array: &Array, options: &Options) -> Result<Self> {
        Self::new(backend.queue(), array, Operation::ForwardReal, options)
    }
}

impl<F: Real> Transform<Complex<F>, F> {
    /// NumPy's `irfftn`. `array` is the output, and the input has the shape of [`Array::halved`].
    /// The imaginary parts of bins that must be real are ignored.
    pub fn inverse_real(backend: &impl Backend, array: &Array, options: &Options) -> Result<Self> {
        Self::new(backend.queue(), array, Operation::InverseReal, options)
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
    ) -> Result<Self> {
        let operation = Operation::Convolution(Filter {
            len: filter.len(),
            tap: &|nth| filter[nth].to_complex(),
            parts: size_of::<T>() / size_of::<T::Part>(),
            ends,
        });
        Self::new(backend.queue(), &Array::rows(extent), operation, options)
    }
}

impl<I: Sample, O: Sample> Transform<I, O> {
    fn new(queue: &Queue, array: &Array, operation: Operation, options: &Options) -> Result<Self> {
        Ok(Self {
            untyped: Untyped::new(queue, array, operation, I::Part::KIND, options)?,
            samples: PhantomData,
        })
    }

    /// The elements of an input.
    pub fn input_len(&self) -> usize {
        self.untyped.plan.lengths[0]
    }

    /// The elements of an output.
    pub fn output_len(&self) -> usize {
        self.untyped.plan.lengths[1]
    }

    /// Enqueues the work, and returns. The input stays as it is, and may not overlap the output.
    pub fn enqueue(&mut self, input: &impl Buffer<I>, output: &impl Buffer<O>) -> Result<()> {
        let (input, output) = (input.device_buffer(), output.device_buffer());
        check_length("input", input.len(), self.input_len())?;
        check_length("output", output.len(), self.output_len())?;
        (self.untyped).enqueue(&input.as_bytes(), &mut output.as_bytes())
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.runner.finish()
    }

    /// From the host and back, with a report of how it ran.
    pub fn run(&mut self, input: &[I]) -> Result<(Vec<O>, Report)> {
        let queue = &self.untyped.queue;
        let (input, output) = (queue.upload(input)?, queue.allocate(self.output_len())?);
        self.enqueue(&input, &output)?;
        let report = self.finish()?;
        Ok((output.download()?, report))
    }
}

/// The solver without its types, so that rustc compiles the kernel here and not in each caller.
#[derive(Debug)]
struct Untyped {
    /// Its table has moved to the device.
    plan: Plan,
    passes: DeviceBuffer<Pass>,
    table: Bytes,
    scratch: Bytes,
    queue: Queue,
    runner: Runner,
}

impl Untyped {
    fn new(
        queue: &Queue,
        array: &Array,
        operation: Operation,
        precision: Kind,
        options: &Options,
    ) -> Result<Self> {
        precision.check_support(queue.info(), "transforms")?;
        let (runner, limits) = (Runner::new(queue, &options.run)?, &queue.info().limits);
        // A filter's length is smooth and above one, so its transform needs no spectrum in turn.
        let spectrum = |filter: Vec<Complex64>| {
            let line = Array::new(&[filter.len()]);
            let mut transform = Self::new(queue, &line, Operation::Forward, precision, options)?;
            let mut bins = precision.allocate(queue, 2 * filter.len())?;
            let points = precision.upload(queue, bytemuck::cast_slice(&filter))?;
            // Planning can be cancelled, but adds no progress.
            Meter::new(1).part(0, || transform.enqueue(&points, &mut bins))?;
            Ok(bytemuck::pod_collect_to_vec(&precision.download(&bins)?))
        };
        let mut plan = Plan::new(array, operation, precision, limits, &options.run, &spectrum)?;
        let table = std::mem::take(&mut plan.table);
        if table.len() >= LONG_TABLE {
            kept::note_slow_plan();
        }
        Ok(Self {
            passes: queue.upload(&plan.passes)?,
            table: precision.upload(queue, bytemuck::cast_slice(&table))?,
            scratch: precision.allocate(queue, 2 * (plan.halves[0] + plan.halves[1]).max(1))?,
            plan,
            queue: queue.clone(),
            runner,
        })
    }

    /// The lengths must be the plan's.
    fn enqueue(&mut self, input: &Bytes, output: &mut Bytes) -> Result<()> {
        let Plan { layout, shape, .. } = self.plan;
        if shape.phases == 0 {
            return Ok(());
        }
        self.runner.enqueue(&Passes {
            real: self.plan.precision.device_type(),
            width: layout.width,
            input_parts: layout.parts[0],
            output_parts: layout.parts[1],
            memory: HostMemory {
                input,
                output,
                scratch: &mut self.scratch,
                table: &self.table,
                half: self.plan.halves[0] as u32,
                phases: shape.phases,
                parts: layout.parts,
            },
            passes: &self.passes,
            batch: self.plan.batch as u32,
            fixed: self.plan.fixed.clone(),
            layout,
            shape,
        })
    }
}
