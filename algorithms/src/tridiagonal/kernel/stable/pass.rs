//! One tile's work in a phase: merging its links on the way up, and solving them on the way down.

use super::attempt::BY_ROWS;
use super::link::{EDGE_WORDS, LINK_WORDS};
use super::outcome::{conclude, store};
use super::position::{Origin, Phase, leaf_of, position_of, spread_of, strip_of, tile_of};
use super::tree::node_of;
use super::{Args, FIRST_COLUMN, SPREAD, Work};
use crate::tridiagonal::kernel::factors::Mode;
use crate::tridiagonal::kernel::load::RHS;
use crate::tridiagonal::kernel::magnitude::{magnitude, number};
use crate::tridiagonal::kernel::real::{one, zero};
use crate::tridiagonal::kernel::status::Norms;
use crate::tridiagonal::kernel::table::Table;
use gridstep_core::prelude::*;

/// Fills the tree with a tile's links, and merges them.
#[cube]
fn up_sweep<G: Grid>(args: &mut Args, work: &mut Work, phase: &Phase, origin: &Origin) {
    let tile = comptime!(args.tile);
    let alone = comptime!(tile.one_at_a_time());
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let pos = position_of(&*args, phase, origin, slot);
        let is_live = pos.chunk < pos.chunks;
        let strip = strip_of(&*args, phase, &pos) as u32;
        work.tree.strips[slot] = select(is_live, strip + 1, 0u32);
        if is_live {
            let link = pos.own_link;
            if phase.is_lowest {
                if comptime!(args.data.factors.layout.mode != Mode::Load) {
                    if pos.chunk == 0 && phase.is_rising && phase.attempt == BY_ROWS {
                        let spread_at = spread_of(&*args, &pos.place);
                        args.links[spread_at + FIRST_COLUMN] =
                            number(args.data.column(&pos.place, 0usize));
                        args.links[spread_at + SPREAD] = zero();
                    }
                }
                let leaf = leaf_of(&*args, phase, pos);
                let rows = &mut work.rows;
                let nodes = &mut work.tree.nodes;
                leaf.link::<G>(&mut args.data, rows, nodes, node_of(slot), alone);
            } else {
                take(&*args, work, link, slot, LINK_WORDS);
            }
        }
    }
    work.tree
        .up_sweep::<G>(&phase.tiling, &mut args.data.factors);
}

/// Merges a tile's links, and unless the phases are still rising, solves them.
#[cube]
pub(super) fn run_tile<G: Grid>(args: &mut Args, work: &mut Work, phase: &Phase, index: usize) {
    let tile = comptime!(args.tile);
    let origin = tile_of(phase, index);
    let number = phase.level.tiles_below + index + 1;
    if work.held != number {
        up_sweep::<G>(args, work, phase, &origin);
    }
    work.held = number;
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        if phase.tiling.chunk(slot) == 0 && work.tree.strips[slot] != 0 {
            let pos = position_of(&*args, phase, &origin, slot);
            if phase.is_rising {
                #[unroll]
                for word in 0..LINK_WORDS {
                    let value = work.tree.nodes.get(word, node_of(slot));
                    args.links[pos.tile_link * LINK_WORDS + word] = value;
                }
            } else if phase.is_top {
                let number = strip_of(&*args, phase, &pos);
                let factors = &mut args.data.factors;
                let strip = factors.strip(number);
                work.tree.close(slot, pos.place.rows, factors, strip);
            } else {
                let link = pos.tile_link;
                take(&*args, work, link, slot, comptime!(2 * EDGE_WORDS));
            }
        }
    }
    if !phase.is_rising {
        work.tree
            .down_sweep::<G>(&phase.tiling, 1usize << phase.level.rows_log);
        solve::<G>(args, work, phase, &origin);
    }
}

/// Copies the first words of a link to a slot's node.
#[cube]
fn take(args: &Args, work: &mut Work, link: usize, slot: usize, #[comptime] words: usize) {
    #[unroll]
    for word in 0..words {
        work.tree
            .nodes
            .set(word, node_of(slot), args.links[link * LINK_WORDS + word]);
    }
}

/// Writes each slot's edges for the level below, or solves its rows.
#[cube]
fn solve<G: Grid>(args: &mut Args, work: &mut Work, phase: &Phase, origin: &Origin) {
    let tile = comptime!(args.tile);
    let alone = comptime!(tile.one_at_a_time());
    let mut solved = Table::private::<G>(4usize, comptime!(tile.each() * tile.rows));
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        work.norms.set(own, &Norms::new());
        if work.tree.strips[slot] != 0 {
            let pos = position_of(&*args, phase, origin, slot);
            let (start, end) = work.tree.edges(slot, 1usize, &phase.tiling);
            let link = pos.own_link;
            if phase.is_lowest {
                let spread_at = spread_of(&*args, &pos.place);
                let checks_spread = !phase.is_top && phase.attempt == BY_ROWS;
                let mut first_column = 0u32;
                if checks_spread {
                    first_column = magnitude(args.links[spread_at + FIRST_COLUMN]);
                }
                let leaf = leaf_of(&*args, phase, pos);
                let findings = leaf.solve::<G>(
                    &mut args.data,
                    &mut work.rows,
                    &start,
                    &end,
                    checks_spread,
                    first_column,
                    alone,
                );
                if findings.is_spread {
                    args.links[spread_at + SPREAD] = one();
                }
                work.norms.set(own, &findings.norms);
                if comptime!(args.is_first_only) {
                    // No status is known before the last phase, so there is nothing to wait for.
                    args.data
                        .store(&leaf.place, leaf.start, 1usize, &work.rows, 0usize, alone);
                } else {
                    #[unroll]
                    for index in 0..tile.rows {
                        let record = own + index * comptime!(tile.each());
                        solved.set(RHS, record, work.rows.get(RHS, index));
                    }
                }
            } else {
                start.save(&mut args.links, link * LINK_WORDS);
                end.save(&mut args.links, link * LINK_WORDS + EDGE_WORDS);
            }
        }
    }
    if phase.is_lowest {
        work.norms.gather::<G>(&phase.tiling);
        if comptime!(!args.is_first_only) {
            store::<G>(args, &*work, phase, origin, &solved);
        }
        conclude::<G>(args, work, phase, origin, phase.is_top);
    }
}
