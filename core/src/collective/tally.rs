//! Grid-wide collectives for a [`Program`](crate::Program) that is written with the traits: every block
//! contributes once in a phase, and any may read the result in the next. A
//! [`Reduction`](super::Reduction) is simpler where the attribute is used.
//!
//! A tally is a buffer of [`words`] `u32`s, whose first contents do not matter. It carries values
//! of 32 or 64 bits, under [`Coupling::All`](crate::Coupling::All) or
//! [`Coupling::Vote`](crate::Coupling::Vote). A reading block reads every block's share, so it
//! suits up to a few thousand blocks. All lanes of a block must make each call together.
//!
//! A second contribution in one phase fails the run with [`Error::RepeatedPut`](crate::Error::RepeatedPut),
//! and a result that is read in any other phase than the next with
//! [`Error::UnreadyTotal`](crate::Error::UnreadyTotal).

#![allow(dead_code, reason = "only the expansion of `LastPut` is used")]

use super::{Max, Min, Operator, Sum, block_reduce, slots};
use crate::fault::{self, REPEATED_PUT, UNREADY_TOTAL};
use crate::{Grid, Step, ir};
use cubecl::ir::ContextExt;
use cubecl::prelude::*;
use std::collections::BTreeMap;

/// Makes a stamp unlike the small numbers that fresh memory may hold.
const STAMP_MASK: u32 = 0x5a3c_0000;

/// The length of a tally for this many blocks.
pub fn words(blocks: u32) -> usize {
    slots::words(blocks)
}

/// Contributes every lane's value.
#[cube]
pub fn put<G: Grid, T: Numeric, Op: Operator>(tally: &mut [u32], at: &Step, value: T) {
    publish::<G, T>(tally, at, block_reduce::<G, T, Op>(value));
}

/// All values that were `put` in the phase before, combined by the same `Op`.
#[cube]
pub fn total<G: Grid, T: Numeric, Op: Operator>(tally: &[u32], at: &Step) -> T {
    gather::<G, T, Op>(tally, at, at.blocks)
}

/// The sum of the values that the blocks below this one `put` with [`Sum`] in the phase before.
/// [`block_prefix_sum`](crate::collective::block_prefix_sum()) gives a lane's share on top of it.
#[cube]
pub fn prefix_sum<G: Grid, T: Numeric>(tally: &[u32], at: &Step) -> T {
    gather::<G, T, Sum>(tally, at, at.block)
}

/// Contributes every lane's flag, for `any` and `all`.
#[cube]
pub fn put_flag<G: Grid>(tally: &mut [u32], at: &Step, flag: bool) {
    let lanes = G::lanes();
    let raised = block_reduce::<G, u32, Sum>(u32::cast_from(flag));
    let extent = u32::cast_from(raised > 0) + u32::cast_from(raised as usize == lanes);
    publish::<G, u32>(tally, at, extent);
}

/// Whether any flag of the phase before was raised.
#[cube]
pub fn any<G: Grid>(tally: &[u32], at: &Step) -> bool {
    total::<G, u32, Max>(tally, at) > 0
}

/// Whether every flag of the phase before was raised.
#[cube]
pub fn all<G: Grid>(tally: &[u32], at: &Step) -> bool {
    total::<G, u32, Min>(tally, at) == 2
}

#[cube]
fn publish<G: Grid, T: Numeric>(tally: &mut [u32], at: &Step, value: T) {
    if repeats(&*tally, at) {
        fault::report_of::<u32>(&*tally, REPEATED_PUT, at.phase);
    }
    slots::publish::<G, T>(tally, at.phase % 2, at.block, value);
    slots::stamp::<G>(tally, at.phase % 2, at, (at.phase + 1) ^ STAMP_MASK);
}

#[cube]
fn gather<G: Grid, T: Numeric, Op: Operator>(tally: &[u32], at: &Step, blocks: u32) -> T {
    let (lanes, half) = (G::lanes(), (at.phase + 1) % 2);
    for block in range_stepped(G::lane(), blocks as usize, lanes) {
        if slots::stamp_of(tally, half, block, at) != at.phase ^ STAMP_MASK {
            fault::report_of::<u32>(tally, UNREADY_TOTAL, at.phase);
        }
    }
    slots::gather::<G, T, Op>(tally, half, blocks)
}

/// A lane's last contribution to a buffer. It is in registers, since a stamp may be an earlier run's.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
struct LastPut {
    phase: u32,
    block: u32,
    /// Where in the buffer the tally starts.
    start: usize,
}

/// Those of the kernel being expanded, by the position of the buffer.
#[derive(Default)]
pub(crate) struct LastPuts(BTreeMap<u32, LastPutExpand>);

#[cube]
impl LastPut {
    fn none() -> LastPut {
        LastPut {
            phase: 0u32,
            block: u32::MAX.runtime(),
            start: 0usize,
        }
    }

    fn replace(&mut self, at: &Step, start: usize) -> bool {
        let repeats = self.phase == at.phase && self.block == at.block && self.start == start;
        self.phase = at.phase;
        self.block = at.block;
        self.start = start;
        repeats
    }
}

#[cube]
#[allow(unused_variables)]
fn repeats(tally: &[u32], at: &Step) -> bool {
    intrinsic!(|scope| {
        let position = fault::position_of(scope, tally);
        let known = scope.ctx().aux_ty::<LastPuts>().0.get(&position).copied();
        let mut last = known.unwrap_or_else(|| {
            ir::at_start(scope, |start| LastPut::__expand_none(start).into_mut(start))
        });
        (scope.ctx_mut().aux_ty_mut::<LastPuts>().0).insert(position, last);
        last.__expand_replace_method(scope, at, tally.__extract_offset(scope))
    })
}
