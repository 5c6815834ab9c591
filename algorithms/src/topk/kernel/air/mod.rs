//! AIR top-K (Zhang et al., SC23): radix selection that narrows a window around the k-th entry.
//!
//! The blocks of a row take its tiles in turn, and each runs the same search. In a *round*, a block
//! picks the bin of the k-th from the row's last histogram. In one read it then selects the entries
//! before that bin, and counts those in it by their next digit. It keeps these candidates as soon as
//! they fit its buffer, and from then on reads only them.
//!
//! A round is a phase, unless each row has one block, which then runs all rounds by itself.

mod buckets;
mod finish;
mod pass;
mod pick;
mod sample;
mod search;
mod window;

pub(crate) use buckets::BUCKET_ENTRIES;
pub(crate) use search::{SAVED_WORDS, rounds};
pub(crate) use window::BINS;

use super::PLANNED;
use gridstep_blocks::sort::{Entries, Key, Row, View};
use gridstep_blocks::tile::Tile;
use gridstep_core::collective::Counters;
use gridstep_core::prelude::*;
use pass::Pass;
use search::{DONE, SEARCHING, SELECTED, Search};

/// A round reads one histogram, adds to the next, and clears the one after.
const HISTOGRAMS: usize = 3;
/// After the histograms: the entries that have been selected, the ties that have been claimed, and
/// whether some block had too many candidates to put them in buckets.
const SELECTED_COUNT: usize = HISTOGRAMS * BINS;
const TIE_COUNT: usize = SELECTED_COUNT + 1;
const UNBUCKETED: usize = TIE_COUNT + 1;
pub(crate) const TABLE_WORDS: usize = UNBUCKETED + 1;

/// What becomes of the selected entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Finish {
    /// They go to the result as they come.
    Copy,
    /// Each is compared with all others, which also weeds out a few too many.
    Rank,
    /// Another launch sorts them.
    Leave,
}

#[program(job = Air, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    /// `room` entries for each row.
    selected: Entries<Key>,
    /// `capacity` candidates for each block, and then `table_entries` for each table: its samples,
    /// and its buckets if it `fills_buckets`.
    buffers: Entries<Key>,
    /// A table for each row that is being searched.
    tables: &mut [Atomic<u32>],
    /// Where each block saves its state.
    saved: &mut [Key],
    /// The blocks of a row.
    spans: usize,
    room: u32,
    capacity: u32,
    /// The samples of a row, which may be none, and the values in each.
    samples: usize,
    sample_len: usize,
    table_entries: usize,
    fills_buckets: bool,
    waives_ties: bool,
    /// [`Finish`] as a number.
    finish: u32,
    #[comptime]
    tile: Tile,
    /// The values that a block reads from one place on.
    #[comptime]
    chunk: usize,
    /// Whether a block loads its next tile before it looks at this one. A chunk must then be a tile.
    #[comptime]
    reads_ahead: bool,

    /// The entries that a block ranks against at a time.
    #[comptime]
    rank_tile: usize,
    /// One for each bin and one more, unless the device lacks the memory for buckets.
    #[comptime]
    places: usize,
}

#[derive(CubeType)]
pub(crate) struct State {
    search: Search,
    /// This block's share of the row's histogram.
    histogram: Counters,
    /// Where each bin's entries go. They last for one round.
    places: Counters,
}

/// A block at work on a row.
#[derive(CubeType)]
struct Task {
    row: Row,
    block: usize,
    /// Its place among the row's blocks.
    span: usize,
    table: usize,
    first_sample: usize,
    first_bucket: usize,
    round: usize,
}

#[cube]
impl Program for Args {
    type Args = Args;
    type State = State;

    fn state<G: Grid>(args: &Args) -> State {
        State {
            search: Search::new(),
            histogram: Counters::new::<G>(BINS),
            places: Counters::new::<G>(args.places),
        }
    }

    fn load<G: Grid>(args: &Args, state: &mut State, at: &Step) {
        if at.phase > 0 {
            let first = at.block as usize * SAVED_WORDS;
            state.search.load(&args.saved, first + BINS);
            if state.search.stage == SEARCHING {
                for bin in range_stepped(G::lane(), BINS, args.tile.lanes) {
                    state
                        .histogram
                        .set(bin, u32::cast_from(args.saved[first + bin]));
                }
            }
        }
    }

    fn step<G: Grid>(args: &mut Args, state: &mut State, at: &mut Step) {
        let (block, blocks, spans) = (at.block as usize, at.blocks as usize, args.spans);
        let (phase, is_alone) = (at.phase as usize, spans == 1);
        let most = comptime!(rounds(args.view.encoding.bits()));
        let first_sample = blocks * args.capacity as usize + block / spans * args.table_entries;
        for number in range_stepped(block / spans, args.view.rows, blocks / spans) {
            for round in phase..select(is_alone, most, phase + 1) {
                let task = Task {
                    row: args.view.row(number),
                    block,
                    span: block % spans,
                    table: block / spans * TABLE_WORDS,
                    first_sample,
                    first_bucket: first_sample + args.samples,
                    round,
                };
                if round == 0 || state.search.stage != DONE {
                    run_round::<G>(args, state, &task);
                    if is_alone {
                        G::block_sync();
                        G::storage_sync();
                    }
                }
            }
        }
        if state.search.stage != DONE {
            at.go_on();
        }
    }

    fn save<G: Grid>(args: &mut Args, state: &State, at: &Step) {
        let first = at.block as usize * SAVED_WORDS;
        if G::lane() == 0 {
            state.search.save(&mut args.saved, first + BINS);
        }
        if state.search.stage == SEARCHING {
            for bin in range_stepped(G::lane(), BINS, args.tile.lanes) {
                args.saved[first + bin] = Key::cast_from(state.histogram.get(bin));
            }
        }
    }
}

#[cube]
fn run_round<G: Grid>(args: &mut Args, state: &mut State, task: &Task) {
    if task.round == 0 {
        state.search.begin(&args.view, &task.row);
        clear_next_histogram::<G>(args, task);
        if task.span == 0 && G::lane() == 0 {
            #[unroll]
            for word in SELECTED_COUNT..TABLE_WORDS {
                args.tables[task.table + word].store(0u32);
            }
        }
        sample::draw::<G>(args, task);
    } else if state.search.stage == SEARCHING {
        let mut pass = Pass::to_count(&state.search);
        if task.round > 1 {
            pick::narrow::<G>(args, state, task, &mut pass);
        } else if args.samples > 0 {
            sample::bound::<G>(&*args, task, &mut state.search);
            pass.buffers = true;
            pass.fills_buckets = args.fills_buckets;
        }
        if state.search.stage == SEARCHING {
            clear_next_histogram::<G>(args, task);
            pass::run::<G>(args, state, task, &pass);
        }
        if pass.fills_buckets {
            buckets::scatter::<G>(args, state, task);
        }
        if pass.is_last {
            let leaves = args.finish == comptime!(Finish::Leave as u32);
            state.search.stage = select(leaves, DONE, SELECTED);
        }
    } else {
        if args.finish == comptime!(Finish::Rank as u32) {
            finish::rank::<G>(args, state, task);
        } else {
            finish::copy::<G>(args, task);
        }
        state.search.stage = DONE;
    }
}

/// The histogram that a round adds to.
#[cube]
fn histogram_of(task: &Task, round: usize) -> usize {
    task.table + round % HISTOGRAMS * BINS
}

#[cube]
fn clear_next_histogram<G: Grid>(args: &mut Args, task: &Task) {
    let histogram = histogram_of(task, task.round + 1);
    let (first, end, step) = own_places::<G>(&*args, task, BINS);
    for bin in range_stepped(first, end, step) {
        args.tables[histogram + bin].store(0u32);
    }
}

/// The first, the end and the step of the places that a lane writes, of `len` that the row's blocks share.
#[cube]
fn own_places<G: Grid>(args: &Args, task: &Task, len: usize) -> (usize, usize, usize) {
    let (lanes, spans) = (comptime!(args.tile.lanes), args.spans);
    let is_cpu = G::is_cpu();
    if comptime!(is_cpu) {
        // Cores that took places in turn would fight over every cache line.
        let piece = len / spans + 1;
        let first = task.span * piece;
        (first, min(first + piece, len), 1usize.runtime())
    } else {
        (task.span * lanes + G::lane(), len, spans * lanes)
    }
}

/// Where one of a row's selected entries is. A slot past its room stands for the last.
#[cube]
fn selected_at(args: &Args, task: &Task, slot: usize) -> usize {
    task.row.number * args.room as usize + min(slot, args.room as usize - 1)
}
