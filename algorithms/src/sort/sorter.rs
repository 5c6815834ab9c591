//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::binding::{Call, Format, checked};
use super::element::Kind;
use super::engine::Engine;
use super::kernel::view::Tags;
use super::plan::Scheme;
use super::stage::stage_of;
use super::{Element, Error, MAX_VALUES, Method, Options, Rows};
use crate::occupancy::Occupancy;
use gridstep_core::{Backend, Buffer, DeviceInfo, Queue, Report};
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
    #![allow(private_interfaces, reason = "nobody outside can name the trait")]
    use super::*;

    pub trait Sealed {
        fn tags(info: &DeviceInfo) -> gridstep_core::Result<(Tags, Kind)>;
    }

    impl Sealed for Nothing {
        fn tags(_: &DeviceInfo) -> gridstep_core::Result<(Tags, Kind)> {
            Ok((Tags::None, Kind::INDEX))
        }
    }

    impl Sealed for Indices {
        fn tags(_: &DeviceInfo) -> gridstep_core::Result<(Tags, Kind)> {
            Ok((Tags::Indices, Kind::INDEX))
        }
    }

    impl<V: Element> Sealed for V {
        fn tags(info: &DeviceInfo) -> gridstep_core::Result<(Tags, Kind)> {
            Ok((Tags::Given, Kind::of::<V>(info)?))
        }
    }
}

impl<A: Sealed> Along for A {}

/// Sorts rows of one shape, on device buffers.
///
/// `Sorter<f32>` sorts keys, `Sorter<f32, Indices>` also finds their indices, and `Sorter<f32, u64>`
/// sorts pairs. A result has [`Rows::elements`] elements, and a buffer, or a slice of one, to itself.
#[derive(Debug)]
pub struct Sorter<K, A = Nothing> {
    engine: Engine,
    rows: Rows,
    result_rows: Rows,
    method: Option<Method>,
    elements: PhantomData<(K, A)>,
}

impl<K: Element, A: Along> Sorter<K, A> {
    /// Plans the sort, and allocates what it needs.
    pub fn new(backend: &impl Backend, rows: &Rows, options: &Options) -> Result<Self, Error> {
        let backend = backend.queue();
        let (tags, tag) = A::tags(backend.info())?;
        let format = Format {
            value: Kind::of::<K>(backend.info())?,
            tag,
            tags,
            descends: options.descends,
        };
        let (engine, method) = engine(backend, rows, &format, options)?;
        Ok(Self {
            engine,
            rows: rows.clone(),
            result_rows: rows.truncated(usize::MAX),
            method,
            elements: PhantomData,
        })
    }

    /// Waits for all that was enqueued, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.engine.runner.finish()
    }

    /// The method for the longest rows, unless there is nothing to sort.
    pub fn method(&self) -> Option<Method> {
        self.method
    }

    /// The device memory that it has allocated for scratch.
    pub fn device_bytes(&self) -> usize {
        self.engine.bytes
    }

    fn call(&self, keys: &impl Buffer<K>, sorted: &impl Buffer<K>) -> Result<Call, Error> {
        Ok(Call {
            values: checked("keys", keys, &self.rows)?,
            given_tags: None,
            result_values: Some(checked("sorted_keys", sorted, &self.result_rows)?),
            result_tags: None,
        })
    }
}

impl<K: Element> Sorter<K> {
    /// Enqueues a sort, and returns.
    pub fn enqueue(
        &mut self,
        keys: &impl Buffer<K>,
        sorted_keys: &impl Buffer<K>,
    ) -> Result<(), Error> {
        self.engine.enqueue(&self.call(keys, sorted_keys)?)
    }
}

impl<K: Element> Sorter<K, Indices> {
    /// Enqueues a sort, and returns.
    pub fn enqueue(
        &mut self,
        keys: &impl Buffer<K>,
        sorted_keys: &impl Buffer<K>,
        indices: &impl Buffer<u32>,
    ) -> Result<(), Error> {
        let call = Call {
            result_tags: Some(checked("indices", indices, &self.result_rows)?),
            ..self.call(keys, sorted_keys)?
        };
        self.engine.enqueue(&call)
    }

    /// As `enqueue`, without writing the keys.
    pub fn enqueue_argsort(
        &mut self,
        keys: &impl Buffer<K>,
        indices: &impl Buffer<u32>,
    ) -> Result<(), Error> {
        self.engine.enqueue(&Call {
            values: checked("keys", keys, &self.rows)?,
            given_tags: None,
            result_values: None,
            result_tags: Some(checked("indices", indices, &self.result_rows)?),
        })
    }
}

impl<K: Element, V: Element> Sorter<K, V> {
    /// Enqueues a sort, and returns. Each argument is keys and their values, laid out alike.
    pub fn enqueue(
        &mut self,
        pairs: (&impl Buffer<K>, &impl Buffer<V>),
        sorted: (&impl Buffer<K>, &impl Buffer<V>),
    ) -> Result<(), Error> {
        let call = Call {
            given_tags: Some(checked("values", pairs.1, &self.rows)?),
            result_tags: Some(checked("sorted_values", sorted.1, &self.result_rows)?),
            ..self.call(pairs.0, sorted.0)?
        };
        self.engine.enqueue(&call)
    }
}

fn engine(
    queue: &Queue,
    rows: &Rows,
    format: &Format,
    options: &Options,
) -> gridstep_core::Result<(Engine, Option<Method>)> {
    rows.check(MAX_VALUES)?;
    let occupancy = Occupancy::new(&queue.info().limits, &options.run);
    let plan = Vec::from_iter(
        super::rows::groups(rows, usize::MAX)
            .into_iter()
            .map(|group| {
                let scheme = Scheme::new(options.method, &group, format, occupancy);
                (group, scheme)
            }),
    );
    let engine = Engine::new(queue, &options.run, &plan, |allocator, group, scheme| {
        let binding = allocator.binding(group, format)?;
        Ok(vec![stage_of(allocator, binding, scheme)?])
    })?;
    Ok((engine, plan.last().map(|(_, scheme)| scheme.method())))
}
