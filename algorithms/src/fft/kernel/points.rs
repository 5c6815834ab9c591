//! Complex arithmetic on packets.

use super::{Real, Width};
use crate::fft::roots::root;
use cubecl::ir::{ConstantValue, ExpandValue};
use gridstep_core::prelude::*;

pub(super) type Part = Vector<Real, Width>;

/// The same point of each column in a packet.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
pub(super) struct Points {
    pub(super) re: Part,
    pub(super) im: Part,
}

// It lets a kernel copy points, which CubeCL does not derive.
impl DerefExpand for PointsExpand {
    type Target = Self;

    fn __expand_deref_method(&self, _: &Scope) -> Self {
        *self
    }
}

#[cube]
impl Points {
    pub(super) fn plus(&self, other: &Points) -> Points {
        Points {
            re: self.re + other.re,
            im: self.im + other.im,
        }
    }

    pub(super) fn minus(&self, other: &Points) -> Points {
        Points {
            re: self.re - other.re,
            im: self.im - other.im,
        }
    }

    pub(super) fn times(&self, other: &Points) -> Points {
        Points {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }

    pub(super) fn scaled(&self, #[comptime] factor: f64) -> Points {
        Points {
            re: self.re * constant(factor),
            im: self.im * constant(factor),
        }
    }

    /// Times `-i`.
    pub(super) fn quarter_turned(&self) -> Points {
        Points {
            re: self.im,
            im: -self.re,
        }
    }

    /// Times the root of unity `nth` of `len`, which is less than half a turn.
    pub(super) fn turned(&self, #[comptime] nth: usize, #[comptime] len: usize) -> Points {
        let root = comptime!(root(nth as u64, len as u64));
        let mut turned = Sequence::<Points>::new();
        if comptime!(nth == 0) {
            turned.push(*self);
        } else if comptime!(4 * nth >= len) {
            turned.push(self.quarter_turned().turned(comptime!(nth - len / 4), len));
        } else if comptime!(8 * nth == len) {
            turned.push(self.plus(&self.quarter_turned()).scaled(comptime!(root.re)));
        } else {
            let (re, im) = (constant(comptime!(root.re)), constant(comptime!(root.im)));
            turned.push(self.times(&Points { re, im }));
        }
        turned[0]
    }
}

#[cube]
pub(super) fn set_points(parts: &mut [Part], nth: usize, points: &Points) {
    parts[2 * nth] = points.re;
    parts[2 * nth + 1] = points.im;
}

#[cube]
pub(super) fn points(parts: &[Part], nth: usize) -> Points {
    Points {
        re: parts[2 * nth],
        im: parts[2 * nth + 1],
    }
}

/// CubeCL's own constants go through `f32`.
#[cube]
pub(super) fn constant(#[comptime] value: f64) -> Part {
    Part::new(number(value))
}

#[cube]
#[allow(unused_variables)]
pub(super) fn number(#[comptime] value: f64) -> Real {
    intrinsic!(
        |scope| ExpandValue::constant(ConstantValue::Float(value), Real::elem_type(scope)).into()
    )
}
