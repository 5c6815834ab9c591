//! Many searches at once where no weight is negative: a lane for each, by Dijkstra's method with a binary heap.

use super::arcs::Arcs;
use super::{Length, constants, status};
use gridstep_core::prelude::*;

/// Each lane has a heap, with room for every vertex.
#[arguments]
pub(crate) struct Heaps {
    lengths: &mut [Length],
    vertices: &mut [u32],
    /// Where in the heap each vertex is that has been reached and not settled.
    places: &mut [u32],
}

#[cube]
impl Heaps {
    fn put(&mut self, base: usize, place: usize, vertex: u32, length: Length) {
        self.lengths[base + place] = length;
        self.vertices[base + place] = vertex;
        self.places[base + vertex as usize] = place as u32;
    }

    fn shift(&mut self, base: usize, from: usize, to: usize) {
        let (vertex, length) = (self.vertices[base + from], self.lengths[base + from]);
        self.put(base, to, vertex, length);
    }

    /// Puts a vertex at `start`, or as far above it as it belongs.
    fn raise(&mut self, base: usize, start: usize, vertex: u32, length: Length) {
        let mut place = start;
        while place > 0 {
            let parent = (place - 1) / 2;
            if self.lengths[base + parent] <= length {
                break;
            }
            self.shift(base, parent, place);
            place = parent;
        }
        self.put(base, place, vertex, length);
    }

    /// Removes the top, which leaves so many. Its hole sinks to a leaf first, so that few branches depend on lengths.
    fn pop(&mut self, base: usize, left: usize) {
        let mut hole = 0usize;
        while 2 * hole + 1 < left {
            let first = 2 * hole + 1;
            let second = min(first + 1, left - 1);
            let is_second = self.lengths[base + second] < self.lengths[base + first];
            let child = first + usize::cast_from(is_second);
            self.shift(base, child, hole);
            hole = child;
        }
        let (vertex, length) = (self.vertices[base + left], self.lengths[base + left]);
        self.raise(base, hole, vertex, length);
    }
}

#[program]
pub(crate) fn dijkstra<G: Grid>(
    arcs: &Arcs,
    heaps: &mut Heaps,
    sources: &[u32],
    distances: &mut [Length],
    status: &mut [Atomic<u32>],
    /// The sources of this launch.
    first: usize,
    end: usize,
    pitch: usize,
    at: &Step,
) {
    let lanes = G::lanes();
    let lane = at.block as usize * lanes + G::lane();
    for nth in range_stepped(first + lane, end, at.blocks as usize * lanes) {
        let source = sources[nth];
        if source as usize >= arcs.vertices() {
            status[status::BAD_SOURCE].fetch_min(min(source, status::NONE - 1));
        } else {
            let (base, row) = (lane * arcs.vertices(), nth * pitch);
            if search(arcs, heaps, base, source, distances, row) {
                find_too_far(arcs, &*distances, row, &*status);
            }
        }
    }
}

/// Returns whether it has left out a path that was too long.
#[cube]
fn search(
    arcs: &Arcs,
    heaps: &mut Heaps,
    base: usize,
    source: u32,
    distances: &mut [Length],
    row: usize,
) -> bool {
    let (most, unreachable) = (
        arcs.constants[constants::MOST],
        arcs.constants[constants::UNREACHABLE],
    );
    for vertex in 0..arcs.vertices() {
        distances[row + vertex] = unreachable;
    }
    distances[row + source as usize] = Length::from_int(0);
    heaps.put(base, 0usize, source, Length::from_int(0));
    let (mut open, mut has_dropped) = (1usize, false);
    while open > 0 {
        let (first, end) = arcs.of(heaps.vertices[base]);
        let near = heaps.lengths[base];
        open -= 1;
        heaps.pop(base, open);
        for arc in first as usize..end as usize {
            let (target, length) = (arcs.targets[arc], near + arcs.weight(arc));
            let known = distances[row + target as usize];
            if length > most {
                has_dropped = true;
            } else if length < known {
                distances[row + target as usize] = length;
                let is_new = known == unreachable;
                let place = select(is_new, open, heaps.places[base + target as usize] as usize);
                open += usize::cast_from(is_new);
                heaps.raise(base, place, target, length);
            }
        }
    }
    has_dropped
}

#[cube]
fn find_too_far(arcs: &Arcs, distances: &[Length], row: usize, status: &[Atomic<u32>]) {
    let unreachable = arcs.constants[constants::UNREACHABLE];
    for vertex in 0..arcs.vertices() {
        let (first, end) = arcs.of(vertex as u32);
        for arc in first as usize..end as usize {
            let target = arcs.targets[arc];
            if distances[row + vertex] != unreachable
                && distances[row + target as usize] == unreachable
            {
                status[status::TOO_FAR].fetch_min(target);
            }
        }
    }
}
