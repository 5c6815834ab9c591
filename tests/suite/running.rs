//! What a caller can ask of a run, and what it is told.

use crate::harness::{Case, Outcome, skip_unless, tests};
use crate::programs::{Countdown, TestJob, census};
use gridstep::prelude::*;
use gridstep::{BackendKind, DeviceKind, Error};
use std::ops::ControlFlow;
use std::time::Duration;

tests! {
    every_way: [
        a_vote_that_the_coupling_ignores_is_an_error,
        progress_rises_and_a_run_can_be_cancelled,
        runs_collect_without_a_check,
    ],
    once: [
        a_minimum_that_cannot_be_met_is_an_error,
        bad_shapes_and_options_are_refused,
        auto_never_takes_an_emulated_gpu_over_the_cpu,
        a_process_may_end_without_waiting,
    ],
}

fn a_vote_that_the_coupling_ignores_is_an_error(case: &Case) -> Outcome {
    let shape = Shape::new(case.blocks(), case.lanes(), 50);
    let mut job = TestJob::<Countdown>::new(&case.backend, shape, 2, 0)?;
    for coupling in [Coupling::All, Coupling::Left { lead: 2 }, Coupling::Vote] {
        job.shape = shape.with_coupling(coupling);
        job.data.upload(&[5, 0])?;
        let outcome = case.backend.run(&job, &case.options());
        match coupling {
            Coupling::Vote => {
                assert_eq!((outcome?.phases, job.data.download()?), (5, vec![0, 5]))
            }
            _ => assert_eq!(outcome.and(job.data.download()), Err(Error::IgnoredVote)),
        }
    }
    Ok(())
}

fn progress_rises_and_a_run_can_be_cancelled(case: &Case) -> Outcome {
    let blocks = case.blocks();
    let job = census(&case.backend, blocks, case.lanes(), 10)?;
    let mut runner = Runner::new(&case.backend, &case.options().window(1))?;
    let mut seen = Vec::new();
    let outcome = runner.enqueue_watched(&job, &mut |progress| {
        seen.push((progress.done, progress.total));
        if progress.done < 3 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    assert_eq!(outcome, Err(Error::Cancelled));
    assert_eq!(seen, [(1, 20), (2, 20), (3, 20)]);
    assert_eq!(job.data.download(), Err(Error::Cancelled));

    runner.enqueue_watched(&job, &mut |_| ControlFlow::Continue(()))?;
    assert_eq!(job.data.download()?[0], (2 + 10) * blocks);
    Ok(())
}

fn runs_collect_without_a_check(case: &Case) -> Outcome {
    let blocks = case.blocks();
    let job = census(&case.backend, blocks, case.lanes(), 1)?;
    // More runners than a buffer keeps tickets for, each gone before its run is checked.
    for _ in 0..100 {
        Runner::new(&case.backend, &case.options())?.enqueue(&job)?;
    }
    let download = std::thread::scope(|scope| scope.spawn(|| job.data.download()).join().unwrap());
    assert_eq!(download?, vec![100 * blocks; blocks as usize]);
    Ok(())
}

fn a_minimum_that_cannot_be_met_is_an_error(case: &Case) -> Outcome {
    skip_unless(
        case.is_gpu() && case.backend.info().ways().len() > 1,
        "all invited blocks fit",
    )?;
    // They are all launched, but are too large to run at once.
    let (blocks, lanes) = (case.limits().max_present, case.limits().max_lanes);
    let job = census(&case.backend, blocks, lanes, 1)?;
    let options = Options::default().timeout(Duration::from_millis(50));
    let outcome = case.backend.run(&job, &options.clone().min_blocks(blocks));
    let Err(Error::TooFewBlocks { required, present }) = outcome else {
        panic!("{outcome:?}");
    };
    assert!(required == blocks && present < blocks);

    let report = case.backend.run(&job, &options.min_blocks(present))?;
    assert_eq!((report.way, report.present), (Way::Crowded, present));
    assert_eq!(job.data.download()?, vec![blocks; blocks as usize]);
    Ok(())
}

fn bad_shapes_and_options_are_refused(case: &Case) -> Outcome {
    let backend = &case.backend;
    let mut job = census(backend, 1, 1, 1)?;
    let refused = |outcome| matches!(outcome, Err(Error::OutOfRange { .. }));
    for timeout in [Duration::ZERO, Duration::MAX] {
        assert!(refused(
            backend.run(&job, &Options::default().timeout(timeout))
        ));
    }
    let outcome = backend.run(
        &job,
        &Options::default().way(Way::Crowded).barrier("sundial"),
    );
    match backend.info().ways().contains(&Way::Crowded) {
        true => assert!(matches!(outcome, Err(Error::Unsupported { .. }))),
        false => assert!(matches!(outcome, Err(Error::UnsafeWay { .. }))),
    }
    for (blocks, lanes) in [
        (0, 1),
        (u32::MAX, 1),
        (1, 0),
        (1, case.limits().max_lanes + 1),
    ] {
        job.shape = Shape::new(blocks, lanes, 1);
        assert!(refused(backend.run(&job, &Options::default())));
    }
    job.shape = Shape::new(1, 1, 0);
    assert_eq!(backend.run(&job, &Options::default())?.launches, 0);
    Ok(())
}

fn auto_never_takes_an_emulated_gpu_over_the_cpu(case: &Case) -> Outcome {
    skip_unless(
        BackendKind::Cpu.count().is_ok(),
        "the build has no CPU backend",
    )?;
    let auto = AnyBackend::auto()?.info().limits.kind;
    assert_ne!(auto, DeviceKind::Emulated);
    assert!(auto == DeviceKind::Gpu || !case.is_gpu());
    assert_eq!(
        AnyBackend::named(case.kind.name())?.info(),
        case.backend.info()
    );
    assert!(matches!(
        AnyBackend::named("abacus"),
        Err(Error::UnknownBackend { .. })
    ));
    Ok(())
}

/// The server's thread is then still at work, and NVIDIA's Vulkan driver does not survive being shut down under it.
fn a_process_may_end_without_waiting(case: &Case) -> Outcome {
    const CHILD: &str = "GRIDSTEP_TEST_EXIT";
    if std::env::var_os(CHILD).is_some() {
        let job = census(&case.backend, case.blocks(), case.lanes(), 1)?;
        Runner::new(&case.backend, &case.options())?.enqueue(&job)?;
        std::process::exit(7);
    }
    let name = format!(
        "{}::once::running::a_process_may_end_without_waiting",
        case.kind
    );
    let mut child = std::process::Command::new(std::env::current_exe()?);
    child.args(["--exact", &name]).env(CHILD, "1");
    for _ in 0..4 {
        assert_eq!(child.output()?.status.code(), Some(7));
    }
    Ok(())
}
