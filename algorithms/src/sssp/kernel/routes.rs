//! Predecessors, by a breadth-first search over the arcs that lie on shortest paths.
//!
//! Picking any such arc into each vertex would go round cycles of weight zero.

use super::arcs::Arcs;
use super::passes::go_on;
use super::{Key, Length, status};
use gridstep_blocks::frontier::Frontier;
use gridstep_core::prelude::*;
use gridstep_core::racy;

#[program]
pub(crate) fn routes<G: Grid>(
    arcs: &Arcs,
    sources: &[u32],
    keys: &[Key],
    /// The phase that reached each vertex.
    levels: &mut [Atomic<u32>],
    predecessors: &mut [Atomic<u32>],
    status: &mut [Atomic<u32>],
    phases: u32,
    #[resident] frontier: &mut Frontier,
    at: &mut Step,
) {
    if at.phase < 2 || !frontier.is_empty() {
        go_on(&*status, phases, at);
    }
    if at.phase == 0 {
        for vertex in at.share::<G>(arcs.vertices()) {
            racy::poke::<u32>(&*levels, vertex, status::NONE);
            racy::poke::<u32>(&*predecessors, vertex, status::NONE);
        }
    } else if at.phase == 1 {
        for nth in at.share::<G>(sources.len()) {
            let source = sources[nth] as usize;
            if source < arcs.vertices() && keys[source] == arcs.key_of(Length::from_int(0)) {
                if levels[source].fetch_min(at.phase) > at.phase {
                    let (first, end) = arcs.of(source as u32);
                    frontier.push(source as u32, first, end);
                }
            }
        }
    } else if !frontier.is_empty() {
        for (vertex, arc) in frontier.drain::<G>(at) {
            let target = arcs.targets[arc as usize];
            let length = arcs.length_of(keys[vertex as usize]) + arcs.weight(arc as usize);
            if arcs.key_of(length) == keys[target as usize] {
                let (first, end) = arcs.of(target);
                let level = levels[target as usize].fetch_min(at.phase);
                if level >= at.phase {
                    predecessors[target as usize].fetch_min(vertex);
                }
                if level > at.phase {
                    frontier.push(target, first, end);
                }
            }
        }
    } else {
        // Only a cycle of floats that rounding has made negative leaves a vertex without a route.
        for vertex in at.share::<G>(arcs.vertices()) {
            if keys[vertex] != arcs.unreached() && racy::settled(&*levels, vertex) == status::NONE {
                status[status::ROUTELESS].fetch_min(vertex as u32);
            }
        }
    }
}
