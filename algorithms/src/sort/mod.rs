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

pub use crate::ranked::Ranked;
pub use gridstep_blocks::Rows;
pub use gridstep_core::element::Element;
pub use options::{Method, Options};
pub use solver::{Along, Indices, Nothing, Sorter};

use crate::one_line;
use crate::ranked::RankedArrays;
use gridstep_core::{Backend, Buffer, Result, kept};

/// The most values of all rows together, and the most rows.
pub const MAX_VALUES: u64 = 2_000_000_000;

/// The keys in ascending order.
pub fn sort<K: Element>(backend: &impl Backend, keys: &[K]) -> Result<Vec<K>> {
    let (len, options) = (keys.len(), Options::default());
    let rows = Rows::single(len);
    one_line::call(
        backend,
        (),
        keys,
        || Ok((Sorter::<K>::new(backend, &rows, &options)?, len)),
        |sorter, keys, sorted| sorter.enqueue(keys, sorted),
        Sorter::finish,
    )
}

/// The indices of the keys, from that of the least up.
pub fn argsort<K: Element>(backend: &impl Backend, keys: &[K]) -> Result<Vec<u32>> {
    let (len, options) = (keys.len(), Options::default());
    let rows = Rows::single(len);
    one_line::call(
        backend,
        (),
        keys,
        || Ok((Sorter::<K, Indices>::new(backend, &rows, &options)?, len)),
        |sorter, keys, indices| sorter.enqueue_argsort(keys, indices),
        Sorter::finish,
    )
}

/// The keys in ascending order, and the value that goes with each.
pub fn sort_pairs<K: Element, V: Element>(
    backend: &impl Backend,
    keys: &[K],
    values: &[V],
) -> Result<(Vec<K>, Vec<V>)> {
    let (len, options) = (keys.len(), Options::default());
    let plan = || {
        let sorter = Sorter::<K, V>::new(backend, &Rows::single(len), &options)?;
        let pairs = (backend.allocate(len)?, backend.allocate(values.len())?);
        let sorted = (backend.allocate(len)?, backend.allocate(len)?);
        Ok((sorter, pairs, sorted))
    };
    let key = (len, values.len());
    kept::with(
        backend,
        &options.run,
        key,
        plan,
        |(sorter, pairs, sorted)| {
            pairs.0.upload(keys)?;
            pairs.1.upload(values)?;
            sorter.enqueue((&pairs.0, &pairs.1), (&sorted.0, &sorted.1))?;
            let (keys, values) = (sorted.0.start_download()?, sorted.1.start_download()?);
            let sorted = (keys.wait()?, values.wait()?);
            sorter.finish().map(|_| sorted)
        },
    )
}

/// Sorts each row by itself.
pub fn sort_rows<K: Element>(
    backend: &impl Backend,
    rows: &Rows,
    keys: &[K],
    options: &Options,
) -> Result<Ranked<K>> {
    rows.check_array("keys", keys.len())?;
    let plan = || {
        let sorter = Sorter::<K, Indices>::new(backend, rows, options)?;
        let arrays = RankedArrays::new(backend, keys.len(), &rows.truncated(usize::MAX))?;
        Ok((sorter, arrays))
    };
    let key = (rows.clone(), keys.len(), options.clone());
    kept::with(backend, &options.run, key, plan, |(sorter, arrays)| {
        arrays.input.upload(keys)?;
        sorter.enqueue(&arrays.input, &arrays.values, &arrays.indices)?;
        arrays.download(|| sorter.finish())
    })
}
