//! Grid-wide collectives for a [`Program`](crate::Program): every block contributes in one phase,
//! and any may read the result in the next.
//!
//! A tally is a buffer of [`words`] `u32`s, whose first contents do not matter. It carries values
//! of 32 or 64 bits, under [`Coupling::All`](crate::Coupling::All) or
//! [`Coupling::Vote`](crate::Coupling::Vote). A reading block reads every block's share, so it
//! suits up to a few thousand blocks. All lanes of a block must make each call together.

use super::{Max, Min, Operator, Sum, block_reduce};
use crate::{Grid, Step};
use cubecl::prelude::*;

/// Words for each block: two for a value, in each of two halves that phases use in turn.
const BLOCK_WORDS: usize = 4;

/// The length of a tally for this many blocks.
pub fn words(blocks: u32) -> usize {
    BLOCK_WORDS * blocks as usize
}

/// Contributes every lane's value.
#[cube]
pub fn put<G: Grid, T: Numeric, Op: Operator>(tally: &mut [u32], at: &Step, value: T) {
    publish::<G, T>(
        tally,
        at.phase % 2,
        at.block,
        block_reduce::<G, T, Op>(value),
    );
}

/// All values that were `put` in the phase before, combined by the same `Op`.
#[cube]
pub fn total<G: Grid, T: Numeric, Op: Operator>(tally: &[u32], at: &Step) -> T {
    gather::<G, T, Op>(tally, (at.phase + 1) % 2, at.blocks)
}

/// The sum of the values that the blocks below this one `put` with [`Sum`] in the phase before.
/// [`block_prefix_sum`](crate::collective::block_prefix_sum()) gives a lane's share on top of it.
#[cube]
pub fn prefix_sum<G: Grid, T: Numeric>(tally: &[u32], at: &Step) -> T {
    gather::<G, T, Sum>(tally, (at.phase + 1) % 2, at.block)
}

/// Contributes every lane's flag, for `any` and `all`.
#[cube]
pub fn put_flag<G: Grid>(tally: &mut [u32], at: &Step, flag: bool) {
    let lanes = G::lanes();
    let raised = block_reduce::<G, u32, Sum>(u32::cast_from(flag));
    let verdict = u32::cast_from(raised > 0) + u32::cast_from(raised as usize == lanes);
    publish::<G, u32>(tally, at.phase % 2, at.block, verdict);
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
pub(crate) fn publish<G: Grid, T: Numeric>(tally: &mut [u32], half: u32, block: u32, value: T) {
    if G::lane() == 0 {
        let at = slot(half, block as usize);
        if comptime!(size_of::<T>() == 8) {
            let bits = u64::reinterpret(value);
            tally[at] = u32::cast_from(bits);
            tally[at + 1] = u32::cast_from(bits >> 32);
        } else {
            tally[at] = u32::reinterpret(value);
        }
    }
}

/// The values of the first `blocks` blocks, combined.
#[cube]
pub(crate) fn gather<G: Grid, T: Numeric, Op: Operator>(
    tally: &[u32],
    half: u32,
    blocks: u32,
) -> T {
    let lanes = G::lanes();
    let mut partial = Op::neutral::<T>(read::<T>(tally, slot(half, 0usize)));
    for block in range_stepped(G::lane(), blocks as usize, lanes) {
        partial = Op::combine::<T>(partial, read::<T>(tally, slot(half, block)));
    }
    block_reduce::<G, T, Op>(partial)
}

#[cube]
fn read<T: Numeric>(tally: &[u32], at: usize) -> T {
    if comptime!(size_of::<T>() == 8) {
        T::reinterpret(u64::cast_from(tally[at]) | (u64::cast_from(tally[at + 1]) << 32))
    } else {
        T::reinterpret(tally[at])
    }
}

#[cube]
fn slot(half: u32, block: usize) -> usize {
    block * BLOCK_WORDS + 2 * half as usize
}
