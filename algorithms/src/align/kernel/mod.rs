//! Gotoh's recurrence, as a wavefront in registers.
//!
//! Rows are the query's letters and columns the target's. A *group* of lanes sweeps a *strip* of rows
//! from left to right. The strip is cut into *segments* of a few rows, one for each lane or, on the CPU,
//! for each element of a vector. Each is one column behind the segment above.
//! In a *turn* the group moves on by as many columns as it has segments, and a phase is several turns.
//!
//! A strip reads the last row of the one above from an *edge*, and puts its own in that place. The
//! strip above is either the group's own last one, or that of the group before, which started more
//! than a phase earlier. So a block waits for none but its left neighbour.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod costs;
mod layout;
mod saved;
mod segments;
mod task;
pub(super) mod traceback;
mod wavefront;
mod window;

pub(super) use costs::{HOPELESS, HostCosts};
pub(super) use layout::{Layout, MOST_ROWS, TRACED_ROWS};
pub(super) use task::{BACKWARDS, GAP_CONTINUES, KEEPS_EDGE, NO_TASK, Task};

use costs::{Costs, Table};
use gridstep_core::Bounds;
use gridstep_core::prelude::*;
use segments::Segments;
use wavefront::Wavefront;
use window::Window;

define_size!(pub(crate) Width);

// One for each of a lane's segments.
type Scores = Vector<i32, Width>;
type Words = Vector<u32, Width>;

/// A task's best cell: its score above the floor, its row from 1, and its column from 0.
pub(super) const BEST_WORDS: usize = 3;

// SAFETY: tasks lie within their sequences and the regions that the schedule counted. Letters
// index the table, and were checked against its alphabet when they were uploaded.
const SCHEDULED: Bounds = unsafe { Bounds::unchecked() };

#[program(job = Sweep, bounds = SCHEDULED)]
pub(crate) struct Args {
    width: DeclaredSize<Width>,
    costs: Costs,
    queries: &[u32],
    targets: &[u32],
    #[host(Task)]
    tasks: &[u32],
    /// For each group, its first task and the turns that it waits.
    #[host([u32; 2])]
    starts: &[u32],
    /// For each column, the two words that a row passes down.
    edges: &mut [i32],
    /// The best cells, or the trace.
    results: &mut [u32],
    saved: &mut [u32],
    turns_in_a_phase: u32,
    #[comptime]
    layout: Layout,
}

#[cube]
impl Program for Args {
    type Args = Args;
    type State = Wavefront;

    fn state<G: Grid>(args: &Args) -> Wavefront {
        let layout = comptime!(args.layout);
        Wavefront {
            task: NO_TASK,
            row: 0,
            turn: 0,
            segments: Segments::new::<G>(layout),
            window: Window::new::<G>(layout),
            table: Table::new::<G>(&args.costs, layout),
            layout,
        }
    }

    fn load<G: Grid>(args: &Args, wave: &mut Wavefront, at: &Step) {
        wave.table.fill::<G>(&args.costs);
        if at.phase == 0 {
            let start = 2 * wave.window.group.index_in_grid(at);
            wave.task = args.starts[start];
            wave.turn = -(args.starts[start + 1] as i32);
            wave.find_first_row(args);
        } else {
            saved::load::<G>(&args.saved, wave, at.block);
        }
    }

    fn step<G: Grid>(args: &mut Args, wave: &mut Wavefront, _at: &mut Step) {
        for _ in 0..args.turns_in_a_phase {
            if wave.turn < 0 {
                wave.turn += 1;
            } else if wave.task != NO_TASK {
                wave.take_turn::<G>(args);
            }
        }
    }

    fn save<G: Grid>(args: &mut Args, wave: &Wavefront, at: &Step) {
        saved::save::<G>(&mut args.saved, wave, at.block);
    }
}
