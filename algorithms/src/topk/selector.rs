//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::plan::Scheme;
use super::stage::stages_of;
use super::{Element, Error, MAX_VALUES, Method, Options, Rows};
use crate::occupancy::Occupancy;
use crate::sort::binding::{Call, Format, checked};
use crate::sort::element::Kind;
use crate::sort::engine::Engine;
use crate::sort::kernel::view::Tags;
use crate::topk::Reason;
use gridstep_core::{Backend, Buffer, Queue, Report, check_range};
use std::marker::PhantomData;

/// Selects the top k of rows of one shape, on device buffers.
#[derive(Debug)]
pub struct Selector<T> {
    engine: Engine,
    rows: Rows,
    result_rows: Rows,
    method: Option<Method>,
    element: PhantomData<T>,
}

impl<T: Element> Selector<T> {
    /// Plans the selection, and allocates what it needs.
    pub fn new(
        backend: &impl Backend,
        rows: &Rows,
        k: usize,
        options: &Options,
    ) -> Result<Self, Error> {
        let backend = backend.queue();
        let kind = Kind::of::<T>(backend.info())?;
        let (engine, method) = engine(backend, rows, k, kind, options)?;
        Ok(Self {
            engine,
            rows: rows.clone(),
            result_rows: rows.truncated(k),
            method,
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
    ) -> Result<(), Error> {
        self.engine.enqueue(&self.call(input, values, indices)?)
    }

    /// Waits for all that was enqueued, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.engine.runner.finish()
    }

    /// The shape of the result: k values for each row, or all of a ragged row that has fewer.
    pub fn result_rows(&self) -> &Rows {
        &self.result_rows
    }

    /// The method for the longest rows, unless there is nothing to select.
    pub fn method(&self) -> Option<Method> {
        self.method
    }

    /// The device memory that it has allocated for scratch.
    pub fn device_bytes(&self) -> usize {
        self.engine.bytes
    }

    fn call(
        &self,
        input: &impl Buffer<T>,
        values: &impl Buffer<T>,
        indices: &impl Buffer<u32>,
    ) -> Result<Call, Error> {
        Ok(Call {
            values: checked("input", input, &self.rows)?,
            given_tags: None,
            result_values: Some(checked("values", values, &self.result_rows)?),
            result_tags: Some(checked("indices", indices, &self.result_rows)?),
        })
    }
}

fn engine(
    queue: &Queue,
    rows: &Rows,
    k: usize,
    value: Kind,
    options: &Options,
) -> Result<(Engine, Option<Method>), Error> {
    rows.check(MAX_VALUES)?;
    if k > rows.longest() && rows.count() > 0 {
        let len = rows.longest();
        return Err(Reason::TooFewValues { k, len }.into());
    }
    if !options.unsorted {
        check_range(
            "a sorted k",
            k.min(rows.longest()) as u64,
            0..=crate::sort::MAX_VALUES,
        )?;
    }
    let format = Format {
        value,
        tag: Kind::INDEX,
        tags: Tags::Indices,
        descends: !options.smallest,
    };
    let occupancy = Occupancy::new(&queue.info().limits, &options.run);
    let mut plan = Vec::new();
    for group in crate::sort::rows::groups(rows, k) {
        let scheme = Scheme::new(&group, &format, options, occupancy)?;
        plan.push((group, scheme));
    }
    let engine = Engine::new(queue, &options.run, &plan, |allocator, group, scheme| {
        let binding = allocator.binding(group, &format)?;
        stages_of(allocator, binding, scheme, options.waives_ties)
    })?;
    Ok((engine, plan.last().map(|(_, scheme)| scheme.method())))
}
