//! One order for numbers, the same on every device.
//!
//! A number's *key* is an unsigned integer that sorts as the number does. The two zeros share a key,
//! and so do all NaNs, above infinity.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use cubecl::ir::{ConstantValue, ExpandValue};
use cubecl::prelude::*;

/// What the bits of a number mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    bits: u32,
    is_signed: bool,
    /// The bits of infinity, for floating point.
    infinity: Option<u64>,
}

impl Encoding {
    pub const F16: Self = Self::float(16, 0x7c00);
    pub const BF16: Self = Self::float(16, 0x7f80);
    pub const F32: Self = Self::float(32, f32::INFINITY.to_bits() as u64);
    pub const F64: Self = Self::float(64, f64::INFINITY.to_bits());
    pub const I32: Self = Self::integer(32, true);
    pub const U32: Self = Self::integer(32, false);
    pub const I64: Self = Self::integer(64, true);
    pub const U64: Self = Self::integer(64, false);

    /// The number of bits, in a number and in its key.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The greatest key. Its exclusive or with keys reverses their order.
    pub fn last_key(self) -> u64 {
        u64::MAX >> (u64::BITS - self.bits)
    }

    const fn float(bits: u32, infinity: u64) -> Self {
        Self {
            infinity: Some(infinity),
            ..Self::integer(bits, true)
        }
    }

    const fn integer(bits: u32, is_signed: bool) -> Self {
        Self {
            bits,
            is_signed,
            infinity: None,
        }
    }

    fn sign(self) -> u64 {
        u64::from(self.is_signed) << (self.bits - 1)
    }
}

/// The key of the number whose bits are at the low end of the unsigned integer `bits`.
#[cube]
pub fn key_of_bits<K: Int>(bits: K, #[comptime] encoding: Encoding) -> K {
    let sign = unsigned::<K>(comptime!(encoding.sign()));
    if comptime!(encoding.infinity.is_some()) {
        let magnitude = bits & unsigned::<K>(comptime!(encoding.sign() - 1));
        let key = select(bits >= sign, sign - magnitude, sign + magnitude);
        let is_nan = magnitude > unsigned::<K>(comptime!(encoding.infinity.unwrap_or(0)));
        select(is_nan, unsigned::<K>(comptime!(encoding.last_key())), key)
    } else {
        bits ^ sign
    }
}

/// The bits of a number that has this key. A zero is positive, and a NaN has no payload of its own.
#[cube]
pub fn bits_of_key<K: Int>(key: K, #[comptime] encoding: Encoding) -> K {
    let sign = unsigned::<K>(comptime!(encoding.sign()));
    if comptime!(encoding.infinity.is_some()) {
        select(key >= sign, key - sign, (sign - key) | sign)
    } else {
        key ^ sign
    }
}

/// A constant of an unsigned type, which may be one that is chosen at the launch.
#[cube]
#[allow(unused_variables)]
pub fn unsigned<K: Int>(#[comptime] value: u64) -> K {
    intrinsic!(
        |scope| ExpandValue::constant(ConstantValue::UInt(value), K::elem_type(scope)).into()
    )
}

/// A type that kernels can turn into keys. Widen `f16` and `bf16` to `f32` first.
#[cube]
pub trait Sortable: Numeric {
    /// The unsigned integer of the same size.
    type Key: Int;

    /// Its key.
    fn key(value: Self) -> Self::Key;

    /// A number with this key.
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! sortable {
    ($($number:ident: $key:ident, $encoding:ident;)*) => {$(
        #[cube]
        impl Sortable for $number {
            type Key = $key;

            fn key(value: $number) -> $key {
                key_of_bits::<$key>($key::reinterpret(value), comptime!(Encoding::$encoding))
            }
            fn from_key(key: $key) -> $number {
                $number::reinterpret(bits_of_key::<$key>(key, comptime!(Encoding::$encoding)))
            }
        }
    )*};
}
sortable! {
    f32: u32, F32;
    i32: u32, I32;
    u32: u32, U32;
    f64: u64, F64;
    i64: u64, I64;
    u64: u64, U64;
}
