//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::MAX_VALUES;
use super::kernel::{Scan, ScanShort};
use super::plan::Plan;
use gridstep_blocks::{Bytes, Extent, Scratch};
use gridstep_core::element::Number;
use gridstep_core::{Backend, Buffer, Options, Report, Result, Runner, check_length, check_range};
use std::marker::PhantomData;

/// Finds the prefix sums of arrays of one length, on device buffers.
#[derive(Debug)]
pub struct Scanner<T> {
    untyped: Untyped,
    element: PhantomData<T>,
}

impl<T: Number> Scanner<T> {
    /// Plans the scan, and allocates what it needs.
    pub fn new(backend: &impl Backend, len: usize, options: &Options) -> Result<Self> {
        Self::of_rows(backend, Extent { count: 1, len }, options)
    }

    /// The same for rows that follow each other, each of which is summed by itself.
    pub fn of_rows(backend: &impl Backend, rows: Extent, options: &Options) -> Result<Self> {
        let elements = rows.count.saturating_mul(rows.len);
        check_range("the number of values", elements as u64, 0..=MAX_VALUES)?;
        let queue = backend.queue();
        T::KIND.check_support(queue.info(), "arrays")?;
        let plan = Plan::new(T::KIND, rows, &queue.info().limits, options);
        Ok(Self {
            untyped: Untyped {
                plan,
                totals: Scratch::new(queue).allocate_kind(T::KIND, plan.blocks())?,
                runner: Runner::new(queue, options)?,
            },
            element: PhantomData,
        })
    }

    /// Enqueues a scan as [`inclusive`](super::inclusive) does it, and returns. `sums` must not overlap `values`.
    pub fn enqueue_inclusive(
        &mut self,
        values: &impl Buffer<T>,
        sums: &impl Buffer<T>,
    ) -> Result<()> {
        self.enqueue(values, sums, true)
    }

    /// The same for [`exclusive`](super::exclusive).
    pub fn enqueue_exclusive(
        &mut self,
        values: &impl Buffer<T>,
        sums: &impl Buffer<T>,
    ) -> Result<()> {
        self.enqueue(values, sums, false)
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.runner.finish()
    }

    pub(super) fn enqueue(
        &mut self,
        values: &impl Buffer<T>,
        sums: &impl Buffer<T>,
        is_inclusive: bool,
    ) -> Result<()> {
        let (values, sums) = (values.device_buffer(), sums.device_buffer());
        check_length("values", values.len(), self.untyped.plan.elements())?;
        check_length("sums", sums.len(), self.untyped.plan.elements())?;
        (self.untyped).enqueue(&values.as_bytes(), &mut sums.as_bytes(), is_inclusive)
    }
}

/// The solver without its element type, so that rustc compiles the kernel here and not in each caller.
#[derive(Debug)]
struct Untyped {
    plan: Plan,
    totals: Bytes,
    runner: Runner,
}

impl Untyped {
    fn enqueue(&mut self, values: &Bytes, sums: &mut Bytes, is_inclusive: bool) -> Result<()> {
        let plan = self.plan;
        let Extent { count: rows, len } = plan.rows;
        if plan.elements() == 0 {
            return Ok(());
        }
        if plan.is_short {
            return self.runner.enqueue(&ScanShort {
                number: plan.added.device_type(),
                values,
                sums,
                elements: plan.elements(),
                len,
                is_inclusive,
                tile: plan.tile,
                shape: plan.shape(),
            });
        }
        self.runner.enqueue(&Scan {
            number: plan.added.device_type(),
            values,
            sums,
            totals: &mut self.totals,
            rows,
            len,
            spans: plan.spans(),
            span_len: plan.span_len,
            is_inclusive,
            tile: plan.tile,
            shape: plan.shape(),
        })
    }
}
