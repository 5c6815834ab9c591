//! Systems along any dimension, which the solver reads as they lie.

use super::{Call, Plan};
use crate::error::Result;
use crate::task::Task;
use gridstep::Extent;
use gridstep::element::Floating;
use gridstep::tridiagonal::{Batch, Matrix, Options, Solver, View};
use gridstep::{AnyBackend, Buffer};

struct Systems<T> {
    solver: Solver<T>,
    elements: usize,
}

pub(super) fn plan<T: Floating + Send>(
    backend: &AnyBackend,
    task: &Task,
    transposed: bool,
) -> Result<Box<dyn Plan>> {
    let batch = match task.extents() {
        [systems, rows, 1] => Batch::contiguous(Extent {
            count: systems,
            len: rows,
        }),
        extents => Batch::along(extents, 1),
    };
    let (elements, batch) = (batch.elements(), batch.transposed(transposed));
    Ok(Box::new(Systems {
        solver: Solver::<T>::new(backend, &batch, &Options::default())?,
        elements,
    }))
}

impl<T: Floating + Send> Plan for Systems<T> {
    fn enqueue(&mut self, call: &Call) -> Result<()> {
        let input = |nth| {
            call.input(nth, self.elements)
                .map(|buffer| View::packed(&buffer))
        };
        let (matrix, rhs) = (Matrix::new(input(0)?, input(1)?, input(2)?), input(3)?);
        let x = call.output(0, self.elements)?;
        self.solver.enqueue(&matrix, &rhs, &View::packed(&x))?;
        Ok(x.poison_if_failed()?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.solver.finish().map(drop)?)
    }
}
