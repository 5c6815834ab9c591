//! The types in which distances are found.

use gridstep_core::element::Number;

/// `i32`, `i64`, `f32` and `f64`.
pub trait Element: Number + Sealed {
    /// Stands for no edge and for no path: infinity, or an integer's maximum.
    const UNREACHABLE: Self;
    /// The greatest magnitude of a path's length: 5e8, 2e18, 5e37 and 4e307.
    const MAX_LENGTH: Self;
}

pub(crate) use sealed::Sealed;

mod sealed {
    pub trait Sealed: Sized {
        /// Takes the place of a missing edge while the kernel runs. Two of them add up without
        /// overflow, and with any path added it stays above its half, which is above any path.
        const FAR: Self;
        /// A type that is faster, and is used if it can hold every path.
        type Narrow: super::Element;

        fn narrowed(self) -> Self::Narrow;
        fn from_narrow(narrow: Self::Narrow) -> Self;
        /// By how much `self + weight` exceeds `shortest`. For integers, it is zero only if they are equal.
        fn excess(self, weight: Self, shortest: Self) -> f64;
    }
}

macro_rules! elements {
    ($($element:ident: $unreachable:ident, $most:literal, $narrow:ty, $wide:ty;)*) => {$(
        impl Element for $element {
            const UNREACHABLE: Self = Self::$unreachable;
            const MAX_LENGTH: Self = $most as Self;
        }

        impl Sealed for $element {
            const FAR: Self = Self::MAX / 2 as Self;
            type Narrow = $narrow;

            fn narrowed(self) -> $narrow {
                self as $narrow
            }
            fn from_narrow(narrow: $narrow) -> Self {
                narrow.into()
            }
            fn excess(self, weight: Self, shortest: Self) -> f64 {
                (self as $wide + weight as $wide - shortest as $wide) as f64
            }
        }
    )*};
}
elements! {
    i32: MAX, 5e8, i32, i64;
    i64: MAX, 2e18, i32, i64;
    f32: INFINITY, 5e37, f32, f64;
    f64: INFINITY, 4e307, f64, f64;
}
