//! The algorithms on integers. Between them they use waits for a neighbour, planes and local atomics.

use super::{Outcome, expect, words};
use crate::align::{self, Aligner, Keep, Matrix, Scoring};
use crate::sort::Rows;
use crate::{balance, knapsack, scan, sort, topk};
use gridstep_core::{Backend, Buffer, Options, Queue};

pub(super) fn knapsack(queue: &Queue, run: &Options) -> Outcome {
    pack(queue, run, knapsack::Method::Pipeline, 1)
}

pub(super) fn long_knapsack(queue: &Queue, run: &Options) -> Outcome {
    pack(queue, run, knapsack::Method::Sweep, 3_000_000_019)
}

pub(super) fn listed_knapsack(queue: &Queue, run: &Options) -> Outcome {
    pack(queue, run, knapsack::Method::Core, 1)
}

fn pack(queue: &Queue, run: &Options, method: knapsack::Method, scale: u64) -> Outcome {
    const CAPACITY: usize = 20_000;
    let item = |word: u32| {
        (
            u64::from(word % 700 + 1),
            u64::from(word >> 22) * scale + u64::from(word % 3),
        )
    };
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
        .method(method);
    let solution = knapsack::solve_with(queue, &problem, &options, None)?;
    expect(solution.value == row[CAPACITY], "the optimum is wrong")
}

pub(super) fn sort(queue: &Queue, run: &Options) -> Outcome {
    order(queue, run, words(30_000), sort::Method::Radix)
}

pub(super) fn long_sort(queue: &Queue, run: &Options) -> Outcome {
    let keys = Vec::from_iter(
        words(3000)
            .into_iter()
            .map(|word| i64::from(word as i32 >> 24) << 32 | i64::from(word)),
    );
    order(queue, run, keys, sort::Method::Bitonic)
}

fn order<K: sort::Element + Ord>(
    queue: &Queue,
    run: &Options,
    mut keys: Vec<K>,
    method: sort::Method,
) -> Outcome {
    let options = sort::Options::default().run(run.clone()).method(method);
    let sorted = sort::sort_rows(queue, &Rows::single(keys.len()), &keys, &options)?;
    keys.sort_unstable();
    expect(sorted.values == keys, "the keys are out of order")
}

pub(super) fn top_k(queue: &Queue, run: &Options) -> Outcome {
    let (keys, options) = (
        words(30_000),
        topk::Options::default().run(run.clone()).smallest(true),
    );
    let mut sorted = keys.clone();
    sorted.sort_unstable();
    [topk::Method::Air, topk::Method::GridSelect]
        .into_iter()
        .try_for_each(|method| {
            let best = topk::select_rows(
                queue,
                &Rows::single(keys.len()),
                &keys,
                40,
                &options.clone().method(method),
            )?;
            expect(best.values == sorted[..40], "the selection is wrong")
        })
}

pub(super) fn scan(queue: &Queue, run: &Options) -> Outcome {
    let values = Vec::from_iter(words(100_000).into_iter().map(|word| word >> 20));
    let (mut scanner, sums) = (
        scan::Scanner::new(queue, values.len(), run)?,
        queue.allocate(values.len())?,
    );
    scanner.enqueue_inclusive(&queue.upload(&values)?, &sums)?;
    let right = values.iter().scan(0, |sum, value| {
        *sum += value;
        Some(*sum)
    });
    expect(right.eq(sums.download()?), "a prefix sum is wrong")
}

pub(super) fn balance(queue: &Queue, run: &Options) -> Outcome {
    const PARTS: usize = 7;
    let costs = Vec::from_iter(words(500).into_iter().map(|word| f64::from(word >> 24)));
    let split = balance::split_with(
        queue,
        &costs,
        &[1.0; PARTS],
        &balance::Options::default().run(run.clone()),
    )?;
    let fits = |most: f64| {
        let add = |(parts, load), &cost| {
            if load + cost > most {
                (parts + 1, cost)
            } else {
                (parts, load + cost)
            }
        };
        costs.iter().fold((1, 0.0), add).0 <= PARTS
    };
    expect(
        fits(split.max_load) && !fits(split.max_load - 1.0),
        "the greatest load is not the least possible",
    )
}

pub(super) fn alignment(queue: &Queue, run: &Options) -> Outcome {
    const MATCH: i32 = 2;
    const MISMATCH: i32 = -3;
    const GAP: i32 = 4;
    let letters = Vec::from_iter(
        words(6000)
            .into_iter()
            .map(|word| b"ACGT"[(word >> 30) as usize]),
    );
    let targets = Vec::from_iter(letters.chunks(300));
    let queries = [
        [&letters[950..1000], &letters[1003..1090]].concat(),
        letters[4000..4070].to_vec(),
    ];
    let best = |query: &[u8], target: &[u8]| {
        let (mut row, mut best) = (vec![0; target.len() + 1], 0);
        for own in query {
            let mut corner = 0;
            for (column, other) in target.iter().enumerate() {
                let paired = corner + if own == other { MATCH } else { MISMATCH };
                corner = row[column + 1];
                row[column + 1] = paired.max(row[column].max(corner) - GAP).max(0);
                best = best.max(row[column + 1]);
            }
        }
        best
    };

    let scoring = Scoring::new(Matrix::uniform(MATCH, MISMATCH)?, GAP as u32, GAP as u32)?;
    let options = align::Options::default()
        .run(run.clone())
        .paths(true)
        .method(align::Method::Screen32);
    let mut aligner = Aligner::new(queue, &scoring, &options)?;
    let (held, streamed) = (aligner.upload(&queries)?, aligner.upload(&targets)?);
    let hits = aligner.hits(&held, &streamed, Keep::default().top(3), None)?;
    let right = queries.iter().flat_map(|query| {
        let mut scores = Vec::from_iter(targets.iter().map(|target| best(query, target)));
        scores.sort_unstable();
        scores.into_iter().rev().take(3)
    });
    expect(
        right.eq(hits.iter().map(|hit| hit.alignment.score())),
        "the best scores are wrong",
    )?;
    let runs = hits[0]
        .alignment
        .cigar()
        .map(|cigar| cigar.runs().iter().map(|run| run.1).sum());
    expect(runs == Some(140), "a path is wrong")
}
