//! Stable sorts of keys, of pairs and of indices, in one row or many.
//!
//! [`sort`], [`argsort`], [`sort_pairs`] and [`sort_rows`] go from slices to a result. A [`Sorter`]
//! works on device buffers without allocating or waiting. The kernels, their plans and their tuning are in [`gridstep_blocks::sort`], since top-K runs them too.
//!
//! # Contract
//! - The order is the same on every device, by every method and in every run. Equal keys keep their
//!   order, also when descending. The two zeros are equal, and every NaN is above infinity.
//! - Values come out with the bits that they had, and inputs are not written.
//! - An index counts from the start of its row.
//! - A call may have up to [`MAX_VALUES`] values. A type that the device lacks is an error.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! assert_eq!(gridstep::sort::argsort(&backend, &[2.5f32, f32::NAN, -1.0, 2.5])?, [2, 0, 3, 1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod options;
mod solver;

pub use gridstep_blocks::Rows;
pub use gridstep_core::element::Element;
pub use options::{Method, Options};
pub use solver::{Along, Indices, Nothing, Sorter};

use gridstep_core::{Backend, Buffer, Report, Result};

/// The most values of all rows together, and the most rows.
pub const MAX_VALUES: u64 = 2_000_000_000;

/// Values in order, with where in their rows they came from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked<T> {
    /// Those of all rows, one row after another.
    pub values: Vec<T>,
    /// The index of each.
    pub indices: Vec<u32>,
    /// How many each row has.
    pub rows: Rows,
    /// How the device ran.
    pub report: Report,
}

impl<T> Ranked<T> {
    /// The values and the indices of each row.
    pub fn by_row(&self) -> impl Iterator<Item = (&[T], &[u32])> {
        self.rows.lens().scan(0, |end, len| {
            let row = *end..*end + len;
            *end = row.end;
            Some((self.values.get(row.clone())?, self.indices.get(row)?))
        })
    }
}

/// The keys in ascending order.
pub fn sort<K: Element>(backend: &impl Backend, keys: &[K]) -> Result<Vec<K>> {
    let mut sorter = Sorter::<K>::new(backend, &Rows::single(keys.len()), &Options::default())?;
    let sorted = backend.allocate(keys.len())?;
    sorter.enqueue(&backend.upload(keys)?, &sorted)?;
    sorted.download()
}

/// The indices of the keys, from that of the least up.
pub fn argsort<K: Element>(backend: &impl Backend, keys: &[K]) -> Result<Vec<u32>> {
    let rows = Rows::single(keys.len());
    let mut sorter = Sorter::<K, Indices>::new(backend, &rows, &Options::default())?;
    let indices = backend.allocate(keys.len())?;
    sorter.enqueue_argsort(&backend.upload(keys)?, &indices)?;
    indices.download()
}

/// The keys in ascending order, and the value that goes with each.
pub fn sort_pairs<K: Element, V: Element>(
    backend: &impl Backend,
    keys: &[K],
    values: &[V],
) -> Result<(Vec<K>, Vec<V>)> {
    let mut sorter = Sorter::<K, V>::new(backend, &Rows::single(keys.len()), &Options::default())?;
    let sorted = (backend.allocate(keys.len())?, backend.allocate(keys.len())?);
    let pairs = (&backend.upload(keys)?, &backend.upload(values)?);
    sorter.enqueue(pairs, (&sorted.0, &sorted.1))?;
    Ok((sorted.0.download()?, sorted.1.download()?))
}

/// Sorts each row by itself.
pub fn sort_rows<K: Element>(
    backend: &impl Backend,
    rows: &Rows,
    keys: &[K],
    options: &Options,
) -> Result<Ranked<K>> {
    rows.check_array("keys", keys.len())?;
    let mut sorter = Sorter::<K, Indices>::new(backend, rows, options)?;
    let (values, indices) = (
        backend.allocate(rows.elements())?,
        backend.allocate(rows.elements())?,
    );
    sorter.enqueue(&backend.upload(keys)?, &values, &indices)?;
    Ok(Ranked {
        report: sorter.finish()?,
        values: values.download()?,
        indices: indices.download()?,
        rows: rows.truncated(usize::MAX),
    })
}
