//! `verify` finds each planted fault and says where it is, and passes what only looks like one.

use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::prelude::*;
use gridstep::{Error, Fault, Race, Waiting, verify};

tests! {
    every_way: [],
    once: [
        a_race_is_found_in_a_shape_of_one_block,
        an_update_that_should_be_atomic_is_found,
        stores_race_only_if_their_values_differ,
        a_race_between_lanes_is_found,
        a_missing_grid_sync_is_found,
 a_misused_double_buffer_is_found,
        a_number_that_is_not_loaded_is_found,
        a_closure_that_ignores_its_options_is_refused,
        results_are_compared_by_their_bits,
        buffers_may_be_sized_by_the_shape,
    ],
}

#[track_caller]
fn fault_of<T: std::fmt::Debug>(outcome: gridstep::Result<T>) -> Fault {
    match outcome {
        Err(Error::FaultyProgram { fault, .. }) => fault,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn read_race<T: std::fmt::Debug>(outcome: gridstep::Result<T>) -> Race {
    match fault_of(outcome) {
        Fault::ReadRace(race) => race,
        other => panic!("{other:?}"),
    }
}

const COPY: u32 = 0;
const NEIGHBOUR: u32 = 1;
const UPDATE: u32 = 2;
const SAME_VALUE: u32 = 3;
const OWN_VALUE: u32 = 4;
const LANES: u32 = 5;
const SYNCED_LANES: u32 = 6;
const OWN_CELL: u32 = 7;

/// Does what `kind` says in phase 2.
#[program]
fn planted<G: Grid>(first: &mut [f32], cells: &mut [f32], kind: u32, at: &Step) {
    let (block, lane) = (at.block as usize, G::lane());
    for i in at.share::<G>(first.len()) {
        first[i] = -first[i];
    }
    if at.phase == 2 {
        if kind == NEIGHBOUR && lane == 0 {
            cells[block] = cells[(block + 1) % at.blocks as usize] * 0.0f32;
        } else if kind == UPDATE && lane == 0 {
            cells[5] += 1.0f32;
        } else if kind == SAME_VALUE {
            cells[5] = 1.0f32;
        } else if kind == OWN_VALUE && lane == 0 {
            cells[5] = f32::cast_from(block);
        } else if kind == OWN_CELL && lane == 0 {
            cells[block] = 1.0f32;
        }
        if (kind == LANES || kind == SYNCED_LANES) && block == 1 {
            if lane == 1 {
                cells[5] = 1.0f32;
            }
            if kind == SYNCED_LANES {
                G::storage_sync();
            }
            if lane == 0 {
                cells[6] = cells[5];
            }
        }
    }
}

fn planted_run(
    case: &Case,
    options: &Options,
    shape: Shape,
    kind: u32,
    cells: usize,
) -> gridstep::Result<Vec<f32>> {
    let job = Planted {
        first: &mut case.backend.upload(&[f32::NAN, 0.0, 2.0])?,
        cells: &mut case.backend.upload(&vec![0.0; cells])?,
        kind,
        shape,
    };
    case.backend.run(&job, options)?;
    Ok([job.first.download()?, job.cells.download()?].concat())
}

/// The shape is made outside, where it has one block.
fn verified(case: &Case, kind: u32) -> gridstep::Result<Vec<f32>> {
    let shape = Shape::covering(&case.backend, 8, 3);
    assert_eq!(shape.blocks, 1);
    verify(|options| planted_run(case, options, shape, kind, 8))
}

fn a_race_is_found_in_a_shape_of_one_block(case: &Case) -> Outcome {
    let outcome = verified(case, NEIGHBOUR);
    let message = outcome.as_ref().unwrap_err().to_string();
    let Race {
        buffer,
        index,
        phase,
        blocks: [writer, reader],
        ..
    } = read_race(outcome);
    assert_eq!(
        (&buffer[..], phase, writer, (reader + 1) % 3),
        ("cells", 2, index, index)
    );
    let expected =
        format!("in phase 2, block {writer} writes cells[{index}] and block {reader} reads it");
    assert!(message.contains(&expected), "{message}");
    Ok(())
}

fn an_update_that_should_be_atomic_is_found(case: &Case) -> Outcome {
    let race = read_race(verified(case, UPDATE));
    assert_eq!((&race.buffer[..], race.index, race.phase), ("cells", 5, 2));
    assert_ne!(race.blocks[0], race.blocks[1]);
    Ok(())
}

fn stores_race_only_if_their_values_differ(case: &Case) -> Outcome {
    assert_eq!(verified(case, SAME_VALUE)?[3 + 5], 1.0);
    let fault = fault_of(verified(case, OWN_VALUE));
    assert!(
        matches!(&fault, Fault::WriteRace(race) if race.index == 5 && race.phase == 2),
        "{fault:?}"
    );
    Ok(())
}

fn a_race_between_lanes_is_found(case: &Case) -> Outcome {
    skip_unless(case.lanes() > 1, "a block has one lane")?;
    assert_eq!(verified(case, SYNCED_LANES)?[3 + 6], 1.0);
    let race = read_race(verified(case, LANES));
    assert_eq!((race.index, race.blocks, race.lanes), (5, [1, 1], [1, 0]));
    Ok(())
}

#[program]
fn reverse<G: Grid>(words: &mut [u32], output: &mut [u32], syncs: bool, grid: &mut Group<G>) {
    let len = words.len();
    grid.sync();
    for i in range_stepped(grid.position(), len, grid.size()) {
        words[i] = 1u32;
    }
    if syncs {
        grid.sync();
    }
    for i in range_stepped(grid.position(), len, grid.size()) {
        output[i] = words[len - 1 - i];
    }
}

fn a_missing_grid_sync_is_found(case: &Case) -> Outcome {
    let info = case.backend.info();
    let can_wait = !matches!(info.waiting, Waiting::Unsafe(_)) && info.limits.max_present > 1;
    skip_unless(
        can_wait || case.lanes() > 1,
        "the device has one lane in all",
    )?;
    let verified = |syncs| {
        verify(|options| {
            // The result is right even without the sync.
            let job = Reverse {
                words: &mut case.backend.upload(&[1; 1000])?,
                output: &mut case.backend.allocate(1000)?,
                syncs,
                shape: Shape::new(64, case.lanes(), 1),
            };
            let report = case
                .backend
                .run_kernel(&job, &options.clone().allow_one_block())?;
            assert_eq!(report.present > 1, can_wait);
            job.output.download()
        })
    };
    assert_eq!(verified(true)?, [1; 1000]);
    let race = read_race(verified(false));
    assert_eq!((&race.buffer[..], race.phase), ("words", 1));
    Ok(())
}

const FORGETS: u32 = 8;
const ADDS_TO_NEW: u32 = 9;

/// Adds one to each even value but the first, which no phase writes.
#[program]
fn raise<G: Grid>(values: &mut DoubleSlice<u32>, kind: u32, at: &Step) {
    for own in at.share::<G>(values.len() - 1) {
        let (i, old) = (own + 1, values.old[own + 1]);
        if kind == ADDS_TO_NEW {
            values.new[i] += 1;
        } else if old % 2 == 0 || kind != FORGETS {
            values.new[i] = old | 1;
        }
        if kind == NEIGHBOUR && i == 2 && at.phase == 0 {
            values.new[3] = 9u32;
        }
    }
}

fn a_misused_double_buffer_is_found(case: &Case) -> Outcome {
    let verified = |kind| {
        verify(|options| {
            let values = &mut DoubleBuffer::new(&case.backend, &[0, 1, 2, 3])?;
            let shape = Shape::covering(&case.backend, 3, 2);
            case.backend.run(
                &Raise {
                    values,
                    kind,
                    shape,
                },
                options,
            )?;
            values.download()
        })
    };
    assert_eq!(verified(COPY)?, [0, 1, 3, 3]);
    let (buffer, index, phase) = ("values".into(), 2, 1);
    assert_eq!(
        fault_of(verified(FORGETS)),
        Fault::Unwritten {
            buffer,
            index,
            phase
        }
    );
    assert!(matches!(
        fault_of(verified(ADDS_TO_NEW)),
        Fault::EarlyRead { phase: 1, .. }
    ));
    assert!(matches!(
        fault_of(verified(NEIGHBOUR)),
        Fault::WriteRace(Race { index: 3, .. })
    ));
    Ok(())
}

#[derive(CubeType)]
struct Count {
    phases: f32,
    /// It is never changed, and so needs no loading.
    step: f32,
}

#[program(job = Counted)]
struct Counting {
    counts: &mut [f32],
    loads: bool,
}

#[cube]
impl Program for Counting {
    type Args = Counting;
    type State = Count;

    fn state<G: Grid>(_args: &Counting) -> Count {
        Count {
            phases: 0.0f32,
            step: 1.0f32,
        }
    }

    fn load<G: Grid>(args: &Counting, state: &mut Count, at: &Step) {
        if args.loads {
            state.phases = args.counts[at.block as usize];
        }
    }

    fn step<G: Grid>(_args: &mut Counting, state: &mut Count, _at: &mut Step) {
        state.phases += state.step;
    }

    fn save<G: Grid>(args: &mut Counting, state: &Count, at: &Step) {
        args.counts[at.block as usize] = state.phases;
    }
}

fn a_number_that_is_not_loaded_is_found(case: &Case) -> Outcome {
    let verified = |loads| {
        verify(|options| {
            // In one phase, a number that is not poisoned would be right.
            let shape = Shape::new(1, case.lanes(), 1);
            let job = Counted {
                counts: &mut case.backend.upload(&[0.0])?,
                loads,
                shape,
            };
            case.backend.run(&job, options)?;
            job.counts.download()
        })
    };
    assert_eq!(verified(true)?, [1.0]);
    let (buffer, index, phase, block) = ("counts".into(), 0, 0, 0);
    assert_eq!(
        fault_of(verified(false)),
        Fault::Unsteady {
            buffer,
            index,
            phase,
            block
        }
    );
    Ok(())
}

fn a_closure_that_ignores_its_options_is_refused(case: &Case) -> Outcome {
    let outcome = verify(|_| planted_run(case, &Options::default(), Shape::new(3, 1, 3), COPY, 8));
    assert!(
        matches!(outcome, Err(Error::Unverified { .. })),
        "{outcome:?}"
    );
    Ok(())
}

fn results_are_compared_by_their_bits(case: &Case) -> Outcome {
    assert!(verified(case, COPY)?[0].is_nan());
    for results in [
        [[0.0, 1.0], [-0.0, 1.0]],
        [[f32::NAN, 1.0], [f32::NAN, 2.0]],
    ] {
        let mut runs = 0;
        let outcome = verify(|options| {
            planted_run(case, options, Shape::covering(&case.backend, 8, 3), COPY, 8)?;
            runs += 1;
            Ok(results[usize::from(runs > 3)])
        });
        assert_eq!(fault_of(outcome), Fault::Differs);
    }
    Ok(())
}

fn buffers_may_be_sized_by_the_shape(case: &Case) -> Outcome {
    let covering = || Shape::covering(&case.backend, 8, 3);
    let run = |options: &Options, shape: Shape| {
        planted_run(case, options, shape, OWN_CELL, shape.blocks as usize)
    };
    assert_eq!(verify(|options| run(options, covering()))?[3..], [1.0; 3]);
    let outside = covering();
    let outcome = verify(|options| run(options, outside));
    assert!(
        matches!(&outcome, Err(Error::Unverified { reason }) if reason.contains("inside")),
        "{outcome:?}"
    );
    Ok(())
}
