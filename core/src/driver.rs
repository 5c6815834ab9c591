//! The one kernel that runs every program, in every way.

use crate::barrier::{AnyBarrier, LaunchParams, Seat, perform};
use crate::bounds::{BadIndex, check_indices, holds_elements};
use crate::checking::race::{Shadow, begin_phase, check_races};
use crate::checking::state::{mark, poison_state};
use crate::fault::{self, IGNORED_VOTE};
use crate::footprint::check_private;
use crate::grid::{Setting, adopt};
use crate::later::{Place, forget_tasks, run_tasks};
use crate::loops::{allow_rewrites, hoist_divisions, settle_waves};
use crate::math::make_room;
use crate::repair::repair;
use crate::run::inspection::note_buffers;
use crate::signal::signal;
use crate::{Bounds, Coupling, Grid, Program, Step};
use cubecl::prelude::*;

/// All that changes the driver's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Blueprint {
    pub(crate) setting: Setting,
    pub(crate) barrier: AnyBarrier,
    /// Whether workers wait for each other. If not, a launch runs one phase.
    pub(crate) waits: bool,
    pub(crate) coupling: Coupling,
    /// The blocks along each axis, if they wait only for those around them.
    pub(crate) layout: Option<[u32; 3]>,
    /// The blocks that should share a multiprocessor.
    pub(crate) at_once: Option<u32>,
    /// Whether gridstep has chosen to give each block a multiprocessor of its own.
    pub(crate) has_multiprocessor: bool,
}

impl Blueprint {
    pub(crate) fn votes(&self) -> bool {
        matches!(self.coupling, Coupling::Vote | Coupling::Consensus)
    }

    pub(crate) fn lead(&self) -> Option<u32> {
        match self.coupling {
            Coupling::Left { lead } => Some(lead),
            _ => None,
        }
    }
}

/// In checking mode, the order of the blocks in one launch.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Shuffle {
    pub(crate) start: u32,
    /// The distance from one block to the next. It has no factor in common with their number.
    pub(crate) stride: u32,
    /// The phases by which each block trails the one below.
    pub(crate) lag: u32,
    pub(crate) phases: u32,
}

/// Runs one window of a program.
#[cube(launch_unchecked)]
pub(crate) fn program_kernel<P: Program, G: Grid>(
    args: &mut P::Args,
    control: &mut [Atomic<u32>],
    params: &LaunchParams,
    shuffle: &Shuffle,
    _shadow: Shadow,
    #[comptime] blueprint: Blueprint,
    #[comptime] bounds: Bounds,
) {
    let mut bad_index = BadIndex::new();
    let can_run = holds_elements();
    let mut seat = enter::<G>(control, params, blueprint, bounds);
    if seat.is_seated() && can_run {
        if comptime!(blueprint.setting.poison.is_some()) {
            run_checked::<P, G>(args, &mut seat, params, shuffle, blueprint);
        } else {
            run_window::<P, G>(args, &mut seat, params, blueprint);
        }
    }
    leave(
        &mut seat,
        &mut bad_index,
        can_run,
        &*control,
        params,
        blueprint,
        bounds,
    );
}

/// Ends a kernel, and runs the passes over all of it.
#[cube]
pub(crate) fn leave(
    seat: &mut Seat,
    bad_index: &mut BadIndex,
    can_run: bool,
    control: &[Atomic<u32>],
    params: &LaunchParams,
    #[comptime] blueprint: Blueprint,
    #[comptime] bounds: Bounds,
) {
    note_buffers();
    poison_state();
    check_races();
    perform(comptime!(blueprint.barrier.leave), seat);
    check_indices(bad_index, can_run, control, params, bounds);
    signal(control, params.token);
    settle_waves();
    check_private(comptime!(blueprint.setting.is_cpu));
    repair(params.planned);
}

/// Starts a kernel, and takes a seat in it.
#[cube]
pub(crate) fn enter<G: Grid>(
    control: &mut [Atomic<u32>],
    params: &LaunchParams,
    #[comptime] blueprint: Blueprint,
    #[comptime] bounds: Bounds,
) -> Seat {
    adopt(comptime!(blueprint.setting));
    allow_rewrites(
        comptime!(blueprint.setting),
        comptime!(bounds == Bounds::CHECKED),
    );
    forget_tasks();
    fault::open_channel(&*control, params.signature);
    let mut seat = Seat::new::<G>(
        control,
        params,
        comptime!(blueprint.waits),
        comptime!(blueprint.votes()),
        comptime!(blueprint.lead().unwrap_or(0)),
        comptime!(blueprint.layout),
    );
    perform(comptime!(blueprint.barrier.join), &mut seat);
    make_room(blueprint.at_once, blueprint.has_multiprocessor);
    seat
}

/// With all planned blocks present, each keeps its state from the first phase to the last. With
/// fewer, each worker takes several blocks in turn, and their states go through memory.
#[cube]
fn run_window<P: Program, G: Grid>(
    args: &mut P::Args,
    seat: &mut Seat,
    params: &LaunchParams,
    #[comptime] blueprint: Blueprint,
) {
    let mut state = P::state::<G>(&*args);
    let mut phase = params.first;
    if comptime!(blueprint.waits) {
        let resident = seat.present() == params.planned;
        // The end of the launch is the barrier after its last phase.
        let last_resident = select(resident, params.last - 1, 0u32);
        let mut block = seat.rank();
        let mut has_turn = true;
        while has_turn {
            let mut at = Step::new(block, params.planned, phase);
            load::<P, G>(&*args, &mut state, &at);
            // A resident block stays in this loop, so what depends on the block alone is computed once.
            loop {
                step::<P, G>(args, &mut state, &mut at, seat, blueprint);
                if phase >= last_resident {
                    break;
                }
                if !end_phase::<G>(seat, phase, blueprint, true) {
                    break;
                }
                phase += 1;
                at.start_phase(phase);
            }
            hoist_divisions();
            save::<P, G>(args, &state, &at);
            if params.planned - block > seat.present() {
                block += seat.present();
            } else if resident || phase + 1 == params.last {
                has_turn = false;
            } else {
                has_turn = end_phase::<G>(seat, phase, blueprint, false);
                phase += u32::cast_from(has_turn);
                block = seat.rank();
            }
        }
    } else {
        for block in range_stepped(seat.rank(), params.planned, seat.present()) {
            let mut at = Step::new(block, params.planned, phase);
            load::<P, G>(&*args, &mut state, &at);
            step::<P, G>(args, &mut state, &mut at, seat, blueprint);
            save::<P, G>(args, &state, &at);
        }
    }
    if comptime!(blueprint.votes()) {
        seat.report_phases(phase + 1);
    }
}

/// Ends a phase that is not the launch's last, and tells every lane whether another follows.
#[cube]
fn end_phase<G: Grid>(
    seat: &mut Seat,
    phase: u32,
    #[comptime] blueprint: Blueprint,
    #[comptime] resident: bool,
) -> bool {
    let barrier = comptime!(blueprint.barrier);
    let mut go_on = true;
    if comptime!(blueprint.coupling == Coupling::Consensus) {
        go_on = seat.has_voted::<G>(phase);
        if go_on {
            perform(comptime!(barrier.wait_for_all), seat);
        }
    } else if comptime!(blueprint.votes()) {
        seat.cast_vote::<G>(phase);
        perform(comptime!(barrier.wait_for_all), seat);
        go_on = seat.carried::<G>(phase);
    } else if comptime!(blueprint.coupling == Coupling::All || !resident) {
        perform(comptime!(barrier.wait_for_all), seat);
    } else {
        perform(comptime!(barrier.wait_for_neighbours), seat);
    }
    seat.is_healthy() && go_on
}

/// Checking mode: one worker runs the blocks in a shuffled order, each from a poisoned state.
#[cube]
fn run_checked<P: Program, G: Grid>(
    args: &mut P::Args,
    seat: &mut Seat,
    params: &LaunchParams,
    shuffle: &Shuffle,
    #[comptime] blueprint: Blueprint,
) {
    let mut block = shuffle.start;
    for _ in 0..params.planned {
        let behind = block * shuffle.lag;
        if params.first >= behind && params.first - behind < shuffle.phases {
            let mut at = Step::new(block, params.planned, params.first - behind);
            begin_phase(at.phase, block, params.planned);
            mark();
            let mut state = P::state::<G>(&*args);
            mark();
            load::<P, G>(&*args, &mut state, &at);
            step::<P, G>(args, &mut state, &mut at, seat, blueprint);

            save::<P, G>(args, &state, &at);
            G::storage_sync();
        }
        block = (block + shuffle.stride) % params.planned;
    }
    if comptime!(blueprint.votes()) {
        seat.report_phases(params.last);
    }
}

#[cube]
fn load<P: Program, G: Grid>(args: &P::Args, state: &mut P::State, at: &Step) {
    P::load::<G>(args, state, at);
    G::block_sync();
}

#[cube]
fn step<P: Program, G: Grid>(
    args: &mut P::Args,
    state: &mut P::State,
    at: &mut Step,
    seat: &mut Seat,
    #[comptime] blueprint: Blueprint,
) {
    P::step::<G>(args, state, at);
    if comptime!(blueprint.votes()) {
        if at.has_voted || at.is_held_open {
            seat.note_vote(at.phase);
        }
    } else if at.has_voted {
        fault::report(IGNORED_VOTE, 0u32, 0u32, 0u32, 0u32, 0u32);
    }
}

#[cube]
fn save<P: Program, G: Grid>(args: &mut P::Args, state: &P::State, at: &Step) {
    G::block_sync();
    P::save::<G>(args, state, at);
    run_tasks(comptime!(Place::Save));
    G::block_sync();
}
