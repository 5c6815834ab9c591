//! Inputs that have broken other solvers, and what each status means.

use super::system::{Kind, Number, System, forward_error, solve};
use super::{needs_f64, options, variants};
use crate::harness::{Case, Outcome, tests};
use gridstep::tridiagonal::{self, Batch, Matrix, Method, Plan, Reason, Solver, Status, View};
use gridstep::{Backend, Buffer, Extent};
use rand::prelude::*;

const NAN: f64 = f64::NAN;

tests! {
    every_way: [],
    once: [
        small_systems_have_their_known_answers: Slow,
        a_bad_system_spoils_no_neighbour: Slow,
        singular_systems_never_pass_as_solved: Slow,
        every_method_finds_the_condition_of_poisson: Slow,
        nearly_singular_systems_are_flagged_and_returned: Slow,
        scale_changes_nothing: Slow,
        the_one_line_call_solves_or_says_why_not,
        statuses_stay_on_the_device,
        underflow_may_be_accepted,
    ],
}

fn small_systems_have_their_known_answers(case: &Case) -> Outcome {
    needs_f64(case)?;
    let known: [([&[f64]; 4], &[f64]); 5] = [
        ([&[0., 1.], &[2., 3.], &[1., 0.], &[4., 7.]], &[1., 2.]),
        ([&[0.], &[4.], &[0.], &[2.]], &[0.5]),
        (
            [&[9., 1., 1.], &[4.; 3], &[1., 1., 9.], &[6., 12., 14.]],
            &[1., 2., 3.],
        ),
        (
            [&[NAN, 1., 1.], &[4.; 3], &[1., 1., NAN], &[6., 12., 14.]],
            &[1., 2., 3.],
        ),
        (
            [&[0., 1., 1.], &[0., 1., 2.], &[1., 1., 0.], &[2., 6., 8.]],
            &[1., 2., 3.],
        ),
    ];
    let check = |(x, outcome): &(Vec<f64>, tridiagonal::Outcome), right: &[f64]| {
        assert!(
            forward_error(x, right) < 1e-15,
            "{x:?} by {}",
            outcome.method
        );
        assert_eq!(outcome.status, Status::Solved);
    };
    for options in variants(case) {
        for (arrays, right) in known {
            check(
                &solve::<f64>(case, &[System::new(arrays)], &options)?[0],
                right,
            );
        }
    }

    let mut ring = System::new([&[1.; 4], &[4.; 4], &[1.; 4], &[10., 12., 18., 20.]]);
    ring.periodic = true;
    check(
        &solve::<f64>(case, &[ring], &options(case))?[0],
        &[1., 2., 3., 4.],
    );

    let transposed = Batch::single(2).transposed(true);
    let bands: [&[f64]; 3] = [&[0., 1.], &[2., 3.], &[4., 0.]];
    let gradient = tridiagonal::solve_batch(
        &case.backend,
        &transposed,
        bands,
        &[4., 10.],
        &options(case),
    )?;
    check(&(gradient.x, gradient.outcomes.systems[0]), &[1., 2.]);
    Ok(())
}

fn a_bad_system_spoils_no_neighbour(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(1);
    for len in [3, 41] {
        let good = [Kind::Dominant, Kind::Random, Kind::Weak].repeat(4);
        let good: Vec<_> = (good.iter())
            .map(|&kind| System::random::<f32>(&mut rng, kind, len))
            .collect();
        let mut mixed = good.clone();
        mixed[0].rows[1][3] = NAN;
        mixed[2].rows[2][0] = NAN;
        mixed[4].rows[1][1] = f64::INFINITY;
        mixed[6].rows[1] = [0.0; 4];
        mixed[8].rows.fill([1., 2., 1., 1.]);
        (mixed[8].rows[0][1], mixed[8].rows[len - 1][1]) = (1., 1.);
        mixed[9].rows.fill([0., 1e-20, 0., 1e30]);
        for options in variants(case) {
            let (alone, together) = (
                solve::<f32>(case, &good, &options)?,
                solve::<f32>(case, &mixed, &options)?,
            );
            for (number, (x, outcome)) in together.iter().enumerate() {
                match number {
                    8 => assert_ne!(outcome.status, Status::Solved),
                    0 | 2 | 4 | 6 | 9 => {
                        assert_eq!(
                            outcome.status,
                            Status::Failed,
                            "system {number}, {options:?}"
                        );
                        assert!(x.iter().all(|x| x.is_nan()));
                    }
                    _ => {
                        assert_eq!((x, outcome), (&alone[number].0, &alone[number].1));
                        good[number].assert_solved_by::<f32>(x, outcome);
                    }
                }
            }
        }
    }
    Ok(())
}

/// A matrix of small integers that is exactly singular, and a right-hand side within its range.
fn singular(rng: &mut StdRng, len: usize, form: usize) -> System {
    let peak = rng.random_range(0..len);
    // The null vector: flat, of random signs, or falling off by halves from a peak.
    let null: Vec<f64> = (0..len)
        .map(|row| match form {
            0 => 1.0,
            1 => [-1.0, 1.0][rng.random_range(0..2)],
            _ => 0.5f64.powi(row.abs_diff(peak).min(100) as i32),
        })
        .collect();
    let mut weights = (0..=len)
        .map(|_| f64::from(rng.random_range(1..8)))
        .collect::<Vec<_>>();
    (weights[0], weights[len]) = (0.0, 0.0);
    let rows = (0..len).map(|row| {
        let (lower, upper) = (weights[row], weights[row + 1]);
        let outer = lower * null[row.max(1) - 1] + upper * null[(row + 1).min(len - 1)];
        [lower, -outer / null[row], upper, 0.0]
    });
    let system = System {
        rows: rows.collect(),
        periodic: false,
    };
    system.solved_by(&(0..len).map(|row| (row % 5) as f64).collect::<Vec<_>>())
}

fn singular_systems_never_pass_as_solved(case: &Case) -> Outcome {
    fn check<T: Number>(case: &Case) -> Outcome {
        let mut rng = StdRng::seed_from_u64(2);
        for len in [3, 9, 61, 127, 5001] {
            let systems: Vec<_> = (0..60)
                .map(|number| singular(&mut rng, len, number % 3))
                .collect();
            for options in variants(case)
                .iter()
                .filter(|_| len < 128)
                .chain([&options(case), &options(case).method(Method::Segments)])
            {
                for (number, (_, outcome)) in
                    solve::<T>(case, &systems, options)?.iter().enumerate()
                {
                    assert_ne!(
                        outcome.status,
                        Status::Solved,
                        "system {number} of {len} rows, {outcome:?}"
                    );
                }
            }
        }
        Ok(())
    }
    check::<f32>(case)?;
    needs_f64(case)?;
    check::<f64>(case)
}

fn nearly_singular_systems_are_flagged_and_returned(case: &Case) -> Outcome {
    needs_f64(case)?;
    let close = |gap: f64| {
        System::new([
            &[0., 1., 0.],
            &[1., 1. + gap, 1.],
            &[1., 0., 0.],
            &[1., 2., 1.],
        ])
    };
    let lopsided = System::new([
        &[0., -1., 0.],
        &[1., 1. + f64::EPSILON, 1.],
        &[-1., 0., 0.],
        &[1.; 3],
    ]);
    let systems = [close(4.0 * f64::EPSILON), lopsided, close(1e-11)];
    for options in variants(case) {
        let solved = solve::<f64>(case, &systems, &options)?;
        let statuses: Vec<_> = solved.iter().map(|(_, outcome)| outcome.status).collect();
        assert_eq!(
            statuses,
            [
                Status::IllConditioned,
                Status::IllConditioned,
                Status::Solved
            ]
        );
        for (system, (x, outcome)) in systems.iter().zip(&solved) {
            system.assert_solved_by::<f64>(x, outcome);
        }
    }
    Ok(())
}

fn scale_changes_nothing(case: &Case) -> Outcome {
    fn check<T: Number>(case: &Case, exponent: i32) -> Outcome {
        let mut rng = StdRng::seed_from_u64(3);
        let right: Vec<f64> = (0..41).map(|row| f64::from(row % 7) + 1.0).collect();
        let mut systems = Vec::new();
        for kind in [Kind::Dominant, Kind::Random] {
            let plain = System::random::<T>(&mut rng, kind, right.len()).solved_by(&right);
            for signs in [[0, 0], [1, 1], [-1, -1], [1, -1]] {
                let mut system = plain.clone();
                for (number, row) in system.rows.iter_mut().enumerate() {
                    *row = row.map(|value| value * 2f64.powi(signs[number % 2] * exponent));
                }
                systems.push(system);
            }
        }
        for options in variants(case) {
            for (number, (x, outcome)) in solve::<T>(case, &systems, &options)?.iter().enumerate() {
                assert_eq!(outcome.status, Status::Solved, "system {number}");
                assert!(
                    forward_error(x, &right) < 1e3 * T::EPSILON,
                    "system {number}: {x:?}"
                );
            }
        }
        Ok(())
    }
    check::<f32>(case, 110)?;
    needs_f64(case)?;
    check::<f64>(case, 1000)
}

fn the_one_line_call_solves_or_says_why_not(case: &Case) -> Outcome {
    let solve = |diag: &[f32], rhs: &[f32]| {
        tridiagonal::solve(&case.backend, &[1.0; 3], diag, &[1.0; 3], rhs)
    };
    let x = solve(&[4.0; 3], &[6.0, 12.0, 14.0])?.x;
    assert!(
        x.iter()
            .zip([1.0, 2.0, 3.0])
            .all(|(x, right)| (x - right).abs() < 1e-6)
    );
    assert_eq!(solve(&[0.0; 3], &[1.0; 3]), Err(Reason::Unsolvable.into()));
    let error = solve(&[4.0; 2], &[1.0; 3]).unwrap_err();
    assert_eq!(error.to_string(), "diag has 2 elements, and needs 3");
    assert!(
        tridiagonal::solve::<f32>(&case.backend, &[], &[], &[], &[])?
            .x
            .is_empty()
    );
    Ok(())
}

/// Its condition grows as the square of its length, and a right-hand side of mixed signs does not show that.
fn every_method_finds_the_condition_of_poisson(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(10);
    let mut poisson = |len: usize| System {
        rows: Vec::from_iter(
            (0..len).map(|_| [-1.0, 2.0, -1.0, rng.random_range(-1.0..1.0f32).into()]),
        ),
        periodic: false,
    };
    let systems = [200, 4000, 30_000].map(&mut poisson);
    for &method in Method::ALL {
        // Without the fallback, every method takes weakly dominant rows itself.
        let options = options(case).method(method).fallback(false);
        for (system, right) in systems.iter().zip([
            Status::Solved,
            Status::IllConditioned,
            Status::IllConditioned,
        ]) {
            let len = system.rows.len();
            let plan = Plan::new::<f32>(&Batch::single(len), &case.limits(), &options);
            if len > 200 && plan.is_err() {
                continue;
            }
            let solved = solve::<f32>(case, std::slice::from_ref(system), &options)?;
            assert_eq!(solved[0].1.status, right, "{method}, {len} rows");
        }
    }
    Ok(())
}

fn statuses_stay_on_the_device(case: &Case) -> Outcome {
    let (backend, count) = (&case.backend, 5000);
    let batch = Batch::contiguous(Extent { count, len: 2 });
    let mut solver = Solver::<f32>::new(backend, &batch, &options(case))?;
    let (one, statuses) = (View::constant(backend, 1.0)?, backend.allocate(count)?);
    assert_eq!(
        solver.enqueue_statuses(&statuses),
        Err(Reason::NotStarted.into())
    );
    let (rhs, x) = (
        View::shared(&backend.upload(&[1.0, 2.0])?),
        View::packed(&backend.allocate(2 * count)?),
    );
    let worst = [Status::Solved, Status::IllConditioned, Status::Failed];
    for (last, code) in [(1.0, 2), (1.0 + 2.0 * f32::EPSILON, 1), (3.0, 0)] {
        let diag = [vec![2.0; 2 * count - 2], vec![1.0, last]].concat();
        let matrix = Matrix::new(
            one.clone(),
            View::packed(&backend.upload(&diag)?),
            one.clone(),
        );
        solver.enqueue(&matrix, &rhs, &x)?;
        solver.enqueue_statuses(&statuses)?;
        assert_eq!(solver.worst_status()?, worst[code as usize]);
        assert!(statuses.download()? == [vec![0; count - 1], vec![code]].concat());
    }
    Ok(())
}

fn underflow_may_be_accepted(case: &Case) -> Outcome {
    let solved = |diag: f32, rhs: f32, accepts: bool| {
        let options = options(case).accept_underflow(accepts);
        let bands = [&[0.0][..], &[diag], &[0.0]];
        let solution =
            tridiagonal::solve_batch(&case.backend, &Batch::single(2), bands, &[rhs; 2], &options);
        solution.map(|own| (own.outcomes.systems[0].status, own.x[0]))
    };
    assert_eq!(solved(1e30, 1e-30, false)?.0, Status::Failed);
    assert_eq!(solved(1e30, 1e-30, true)?, (Status::Solved, 0.0));
    assert_eq!(solved(0.0, 1e-30, true)?.0, Status::Failed);
    assert_eq!(
        solved(1e-20, 1e-44, true)?.0,
        solved(1e-20, 1e-44, false)?.0
    );
    Ok(())
}
