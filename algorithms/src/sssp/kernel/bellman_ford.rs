//! The search where some weight is negative: rounds of Bellman and Ford's method over the vertices that changed.
//!
//! A round relaxes from a copy of the distances, so after round `r` each is the best of the paths of `r` arcs. Now and
//! then the search looks for a negative cycle. Each vertex picks an arc into it that would shorten its path, or that gives
//! its distance from a vertex which settled in an earlier round. Rounds cannot rise all around a cycle, so a cycle of
//! such arcs is negative. After as many rounds as there are vertices, they have one if the graph does.

use super::arcs::{Arcs, row_of};
use super::passes::go_on;
use super::{Key, status};
use gridstep_blocks::frontier::Frontier;
use gridstep_core::prelude::*;
use gridstep_core::racy;

// The stages. There are many of `JUMP`, which are told apart by the number added to it.
const START: u32 = 0;
const COPY: u32 = 1;
const RELAX: u32 = 2;
const CLEAR: u32 = 3;
const PICK: u32 = 4;
const DECIDE: u32 = 5;
const JUMP: u32 = 6;
/// The first round after which cycles are looked for. The next comes after twice as many.
const FIRST_LOOK: u32 = 16;

#[program]
pub(crate) fn bellman_ford<G: Grid>(
    arcs: &Arcs,
    sources: &[u32],
    keys: &mut [Atomic<Key>],
    copies: &mut [Key],
    /// The last round that shortened each vertex's path.
    stamps: &mut [Atomic<u32>],
    /// Two halves, with a vertex some arcs before each.
    links: &mut [Atomic<u32>],
    status: &mut [Atomic<u32>],
    /// So many doublings reach past any path without a cycle.
    jumps: u32,
    phases: u32,
    #[resident] changed: &mut Frontier,
    #[state] stage: &mut u32,
    #[state] round: &mut u32,
    at: &mut Step,
) {
    let (vertices, now) = (arcs.vertices(), *stage);
    let mut goes_on = true;
    *stage = now + 1;
    if now == START {
        for nth in at.share::<G>(sources.len()) {
            if arcs.start_at(&*keys, &*status, sources[nth]) {
                changed.push(sources[nth], 0u32, 1u32);
            }
        }
    } else if now == COPY {
        goes_on = !changed.is_empty();
        for (vertex, _item) in changed.drain::<G>(at) {
            let (first, end) = arcs.of(vertex);
            copies[vertex as usize] = racy::peek::<Key>(&*keys, vertex as usize);
            changed.push(vertex, first, end);
            // Floats may go on falling by rounding alone, with no cycle to be found.
            if *round as usize >= vertices {
                status[status::CYCLE].fetch_min(vertex);
            }
        }
        goes_on = goes_on && (*round as usize) < vertices;
    } else if now == RELAX {
        *round += 1;
        for (vertex, arc) in changed.drain::<G>(at) {
            let target = arcs.targets[arc as usize];
            let length = arcs.length_of(copies[vertex as usize]) + arcs.weight(arc as usize);
            let (is_shorter, _is_first) = arcs.relax(&*keys, &*status, target, length);
            if is_shorter && stamps[target as usize].fetch_max(*round) < *round {
                changed.push(target, 0u32, 1u32);
            }
        }
        let looks =
            (*round >= FIRST_LOOK && *round & (*round - 1) == 0) || *round as usize == vertices;
        *stage = select(looks, CLEAR, COPY);
    } else if now == CLEAR {
        for vertex in at.share::<G>(vertices) {
            racy::poke::<u32>(&*links, vertex, status::NONE);
        }
    } else if now == PICK {
        pick::<G>(arcs, &*keys, &*stamps, &*links, at);
        *stage = JUMP;
    } else if now == DECIDE {
        goes_on = racy::settled(&*status, status::CYCLE) == status::NONE;
        *stage = COPY;
    } else {
        let turn = now - JUMP;
        jump::<G>(&*links, &*status, vertices, turn, turn + 1 == jumps, at);
        *stage = select(turn + 1 == jumps, DECIDE, now + 1);
    }
    if goes_on {
        go_on(&*status, phases, at);
    }
}

#[cube]
fn pick<G: Grid>(
    arcs: &Arcs,
    keys: &[Atomic<Key>],
    stamps: &[Atomic<u32>],
    links: &[Atomic<u32>],
    at: &Step,
) {
    let mut source = 0usize;
    for arc in at.share::<G>(arcs.len()) {
        source = row_of(arcs.offsets, arc, source);
        let (from, target) = (racy::peek::<Key>(keys, source), arcs.targets[arc] as usize);
        if from != arcs.unreached() {
            let (offered, known) = (
                arcs.key_of(arcs.length_of(from) + arcs.weight(arc)),
                racy::peek::<Key>(keys, target),
            );
            if offered < known
                || (offered == known
                    && racy::settled(stamps, source) < racy::settled(stamps, target))
            {
                links[target].fetch_min(source as u32);
            }
        }
    }
}

/// Doubles how far each link reaches. After the last turn, the links that are left end on every vertex of every cycle.
#[cube]
fn jump<G: Grid>(
    links: &[Atomic<u32>],
    status: &[Atomic<u32>],
    vertices: usize,
    turn: u32,
    is_last: bool,
    at: &Step,
) {
    let old = turn as usize % 2 * vertices;
    let mut lowest = status::NONE.runtime();
    for vertex in at.share::<G>(vertices) {
        let mut link = racy::settled(links, old + vertex);
        if link != status::NONE {
            link = racy::settled(links, old + link as usize);
        }
        racy::poke::<u32>(links, vertices - old + vertex, link);
        lowest = min(lowest, link);
    }
    if is_last && lowest != status::NONE {
        status[status::CYCLE].fetch_min(lowest);
    }
}
