//! The CPU's backend for small jobs. Its server is used by no other test, so it can be seen idle.

use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::{
    Backend, BackendKind, Buffer, CpuBackend, Rows, conformance, fft, sort, tridiagonal,
};
use std::fs;
use std::thread::sleep;
use std::time::Duration;

tests! {
    every_way: [],
    once: [
        it_conforms,
        a_small_problem_has_one_block_and_no_idle_launch,
        its_floats_have_the_bits_of_optimised_kernels,
        an_idle_server_is_suspended_until_its_next_call,
    ],
}

fn open(case: &Case) -> Result<CpuBackend, crate::harness::Stop> {
    skip_unless(case.kind == BackendKind::Cpu, "it is of the CPU")?;
    Ok(CpuBackend::open_for_small_jobs()?)
}

fn it_conforms(case: &Case) -> Outcome {
    let backend = open(case)?;
    assert_eq!(backend.info().limits.max_present, 1);
    for check in conformance::checks(&backend) {
        check.run()?;
    }
    Ok(())
}

fn its_floats_have_the_bits_of_optimised_kernels(case: &Case) -> Outcome {
    let (small, optimised) = (open(case)?, case.backend.queue().narrowed(1));
    let wave = |pace: f32| Vec::from_iter((0..300).map(|nth| (nth as f32 * pace).sin()));
    let [lower, diag, upper, rhs] = [0.7, 1.1, 1.9, 2.3].map(wave);
    let diag = Vec::from_iter(diag.iter().map(|own| own + 0.5));
    assert_eq!(
        tridiagonal::solve(&small, &lower, &diag, &upper, &rhs)?.x,
        tridiagonal::solve(&optimised, &lower, &diag, &upper, &rhs)?.x
    );
    assert_eq!(
        fft::forward_real(&small, &rhs)?,
        fft::forward_real(&optimised, &rhs)?
    );
    Ok(())
}

/// How often the server's thread has been taken off its core. CubeCL names it by its id.
fn switches() -> u64 {
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    let status = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok())
        .find(|status| status.contains("DSD-26368-0"));
    let count = |line: &str| {
        line.split_once("ctxt_switches:")?
            .1
            .trim()
            .parse::<u64>()
            .ok()
    };
    status.unwrap().lines().filter_map(count).sum()
}

fn stays_asleep() -> bool {
    let before = switches();
    sleep(Duration::from_millis(100));
    switches() == before
}

fn an_idle_server_is_suspended_until_its_next_call(case: &Case) -> Outcome {
    let backend = open(case)?;
    backend.upload(&[0u32])?.download()?;
    sleep(Duration::from_millis(50));
    let is_counted = cfg!(target_os = "linux") && switches() > 0;
    skip_unless(is_counted, "the system does not count a thread's switches")?;
    for keys in [[3u32, 1, 2], [2, 3, 1]] {
        assert!((0..100).any(|_| stays_asleep()));
        assert_eq!(sort::sort(&backend, &keys)?, [1, 2, 3]);
    }

    // gridstep would not see the calls of a client that it has handed out.
    let buffer = backend.upload(&[7u8; 4])?;
    assert!((0..100).any(|_| stays_asleep()));
    let client = backend.queue().client();
    sleep(Duration::from_millis(400));
    assert!((0..100).any(|_| !stays_asleep()));
    assert_eq!(client.read_one(buffer.handle())?[..], [7; 4]);
    Ok(())
}

fn a_small_problem_has_one_block_and_no_idle_launch(case: &Case) -> Outcome {
    skip_unless(case.kind == BackendKind::Cpu, "it is of the CPU")?;
    let (keys, options) = (Vec::from_iter((0..1000u32).rev()), sort::Options::default());
    let sorted = sort::sort_rows(&case.backend, &Rows::single(1000), &keys, &options)?;
    assert!(sorted.values.into_iter().eq(0..1000));
    assert_eq!(sorted.report.planned, 1);

    // Only the second matrix needs the stable method, and both have a solution of ones.
    for (diag, launches) in [(4.0f32, 1), (0.0, 2), (4.0, 1)] {
        let mut rhs = [diag + 2.0; 100];
        (rhs[0], rhs[99]) = (diag + 1.0, diag + 1.0);
        let found = tridiagonal::solve(&case.backend, &[1.0], &[diag], &[1.0], &rhs)?;
        assert!(found.x.iter().all(|x| (x - 1.0).abs() < 1e-4));
        assert_eq!(found.outcomes.report.launches, launches);
    }
    Ok(())
}
