//! Pools of real devices, and their energy.

use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use gridstep::align::{Matrix, Scoring};
use gridstep::fft::Complex;
use gridstep::graph::Graph;
use gridstep::schedule::energy::{self, Meter};
use gridstep::schedule::{Bottleneck, Error, Job, JobError, Objective, Options, Pool};
use gridstep::{AnyBackend, Backend, BackendKind, DeviceKind, sort};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

tests! {
    every_way: [],
    once: [results_keep_their_order_and_failures_their_place, every_kind_of_job_runs: Slow, times_are_learnt, only_small_jobs_share_a_gpu, a_card_counts_once, energy_is_read],
}

/// The case's device, and the CPU if that is another.
fn pool(case: &Case) -> Pool {
    Pool::new(
        [case.backend.clone()]
            .into_iter()
            .chain(BackendKind::Cpu.open()),
    )
}

fn results_keep_their_order_and_failures_their_place(case: &Case) -> Outcome {
    let rows: Vec<Vec<u32>> = (0..60)
        .map(|row| (0..900).map(|at| (at * 7919 + row) % 1000).collect())
        .collect();
    for shares in [false, true] {
        let mut jobs: Vec<_> = rows.iter().map(|row| Job::sort(row)).collect();
        jobs[3] = Job::new("refusing", 1, |_| Err("no luck"));
        jobs[4] = Job::new("panicking", 1, |_| -> Result<_, Error> {
            std::panic::resume_unwind(Box::new("worse"))
        });
        jobs[5] = Job::sort(&rows[5]).only_on(|_| false);
        let done = pool(case).sharing(shares).run(jobs)?;
        let failures: Vec<_> = done
            .iter()
            .filter_map(|done| done.result.as_ref().err().map(JobError::to_string))
            .collect();
        assert_eq!(
            failures,
            [
                "no luck",
                "the job panicked: worse",
                "no device of the pool may run the job"
            ]
        );
        for (nth, (done, row)) in done
            .into_iter()
            .zip(&rows)
            .enumerate()
            .filter(|(nth, _)| !(3..6).contains(nth))
        {
            assert_eq!(done.result?, sort::sort(&case.backend, row)?, "{nth}");
        }
    }
    assert!(pool(case).run(Vec::<Job<()>>::new())?.is_empty());
    Ok(())
}

fn every_kind_of_job_runs(case: &Case) -> Outcome {
    let (graph, scoring) = (
        Graph::from_edges(3, [(0, 1, 5u32), (1, 2, 1), (0, 2, 9)])?,
        Scoring::new(Matrix::uniform(3, -9)?, 4, 1)?,
    );
    let points = [1.0f32, 2.0].map(Complex::from);
    let jobs = [
        Job::largest(&[1u32, 8, 3], 1).map(|ranked| f64::from(ranked.values[0])),
        Job::tridiagonal(&[0.0f32], &[2.0], &[0.0], &[3.0]).map(|solution| solution.x[0].into()),
        Job::fft(&points).map(|bins| bins[0].re.into()),
        Job::forest(&graph).map(|forest| forest.weight as f64),
        Job::distances(&graph).map(|distances| distances.get(0, 2).unwrap() as f64),
        Job::knapsack(&[3, 2, 2], &[5, 3, 4], 4).map(|solution| solution.value as f64),
        Job::align(b"AAC", b"AA", &scoring).map(|alignment| alignment.score().into()),
    ];
    let found = Pool::new([case.backend.clone()])
        .run(jobs)?
        .into_iter()
        .map(|done| done.result)
        .collect::<Result<Vec<_>, _>>()?;
    assert!(
        found
            .iter()
            .zip([8.0, 1.5, 3.0, 6.0, 6.0, 7.0, 6.0])
            .all(|(found, right)| (found - right).abs() < 1e-6),
        "{found:?}"
    );
    Ok(())
}

/// Each kind of job sleeps twenty times as long on one of the two devices, which no guess can know.
fn times_are_learnt(case: &Case) -> Outcome {
    let mut pool = pool(case);
    skip_unless(
        pool.devices().len() == 2,
        "it needs the CPU beside another device",
    )?;
    let job = |nth: usize| {
        Job::new(["even", "odd"][nth % 2], 1 << 16, move |queue| {
            let is_suited = (queue.info().limits.kind == DeviceKind::Cpu) == (nth % 2 == 1);
            std::thread::sleep(Duration::from_millis(if is_suited { 2 } else { 40 }));
            Ok::<_, Error>(is_suited)
        })
    };
    pool.run((0..100).map(job))?;
    let done = pool.run((0..100).map(job))?;
    assert!(
        done.iter()
            .filter(|done| matches!(done.result, Ok(true)))
            .count()
            >= 85
    );

    // Even twenty times as long, the first device draws less.
    let mut pool = pool
        .with_power(&[(0.0, 1.0), (0.0, 1000.0)])
        .planning(Options::default().objective(Objective::Energy));
    assert!(
        pool.run((0..6).map(job))?
            .iter()
            .all(|done| done.device == Some(0))
    );
    let refusal = pool
        .planning(Options::default().deadline(1e-3))
        .run((0..6).map(job));
    assert!(matches!(refusal, Err(Error::Deadline { .. })));
    Ok(())
}

fn only_small_jobs_share_a_gpu(case: &Case) -> Outcome {
    skip_unless(case.is_gpu(), "it needs a GPU")?;
    let running = AtomicUsize::new(0);
    for (work, millis, most) in [(1, 2, 2), (1 << 44, 50, 1)] {
        let job = |_| {
            Job::new("sleeping", work, |_| {
                let at_once = running.fetch_add(1, Ordering::SeqCst) + 1;
                std::thread::sleep(Duration::from_millis(millis));
                running.fetch_sub(1, Ordering::SeqCst);
                Ok::<_, Error>(at_once)
            })
            .bound_by(Bottleneck::Memory)
        };
        let done = Pool::new([case.backend.clone()]).run((0..20).map(job))?;
        assert_eq!(
            done.into_iter().flat_map(|done| done.result).max(),
            Some(most)
        );
    }
    Ok(())
}

fn a_card_counts_once(case: &Case) -> Outcome {
    assert_eq!(
        Pool::new([case.backend.clone(), case.kind.open()?])
            .devices()
            .len(),
        1
    );
    let (all, is_cuda) = (Pool::new(AnyBackend::all()), |name: &str| {
        name == BackendKind::Cuda.name()
    });
    let through_cuda: Vec<_> = all
        .devices()
        .filter(|device| is_cuda(device.backend))
        .map(|device| &device.name)
        .collect();
    assert!(
        all.devices()
            .all(|device| is_cuda(device.backend) || !through_cuda.contains(&&device.name))
    );
    Ok(())
}

fn energy_is_read(case: &Case) -> Outcome {
    let meter = match Meter::of(&case.backend) {
        Err(error @ energy::Error::Unavailable { .. }) => {
            return Err(Stop::Skip(error.to_string()));
        }
        meter => meter?,
    };
    let keys: Vec<u32> = (0..1 << 16).rev().collect();
    sort::sort(&case.backend, &keys)?;
    let found = meter.measure(Duration::ZERO, || {
        assert!(sort::sort(&case.backend, &keys).unwrap().is_sorted())
    })?;
    assert!(
        found.calls > 1 && (0.5..2000.0).contains(&found.draw.watts),
        "{found:?}"
    );
    Ok(())
}
