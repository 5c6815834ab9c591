//! Inputs, and their order by Rust's own comparisons.

use crate::harness::{Case, Outcome, skip_unless};
use gridstep::sort::{Element, Ranked, Rows};
use gridstep::{bf16, f16};
use rand::prelude::*;
use std::cmp::Ordering;
use std::fmt::Debug;

pub(super) trait Number: Element + PartialOrd + Debug {
    /// The ends of its range, and whatever else is special.
    fn landmarks() -> Vec<Self>;
    fn from_word(word: u64) -> Self;
    fn word(self) -> u64;
}

macro_rules! numbers {
    ($($number:ty: $bits:ty, $($special:ident)*;)*) => {$(
        impl Number for $number {
            fn landmarks() -> Vec<Self> {
                let sign = 1 << (<$bits>::BITS - 1);
                let words = [0, 1, sign, sign + 1, sign - 1, u64::MAX].map(Self::from_word);
                [&words[..], &[Self::MIN, Self::MAX, $(Self::$special),*]].concat()
            }
            fn from_word(word: u64) -> Self {
                Self::from_ne_bytes((word as $bits).to_ne_bytes())
            }
            fn word(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}
numbers! {
    f16: u16, INFINITY NEG_INFINITY NAN;
    bf16: u16, INFINITY NEG_INFINITY NAN;
    f32: u32, INFINITY NEG_INFINITY NAN;
    f64: u64, INFINITY NEG_INFINITY NAN;
    i32: u32,;
    u32: u32,;
    i64: u64,;
    u64: u64,;
}

pub(super) fn needs<T: Number>(case: &Case) -> Outcome {
    let limits = case.limits();
    let has_f16 = limits.float16 && std::any::TypeId::of::<T>() == std::any::TypeId::of::<f16>();
    let has = match size_of::<T>() {
        2 => limits.int16 || has_f16,
        8 => limits.int64,
        _ => true,
    };
    skip_unless(has, "the device lacks the type")
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Pattern {
    /// Any bits, and so NaNs of both signs too.
    Random,
    Sorted,
    Reversed,
    Constant,
    FewValued,
    SameLeadingBits,
}

impl Pattern {
    pub(super) const ALL: [Self; 6] = [
        Self::Random,
        Self::Sorted,
        Self::Reversed,
        Self::Constant,
        Self::FewValued,
        Self::SameLeadingBits,
    ];

    pub(super) fn values<T: Number>(self, len: usize) -> Vec<T> {
        let mut rng = StdRng::seed_from_u64(len as u64);
        let (landmarks, common) = (T::landmarks(), rng.random::<u64>());
        let mut next = || match self {
            Self::Constant => T::from_word(common),
            Self::FewValued => landmarks[rng.random_range(0..landmarks.len())],
            Self::SameLeadingBits => T::from_word(common ^ rng.random_range(0..1 << 9)),
            _ => T::from_word(rng.random()),
        };
        let mut values: Vec<T> = (0..len).map(|_| next()).collect();
        match self {
            Self::Sorted => values.sort_by(compare),
            Self::Reversed => values.sort_by(|one, other| compare(other, one)),
            _ => {}
        }
        values
    }
}

fn is_nan<T: Number>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}

pub(super) fn compare<T: Number>(one: &T, other: &T) -> Ordering {
    (one.partial_cmp(other)).unwrap_or_else(|| is_nan(one).cmp(&is_nan(other)))
}

pub(super) fn stable_order<T: Number>(values: &[T], descends: bool) -> Vec<u32> {
    let mut indices: Vec<u32> = (0..values.len() as u32).collect();
    indices.sort_by(|&one, &other| {
        let order = compare(&values[one as usize], &values[other as usize]);
        if descends { order.reverse() } else { order }
    });
    indices
}

pub(super) fn split<'a, T>(rows: &Rows, values: &'a [T]) -> impl Iterator<Item = &'a [T]> {
    rows.lens().scan(values, |rest, len| rest.split_off(..len))
}

/// Each value has the bits of the one at its index. Only where `f16` passes through `f32` may a NaN
/// become another.
#[track_caller]
pub(super) fn assert_gathered<T: Number>(row: &[T], values: &[T], indices: &[u32]) {
    assert_eq!(values.len(), indices.len());
    for (value, &index) in values.iter().zip(indices) {
        let given = row[index as usize];
        let is_half_nan = size_of::<T>() == 2 && is_nan(value) && is_nan(&given);
        assert!(
            value.word() == given.word() || is_half_nan,
            "{value:?} for {given:?} at {index}"
        );
    }
}

/// Each row of the result is the first `k` of the stable order.
#[track_caller]
pub(super) fn assert_ranked<T: Number>(
    found: &Ranked<T>,
    (rows, input): (&Rows, &[T]),
    k: usize,
    descends: bool,
    context: impl Debug,
) {
    assert_eq!(found.by_row().count(), rows.count());
    for (number, ((values, indices), row)) in found.by_row().zip(split(rows, input)).enumerate() {
        let (right, len) = (stable_order(row, descends), row.len());
        assert_eq!(indices.len(), k.min(len));
        let wrong = indices
            .iter()
            .zip(&right)
            .position(|(found, right)| found != right);
        assert_eq!(
            wrong, None,
            "row {number} of {len} values, k {k}: {context:?}"
        );
        assert_gathered(row, values, indices);
    }
}

/// `on_gpu`, or a part of it where kernels are slow.
pub(super) fn scaled(case: &Case, on_gpu: usize) -> usize {
    if case.is_gpu() {
        on_gpu
    } else {
        on_gpu / 32 + 1
    }
}

/// Rows of very uneven lengths, empty ones among them.
pub(super) fn uneven(case: &Case) -> Rows {
    let mut lens = vec![
        1,
        0,
        2,
        7,
        5000,
        0,
        scaled(case, 1_500_000),
        16,
        17,
        4097,
        4096,
        9000,
    ];
    let mut rng = StdRng::seed_from_u64(4);
    lens.extend((0..150).map(|_| 2f64.powf(rng.random_range(0.0..10.0)) as usize));
    lens.push(0);
    Rows::ragged(&lens)
}

/// The lines along each axis of an array: their `Rows`, the array, and its values row after row.
pub(super) fn along_each_axis() -> impl Iterator<Item = (Rows, Vec<f32>, Vec<f32>)> {
    const SHAPE: [usize; 3] = [5, 300, 7];
    (0..3).map(|axis| {
        let array = Pattern::Random.values::<f32>(SHAPE.iter().product());
        let mut places = Vec::from_iter(0..array.len());
        // A stable sort by the other two axes leaves each line in order.
        places.sort_by_key(|place| {
            let mut at = [
                place / SHAPE[2] / SHAPE[1],
                place / SHAPE[2] % SHAPE[1],
                place % SHAPE[2],
            ];
            at[axis] = 0;
            at
        });
        let packed = places.iter().map(|&place| array[place]).collect();
        (Rows::along(SHAPE, axis), array, packed)
    })
}
