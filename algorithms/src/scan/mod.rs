//! Prefix sums over a whole array, or over each of its rows.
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
mod plan;
mod policy;
mod solver;

pub use solver::Scanner;

use crate::one_line;
use gridstep_core::element::Number;
use gridstep_core::{Backend, Options, Result};

/// The most values of an array.
pub const MAX_VALUES: u64 = 4_000_000_000;

/// For each value, the sum of it and those before it.
pub fn inclusive<T: Number>(backend: &impl Backend, values: &[T]) -> Result<Vec<T>> {
    scan(backend, values, true)
}

/// For each value, the sum of those before it.
pub fn exclusive<T: Number>(backend: &impl Backend, values: &[T]) -> Result<Vec<T>> {
    scan(backend, values, false)
}

fn scan<T: Number>(backend: &impl Backend, values: &[T], is_inclusive: bool) -> Result<Vec<T>> {
    let (len, options) = (values.len(), Options::default());
    one_line::call(
        backend,
        (),
        values,
        || Ok((Scanner::new(backend, len, &options)?, len)),
        |scanner, values, sums| scanner.enqueue(values, sums, is_inclusive),
        Scanner::finish,
    )
}
