//! Counters in a block's memory, which all its lanes may add to at once.

use cubecl::prelude::*;
use gridstep_core::Grid;

/// A lone lane has plain words, since an atomic would cost a CPU twenty times as much.
#[derive(CubeType)]
pub(crate) struct Counters {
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
    pub(crate) fn new<G: Grid>(#[comptime] len: usize) -> Counters {
        let lanes = G::lanes();
        Counters {
            plain: G::local::<u32>(comptime!(if lanes == 1 { len } else { 1 })),
            atomic: G::local::<Atomic<u32>>(comptime!(if lanes == 1 { 1 } else { len })),
            len,
            lanes,
        }
    }

    /// Sets this lane's share of them to zero.
    pub(crate) fn clear<G: Grid>(&mut self) {
        let (len, lanes) = comptime!((self.len, self.lanes));
        #[unroll(lanes > 1)]
        for turn in 0..comptime!(len.div_ceil(lanes)) {
            let at = turn * lanes + G::lane();
            if comptime!(len % lanes == 0) || at < len {
                self.set(at, 0u32);
            }
        }
    }

    pub(crate) fn get(&self, at: usize) -> u32 {
        if comptime!(self.lanes == 1) {
            self.plain[at]
        } else {
            self.atomic[at].load()
        }
    }

    /// Returns the value before.
    pub(crate) fn set(&mut self, at: usize, value: u32) -> u32 {
        if comptime!(self.lanes == 1) {
            let before = self.plain[at];
            self.plain[at] = value;
            before
        } else {
            self.atomic[at].exchange(value)
        }
    }

    /// Returns the value before.
    pub(crate) fn add(&mut self, at: usize, value: u32) -> u32 {
        if comptime!(self.lanes == 1) {
            let before = self.plain[at];
            self.plain[at] = before + value;
            before
        } else {
            self.atomic[at].fetch_add(value)
        }
    }
}
