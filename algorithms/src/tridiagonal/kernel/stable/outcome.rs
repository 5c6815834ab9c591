//! The end of an attempt: each system's status, and whether its `x` is stored.

use super::attempt::{BY_COLUMNS, word_after};
use super::position::{Origin, Phase, link_at, position_of, spread_of, tile_of};
use super::{Args, SPREAD, Work};
use crate::tridiagonal::kernel::Stage;
use crate::tridiagonal::kernel::factors::{Mode, SCALES_COLUMNS};
use crate::tridiagonal::kernel::load::Run;
use crate::tridiagonal::kernel::real::{Real, zero};
use crate::tridiagonal::kernel::rows::Rows;
use crate::tridiagonal::kernel::status::{AGAIN, Norms};
use crate::tridiagonal::kernel::systems::Place;
use crate::tridiagonal::kernel::table::Table;
use gridstep_core::prelude::*;

/// The status word of a system that has these norms.
#[cube]
fn word_of(args: &Args, phase: &Phase, place: &Place, norms: &Norms) -> u32 {
    let mut may_retry = args.retries;
    if may_retry && args.top > 0 {
        may_retry = args.links[spread_of(args, place) + SPREAD] > zero();
    }
    let mut earlier = 0u32;
    if phase.attempt == BY_COLUMNS {
        earlier = args.data.systems.status(place);
    }
    // The unknowns of scaled columns may underflow where the caller's do not.
    let accepts = args.data.systems.accepts_underflow != 0 && phase.attempt != BY_COLUMNS;
    word_after(phase.attempt, norms.status(accepts), earlier, may_retry)
}

/// Stores the slots' unknowns, unless a later attempt is known to need their right-hand side.
#[cube]
pub(super) fn store<G: Grid>(
    args: &mut Args,
    work: &Work,
    phase: &Phase,
    origin: &Origin,
    solved: &Rows,
) {
    let tile = comptime!(args.tile);
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        if work.tree.strips[slot] != 0 {
            let place = args
                .data
                .systems
                .place(origin.system + phase.tiling.system(slot));
            let mut is_final = true;
            if phase.is_top && comptime!(args.stage == Stage::Whole) {
                is_final = word_of(&*args, phase, &place, &work.norms.get(own)) < AGAIN;
            }
            if is_final {
                let start =
                    (origin.part * phase.tiling.width + phase.tiling.chunk(slot)) * tile.rows;
                args.data
                    .store(&place, &Run::new(start, 1usize, own, tile), solved);
            }
        }
    }
    // The status that they have read is about to be replaced.
    if phase.is_top && phase.attempt == BY_COLUMNS {
        G::storage_sync();
    }
}

/// Gathers the norms of all tiles of a system.
#[cube]
pub(super) fn gather_norms<G: Grid>(args: &mut Args, work: &mut Work, phase: &Phase, index: usize) {
    let tile = comptime!(args.tile);
    let origin = tile_of(phase, index);
    if origin.part == 0 {
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let pos = position_of(&*args, phase, &origin, slot);
            work.tree.strips[slot] = u32::cast_from(pos.chunks > 0);
            let mut norms = Norms::new();
            for chunk in range_stepped(pos.chunk, pos.chunks, phase.tiling.width) {
                let link = pos.own_link + chunk - pos.chunk;
                norms.include(&Norms::read(
                    &Table::over(&args.links, 1usize),
                    link_at(&*args, link),
                ));
            }
            work.norms.set(own, &norms);
        }
        work.norms.gather::<G>(&phase.tiling);
        conclude::<G>(args, work, phase, &origin, true);
    }
}

/// Makes a status of the gathered norms if they cover whole systems, and else keeps them for
/// [`gather_norms`].
#[cube]
pub(super) fn conclude<G: Grid>(
    args: &mut Args,
    work: &mut Work,
    phase: &Phase,
    origin: &Origin,
    whole: bool,
) {
    let tile = comptime!(args.tile);
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        if phase.tiling.chunk(slot) == 0 && work.tree.strips[slot] != 0 {
            let pos = position_of(&*args, phase, origin, slot);
            let mut norms = work.norms.get(own);
            if !whole {
                norms.write(
                    &mut Table::over(&args.links, 1usize),
                    link_at(&*args, pos.tile_link),
                );
            } else if comptime!(args.stage == Stage::Finish) {
                let record = args.slab.norms.at(pos.place.index, 0usize, args.bundle);
                norms.write(&mut Table::over(&args.links, args.bundle), record);
            } else {
                // The matrix's own norms, and what this right-hand side adds to them.
                norms.memoize(&mut args.data, &pos.place);
                norms.include_gain(&work.norms.get(own));
                if comptime!(args.data.factors.layout.mode == Mode::Store) {
                    let flag = Real::cast_from(phase.attempt == BY_COLUMNS);
                    args.data
                        .factors
                        .memoize_of_matrix(&pos.place, SCALES_COLUMNS, flag);
                }
                let word = word_of(&*args, phase, &pos.place, &norms);
                args.data.systems.set_status(&pos.place, word);
                if word >= AGAIN {
                    work.next_attempt[0] = word / AGAIN;
                }
            }
        }
    }
}
