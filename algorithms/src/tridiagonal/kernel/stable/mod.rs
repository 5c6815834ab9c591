//! The stable method: QR by Givens rotations, over a recursive partition of the rows (Wright, 1992).
//!
//! A run of rows is all that touches its inner unknowns. Rotating those away leaves two rows, a
//! *link* between the unknowns at its two edges, and two links merge into one in the same way.
//! Every step is orthogonal, so no part of the matrix needs to be nonsingular by itself.
//!
//! A slot links its rows, and a block merges its slots' links. If a system has several tiles, their
//! links are the slots of the next level, after a barrier. Coming back down, each tile repeats its
//! merges and solves them, so all that is stored is one link for each tile.

mod leaf;
mod link;
mod rotation;
mod tree;

pub(crate) use link::LINK_WORDS;
pub(crate) use tree::{NODE_WORDS, nodes};

use super::data::{Data, Place};
use super::real::Real;
use super::table::Table;
use super::tile::{Tile, Tiling};
use super::verdict::{BY_STABLE, DECLINED, Norms, Tally};
use cubecl::prelude::*;
use gridstep_core::{Grid, Program, Step};
use leaf::Leaf;
use link::EDGE_WORDS;
use tree::{NODE_TAPE_WORDS, Tree, node_of};

/// The words of a slot's track: those of its node, and then those of its rows.
pub(crate) fn track_words(tile: Tile) -> usize {
    NODE_TAPE_WORDS + tile.rows * leaf::LEAF_ROW_WORDS
}

/// The tiles of one level.
#[derive(CubeType, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Level {
    pub(crate) width_log: usize,
    /// One where neighbouring slots take neighbouring systems.
    pub(crate) interleaved: usize,
    /// The binary logarithm of the most rows under a slot.
    pub(crate) rows_log: usize,
    /// The slots and the tiles that the longest system has.
    pub(crate) chunks: usize,
    pub(crate) parts: usize,
    pub(crate) tiles: usize,
    /// The first of its tiles' links. Those of the level below end there.
    pub(crate) first_link: usize,
    pub(crate) first_track: usize,
}

const LEVEL_WORDS: usize = 8;

impl Level {
    pub(crate) fn words(&self) -> [u32; LEVEL_WORDS] {
        [
            self.width_log,
            self.interleaved,
            self.rows_log,
            self.chunks,
            self.parts,
            self.tiles,
            self.first_link,
            self.first_track,
        ]
        .map(|word| word as u32)
    }
}

#[cube]
fn level_of(words: &[u32], level: usize) -> Level {
    let at = level * LEVEL_WORDS;
    Level {
        width_log: words[at] as usize,
        interleaved: words[at + 1] as usize,
        rows_log: words[at + 2] as usize,
        chunks: words[at + 3] as usize,
        parts: words[at + 4] as usize,
        tiles: words[at + 5] as usize,
        first_link: words[at + 6] as usize,
        first_track: words[at + 7] as usize,
    }
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    data: Data,
    /// For each tile: its link, then its two edges, and at the lowest level at last its norms.
    links: Box<[Real]>,
    levels: Box<[u32]>,
    /// The level whose tiles hold whole systems.
    top: u32,
    /// One if only the systems that another method declined are to be solved.
    repairs: u32,
    #[cube(comptime)]
    tile: Tile,
}

#[derive(CubeType)]
struct Work {
    tree: Tree,
    rows: Table,
    norms: Tally,
    /// Whether the block has any system to solve.
    busy: Box<[u32]>,
    level: Level,
    tiling: Tiling,
    is_lowest: bool,
    is_top: bool,
    is_rising: bool,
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
    type State = ();

    fn state<G: Grid>(_args: &Args) {}

    fn load<G: Grid>(_args: &Args, _state: &mut (), _at: &Step) {}

    /// The phases rise through the levels, and fall again. If there are several, one more gathers
    /// the norms, with the tiles of level 1.
    fn step<G: Grid>(args: &mut Args, _state: &mut (), at: &mut Step) {
        let tile = comptime!(args.tile);
        let is_judging = at.phase > 2 * args.top;
        let falling = select(is_judging, 1u32, 2 * args.top - at.phase);
        let height = min(at.phase, falling);
        let level = level_of(&args.levels, height as usize);
        let mut work = Work {
            tree: Tree::new::<G>(tile),
            rows: Table::private::<G>(4usize, tile.rows),
            norms: Tally::new::<G>(tile),
            busy: G::local::<u32>(1usize),
            tiling: Tiling::new(level.width_log, level.interleaved != 0, tile),
            level,
            is_lowest: height == 0,
            is_top: height == args.top,
            is_rising: at.phase < args.top,
        };
        if has_work::<G>(&*args, &mut work, &*at) {
            at.go_on();
            for turn in range_stepped(at.block as usize, work.level.tiles, at.blocks as usize) {
                if is_judging {
                    judge::<G>(args, &mut work, turn);
                } else {
                    pass::<G>(args, &mut work, turn);
                }
                G::block_sync();
            }
        }
    }

    fn save<G: Grid>(_args: &mut Args, _state: &(), _at: &Step) {}
}

/// The first system of the tile that a block takes in its `turn`, and which part of it that is.
#[cube]
fn tile_of(work: &Work, turn: usize) -> (usize, usize) {
    // The tiles that rose last are the likeliest to be in the cache.
    let index = select(work.is_rising, turn, work.level.tiles - 1 - turn);
    let (parts, groups) = (work.level.parts, work.level.tiles / work.level.parts);
    let is_interleaved = work.level.interleaved != 0;
    let group = select(is_interleaved, index % groups, index / parts);
    let part = select(is_interleaved, index / groups, index % parts);
    (group * work.tiling.systems, part)
}

#[cube]
fn is_wanted(args: &Args, place: &Place) -> bool {
    let mut is_wanted = place.exists;
    if args.repairs != 0 {
        is_wanted = is_wanted && args.data.statuses[place.number] == DECLINED;
    }
    is_wanted
}

/// Looks at the statuses of all of a block's tiles at once, since a repair mostly finds none.
#[cube]
fn has_work<G: Grid>(args: &Args, work: &mut Work, at: &Step) -> bool {
    let (block, blocks) = (at.block as usize, at.blocks as usize);
    G::block_sync();
    if G::lane() == 0 {
        work.busy[0] = 1 - args.repairs;
    }
    G::block_sync();
    let turns = (work.level.tiles + blocks - 1 - block) / blocks;
    let looks = turns * work.tiling.systems * args.repairs as usize;
    for look in range_stepped(G::lane(), looks, comptime!(args.tile.lanes)) {
        let (first, _) = tile_of(&*work, block + look / work.tiling.systems * blocks);
        if is_wanted(args, &args.data.place(first + look % work.tiling.systems)) {
            work.busy[0] = 1u32;
        }
    }
    G::block_sync();
    work.busy[0] != 0
}

#[cube]
fn spot_of(args: &Args, work: &Work, first_system: usize, part: usize, slot: usize) -> Spot {
    let place = args.data.place(first_system + work.tiling.system(slot));
    let chunk = part * work.tiling.width + work.tiling.chunk(slot);
    let chunks = ((place.rows - 1) >> work.level.rows_log) + 1;
    let later = args.data.systems as usize - place.index;
    Spot {
        chunk,
        chunks: select(is_wanted(args, &place), chunks, 0usize),
        tile_link: work.level.first_link + place.index * work.level.parts + part,
        own_link: work.level.first_link - later * work.level.chunks + chunk,
        place,
    }
}

#[cube]
fn track_of(args: &Args, work: &Work, spot: &Spot) -> usize {
    work.level.first_track
        + args.data.tape.matrix(spot.place.index) * work.level.chunks
        + spot.chunk
}

#[cube]
fn leaf_of(args: &Args, work: &Work, spot: Spot) -> Leaf {
    let track = args.data.tape.track(track_of(args, work, &spot));
    Leaf {
        start: spot.chunk * comptime!(args.tile.rows),
        track: args.data.tape.after(track, NODE_TAPE_WORDS),
        place: spot.place,
    }
}

/// Merges a tile's links, and unless the phases are still rising, solves them.
#[cube]
fn pass<G: Grid>(args: &mut Args, work: &mut Work, turn: usize) {
    let tile = comptime!(args.tile);
    let (first_system, part) = tile_of(&*work, turn);
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        let spot = spot_of(&*args, &*work, first_system, part, slot);
        let is_live = spot.chunk < spot.chunks;
        let track = track_of(&*args, &*work, &spot) as u32;
        work.tree.tracks[slot] = select(is_live, track + 1, 0u32);
        if is_live {
            let link = spot.own_link;
            if work.is_lowest {
                let leaf = leaf_of(&*args, &*work, spot);
                leaf.link(
                    &mut args.data,
                    &mut work.rows,
                    &mut work.tree.nodes,
                    node_of(slot),
                    comptime!(Tile::of_one_slot(tile.rows)),
                );
            } else {
                take(&*args, work, link, slot, LINK_WORDS);
            }
        }
    }
    work.tree.rise::<G>(&work.tiling, &mut args.data.tape);

    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        if work.tiling.chunk(slot) == 0 && work.tree.tracks[slot] != 0 {
            let spot = spot_of(&*args, &*work, first_system, part, slot);
            if work.is_rising {
                #[unroll]
                for word in 0..LINK_WORDS {
                    let value = work.tree.nodes.get(word, node_of(slot));
                    args.links[spot.tile_link * LINK_WORDS + word] = value;
                }
            } else if work.is_top {
                let track = args.data.tape.track(track_of(&*args, &*work, &spot));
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
    if !work.is_rising {
        work.tree
            .fall::<G>(&work.tiling, 1usize << work.level.rows_log);
        solve::<G>(args, work, first_system, part);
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
fn solve<G: Grid>(args: &mut Args, work: &mut Work, first_system: usize, part: usize) {
    let tile = comptime!(args.tile);
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        work.norms.set(own, &Norms::new());
        if work.tree.tracks[slot] != 0 {
            let spot = spot_of(&*args, &*work, first_system, part, slot);
            let (start, end) = work.tree.edges(slot, 1usize, &work.tiling);
            let link = spot.own_link;
            if work.is_lowest {
                let leaf = leaf_of(&*args, &*work, spot);
                let norms = leaf.solve(
                    &mut args.data,
                    &mut work.rows,
                    &start,
                    &end,
                    comptime!(Tile::of_one_slot(tile.rows)),
                );
                work.norms.set(own, &norms);
            } else {
                start.save(&mut args.links, link * LINK_WORDS);
                end.save(&mut args.links, link * LINK_WORDS + EDGE_WORDS);
            }
        }
    }
    if work.is_lowest {
        let is_top = work.is_top;
        conclude::<G>(args, work, first_system, part, is_top);
    }
}

/// Gathers the norms of all tiles of a system.
#[cube]
fn judge<G: Grid>(args: &mut Args, work: &mut Work, turn: usize) {
    let tile = comptime!(args.tile);
    let (first_system, part) = tile_of(&*work, turn);
    if part == 0 {
        for own in 0..comptime!(tile.each()) {
            let slot = own * tile.lanes + G::lane();
            let spot = spot_of(&*args, &*work, first_system, part, slot);
            work.tree.tracks[slot] = u32::cast_from(spot.chunks > 0);
            let mut norms = Norms::new();
            for chunk in range_stepped(spot.chunk, spot.chunks, work.tiling.width) {
                let link = spot.own_link + chunk - spot.chunk;
                norms.include(&Norms::fetch(&args.links, link * LINK_WORDS));
            }
            work.norms.set(own, &norms);
        }
        conclude::<G>(args, work, first_system, part, true);
    }
}

/// Gathers the slots' norms, for a status if they cover whole systems, and else for [`judge`].
#[cube]
fn conclude<G: Grid>(
    args: &mut Args,
    work: &mut Work,
    first_system: usize,
    part: usize,
    whole: bool,
) {
    let tile = comptime!(args.tile);
    work.norms.gather::<G>(&work.tiling);
    for own in 0..comptime!(tile.each()) {
        let slot = own * tile.lanes + G::lane();
        if work.tiling.chunk(slot) == 0 && work.tree.tracks[slot] != 0 {
            let spot = spot_of(&*args, &*work, first_system, part, slot);
            let mut norms = work.norms.get(own);
            if whole {
                norms.remember(&mut args.data, &spot.place);
                args.data.statuses[spot.place.number] = norms.status() + BY_STABLE;
            } else {
                norms.save(&mut args.links, spot.tile_link * LINK_WORDS);
            }
        }
    }
}
