//! Lock-free union-find.
//!
//! A parent always has a lower *priority* than its child, so there are no cycles. Priorities are
//! scrambled numbers: by the numbers themselves, a path would become one chain of all its vertices.

use gridstep_core::prelude::*;
use gridstep_core::racy::{peek, poke, settled};

/// A permutation of the words that leaves zero where it is.
#[cube]
pub(super) fn scrambled(number: u32) -> u32 {
    let once = number * 0x9e37_79b1u32;
    (once ^ (once >> 15u32)) * 0x85eb_ca6bu32
}

/// Finds the root, with path halving. No root may be linked in the same phase.
#[cube]
pub(super) fn root(parents: &[Atomic<u32>], start: u32) -> u32 {
    let mut vertex = start;
    let mut parent = peek::<u32>(parents, vertex as usize);
    while vertex != parent {
        let grandparent = peek::<u32>(parents, parent as usize);
        if grandparent != parent {
            poke::<u32>(parents, vertex as usize, grandparent);
        }
        vertex = parent;
        parent = grandparent;
    }
    vertex
}

/// Two roots at once, so that their loads overlap. Nothing is stored in this phase, so they may be
/// cached, which gains more than halving would: the walks start at the roots of the round before.
#[cube]
pub(super) fn roots(parents: &[Atomic<u32>], from: u32, to: u32) -> (u32, u32) {
    let mut one = from;
    let mut other = to;
    let mut above_one = settled(parents, one as usize);
    let mut above_other = settled(parents, other as usize);
    while above_one != one || above_other != other {
        one = above_one;
        other = above_other;
        above_one = settled(parents, one as usize);
        above_other = settled(parents, other as usize);
    }
    (one, other)
}

/// Joins two sets. `own` is a root that few other lanes try to link.
#[cube]
pub(super) fn join(parents: &[Atomic<u32>], own: u32, other: u32) {
    let mut left = own;
    let mut right = other;
    while left != right {
        let is_left_below = scrambled(left) > scrambled(right);
        let child = select(is_left_below, left, right);
        let parent = select(is_left_below, right, left);
        let mut seen = child;
        // The hub of a star would otherwise get an atomic from every ray.
        if child != own {
            seen = peek::<u32>(parents, child as usize);
        }
        if seen == child {
            seen = parents[child as usize].compare_exchange_weak(child, parent);
        }
        // In WGSL a swap can fail and still return `child`, so only a later look proves it.
        if seen == child {
            seen = peek::<u32>(parents, child as usize);
        }
        left = seen;
        right = parent;
    }
}
