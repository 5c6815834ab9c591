//! The methods with lists, each forced.

use super::oracle::{assert_optimal, brute_force, plain_loop, random_problem};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::barrier::{AnyBarrier, Counter, Storage};
use gridstep::knapsack::{self, Method, Options, Problem, UNLIMITED};
use gridstep::{Backend, DeviceKind, Queue, verify};
use rand::prelude::*;

tests! {
    every_way: [
        long_lists_match_the_row,
        small_problems_match_brute_force: Slow,
        huge_numbers_and_close_ratios_are_exact: Slow,
        forgotten_items_are_found_again: Slow,
    ],
    once: [
        quantities_match_brute_force: Slow,
        thousands_of_items_take_one_launch: Slow,
        wide_numbers_need_no_64_bit_integers,
        the_programs_pass_checking_mode: Slow,
    ],
}

const METHODS: [Method; 3] = [Method::Core, Method::Heaviest, Method::Paired];

fn options(case: &Case, method: Method) -> Options {
    Options::default()
        .run(case.options())
        .presolve(false)
        .method(method)
}

/// Even weights that are their profits, and an odd capacity: no bound bites, and few states are dominated.
fn hard_problem(seed: u64, count: usize, heaviest: u64) -> Problem {
    let halves = random_problem(seed, count, heaviest / 4..=heaviest / 2, 0);
    let sizes = Vec::from_iter(halves.weights().iter().map(|half| 2 * half));
    Problem::subset_sum(&sizes, (sizes.iter().sum::<u64>() / 2) | 1).unwrap()
}

fn long_lists_match_the_row(case: &Case) -> Outcome {
    // A GPU's lists grow until every block has several tiles.
    let problem = hard_problem(1, 36, if case.is_gpu() { 800_000 } else { 4000 });
    let optimum = plain_loop(&problem);
    for method in METHODS {
        let solution = knapsack::solve_with(&case.backend, &problem, &options(case, method), None)?;
        assert_optimal(&problem, &solution, optimum);
        assert!(
            solution.explanation.attempts[0].longest > 4096,
            "{}",
            solution.explanation
        );
        case.assert_ran_as_asked(solution.report);
    }
    Ok(())
}

fn small_problems_match_brute_force(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(7);
    for round in 0..case.sized(240, 1200) {
        let top = [3, 30, 900, 1 << 20][round % 4];
        let mut draw = || Vec::from_iter((0..round % 14).map(|_| random.random_range(0..=top)));
        let problem = Problem::new(draw(), draw(), random.random_range(0..=4 * top))?;
        let options = options(case, METHODS[round % 3]).presolve(round % 5 == 0);
        let solution = knapsack::solve_with(&case.backend, &problem, &options, None)?;
        assert_optimal(&problem, &solution, brute_force(&problem));
    }
    Ok(())
}

/// Numbers just below `2^bits` whose ratios differ in their last bits, or are the same.
fn close_problem(random: &mut StdRng, bits: u32) -> Problem<u128> {
    let (top, count) = (1u128 << bits, random.random_range(2..13));
    let spread = [8, top / 2][random.random_range(0..2)];
    let weights = Vec::from_iter(
        (0..count).map(|_| (top - random.random_range(0..spread)) >> random.random_range(0..4)),
    );
    let profits = Vec::from_iter(
        weights
            .iter()
            .map(|weight| weight - random.random_range(0..3)),
    );
    // Some items fit exactly, or miss by one.
    let some: u128 = weights.iter().filter(|_| random.random()).sum();
    Problem::wide(
        weights,
        profits,
        some.saturating_sub(random.random_range(0..2)),
    )
    .unwrap()
}

fn check_close_problems(
    backend: &impl Backend,
    case: &Case,
    widths: &[u32],
    rounds: usize,
) -> Outcome {
    let mut random = StdRng::seed_from_u64(3);
    for round in 0..rounds {
        let problem = close_problem(&mut random, widths[round / 3 % widths.len()]);
        let options = options(case, METHODS[round % 3]).presolve(round % 7 == 6);
        let solution = knapsack::solve_with(backend, &problem, &options, None)?;
        assert_optimal(&problem, &solution, brute_force(&problem));
    }
    Ok(())
}

fn huge_numbers_and_close_ratios_are_exact(case: &Case) -> Outcome {
    check_close_problems(
        &case.backend,
        case,
        &[30, 31, 60, 62, 63, 64, 122],
        case.sized(420, 2100),
    )
}

fn wide_numbers_need_no_64_bit_integers(case: &Case) -> Outcome {
    let mut info = case.backend.info().clone();
    skip_unless(info.backend == "wgpu", "only wgpu has such devices")?;
    info.limits.int64 = false;
    let client = case.backend.queue().client().clone();
    let narrow = Queue::new::<Storage>(client, info, vec![AnyBarrier::of::<Counter<Storage>>()]);
    check_close_problems(&narrow, case, &[58, 122], 36)
}

fn quantities_match_brute_force(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(5);
    for round in 0..200 {
        let items = random_problem(
            round,
            round as usize % 6,
            3..=40,
            random.random_range(0..150),
        );
        let quantities = items
            .weights()
            .iter()
            .map(|_| [0, 1, 2, 5, 6, UNLIMITED][random.random_range(0..6)]);
        let problem = items.clone().with_quantities(Vec::from_iter(quantities))?;
        let options = options(case, Method::ALL[round as usize % 5]).presolve(round % 3 == 0);
        let solution = knapsack::solve_with(&case.backend, &problem, &options, None)?;
        assert_optimal(&problem, &solution, brute_force(&problem));
    }
    Ok(())
}

fn forgotten_items_are_found_again(case: &Case) -> Outcome {
    let problem = hard_problem(2, 150, 120);
    let optimum = plain_loop(&problem);
    for method in METHODS {
        let solve =
            |options: &Options| knapsack::solve_with(&case.backend, &problem, options, None);
        assert_eq!(solve(&options(case, method))?.explanation.attempts.len(), 1);
        for budget in [0, 40_000] {
            assert_optimal(
                &problem,
                &solve(&options(case, method).table_budget(budget))?,
                optimum,
            );
        }
    }
    // One of the heavy items fits, and which is best shows only among the light ones, which come last.
    let heavy = random_problem(1, 70, 1 << 40..=(1 << 40) + (1 << 30), 0);
    let light = random_problem(2, 12, 1 << 28..=1 << 29, 0);
    let capacity = heavy.weights()[7] + light.weights().iter().step_by(2).sum::<u64>();
    let problem = Problem::subset_sum(&[heavy.weights(), light.weights()].concat(), capacity)?;
    // The second budget holds one of the two lists that are filed.
    for budget in [0, 600] {
        let options = options(case, Method::Heaviest).table_budget(budget);
        let solution = knapsack::solve_with(&case.backend, &problem, &options, None)?;
        assert_optimal(&problem, &solution, capacity);
        assert!(
            solution.explanation.attempts.len() > 1,
            "{}",
            solution.explanation
        );
    }
    Ok(())
}

fn thousands_of_items_take_one_launch(case: &Case) -> Outcome {
    skip_unless(
        case.limits().loop_turns.is_none(),
        "the driver limits loops",
    )?;
    let problem = Problem::subset_sum(&Vec::from_iter((0..3000).map(|nth| 2 + nth % 2 * 2)), 5)?;
    let solution = knapsack::solve_with(
        &case.backend,
        &problem,
        &options(case, Method::Heaviest),
        None,
    )?;
    assert_optimal(&problem, &solution, 4u64);
    assert!(solution.explanation.attempts[0].work >= 3000);
    assert_eq!(solution.report.launches, 1);
    Ok(())
}

fn the_programs_pass_checking_mode(case: &Case) -> Outcome {
    skip_unless(
        case.limits().kind == DeviceKind::Cpu,
        "the programs are the same on every device",
    )?;
    let problem = hard_problem(3, 34, 2000);
    for method in [Method::Heaviest, Method::Paired] {
        verify(|run| {
            let options = options(case, method).run(run.clone());
            Ok(knapsack::solve_with(&case.backend, &problem, &options, None)?.items)
        })?;
    }
    Ok(())
}
