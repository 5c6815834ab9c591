//! Checks a caller's edges, and sorts them into rows by counting.

use super::arcs::row_of;
use super::{Key, Length, constants, status};
use gridstep_core::order::{Encoding, key_of_bits, unsigned};
use gridstep_core::prelude::*;
use gridstep_core::racy;

#[arguments]
pub(crate) struct Edges {
    length: Declared<Length>,
    key: Declared<Key>,
    /// The sources, or the offsets.
    starts: &[u32],
    targets: &[u32],
    weights: &[Length],
    constants: &[Length],
    vertices: u32,
    is_csr: bool,
    is_undirected: bool,
    is_weighted: bool,
    #[comptime]
    encoding: Encoding,
}

#[cube]
impl Edges {
    /// An edge's source, where `earlier` is that of the lane's last, and its target and weight.
    fn get(&self, edge: usize, earlier: u32) -> (u32, u32, Length) {
        let source = if self.is_csr {
            row_of(self.starts, edge, earlier as usize) as u32
        } else {
            self.starts[edge]
        };
        let mut weight = Length::from_int(1);
        if self.is_weighted {
            weight = self.weights[edge];
        }
        (source, self.targets[edge], weight)
    }

    /// Keys are compared, since a compiler with fast math may assume that there is no NaN and no infinity.
    fn key_of(&self, length: Length) -> Key {
        key_of_bits::<Key>(Key::reinterpret(length), comptime!(self.encoding))
    }

    fn is_missing(&self, weight: Length) -> bool {
        self.key_of(weight) == self.key_of(self.constants[constants::UNREACHABLE])
    }
}

/// Phase 0 checks the offsets, and phase 1 the edges. `sample` gets evenly spaced weights.
#[program]
pub(crate) fn count<G: Grid>(
    edges: &Edges,
    degrees: &mut [Atomic<u32>],
    sample: &mut [Length],
    status: &mut [Atomic<u32>],
    at: &Step,
) {
    let len = edges.targets.len();
    if at.phase == 0 {
        for vertex in at.share::<G>(degrees.len()) {
            racy::poke::<u32>(&*degrees, vertex, 0u32);
            if edges.is_csr {
                let (offset, before) =
                    (edges.starts[vertex], edges.starts[max(vertex, 1usize) - 1]);
                let is_bad_end = (vertex == 0 && offset != 0)
                    || (vertex + 1 == degrees.len() && offset as usize != len);
                if offset < before || is_bad_end {
                    status[status::BAD_OFFSET].fetch_min(vertex as u32);
                }
            }
        }
        if edges.is_weighted && len > 0 {
            for nth in at.share::<G>(sample.len()) {
                let weight = edges.weights[nth * max(len / sample.len(), 1usize) % len];
                sample[nth] = select(edges.is_missing(weight), Length::from_int(0), weight);
            }
        }
    } else {
        let (most, lowest) = (
            edges.constants[constants::MOST],
            edges.constants[constants::LOWEST_WEIGHT],
        );
        let (mut earlier, mut is_negative) = (0u32, false);
        for edge in at.share::<G>(len) {
            let (source, target, weight) = edges.get(edge, earlier);
            let key = edges.key_of(weight);
            earlier = source;
            if max(source, target) >= edges.vertices {
                status[status::BAD_VERTEX].fetch_min(edge as u32);
            } else if !edges.is_missing(weight) {
                if key == unsigned::<Key>(comptime!(edges.encoding.last_key())) {
                    status[status::NAN].fetch_min(edge as u32);
                } else if key > edges.key_of(most) || key < edges.key_of(lowest) {
                    status[status::TOO_LARGE].fetch_min(edge as u32);
                }
                is_negative = is_negative || key < edges.key_of(Length::from_int(0));
                degrees[source as usize].fetch_add(1u32);
                if edges.is_undirected {
                    degrees[target as usize].fetch_add(1u32);
                }
            }
        }
        if is_negative {
            racy::poke::<u32>(&*status, status::NEGATIVE, 0u32);
        }
    }
}

/// The order within a row depends on timing, and no result on that order.
#[program]
pub(crate) fn scatter<G: Grid>(
    edges: &Edges,
    offsets: &[u32],
    degrees: &mut [Atomic<u32>],
    targets: &mut [u32],
    weights: &mut [Length],
    at: &Step,
) {
    let mut earlier = 0u32;
    for edge in at.share::<G>(edges.targets.len()) {
        let (source, target, weight) = edges.get(edge, earlier);
        earlier = source;
        if !edges.is_missing(weight) {
            #[unroll]
            for direction in 0..2usize {
                if comptime!(direction == 0) || edges.is_undirected {
                    let from = select(comptime!(direction == 0).runtime(), source, target);
                    let arc = (offsets[from as usize + 1] - degrees[from as usize].fetch_sub(1u32))
                        as usize;
                    targets[arc] = source ^ target ^ from;
                    if edges.is_weighted {
                        weights[arc] = weight;
                    }
                }
            }
        }
    }
}
