//! Sorts and selections. A selection of all values is a sort.

use super::{Call, Plan};
use crate::error::Result;
use crate::task::Task;
use gridstep::Extent;
use gridstep::topk::{Element, Options, Rows, Selector};
use gridstep::{AnyBackend, Buffer, check_range};

struct Ranking<T> {
    selector: Selector<T>,
    elements: usize,
}

pub(super) fn plan<T: Element + Send>(
    backend: &AnyBackend,
    task: &Task,
    keep: usize,
    descends: bool,
) -> Result<Box<dyn Plan>> {
    // Indices are signed.
    check_range(
        "the length of a row",
        task.len() as u64,
        0..=i32::MAX as u64,
    )?;
    if keep > task.len() {
        return Err(gridstep::Error::from(gridstep::topk::Reason::TooFewValues {
            k: keep,
            len: task.len(),
        })
        .into());
    }
    let rows = Rows::uniform(Extent {
        count: task.lines(),
        len: task.len(),
    });
    let selector = Selector::<T>::new(
        backend,
        &rows,
        keep,
        &Options::default().smallest(!descends),
    )?;
    Ok(Box::new(Ranking {
        selector,
        elements: rows.elements(),
    }))
}

impl<T: Element + Send> Plan for Ranking<T> {
    fn enqueue(&mut self, call: &Call) -> Result<()> {
        let kept = self.selector.result_rows().elements();
        let (values, indices) = (call.output(0, kept)?, call.output(1, kept)?);
        self.selector
            .enqueue(&call.input(0, self.elements)?, &values, &indices)?;
        Ok(values.poison_both_if_failed(&indices)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.selector.finish().map(drop)?)
    }
}
