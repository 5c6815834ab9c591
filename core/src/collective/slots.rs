//! The words through which blocks exchange a value each, in two halves that are used in turn.
//!
//! The values of all blocks come first. After them, each has a stamp that says whether it counts.

use super::{Operator, block_reduce};
use crate::{Grid, Step};
use cubecl::prelude::*;

/// A block's words for a value of up to 64 bits, in both halves.
const VALUE_WORDS: usize = 4;

pub(crate) fn words(blocks: u32) -> usize {
    (VALUE_WORDS + 2) * blocks as usize
}

#[cube]
pub(crate) fn publish<G: Grid, T: Numeric>(words: &mut [u32], half: u32, block: u32, value: T) {
    if G::lane() == 0 {
        let at = place(half, block as usize);
        if comptime!(size_of::<T>() == 8) {
            let bits = u64::reinterpret(value);
            words[at] = u32::cast_from(bits);
            words[at + 1] = u32::cast_from(bits >> 32);
        } else {
            words[at] = u32::reinterpret(value);
        }
    }
}

#[cube]
fn read<T: Numeric>(words: &[u32], half: u32, block: usize) -> T {
    let at = place(half, block);
    if comptime!(size_of::<T>() == 8) {
        T::reinterpret(u64::cast_from(words[at]) | (u64::cast_from(words[at + 1]) << 32))
    } else {
        T::reinterpret(words[at])
    }
}

/// The values of the first `blocks` blocks, combined.
#[cube]
pub(crate) fn gather<G: Grid, T: Numeric, Op: Operator>(
    words: &[u32],
    half: u32,
    blocks: u32,
) -> T {
    let lanes = G::lanes();
    let mut partial = Op::neutral::<T>(read::<T>(words, half, 0usize));
    for block in range_stepped(G::lane(), blocks as usize, lanes) {
        partial = Op::combine::<T>(partial, read::<T>(words, half, block));
    }
    block_reduce::<G, T, Op>(partial)
}

#[cube]
pub(super) fn stamp<G: Grid>(words: &mut [u32], half: u32, at: &Step, stamp: u32) {
    if G::lane() == 0 {
        words[stamp_place(half, at.block as usize, at)] = stamp;
    }
}

#[cube]
pub(super) fn stamp_of(words: &[u32], half: u32, block: usize, at: &Step) -> u32 {
    words[stamp_place(half, block, at)]
}

#[cube]
fn place(half: u32, block: usize) -> usize {
    block * VALUE_WORDS + 2 * half as usize
}

#[cube]
fn stamp_place(half: u32, block: usize, at: &Step) -> usize {
    at.blocks as usize * VALUE_WORDS + 2 * block + half as usize
}
