//! Algorithms that between them use waits for a neighbour, planes, local atomics and floats.

use super::{Outcome, expect, words};
use crate::sort::Rows;
use crate::{knapsack, sort, topk, tridiagonal};
use gridstep_core::{Options, Queue};

pub(super) fn knapsack(queue: &Queue, run: &Options) -> Outcome {
    const CAPACITY: usize = 20_000;
    let item = |word: u32| (u64::from(word % 700 + 1), u64::from(word >> 22));
    let (weights, profits): (Vec<_>, Vec<_>) = words(100).into_iter().map(item).unzip();
    let mut row = vec![0; CAPACITY + 1];
    for (&weight, profit) in weights.iter().zip(&profits) {
        for cell in (weight as usize..=CAPACITY).rev() {
            row[cell] = row[cell].max(row[cell - weight as usize] + profit);
        }
    }
    let problem = knapsack::Problem::new(weights, profits, CAPACITY as u64)?;
    let options = knapsack::Options::default()
        .run(run.clone())
        .presolve(false)
        .method(knapsack::Method::Pipeline);
    let solution = knapsack::solve_with(queue, &problem, &options, None)?;
    expect(solution.value == row[CAPACITY], "the optimum is wrong")
}

pub(super) fn sort(queue: &Queue, run: &Options) -> Outcome {
    let (mut keys, options) = (words(30_000), sort::Options::default().run(run.clone()));
    let sorted = sort::sort_rows(
        queue,
        &Rows::single(keys.len()),
        &keys,
        &options.method(sort::Method::Radix),
    )?;
    keys.sort_unstable();
    expect(sorted.values == keys, "the keys are out of order")
}

pub(super) fn top_k(queue: &Queue, run: &Options) -> Outcome {
    let (mut keys, options) = (words(30_000), topk::Options::default().run(run.clone()));
    let best = topk::select_rows(
        queue,
        &Rows::single(keys.len()),
        &keys,
        40,
        &options.smallest(true),
    )?;
    keys.sort_unstable();
    expect(best.values == keys[..40], "the selection is wrong")
}

pub(super) fn tridiagonal(queue: &Queue, run: &Options) -> Outcome {
    let mut rhs = vec![2.0f32; 5000];
    (rhs[0], rhs[4999]) = (3.0, 3.0);
    let (batch, options) = (
        tridiagonal::Batch::single(rhs.len()),
        tridiagonal::Options::default().run(run.clone()),
    );
    let solution =
        tridiagonal::solve_batch(queue, &batch, [&[-1.0], &[4.0], &[-1.0]], &rhs, &options)?;
    expect(
        solution.x.iter().all(|x| (x - 1.0).abs() < 1e-5),
        "the solution is wrong",
    )
}
