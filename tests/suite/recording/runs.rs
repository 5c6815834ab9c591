//! What a recording holds, what it refuses, and that each replay is checked.

use crate::harness::{Case, Outcome, tests};
use crate::programs::{Args, Countdown, TestJob, census};
use gridstep::prelude::*;
use gridstep::{Error, Result};
use std::ops::ControlFlow;

tests! {
    every_way: [
        a_recording_replays_as_a_first_launch,
        another_runners_jobs_are_replayed_and_checked,
        a_replay_votes_anew,
    ],
    once: [
        uploads_and_replays_are_recorded_in_their_order,
        what_no_replay_could_repeat_is_refused,
        another_threads_work_waits_and_is_not_recorded,
    ],
}

fn a_recording_replays_as_a_first_launch(case: &Case) -> Outcome {
    let blocks = case.blocks();
    let job = census(&case.backend, blocks, case.lanes(), 4)?;
    let mut runner = Runner::new(&case.backend, &case.options().window(3))?;
    let recording = runner.record(|runner| runner.enqueue(&job))?;
    for _ in 0..5 {
        runner.replay(&recording)?;
    }
    case.assert_ran_as_asked(runner.finish()?);
    assert_eq!(job.data.download()?, vec![6 * 4 * blocks; blocks as usize]);

    let mut other = Runner::new(&case.backend, &case.options())?;
    assert_eq!(other.replay(&recording), Err(Error::ForeignRecording));
    assert_eq!(
        other.record(|_| Err(Error::Cancelled)).err(),
        Some(Error::Cancelled)
    );
    other.enqueue(&job)?;
    assert_eq!(job.data.download()?[0], 7 * 4 * blocks);
    Ok(())
}

/// Counts its runs in the cell that the first one names.
struct Indirect;

#[cube]
impl Stateless for Indirect {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.block == 0 && at.phase == 1 && G::lane() == 0 {
            args.counters[args.data[0] as usize].fetch_add(1u32);
        }
    }
}

fn another_runners_jobs_are_replayed_and_checked(case: &Case) -> Outcome {
    let own = census(&case.backend, case.blocks(), case.lanes(), 1)?;
    let nested = TestJob::<Indirect>::new(&case.backend, own.shape, 1, 0)?;
    let mut runner = Runner::new(&case.backend, &case.options())?;
    let mut other = Runner::new(&case.backend, &case.options())?;
    let recording = runner.record(|runner| {
        runner.enqueue(&own)?;
        other.enqueue(&nested)
    })?;
    for replays in [0, 1, 3] {
        (0..replays).try_for_each(|_| runner.replay(&recording))?;
        nested.counters.check()?;
    }
    other.enqueue(&nested)?;
    assert_eq!(nested.counters.download()?, [6, 0, 0, 0]);
    case.assert_ran_as_asked(other.finish()?);
    case.assert_ran_as_asked(runner.finish()?);

    let stray = Error::IndexOutOfRange {
        buffer: "counters".into(),
        index: 9,
        len: 4,
    };
    let mut other = Some(other);
    for _ in 0..2 {
        nested.data.upload(&[9])?;
        runner.replay(&recording)?;
        assert_eq!(nested.counters.download(), Err(stray.clone()));
        assert_eq!(runner.finish(), Err(stray.clone()));
        // The second time, the job's own runner is gone.
        if let Some(mut other) = other.take() {
            assert_eq!(other.finish(), Err(stray.clone()));
        }
    }
    nested.data.upload(&[1])?;
    nested.counters.upload(&[0; 4])?;
    runner.replay(&recording)?;
    assert_eq!(nested.counters.download()?, [0, 1, 0, 0]);
    Ok(runner.finish().map(drop)?)
}

fn a_replay_votes_anew(case: &Case) -> Outcome {
    let shape = Shape::new(case.blocks(), case.lanes(), 100).with_coupling(Coupling::Vote);
    let job = TestJob::<Countdown>::new(&case.backend, shape, 2, 0)?;
    let mut runner = Runner::new(&case.backend, &case.options().window(1))?;
    job.data.upload(&[20, 0])?;
    let recording = runner.record(|runner| runner.enqueue(&job))?;
    assert_eq!(job.data.download()?, [0, 20]);
    for phases in [3, 70, 20] {
        job.data.upload(&[phases, 0])?;
        runner.replay(&recording)?;
        let report = runner.finish()?;
        assert_eq!((report.phases, report.ended_by_vote), (phases, true));
        assert_eq!(job.data.download()?, [0, phases]);
    }
    Ok(())
}

fn uploads_and_replays_are_recorded_in_their_order(case: &Case) -> Outcome {
    let job = census(&case.backend, 2, 1, 1)?;
    let mut runner = Runner::new(&case.backend, &case.options())?;
    let inner = runner.record(|runner| runner.enqueue(&job))?;
    let outer = runner.record(|runner| {
        runner.enqueue(&job)?;
        job.counters.upload(&[100; 4])?;
        runner.replay(&inner)?;
        runner.enqueue(&job)
    })?;
    drop(inner);
    for _ in 0..2 {
        assert_eq!(job.data.download()?, [104; 2]);
        job.data.upload(&[0; 2])?;
        runner.replay(&outer)?;
    }
    Ok(())
}

type Call<'a> = &'a dyn Fn(&mut Runner) -> Result<()>;

fn what_no_replay_could_repeat_is_refused(case: &Case) -> Outcome {
    let job = census(&case.backend, 2, 1, 1)?;
    let endless = TestJob::<Countdown>::new(&case.backend, Shape::new(2, 1, 1 << 20), 2, 0)?;
    let elsewhere = case.backend.queue().on_new_stream();
    let calls: [(&str, Call); 9] = [
        ("a download", &|_| job.data.download().map(drop)),
        ("the check", &|_| job.data.check()),
        ("a wait", &|runner| runner.finish().map(drop)),
        ("a watched run", &|runner| {
            runner.enqueue_watched(&job, &mut |_| ControlFlow::Continue(()))
        }),
        ("another stream", &|_| {
            Runner::new(&elsewhere, &Options::default())?.enqueue(&job)
        }),
        ("another recording", &|runner| {
            runner.record(|_| Ok(())).map(drop)
        }),
        ("131,072 launches", &|runner| runner.enqueue(&endless)),
        ("handle", &|_| {
            job.data.handle();
            Ok(())
        }),
        ("client", &|_| {
            case.backend.queue().client();
            Ok(())
        }),
    ];
    let mut runner = Runner::new(&case.backend, &case.options().window(1))?;
    for (name, call) in calls {
        // Work that ignores the refusal gets no recording either.
        let outcome = runner.record(|runner| {
            runner.enqueue(&job)?;
            _ = call(runner);
            Ok(())
        });
        assert!(
            matches!(outcome, Err(Error::Unrecordable { what }) if what.contains(name)),
            "{name}: {outcome:?}"
        );
    }
    runner.finish()?;
    assert_eq!(job.data.download()?, [2 * calls.len() as u32; 2]);
    Ok(())
}

fn another_threads_work_waits_and_is_not_recorded(case: &Case) -> Outcome {
    let (own, foreign) = (
        census(&case.backend, 2, 1, 1)?,
        census(&case.backend, 2, 1, 1)?,
    );
    let mut runner = Runner::new(&case.backend, &case.options())?;
    runner.enqueue(&own)?;
    runner.finish()?;
    let recording = std::thread::scope(|scope| {
        let mut thread = None;
        let recording = runner.record(|runner| {
            thread = Some(scope.spawn(|| case.backend.run(&foreign, &case.options())));
            std::thread::sleep(std::time::Duration::from_millis(20));
            runner.enqueue(&own)
        });
        thread.unwrap().join().unwrap().and(recording)
    })?;
    runner.replay(&recording)?;
    assert_eq!(
        (own.data.download()?, foreign.data.download()?),
        (vec![6; 2], vec![2; 2])
    );
    Ok(())
}
