//! Systems at the ends of the range of their numbers, and systems that are only badly scaled.

use super::system::{Kind, Number, System, in_turn, pick, scatter, solve};
use super::{needs_f64, options, variants};
use crate::harness::{Case, Outcome, tests};
use gridstep::tridiagonal::{self, Batch, Factors, Matrix, Method, Solver, Status, View};
use gridstep::{Backend, Buffer};
use rand::prelude::*;

tests! {
    every_way: [long_systems_with_scaled_columns, a_retry_follows_the_kernel_of_a_first_attempt: Slow],
    once: [
        an_underflow_never_passes_as_solved: Slow,
        an_overflow_never_passes_as_solved,
        scaled_rows_and_columns_are_solved: Slow,
        scaled_columns_in_place_transposed_and_factored: Slow,
    ],
}

fn diagonal(diag: f64, rhs: f64) -> System {
    System::new([&[0.0], &[diag], &[0.0], &[rhs]])
}

#[track_caller]
fn assert_near(x: &[f64], right: &[f64], tolerance: f64) {
    for (row, (x, right)) in x.iter().zip(right).enumerate() {
        assert!(
            (x / right - 1.0).abs() <= tolerance,
            "row {row}: {x:e} for {right:e}"
        );
    }
}

fn an_underflow_never_passes_as_solved(case: &Case) -> Outcome {
    let systems = [1e-30, 1e-13, 1.0, 0.0].map(|rhs| diagonal(1e30, rhs));
    for options in variants(case) {
        let solved = solve::<f32>(case, &systems, &options)?;
        let statuses = Vec::from_iter(solved.iter().map(|(_, outcome)| outcome.status));
        assert_eq!(statuses[0], Status::Failed);
        // Seven bits are left of the second, or none on a device that flushes them.
        assert_ne!(statuses[1], Status::Solved);
        assert_eq!(statuses[2..], [Status::Solved; 2]);
        assert_near(&solved[2].0, &[1e-30], 1e-6);
    }
    needs_f64(case)?;
    for options in [options(case), options(case).refine(3)] {
        let systems = [
            diagonal(4.0, 4e-310),
            diagonal(4.0, 4e-300),
            diagonal(1e200, 1e-200),
            diagonal(4.0, 4e-280),
        ];
        let solved = solve::<f64>(case, &systems, &options)?;
        if solved[0].1.status != Status::Failed {
            assert_near(&solved[0].0, &[1e-310], 1e-12);
            assert_eq!(solved[1].1.status, Status::Solved);
        }
        assert_near(&solved[1].0, &[1e-300], 1e-15);
        // A device that flushes subnormal numbers cannot vouch for all digits of the second.
        assert_ne!(solved[1].1.status, Status::Failed);
        assert_eq!(
            (solved[2].1.status, solved[3].1.status),
            (Status::Failed, Status::Solved)
        );
    }
    Ok(())
}

fn an_overflow_never_passes_as_solved(case: &Case) -> Outcome {
    // The last has sums that overflow, and an `x` that does not.
    let large = System::new([&[0., 1e38], &[3e38, 3e38], &[-1e38, 0.], &[2e38, 3e38]]);
    let systems = [diagonal(1e-30, 1e30), diagonal(1.0, 3e38), large];
    for options in variants(case) {
        let solve = |system: &System| solve::<f32>(case, std::slice::from_ref(system), &options);
        assert_eq!(solve(&systems[0])?[0].1.status, Status::Failed);
        for (system, right) in systems[1..].iter().zip([&[3e38][..], &[0.9, 0.7]]) {
            let (x, outcome) = &solve(system)?[0];
            assert_eq!(outcome.status, Status::Solved, "{right:?}");
            assert_near(x, right, 1e-6);
        }
    }
    Ok(())
}

/// A dominant system whose columns are scaled by up to 2 to the power `log`, and its solution.
fn with_scaled_columns<T: Number>(len: usize, log: i32, periodic: bool) -> (System, Vec<f64>) {
    let mut rng = StdRng::seed_from_u64(len as u64);
    let plain = Vec::from_iter((0..len).map(|row| (row % 3 + 2) as f64));
    let mut system = System::random::<T>(&mut rng, Kind::Dominant, len);
    system.periodic = periodic;
    let mut system = system.solved_by(&plain);
    let scales = Vec::from_iter((0..len).map(|_| 2f64.powi(rng.random_range(-log..=log))));
    for (row, entries) in system.rows.iter_mut().enumerate() {
        (0..3).for_each(|side| entries[side] *= scales[(row + len + side - 1) % len]);
    }
    (
        system,
        Vec::from_iter(plain.iter().zip(scales).map(|(x, scale)| x / scale)),
    )
}

fn check_columns<T: Number>(
    case: &Case,
    (len, log, periodic): (usize, i32, bool),
    options: &tridiagonal::Options,
) -> Outcome {
    let (scaled, right) = with_scaled_columns::<T>(len, log, periodic);
    let (plain, plain_right) = with_scaled_columns::<T>(len, 0, periodic);
    let solved = solve::<T>(case, &[plain.clone(), scaled, plain], options)?;
    for ((x, outcome), right) in solved.iter().zip([&plain_right, &right, &plain_right]) {
        assert_eq!(outcome.status, Status::Solved, "{len} rows, {options:?}");
        // If scaled rows suffice for the status, the columns stay, and small unknowns lose some digits.
        let least = if log < 100 { 1e-8 } else { 0.0 };
        assert_near(x, right, (64.0 * T::EPSILON).max(least));
    }
    Ok(())
}

fn scaled_rows_and_columns_are_solved(case: &Case) -> Outcome {
    for options in variants(case) {
        check_columns::<f32>(case, (41, 27, false), &options)?;
    }
    check_columns::<f32>(case, (41, 27, true), &options(case))?;
    needs_f64(case)?;
    let pair = System::new([&[0., 1e100], &[4e100, 4e-100], &[1e-100, 0.], &[5., 5.]]);
    let rows = System::new([&[0.; 2], &[1., 1e-18], &[0.; 2], &[1.; 2]]);
    for options in variants(case).into_iter().chain([options(case).refine(3)]) {
        let solved = solve::<f64>(case, &[pair.clone(), rows.clone()], &options)?;
        for ((x, outcome), right) in solved.iter().zip([[1e-100, 1e100], [1.0, 1e18]]) {
            assert_eq!(outcome.status, Status::Solved, "{options:?}");
            assert_near(x, &right, 1e-15);
        }
        for log in [27, 400] {
            check_columns::<f64>(case, (41, log, false), &options)?;
        }
    }
    Ok(())
}

fn long_systems_with_scaled_columns(case: &Case) -> Outcome {
    let stable = options(case).method(Method::Stable);
    [false, true]
        .into_iter()
        .try_for_each(|periodic| check_columns::<f32>(case, (9001, 27, periodic), &stable))
}

/// So many rows have such a kernel.
fn a_retry_follows_the_kernel_of_a_first_attempt(case: &Case) -> Outcome {
    check_columns::<f32>(
        case,
        (180_001, 27, false),
        &options(case).method(Method::Stable),
    )
}

fn scaled_columns_in_place_transposed_and_factored(case: &Case) -> Outcome {
    let (backend, stable) = (&case.backend, options(case).method(Method::Stable));
    for len in [101, 9001, 530_001] {
        let (system, right) = with_scaled_columns::<f32>(len, 27, false);
        let places = in_turn(std::slice::from_ref(&system));
        for way in ["in place", "transposed", "factored"] {
            let batch = Batch::single(len).transposed(way == "transposed");
            let given = if way == "transposed" {
                system.transpose()
            } else {
                system.clone()
            };
            let buffers =
                scatter::<f32>(&[given], &places, len).map(|array| backend.upload(&array).unwrap());
            let [lower, diag, upper, rhs] = buffers.each_ref().map(View::packed);
            let matrix = Matrix::new(lower, diag, upper);
            let outcomes = if way == "factored" {
                let mut factors = Factors::new(backend, &batch, &matrix, &stable)?;
                factors.enqueue_in_place(&rhs)?;
                factors.outcomes()?
            } else {
                let mut solver = Solver::new(backend, &batch, &stable)?;
                solver.enqueue_in_place(&matrix, &rhs)?;
                solver.outcomes()?
            };
            assert!(outcomes.all_solved(), "{len} rows, {way}: {outcomes:?}");
            assert_near(
                &pick(&buffers[3].download()?, &places[0]),
                &right,
                64.0 * <f32 as Number>::EPSILON,
            );
        }
    }
    Ok(())
}
