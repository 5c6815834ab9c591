//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::{Element, MAX_VALUES, Method, Options, Rows};
use gridstep_blocks::sort::{Arrays, BitonicPlan, Format, GridPlan, GridSort, GroupView};
use gridstep_blocks::sort::{RowGroup, Storage, Tags};
use gridstep_blocks::{Occupancy, Scratch};
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Buffer, Meter, Queue, Report, Result, Runner};
use sealed::Sealed;
use std::marker::PhantomData;

/// What a [`Sorter`] moves along with the keys: [`Nothing`], their [`Indices`], or an [`Element`].
pub trait Along: Sealed {}

/// Sorts the keys alone.
#[derive(Clone, Copy, Debug)]
pub struct Nothing;

/// Finds where in its row each sorted key came from.
#[derive(Clone, Copy, Debug)]
pub struct Indices;

mod sealed {
    use super::*;

    pub trait Sealed {
        const TAGS: (Tags, Kind);
    }

    impl Sealed for Nothing {
        const TAGS: (Tags, Kind) = (Tags::None, Kind::U32);
    }

    impl Sealed for Indices {
        const TAGS: (Tags, Kind) = (Tags::Indices, Kind::U32);
    }

    impl<V: Element> Sealed for V {
        const TAGS: (Tags, Kind) = (Tags::Given, V::KIND);
    }
}

impl<A: Sealed> Along for A {}

/// Sorts rows of one shape, on device buffers.
///
/// `Sorter<f32>` sorts keys, `Sorter<f32, Indices>` also finds their indices, and `Sorter<f32, u64>`
/// sorts pairs. A result has [`Rows::elements`] elements, and a buffer, or a slice of one, to itself.
#[derive(Debug)]
pub struct Sorter<K, A = Nothing> {
    untyped: Untyped,
    elements: PhantomData<(K, A)>,
}

impl<K: Element, A: Along> Sorter<K, A> {
    /// Plans the sort, and allocates what it needs.
    pub fn new(backend: &impl Backend, rows: &Rows, options: &Options) -> Result<Self> {
        Ok(Self {
            untyped: Untyped::new(backend.queue(), rows, K::KIND, A::TAGS, options)?,
            elements: PhantomData,
        })
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.runner.finish()
    }

    /// The method for the longest rows, unless there is nothing to sort.
    pub fn method(&self) -> Option<Method> {
        self.untyped.method
    }

    /// The device memory that it has allocated for scratch.
    pub fn device_bytes(&self) -> usize {
        self.untyped.bytes
    }

    fn input(&self, keys: &impl Buffer<K>) -> Result<Arrays> {
        Arrays::checked("keys", keys, &self.untyped.rows).map(Arrays::new)
    }

    fn arrays(&self, keys: &impl Buffer<K>, sorted: &impl Buffer<K>) -> Result<Arrays> {
        let (input, rows) = (self.input(keys)?, &self.untyped.result_rows);
        Ok(Arrays {
            result_values: Some(Arrays::checked("sorted_keys", sorted, rows)?),
            ..input
        })
    }
}

impl<K: Element> Sorter<K> {
    /// Enqueues a sort, and returns.
    pub fn enqueue(&mut self, keys: &impl Buffer<K>, sorted_keys: &impl Buffer<K>) -> Result<()> {
        self.untyped.enqueue(self.arrays(keys, sorted_keys)?)
    }
}

impl<K: Element> Sorter<K, Indices> {
    /// Enqueues a sort, and returns.
    pub fn enqueue(
        &mut self,
        keys: &impl Buffer<K>,
        sorted_keys: &impl Buffer<K>,
        indices: &impl Buffer<u32>,
    ) -> Result<()> {
        let (arrays, rows) = (self.arrays(keys, sorted_keys)?, &self.untyped.result_rows);
        self.untyped.enqueue(arrays.with_indices(indices, rows)?)
    }

    /// As `enqueue`, without writing the keys.
    pub fn enqueue_argsort(
        &mut self,
        keys: &impl Buffer<K>,
        indices: &impl Buffer<u32>,
    ) -> Result<()> {
        let (arrays, rows) = (self.input(keys)?, &self.untyped.result_rows);
        self.untyped.enqueue(arrays.with_indices(indices, rows)?)
    }

    /// As `enqueue`, with the indices of 64 bits that NumPy and PyTorch have.
    pub fn enqueue_wide(
        &mut self,
        keys: &impl Buffer<K>,
        sorted_keys: &impl Buffer<K>,
        indices: &impl Buffer<i64>,
    ) -> Result<()> {
        self.widened(self.arrays(keys, sorted_keys)?, indices)
    }

    /// As `enqueue_argsort`, with such indices.
    pub fn enqueue_argsort_wide(
        &mut self,
        keys: &impl Buffer<K>,
        indices: &impl Buffer<i64>,
    ) -> Result<()> {
        self.widened(self.input(keys)?, indices)
    }

    fn widened(&mut self, arrays: Arrays, indices: &impl Buffer<i64>) -> Result<()> {
        let own = &mut self.untyped;
        own.enqueue(arrays.with_wide_indices(indices, &own.result_rows, own.queue.info())?)
    }
}

impl<K: Element, V: Element> Sorter<K, V> {
    /// Enqueues a sort, and returns. Each argument is keys and their values, laid out alike.
    pub fn enqueue(
        &mut self,
        pairs: (&impl Buffer<K>, &impl Buffer<V>),
        sorted: (&impl Buffer<K>, &impl Buffer<V>),
    ) -> Result<()> {
        let arrays = Arrays {
            given_tags: Some(Arrays::checked("values", pairs.1, &self.untyped.rows)?),
            result_tags: Some(Arrays::checked(
                "sorted_values",
                sorted.1,
                &self.untyped.result_rows,
            )?),
            ..self.arrays(pairs.0, sorted.0)?
        };
        self.untyped.enqueue(arrays)
    }
}

/// The sorter without its element types, so that rustc compiles it here and not in each caller.
#[derive(Debug)]
struct Untyped {
    rows: Rows,
    result_rows: Rows,
    /// One for each group of rows.
    sorts: Vec<GridSort>,
    method: Option<Method>,
    bytes: usize,
    queue: Queue,
    runner: Runner,
}

impl Untyped {
    fn new(
        queue: &Queue,
        rows: &Rows,
        key: Kind,
        (tags, tag): (Tags, Kind),
        options: &Options,
    ) -> Result<Self> {
        let format = Format {
            tag: Storage::new(tag, queue.info())?,
            value: Storage::new(key, queue.info())?,
            tags,
            descends: options.descends,
        };
        rows.check(MAX_VALUES)?;
        let runner = Runner::new(queue, &options.run)?;
        let occupancy = Occupancy::new(&queue.info().limits, &options.run);
        let (mut scratch, mut sorts, mut method) = (Scratch::new(queue), Vec::new(), None);
        for group in RowGroup::split(rows, usize::MAX) {
            let plan = match options.method {
                Some(Method::Bitonic) => {
                    GridPlan::Bitonic(BitonicPlan::new(group.rows, group.len, format, occupancy))
                }
                Some(Method::Radix) => GridPlan::radix(&group, format, occupancy),
                None => GridPlan::new(&group, format, occupancy),
            };
            method = Some(match plan {
                GridPlan::Bitonic(_) | GridPlan::Network(_) => Method::Bitonic,
                GridPlan::Radix(_) | GridPlan::Buckets(_) => Method::Radix,
            });
            let view = GroupView::new(&mut scratch, group, format)?;
            sorts.push(GridSort::new(&mut scratch, view, plan)?);
        }
        Ok(Self {
            rows: rows.clone(),
            result_rows: rows.truncated(usize::MAX),
            sorts,
            method,
            bytes: scratch.bytes(),
            queue: queue.clone(),
            runner,
        })
    }

    fn enqueue(&mut self, mut arrays: Arrays) -> Result<()> {
        let mut meter = Meter::new(self.sorts.iter().map(|sort| sort.elements() as u64).sum());
        self.sorts.iter_mut().try_for_each(|sort| {
            // SAFETY: the plans and the checks of the arrays are from the same rows and types.
            meter.part(sort.elements() as u64, || unsafe {
                sort.enqueue(&mut self.runner, &mut arrays)
            })
        })
    }
}
