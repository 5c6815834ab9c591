//! All algorithms at once, from several threads.
//!
//! `GRIDSTEP_SOAK` sets for how many seconds. Start it in two processes to share the device with another.

use crate::harness::{Case, Outcome, tests};
use gridstep::align::{Matrix, Scoring};
use gridstep::graph::Graph;
use gridstep::ocean::{self, Ensemble, Lattice, Observation, Place};
use gridstep::{
    Backend, Queue, align, apsp, balance, fft, knapsack, mst, scan, sort, topk, tridiagonal,
};
use std::time::{Duration, Instant};

tests! {
    every_way: [],
    once: [all_algorithms_run_at_once: Slow],
}

pub(crate) type Checked = Result<bool, Box<dyn std::error::Error>>;

/// Each makes a problem of about `n` elements, whose answer is known.
pub(crate) const JOBS: [fn(&Queue, u32) -> Checked; 10] = [
    |queue, n| Ok(sort::sort(queue, &shuffled(n))?.into_iter().eq(0..n)),
    |queue, n| {
        Ok(topk::smallest(queue, &shuffled(n), 300)?
            .values
            .into_iter()
            .eq(0..300))
    },
    |queue, n| {
        Ok(scan::exclusive(queue, &vec![1u32; n as usize])?
            .into_iter()
            .eq(0..n))
    },
    |queue, n| {
        Ok(balance::split(queue, &vec![1.0; n as usize], 7)?.max_load == f64::from(n.div_ceil(7)))
    },
    |queue, n| {
        // Every item is worth its weight, and they can make any sum.
        let weights: Vec<_> = (0..24)
            .map(|nth| 1 << (nth % 12))
            .chain([u64::from(n) / 50; 60])
            .collect();
        let problem = knapsack::Problem::new(weights.clone(), weights, n.into())?;
        let options = knapsack::Options::default().presolve(false);
        Ok(knapsack::solve_with(queue, &problem, &options, None)?.value == u64::from(n))
    },
    |queue, n| {
        let (side, diag) = (vec![-1.0f32; n as usize], vec![4.0; n as usize]);
        let mut rhs = vec![2.0; n as usize];
        (rhs[0], rhs[n as usize - 1]) = (3.0, 3.0);
        Ok(tridiagonal::solve(queue, &side, &diag, &side, &rhs)?
            .x
            .iter()
            .all(|x| (x - 1.0).abs() < 1e-5))
    },
    |queue, n| {
        let forest = mst::solve(queue, &ring(n)?)?;
        let distances = apsp::solve(queue, &ring(150)?)?;
        Ok(forest.edges.into_iter().eq(0..n - 1) && distances.get(1, 0) == Some(150 * 149 / 2))
    },
    |queue, n| {
        let mut pulse = vec![0.0f32; n.next_power_of_two() as usize];
        pulse[0] = 2.0;
        Ok(fft::forward_real(queue, &pulse)?
            .iter()
            .all(|bin| (bin - 2.0).norm_sqr() < 1e-8))
    },
    |queue, n| {
        let letters: Vec<_> = shuffled(n)[..n as usize / 20]
            .iter()
            .map(|word| b"ACGT"[*word as usize / 7 % 4])
            .collect();
        let found = align::pair(
            queue,
            &letters,
            &letters,
            &Scoring::new(Matrix::uniform(1, -3)?, 5, 2)?,
        )?;
        Ok(found.score() == n as i32 / 20)
    },
    |queue, _| {
        let ensemble = Ensemble::new(
            Lattice::new(&[0.0, 1.0], &[0.0, 1.0])?,
            2,
            1,
            [[10.0f32; 4], [12.0; 4]].concat(),
        )?;
        let warm = Observation::new(Place::default(), 0, 14.0, 1.0);
        let values = ocean::analyse(queue, &ensemble, &[warm], 500.0, &ocean::Options::default())?
            .into_values();
        Ok((values[0] + values[4] - 26.0).abs() < 1e-3)
    },
];

fn shuffled(n: u32) -> Vec<u32> {
    (0..u64::from(n))
        .map(|nth| (nth * 1_000_003 % u64::from(n)) as u32)
        .collect()
}

fn ring(n: u32) -> Result<Graph<u32>, gridstep::Error> {
    Graph::from_edges(n as usize, (0..n).map(|from| (from, (from + 1) % n, from)))
}

fn all_algorithms_run_at_once(case: &Case) -> Outcome {
    let seconds = std::env::var("GRIDSTEP_SOAK").map_or(0, |seconds| seconds.parse().unwrap());
    let (start, size) = (Instant::now(), if case.is_gpu() { 100_000 } else { 3000 });
    let soak = |thread: usize| {
        // Two threads share a stream, and the others have their own.
        let queue = case.backend.queue();
        let queue = if thread < 2 {
            queue.clone()
        } else {
            queue.on_new_stream()
        };
        let goes_on =
            |turn: &usize| *turn < JOBS.len() || start.elapsed() < Duration::from_secs(seconds);
        let run = |turn: usize| {
            let (job, n) = (
                (turn + 3 * thread) % JOBS.len(),
                size + (turn / JOBS.len() % 50) as u32,
            );
            assert!(JOBS[job](&queue, n).unwrap(), "job {job} of {n}");
        };
        (0..).take_while(goes_on).map(run).count()
    };
    let jobs: usize = std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|thread| scope.spawn(move || soak(thread)));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    println!("{jobs} jobs were right");
    Ok(())
}
