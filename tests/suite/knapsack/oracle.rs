//! Problems, and their optima by methods that share nothing with the solver's.

use gridstep::knapsack::{Problem, Solution, Status, Whole};
use rand::prelude::*;
use std::ops::RangeInclusive;

pub(super) fn random_problem(
    seed: u64,
    count: usize,
    weights: RangeInclusive<u64>,
    capacity: u64,
) -> Problem {
    let mut random = StdRng::seed_from_u64(seed);
    let weights: Vec<u64> = (0..count)
        .map(|_| random.random_range(weights.clone()))
        .collect();
    // Profits that follow the weights make every cell count.
    let profits: Vec<u64> = weights
        .iter()
        .map(|weight| weight + random.random_range(0..50))
        .collect();
    Problem::new(weights, profits, capacity).unwrap()
}

pub(super) fn plain_loop(problem: &Problem) -> u64 {
    let row = &mut vec![0; problem.capacity() as usize + 1][..];
    for (&weight, &profit) in problem.weights().iter().zip(problem.profits()) {
        // The tests' profile inlines no iterator, and this loop has billions of turns.
        let mut cell = row.len();
        while cell > weight as usize {
            cell -= 1;
            let with_item = row[cell - weight as usize] + profit;
            if with_item > row[cell] {
                row[cell] = with_item;
            }
        }
    }
    row[row.len() - 1]
}

/// Tries every count of every item.
pub(super) fn brute_force<N: Whole>(problem: &Problem<N>) -> u128 {
    fn best<N: Whole>(problem: &Problem<N>, item: usize, room: u128) -> u128 {
        let Some(&weight) = problem.weights().get(item) else {
            return 0;
        };
        let (weight, profit): (u128, u128) = (weight.into(), problem.profits()[item].into());
        let counts =
            (0..=u128::from(quantity(problem, item))).take_while(|count| count * weight <= room);
        let values =
            counts.map(|count| count * profit + best(problem, item + 1, room - count * weight));
        values.max().unwrap()
    }
    best(problem, 0, problem.capacity().into())
}

fn quantity<N: Whole>(problem: &Problem<N>, item: usize) -> u64 {
    problem.quantities().map_or(1, |all| all[item])
}

/// The items are there, fit, and add up.
#[track_caller]
pub(super) fn assert_feasible<N: Whole>(problem: &Problem<N>, solution: &Solution<N>) {
    let chosen = || {
        solution
            .items
            .iter()
            .copied()
            .zip(solution.counts.iter().copied())
    };
    let sum = |of: &[N]| {
        chosen()
            .map(|(item, count)| of[item].into() * u128::from(count))
            .sum::<u128>()
    };
    assert_eq!(solution.items.len(), solution.counts.len());
    assert_eq!(solution.value.into(), sum(problem.profits()));
    assert_eq!(solution.weight.into(), sum(problem.weights()));
    assert!(solution.weight.into() <= problem.capacity().into());
    assert!(solution.items.is_sorted_by(|one, next| one < next));
    assert!(chosen().all(|(item, count)| (1..=quantity(problem, item)).contains(&count)));
}

#[track_caller]
pub(super) fn assert_optimal<N: Whole>(
    problem: &Problem<N>,
    solution: &Solution<N>,
    optimum: impl Into<u128>,
) {
    assert_feasible(problem, solution);
    let optimum = optimum.into();
    assert_eq!(
        (
            solution.value.into(),
            solution.bound.into(),
            solution.status
        ),
        (optimum, optimum, Status::Optimal),
        "{}",
        solution.explanation
    );
}
