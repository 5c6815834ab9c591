//! Lock-free union-find.
//!
//! A parent always has a lower *priority* than its child, so there are no cycles. Priorities are
//! scrambled numbers: by the numbers themselves, a path would become one chain of all its vertices.

use cubecl::prelude::*;
use gridstep_core::racy::{peek, poke};

/// A permutation of the words that leaves zero where it is.
#[cube]
pub(super) fn scrambled(number: u32) -> u32 {
    let once = number * 0x9e37_79b1u32;
    (once ^ (once >> 15u32)) * 0x85eb_ca6bu32
}

/// A walk to a root, which halves the way for the next. No root may be linked in the same phase.
#[derive(CubeType)]
struct Climb {
    vertex: u32,
    parent: u32,
}

#[cube]
impl Climb {
    fn new(parents: &[Atomic<u32>], vertex: u32) -> Climb {
        Climb {
            vertex,
            parent: peek::<u32>(parents, vertex as usize),
        }
    }

    fn goes_on(&self) -> bool {
        self.vertex != self.parent
    }

    fn look(&self, parents: &[Atomic<u32>]) -> u32 {
        peek::<u32>(parents, self.parent as usize)
    }

    fn rise(&mut self, parents: &[Atomic<u32>], grandparent: u32) {
        if grandparent != self.parent {
            poke::<u32>(parents, self.vertex as usize, grandparent);
        }
        self.vertex = self.parent;
        self.parent = grandparent;
    }
}

#[cube]
pub(super) fn root(parents: &[Atomic<u32>], vertex: u32) -> u32 {
    let mut climb = Climb::new(parents, vertex);
    while climb.goes_on() {
        let grandparent = climb.look(parents);
        climb.rise(parents, grandparent);
    }
    climb.vertex
}

/// Two roots at once, so that their loads overlap.
#[cube]
pub(super) fn roots(parents: &[Atomic<u32>], from: u32, to: u32) -> (u32, u32) {
    let mut one = Climb::new(parents, from);
    let mut other = Climb::new(parents, to);
    while one.goes_on() || other.goes_on() {
        let (above_one, above_other) = (one.look(parents), other.look(parents));
        one.rise(parents, above_one);
        other.rise(parents, above_other);
    }
    (one.vertex, other.vertex)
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
        left = seen;
        right = parent;
    }
}
