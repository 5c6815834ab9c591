//! A plan with its memory on the device, to be enqueued without allocating or waiting.

mod group;

use super::plan::Plan;
use super::{Element, MAX_VALUES, Method, Options, Reason, Rows};
use gridstep_blocks::sort::{Arrays, Format, GroupView, RowGroup, Storage, Tags};
use gridstep_blocks::{Occupancy, Scratch};
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Buffer, Meter, Queue, Report, Result, Runner, check_range};
use group::GroupSelector;
use std::marker::PhantomData;

/// Selects the top k of rows of one shape, on device buffers.
#[derive(Debug)]
pub struct Selector<T> {
    untyped: Untyped,
    element: PhantomData<T>,
}

impl<T: Element> Selector<T> {
    /// Plans the selection, and allocates what it needs.
    pub fn new(backend: &impl Backend, rows: &Rows, k: usize, options: &Options) -> Result<Self> {
        Ok(Self {
            untyped: Untyped::new(backend.queue(), rows, k, T::KIND, options)?,
            element: PhantomData,
        })
    }

    /// Enqueues a selection, and returns. `values` and `indices` each have the elements of
    /// [`result_rows`](Self::result_rows), and a buffer, or a slice of one, to themselves.
    pub fn enqueue(
        &mut self,
        input: &impl Buffer<T>,
        values: &impl Buffer<T>,
        indices: &impl Buffer<u32>,
    ) -> Result<()> {
        let (arrays, rows) = (self.arrays(input, values)?, &self.untyped.result_rows);
        self.untyped.enqueue(arrays.with_indices(indices, rows)?)
    }

    /// The same, with the indices of 64 bits that NumPy and PyTorch have.
    pub fn enqueue_wide(
        &mut self,
        input: &impl Buffer<T>,
        values: &impl Buffer<T>,
        indices: &impl Buffer<i64>,
    ) -> Result<()> {
        let (arrays, own) = (self.arrays(input, values)?, &mut self.untyped);
        own.enqueue(arrays.with_wide_indices(indices, &own.result_rows, own.queue.info())?)
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.runner.finish()
    }

    /// The shape of the result: k values for each row, or all of a ragged row that has fewer.
    pub fn result_rows(&self) -> &Rows {
        &self.untyped.result_rows
    }

    /// The method for the longest rows, unless there is nothing to select.
    pub fn method(&self) -> Option<Method> {
        self.untyped.method
    }

    /// The device memory that it has allocated for scratch.
    pub fn device_bytes(&self) -> usize {
        self.untyped.bytes
    }

    fn arrays(&self, input: &impl Buffer<T>, values: &impl Buffer<T>) -> Result<Arrays> {
        let input = Arrays::checked("input", input, &self.untyped.rows)?;
        Ok(Arrays {
            result_values: Some(Arrays::checked("values", values, self.result_rows())?),
            ..Arrays::new(input)
        })
    }
}

/// The selector without its element type, so that rustc compiles the kernels here and not in each caller.
#[derive(Debug)]
struct Untyped {
    rows: Rows,
    result_rows: Rows,
    /// Each with its values, which weigh its progress.
    groups: Vec<(u64, GroupSelector)>,
    method: Option<Method>,
    bytes: usize,
    queue: Queue,
    runner: Runner,
}

impl Untyped {
    fn new(queue: &Queue, rows: &Rows, k: usize, kind: Kind, options: &Options) -> Result<Self> {
        let format = Format {
            value: Storage::new(kind, queue.info())?,
            tag: Storage::INDEX,
            tags: Tags::Indices,
            descends: !options.smallest,
        };
        rows.check(MAX_VALUES)?;
        let len = rows.longest();
        if k > len && rows.count() > 0 {
            return Err(Reason::TooFewValues { k, len }.into());
        }
        if !options.unsorted {
            check_range("a sorted k", k.min(len) as u64, 0..=crate::sort::MAX_VALUES)?;
        }
        let occupancy = Occupancy::new(&queue.info().limits, &options.run);
        let way = Report::blank(queue, &options.run)?.way;
        let plan = |group| Ok((Plan::new(&group, format, options, occupancy, way)?, group));
        let plans: Vec<_> =
            (RowGroup::split(rows, k).into_iter().map(plan)).collect::<Result<_>>()?;
        let method = plans.last().map(|(plan, _)| plan.method());
        let runner = Runner::new(queue, &options.run)?;
        let (mut scratch, mut groups) = (Scratch::new(queue), Vec::new());
        for (plan, group) in plans {
            let elements = group.elements() as u64;
            let view = GroupView::new(&mut scratch, group, format)?;
            groups.push((elements, GroupSelector::new(&mut scratch, view, plan)?));
        }
        Ok(Self {
            rows: rows.clone(),
            result_rows: rows.truncated(k),
            groups,
            method,
            bytes: scratch.bytes(),
            queue: queue.clone(),
            runner,
        })
    }

    fn enqueue(&mut self, mut arrays: Arrays) -> Result<()> {
        let mut meter = Meter::new(self.groups.iter().map(|(elements, _)| elements).sum());
        self.groups.iter_mut().try_for_each(|(elements, group)| {
            meter.part(*elements, || group.enqueue(&mut self.runner, &mut arrays))
        })
    }
}
