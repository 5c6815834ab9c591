//! Reads gridstep's problems from files, as people and their tools save them. It needs no device.
//!
//! Each module reads one kind of problem from an [`Input`], and returns it with a [`Summary`] of what
//! became of every line and column. A file that could be read in two ways is refused, and the [`Error`]
//! names the [option](Options) that settles it.
//!
//! ```
//! use gridstep_io::{Input, Options, rows};
//!
//! let input = Input::from_bytes("Month;Rain\n2020-01;58\n2020-02;62,5\n");
//! let (rain, summary) = rows::read(input, &Options::default())?;
//! assert_eq!(rain.values.to_f64(), [58.0, 62.5]);
//! assert_eq!(&rain.names.unwrap()[1], "2020-02");
//! assert_eq!(summary.to_string(), r#"table, 2 rows; name: "Month", value: "Rain""#);
//! # Ok::<(), gridstep_io::Error>(())
//! ```

pub mod banded;
pub mod costs;
pub mod graph;
pub mod knapsack;
pub mod ocean;
pub mod rows;
pub mod schedule;
pub mod sequences;
pub mod signal;
pub mod tridiagonal;

mod array;
mod dates;
mod error;
mod foreign;
mod format;
mod input;
mod matrix_market;
mod names;
mod number;
mod options;
mod summary;
mod table;
mod text;

pub use array::{Array, Values};
pub use bigdecimal::BigDecimal as Decimal;
pub use error::{Error, ErrorKind, Result};
pub use format::Format;
pub use input::Input;
pub use names::Names;
pub use options::{HeaderLine, Mark, Options};
pub use summary::Summary;
