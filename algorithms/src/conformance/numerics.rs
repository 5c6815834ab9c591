//! The algorithms on floats.

use super::{Outcome, expect, words};
use crate::fft::{self, Complex, Transform};
use crate::ocean::{self, Ensemble, Lattice, Observation, Place};
use crate::tridiagonal::{self, Bands, Batch, Entry};
use gridstep_blocks::Extent;
use gridstep_core::element::Real;
use gridstep_core::{Options, Queue};
use std::f64::consts::TAU;

/// The error that is allowed in results of about one.
fn tolerance<F>() -> f64 {
    if size_of::<F>() == size_of::<f64>() {
        1e-12
    } else {
        1e-4
    }
}

/// A system's solution, and its right-hand side for a matrix with this stencil in every row.
fn system(rows: usize, stencil: &[f64]) -> [Vec<f64>; 2] {
    let x = Vec::from_iter(
        words(rows as u32)
            .into_iter()
            .map(|word| f64::from(word >> 28) / 16.0),
    );
    let term = |row: usize, (nth, factor): (usize, &f64)| {
        Some(x.get((row + nth).checked_sub(stencil.len() / 2)?)? * factor)
    };
    let rhs = (0..rows)
        .map(|row| {
            stencil
                .iter()
                .enumerate()
                .filter_map(|own| term(row, own))
                .sum()
        })
        .collect();
    [x, rhs]
}

fn solves<F: Real>(found: &[F], right: &[f64]) -> Outcome {
    let is_near = |(found, right): (&F, &f64)| (found.widened() - right).abs() < tolerance::<F>();
    expect(
        found.iter().zip(right.iter().cycle()).all(is_near),
        "the solution is wrong",
    )
}

fn solve_three_bands<F: Real + Entry>(
    queue: &Queue,
    run: &Options,
    batch: Batch,
    rows: usize,
) -> Outcome {
    let stencil = [-1.0, 4.0, -2.0];
    let [x, rhs] = system(rows, &stencil);
    let rhs = Vec::from_iter(
        rhs.iter()
            .cycle()
            .take(batch.elements())
            .map(|&own| F::nearest(own)),
    );
    let [lower, diag, upper] = stencil.map(|own| [F::nearest(own)]);
    let options = tridiagonal::Options::default().run(run.clone());
    let solution =
        tridiagonal::solve_batch(queue, &batch, [&lower, &diag, &upper], &rhs, &options)?;
    solves(&solution.x, &x)
}

pub(super) fn tridiagonal<F: Real + Entry>(queue: &Queue, run: &Options) -> Outcome {
    solve_three_bands::<F>(queue, run, Batch::single(50_000), 50_000)
}

pub(super) fn tridiagonal_batch(queue: &Queue, run: &Options) -> Outcome {
    solve_three_bands::<f32>(
        queue,
        run,
        Batch::contiguous(Extent {
            count: 300,
            len: 50,
        }),
        50,
    )
}

pub(super) fn banded(queue: &Queue, _: &Options) -> Outcome {
    let stencil = [1.0, -3.0, 12.0, -4.0, 2.0];
    let [x, rhs] = system(100, &stencil);
    let rhs = Vec::from_iter(rhs.into_iter().map(|own| own as f32));
    let solution = tridiagonal::solve_banded(
        queue,
        Bands::PENTADIAGONAL,
        &stencil.map(|own| own as f32),
        &rhs,
    )?;
    solves(&solution.x, &x)
}

/// Some bins of a transform of several passes, against their definition.
pub(super) fn fft<F: Real>(queue: &Queue, run: &Options) -> Outcome {
    const POINTS: usize = 3 << 13;
    let part = |word: u32| f64::from(word >> 24) / 256.0 - 0.5;
    let signal = Vec::from_iter(
        words(2 * POINTS as u32)
            .chunks(2)
            .map(|own| Complex::new(part(own[0]), part(own[1]))),
    );
    let points = Vec::from_iter(
        signal
            .iter()
            .map(|own| Complex::new(F::nearest(own.re), F::nearest(own.im))),
    );
    let options = fft::Options::default().run(run.clone());
    let (bins, _) =
        Transform::forward(queue, &fft::Array::new(&[POINTS]), &options)?.run(&points)?;
    let is_right = |bin: usize| {
        let root = |at: usize| Complex::cis(-TAU * (at * bin % POINTS) as f64 / POINTS as f64);
        let right: Complex<f64> = signal
            .iter()
            .enumerate()
            .map(|(at, own)| own * root(at))
            .sum();
        let error = Complex::new(bins[bin].re.widened(), bins[bin].im.widened()) - right;
        error.norm() < tolerance::<F>() * (POINTS as f64).sqrt()
    };
    expect((0..POINTS).step_by(769).all(is_right), "a bin is wrong")
}

/// One observation at a point of the grid, against Kalman's formula.
pub(super) fn ocean(queue: &Queue, run: &Options) -> Outcome {
    const MEMBERS: usize = 12;
    let members = Vec::from_iter(
        words(MEMBERS as u32)
            .into_iter()
            .map(|word| 10.0 + f64::from(word >> 28) / 4.0),
    );
    let mean = members.iter().sum::<f64>() / MEMBERS as f64;
    let variance =
        members.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / (MEMBERS - 1) as f64;
    let values = members.iter().flat_map(|&own| [own as f32; 4]).collect();
    let ensemble = Ensemble::new(Lattice::new(&[0.0, 1.0], &[0.0, 1.0])?, MEMBERS, 1, values)?;
    let warm = Observation::new(Place { lon: 0.0, lat: 0.0 }, 0, mean + 1.0, 1.0);
    let analysis = ocean::analyse(
        queue,
        &ensemble,
        &[warm],
        500.0,
        &ocean::Options::default().run(run.clone()),
    )?;
    let found = analysis
        .values()
        .iter()
        .step_by(4)
        .map(|&own| f64::from(own))
        .sum::<f64>()
        / MEMBERS as f64;
    expect(
        (found - mean - variance / (variance + 1.0)).abs() < 1e-3,
        "the analysis's mean is wrong",
    )
}
