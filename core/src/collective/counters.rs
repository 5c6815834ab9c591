//! Counters in a block's memory, which all its lanes may add to at once.

use crate::Grid;
use crate::math::Shortcuts;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

/// Counters in block-local memory, as for a histogram. One lane's changes are seen by another after
/// a sync of the block.
///
/// A lone lane has plain words, since an atomic would cost a CPU twenty times as much.
#[derive(CubeType)]
pub struct Counters {
    plain: Box<[u32]>,
    atomic: Box<[Atomic<u32>]>,
    #[cube(comptime)]
    len: usize,
    #[cube(comptime)]
    lanes: usize,
}

#[cube]
impl Counters {
    /// Their first values are unspecified.
    pub fn new<G: Grid>(#[comptime] len: usize) -> Counters {
        let lanes = G::lanes();
        Counters {
            plain: G::local::<u32>(comptime!(if lanes == 1 { len } else { 1 })),
            atomic: G::local::<Atomic<u32>>(comptime!(if lanes == 1 { 1 } else { len })),
            len,
            lanes,
        }
    }

    /// Sets this lane's share of them to zero.
    pub fn clear<G: Grid>(&mut self) {
        let (len, lanes) = comptime!((self.len, self.lanes));
        let is_cpu = G::is_cpu();
        #[unroll(!is_cpu)]
        for turn in 0..comptime!(len.div_ceil(lanes)) {
            let at = turn * lanes + G::lane();
            if comptime!(len % lanes == 0) || at < len {
                self.set(at, 0u32);
            }
        }
    }

    /// Reads one.
    pub fn get(&self, at: usize) -> u32 {
        if comptime!(self.lanes == 1) {
            self.plain[at]
        } else {
            self.atomic[at].load()
        }
    }

    /// Writes one.
    pub fn set(&mut self, at: usize, value: u32) {
        if comptime!(self.lanes == 1) {
            self.plain[at] = value;
        } else {
            local_store(&self.atomic, at, value);
        }
    }

    /// Adds to one, wrapping, and returns its value before.
    pub fn add(&mut self, at: usize, value: u32) -> u32 {
        if comptime!(self.lanes == 1) {
            let before = self.plain[at];
            self.plain[at] = before + value;
            before
        } else {
            local_add(&self.atomic, at, value)
        }
    }
}

#[cube]
fn local_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
    intrinsic!(|scope| {
        let shortcut = scope.ctx().aux_ty::<Shortcuts>().local_add;
        // Assembly would take a variable's address for its value.
        let value = value.read_value(scope).into();
        shortcut.unwrap_or(plain_add::expand)(scope, words, at, value)
    })
}

#[cube]
fn plain_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
    words[at].fetch_add(value)
}

#[cube]
fn local_store(words: &[Atomic<u32>], at: usize, value: u32) {
    intrinsic!(|scope| {
        let shortcut = scope.ctx().aux_ty::<Shortcuts>().local_store;
        let value = value.read_value(scope).into();
        shortcut.unwrap_or(plain_store::expand)(scope, words, at, value)
    })
}

#[cube]
fn plain_store(words: &[Atomic<u32>], at: usize, value: u32) {
    words[at].store(value);
}
