//! Reciprocals for inner loops.
//!
//! A correctly rounded division has a branch for rare inputs, which keeps a GPU's compiler from
//! overlapping it with anything else. These are within two units in the last place where the input
//! and the result are normal numbers. For zero, and perhaps for a subnormal input, they are not finite.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::racy::{Access, Load};
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

/// A backend's own code for one function, in `f32` and in `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Shortcut {
    pub single: fn(&Scope, NativeExpand<f32>) -> NativeExpand<f32>,
    pub double: fn(&Scope, NativeExpand<f64>) -> NativeExpand<f64>,
}

/// A backend's own `words[at].fetch_add(value)`, for words in block-local memory.
pub type LocalAdd = fn(
    &Scope,
    &SliceExpand<Atomic<u32>>,
    NativeExpand<usize>,
    NativeExpand<u32>,
) -> NativeExpand<u32>;

/// The same for `words[at].store(value)`.
pub type LocalStore = fn(&Scope, &SliceExpand<Atomic<u32>>, NativeExpand<usize>, NativeExpand<u32>);

/// A backend's own [`shuffle_word`](crate::collective::shuffle_word()).
pub type Shuffle = fn(&Scope, NativeExpand<u32>, NativeExpand<u32>) -> NativeExpand<u32>;

/// What a backend has in place of CubeCL's own operations.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Shortcuts {
    pub reciprocal: Option<Shortcut>,
    pub inverse_sqrt: Option<Shortcut>,
    pub local_add: Option<LocalAdd>,
    pub local_store: Option<LocalStore>,
    pub racy_u32: Option<Access<u32>>,
    pub racy_u64: Option<Access<u64>>,
    pub shuffle: Option<Shuffle>,
    /// The same from the lane at a distance below. It must wait for all lanes of the plane.
    pub shuffle_up: Option<Shuffle>,
    pub halves: Option<crate::halves::Operations>,
    pub settled: Option<Load<u32>>,
    /// Gives the kernel the registers with which so many of its blocks fit on a multiprocessor.
    pub make_room: Option<fn(&Scope, u32)>,
    /// Keeps the compiler from saving registers for further blocks on a multiprocessor.
    pub take_registers: Option<fn(&Scope)>,
    /// Keeps the compiler from moving later instructions before this point.
    pub keep_order: Option<fn(&Scope)>,
    /// Whether a sync of a block also orders device memory between its lanes.
    pub sync_orders_storage: bool,
    pub signal: Option<crate::SignalCode>,
}

impl Shortcuts {
    /// Uses these in the kernel being put together. A backend calls it from its
    /// [`Order::prologue`](crate::barrier::Order::prologue).
    pub fn adopt(self, scope: &Scope) {
        scope.ctx_mut().set_aux_ty(self);
    }
}

/// `1 / value`.
#[cube]
pub fn reciprocal<F: Float>(value: F) -> F {
    intrinsic!(|scope| {
        let shortcut = scope.ctx().aux_ty::<Shortcuts>().reciprocal;
        take(scope, shortcut, value, divided::expand::<F>)
    })
}

/// `1 / sqrt(value)`.
#[cube]
pub fn inverse_sqrt<F: Float>(value: F) -> F {
    intrinsic!(|scope| {
        let shortcut = scope.ctx().aux_ty::<Shortcuts>().inverse_sqrt;
        take(scope, shortcut, value, rooted::expand::<F>)
    })
}

#[cube]
#[allow(unused_variables)]
pub(crate) fn make_room(#[comptime] at_once: Option<u32>, #[comptime] has_multiprocessor: bool) {
    intrinsic!(|scope| {
        let own = *scope.ctx().aux_ty::<Shortcuts>();
        if let Some((make_room, blocks)) = own.make_room.zip(at_once) {
            make_room(scope, blocks);
        } else if let Some(take_registers) = own.take_registers.filter(|_| has_multiprocessor) {
            take_registers(scope);
        }
    })
}

#[cube]
fn divided<F: Float>(value: F) -> F {
    F::cast_from(1.0f32) / value
}

#[cube]
fn rooted<F: Float>(value: F) -> F {
    value.inverse_sqrt()
}

fn take<F: Float>(
    scope: &Scope,
    shortcut: Option<Shortcut>,
    value: NativeExpand<F>,
    otherwise: fn(&Scope, NativeExpand<F>) -> NativeExpand<F>,
) -> NativeExpand<F> {
    let result = match (shortcut, F::__expand_size(scope)) {
        (Some(shortcut), 4) => (shortcut.single)(scope, value.expand.into()).expand,
        (Some(shortcut), 8) => (shortcut.double)(scope, value.expand.into()).expand,
        _ => return otherwise(scope, value),
    };
    result.into()
}
