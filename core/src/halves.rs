//! Two `i16`s in a `u32`, with one operation for both.
//!
//! They work on every device. Where [`Limits::packed16`](crate::Limits::packed16) holds, each is one instruction.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::grid::Setting;
use crate::math::Shortcuts;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

/// An operation on two words.
pub type Operation = fn(&Scope, NativeExpand<u32>, NativeExpand<u32>) -> NativeExpand<u32>;

/// A backend's own code for the functions of this module.
#[derive(Clone, Copy, Debug)]
pub struct Operations {
    pub larger: Operation,
    pub sum: Operation,
    pub lows: Operation,
    pub highs: Operation,
}

const PORTABLE: Operations = Operations {
    larger: portable_larger::expand,
    sum: portable_sum::expand,
    lows: portable_lows::expand,
    highs: portable_highs::expand,
};

/// The larger of the low halves, and that of the high ones.
#[cube]
pub fn larger(one: u32, other: u32) -> u32 {
    intrinsic!(|scope| (operations(scope).larger)(scope, value(scope, one), value(scope, other)))
}

/// The sum of the low halves, and that of the high ones. Each wraps by itself.
#[cube]
pub fn sum(one: u32, other: u32) -> u32 {
    intrinsic!(|scope| (operations(scope).sum)(scope, value(scope, one), value(scope, other)))
}

/// The low half of `one`, with that of `other` above it.
#[cube]
pub fn lows(one: u32, other: u32) -> u32 {
    intrinsic!(|scope| (operations(scope).lows)(scope, value(scope, one), value(scope, other)))
}

/// The high half of `one`, with that of `other` above it.
#[cube]
pub fn highs(one: u32, other: u32) -> u32 {
    intrinsic!(|scope| (operations(scope).highs)(scope, value(scope, one), value(scope, other)))
}

fn operations(scope: &Scope) -> Operations {
    let own = scope.ctx().aux_ty::<Shortcuts>().halves;
    (own.filter(|_| scope.ctx().aux_ty::<Setting>().packed16)).unwrap_or(PORTABLE)
}

/// Assembly would take a variable's address for its value.
fn value(scope: &Scope, word: NativeExpand<u32>) -> NativeExpand<u32> {
    word.read_value(scope).into()
}

#[cube]
fn portable_larger(one: u32, other: u32) -> u32 {
    let low = max((one << 16) as i32, (other << 16) as i32) as u32;
    portable_highs(low, max(one as i32, other as i32) as u32)
}

#[cube]
fn portable_sum(one: u32, other: u32) -> u32 {
    ((one + other) & 0xffff) | ((one >> 16) + (other >> 16)) << 16
}

#[cube]
fn portable_lows(one: u32, other: u32) -> u32 {
    (one & 0xffff) | other << 16
}

#[cube]
fn portable_highs(one: u32, other: u32) -> u32 {
    one >> 16 | (other & 0xffff_0000u32)
}
