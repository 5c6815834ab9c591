//! Top-K, sorts and prefix sums.

use super::Plan;
use crate::operands::Operands;
use crate::task::{Dtype, Select, Sort};
use gridstep::element::{Element, Number};
use gridstep::scan::Scanner;
use gridstep::sort::{self, Indices, Sorter};
use gridstep::topk::{self, Selector};
use gridstep::{Extent, Options, Queue, Report, Result, Rows};

pub(super) fn select<T: Element>(queue: &Queue, work: Select) -> Result<Box<dyn Plan>> {
    let options = (topk::Options::default().smallest(!work.largest)).sorted(work.sorted);
    let selector = Selector::<T>::new(queue, &uniform(work.rows, work.len), work.k, &options)?;
    Ok(Box::new((selector, work)))
}

pub(super) fn sort<T: Element>(queue: &Queue, work: Sort) -> Result<Box<dyn Plan>> {
    let rows = uniform(work.rows, work.len);
    let options = sort::Options::default().descending(work.descending);
    Ok(match work.index {
        None => Box::new(Sorter::<T>::new(queue, &rows, &options)?),
        Some(_) => Box::new((Sorter::<T, Indices>::new(queue, &rows, &options)?, work)),
    })
}

pub(super) fn scan<T: Number>(queue: &Queue, count: usize, len: usize) -> Result<Box<dyn Plan>> {
    let scanner = Scanner::<T>::of_rows(queue, Extent { count, len }, &Options::default())?;
    Ok(Box::new(scanner))
}

fn uniform(count: usize, len: usize) -> Rows {
    Rows::uniform(Extent { count, len })
}

impl<T: Element> Plan for (Selector<T>, Select) {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let (input, values) = (operands.input(0)?, operands.output(0)?);
        if self.1.index == Dtype::Int64 {
            let indices = operands.output(1)?;
            self.0.enqueue_wide(&input, &values, &indices)?;
            operands.deliver_both(&values, &indices)
        } else {
            let indices = operands.output(1)?;
            self.0.enqueue(&input, &values, &indices)?;
            operands.deliver_both(&values, &indices)
        }
    }

    fn finish(&mut self) -> Result<Report> {
        self.0.finish()
    }
}

impl<T: Element> Plan for Sorter<T> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let (keys, sorted) = (operands.input(0)?, operands.output(0)?);
        self.enqueue(&keys, &sorted)?;
        operands.deliver(&sorted)
    }

    fn finish(&mut self) -> Result<Report> {
        Sorter::finish(self)
    }
}

impl<T: Element> Plan for (Sorter<T, Indices>, Sort) {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let ((sorter, work), keys) = (self, operands.input(0)?);
        let is_wide = work.index == Some(Dtype::Int64);
        match (work.values, is_wide) {
            (true, true) => {
                let (sorted, indices) = (operands.output(0)?, operands.output(1)?);
                sorter.enqueue_wide(&keys, &sorted, &indices)?;
                operands.deliver_both(&sorted, &indices)
            }
            (true, false) => {
                let (sorted, indices) = (operands.output(0)?, operands.output(1)?);
                sorter.enqueue(&keys, &sorted, &indices)?;
                operands.deliver_both(&sorted, &indices)
            }
            (false, true) => {
                let indices = operands.output(0)?;
                sorter.enqueue_argsort_wide(&keys, &indices)?;
                operands.deliver(&indices)
            }
            (false, false) => {
                let indices = operands.output(0)?;
                sorter.enqueue_argsort(&keys, &indices)?;
                operands.deliver(&indices)
            }
        }
    }

    fn finish(&mut self) -> Result<Report> {
        self.0.finish()
    }
}

impl<T: Number> Plan for Scanner<T> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let (values, sums) = (operands.input(0)?, operands.output(0)?);
        self.enqueue_inclusive(&values, &sums)?;
        operands.deliver(&sums)
    }

    fn finish(&mut self) -> Result<Report> {
        Scanner::finish(self)
    }
}
