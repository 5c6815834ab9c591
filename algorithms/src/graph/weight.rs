//! The types of weights, and the wider ones that hold their sums.

use super::Element;
use gridstep_core::element::Number;
use std::fmt::Debug;

/// `u32`, `i32`, `i64`, `f32` and `f64`.
pub trait Weight: Number {
    /// The weight of a forest: `u64` for `u32`, `i64` for `i32`, `i128` for `i64`, and `f64` for floats.
    type Total: Copy + PartialOrd + Debug;
    /// The length of a path: `i64` for integers, and a float's own type.
    type Distance: Element + From<Self>;

    /// The sum of up to 2^32 weights. It is exact for integers, and compensated for floats.
    fn total(weights: impl Iterator<Item = Self>) -> Self::Total;
}

macro_rules! weights {
    ($($weight:ty: $total:ty, $distance:ty, $sum:expr;)*) => {$(
        impl Weight for $weight {
            type Total = $total;
            type Distance = $distance;

            fn total(weights: impl Iterator<Item = Self>) -> $total {
                $sum(weights.map(<$total>::from))
            }
        }
    )*};
}
weights! {
    u32: u64, i64, Iterator::sum;
    i32: i64, i64, Iterator::sum;
    i64: i128, i64, Iterator::sum;
    f32: f64, f32, compensated_sum;
    f64: f64, f64, compensated_sum;
}

/// Neumaier's sum, which keeps what each addition rounds away.
fn compensated_sum(values: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0f64, 0.0);
    for value in values {
        let next = sum + value;
        lost += match sum.abs() >= value.abs() {
            true => (sum - next) + value,
            false => (value - next) + sum,
        };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}
