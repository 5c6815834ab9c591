//! The numbers that are transformed.

use crate::precision::Precision;
use gridstep_core::Pod;
use num_complex::{Complex, Complex64};

/// `f32`, `f64`, and a [`Complex`] of either.
pub trait Sample: Pod + Sealed {}

/// `f32` and `f64`.
pub trait Real: Sample {}

pub(super) use sealed::Sealed;

mod sealed {
    pub trait Sealed {
        const PRECISION: super::Precision;
        const PARTS: usize;

        fn widened(self) -> super::Complex64;
    }
}

macro_rules! reals {
    ($($real:ident: $precision:ident,)*) => {$(
        impl Real for $real {}
        impl Sample for $real {}
        impl Sealed for $real {
            const PRECISION: Precision = Precision::$precision;
            const PARTS: usize = 1;

            fn widened(self) -> Complex64 {
                f64::from(self).into()
            }
        }
    )*};
}
reals! {
    f32: Single,
    f64: Double,
}

impl<F: Real> Sample for Complex<F> {}
impl<F: Real> Sealed for Complex<F> {
    const PRECISION: Precision = F::PRECISION;
    const PARTS: usize = 2;

    fn widened(self) -> Complex64 {
        Complex64::new(self.re.widened().re, self.im.widened().re)
    }
}
