//! The barrier and the driver, through programs.

use crate::harness::{Case, Outcome, tests};
use crate::programs::*;
use gridstep::collective::{Max, Min, Sum, tally};
use gridstep::prelude::*;
use gridstep::{Error, stress};

tests! {
    every_way: [
        every_block_sees_every_round,
        windows_of_any_length_agree,
        more_blocks_than_fit,
        neighbours_keep_within_their_lead,
        a_vote_ends_the_run,
        tallies_arrive_in_the_next_phase,
        two_threads_share_a_backend,
        two_streams_share_a_device,
    ],
    once: [a_long_loop_is_right_or_an_error],
}

fn every_block_sees_every_round(case: &Case) -> Outcome {
    let asked = std::env::var("GRIDSTEP_BARRIERS")
        .ok()
        .and_then(|count| count.parse().ok());
    let rounds = asked
        .filter(|_| case.waits())
        .unwrap_or(case.phases(10_000));
    let barriers = if case.waits() {
        case.backend.barriers()
    } else {
        vec!["none"]
    };
    for barrier in barriers {
        let outcome = stress::run(&case.backend, &case.options().barrier(barrier), rounds)?;
        assert_eq!(outcome.stale_reads, 0, "{barrier}");
        assert!(outcome.fresh_reads >= rounds.into());
        assert_eq!(outcome.report.barrier, case.waits().then_some(barrier));
        case.assert_ran_as_asked(outcome.report);
    }
    Ok(())
}

fn windows_of_any_length_agree(case: &Case) -> Outcome {
    for (window, barriers) in [(1, 0), (1, 5), (2, 1), (2, 2), (7, 69), (7, 70)] {
        let outcome = stress::run(&case.backend, &case.options().window(window), barriers)?;
        let window = if case.waits() { window } else { 1 };
        assert_eq!(outcome.stale_reads, 0);
        assert_eq!(
            outcome.report.launches,
            u64::from((barriers + 1).div_ceil(window))
        );
    }
    Ok(())
}

fn more_blocks_than_fit(case: &Case) -> Outcome {
    let job = census(&case.backend, 100_000, case.lanes(), 1)?;
    let outcome = case.backend.run(&job, &case.options());
    if case.way == Some(Way::Persistent) {
        assert!(
            matches!(
                outcome,
                Err(Error::TooFewBlocks {
                    required: 100_000,
                    ..
                })
            ),
            "{outcome:?}"
        );
        return Ok(());
    }
    case.assert_ran_as_asked(outcome?);
    assert_eq!(job.data.download()?, vec![100_000; 100_000]);
    Ok(())
}

fn neighbours_keep_within_their_lead(case: &Case) -> Outcome {
    let shape = Shape::new(case.blocks(), case.lanes(), case.phases(3000));
    for options in [case.options(), case.options().window(11)] {
        let (sums, report) = relay(&case.backend, &options, shape, RELAY_LEAD + 2)?;
        assert_eq!(sums, relay_oracle(shape.blocks, shape.phases));
        case.assert_ran_as_asked(report);
    }
    Ok(())
}

/// In each phase before `parameter`, one lane of one block asks for another.
struct Countdown;

#[cube]
impl Stateless for Countdown {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let lanes = G::lanes();
        if G::lane() == 0 {
            args.data[at.block as usize] = at.phase + 1;
        }
        let is_chosen = at.block == at.phase % at.blocks && G::lane() == at.phase as usize % lanes;
        if is_chosen && at.phase < args.parameter {
            at.go_on();
        }
    }
}

fn a_vote_ends_the_run(case: &Case) -> Outcome {
    for options in [case.options(), case.options().window(5)] {
        // One runner, so that each run finds what the one before has left.
        let mut runner = Runner::new(&case.backend, &options)?;
        for (wishes, limit) in [
            (43, u32::MAX),
            (0, 100),
            (4, 100),
            (5, 100),
            (99, 12),
            (11, 12),
            (3, 1),
        ] {
            let shape =
                Shape::new(case.blocks(), case.lanes(), limit).with_coupling(Coupling::Vote);
            let job = TestJob::<Countdown>::new(&case.backend, shape, shape.blocks, wishes)?;
            runner.enqueue(&job)?;
            runner.enqueue(&job)?;
            let report = runner.finish()?;
            let phases = limit.min(wishes + 1);
            assert_eq!(job.data.download()?, vec![phases; shape.blocks as usize]);
            assert_eq!(
                (report.phases, report.ended_by_vote),
                (phases, wishes < limit)
            );
        }
    }
    Ok(())
}

/// Lanes contribute in each phase, and the last block's lane 0 notes the results of the one before.
struct Tallies;
const RESULTS: usize = 6;

#[cube]
impl Stateless for Tallies {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (lanes, words) = (G::lanes(), args.parameter as usize);
        let place = at.block * comptime!(lanes as u32) + G::lane() as u32;
        let value = place as i32 - 7 * at.phase as i32;
        if at.phase > 0 {
            let sum = tally::total::<G, i32, Sum>(&args.data[0..words], &*at);
            let prefix = tally::prefix_sum::<G, i32>(&args.data[0..words], &*at);
            let least = tally::total::<G, i32, Min>(&args.data[words..2 * words], &*at);
            let most = tally::total::<G, f32, Max>(&args.data[2 * words..3 * words], &*at);
            let any = tally::any::<G>(&args.data[3 * words..4 * words], &*at);
            let all = tally::all::<G>(&args.data[3 * words..4 * words], &*at);
            if at.block + 1 == at.blocks && G::lane() == 0 {
                let out = 4 * words + RESULTS * (at.phase as usize - 1);
                args.data[out] = sum as u32;
                args.data[out + 1] = prefix as u32;
                args.data[out + 2] = least as u32;
                args.data[out + 3] = u32::reinterpret(i32::cast_from(most));
                args.data[out + 4] = u32::cast_from(any);
                args.data[out + 5] = u32::cast_from(all);
            }
        }
        tally::put::<G, i32, Sum>(&mut args.data[0..words], &*at, value);
        tally::put::<G, i32, Min>(&mut args.data[words..2 * words], &*at, value);
        tally::put::<G, f32, Max>(&mut args.data[2 * words..3 * words], &*at, value as f32);
        let flag = at.phase == 2 || (at.phase == 1 && place == 0);
        tally::put_flag::<G>(&mut args.data[3 * words..4 * words], &*at, flag);
    }
}

fn tallies_arrive_in_the_next_phase(case: &Case) -> Outcome {
    let shape = Shape::new(case.blocks(), case.lanes(), 4);
    let words = tally::words(shape.blocks);
    let len = 4 * words + 3 * RESULTS;
    let job = TestJob::<Tallies>::new(&case.backend, shape, len as u32, words as u32)?;
    case.backend.run(&job, &case.options())?;

    let size = (shape.blocks * shape.lanes) as i32;
    let results = job.data.slice(4 * words..)?.download()?;
    for (phase, results) in (0..).zip(results.chunks(RESULTS)) {
        let sum = |count: i32| (0..count).map(|place| place - 7 * phase).sum::<i32>();
        let expected = [
            sum(size),
            sum(size - shape.lanes as i32),
            -7 * phase,
            size - 1 - 7 * phase,
            (phase > 0).into(),
            (phase == 2 || (phase == 1 && size == 1)).into(),
        ];
        assert_eq!(results, expected.map(|value| value as u32), "phase {phase}");
    }
    Ok(())
}

fn count_repeatedly(
    backend: &AnyBackend,
    options: &Options,
    blocks: u32,
    lanes: u32,
    calls: u32,
) -> gridstep::Result<()> {
    let mut runner = Runner::new(backend, options)?;
    let job = census(backend, blocks, lanes, 2)?;
    for call in 1..=calls {
        runner.enqueue(&job)?;
        assert_eq!(
            job.data.download()?,
            vec![2 * call * blocks; blocks as usize]
        );
    }
    Ok(())
}

fn on_two_threads(work: impl Fn() -> gridstep::Result<()> + Sync) -> Outcome {
    std::thread::scope(|scope| {
        let threads = [scope.spawn(&work), scope.spawn(&work)];
        threads
            .into_iter()
            .try_for_each(|thread| Ok(thread.join().unwrap()?))
    })
}

fn two_threads_share_a_backend(case: &Case) -> Outcome {
    on_two_threads(|| {
        count_repeatedly(
            &case.backend,
            &case.options(),
            case.blocks(),
            case.lanes(),
            case.sized(200, 1000),
        )
    })
}

fn two_streams_share_a_device(case: &Case) -> Outcome {
    // Each wants all that the device can hold, so neither may insist on it.
    let (options, blocks) = match case.way {
        Some(Way::Persistent) => (Options::default(), case.limits().max_present),
        _ => (case.options(), 2 * case.limits().max_present),
    };
    let lanes = case.limits().max_lanes.min(256);
    on_two_threads(|| {
        let backend = case.kind.open()?;
        count_repeatedly(&backend, &options, blocks, lanes, 20)?;
        let outcome = stress::run(&backend, &options.clone().window(50), case.phases(2000))?;
        assert_eq!(outcome.stale_reads, 0);
        Ok(())
    })
}

/// The last block counts to `parameter`, one atomic at a time.
struct LongLoop;

#[cube]
impl Stateless for LongLoop {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.block + 1 == at.blocks && G::lane() == 0 {
            for _ in 0..args.parameter {
                args.counters[0].fetch_add(1u32);
            }
        }
    }
}

fn a_long_loop_is_right_or_an_error(case: &Case) -> Outcome {
    let shape = Shape::new(3, case.lanes(), 1);
    let mut job = TestJob::<LongLoop>::new(&case.backend, shape, 1, 100_000)?;
    let mut runner = Runner::new(&case.backend, &case.options())?;
    runner.enqueue(&job)?;
    match case.limits().loop_turns {
        None => assert_eq!(job.counters.download()?[0], 100_000),
        Some(_) => assert_eq!(job.counters.download(), Err(Error::LoopsCut)),
    }

    job.parameter = 1000;
    job.counters.upload(&[0; 4])?;
    runner.enqueue(&job)?;
    assert_eq!(job.counters.download()?[0], 1000);
    Ok(())
}
