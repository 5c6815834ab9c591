//! What the plan does with default options, and when time or memory runs out.

use super::oracle::{assert_feasible, assert_optimal, plain_loop, random_problem};
use crate::harness::{Case, Outcome, tests};
use gridstep::knapsack::{
    self, Decimal, Ending, Method, Options, Problem, Reason, Scaled, Solver, Status, UNLIMITED,
};
use gridstep::{Error, Progress};
use rand::prelude::*;
use std::ops::ControlFlow;
use std::time::Duration;

tests! {
    every_way: [],
    once: [
        the_families_match_a_plain_loop: Slow,
        large_files_fill_a_disk: Slow,
        budgets_in_cents_agree_in_two_orders: Slow,
        printed_floats_fit_exactly: Slow,
        a_list_that_is_denser_than_the_row_gives_way: Slow,
        a_time_limit_gives_the_best_solution_and_a_bound: Slow,
        without_a_time_limit_the_answer_is_optimal_or_an_error: Slow,
        a_search_shows_its_gap_and_can_be_cancelled: Slow,
        bad_quantities_and_options_are_refused,
    ],
}

fn options(case: &Case) -> Options {
    Options::default().run(case.options())
}

/// Huge weights that are nearly their profits, so that no solution meets the bound and few states are dominated.
fn endless_problem() -> Problem {
    let items = random_problem(1, 120, 1 << 55..=1 << 56, 0);
    Problem::new(
        items.weights(),
        items.profits(),
        items.weights().iter().sum::<u64>() / 2,
    )
    .unwrap()
}

fn the_families_match_a_plain_loop(case: &Case) -> Outcome {
    /// A weight and a profit from two random numbers.
    type Family = fn(u64, u64) -> (u64, u64);
    let families: [Family; 7] = [
        |one, other| (one, other),
        |one, other| (one, (one + other / 5).saturating_sub(100)),
        |one, _| (one, one + 100),
        |one, _| (one + 100, one),
        |one, other| (one, one + 98 + other % 5),
        |one, _| (one, one.next_multiple_of(3)),
        |one, other| {
            (
                (1 + one % 10) * [38, 71][other as usize % 2],
                (1 + one % 10) * [50, 92][other as usize % 2],
            )
        },
    ];
    let mut random = StdRng::seed_from_u64(4);
    for round in 0..case.sized(140, 1400) {
        let count = random.random_range(5..120);
        let items = (0..count).map(|_| {
            families[round % 7](random.random_range(1..=1000), random.random_range(1..=1000))
        });
        let (weights, profits): (Vec<u64>, Vec<u64>) = items.unzip();
        let capacity = random.random_range(0..weights.iter().sum());
        let problem = Problem::new(weights.clone(), profits.clone(), capacity)?;
        let optimum = plain_loop(&problem);
        assert_optimal(
            &problem,
            &knapsack::solve_with(&case.backend, &problem, &options(case), None)?,
            optimum,
        );

        // The same choices fit, with no common divisor and no row.
        let weights = Vec::from_iter(
            weights
                .iter()
                .map(|weight| (weight << 40) - random.random_range(0..1000)),
        );
        let problem = Problem::new(weights, profits, capacity << 40)?;
        assert_optimal(
            &problem,
            &knapsack::solve_with(&case.backend, &problem, &options(case), None)?,
            optimum,
        );
    }
    Ok(())
}

fn large_files_fill_a_disk(case: &Case) -> Outcome {
    for sizes in [1..=40_000_000_000, 39_000_000_000..=40_000_000_000] {
        let problem = Problem::subset_sum(
            random_problem(2, 300, sizes, 0).weights(),
            2_013_000_000_001,
        )?;
        let solution = knapsack::solve_with(&case.backend, &problem, &options(case), None)?;
        assert_optimal(&problem, &solution, problem.capacity());
    }
    Ok(())
}

fn budgets_in_cents_agree_in_two_orders(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(6);
    let costs = Vec::from_iter((0..200).map(|_| random.random_range(10_000_000..=500_000_000u64)));
    let benefits = Vec::from_iter(
        costs
            .iter()
            .map(|cost| cost / 1000 * random.random_range(1100..1200)),
    );
    let problem = Problem::new(costs, benefits, 25_000_000_000)?;
    let solve = |options: &Options| knapsack::solve_with(&case.backend, &problem, options, None);
    let other = solve(&options(case).presolve(false).method(Method::Core))?;
    assert_optimal(&problem, &solve(&options(case))?, other.value);
    assert_optimal(
        &problem,
        &solve(&options(case).method(Method::Heaviest))?,
        other.value,
    );
    Ok(())
}

fn printed_floats_fit_exactly(case: &Case) -> Outcome {
    let decimals = |floats: &[f64]| {
        floats
            .iter()
            .map(|&float| Decimal::try_from(float))
            .collect::<Result<Vec<_>, _>>()
    };
    let (weights, profits) = (
        decimals(&[0.1 + 0.2, 9999.7, 0.25, 0.7])?,
        decimals(&[4.0, 9.0, 1.0 / 3.0, 1.0])?,
    );
    let scaled = Scaled::new(&weights, &profits, 10_000.into())?;
    let solution = knapsack::solve_with(
        &case.backend,
        scaled.problem(),
        &options(case).presolve(false),
        None,
    )?;
    assert_eq!(solution.items, [1, 2]);
    assert_eq!(scaled.value(&solution).to_string(), "9.3333333333333333");
    assert_eq!(scaled.bound(&solution), scaled.value(&solution));
    Ok(())
}

fn a_list_that_is_denser_than_the_row_gives_way(case: &Case) -> Outcome {
    let halves = random_problem(3, 3000, 1..=1000, 0);
    let sizes = Vec::from_iter(halves.weights().iter().map(|half| 2 * half));
    let problem = Problem::subset_sum(&sizes, 1_000_001)?;
    let solution = knapsack::solve_with(
        &case.backend,
        &problem,
        &options(case).presolve(false),
        None,
    )?;
    assert_optimal(&problem, &solution, 1_000_000u64);
    let endings = Vec::from_iter(solution.explanation.attempts.iter().map(|own| own.ending));
    assert!(
        matches!(endings[..], [Ending::DenserThanRow, .., Ending::Proved]),
        "{}",
        solution.explanation
    );
    Ok(())
}

fn a_time_limit_gives_the_best_solution_and_a_bound(case: &Case) -> Outcome {
    let limited = |seconds| options(case).time_limit(Duration::from_secs_f64(seconds));
    let endless = endless_problem();
    let mut solutions = Vec::new();
    for options in [
        limited(0.0),
        limited(0.3),
        limited(1e9).memory_budget(4 << 20),
    ] {
        let solution = knapsack::solve_with(&case.backend, &endless, &options, None)?;
        assert_feasible(&endless, &solution);
        assert!(solution.status == Status::Feasible && solution.value < solution.bound);
        solutions.push(solution);
    }
    assert!(solutions[2].value > solutions[0].value);
    assert!(solutions.iter().all(|own| own.bound > solutions[2].value));

    // The row is cut short too, and a problem that ends in time is optimal.
    let long = random_problem(1, 20_000, 1..=1000, 5_000_000);
    let row = limited(0.02)
        .presolve(false)
        .method(Method::Sweep)
        .table_budget(1 << 28);
    let solution = knapsack::solve_with(&case.backend, &long, &row, None)?;
    assert_feasible(&long, &solution);
    assert!(solution.status == Status::Feasible && solution.value > 5_000_000);
    let easy = random_problem(1, 30, 1..=1000, 5000);
    let both = knapsack::solve_many(
        &case.backend,
        &[easy.clone(), endless],
        &limited(1e9).memory_budget(4 << 20),
        None,
    )?;
    assert_optimal(&easy, &both[0].clone()?, plain_loop(&easy));
    assert_eq!(both[1].clone()?.status, Status::Feasible);
    Ok(())
}

fn without_a_time_limit_the_answer_is_optimal_or_an_error(case: &Case) -> Outcome {
    for budget in [0, 4 << 20] {
        let options = options(case).memory_budget(budget);
        let refusal =
            knapsack::solve_with(&case.backend, &endless_problem(), &options, None).unwrap_err();
        assert_eq!(refusal, Reason::Unproved.into());
        assert!(refusal.to_string().contains("--time-limit"));
    }
    Ok(())
}

fn a_search_shows_its_gap_and_can_be_cancelled(case: &Case) -> Outcome {
    let mut gaps = Vec::new();
    let mut note = |progress: Progress| {
        gaps.extend(progress.gap());
        match gaps.last() < gaps.first() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    let options = options(case).memory_budget(1 << 26);
    let cancelled =
        knapsack::solve_with(&case.backend, &endless_problem(), &options, Some(&mut note));
    assert_eq!(cancelled, Err(Error::Cancelled));
    assert!(
        gaps.iter().all(|gap| (1e-20..0.01).contains(gap)),
        "{gaps:?}"
    );
    Ok(())
}

fn bad_quantities_and_options_are_refused(case: &Case) -> Outcome {
    let problem = Problem::new([2, 0], [3, 1], 5)?;
    let (items, quantities) = (2, 1);
    assert_eq!(
        problem.clone().with_quantities([1]),
        Err(Reason::UnequalQuantities { items, quantities }.into())
    );
    let endless = problem.clone().with_quantities([1, UNLIMITED])?;
    let solved = knapsack::solve_with(&case.backend, &endless, &options(case), None);
    assert_eq!(solved, Err(Reason::Unbounded { item: 1 }.into()));
    let refusal =
        Solver::new(&case.backend, &problem, &options(case).method(Method::Core)).unwrap_err();
    assert_eq!(refusal, Reason::NeedsWaits.into());

    assert_eq!(
        knapsack::solve(&case.backend, &[1; 3], &[1 << 63; 3], 2),
        Err(Reason::ProfitOverflow.into())
    );
    let wide = Problem::wide([1; 3], [1 << 63; 3], 2)?;
    assert_eq!(
        knapsack::solve_with(&case.backend, &wide, &options(case), None)?.value,
        1 << 64
    );
    let huge = Problem::wide([1; 3], [u128::MAX; 3], 2)?;
    let solved = knapsack::solve_with(&case.backend, &huge, &options(case), None);
    assert_eq!(solved, Err(Reason::TooLarge { what: "profits" }.into()));
    Ok(())
}
