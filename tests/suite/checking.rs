//! Checking mode passes correct programs, and finds each kind of faulty one.

use crate::harness::{Case, Outcome, tests};
use crate::programs::*;
use gridstep::prelude::*;
use gridstep::{Error, verify};

tests! {
    every_way: [],
    once: [unsaved_state_is_found, a_read_in_the_same_phase_is_found, too_few_message_slots_are_found],
}

#[track_caller]
fn assert_faulty<T: std::fmt::Debug>(outcome: gridstep::Result<T>) {
    assert!(
        matches!(outcome, Err(Error::FaultyProgram { .. })),
        "{outcome:?}"
    );
}

/// Counts the phases in local memory, which it loads only in phase 0 unless `parameter` is set.
struct Forgetful;

#[derive(CubeType)]
struct Count {
    phases: Box<[u32]>,
}

#[cube]
impl Program for Forgetful {
    type Args = Args;
    type State = Count;

    fn state<G: Grid>(_args: &Args) -> Count {
        Count {
            phases: G::local::<u32>(1usize),
        }
    }
    fn load<G: Grid>(args: &Args, state: &mut Count, at: &Step) {
        if G::lane() == 0 && (at.phase == 0 || args.parameter != 0) {
            state.phases[0] = args.data[at.block as usize];
        }
    }
    fn step<G: Grid>(_args: &mut Args, state: &mut Count, _at: &mut Step) {
        if G::lane() == 0 {
            state.phases[0] += 1;
        }
    }
    fn save<G: Grid>(args: &mut Args, state: &Count, at: &Step) {
        if G::lane() == 0 {
            args.data[at.block as usize] = state.phases[0];
        }
    }
}

fn verified<P: Program<Args = Args>>(
    case: &Case,
    blocks: u32,
    parameter: u32,
) -> gridstep::Result<Vec<u32>> {
    verify(|options| {
        let shape = Shape::new(blocks, case.lanes(), 4);
        let job = TestJob::<P>::new(&case.backend, shape, 2 * blocks, parameter)?;
        case.backend.run(&job, options)?;
        job.data.slice(..blocks as usize)?.download()
    })
}

fn unsaved_state_is_found(case: &Case) -> Outcome {
    // With one block, no other block's state stands in for the poison.
    assert_eq!(verified::<Forgetful>(case, 1, 1)?, [4]);
    assert_faulty(verified::<Forgetful>(case, 1, 0));
    Ok(())
}

/// Adds one to the left neighbour's word: that of the phase before if `parameter` is 1, and
/// otherwise the one that is being written.
struct Hasty;

#[cube]
impl Stateless for Hasty {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if G::lane() == 0 && at.block > 0 {
            let from = (at.phase + 1 + args.parameter) % 2 * at.blocks + at.block - 1;
            let to = (at.phase + 1) % 2 * at.blocks + at.block;
            args.data[to as usize] = args.data[from as usize] + 1;
        }
    }
}

fn a_read_in_the_same_phase_is_found(case: &Case) -> Outcome {
    assert_eq!(verified::<Hasty>(case, 6, 1)?, [0, 1, 2, 3, 4, 4]);
    assert_faulty(verified::<Hasty>(case, 6, 0));
    Ok(())
}

fn too_few_message_slots_are_found(case: &Case) -> Outcome {
    let shape = Shape::new(4, case.lanes(), 12);
    let sums = |slots| verify(|options| Ok(relay(&case.backend, options, shape, slots)?.0));
    assert_eq!(sums(RELAY_LEAD + 2)?, relay_oracle(4, 12));
    assert_faulty(sums(RELAY_LEAD + 1));
    Ok(())
}
