//! Tests and choices of numbers that may be infinite or NaN.
//!
//! They work on the bits of a float, since a compiler with fast math, as Metal's is under wgpu, takes
//! every float to be finite.

use super::matrices::Number;
use cubecl::ir::{ElemType, UIntKind};
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

define_scalar!(Bits);

/// Makes `Bits` as wide as `Number`. For a float, it returns all bits but the sign.
#[cube]
fn declare_bits() -> comptime_type!(Option<u64>) {
    intrinsic!(|scope| {
        let (kind, magnitude) = match Number::__expand_size(scope) {
            8 => (UIntKind::U64, i64::MAX as u64),
            _ => (UIntKind::U32, i32::MAX as u64),
        };
        scope.register_type::<Bits>(ElemType::UInt(kind));
        matches!(Number::elem_type(scope), ElemType::Float(_)).then_some(magnitude)
    })
}

/// Whether the magnitude of `value` is at most `most`.
#[cube]
pub(super) fn is_within(value: Number, most: Number) -> bool {
    let magnitude = declare_bits();
    if comptime!(magnitude.is_some()) {
        let mask = unsigned::<Bits>(comptime!(magnitude.unwrap_or(0)));
        Bits::reinterpret(value) & mask <= Bits::reinterpret(most)
    } else {
        value <= most && value >= Number::from_int(0) - most
    }
}

#[cube]
pub(super) fn is_same(one: Number, other: Number) -> bool {
    declare_bits();
    Bits::reinterpret(one) == Bits::reinterpret(other)
}

#[cube]
pub(super) fn chosen(is_first: bool, first: Number, second: Number) -> Number {
    declare_bits();
    let (first, second) = (Bits::reinterpret(first), Bits::reinterpret(second));
    Number::reinterpret(select(is_first, first, second))
}

/// The bits of a number, which must be an `f32`.
#[cube]
pub(super) fn single_bits(number: Number) -> i32 {
    i32::reinterpret(f32::cast_from(number))
}
