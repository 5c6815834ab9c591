//! From cells to numbers: how one is spelled, how a column's are, and what holds them.

mod series;
mod spelling;
mod store;
mod style;

pub(crate) use series::Series;
pub(crate) use spelling::{Spelling, complex_parts, non_finite};
pub(crate) use store::{Exact, Store};
pub(crate) use style::{Signs, Style};
