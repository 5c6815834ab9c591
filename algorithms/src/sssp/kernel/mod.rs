//! The device's side. A distance is kept as its key, an unsigned integer in the same order, so that an atomic can lower it.

mod arcs;
mod bellman_ford;
mod dijkstra;
mod near_far;
mod passes;
mod routes;
mod rows;

pub(super) use arcs::{Encoded, HostArcs};
pub(super) use bellman_ford::BellmanFord;
pub(super) use dijkstra::{Dijkstra, HostHeaps};
pub(super) use near_far::NearFar;
pub(super) use passes::{Conclude, Recall, Reset};
pub(super) use routes::Routes;
pub(super) use rows::{Count, HostEdges, Scatter};

use gridstep_core::prelude::*;

define_scalar!(pub(crate) Length);
define_scalar!(pub(crate) Key);

/// The places of some lengths in their buffer.
pub(super) mod constants {
    pub(crate) const MOST: usize = 0;
    pub(crate) const UNREACHABLE: usize = 1;
    /// The lowest weight of which a path or a cycle cannot overflow.
    pub(crate) const LOWEST_WEIGHT: usize = 2;
    pub(crate) const UNIT: usize = 3;
}

/// The words of the status. Each is the lowest vertex, edge or offset of its kind, or else `NONE`.
pub(super) mod status {
    pub(crate) const NONE: u32 = u32::MAX;

    pub(crate) const BAD_OFFSET: usize = 0;
    pub(crate) const BAD_VERTEX: usize = 1;
    pub(crate) const NAN: usize = 2;
    pub(crate) const TOO_LARGE: usize = 3;
    pub(crate) const NEGATIVE: usize = 4;
    pub(crate) const BAD_SOURCE: usize = 5;
    pub(crate) const CYCLE: usize = 6;
    pub(crate) const TOO_FAR: usize = 7;
    /// Zero once this search has left out a path that was too long.
    pub(crate) const DROPPED: usize = 8;
    /// Zero once a search has been cut short by its limit of phases.
    pub(crate) const UNFINISHED: usize = 9;

    pub(crate) const ROUTELESS: usize = 10;

    pub(crate) const BLANK: [u32; 11] = [NONE; 11];
}
