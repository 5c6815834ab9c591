//! Systems that fit a block, in one pass over memory (after László, Giles and Appleyard).
//!
//! A slot eliminates all but the last of its rows, in registers. The last rows form a smaller
//! system, which the block solves by cyclic reduction. With one row to a slot, that is
//! all there is: plain CR or PCR.

use super::PLANNED;
use super::data::Data;
use super::equation::{Equation, advance, equation_words};
use super::factors::FactorStore;
use super::load::Run;
use super::padding::Padding;
use super::real::{literal, one};
use super::rows::{LOWER, Rows, UPPER};
use super::status::{Norms, SlotNorms, dominance};
use super::structure::structure;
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

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let tile = comptime!(args.tile);
        let tiling = Tiling::new(args.width_log, args.interleaved, tile);
        let mut work = Work::new::<G>(tile);
        for index in range_stepped(at.block as usize, args.tiles, at.blocks as usize) {
            let first_system = index * tiling.systems;
            #[unroll(tile.unrolls())]
            for own in 0..comptime!(tile.each()) {
                let slot = own * tile.lanes + G::lane();
                let place = args.data.systems.place(first_system + tiling.system(slot));
                let chunk = tiling.chunk(slot);
                let run = Run::new(chunk * tile.rows, 1usize, own, tile);
                args.data
                    .load(&place, &run, &mut work.rows, comptime!(Padding::Zeros));
                let matrix = args.data.factors.matrix(&place);
                let strip = args.data.factors.strip(matrix * tiling.width + chunk);
                work.sweep(own, slot, args.margin, &mut args.data.factors, strip);
            }
            work.solve::<G>(&tiling, args.reduction);
            store_results::<G>(args, &work, &tiling, first_system);
        }
    }
}

#[cube]
fn store_results<G: Grid>(args: &mut Args, work: &Work, tiling: &Tiling, first_system: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let place = args.data.systems.place(first_system + tiling.system(slot));
        let chunk = tiling.chunk(slot);
        let mut norms = work.norms.get(own);
        norms.memoize(&mut args.data, &place);
        if norms.is_dominant() {
            let run = Run::new(chunk * tile.rows, 1usize, own, tile);
            args.data.store(&place, &run, &work.rows);
        }
        if place.exists && chunk == 0 {
            let status = norms.status_if_dominant(&args.data.systems);
            args.data.systems.set_status(&place, status);
        }
    }
}

/// A tile that is being solved.
#[derive(CubeType)]
pub(super) struct Work {
    pub(super) rows: Rows,
    /// For each of the lane's slots: the equation of its last row, and its norms.
    pub(super) last: Table,
    pub(super) norms: SlotNorms,
    /// An equation for each slot of the block.
    pub(super) local: Table,
    /// Whether each system takes plain CR, and after them whether any does.
    serial: Box<[u32]>,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl Work {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> Work {
        let structure = structure();
        let words = comptime!(equation_words(structure));
        Work {
            rows: Rows::new::<G>(comptime!(tile.each() * tile.rows)),
            last: Table::private::<G>(words, comptime!(tile.each())),
            norms: SlotNorms::new::<G>(tile),
            local: Table::local::<G>(words, tile.slots),
            serial: G::local::<u32>(comptime!(tile.slots + 1)),
            tile,
        }
    }

    /// Writes each of a slot's rows in terms of the next, and of the last unknown of the slot before.
    /// Local memory gets the slot's first row, in terms of that unknown and its own last.
    pub(super) fn sweep(
        &mut self,
        own: usize,
        slot: usize,
        margin: f32,
        factors: &mut FactorStore,
        strip: usize,
    ) {
        let tile = comptime!(self.tile);
        let mut norms = Norms::new();
        let mut first = Equation::same_as_after();
        let mut current = Equation::same_as_before();
        #[unroll]
        for index in 0..tile.rows {
            let record = own + index * comptime!(tile.each());
            let row = self.rows.get(record);
            norms.admit(&row, dominance(margin));
            current = advance(&row, &current, &mut norms, factors, strip, index);
            norms.include_growth(&current.growth);
            if comptime!(index + 1 < tile.rows) {
                first = first.reaching_past(&current);
                self.rows.set_block(LOWER, record, &current.before);
                self.rows.set_block(UPPER, record, &current.after);
                self.rows.set_values(record, &current.rhs);
            }
        }
        first.write(&mut self.local, slot);
        current.write(&mut self.last, own);
        self.norms.set(own, &norms);
    }

    /// After every slot's sweep: finds the unknowns, and gives each slot the norms of its system.
    pub(super) fn solve<G: Grid>(&mut self, tiling: &Tiling, #[comptime] reduction: Reduction) {
        let tile = comptime!(self.tile);
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            self.serial[own * tile.lanes + G::lane()] = 0u32;
        }
        if G::lane() == 0 {
            self.serial[tile.slots] = 0u32;
        }
        G::block_sync();
        self.join::<G>(tiling, reduction);
        self.reduce::<G>(tiling);
        self.substitute::<G>(tiling);
        self.norms.gather::<G>(tiling);
    }

    /// Puts each last row in terms of its neighbours' last unknowns, and chooses how to solve them.
    fn join<G: Grid>(&mut self, tiling: &Tiling, #[comptime] reduction: Reduction) {
        let tile = comptime!(self.tile);
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let next = Equation::read(&self.local, tiling.after(slot, 1usize));
            let last = Equation::read(&self.last, own).preceding(&next);
            last.write(&mut self.last, own);
            if comptime!(reduction != Reduction::Parallel) {
                let others = last.before.row_sums().plus(&last.after.row_sums());
                let is_weak = others.largest() > one() - literal(PCR_MARGIN);
                if is_weak || comptime!(reduction == Reduction::Cyclic) {
                    self.serial[tiling.system(slot)] = 1u32;
                    self.serial[tile.slots] = 1u32;
                }
            }
        }
        G::block_sync();
    }

    /// Solves the last rows, and leaves each unknown in local memory as its equation's `rhs`.
    fn reduce<G: Grid>(&mut self, tiling: &Tiling) {
        let tile = comptime!(self.tile);
        self.share::<G>();
        let mut stride = 1usize;
        while stride < tiling.width {
            #[unroll(tile.unrolls())]
            for own in 0..comptime!(tile.each()) {
                let slot = own * tile.lanes + G::lane();
                let is_kept = (tiling.chunk(slot) + 1) & (2 * stride - 1) == 0;
                if is_kept || self.serial[tiling.system(slot)] == 0 {
                    let before = Equation::read(&self.local, tiling.before(slot, stride));
                    let after = Equation::read(&self.local, tiling.after(slot, stride));
                    let last = Equation::read(&self.last, own).between(&before, &after);
                    last.write(&mut self.last, own);
                }
            }
            G::block_sync();
            self.share::<G>();
            stride *= 2;
        }

        stride = select(self.serial[tile.slots] == 0, 0usize, tiling.width / 2);
        while stride > 0 {
            #[unroll(tile.unrolls())]
            for own in 0..comptime!(tile.each()) {
                let slot = own * tile.lanes + G::lane();
                let is_due = (tiling.chunk(slot) + 1) & (2 * stride - 1) == stride;
                if is_due && self.serial[tiling.system(slot)] != 0 {
                    let before = Equation::read(&self.local, tiling.before(slot, stride)).rhs;
                    let after = Equation::read(&self.local, tiling.after(slot, stride)).rhs;
                    let mut last = Equation::read(&self.last, own);
                    last.rhs = last.solve(&before, &after);
                    last.write(&mut self.local, slot);
                }
            }
            G::block_sync();
            stride /= 2;
        }
    }

    fn share<G: Grid>(&mut self) {
        let tile = comptime!(self.tile);
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            Equation::read(&self.last, own).write(&mut self.local, own * tile.lanes + G::lane());
        }
        G::block_sync();
    }

    fn substitute<G: Grid>(&mut self, tiling: &Tiling) {
        let tile = comptime!(self.tile);
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let before = Equation::read(&self.local, tiling.before(slot, 1usize)).rhs;
            let last = Equation::read(&self.local, slot);
            let mut norms = self.norms.get(own);
            norms.include_growth(&last.growth);
            let mut x = last.rhs;
            #[unroll]
            for done in 0..tile.rows {
                let record = own + comptime!((tile.rows - 1 - done) * tile.each());
                if comptime!(done > 0) {
                    let known = self
                        .rows
                        .values(record)
                        .less(&self.rows.block(LOWER, record), &before);
                    x = known.less(&self.rows.block(UPPER, record), &x);
                }
                self.rows.set_values(record, &x);
                norms.include_x(&x);
            }
            self.norms.set(own, &norms);
        }
    }
}
