//! What goes before and after every search.

use super::arcs::{Arcs, row_of};
use super::{Key, Length, constants, status};
use gridstep_core::prelude::*;
use gridstep_core::racy;

#[program]
pub(crate) fn reset<G: Grid>(
    arcs: &Arcs,
    keys: &mut [Key],
    stamps: &mut [u32],
    status: &mut [Atomic<u32>],
    at: &Step,
) {
    for vertex in at.share::<G>(arcs.vertices()) {
        keys[vertex] = arcs.unreached();
        stamps[vertex] = 0u32;
    }
    if at.block == 0 && G::lane() == 0 {
        racy::poke::<u32>(&*status, status::DROPPED, status::NONE);
    }
}

/// Writes the distances. A path that was too long matters only if its vertex has no other.
#[program]
pub(crate) fn conclude<G: Grid>(
    arcs: &Arcs,
    keys: &[Key],
    distances: &mut [Length],
    status: &mut [Atomic<u32>],
    at: &Step,
) {
    let unreachable = arcs.constants[constants::UNREACHABLE];
    for vertex in at.share::<G>(arcs.vertices()) {
        let key = keys[vertex];
        distances[vertex] = select(key == arcs.unreached(), unreachable, arcs.length_of(key));
    }
    if racy::settled(&*status, status::DROPPED) == 0 {
        let mut source = 0usize;
        for arc in at.share::<G>(arcs.len()) {
            source = row_of(arcs.offsets, arc, source);
            let target = arcs.targets[arc];
            if keys[source] != arcs.unreached() && keys[target as usize] == arcs.unreached() {
                status[status::TOO_FAR].fetch_min(target);
            }
        }
    }
}

/// Makes the keys from distances that another search has found.
#[program]
pub(crate) fn recall<G: Grid>(arcs: &Arcs, distances: &[Length], keys: &mut [Key], at: &Step) {
    let unreachable = arcs.constants[constants::UNREACHABLE];
    for vertex in at.share::<G>(arcs.vertices()) {
        let length = distances[vertex];
        keys[vertex] = select(length == unreachable, arcs.unreached(), arcs.key_of(length));
    }
}

/// Asks for another phase, and notes if there is none to be had.
#[cube]
pub(super) fn go_on(status: &[Atomic<u32>], phases: u32, at: &mut Step) {
    at.go_on();
    if at.phase + 1 == phases {
        racy::poke::<u32>(status, status::UNFINISHED, 0u32);
    }
}
