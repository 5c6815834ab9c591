//! The dense row.

use super::oracle::{assert_optimal, brute_force, plain_loop, random_problem};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::Error;
use gridstep::knapsack::{
    self, Decimal, Method, Options, Problem, Reason, Scaled, Solution, Solver,
};
use gridstep::{DeviceKind, verify};
use rand::prelude::*;
use std::ops::ControlFlow;

tests! {
    every_way: [
        cases_that_broke_other_solvers: Slow,
        small_problems_match_brute_force: Slow,
        capacities_around_every_tile: Slow,
        long_rows_take_several_passes,
        light_and_heavy_items_mix: Slow,
        profits_of_64_bits: Slow,
        a_table_over_the_budget_is_recomputed: Slow,
        many_problems_share_a_launch: Slow,
        a_solver_runs_again: Slow,
    ],
    once: [
        many_items_are_traced_in_several_phases: Slow,
        the_programs_pass_checking_mode: Full,
        bad_problems_are_refused,
        a_solve_reports_progress_and_can_be_cancelled,
        progress_rises_once_over_parts_and_problems,
        two_threads_solve_at_once,
    ],
}

const METHODS: [Method; 2] = [Method::Pipeline, Method::Sweep];

/// Without the presolve, which would leave the device little to do.
fn unforced(case: &Case) -> Options {
    Options::default().run(case.options()).presolve(false)
}

fn options(case: &Case) -> Options {
    unforced(case).method(Method::Pipeline)
}

#[track_caller]
fn check(case: &Case, problem: &Problem, options: &Options) -> Result<Solution, Error> {
    let solution = knapsack::solve_with(&case.backend, problem, options, None)?;
    assert_optimal(problem, &solution, plain_loop(problem));
    Ok(solution)
}

fn cases_that_broke_other_solvers(case: &Case) -> Outcome {
    for options in [options(case), unforced(case), unforced(case).presolve(true)] {
        let solve =
            |problem: &Problem| knapsack::solve_with(&case.backend, problem, &options, None);
        let pruned = solve(&Problem::new([3, 2, 2], [5, 3, 3], 4)?)?;
        assert_eq!((pruned.value, pruned.items), (6, vec![1, 2]));
        assert_eq!(solve(&Problem::new([2; 60], [2; 60], 61)?)?.value, 60);

        let (weight, capacity): (Decimal, Decimal) = ("1.5".parse()?, "2.9".parse()?);
        let decimals = Scaled::new(&[weight; 2], &[1.into(); 2], capacity)?;
        let solution = knapsack::solve_with(&case.backend, decimals.problem(), &options, None)?;
        assert_eq!(
            (decimals.value(&solution), decimals.weight(&solution)),
            (1.into(), weight)
        );

        if case.limits().int64 {
            assert_eq!(
                solve(&Problem::new([1; 2], [3_000_000_000; 2], 2)?)?.value,
                6_000_000_000
            );
        }
        assert_eq!(solve(&Problem::new([1, u64::MAX], [1, 1], 5)?)?.items, [0]);
        assert_eq!(
            solve(&Problem::new([1, 2], [1, 1], u64::MAX)?)?.items,
            [0, 1]
        );
    }
    Ok(())
}

fn small_problems_match_brute_force(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(7);
    for round in 0..120 {
        let top = [3, 30, 900][round % 3];
        let mut draw = || {
            (0..round % 13)
                .map(|_| random.random_range(0..=top))
                .collect::<Vec<u64>>()
        };
        let problem = Problem::new(draw(), draw(), random.random_range(0..=4 * top))?;
        let options = options(case)
            .method(METHODS[round % 2])
            .presolve(round % 5 == 0);
        let solution = knapsack::solve_with(&case.backend, &problem, &options, None)?;
        assert_optimal(&problem, &solution, brute_force(&problem));
    }
    Ok(())
}

fn capacities_around_every_tile(case: &Case) -> Outcome {
    for (seed, tile) in (0..).zip([1024, 2048, 4096, 8192, 16_384]) {
        for (capacity, count) in [(tile - 1, 63), (tile, 64), (tile + 1, 65)] {
            let problem = random_problem(seed, count, 1..=1000, capacity);
            for method in METHODS {
                check(case, &problem, &options(case).method(method))?;
            }
        }
    }
    // Weights up to a whole tile, and the capacity itself.
    for heaviest in [1024, 1025, 4096, 16_384, 16_385] {
        let problem = random_problem(heaviest, 40, heaviest - 3..=heaviest, 5 * heaviest - 9);
        check(case, &problem, &options(case))?;
    }
    check(
        case,
        &random_problem(1, 40, 69_990..=70_001, 70_000),
        &options(case),
    )?;
    Ok(())
}

fn long_rows_take_several_passes(case: &Case) -> Outcome {
    // Longer than the largest tile on every multiprocessor.
    let (capacity, heaviest) = if case.is_gpu() {
        (4_500_000, 8000)
    } else {
        (150_000, 400)
    };
    let problem = random_problem(2, 1500, 1..=heaviest, capacity);
    let optimum = plain_loop(&problem);
    for method in METHODS {
        let solution =
            knapsack::solve_with(&case.backend, &problem, &options(case).method(method), None)?;
        assert_optimal(&problem, &solution, optimum);
        case.assert_ran_as_asked(solution.report);
    }
    Ok(())
}

fn mixed_problem(seed: u64, scale: u64) -> Problem {
    let light = random_problem(seed, 150, 0..=700, 0);
    let heavy = random_problem(seed, 20 + seed as usize, 66_000..=150_000, 0);
    let profits = [light.profits(), heavy.profits()]
        .concat()
        .into_iter()
        .map(|profit| profit * scale);
    Problem::new(
        [light.weights(), heavy.weights()].concat(),
        profits.collect::<Vec<_>>(),
        300_000,
    )
    .unwrap()
}

fn light_and_heavy_items_mix(case: &Case) -> Outcome {
    // An even and an odd number of sweeps end in different rows.
    for seed in 0..2 {
        check(case, &mixed_problem(seed, 1), &options(case))?;
        check(case, &mixed_problem(seed, 1), &options(case).presolve(true))?;
    }
    Ok(())
}

fn profits_of_64_bits(case: &Case) -> Outcome {
    skip_unless(case.limits().int64, "the device has no 64-bit integers")?;
    check(case, &mixed_problem(0, 1 << 44), &options(case))?;
    // Values just below 2^31, whose sums beyond the capacity pass it.
    check(case, &mixed_problem(1, 6800), &options(case))?;
    Ok(())
}

fn a_table_over_the_budget_is_recomputed(case: &Case) -> Outcome {
    for problem in [
        random_problem(3, 700, 0..=300, 20_000),
        mixed_problem(60, 1),
    ] {
        let whole = check(case, &problem, &options(case))?;
        let options = options(case).table_budget(0);
        assert!(check(case, &problem, &options)?.report.launches > whole.report.launches);
        let refusal = Solver::new(&case.backend, &problem, &options).unwrap_err();
        assert!(matches!(refusal, gridstep::Error::OutOfMemory { .. }));
    }
    Ok(())
}

fn many_problems_share_a_launch(case: &Case) -> Outcome {
    assert_eq!(
        knapsack::solve_many(&case.backend, &[] as &[Problem], &unforced(case), None)?,
        []
    );
    let mut problems: Vec<_> = (0..300)
        .map(|seed| random_problem(seed, 1 + seed as usize % 40, 0..=200, 200 + seed * 6))
        .collect();
    let capacities = [2047, 2048, 8191, 8192, 32_767, 32_768, 131_071, 131_072];
    problems.extend(
        capacities.map(|capacity| random_problem(capacity, 30, 1..=capacity / 8, capacity)),
    );
    problems.push(Problem::new([], [], 5)?);
    if case.limits().int64 {
        problems.push(Problem::new([4, 5, 6], [1 << 40, 1 << 41, 1 << 39], 10)?);
    }
    let bad = 150;
    problems[bad] = Problem::new([1, 1], [u64::MAX, 1], 2)?;

    let outcomes = knapsack::solve_many(&case.backend, &problems, &unforced(case), None)?;
    assert_eq!(outcomes.len(), problems.len());
    for (index, (problem, outcome)) in problems.iter().zip(&outcomes).enumerate() {
        match outcome {
            Ok(solution) => assert_optimal(problem, solution, plain_loop(problem)),
            Err(error) => assert_eq!((index, error), (bad, &Error::from(Reason::ProfitOverflow))),
        }
    }
    let report = outcomes[0].clone()?.report;
    assert!(outcomes[bad].is_err() && report.launches == 1 && report.planned > 1);
    Ok(())
}

fn a_solver_runs_again(case: &Case) -> Outcome {
    let problem = mixed_problem(1, 1);
    let mut solver = Solver::new(&case.backend, &problem, &options(case))?;
    let first = solver.solution()?;
    assert_optimal(&problem, &first, plain_loop(&problem));
    let mut runner = gridstep::Runner::new(&case.backend, &case.options())?;
    let recording = runner.record(|_| solver.enqueue())?;
    solver.solution()?;
    // These start from the rows, tables and cursor that the last run left.
    solver.enqueue()?;
    runner.replay(&recording)?;
    let again = solver.solution()?;
    assert_eq!(
        (&again.items, again.report.launches),
        (&first.items, 2 * first.report.launches)
    );
    runner.replay(&recording)?;
    assert_eq!(solver.solution()?.report.launches, first.report.launches);
    Ok(())
}

fn many_items_are_traced_in_several_phases(case: &Case) -> Outcome {
    for (count, method) in [
        (70_000, Method::Pipeline),
        (2049, Method::Pipeline),
        (2049, Method::Sweep),
    ] {
        check(
            case,
            &random_problem(4, count, 0..=2, 900),
            &options(case).method(method),
        )?;
    }
    Ok(())
}

fn the_programs_pass_checking_mode(case: &Case) -> Outcome {
    skip_unless(
        case.limits().kind == DeviceKind::Cpu,
        "the programs are the same on every device",
    )?;
    for problem in [random_problem(5, 300, 1..=60, 4000), mixed_problem(0, 1)] {
        verify(|run| {
            let options = options(case).run(run.clone());
            Ok(check(case, &problem, &options).unwrap().items)
        })?;
    }
    Ok(())
}

fn bad_problems_are_refused(case: &Case) -> Outcome {
    let (weights, profits) = (2, 1);
    assert_eq!(
        knapsack::solve(&case.backend, &[1, 2], &[1], 5),
        Err(Reason::UnequalLengths { weights, profits }.into())
    );

    let huge = random_problem(6, 20, 1 << 40..=1 << 41, 1 << 43);
    let refusal = knapsack::solve_with(&case.backend, &huge, &options(case), None).unwrap_err();
    assert!(refusal.to_string().contains("needs 70.4 TB"), "{refusal}");
    assert_eq!(
        knapsack::solve(&case.backend, &[3, 2, 2], &[5, 3, 3], 4)?.value,
        6
    );
    Ok(())
}

fn a_solve_reports_progress_and_can_be_cancelled(case: &Case) -> Outcome {
    let problem = mixed_problem(0, 1);
    let options = options(case).run(gridstep::Options::default().window(4));
    let mut seen = Vec::new();
    let mut note = |progress: gridstep::Progress| {
        seen.push(progress.fraction());
        ControlFlow::Continue(())
    };
    knapsack::solve_with(&case.backend, &problem, &options, Some(&mut note))?;
    assert!(
        seen.len() > 3 && seen.is_sorted() && seen.last() == Some(&1.0),
        "{seen:?}"
    );

    let cancelled = knapsack::solve_with(
        &case.backend,
        &problem,
        &options,
        Some(&mut |_| ControlFlow::Break(())),
    );
    assert_eq!(cancelled, Err(gridstep::Error::Cancelled));
    check(case, &problem, &options)?;
    Ok(())
}

fn progress_rises_once_over_parts_and_problems(case: &Case) -> Outcome {
    let small = random_problem(1, 30, 1..=200, 900);
    let problems = [small.clone(), mixed_problem(60, 1), small];
    let (options, mut seen) = (options(case).table_budget(0), Vec::new());
    let mut note = |progress: gridstep::Progress| {
        seen.push((progress.done, progress.total));
        ControlFlow::Continue(())
    };
    gridstep::watch(&mut note, || {
        knapsack::solve_many(&case.backend, &problems, &options, None)
    })?;
    let total = seen[0].1;
    assert!(seen.is_sorted() && seen.iter().all(|own| own.1 == total));
    assert!(
        seen.len() > 6 && seen.last() == Some(&(total, total)),
        "{seen:?}"
    );
    Ok(())
}

fn two_threads_solve_at_once(case: &Case) -> Outcome {
    let solve = |first: u64| {
        (first..first + 10).try_for_each(|seed| {
            check(
                case,
                &random_problem(seed, 200, 1..=500, 20_000),
                &options(case),
            )
            .map(drop)
        })
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| solve(100));
        solve(0)?;
        Ok(other.join().unwrap()?)
    })
}
