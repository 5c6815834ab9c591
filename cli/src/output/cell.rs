//! The numbers and names of a result.

use gridstep::f16;
use gridstep_io::graph::Id;
use serde::{Serialize, Serializer};
use std::fmt::{self, Debug};

/// Every whole number up to this is an `f64`.
const EXACT_IN_F64: u128 = 1 << 53;

/// A number in JSON, which has no words of its own for those that are not finite.
#[derive(Clone, Copy)]
pub(crate) struct Float<T>(pub(crate) T);

impl<T: Copy + Into<f64> + Serialize> Serialize for Float<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value: f64 = self.0.into();
        match value.is_finite() {
            true => self.0.serialize(serializer),
            false => serializer.collect_str(&value),
        }
    }
}

impl<T: Debug> Debug for Float<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(crate) enum Cell<'a> {
    Whole(i128),
    Single(Float<f32>),
    Double(Float<f64>),
    Name(&'a str),
}

macro_rules! cells {
    ($($($number:ty),+ => $variant:ident($wrap:expr);)*) => {$($(
        impl From<$number> for Cell<'_> {
            fn from(number: $number) -> Self {
                Self::$variant($wrap(number))
            }
        }
    )+)*};
}
cells! {
    i32, u32, i64, u64, i128 => Whole(i128::from);
    usize => Whole(|number| number as i128);
    f16 => Single(|half: f16| Float(half.to_f32()));
    f32 => Single(Float);
    f64 => Double(Float);
}

impl<'a> From<Id<'a>> for Cell<'a> {
    fn from(id: Id<'a>) -> Self {
        match id {
            Id::Number(number) => number.into(),
            Id::Name(name) => Self::Name(name),
        }
    }
}

impl Cell<'_> {
    pub(super) fn exactly(self) -> Option<f64> {
        match self {
            Self::Whole(whole) => (whole.unsigned_abs() <= EXACT_IN_F64).then_some(whole as f64),
            Self::Single(single) => Some(single.0.into()),
            Self::Double(double) => Some(double.0),
            Self::Name(_) => None,
        }
    }
}

impl Debug for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(number) => number.fmt(formatter),
            Self::Single(number) => number.fmt(formatter),
            Self::Double(number) => number.fmt(formatter),
            // Rust's own quoting would escape the combining marks of many scripts.
            Self::Name(name) => {
                formatter.write_str(&serde_json::to_string(name).map_err(|_| fmt::Error)?)
            }
        }
    }
}
