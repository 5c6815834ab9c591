//! Systems that fit a block, in one pass over memory (after László, Giles and Appleyard).
//!
//! A slot eliminates all but the last of its rows, in registers. The last rows form a smaller
//! tridiagonal system, which the block solves by cyclic reduction. With one row to a slot, that is
//! all there is: plain CR or PCR.

use super::PLANNED;
use super::data::Data;
use super::equation::{Equation, advance};
use super::load::{LOWER, Padding, RHS, Row, UPPER};
use super::real::{literal, one};
use super::status::{Norms, SlotNorms, dominance};
use super::table::Table;
use super::tile::{Tile, Tiling};
use gridstep_core::prelude::*;

/// PCR finds each unknown by another route, so its residual grows with the condition. It is used
/// only on rows that are dominant by this share of the diagonal, which bounds that by 200.
pub(crate) const PCR_MARGIN: f32 = 0.01;

/// How the slots' last rows are solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reduction {
    Cyclic,
    Parallel,
    /// In parallel for a system within [`PCR_MARGIN`], and else by plain CR, in twice the steps.
    Either,
}

#[program(job = Partition, bounds = PLANNED)]
pub(crate) struct Args {
    data: Data,
    tiles: usize,
    width_log: usize,
    interleaved: bool,
    margin: f32,
    #[comptime]
    tile: Tile,
    #[comptime]
    reduction: Reduction,
}

#[derive(CubeType)]
struct Work {
    rows: Table,
    /// For each of the lane's slots: the equation of its last row, and its norms.
    last: Table,
    norms: SlotNorms,
    /// An equation for each slot of the block.
    local: Table,
    /// Whether each system takes plain CR, and after them whether any does.
    serial: Box<[u32]>,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let tile = comptime!(args.tile);
        let tiling = Tiling::new(args.width_log, args.interleaved, tile);
        let mut work = Work {
            rows: Table::private::<G>(4usize, comptime!(tile.each() * tile.rows)),
            last: Table::private::<G>(4usize, comptime!(tile.each())),
            norms: SlotNorms::new::<G>(tile),
            local: Table::local::<G>(4usize, tile.slots),
            serial: G::local::<u32>(comptime!(tile.slots + 1)),
        };
        for index in range_stepped(at.block as usize, args.tiles, at.blocks as usize) {
            let first_system = index * tiling.systems;
            sweep::<G>(args, &mut work, &tiling, first_system);
            join::<G>(&mut work, &tiling, tile, args.reduction);
            reduce::<G>(&mut work, &tiling, tile);
            substitute::<G>(&mut work, &tiling, tile);
            work.norms.gather::<G>(&tiling);
            store_results::<G>(args, &work, &tiling, first_system);
        }
    }
}

/// Writes each row in terms of the next, and of the last unknown of the slot before. Local memory
/// gets the slot's first row, in terms of that unknown and its own last.
#[cube]
fn sweep<G: Grid>(args: &mut Args, work: &mut Work, tiling: &Tiling, first_system: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let place = args.data.place(first_system + tiling.system(slot));
        let chunk = tiling.chunk(slot);
        let start = chunk * tile.rows;
        let padding = comptime!(Padding::Zeros);
        args.data
            .load(&place, start, 1usize, &mut work.rows, own, tile, padding);
        let matrix = args.data.factors.matrix(place.index);
        let strip = args.data.factors.strip(matrix * tiling.width + chunk);

        let mut norms = Norms::new();
        let mut first = Equation::same_as_after();
        let mut current = Equation::same_as_before();
        #[unroll]
        for index in 0..tile.rows {
            let record = own + index * comptime!(tile.each());
            let row = Row::read(&work.rows, record);
            norms.admit(&row, dominance(args.margin));
            let factors = &mut args.data.factors;
            current = advance(&row, &current, &mut norms, factors, strip, index);
            norms.include_growth(current.growth);
            if comptime!(index + 1 < tile.rows) {
                first = first.reaching_past(&current);
                work.rows.set(LOWER, record, current.before);
                work.rows.set(UPPER, record, current.after);
                work.rows.set(RHS, record, current.rhs);
            }
        }
        first.write(&mut work.local, slot);
        current.write(&mut work.last, own);
        work.norms.set(own, &norms);
        work.serial[slot] = 0u32;
    }
    if G::lane() == 0 {
        work.serial[tile.slots] = 0u32;
    }
    G::block_sync();
}

/// Puts each last row in terms of its neighbours' last unknowns, and chooses how to solve them.
#[cube]
fn join<G: Grid>(
    work: &mut Work,
    tiling: &Tiling,
    #[comptime] tile: Tile,
    #[comptime] reduction: Reduction,
) {
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let next = Equation::read(&work.local, tiling.after(slot, 1usize));
        let last = Equation::read(&work.last, own).between(&Equation::same_as_before(), &next);
        last.write(&mut work.last, own);
        if comptime!(reduction != Reduction::Parallel) {
            let is_weak = last.before.abs() + last.after.abs() > one() - literal(PCR_MARGIN);
            if is_weak || comptime!(reduction == Reduction::Cyclic) {
                work.serial[tiling.system(slot)] = 1u32;
                work.serial[tile.slots] = 1u32;
            }
        }
    }
    G::block_sync();
}

/// Solves the last rows, and leaves each unknown in local memory as its equation's `rhs`.
#[cube]
fn reduce<G: Grid>(work: &mut Work, tiling: &Tiling, #[comptime] tile: Tile) {
    share::<G>(work, tile);
    let mut stride = 1usize;
    while stride < tiling.width {
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let is_kept = (tiling.chunk(slot) + 1) & (2 * stride - 1) == 0;
            if is_kept || work.serial[tiling.system(slot)] == 0 {
                let before = Equation::read(&work.local, tiling.before(slot, stride));
                let after = Equation::read(&work.local, tiling.after(slot, stride));
                let last = Equation::read(&work.last, own).between(&before, &after);
                last.write(&mut work.last, own);
            }
        }
        G::block_sync();
        share::<G>(work, tile);
        stride *= 2;
    }

    stride = select(work.serial[tile.slots] == 0, 0usize, tiling.width / 2);
    while stride > 0 {
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let is_due = (tiling.chunk(slot) + 1) & (2 * stride - 1) == stride;
            if is_due && work.serial[tiling.system(slot)] != 0 {
                let before = Equation::read(&work.local, tiling.before(slot, stride)).rhs;
                let after = Equation::read(&work.local, tiling.after(slot, stride)).rhs;
                let mut last = Equation::read(&work.last, own);
                last.rhs = last.solve(before, after);
                last.write(&mut work.local, slot);
            }
        }
        G::block_sync();
        stride /= 2;
    }
}

#[cube]
fn share<G: Grid>(work: &mut Work, #[comptime] tile: Tile) {
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        Equation::read(&work.last, own).write(&mut work.local, own * tile.lanes + G::lane());
    }
    G::block_sync();
}

#[cube]
fn substitute<G: Grid>(work: &mut Work, tiling: &Tiling, #[comptime] tile: Tile) {
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let before = Equation::read(&work.local, tiling.before(slot, 1usize)).rhs;
        let last = Equation::read(&work.local, slot);
        let mut norms = work.norms.get(own);
        norms.include_growth(last.growth);
        let mut x = last.rhs;
        #[unroll]
        for done in 0..tile.rows {
            let record = own + comptime!((tile.rows - 1 - done) * tile.each());
            if comptime!(done > 0) {
                let known = work.rows.get(RHS, record) - work.rows.get(LOWER, record) * before;
                x = known - work.rows.get(UPPER, record) * x;
            }
            work.rows.set(RHS, record, x);
            norms.include_x(x);
        }
        work.norms.set(own, &norms);
    }
}

#[cube]
fn store_results<G: Grid>(args: &mut Args, work: &Work, tiling: &Tiling, first_system: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let place = args.data.place(first_system + tiling.system(slot));
        let chunk = tiling.chunk(slot);
        let mut norms = work.norms.get(own);
        norms.memoize(&mut args.data, &place);
        if norms.is_dominant() {
            args.data
                .store(&place, chunk * tile.rows, 1usize, &work.rows, own, tile);
        }
        if place.exists && chunk == 0 {
            args.data.set_status(&place, norms.status_if_dominant());
        }
    }
}
