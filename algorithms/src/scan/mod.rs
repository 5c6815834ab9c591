//! Prefix sums over a whole array.
//!
//! [`inclusive`] and [`exclusive`] go from a slice to a result. A [`Scanner`] works on device buffers
//! without allocating or waiting.
//!
//! # Contract
//! - Integers wrap. Floats are added in an order that depends on the device and the length, and so
//!   is the same in every run there.
//! - The input is not written.
//! - An array may have up to [`MAX_VALUES`] values. A type that the device lacks is an error.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! assert_eq!(gridstep::scan::inclusive(&backend, &[3u32, 1, 4])?, [3, 4, 8]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod kernel;

use crate::occupancy::{Occupancy, largest_fitting};
use crate::sort::kernel::Tile;
use cubecl::ir::{ElemType, FloatKind, UIntKind};
use gridstep_core::{
    Backend, Binder, Bounds, Buffer, DeviceBuffer, DeviceKind, Error, Job, Limits,
};
use gridstep_core::{Options, Pod, Report, Result, Runner, Shape, check_range};
use std::marker::PhantomData;

/// The most values of an array.
pub const MAX_VALUES: u64 = 4_000_000_000;

/// `f32`, `f64`, `i32`, `u32`, `i64` and `u64`.
pub trait Element: Pod + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// What it is added as. Signed integers wrap just as unsigned ones do.
        const ADDED: super::ElemType;
    }
}

macro_rules! elements {
    ($($element:ty: $added:expr),*) => {$(
        impl Element for $element {}

        impl sealed::Sealed for $element {
            const ADDED: ElemType = $added;
        }
    )*};
}
elements!(
    f32: ElemType::Float(FloatKind::F32),
    f64: ElemType::Float(FloatKind::F64),
    i32: ElemType::UInt(UIntKind::U32),
    u32: ElemType::UInt(UIntKind::U32),
    i64: ElemType::UInt(UIntKind::U64),
    u64: ElemType::UInt(UIntKind::U64)
);

/// For each value, the sum of it and those before it.
pub fn inclusive<T: Element>(backend: &impl Backend, values: &[T]) -> Result<Vec<T>> {
    scan(backend, values, true)
}

/// For each value, the sum of those before it.
pub fn exclusive<T: Element>(backend: &impl Backend, values: &[T]) -> Result<Vec<T>> {
    scan(backend, values, false)
}

fn scan<T: Element>(backend: &impl Backend, values: &[T], is_inclusive: bool) -> Result<Vec<T>> {
    let mut scanner = Scanner::new(backend, values.len(), &Options::default())?;
    let sums = backend.allocate(values.len())?;
    scanner.enqueue(&backend.upload(values)?, &sums, is_inclusive)?;
    sums.download()
}

/// Finds the prefix sums of arrays of one length, on device buffers.
#[derive(Debug)]
pub struct Scanner<T> {
    plan: Plan,
    totals: DeviceBuffer<u8>,
    runner: Runner,
    element: PhantomData<T>,
}

impl<T: Element> Scanner<T> {
    /// Plans the scan, and allocates what it needs.
    pub fn new(backend: &impl Backend, len: usize, options: &Options) -> Result<Self> {
        check_range("the number of values", len as u64, 0..=MAX_VALUES)?;
        let backend = backend.queue();
        let info = backend.info();
        if !has(&info.limits, T::ADDED) {
            return Err(Error::Unsupported {
                what: format!("arrays of {}", std::any::type_name::<T>()),
                device: info.name.clone(),
            });
        }
        let plan = Plan::new(len, T::ADDED, Occupancy::new(&info.limits, options));
        Ok(Self {
            totals: backend.allocate::<T>(plan.blocks())?.as_bytes(),
            plan,
            runner: Runner::new(backend, options)?,
            element: PhantomData,
        })
    }

    /// Enqueues a scan as [`inclusive`] does it, and returns. `sums` must not overlap `values`.
    pub fn enqueue_inclusive(
        &mut self,
        values: &impl Buffer<T>,
        sums: &impl Buffer<T>,
    ) -> Result<()> {
        self.enqueue(values, sums, true)
    }

    /// The same for [`exclusive`].
    pub fn enqueue_exclusive(
        &mut self,
        values: &impl Buffer<T>,
        sums: &impl Buffer<T>,
    ) -> Result<()> {
        self.enqueue(values, sums, false)
    }

    /// Waits for all that was enqueued, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.runner.finish()
    }

    fn enqueue(
        &mut self,
        values: &impl Buffer<T>,
        sums: &impl Buffer<T>,
        is_inclusive: bool,
    ) -> Result<()> {
        let (values, sums) = (values.device_buffer(), sums.device_buffer());
        let len = self.plan.len as u64;
        check_range("the length of values", values.len() as u64, len..=len)?;
        check_range("the length of sums", sums.len() as u64, len..=len)?;
        let job = ScanJob {
            plan: self.plan,
            values: values.as_bytes(),
            sums: sums.as_bytes(),
            totals: &self.totals,
            is_inclusive,
        };
        job.enqueue(&mut self.runner)
    }
}

fn has(limits: &Limits, element: ElemType) -> bool {
    match element {
        ElemType::Float(FloatKind::F64) => limits.float64,
        ElemType::UInt(UIntKind::U64) => limits.int64,
        _ => true,
    }
}

#[derive(Clone, Copy, Debug)]
struct Plan {
    element: ElemType,
    len: usize,
    span_len: usize,
    tile: Tile,
}

impl Plan {
    fn new(len: usize, element: ElemType, occupancy: Occupancy) -> Self {
        let lanes = occupancy.lanes(512);
        let most = if occupancy.limits.kind == DeviceKind::Cpu {
            1024
        } else {
            8
        };
        // Besides its items, a lane has a word of padding and one in each of two collectives.
        let fits = |items| lanes * (items + 3) * element.size() <= occupancy.limits.local_bytes;
        let items = largest_fitting(1, most, fits);
        let tile = Tile { lanes, items };
        let span_len = len.div_ceil(occupancy.blocks(2, len)).max(1);
        Self {
            element,
            len,
            span_len: span_len.next_multiple_of(tile.len()),
            tile,
        }
    }

    fn blocks(&self) -> usize {
        self.len.div_ceil(self.span_len)
    }
}

struct ScanJob<'a> {
    plan: Plan,
    values: DeviceBuffer<u8>,
    sums: DeviceBuffer<u8>,
    totals: &'a DeviceBuffer<u8>,
    is_inclusive: bool,
}

impl ScanJob<'_> {
    /// Not generic, so that the kernel is compiled here and not by each caller.
    fn enqueue(&self, runner: &mut Runner) -> Result<()> {
        match self.plan.len {
            0 => Ok(()),
            _ => runner.enqueue(self),
        }
    }
}

impl Job for ScanJob<'_> {
    type Program = kernel::Scan;
    // SAFETY: both device buffers have been found to hold `len` values, and the queue has allocated
    // a total for each block. No index depends on the data.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        let plan = self.plan;
        Shape::new(plan.blocks() as u32, plan.tile.lanes as u32, 2).with_work(plan.len as u64)
    }

    fn args(&self, bind: &mut Binder) -> kernel::ArgsLaunch {
        kernel::ArgsLaunch::new(
            self.plan.element,
            bind.input(&self.values),
            bind.output(&self.sums),
            bind.output(self.totals),
            self.plan.len as u32,
            self.plan.span_len as u32,
            self.is_inclusive.into(),
            self.plan.tile,
        )
    }
}
