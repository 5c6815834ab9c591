//! Gotoh's recurrence, as a wavefront in registers.
//!
//! Rows are the query's letters and columns the target's. A *crew* of lanes sweeps a *strip* of rows
//! from left to right. Each of its *seats* has a few rows, and is one column behind the seat above.
//! In a *turn* the crew moves on by as many columns as it has seats, and a phase is several turns.
//!
//! A strip reads the last row of the one above from an *edge*, and puts its own in that place. The
//! strip above is either the crew's own last one, or that of the crew before, which started more
//! than a phase earlier. So a block waits for none but its left neighbour.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod costs;
mod crew;
mod layout;
mod saved;
mod seats;
mod task;
pub(super) mod walk;
mod window;

pub(super) use costs::{CostsLaunch, HOPELESS};
pub(super) use layout::{Layout, MOST_ROWS, TRACED_ROWS};
pub(super) use task::{BACKWARDS, GAP_CONTINUES, KEEPS_EDGE, NO_TASK, Task};

use crate::declared::DeclaredSize;
use costs::{Costs, Table};
use crew::Crew;
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Program, Step};
use seats::Seats;
use window::Window;

define_size!(pub(crate) Width);

// One for each of a lane's seats.
type Scores = Vector<i32, Width>;
type Words = Vector<u32, Width>;

/// A task's best cell: its score, and its row and column from 0.
pub(super) const BEST_WORDS: usize = 3;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    _width: DeclaredSize<Width>,
    costs: Costs,
    queries: Box<[u32]>,
    targets: Box<[u32]>,
    tasks: Box<[u32]>,
    /// For each lane's crew, its first task and the turns that it waits.
    starts: Box<[u32]>,
    /// For each column, the two words that a row passes down.
    edges: Box<[i32]>,
    /// The best cells, or the trace.
    results: Box<[u32]>,
    saved: Box<[u32]>,
    turns_in_a_phase: u32,
    #[cube(comptime)]
    layout: Layout,
}

pub(super) struct Sweep;

#[cube]
impl Program for Sweep {
    type Args = Args;
    type State = Crew;

    fn state<G: Grid>(args: &Args) -> Crew {
        let layout = comptime!(args.layout);
        Crew {
            task: NO_TASK,
            row: 0,
            turn: 0,
            seats: Seats::new::<G>(layout),
            window: Window::new::<G>(layout),
            table: Table::new::<G>(&args.costs, layout),
            layout,
        }
    }

    fn load<G: Grid>(args: &Args, crew: &mut Crew, at: &Step) {
        let layout = comptime!(args.layout);
        crew.table.fill::<G>(&args.costs);
        if at.phase == 0 {
            let start = 2 * ((at.block as usize * layout.lanes + G::lane()) / layout.members);
            crew.task = args.starts[start];
            crew.turn = -(args.starts[start + 1] as i32);
            crew.find_first_row(args);
        } else {
            saved::load::<G>(&args.saved, crew, at.block);
        }
    }

    fn step<G: Grid>(args: &mut Args, crew: &mut Crew, _at: &mut Step) {
        for _ in 0..args.turns_in_a_phase {
            if crew.turn < 0 {
                crew.turn += 1;
            } else if crew.task != NO_TASK {
                crew.take_turn::<G>(args);
            }
        }
    }

    fn save<G: Grid>(args: &mut Args, crew: &Crew, at: &Step) {
        saved::save::<G>(&mut args.saved, crew, at.block);
    }
}
