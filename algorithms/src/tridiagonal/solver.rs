//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::engine::{Arrays, Engine};
use super::kernel::tape::Mode;
use super::{Batch, Error, Floating, Matrix, Options, Outcomes, Plan, View};
use gridstep_core::{Backend, Report};
use std::marker::PhantomData;

/// Solves batches of one shape, on device buffers.
///
/// The `x` of a system that fails is unspecified. Downloading `x` checks that the device ran
/// correctly, but only [`outcomes`](Self::outcomes) tells which systems were solved.
#[derive(Debug)]
pub struct Solver<T> {
    engine: Engine,
    element: PhantomData<T>,
}

impl<T: Floating> Solver<T> {
    /// Plans a batch, and allocates what it needs.
    pub fn new(backend: &impl Backend, batch: &Batch, options: &Options) -> Result<Self, Error> {
        Ok(Self {
            engine: Engine::new(
                backend.queue(),
                super::element::float_kind::<T>(),
                batch,
                options,
            )?,
            element: PhantomData,
        })
    }

    /// Enqueues a solve, and returns. Only `x` is written, and it must have a buffer, or a slice of
    /// one, to itself.
    pub fn enqueue(&mut self, matrix: &Matrix<T>, rhs: &View<T>, x: &View<T>) -> Result<(), Error> {
        self.engine.enqueue(arrays(matrix, Some(rhs), x))
    }

    /// As [`enqueue`](Self::enqueue), with the solution in place of the right-hand side. If the
    /// stable method needs several tiles for a system, the first call allocates a word for each row.
    pub fn enqueue_in_place(&mut self, matrix: &Matrix<T>, rhs: &View<T>) -> Result<(), Error> {
        self.engine.enqueue(arrays(matrix, None, rhs))
    }

    /// Waits for all that was enqueued, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.engine.runner.finish()
    }

    /// Waits for all that was enqueued, and reads what became of each system in the last solve.
    pub fn outcomes(&mut self) -> Result<Outcomes, Error> {
        self.engine.outcomes()
    }

    /// Which method it uses, and why.
    pub fn plan(&self) -> &Plan {
        &self.engine.plan
    }

    /// The device memory that it has allocated for scratch and statuses.
    pub fn device_bytes(&self) -> usize {
        self.engine.bytes()
    }
}

fn arrays<'a, T>(matrix: &'a Matrix<T>, rhs: Option<&'a View<T>>, x: &'a View<T>) -> Arrays<'a> {
    Arrays {
        bands: matrix.arrays(),
        rhs: rhs.map(|rhs| &rhs.array),
        x: &x.array,
        mode: Mode::Off,
    }
}
