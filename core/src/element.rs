//! The number types that algorithms take.
//!
//! | trait | types |
//! |---|---|
//! | [`Element`] | every [`Number`], `f16` and `bf16` |
//! | [`Number`] | `f32`, `f64`, `i32`, `u32`, `i64` and `u64` |
//! | [`Floating`] | `f16`, `bf16`, `f32` and `f64` |
//! | [`Real`] | `f32` and `f64` |
//! | [`Sample`] | a real or a [`Complex`] of one |
//! | [`Entry`] | a floating number, or a [`Complex`] of a real |

use crate::order::Encoding;
use crate::{Backend, Buffer, DeviceBuffer, DeviceInfo, Error, Limits, Pod, Result, bf16, f16};
use cubecl::ir::ElemType;
use cubecl::prelude::{Float, Numeric, Scalar, ScalarArgSettings};
use std::fmt::Debug;

pub use num_complex::Complex;

/// A number that a buffer can hold.
pub trait Element: Pod + PartialOrd + Debug + Send + Sync + sealed::Sealed {
    /// The same, as a value.
    const KIND: Kind;

    /// The nearest to `value`. An integer is rounded toward zero.
    fn nearest(value: f64) -> Self;

    /// The nearest `f64`.
    fn widened(self) -> f64;
}

/// An element of 32 or 64 bits, which kernels compute in.
pub trait Number: Element + Numeric + ScalarArgSettings {}

/// An element with a floating point.
pub trait Floating: Element {}

/// A float that kernels compute in.
pub trait Real: Number + Floating + Float + Into<f64> {}

/// A [`Real`], or a [`Complex`] of one.
pub trait Sample: Pod + sealed::Sealed {
    /// The type of its parts.
    type Part: Real;

    /// The nearest complex `f64`.
    fn to_complex(self) -> Complex<f64>;
}

impl<F: Real> Sample for F {
    type Part = F;

    fn to_complex(self) -> Complex<f64> {
        Complex::new(self.widened(), 0.0)
    }
}

impl<F: Real> Sample for Complex<F> {
    type Part = F;

    fn to_complex(self) -> Complex<f64> {
        Complex::new(self.re.widened(), self.im.widened())
    }
}

/// What a matrix may hold: a [`Floating`] number, or a [`Complex`] of a [`Real`].
pub trait Entry: Pod + PartialEq + Debug + Send + Sync + sealed::Sealed {
    /// The type of its parts.
    const PART: Kind;
    /// How many it has: two if it is complex.
    const PARTS: usize;

    /// The nearest to `value`. One that is not complex drops the imaginary part.
    fn from_complex(value: Complex<f64>) -> Self;

    /// The same value.
    fn into_complex(self) -> Complex<f64>;
}

impl<F: Floating> Entry for F {
    const PART: Kind = F::KIND;
    const PARTS: usize = 1;

    fn from_complex(value: Complex<f64>) -> Self {
        F::nearest(value.re)
    }

    fn into_complex(self) -> Complex<f64> {
        self.widened().into()
    }
}

impl<F: Real> Entry for Complex<F> {
    const PART: Kind = F::KIND;
    const PARTS: usize = 2;

    fn from_complex(value: Complex<f64>) -> Self {
        Self::new(F::nearest(value.re), F::nearest(value.im))
    }

    fn into_complex(self) -> Complex<f64> {
        self.to_complex()
    }
}

mod sealed {
    pub trait Sealed {}

    impl<F: super::Real> Sealed for super::Complex<F> {}
}

macro_rules! elements {
    ($($own:ident: $kind:ident, $nearest:expr, $widened:expr, [$($family:ident),*];)*) => {
        /// An [`Element`] as a value, so that rustc compiles an algorithm once for all of them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = concat!("`", stringify!($own), "`.")] $kind,)*
        }

        impl Kind {
            /// What Rust calls it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($own),)* }
            }

            /// What CubeCL calls it, as a [`Declared`](crate::Declared) argument needs.
            pub fn device_type(self) -> ElemType {
                match self { $(Self::$kind => $own::elem_type_native(),)* }
            }

            /// What its bits mean.
            pub fn encoding(self) -> Encoding {
                match self { $(Self::$kind => Encoding::$kind,)* }
            }

            /// A buffer of `len` such elements, as bytes.
            pub fn allocate(self, backend: &impl Backend, len: usize) -> Result<DeviceBuffer<u8>> {
                let queue = backend.queue();
                match self { $(Self::$kind => Ok(queue.allocate::<$own>(len)?.as_bytes()),)* }
            }

            /// The nearest such elements to `numbers`, as bytes.
            pub fn upload(self, backend: &impl Backend, numbers: &[f64]) -> Result<DeviceBuffer<u8>> {
                let (queue, numbers) = (backend.queue(), numbers.iter().copied());
                match self {
                    $(Self::$kind => Ok(queue.upload(&Vec::from_iter(numbers.map($own::nearest)))?.as_bytes()),)*
                }
            }

            /// The elements in `bytes`, widened.
            pub fn download(self, bytes: &DeviceBuffer<u8>) -> Result<Vec<f64>> {
                let bytes = bytes.download()?;
                let each = bytes.chunks_exact(self.bytes());
                Ok(match self {
                    $(Self::$kind => each.map(bytemuck::pod_read_unaligned).map($own::widened).collect(),)*
                })
            }
        }

        $(
            impl sealed::Sealed for $own {}
            $(impl $family for $own {})*

            impl Element for $own {
                const KIND: Kind = Kind::$kind;

                #[inline]
                fn nearest(value: f64) -> Self {
                    $nearest(value)
                }

                #[inline]
                fn widened(self) -> f64 {
                    $widened(self)
                }
            }
        )*
    };
}

elements! {
    f16: F16, f16::from_f64, f64::from, [Floating];
    bf16: BF16, bf16::from_f64, f64::from, [Floating];
    f32: F32, |value| value as f32, f64::from, [Number, Floating, Real];
    f64: F64, f64::from, f64::from, [Number, Floating, Real];
    i32: I32, |value| value as i32, f64::from, [Number];
    u32: U32, |value| value as u32, f64::from, [Number];
    i64: I64, |value| value as i64, |value| value as f64, [Number];
    u64: U64, |value| value as u64, |value| value as f64, [Number];
}

impl Kind {
    /// The bytes of one element.
    pub fn bytes(self) -> usize {
        self.encoding().bits() as usize / 8
    }

    /// Whether kernels on a device with these limits can use it.
    pub fn is_supported(self, limits: &Limits) -> bool {
        match self {
            Self::F16 => limits.float16,
            Self::BF16 => limits.int16,
            Self::F64 => limits.float64,
            Self::I64 | Self::U64 => limits.int64,
            Self::F32 | Self::I32 | Self::U32 => true,
        }
    }

    /// Fails unless kernels on the device can use it. `what` names the work, such as "transforms".
    pub fn check_support(self, info: &DeviceInfo, what: &str) -> Result<()> {
        self.is_supported(&info.limits)
            .then_some(())
            .ok_or_else(|| Error::Unsupported {
                what: format!(
                    "{what} of {}; use numbers of 32 bits, or another device",
                    self.name()
                ),
                device: info.name.clone(),
            })
    }
}
