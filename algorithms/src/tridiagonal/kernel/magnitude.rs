//! A number's magnitude as an integer: its leading 32 bits, without the sign.
//!
//! Magnitudes are ordered as the numbers are, with infinity and then NaN on top, whatever a
//! compiler assumes of those. They grow as logarithms do, and a maximum of two is one instruction.

use super::real::{Real, is_double};
use cubecl::prelude::*;

/// Above that of any number.
pub(super) const UNBOUNDED: u32 = 0x7fff_ffff;

#[cube]
pub(super) fn magnitude(value: Real) -> u32 {
    let is_double = is_double();
    let bits = if comptime!(is_double) {
        u32::cast_from(u64::reinterpret(f64::cast_from(value)) >> 32u64)
    } else {
        u32::reinterpret(f32::cast_from(value))
    };
    bits & UNBOUNDED
}

/// The number that has this magnitude, and no further bits.
#[cube]
pub(super) fn number(magnitude: u32) -> Real {
    let is_double = is_double();
    if comptime!(is_double) {
        Real::cast_from(f64::reinterpret(u64::cast_from(magnitude) << 32u64))
    } else {
        Real::cast_from(f32::reinterpret(magnitude))
    }
}

/// A power of two that brings a number of this magnitude to between one and two, if it can.
#[cube]
pub(super) fn scale_for(magnitude: u32) -> Real {
    let is_double = is_double();
    let (unit, one) = comptime!(match is_double {
        true => (1u32 << 20, 0x3ffu32 << 20),
        false => (1u32 << 23, 0x7fu32 << 23),
    });
    let exponent = min(
        magnitude & comptime!(!(unit - 1)),
        comptime!(2 * one - unit),
    );
    number(comptime!(2 * one) - exponent)
}
