//! Transforms.

use super::Plan;
use crate::operands::Operands;
use crate::task;
use gridstep::fft::{self, Array, Complex, Options, Real, Sample, Transform};
use gridstep::{Queue, Report, Result};
use pyo3::pyfunction;

pub(super) fn real<F: Real>(queue: &Queue, work: &task::Transform) -> Result<Box<dyn Plan>> {
    let (array, options) = (&array(work), &Options::default());
    Ok(match work.inverse {
        true => Box::new(Transform::<_, F>::inverse_real(queue, array, options)?),
        false => Box::new(Transform::<F, _>::forward_real(queue, array, options)?),
    })
}

pub(super) fn complex<F: Real>(queue: &Queue, work: &task::Transform) -> Result<Box<dyn Plan>> {
    let (array, options) = (&array(work), &Options::default());
    Ok(Box::new(match work.inverse {
        true => Transform::<Complex<F>, _>::inverse(queue, array, options)?,
        false => Transform::<Complex<F>, _>::forward(queue, array, options)?,
    }))
}

#[pyfunction]
pub(crate) fn fast_len(least: u32) -> usize {
    fft::fast_len(least)
}

fn array(work: &task::Transform) -> Array {
    Array::new(&work.shape).along(&work.axes)
}

impl<I: Sample, O: Sample> Plan for Transform<I, O> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let (input, output) = (operands.input(0)?, operands.output(0)?);
        self.enqueue(&input, &output)?;
        operands.deliver(&output)
    }

    fn finish(&mut self) -> Result<Report> {
        Transform::finish(self)
    }
}
