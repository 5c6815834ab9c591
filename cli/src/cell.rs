//! Numbers and names as cells of a table that is written.

use crate::error::{Error, Result};
use crate::output::{Float, OutputFile};
use serde::Serialize;
use std::fmt::{self, Debug};

/// Every whole number up to this is an `f64`.
const EXACT_IN_F64: u128 = 1 << 53;
/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_MARKS: [char; 4] = ['=', '+', '-', '@'];

/// A weight, or a sum of them.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(crate) enum Number {
    Whole(i128),
    Single(Float<f32>),
    Double(Float<f64>),
}

macro_rules! numbers {
    ($($number:ty => $variant:ident($wrap:expr),)*) => {$(
        impl From<$number> for Number {
            fn from(number: $number) -> Self {
                Self::$variant($wrap(number))
            }
        }
    )*};
}
numbers! {
    i32 => Whole(i128::from),
    i64 => Whole(i128::from),
    i128 => Whole(i128::from),
    f32 => Single(Float),
    f64 => Double(Float),
}

impl Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(number) => number.fmt(formatter),
            Self::Single(number) => number.fmt(formatter),
            Self::Double(number) => number.fmt(formatter),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Number(Number),
    Name(&'a str),
}

impl Cell<'_> {
    fn exactly(self) -> Option<f64> {
        match self {
            Self::Number(Number::Whole(whole)) => {
                (whole.unsigned_abs() <= EXACT_IN_F64).then_some(whole as f64)
            }
            Self::Number(Number::Single(single)) => Some(single.0.into()),
            Self::Number(Number::Double(double)) => Some(double.0),
            Self::Name(_) => None,
        }
    }
}

impl Debug for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => {
                let guard = if name.starts_with(FORMULA_MARKS) {
                    "'"
                } else {
                    ""
                };
                write!(formatter, "\"{guard}{}\"", name.replace('"', "\"\""))
            }
        }
    }
}

/// Writes a table of `shape` as text, or as `f64` in `.npy`. `cell` takes a row and a column.
pub(crate) fn write_table<'a>(
    file: &OutputFile,
    shape: &[usize],
    cell: &dyn Fn(usize, usize) -> Cell<'a>,
) -> Result<()> {
    let columns = shape.get(1).copied().unwrap_or(1);
    let rows = || (0..shape[0]).map(|row| (0..columns).map(move |column| cell(row, column)));
    if !file.is_npy() {
        file.write_rows(rows())
    } else if rows().flatten().all(|cell| cell.exactly().is_some()) {
        file.write_npy(rows().flatten().filter_map(Cell::exactly), shape)
    } else {
        Err(Error::Usage(
            "this result has names, or integers above 2^53, and can be written only as text".into(),
        ))
    }
}
