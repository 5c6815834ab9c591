//! Conjugate gradients and the heat equation, against plain solvers in `f64`.

#[path = "../../../examples/cg.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod cg;
#[path = "../../../examples/stencil.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod stencil;

use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::blocks::field::{Domain, FieldPlan};
use gridstep::prelude::*;
use gridstep::{Result, verify};
use nalgebra::{DMatrix, DVector};
use rand::prelude::*;
use stencil::{CUBE_RATE, HeatCube, HeatPlate, PLATE_RATE, PlainPlate};

tests! {
    every_way: [cg_matches_cholesky, heat_matches_a_plain_loop: Slow],
    once: [cg_in_doubles_matches_cholesky, they_pass_verify: Slow],
}

/// A Laplacian whose rows and columns are scaled, so that it needs its preconditioner. Returns `b` and `x` too.
fn system(side: usize) -> (cg::Rows, Vec<f64>, DVector<f64>) {
    let (mut rows, mut random, len) = (cg::poisson(side), StdRng::seed_from_u64(3), side * side);
    let (scales, mut dense) = (
        Vec::from_iter((0..len).map(|_| random.random_range(1..30) as f64)),
        DMatrix::zeros(len, len),
    );
    for (i, row) in rows.iter_mut().enumerate() {
        for (j, value) in row {
            *value *= scales[i] * scales[*j];
            dense[(i, *j)] = *value;
        }
    }
    let b = Vec::from_iter((0..len).map(|_| random.random_range(-9..9) as f64));
    let x = dense
        .cholesky()
        .unwrap()
        .solve(&DVector::from_vec(b.clone()));
    (rows, b, x)
}

fn check_cg<F: Real>(case: &Case, tolerance: f64) -> Outcome {
    let (rows, b, right) = system(12);
    let (x, iterations) = cg::solve::<F>(&case.backend, &case.options(), &rows, &b, tolerance)?;
    let error = (DVector::from_iterator(x.len(), x.into_iter().map(F::widened)) - &right).norm()
        / right.norm();
    assert!(
        error < 30.0 * tolerance && iterations < 70,
        "{error} after {iterations}"
    );
    let (x, iterations) = cg::solve::<F>(
        &case.backend,
        &case.options(),
        &rows,
        &[0.0; 144],
        tolerance,
    )?;
    assert!(iterations == 0 && x.into_iter().all(|x| x.widened() == 0.0));
    Ok(())
}

fn cg_matches_cholesky(case: &Case) -> Outcome {
    check_cg::<f32>(case, 1e-6)
}

fn cg_in_doubles_matches_cholesky(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    check_cg::<f64>(case, 1e-13)
}

const STEPS: u32 = 13;

fn start(len: usize) -> Vec<f32> {
    StdRng::seed_from_u64(4).random_iter().take(len).collect()
}

/// The plain plate, the plate on chip, and the cube.
fn heated(
    backend: &AnyBackend,
    options: &Options,
    [side, edge]: [usize; 2],
) -> Result<[Vec<f32>; 3]> {
    let plain = PlainPlate {
        plate: &mut DoubleBuffer::new(backend, &start(side * side))?,
        side,
        shape: Shape::covering(backend, side * side, STEPS),
    };
    backend.run(&plain, options)?;
    let (mut flat, mut solid) = (
        backend.upload(&start(side * side))?,
        backend.upload(&start(edge.pow(3)))?,
    );
    let plan = FieldPlan::new(backend, &Domain::new([side; 2]), STEPS)?;
    backend.run(
        &HeatPlate {
            plate: plan.over(&mut flat),
            shape: plan.shape(),
        },
        options,
    )?;
    let plan = FieldPlan::new(backend, &Domain::new([edge; 3]), STEPS)?;
    backend.run(
        &HeatCube {
            cube: plan.over(&mut solid),
            shape: plan.shape(),
        },
        options,
    )?;
    Ok([plain.plate.download()?, flat.download()?, solid.download()?])
}

#[track_caller]
fn check_heat(found: [Vec<f32>; 3], [side, edge]: [usize; 2]) {
    for (found, (side, dimensions, rate)) in found.iter().zip([
        (side, 2, PLATE_RATE),
        (side, 2, PLATE_RATE),
        (edge, 3, CUBE_RATE),
    ]) {
        let strides = || (0..dimensions).map(|axis| side.pow(axis));
        let next = |old: &[f64], cell: usize| match strides()
            .all(|stride| (1..side - 1).contains(&(cell / stride % side)))
        {
            true => {
                old[cell]
                    + f64::from(rate)
                        * strides()
                            .map(|by| old[cell - by] + old[cell + by] - 2.0 * old[cell])
                            .sum::<f64>()
            }
            false => old[cell],
        };
        let first = Vec::from_iter(start(side.pow(dimensions)).into_iter().map(f64::from));
        let right = (0..STEPS).fold(first, |old, _| {
            (0..old.len()).map(|cell| next(&old, cell)).collect()
        });
        let wrong = (0..right.len())
            .find(|&cell| !(..2e-6).contains(&(f64::from(found[cell]) - right[cell]).abs()));
        assert_eq!(wrong, None, "in {dimensions} dimensions");
    }
}

fn heat_matches_a_plain_loop(case: &Case) -> Outcome {
    let sides = if case.is_gpu() { [517, 50] } else { [131, 23] };
    check_heat(heated(&case.backend, &case.options(), sides)?, sides);
    Ok(())
}

fn they_pass_verify(case: &Case) -> Outcome {
    check_heat(
        verify(|options| heated(&case.backend, options, [20, 8]))?,
        [20, 8],
    );
    let (rows, b, right) = system(4);
    let (x, _) = verify(|options| cg::solve::<f32>(&case.backend, options, &rows, &b, 1e-6))?;
    assert!((DVector::from_vec(x).cast::<f64>() - &right).norm() < 1e-4 * right.norm());
    Ok(())
}
