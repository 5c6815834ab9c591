//! Buffers, limits and barriers.

use super::kernel::{Collectives, CountPhases, FillLocal, SkipBarrier};
use super::{Outcome, expect, words};
use crate::stress;
use gridstep_core::{Backend, Buffer, Coupling, Error, Options, Queue, Runner, Shape};
use std::time::Duration;

pub(super) fn buffers(queue: &Queue, _: &Options) -> Outcome {
    let mut bytes: Vec<_> = words(1001).into_iter().map(|word| word as u8).collect();
    let buffer = queue.upload(&bytes)?;
    buffer.slice(5..8)?.upload(&[1, 2, 3])?;
    bytes[5..8].copy_from_slice(&[1, 2, 3]);
    expect(
        buffer.download()? == bytes,
        "a buffer does not hold what was written",
    )
}

/// A block with all lanes and all local memory, on a slice at the least alignment.
pub(super) fn limits(queue: &Queue, options: &Options) -> Outcome {
    let limits = queue.info().limits;
    let (lanes, start) = (limits.max_lanes, (limits.alignment as usize).div_ceil(4));
    let mut sums = queue
        .upload(&vec![0; start + lanes as usize])?
        .slice(start..)?;
    let len = limits.local_bytes / 4;
    let job = FillLocal {
        sums: &mut sums,
        len,
        shape: Shape::new(1, lanes, 1),
    };
    queue.run(&job, options)?;
    let sum = sums.download()?.into_iter().fold(0, u32::wrapping_add);
    expect(
        sum == (0..len as u32).fold(0, u32::wrapping_add),
        "local memory does not hold what was written",
    )
}

pub(super) fn fresh_reads(queue: &Queue, options: &Options) -> Outcome {
    let stale = stress::run(queue, options, 500)?.stale_reads;
    expect(
        stale == 0,
        &format!("{stale} reads missed a write from before the barrier"),
    )
}

pub(super) fn bounded_wait(queue: &Queue, options: &Options) -> Outcome {
    let shape = whole_device(queue, 1);
    let mut runner = Runner::new(
        queue,
        &options
            .clone()
            .allow_one_block()
            .timeout(Duration::from_millis(300)),
    )?;
    runner.enqueue_kernel(&SkipBarrier { shape })?;
    match runner.finish() {
        Err(Error::Stalled { .. }) => Ok(()),
        outcome => expect(
            outcome?.present == 1,
            "the barrier let blocks pass while one was missing",
        ),
    }
}

pub(super) fn votes(queue: &Queue, options: &Options) -> Outcome {
    let mut count = queue.upload(&[0])?;
    let job = CountPhases {
        count: &mut count,
        phases: 37,
        shape: whole_device(queue, 1000).with_coupling(Coupling::Vote),
    };
    let report = queue.run(&job, options)?;
    expect(
        report.ended_by_vote && count.download()? == [37],
        "the run did not end with the votes",
    )
}

pub(super) fn collectives(queue: &Queue, options: &Options) -> Outcome {
    let shape = whole_device(queue, 1);
    let found = &mut queue.upload(&vec![0; (shape.blocks * shape.lanes) as usize])?;
    let mut runner = Runner::new(queue, &options.clone().allow_one_block())?;
    runner.enqueue_kernel(&Collectives { found, shape })?;
    let size = runner.finish()?.present * shape.lanes;
    let found = found.slice(..size as usize)?.download()?;
    expect(
        found.into_iter().eq(size..2 * size),
        "a sum over the grid is wrong",
    )
}

fn whole_device(queue: &Queue, phases: u32) -> Shape {
    let limits = &queue.info().limits;
    Shape::new(limits.multiprocessors, limits.max_lanes.min(64), phases)
}
