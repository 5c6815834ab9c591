//! Borůvka's rounds on a list of the edges that still join two components.
//!
//! In a round, every edge *offers* itself to the components at its ends. Each keeps the least offer,
//! and the edges that won are linked. With the filter there are two passes of such rounds: one for the
//! light edges, and one for those of the heavy edges that still matter.

mod edges;
mod offers;
mod partition;
mod result;
mod round;
mod sets;
mod start;

pub(super) use edges::{HostEdges, MARK_EDGES};
pub(super) use offers::{HostOffers, Ranking};
pub(super) use start::SAMPLES;

use edges::{Edges, Entry};
use gridstep_core::Bounds;
use gridstep_core::prelude::*;
use gridstep_core::racy::{poke, settled};
use offers::{Digit, Offers};
use partition::Part;

/// The words that all blocks share, and that the host reads.
pub(super) mod status {
    /// The first of each kind of fault. They stay until the host has seen them.
    pub(crate) const BAD_OFFSET: usize = 0;
    pub(crate) const BAD_VERTEX: usize = 1;
    pub(crate) const NAN: usize = 2;
    /// The number of edges in the forest.
    pub(crate) const CHOSEN: usize = 3;
    /// The last phase in which an edge stayed listed.
    pub(super) const ALIVE: usize = 4;
    /// The heaviest of the light edges.
    pub(super) const PIVOT: usize = 5;
    pub(crate) const BLANK: [u32; 6] = [u32::MAX; _];
}

/// For each group: its [`State`].
pub(super) const SAVED_WORDS: usize = 3;

// What a phase does.
const START: u32 = 0;
/// Lists the edges of a pass, which offer their first digit.
const GATHER: u32 = 1;
/// The same for the edges that are listed already.
const RENAME: u32 = 2;
const LINK: u32 = 3;
/// Labels each vertex with its root.
const FLATTEN: u32 = 4;
const REPORT: u32 = 5;
/// Plus `d`, from one up: edges that lead so far offer digit `d`.
const NARROW: u32 = 8;

// Which edges a pass takes.
const ALL: u32 = 0;
const LIGHT: u32 = 1;
const HEAVY: u32 = 2;

// SAFETY: the solver checks the lengths, and sizes scratch from the same plan. The kernel checks the
// ends of an edge as it reads them, and follows only what it has itself written in this run.
// The runner makes no launch of a run that has failed, nor another's between two of its own.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(job = Boruvka, bounds = PLANNED)]
pub(super) struct Args {
    digit: Declared<Digit>,
    edges: Edges,
    offers: Offers,
    parents: &mut [Atomic<u32>],
    #[host([u32; 4])]
    entries: &mut [Entry],
    /// One for each edge.
    chosen_bits: &mut [Atomic<u32>],
    status: &mut [Atomic<u32>],
    saved: &mut [u32],
    tally: &mut [u32],
    chosen: &mut [u32],
    labels: &mut [u32],
    /// How many of the [`SAMPLES`] are light. With none, there is no filter.
    light_samples: u32,
    /// The fewest neighbouring items that a group takes at a time.
    #[comptime]
    least_run: usize,
}

#[derive(CubeType)]
pub(super) struct State {
    task: u32,
    pass: u32,
    /// The entries of this lane's group.
    listed: u32,
    /// The last phase in which a group of the block kept any.
    alive: Box<[u32]>,
}

#[cube]
impl Program for Args {
    type Args = Args;
    type State = State;

    fn state<G: Grid>(_args: &Args) -> State {
        State {
            task: 0u32,
            pass: 0u32,
            listed: 0u32,
            alive: G::local::<u32>(1usize),
        }
    }

    fn load<G: Grid>(args: &Args, state: &mut State, at: &Step) {
        let own = Part::new::<G>(args, at).index * SAVED_WORDS;
        state.task = START;
        state.pass = select(args.light_samples == 0, ALL, LIGHT);
        state.listed = 0u32;
        if at.phase > 0 {
            state.task = args.saved[own];
            state.pass = args.saved[own + 1];
            state.listed = args.saved[own + 2];
        }
        if G::lane() == 0 {
            state.alive[0] = 0u32;
        }
    }

    fn step<G: Grid>(args: &mut Args, state: &mut State, at: &mut Step) {
        let part = Part::new::<G>(&*args, &*at);
        let digits = comptime!(args.offers.ranking.digits() as u32);
        let task = state.task;
        if task != REPORT {
            at.go_on();
        }
        if task == START {
            start::start::<G>(args, &part, &*at);
            state.task = GATHER;
        } else if task == GATHER || task == RENAME {
            state.listed = round::compact(args, &part, task == GATHER, state.pass, state.listed);
            mark_alive::<G>(&*args, state, at.phase);
            state.task = comptime!(if digits > 1 { NARROW + 1 } else { LINK });
        } else if task == LINK {
            let is_alive = settled(&args.status, status::ALIVE) + digits == at.phase;
            round::link(&*args, &part, state.listed);
            state.task = select(is_alive, RENAME, FLATTEN);
        } else if task == FLATTEN {
            let is_last = state.pass != LIGHT;
            result::flatten::<G>(args, &part, &*at, is_last);
            state.task = select(is_last, REPORT, GATHER);
            state.pass = HEAVY;
        } else if task == REPORT {
            result::report::<G>(args, &part, &*at);
        } else {
            round::narrow(&*args, &part, task - NARROW, state.listed);
            state.task = select(task + 1 == NARROW + digits, LINK, task + 1);
        }
    }

    fn save<G: Grid>(args: &mut Args, state: &State, at: &Step) {
        let part = Part::new::<G>(&*args, at);
        let own = part.index * SAVED_WORDS;
        if part.group.lane == 0 {
            args.saved[own] = state.task;
            args.saved[own + 1] = state.pass;
            args.saved[own + 2] = state.listed;
        }
    }
}

/// Records that edges are still listed. One lane stores for the block, since stores to one word would queue.
#[cube]
fn mark_alive<G: Grid>(args: &Args, state: &mut State, phase: u32) {
    if state.listed > 0 {
        state.alive[0] = phase;
    }
    G::block_sync();
    if G::lane() == 0 && state.alive[0] == phase {
        poke::<u32>(&args.status, status::ALIVE, phase);
    }
}
