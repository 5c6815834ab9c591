//! The types in which distances are found.

use cubecl::ir::{ElemType, FloatKind, IntKind};
use gridstep_core::{DeviceInfo, Error, Pod, Result};
use std::fmt::Debug;

/// `i32`, `i64`, `f32` and `f64`.
pub trait Element: Pod + PartialOrd + Debug + Sealed {
    /// Stands in a matrix for no edge and for no path: infinity, or an integer's maximum.
    const UNREACHABLE: Self;
    /// The greatest magnitude of a path's length: 5e8, 2e18, 5e37 and 4e307.
    const MAX_LENGTH: Self;
}

pub(super) use sealed::Sealed;

mod sealed {
    pub trait Sealed: Sized {
        const NAME: &'static str;
        const TYPE: super::ElemType;
        /// Takes the place of a missing edge while the kernel runs. Two of them add up without
        /// overflow, and with any path added it stays above its half, which is above any path.
        const FAR: Self;
        /// What does as well, and faster, if it is large enough.
        type Narrow: super::Element;

        fn narrowed(self) -> Self::Narrow;
        fn widened(narrow: Self::Narrow) -> Self;
        fn to_f64(self) -> f64;
        fn from_f64(value: f64) -> Self;
        /// By how much `self + weight` exceeds `shortest`. For integers, it is zero only if they are equal.
        fn excess(self, weight: Self, shortest: Self) -> f64;
    }
}

macro_rules! elements {
    ($($element:ident: $type:expr, $unreachable:ident, $most:literal, $narrow:ty, $wide:ty;)*) => {$(
        impl Element for $element {
            const UNREACHABLE: Self = Self::$unreachable;
            const MAX_LENGTH: Self = $most as Self;
        }

        impl Sealed for $element {
            const NAME: &'static str = stringify!($element);
            const TYPE: ElemType = $type;
            const FAR: Self = Self::MAX / 2 as Self;
            type Narrow = $narrow;

            fn narrowed(self) -> $narrow {
                self as $narrow
            }
            fn widened(narrow: $narrow) -> Self {
                narrow.into()
            }
            fn to_f64(self) -> f64 {
                self as f64
            }
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn excess(self, weight: Self, shortest: Self) -> f64 {
                (self as $wide + weight as $wide - shortest as $wide) as f64
            }
        }
    )*};
}
elements! {
    i32: ElemType::Int(IntKind::I32), MAX, 5e8, i32, i64;
    i64: ElemType::Int(IntKind::I64), MAX, 2e18, i32, i64;
    f32: ElemType::Float(FloatKind::F32), INFINITY, 5e37, f32, f64;
    f64: ElemType::Float(FloatKind::F64), INFINITY, 4e307, f64, f64;
}

pub(super) fn check_support<T: Element>(info: &DeviceInfo) -> Result<()> {
    let is_supported = match T::TYPE {
        ElemType::Int(IntKind::I64) => info.limits.int64,
        ElemType::Float(FloatKind::F64) => info.limits.float64,
        _ => true,
    };
    is_supported
        .then_some(())
        .ok_or_else(|| Error::Unsupported {
            what: format!("distances in {}", T::NAME),
            device: info.name.clone(),
        })
}
