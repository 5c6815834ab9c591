//! The stable method: QR by Givens rotations, over a recursive partition of the rows.
//!
//! A run of rows is all that touches its inner unknowns. Rotating those away leaves two rows, a
//! *link* between the unknowns at its two edges, and two links merge into one in the same way.
//! Every step is orthogonal, so no part of the matrix needs to be nonsingular by itself.
//!
//! A slot links its rows, and a block merges its slots' links. If a system has several tiles, their
//! links are the slots of the next level, after a barrier. Coming back down, each tile repeats its
//! merges and solves them, so all that is stored is one link for each tile.

mod attempt;
mod columns;
mod leaf;
mod level;
mod link;
mod outcome;
mod rotation;
mod tree;

pub(crate) use attempt::ATTEMPTS;
pub(crate) use level::Level;
pub(crate) use link::LINK_WORDS;
pub(crate) use tree::{NODE_WORDS, nodes};

use super::data::{Data, Place, RHS};
use super::magnitude::{magnitude, number};
use super::real::{Real, one, zero};
use super::table::Table;
use super::tape::{Mode, SCALES_COLUMNS};
use super::tile::{Tile, Tiling};
use super::verdict::{AGAIN, DECLINED, Norms, Tally};
use attempt::{BY_COLUMNS, BY_ROWS};
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Program, Step};
use leaf::Leaf;
use level::shifted_up;
use link::EDGE_WORDS;
use outcome::{conclude, judge, store};
use tree::{NODE_TAPE_WORDS, Tree, node_of};

/// The words of a slot's track: those of its node, of its rows and of its columns.
pub(crate) fn track_words(tile: Tile) -> usize {
    NODE_TAPE_WORDS + tile.rows * leaf::LEAF_ROW_WORDS + columns::scale_words(tile.rows)
}

/// Words after the links for each system of several tiles: [`FIRST_COLUMN`] and [`SPREAD`]. Such a
/// system is tried again only if its columns are out of scale, since long ones are often ill conditioned.
pub(crate) const SURVEY_WORDS: usize = 2;
/// The largest entry of its first column.
const FIRST_COLUMN: usize = 0;
/// One if a column is out of scale with that.
const SPREAD: usize = 1;

/// The phases of an attempt.
#[cube]
pub(crate) fn phases(top: u32) -> u32 {
    select(top == 0, 1u32, 2 * top + 2)
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    data: Data,
    /// For each tile: its link, then its two edges, and at the lowest level at last its norms.
    links: Box<[Real]>,
    /// How the lowest level shares a tile among systems.
    width_log: u32,
    interleaved: u32,
    /// The level whose tiles hold whole systems.
    top: u32,
    /// One if only the systems that another method declined are to be solved.
    repairs: u32,
    first_attempt: u32,
    /// One if attempts may follow the first.
    retries: u32,
    /// Where in `links` the words of the survey start.
    survey: u32,
    #[cube(comptime)]
    tile: Tile,
    /// For long systems: the kernel makes only the first attempt, and lacks the others' code.
    #[cube(comptime)]
    is_first_only: bool,
}

/// A block's memory.
#[derive(CubeType)]
pub(crate) struct Work {
    tree: Tree,
    /// One more than the number of the tile whose merges are in the tree, or zero. A block that has
    /// stayed on chip since that tile rose need not repeat them.
    held: usize,
    rows: Table,
    norms: Tally,
    /// The last attempt that a system of this block has asked for.
    next_attempt: Box<[u32]>,
}

/// What a phase does.
#[derive(CubeType)]
struct Phase {
    level: Level,
    tiling: Tiling,
    is_interleaved: bool,
    is_lowest: bool,
    is_top: bool,
    is_rising: bool,
    attempt: u32,
}

/// Where a slot is in the tiles of a level.
#[derive(CubeType)]
struct Spot {
    place: Place,
    /// Its place among all chunks of its system.
    chunk: usize,
    /// The slots that its system has at this level: none if it is not to be solved.
    chunks: usize,
    /// The link of its tile, and above the lowest level its own.
    tile_link: usize,
    own_link: usize,
}

pub(crate) struct Stable;

#[cube]
impl Program for Stable {
    type Args = Args;
    type State = Work;

    fn state<G: Grid>(args: &Args) -> Work {
        let tile = comptime!(args.tile);
        Work {
            tree: Tree::new::<G>(tile),
            held: 0usize,
            rows: Table::private::<G>(4usize, tile.rows),
            norms: Tally::new::<G>(tile),
            next_attempt: G::local::<u32>(1usize),
        }
    }

    fn load<G: Grid>(_args: &Args, work: &mut Work, _at: &Step) {
        work.held = 0usize;
        if G::lane() == 0 {
            work.next_attempt[0] = BY_ROWS;
        }
    }

    /// The attempts follow each other. A block makes all of them at once if its tiles hold whole systems.
    fn step<G: Grid>(args: &mut Args, work: &mut Work, at: &mut Step) {
        if comptime!(args.is_first_only) {
            at.go_on();
            run::<G>(args, work, &*at, BY_ROWS);
        } else {
            let mut attempt = args.first_attempt + at.phase / phases(args.top);
            let mut is_due =
                (attempt == BY_ROWS && args.repairs == 0) || args.data.may_want(attempt);
            if is_due && args.top > 0 {
                at.go_on();
            }
            while is_due {
                run::<G>(args, work, &*at, attempt);
                attempt += 1;
                is_due = args.top == 0 && work.next_attempt[0] == attempt;
                if is_due {
                    G::storage_sync();
                }
            }
        }
    }

    fn save<G: Grid>(_args: &mut Args, _work: &Work, _at: &Step) {}
}

/// An attempt's phases rise through the levels, and fall again. If there are several, one more gathers
/// the norms, with the tiles of level 1.
#[cube]
fn run<G: Grid>(args: &mut Args, work: &mut Work, at: &Step, attempt: u32) {
    let number = at.phase % phases(args.top);
    let is_judging = number > 2 * args.top;
    let height = min(number, select(is_judging, 1u32, 2 * args.top - number));
    let level = level_at(&*args, height);
    let is_interleaved = height == 0 && args.interleaved != 0;
    let phase = Phase {
        tiling: Tiling::new(level.width_log, is_interleaved, args.tile),
        level,
        is_interleaved,
        is_lowest: height == 0,
        is_top: height == args.top,
        is_rising: number < args.top,
        attempt,
    };
    work.held = select(number == 0, 0usize, work.held);
    let blocks = at.blocks as usize;
    let first = (at.block as usize + blocks - phase.level.tiles_below % blocks) % blocks;
    let turns = (phase.level.tiles() + blocks - 1 - first) / blocks;
    for turn in 0..turns {
        // The tiles that rose last are the likeliest to be on chip, or in the cache.
        let index = first + blocks * select(phase.is_rising, turn, turns - 1 - turn);
        if is_judging {
            judge::<G>(args, work, &phase, index);
        } else {
            pass::<G>(args, work, &phase, index);
        }
        G::block_sync();
    }
}

#[cube]
fn level_at(args: &Args, height: u32) -> Level {
    let (systems, rows) = (args.data.systems as usize, args.data.rows as usize);
    let slots_log = comptime!(args.tile.slots.ilog2() as usize);
    let rows_log = comptime!(args.tile.rows.ilog2() as usize);
    let mut level = Level::lowest(systems, rows, slots_log, args.width_log as usize, rows_log);
    for _ in 0..height {
        level = level.above(systems, slots_log);
    }
    level
}

/// The first system of a level's tile, and which part of it that is.
#[cube]
fn tile_of(phase: &Phase, index: usize) -> (usize, usize) {
    // Tiles are numbered as they lie in memory.
    let is_interleaved = phase.is_interleaved;
    let faster = select(is_interleaved, phase.level.groups, phase.level.parts);
    let group = select(is_interleaved, index % faster, index / faster);
    let part = select(is_interleaved, index / faster, index % faster);
    (group * phase.tiling.systems, part)
}

#[cube]
fn is_wanted(args: &Args, place: &Place, attempt: u32) -> bool {
    let mut is_wanted = place.exists;
    if comptime!(args.data.tape.deck.mode == Mode::Record && args.data.tape.deck.shared) {
        // Others would write the same factors, but perhaps of another attempt at that moment.
        is_wanted = is_wanted && place.index == 0;
    }
    if args.repairs != 0 || attempt != BY_ROWS {
        let word = args.data.status(place);
        is_wanted = is_wanted
            && select(
                attempt == BY_ROWS,
                word == DECLINED,
                word / AGAIN == attempt,
            );
    }
    is_wanted
}

#[cube]
fn survey_of(args: &Args, place: &Place) -> usize {
    args.survey as usize + place.index * SURVEY_WORDS
}

#[cube]
fn spot_of(args: &Args, phase: &Phase, first_system: usize, part: usize, slot: usize) -> Spot {
    let place = args.data.place(first_system + phase.tiling.system(slot));
    let chunk = part * phase.tiling.width + phase.tiling.chunk(slot);
    let chunks = shifted_up(place.rows, phase.level.rows_log);
    let first_link = args.data.systems as usize * phase.level.links_below;
    let later = args.data.systems as usize - place.index;
    Spot {
        chunk,
        chunks: select(is_wanted(args, &place, phase.attempt), chunks, 0usize),
        tile_link: first_link + place.index * phase.level.parts + part,
        own_link: first_link - later * phase.level.chunks + chunk,
        place,
    }
}

#[cube]
fn track_of(args: &Args, phase: &Phase, spot: &Spot) -> usize {
    args.data.tape.matrices as usize * phase.level.chunks_below
        + args.data.tape.matrix(spot.place.index) * phase.level.chunks
        + spot.chunk
}

#[cube]
fn leaf_of(args: &Args, phase: &Phase, spot: Spot) -> Leaf {
    let track = args.data.tape.track(track_of(args, phase, &spot));
    let mut scales_columns = phase.attempt == BY_COLUMNS;
    if comptime!(args.data.tape.deck.mode == Mode::Replay) {
        let mut tape = args.data.tape.rewound();
        scales_columns = tape.remember_of_matrix(spot.place.index, SCALES_COLUMNS, zero()) > zero();
    }
    Leaf {
        scales_columns,
        start: spot.chunk * comptime!(args.tile.rows),
        track: args.data.tape.after(track, NODE_TAPE_WORDS),
        place: spot.place.overwritten_if(phase.attempt != BY_ROWS),
    }
}

/// Fills the tree with a tile's links, and merges them.
#[cube]
fn rise<G: Grid>(
    args: &mut Args,
    work: &mut Work,
    phase: &Phase,
    first_system: usize,
    part: usize,
) {
    let tile = comptime!(args.tile);
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let spot = spot_of(&*args, phase, first_system, part, slot);
        let is_live = spot.chunk < spot.chunks;
        let track = track_of(&*args, phase, &spot) as u32;
        work.tree.tracks[slot] = select(is_live, track + 1, 0u32);
        if is_live {
            let link = spot.own_link;
            if phase.is_lowest {
                if comptime!(args.data.tape.deck.mode != Mode::Replay) {
                    if spot.chunk == 0 && phase.is_rising && phase.attempt == BY_ROWS {
                        let survey = survey_of(&*args, &spot.place);
                        args.links[survey + FIRST_COLUMN] =
                            number(args.data.column(&spot.place, 0usize));
                        args.links[survey + SPREAD] = zero();
                    }
                }
                let leaf = leaf_of(&*args, phase, spot);
                leaf.link::<G>(
                    &mut args.data,
                    &mut work.rows,
                    &mut work.tree.nodes,
                    node_of(slot),
                    comptime!(Tile::one_at_a_time(tile.lanes, tile.rows)),
                );
            } else {
                take(&*args, work, link, slot, LINK_WORDS);
            }
        }
    }
    work.tree.rise::<G>(&phase.tiling, &mut args.data.tape);
}

/// Merges a tile's links, and unless the phases are still rising, solves them.
#[cube]
fn pass<G: Grid>(args: &mut Args, work: &mut Work, phase: &Phase, index: usize) {
    let tile = comptime!(args.tile);
    let (first_system, part) = tile_of(phase, index);
    let number = phase.level.tiles_below + index + 1;
    if work.held != number {
        rise::<G>(args, work, phase, first_system, part);
    }
    work.held = number;
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        if phase.tiling.chunk(slot) == 0 && work.tree.tracks[slot] != 0 {
            let spot = spot_of(&*args, phase, first_system, part, slot);
            if phase.is_rising {
                #[unroll]
                for word in 0..LINK_WORDS {
                    let value = work.tree.nodes.get(word, node_of(slot));
                    args.links[spot.tile_link * LINK_WORDS + word] = value;
                }
            } else if phase.is_top {
                let track = args.data.tape.track(track_of(&*args, phase, &spot));
                work.tree
                    .close(slot, spot.place.rows, &mut args.data.tape, track);
            } else {
                take(
                    &*args,
                    work,
                    spot.tile_link,
                    slot,
                    comptime!(2 * EDGE_WORDS),
                );
            }
        }
    }
    if !phase.is_rising {
        work.tree
            .fall::<G>(&phase.tiling, 1usize << phase.level.rows_log);
        solve::<G>(args, work, phase, first_system, part);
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

/// Hands each slot's edges to the level below, or solves its rows.
#[cube]
fn solve<G: Grid>(
    args: &mut Args,
    work: &mut Work,
    phase: &Phase,
    first_system: usize,
    part: usize,
) {
    let tile = comptime!(args.tile);
    let mut solved = Table::private::<G>(4usize, comptime!(tile.each() * tile.rows));
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        work.norms.set(own, &Norms::new());
        if work.tree.tracks[slot] != 0 {
            let spot = spot_of(&*args, phase, first_system, part, slot);
            let (start, end) = work.tree.edges(slot, 1usize, &phase.tiling);
            let link = spot.own_link;
            if phase.is_lowest {
                let survey = survey_of(&*args, &spot.place);
                let surveys = !phase.is_top && phase.attempt == BY_ROWS;
                let mut first_column = 0u32;
                if surveys {
                    first_column = magnitude(args.links[survey + FIRST_COLUMN]);
                }
                let leaf = leaf_of(&*args, phase, spot);
                let findings = leaf.solve::<G>(
                    &mut args.data,
                    &mut work.rows,
                    &start,
                    &end,
                    surveys,
                    first_column,
                    comptime!(Tile::one_at_a_time(tile.lanes, tile.rows)),
                );
                if findings.is_spread {
                    args.links[survey + SPREAD] = one();
                }
                work.norms.set(own, &findings.norms);
                if comptime!(args.is_first_only) {
                    // No status is known before the last phase, so there is nothing to wait for.
                    let alone = comptime!(Tile::one_at_a_time(tile.lanes, tile.rows));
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
            store::<G>(args, &*work, phase, first_system, part, &solved);
        }
        conclude::<G>(args, work, phase, first_system, part, phase.is_top);
    }
}
