//! The numbers of an ensemble.

use crate::precision::Precision;
use gridstep_core::Pod;

/// `f32` and `f64`.
pub trait Real: Pod + Into<f64> + Sealed {
    /// The nearest to `value`.
    fn nearest(value: f64) -> Self;
}

pub(super) use sealed::Sealed;

mod sealed {
    pub trait Sealed {
        const PRECISION: super::Precision;
    }
}

impl Real for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Sealed for f32 {
    const PRECISION: Precision = Precision::Single;
}

impl Real for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Sealed for f64 {
    const PRECISION: Precision = Precision::Double;
}
