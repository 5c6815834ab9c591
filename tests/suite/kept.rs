//! What one-line calls keep. It is shared by the process, so these need the suite's single thread.

use crate::harness::{Case, Outcome, skip_unless, tests};
use crate::soak;
use gridstep::cubecl::MemoryScope;
use gridstep::fft::Complex;
use gridstep::graph::Graph;
use gridstep::tridiagonal::{Batch, Status};
use gridstep::{AnyBackend, Backend, Buffer, Error, Options, Result, kept};
use gridstep::{fft, mst, scan, sort, sssp, topk, tridiagonal};
use std::cell::Cell;

tests! {
    every_way: [],
    once: [
        a_second_call_allocates_nothing_and_sees_only_its_own_data: Slow,
        no_algorithm_allocates_in_its_second_call: Slow,
        memory_that_is_in_use_is_not_given_out_again,
        calls_that_differ_share_no_plan: Slow,
        the_oldest_plans_go_first,
        a_failed_or_a_huge_call_keeps_nothing,
        the_last_two_slow_plans_stay_even_if_huge,
        a_million_calls_take_no_more_memory: Full,
    ],
}

const LEN: u32 = 300;

/// Solves a problem that is scaled by a factor, and says whether the answer is right.
const CALLS: [fn(&AnyBackend, u32) -> Result<bool>; 8] = [
    |backend, by| Ok(sort::sort(backend, &falling(by))? == rising(by)),
    |backend, by| Ok(sort::argsort(backend, &falling(by))? == falling(1)),
    |backend, by| Ok(sort::sort_pairs(backend, &falling(1), &rising(by))?.1 == falling(by)),
    |backend, by| Ok(topk::smallest(backend, &falling(by), 3)?.values == rising(by)[..3]),
    |backend, by| Ok(scan::exclusive(backend, &[by; LEN as usize])? == rising(by)),
    |backend, by| {
        let bins = fft::forward_real(backend, &[by as f32; LEN as usize])?;
        Ok((bins[0].re - (by * LEN) as f32).abs() < 0.01)
    },
    |backend, by| {
        let (batch, options) = (Batch::single(LEN as usize), tridiagonal::Options::default());
        let bands: [&[f32]; 3] = [&[0.0], &[by as f32], &[0.0; LEN as usize]];
        let x = tridiagonal::solve_batch(backend, &batch, bands, &[6.0; LEN as usize], &options)?.x;
        Ok(x.iter().all(|x| (x * by as f32 - 6.0).abs() < 1e-5))
    },
    |backend, by| {
        let graph = Graph::from_edges(3, [(0, 1, 1), (1, 2, 5), (0, 2, 2 * by)])?;
        Ok(mst::solve(backend, &graph)?.edges == if by < 3 { [0, 2] } else { [0, 1] })
    },
];

fn rising(by: u32) -> Vec<u32> {
    (0..LEN).map(|nth| nth * by).collect()
}

fn falling(by: u32) -> Vec<u32> {
    rising(by).into_iter().rev().collect()
}

fn a_second_call_allocates_nothing_and_sees_only_its_own_data(case: &Case) -> Outcome {
    kept::release()?;
    for (nth, call) in CALLS.iter().enumerate() {
        let before = kept::bytes();
        assert!(call(&case.backend, 1)?, "call {nth}");
        let first = kept::bytes();
        assert!(
            call(&case.backend, 3)? && call(&case.backend, 2)?,
            "call {nth}"
        );
        assert!(first > before, "call {nth}");
        assert_eq!(kept::bytes(), first, "call {nth}");
    }
    kept::release()?;
    assert_eq!(kept::bytes(), 0);
    Ok(())
}

fn no_algorithm_allocates_in_its_second_call(case: &Case) -> Outcome {
    let queue = case.backend.queue();
    let graph = Graph::from_edges(3, [(0, 1, 1u32), (1, 2, 5)])?;
    let search = || sssp::solve(queue, &graph, &[0]).is_ok();
    let jobs = soak::JOBS.map(|job| move || job(queue, 5000).unwrap());
    let calls = (jobs.iter().map(|job| job as &dyn Fn() -> bool)).chain([&search as _]);
    for (nth, call) in calls.enumerate() {
        kept::release()?;
        assert!(call(), "call {nth}");
        let first = kept::bytes();
        // This empty plan is charged with all that the call allocates.
        let charged = kept::with(queue, &Options::default(), (), || Ok(()), |()| Ok(call()));
        assert!(charged? && first > 0, "call {nth}");
        assert_eq!(kept::bytes(), first, "call {nth}");
    }
    Ok(())
}

fn memory_that_is_in_use_is_not_given_out_again(case: &Case) -> Outcome {
    let backend = &case.backend;
    let upload = |value: u32| backend.upload(&[value; 64]);
    let call =
        |first: u32| kept::memory(backend, "test", || Ok([upload(first)?, upload(first + 1)?]));
    let (earlier, later) = (call(1)?, call(3)?);
    for (buffer, value) in earlier.iter().chain(&later).zip(1..) {
        assert_eq!(buffer.download()?, [value; 64]);
    }
    Ok(())
}

/// The process's resident memory, which includes what is pinned, and what CubeCL holds of the device's.
fn memory(case: &Case) -> [u64; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS:"));
    let kibibytes: u64 = line
        .unwrap()
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    let device = case
        .backend
        .queue()
        .client()
        .memory_report(MemoryScope::Device);
    [kibibytes << 10, device.usage().bytes_reserved]
}

fn a_million_calls_take_no_more_memory(case: &Case) -> Outcome {
    skip_unless(cfg!(target_os = "linux"), "it reads Linux's /proc")?;
    skip_unless(!case.is_emulated(), "the device is too slow")?;
    let soak = |calls: usize| {
        for nth in 0..calls {
            let by = 1 + (nth % 3) as u32;
            assert!(CALLS[nth % CALLS.len()](&case.backend, by)?, "call {nth}");
        }
        Result::Ok(memory(case))
    };
    let (before, after) = (soak(50_000)?, soak(1_000_000)?);
    // Less than two bytes a call.
    assert!(
        after[0] < before[0] + 2_000_000 && after[1] <= before[1],
        "{before:?} {after:?}"
    );
    Ok(())
}

fn calls_that_differ_share_no_plan(case: &Case) -> Outcome {
    let backend = &case.backend;
    assert_eq!(topk::smallest(backend, &rising(1), 3)?.values, [0, 1, 2]);
    assert_eq!(topk::smallest(backend, &rising(1), 2)?.values, [0, 1]);
    assert_eq!(topk::largest(backend, &rising(1), 2)?.values, [299, 298]);

    let ones = [Complex::new(1.0f32, 0.0); 4];
    assert_eq!(fft::forward(backend, &ones)?[0].re, 4.0);
    assert_eq!(fft::inverse(backend, &ones)?[0].re, 1.0);
    for len in [6, 7] {
        assert_eq!(fft::inverse_real(backend, &ones, len)?.len(), len);
    }
    for tap in [2.0f32, 5.0] {
        assert!((fft::convolve(backend, &[1.0, 1.0], &[tap, 0.0])?[0] - tap).abs() < 1e-5);
    }

    let (batch, options) = (Batch::single(LEN as usize), tridiagonal::Options::default());
    for (diag, status) in [(0.0f32, Status::Failed), (2.0, Status::Solved)] {
        let (bands, rhs): ([&[f32]; 3], _) = ([&[0.0], &[diag], &[0.0]], [1.0; LEN as usize]);
        let solution = tridiagonal::solve_batch(backend, &batch, bands, &rhs, &options)?;
        assert_eq!(solution.outcomes.systems[0].status, status);
    }
    Ok(())
}

/// Whether a call had to plan, and how it ended. Its plan is a buffer of so many bytes.
fn plans(
    backend: &impl Backend,
    key: usize,
    bytes: u64,
    outcome: Result<()>,
) -> (bool, Result<()>) {
    let has_planned = Cell::new(false);
    let plan = || {
        has_planned.set(true);
        backend.allocate::<u8>(bytes as usize)
    };
    let outcome = kept::with(backend, &Options::default(), key, plan, |_| outcome);
    (has_planned.get(), outcome)
}

fn the_oldest_plans_go_first(case: &Case) -> Outcome {
    kept::release()?;
    let is_new = |key| plans(&case.backend, key, 64, Ok(())).0;
    assert!((0..kept::MOST_PLANS).all(is_new));
    assert!(!is_new(0) && is_new(kept::MOST_PLANS));
    assert!(!is_new(0) && !is_new(2) && is_new(1));
    assert_eq!(kept::bytes(), 64 * kept::MOST_PLANS as u64);
    assert!(plans(&case.backend.queue().on_new_stream(), 0, 64, Ok(())).0);
    Ok(kept::release()?)
}

fn a_failed_or_a_huge_call_keeps_nothing(case: &Case) -> Outcome {
    kept::release()?;
    let (backend, failure) = (&case.backend, Err(Error::Cancelled));
    assert_eq!(plans(backend, 0, 64, Ok(())), (true, Ok(())));
    assert_eq!(plans(backend, 0, 64, failure.clone()), (false, failure));
    assert_eq!(plans(backend, 0, 64, Ok(())), (true, Ok(())));

    // What a call allocates is charged even if it is freed, so this needs little memory.
    let piece = 16 << 20;
    let allocate = |_: &mut ()| {
        (0..=kept::MOST_BYTES / piece)
            .try_for_each(|_| backend.allocate::<u8>(piece as usize).map(drop))
    };
    kept::with(backend, &Options::default(), (), || Ok(()), allocate)?;
    assert_eq!(kept::bytes(), 64);
    Ok(kept::release()?)
}

fn the_last_two_slow_plans_stay_even_if_huge(case: &Case) -> Outcome {
    let (backend, piece) = (&case.backend, 16 << 20);
    let pieces = kept::MOST_BYTES / piece + 1;
    let has_room = case.limits().memory_bytes / 8 >= 2 * pieces * piece;
    skip_unless(has_room, "the device has too little memory")?;
    kept::release()?;
    let is_new = |key: u32| {
        let has_planned = Cell::new(false);
        let plan = || {
            has_planned.set(true);
            kept::note_slow_plan();
            (0..pieces).try_for_each(|_| backend.allocate::<u8>(piece as usize).map(drop))
        };
        kept::with(backend, &Options::default(), key, plan, |()| Ok(())).map(|()| has_planned.get())
    };
    let planned = Result::<Vec<_>>::from_iter([0, 1, 0, 1, 2, 1, 0].map(is_new))?;
    assert_eq!(planned, [true, true, false, false, true, false, true]);
    Ok(kept::release()?)
}
