//! The k largest or smallest values of one row or many, with their indices.
//!
//! [`largest`], [`smallest`] and [`select_rows`] go from slices to a result. A [`Selector`] works on
//! device buffers without allocating or waiting, and [`GridSelect`] inside a kernel of your own.
//!
//! # Contract
//! - The result is the start of a stable [`sort`](crate::sort), on every device, by every method and
//!   in every run: ties go to the lowest index, the two zeros are equal, and every NaN is above
//!   infinity. [`Options::sorted`] and [`Options::waive_ties`] each give up a part of that.
//! - k is from 0 to the length of the longest row. A ragged row that is shorter yields all it has.
//! - Values come out with the bits that they had, and the input is not written.
//! - A call may have up to [`MAX_VALUES`] values. A type that the device lacks is an error.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! let best = gridstep::topk::largest(&backend, &[3u32, 9, 4, 9], 3)?;
//! assert_eq!((best.values, best.indices), (vec![9, 9, 4], vec![1, 3, 2]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod grid_select;
mod kernel;
mod options;
mod plan;
mod policy;
mod reason;
mod solver;

pub use crate::sort::{Element, Ranked, Rows};
pub use grid_select::{GridSelect, GridSelectExpand, scratch_words};
pub use options::{Method, Options};
pub use reason::Reason;
pub use solver::Selector;

use crate::ranked::RankedArrays;
use gridstep_core::{Backend, Buffer, Result, kept};

/// The most values of all rows together, and the most rows.
pub const MAX_VALUES: u64 = 4_000_000_000;

/// The `k` largest values, from the largest down.
pub fn largest<T: Element>(backend: &impl Backend, values: &[T], k: usize) -> Result<Ranked<T>> {
    select_rows(
        backend,
        &Rows::single(values.len()),
        values,
        k,
        &Options::default(),
    )
}

/// The `k` smallest values, from the smallest up.
pub fn smallest<T: Element>(backend: &impl Backend, values: &[T], k: usize) -> Result<Ranked<T>> {
    let options = Options::default().smallest(true);
    select_rows(backend, &Rows::single(values.len()), values, k, &options)
}

/// Selects from each row by itself.
pub fn select_rows<T: Element>(
    backend: &impl Backend,
    rows: &Rows,
    input: &[T],
    k: usize,
    options: &Options,
) -> Result<Ranked<T>> {
    rows.check_array("input", input.len())?;
    let plan = || {
        let selector = Selector::new(backend, rows, k, options)?;
        let arrays = RankedArrays::new(backend, input.len(), selector.result_rows())?;
        Ok((selector, arrays))
    };
    let key = (rows.clone(), input.len(), k, options.clone());
    kept::with(backend, &options.run, key, plan, |(selector, arrays)| {
        arrays.input.upload(input)?;
        selector.enqueue(&arrays.input, &arrays.values, &arrays.indices)?;
        arrays.download(|| selector.finish())
    })
}
