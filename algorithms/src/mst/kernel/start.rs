//! The first phase: every vertex is a component, and the filter gets its pivot.

use super::edges::MARK_EDGES;
use super::partition::Part;
use super::sets::scrambled;
use super::{Args, status};
use crate::mst::NO_EDGE;
use gridstep_core::prelude::*;
use gridstep_core::racy::poke;

/// The edges from which the pivot is chosen.
pub(crate) const SAMPLES: usize = 256;

#[cube]
pub(super) fn start<G: Grid>(args: &mut Args, part: &Part, at: &Step) {
    let (vertices, edges) = (args.edges.vertices as usize, args.edges.count as usize);
    for nth in range_stepped(part.group.lane, part.share(vertices), part.group.lanes) {
        let vertex = part.place(nth);
        poke::<u32>(&args.parents, vertex, vertex as u32);
        args.offers.clear(vertex as u32);
        if vertex + 1 < vertices {
            args.chosen[vertex] = NO_EDGE;
        }
    }
    for nth in range_stepped(
        part.group.lane,
        part.share((edges + 31) / 32),
        part.group.lanes,
    ) {
        poke::<u32>(&args.chosen_bits, part.place(nth), 0u32);
    }
    if args.edges.is_csr {
        check_offsets(&*args, part);
        mark_rows(args, part);
    }
    if at.block + 1 == at.blocks {
        poke::<u32>(&args.status, status::ALIVE, 0u32);
        if args.light_samples > 0 {
            choose_pivot::<G>(&*args);
        }
    }
}

#[cube]
fn check_offsets(args: &Args, part: &Part) {
    let vertices = args.edges.vertices as usize;
    for nth in range_stepped(part.group.lane, part.share(vertices + 1), part.group.lanes) {
        let at = part.place(nth);
        let (before, offset) = (
            args.edges.starts[max(at, 1usize) - 1],
            args.edges.starts[at],
        );
        let is_bad_end = (at == 0 && offset != 0) || (at == vertices && offset != args.edges.count);
        if offset < before || is_bad_end {
            args.status[status::BAD_OFFSET].fetch_min(at as u32);
        }
    }
}

#[cube]
fn mark_rows(args: &mut Args, part: &Part) {
    let marks = (args.edges.count as usize + comptime!(2 * MARK_EDGES - 1)) / MARK_EDGES;
    for nth in range_stepped(part.group.lane, part.share(marks), part.group.lanes) {
        let mark = part.place(nth);
        let edge = (mark * MARK_EDGES) as u32;
        args.edges.marks[mark] = args.edges.row_between(edge, 0u32, args.edges.vertices - 1);
    }
}

/// Any edge would give the same forest, so the low words of keys are left out.
#[cube]
fn choose_pivot<G: Grid>(args: &Args) {
    let lanes = G::lanes();
    let mut keys = G::local::<u32>(SAMPLES);
    for sample in range_stepped(G::lane(), SAMPLES, lanes) {
        keys[sample] = args.edges.key(sampled(args, sample)).high;
    }
    G::block_sync();
    for sample in range_stepped(G::lane(), SAMPLES, lanes) {
        let (key, mut rank) = (keys[sample], 0u32);
        for other in 0..SAMPLES {
            rank += u32::cast_from(select(
                other <= sample,
                keys[other] <= key,
                keys[other] < key,
            ));
        }
        if rank == args.light_samples {
            poke::<u32>(&args.status, status::PIVOT, sampled(args, sample));
        }
    }
}

/// One edge from each of [`SAMPLES`] equal ranges. Samples are in order, so they break ties as their edges do.
#[cube]
fn sampled(args: &Args, sample: usize) -> u32 {
    let stretch = max(args.edges.count / SAMPLES as u32, 1u32);
    (sample as u32 * stretch + scrambled(sample as u32) % stretch) % args.edges.count
}
