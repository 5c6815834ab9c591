//! Kernels that call `grid.sync()`.

use crate::harness::{Case, Outcome, skip_unless, tests};
use crate::programs::{Args, TestJob};
use gridstep::Error;
use gridstep::prelude::*;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

tests! {
    every_way: [
        a_plain_read_after_a_sync_is_fresh,
        collectives_reach_every_lane,
        a_block_that_skips_a_sync_is_an_error,
    ],
    once: [a_kernel_that_leaves_early_is_an_error, one_block_in_place_of_many_must_be_allowed],
}

/// Runs a kernel with `words` of data for each lane, and returns those of the lanes that ran.
fn run<K: Kernel<Args = Args>>(
    case: &Case,
    options: &Options,
    words: u32,
) -> gridstep::Result<Vec<u32>> {
    let shape = Shape::new(case.blocks(), case.lanes(), 1);
    let job = TestJob::<K>::new(&case.backend, shape, words * shape.blocks * shape.lanes, 0)?;
    let mut runner = Runner::new(&case.backend, options)?;
    runner.enqueue_kernel(&job)?;
    let report = runner.finish()?;
    match case.waits() {
        true => case.assert_ran_as_asked(report),
        false => assert_eq!(report.present, 1),
    }
    job.data
        .slice(..(words * report.present * shape.lanes) as usize)?
        .download()
}

/// Every lane reads word 0, syncs twice and reads it again, while the last lane changes it.
/// On the other blocks' path nothing writes, which tempts a compiler to reuse the first value.
struct Reread;

#[cube]
impl Kernel for Reread {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        let mut seen = 0u32;
        if grid.block() + 1 < grid.blocks() {
            seen = args.data[0];
            grid.sync();
            grid.sync();
            seen = 1000 * (seen + 1) + args.data[0];
        } else {
            seen += args.data[0];
            grid.sync();
            if grid.position() + 1 == grid.size() {
                args.data[0] = 42u32;
            }
            grid.sync();
            seen = 1000 * (seen + 1) + args.data[0];
        }
        args.data[2 * grid.position() + 1] = seen;
    }
}

fn a_plain_read_after_a_sync_is_fresh(case: &Case) -> Outcome {
    let barriers = if case.waits() {
        case.backend.barriers()
    } else {
        vec!["none"]
    };
    for barrier in barriers {
        let data = run::<Reread>(case, &case.options().barrier(barrier), 2)?;
        assert!(
            data.chunks(2).all(|words| words[1] == 1042),
            "{barrier}: {data:?}"
        );
    }
    Ok(())
}

/// Applies each collective to the lanes' positions plus one, computed in `T`.
struct Collectives<T>(PhantomData<T>);

#[cube]
impl<T: Numeric> Kernel for Collectives<T> {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        let position = grid.position();
        let value = T::cast_from(position % 100 + 1);
        let out = 6 * position;
        args.data[out] = u32::cast_from(grid.sum::<T>(value));
        args.data[out + 1] = u32::cast_from(grid.min::<T>(value));
        args.data[out + 2] = u32::cast_from(grid.max::<T>(value));
        args.data[out + 3] = u32::cast_from(grid.prefix_sum::<T>(value));

        let is_last = position + 1 == grid.size();
        let mut rounds = 0u32;
        while grid.any(is_last && rounds < 5) {
            rounds += 1;
        }
        args.data[out + 4] = rounds;
        args.data[out + 5] =
            2 * u32::cast_from(grid.all(rounds == 5)) + u32::cast_from(grid.all(!is_last));
    }
}

fn collectives_reach_every_lane(case: &Case) -> Outcome {
    let options = case.options();
    let mut results = vec![
        run::<Collectives<i32>>(case, &options, 6)?,
        run::<Collectives<f32>>(case, &options, 6)?,
    ];
    if case.limits().int64 {
        results.push(run::<Collectives<u64>>(case, &options, 6)?);
    }
    if case.limits().int64 && case.limits().float64 {
        results.push(run::<Collectives<f64>>(case, &options, 6)?);
    }
    for data in results {
        let values: Vec<u32> = (0..data.len() as u32 / 6)
            .map(|position| position % 100 + 1)
            .collect();
        let (total, most) = (values.iter().sum(), values.len().min(100) as u32);
        let mut before = 0;
        for (words, value) in data.chunks(6).zip(&values) {
            assert_eq!(words, [total, 1, most, before, 5, 2]);
            before += value;
        }
    }
    Ok(())
}

/// Ten syncs, of which the last block skips the final `parameter`.
struct Truant;

#[cube]
impl Kernel for Truant {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        let skips = select(grid.block() + 1 == grid.blocks(), args.parameter, 0u32);
        for _ in 0..10 - skips {
            grid.sync();
        }
        args.data[0] = 1u32;
    }
}

fn a_block_that_skips_a_sync_is_an_error(case: &Case) -> Outcome {
    skip_unless(
        case.waits() && case.limits().max_present > 1,
        "no block waits for another",
    )?;
    let timeout = Duration::from_millis(if case.is_gpu() { 50 } else { 300 });
    for barrier in case.backend.barriers() {
        let options = case
            .options()
            .barrier(barrier)
            .timeout(timeout)
            .min_blocks(2);
        let mut runner = Runner::new(&case.backend, &options)?;
        let shape = Shape::new(case.blocks(), case.lanes(), 1);
        let mut job = TestJob::<Truant>::new(&case.backend, shape, 1, 3)?;
        let stalled = Error::Stalled { phase: 7, timeout };

        // The second launch follows a failure that the host has not seen yet.
        let start = Instant::now();
        runner.enqueue_kernel(&job)?;
        runner.enqueue_kernel(&job)?;
        assert_eq!(guarded(case, &job.data)?, [u32::MAX]);
        assert_eq!(job.data.download(), Err(stalled.clone()), "{barrier}");
        assert_eq!(runner.finish(), Err(stalled));
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "the wait was not bounded"
        );

        job.parameter = 0;
        runner.enqueue_kernel(&job)?;
        assert_eq!(guarded(case, &job.data)?, [1]);
        assert_eq!(job.data.download()?, [1]);
        runner.finish()?;
    }
    Ok(())
}

/// What a reader of the bare handle would see.
fn guarded(case: &Case, data: &DeviceBuffer<u32>) -> gridstep::Result<Vec<u32>> {
    data.poison_if_failed()?;
    let bytes = case.backend.queue().client().read_one(data.handle());
    Ok(u32::from_bytes(&bytes.unwrap()).to_vec())
}

struct Deserter;

#[cube]
impl Kernel for Deserter {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, _grid: &mut Group<G>) {
        args.data[0] = 1u32;
        if args.parameter == 0 {
            terminate!();
        }
    }
}

fn one_block_in_place_of_many_must_be_allowed(case: &Case) -> Outcome {
    let run = |blocks, options: &Options| {
        let job = TestJob::<Deserter>::new(&case.backend, Shape::new(blocks, 1, 1), 1, 1)?;
        case.backend
            .run_kernel(&job, options)
            .map(|report| report.present)
    };
    let relaunch = Options::default().way(Way::Relaunch);
    let refusal = run(2, &relaunch).unwrap_err();
    assert!(
        matches!(refusal, Error::OneBlock { blocks: 2, .. })
            && refusal.to_string().contains("allow_one_block")
    );
    assert_eq!(run(1, &relaunch), Ok(1));
    assert_eq!(run(2, &relaunch.allow_one_block()), Ok(1));
    let waits = case.backend.info().waiting == gridstep::Waiting::Preferred;
    assert_eq!(run(2, &Options::default()).is_ok(), waits);
    Ok(())
}

fn a_kernel_that_leaves_early_is_an_error(case: &Case) -> Outcome {
    let job = TestJob::<Deserter>::new(&case.backend, Shape::new(1, case.lanes(), 1), 1, 0)?;
    Runner::new(&case.backend, &case.options())?.enqueue_kernel(&job)?;
    let (finished, launched) = (0, 1);
    assert_eq!(
        job.data.download(),
        Err(Error::Incomplete { finished, launched })
    );
    Ok(())
}
