//! Systems of any length, in a pass down and a pass up (Liu, Wang and Xue, 2022).
//!
//! `2^depth` slots slide a window along a system. `depth` steps of PCR in that window split it into
//! as many interleaved systems, and each slot runs Thomas on one. At depth 0 this is plain Thomas,
//! which alone takes blocks of several rows.

mod pcr;
mod reach;
mod wang_mou;

use super::PLANNED;
use super::data::Data;
use super::dense::{Block, Workspace};
use super::equation::{Equation, advance, equation_words};
use super::factors::Sharing;
use super::load::Run;
use super::padding::Padding;
use super::real::Real;
use super::rows::Rows;
use super::status::{Norms, SlotNorms, dominance};
use super::structure::Structure;
use super::systems::Place;
use super::table::Table;
use super::tile::{Tile, Tiling};
use gridstep_core::prelude::*;

/// Words of scratch for each row: its `after` and its `rhs`.
pub(crate) fn scratch_words(structure: Structure) -> usize {
    structure.square() + structure.column()
}

/// Systems by which the CPU's streams are out of step. Else they may be a power of two apart, and
/// compete for the same lines of the cache.
const SKEW: usize = 3;

/// The rows by which a stream's stores trail its loads. Only PCR delays them.
pub(crate) fn lag(depth: usize, merges: bool) -> usize {
    if merges || depth == 0 { 0 } else { 1 << depth }
}

#[program(job = Stream, bounds = PLANNED)]
pub(crate) struct Args {
    data: Data,
    /// For each block: what the pass up needs of each of its `windows`.
    scratch: &mut [Real],
    workspace: Workspace,
    /// The slots that have scratch. There may be fewer systems than a tile holds.
    busy_slots: usize,
    block_scratch: usize,
    tiles: usize,
    windows: usize,
    margin: f32,
    #[comptime]
    tile: Tile,
    #[comptime]
    depth: usize,
    #[comptime]
    interleaved: bool,
    /// Whether it takes Wang and Mou's form.
    #[comptime]
    merges: bool,
}

#[derive(CubeType)]
struct Work {
    /// The window: rows as they were loaded, and then equations.
    rows: Rows,
    /// For each slot: its last equation of the window before, as each step of PCR found it.
    history: Table,
    /// For each slot: the last equation of Thomas, and on the way up the last unknown.
    carry: Table,
    reach: Table,
    norms: SlotNorms,
    /// The history and the window of all slots of the block.
    local: Table,
    /// Which tile this is.
    index: usize,
    first_scratch: usize,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        args.workspace.open::<G>(&args.scratch, &*at);
        let (tile, depth) = (comptime!(args.tile), comptime!(args.depth));
        let tiling = Tiling::new(depth, args.interleaved, tile);
        let local_records =
            comptime!((usize::from(depth > 0) * (tile.rows + 1) * tile.slots).max(1));
        let words = comptime!(equation_words(args.data.form.structure));
        let mut work = Work {
            rows: Rows::new::<G>(comptime!(tile.each() * tile.rows)),
            history: Table::private::<G>(words, comptime!(tile.each() * depth.max(1))),
            carry: Table::private::<G>(words, comptime!(tile.each())),
            reach: Table::private::<G>(reach::WORDS, comptime!(tile.each())),
            norms: SlotNorms::new::<G>(tile),
            local: Table::local::<G>(words, local_records),
            index: 0usize,
            first_scratch: at.block as usize * args.block_scratch,
        };
        let (block, blocks, tiles) = (at.block as usize, at.blocks as usize, args.tiles);
        let (share, rest) = (tiles / blocks, tiles % blocks);
        let first = block * share + min(block, rest);
        for index in first..first + share + usize::cast_from(block < rest) {
            work.index = index;
            begin(&*args, &mut work);
            for window in 0..args.windows {
                load::<G>(&*args, &mut work, &tiling, window);
                if comptime!(args.merges) {
                    wang_mou::descend::<G>(args, &mut work, &tiling, window);
                } else {
                    if comptime!(depth > 0) {
                        pcr::split::<G>(&*args, &mut work, &tiling);
                    }
                    descend::<G>(args, &mut work, &tiling, window);
                }
                #[unroll(tile.unrolls())]
                for own in 0..comptime!(tile.each()) {
                    reach::conclude(&mut work, own);
                }
            }
            check_dominance::<G>(args, &mut work, &tiling);
            for done in 0..args.windows {
                let window = args.windows - 1 - done;
                if comptime!(args.merges) {
                    wang_mou::ascend::<G>(&*args, &mut work, &tiling, window);
                } else {
                    ascend::<G>(&*args, &mut work, window);
                }
                store::<G>(args, &work, &tiling, window);
            }
            store_status::<G>(args, &mut work, &tiling);
        }
    }
}

/// On the CPU a slot's system follows that of its last tile in memory, so that the hardware
/// prefetches it however short it is.
#[cube]
fn place_of(args: &Args, work: &Work, tiling: &Tiling, slot: usize) -> Place {
    if comptime!(args.tile.vectorises && !args.interleaved) {
        let (tiles, stream) = (args.tiles, tiling.system(slot));
        let skewed = work.index + min(stream * SKEW, tiles);
        args.data
            .systems
            .place(stream * tiles + skewed - select(skewed >= tiles, tiles, 0usize))
    } else {
        args.data
            .systems
            .place(work.index * tiling.systems + tiling.system(slot))
    }
}

/// Where it can, it leaves a slot past the last system its own matrix, so that the CPU vectorises the loads.
#[cube]
fn matrix_of(args: &Args, work: &Work, tiling: &Tiling, slot: usize) -> usize {
    let layout = comptime!(args.data.factors.layout);
    if comptime!(
        layout.sharing == Sharing::None && layout.bundle == args.tile.slots && args.interleaved
    ) {
        work.index * tiling.systems + slot
    } else {
        args.data
            .factors
            .matrix(&place_of(args, work, tiling, slot))
    }
}

#[cube]
fn begin(args: &Args, work: &mut Work) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        Equation::nothing().write(&mut work.carry, own);
        work.norms.set(own, &Norms::new());
        reach::begin(work, own);
        #[unroll]
        for level in 0..args.depth {
            Equation::nothing().write(&mut work.history, own + level * comptime!(tile.each()));
        }
    }
}

/// The first row that a slot loads of a window.
#[cube]
fn first_row(args: &Args, tiling: &Tiling, window: usize, slot: usize) -> usize {
    window * comptime!(args.tile.rows) * tiling.width + tiling.chunk(slot)
}

#[cube]
fn load<G: Grid>(args: &Args, work: &mut Work, tiling: &Tiling, window: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let place = place_of(args, &*work, tiling, slot);
        // PCR delays the rows by one less than a line. One more keeps the stores aligned.
        let early = comptime!(usize::from(args.depth > 0 && !args.merges));
        let first = first_row(args, tiling, window, slot) - early;
        let run = Run::new(first, tiling.width, own, tile);
        args.data
            .load(&place, &run, &mut work.rows, comptime!(Padding::Zeros));
    }
}

#[cube]
fn normalise(args: &Args, work: &mut Work) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for index in 0..tile.rows {
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let record = own + index * comptime!(tile.each());

            let row = work.rows.get(record);
            let mut norms = work.norms.get(own);
            norms.admit(&row, dominance(args.margin));
            let equation = Equation::of(&row);
            norms.include_rhs(
                row.rhs.get(0usize, 0usize),
                equation.rhs.get(0usize, 0usize),
            );
            work.norms.set(own, &norms);
            equation.write(&mut work.rows.table, record);
        }
    }
}

/// Thomas's pass down, over a window.
#[cube]
fn descend<G: Grid>(args: &mut Args, work: &mut Work, tiling: &Tiling, window: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for index in 0..tile.rows {
        let line = window * tile.rows + index;
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let record = own + index * comptime!(tile.each());
            let before = Equation::read(&work.carry, own);
            let mut norms = work.norms.get(own);
            let current = if comptime!(args.depth > 0) {
                Equation::read(&work.rows.table, record).following(&before)
            } else {
                let row = work.rows.get(record);
                norms.admit(&row, dominance(args.margin));
                let strip = args
                    .data
                    .factors
                    .strip(matrix_of(&*args, &*work, tiling, slot));
                advance(
                    &row,
                    &before,
                    &mut norms,
                    &mut args.data.factors,
                    strip,
                    line,
                )
            };
            norms.include_growth(&current.growth);
            work.norms.set(own, &norms);
            reach::extend(
                work,
                own,
                current.growth.largest(),
                current.after.row_sums().largest(),
            );
            current.write(&mut work.carry, own);
            keep(args, &*work, line, slot, &current);
        }
    }
}

#[cube]
fn keep(args: &mut Args, work: &Work, line: usize, slot: usize, equation: &Equation) {
    let pitch = pitch(&*args);
    if slot < pitch {
        let structure = comptime!(args.data.form.structure);
        let at = work.first_scratch + line * comptime!(scratch_words(structure)) * pitch + slot;
        equation.after.save(&mut args.scratch, at, pitch);
        equation.rhs.save(
            &mut args.scratch,
            at + comptime!(structure.square()) * pitch,
            pitch,
        );
    }
}

/// The `after` and the `rhs` that were kept.
#[cube]
fn kept(args: &Args, work: &Work, line: usize, slot: usize) -> (Block, Block) {
    let pitch = pitch(args);
    let structure = comptime!(args.data.form.structure);
    let at = work.first_scratch
        + line * comptime!(scratch_words(structure)) * pitch
        + min(slot, pitch - 1);
    (
        Block::load(&args.scratch, at, pitch, structure.size, structure.size),
        Block::load(
            &args.scratch,
            at + comptime!(structure.square()) * pitch,
            pitch,
            structure.size,
            1usize,
        ),
    )
}

/// On the way up, the unknown that a slot has found last.
#[cube]
fn carried(args: &Args, work: &Work, own: usize) -> Block {
    work.carry.read(
        0usize,
        own,
        comptime!(args.data.form.structure.size),
        1usize,
    )
}

/// On the CPU all slots have scratch, since a constant here lets it vectorise.
#[cube]
fn pitch(args: &Args) -> usize {
    if comptime!(!args.tile.vectorises) {
        args.busy_slots
    } else {
        comptime!(args.tile.slots).runtime()
    }
}

/// Between the passes, finds which systems were dominant.
#[cube]
fn check_dominance<G: Grid>(args: &mut Args, work: &mut Work, tiling: &Tiling) {
    let tile = comptime!(args.tile);
    if comptime!(args.depth > 0) {
        work.norms.gather::<G>(tiling);
    }
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let place = place_of(&*args, &*work, tiling, own * tile.lanes + G::lane());
        let mut norms = work.norms.get(own);
        norms.memoize(&mut args.data, &place);
        work.norms.set(own, &norms);
        work.carry.write(0usize, own, &Equation::nothing().rhs);
    }
}

/// Thomas's pass up, over a window.
#[cube]
fn ascend<G: Grid>(args: &Args, work: &mut Work, window: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for done in 0..tile.rows {
        let index = comptime!(tile.rows - 1) - done;
        #[unroll(tile.unrolls())]
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let (after, rhs) = kept(args, &*work, window * tile.rows + index, slot);
            let x = rhs.less(&after, &carried(args, &*work, own));
            work.carry.write(0usize, own, &x);
            work.rows
                .set_values(own + index * comptime!(tile.each()), &x);
            let mut norms = work.norms.get(own);
            norms.include_x(&x);
            work.norms.set(own, &norms);
        }
    }
}

#[cube]
fn store<G: Grid>(args: &mut Args, work: &Work, tiling: &Tiling, window: usize) {
    let tile = comptime!(args.tile);
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let place = place_of(&*args, work, tiling, slot);
        if work.norms.get(own).is_dominant() {
            // Rows before the first wrap around, and so lie past the end.
            let lag = comptime!(lag(args.depth, args.merges));
            let first = first_row(&*args, tiling, window, slot) - lag;
            args.data.store(
                &place,
                &Run::new(first, tiling.width, own, tile),
                &work.rows,
            );
        }
    }
}

#[cube]
fn store_status<G: Grid>(args: &mut Args, work: &mut Work, tiling: &Tiling) {
    let tile = comptime!(args.tile);
    if comptime!(args.depth > 0) {
        // The next tile overwrites scratch that another slot may be reading.
        G::storage_sync();
        work.norms.gather::<G>(tiling);
    }
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let place = place_of(&*args, &*work, tiling, slot);
        if place.exists && tiling.chunk(slot) == 0 {
            let status = work.norms.get(own).status_if_dominant(&args.data.systems);
            args.data.systems.set_status(&place, status);
        }
    }
}
