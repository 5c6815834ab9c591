//! Banded systems, which the solver reads as they lie.

use super::Plan;
use crate::operands::Operands;
use crate::task::Solve;
use gridstep::tridiagonal::{Bands, Batch, Entry, Matrix, Options, Solver, Status, View};
use gridstep::{Queue, Report, Result};
use pyo3::pyfunction;
use std::sync::atomic::{AtomicU64, Ordering};

static DOUBTFUL: AtomicU64 = AtomicU64::new(0);

/// The checked calls so far in which some system was not solved. Python reads a call's statuses only if this has
/// grown meanwhile. A return value would not get through JAX.
#[pyfunction]
pub(crate) fn doubtful_solves() -> u64 {
    DOUBTFUL.load(Ordering::SeqCst)
}

struct Systems<T> {
    solver: Solver<T>,
    /// Along the axes of the solver's batch.
    work: Solve,
    rows: usize,
}

pub(super) fn plan<T: Entry>(queue: &Queue, work: &Solve, may_wait: bool) -> Result<Box<dyn Plan>> {
    let (mut work, [_, rows, inner]) = (work.clone(), work.shape);
    // Plans expect the last axis to be the fastest that has more than one element.
    let axis = if inner == 1 { 2 } else { 1 };
    for own in work.strides.iter_mut().chain([&mut work.shape]) {
        own.rotate_right(axis - 1);
    }
    let (below, above) = (work.below, work.above);
    let batch = (Batch::along(work.shape, axis).bands(Bands { below, above }))
        .periodic(work.periodic)
        .transposed(work.transposed)
        .conjugated(work.conjugated);
    let mut solver = Solver::<T>::new(queue, &batch, &Options::default().accept_underflow(true))?;
    if may_wait {
        solver = solver.allowed_to_wait();
    }
    Ok(Box::new(Systems { solver, work, rows }))
}

impl<T: Entry> Plan for Systems<T> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let strides = &self.work.strides;
        let inputs = (0..=strides.len()).map(|nth| operands.input::<T>(nth));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let band = |nth: usize| View::strided(&inputs[nth], 0, strides[nth]);
        let matrix = match strides.len() {
            3 => Matrix::new(band(0), band(1), band(2)),
            _ => Matrix::stacked(band(0).band_stride(self.rows)),
        };
        let (rhs, x) = (View::packed(&inputs[strides.len()]), operands.output(0)?);
        self.solver.enqueue(&matrix, &rhs, &View::packed(&x))?;
        let statuses = operands.output(1)?;
        self.solver.enqueue_statuses(&statuses)?;
        if self.work.checks && self.solver.worst_status()? != Status::Solved {
            DOUBTFUL.fetch_add(1, Ordering::SeqCst);
        }
        operands.deliver_both(&x, &statuses)
    }

    fn finish(&mut self) -> Result<Report> {
        self.solver.finish()
    }
}
