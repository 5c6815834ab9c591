//! What the host decides before the device starts, and checks after it.

mod open;
mod pieces;
mod prices;
mod standing;
pub(super) mod start;

pub(super) use open::Open;
pub(super) use pieces::Pieces;
pub(super) use prices::Prices;
pub(super) use standing::Standing;

use super::item::{Choice, by_rank};
use super::{Attempt, Explanation, Options, Problem, Reason, Solution, Status, Whole};
use gridstep_core::{Report, Result};

/// A problem, split into what is decided and what is left for the device.
#[derive(Clone, Debug)]
pub(super) struct Presolved {
    pub(super) open: Open,
    pub(super) standing: Standing,
    pieces: Pieces,
    open_items: usize,
}

impl Presolved {
    pub(super) fn of<N: Whole>(problem: &Problem<N>, options: &Options) -> Result<Self> {
        let (mut pieces, ranked, free) = Pieces::of(problem)?;
        let (mut standing, capacity) = (Standing::new(0, u128::MAX), problem.capacity().into());
        let mut open = Open::new(
            Choice::of(&free),
            ranked,
            capacity,
            options.presolve,
            &mut standing,
        );
        // Only now, since bundles would weaken the bound on the number of items.
        if options.presolve {
            open.items = pieces.bundle(&open.items);
            open.items.retain(|item| item.weight <= open.capacity);
            open.items.sort_by(by_rank);
        }
        N::try_from(standing.lower).map_err(|_| Reason::ProfitOverflow)?;
        Ok(Self {
            open_items: open.items.len(),
            open,
            standing,
            pieces,
        })
    }

    /// The best choice, once it is checked against the caller's own numbers.
    pub(super) fn solution<N: Whole>(
        &self,
        problem: &Problem<N>,
        attempts: Vec<Attempt>,
        report: Report,
    ) -> Result<Solution<N>> {
        let Standing { best, upper, .. } = &self.standing;
        let (items, counts) = self.pieces.counts(&best.ids);
        let chosen = || items.iter().copied().zip(counts.iter().copied());
        let sum = |of: &[N]| {
            chosen()
                .map(|(item, count)| of[item].into() * u128::from(count))
                .sum::<u128>()
        };
        let (value, weight) = (sum(problem.profits()), sum(problem.weights()));
        if value != best.value
            || value > *upper
            || weight > problem.capacity().into()
            || chosen().any(|(item, count)| count > problem.quantity(item))
        {
            return Err(Reason::Inconsistent.into());
        }
        let narrow = |number: u128| N::try_from(number).map_err(|_| Reason::ProfitOverflow);
        Ok(Solution {
            value: narrow(value)?,
            weight: narrow(weight)?,
            status: if value == *upper {
                Status::Optimal
            } else {
                Status::Feasible
            },
            bound: narrow(*upper)?,
            explanation: Explanation {
                items: problem.weights().len(),
                open_items: self.open_items,
                attempts,
            },
            items,
            counts,
            report,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::UNLIMITED;
    use super::super::item::Item;
    use super::*;
    use rand::prelude::*;

    fn brute_force(items: &[Item], capacity: u128) -> Choice {
        let Some((item, rest)) = items.split_first() else {
            return Choice::default();
        };
        let with = (capacity.checked_sub(item.weight))
            .map(|room| brute_force(rest, room).and(Choice::of(&[*item])));
        std::cmp::max_by_key(
            with.unwrap_or_default(),
            brute_force(rest, capacity),
            |own| own.value,
        )
    }

    fn by_table(problem: &Problem) -> u64 {
        let mut row = vec![0; problem.capacity() as usize + 1];
        for (item, (&weight, &profit)) in
            problem.weights().iter().zip(problem.profits()).enumerate()
        {
            for _ in 0..problem.quantity(item).min(problem.capacity() + 3) {
                for cell in (weight as usize..row.len()).rev() {
                    row[cell] = row[cell].max(row[cell - weight as usize] + profit);
                }
            }
        }
        row[row.len() - 1]
    }

    fn presolved(weights: &[u64], profits: &[u64], capacity: u64) -> Presolved {
        let problem = Problem::new(weights, profits, capacity).unwrap();
        Presolved::of(&problem, &Options::default()).unwrap()
    }

    #[test]
    fn the_presolve_keeps_the_optimum() {
        let (mut random, mut left_open) = (StdRng::seed_from_u64(1), 0);
        for round in 0..6000 {
            let (count, top) = (random.random_range(0..9), random.random_range(2..40u64));
            let unit: u64 = random.random_range(1..4);
            let weights = Vec::from_iter((0..count).map(|_| unit * random.random_range(0..top)));
            let profits = Vec::from_iter(weights.iter().map(|&weight| match round % 4 {
                0 => random.random_range(0..top),
                1 => weight + 5,
                2 => weight.saturating_sub(3),
                _ => 3 * (weight + random.random_range(0..3)),
            }));
            let quantities =
                Vec::from_iter(
                    weights
                        .iter()
                        .map(|&weight| match random.random_range(0..30) {
                            0 if weight > 2 => UNLIMITED,
                            few @ 1..=4 => few - 1,
                            _ => 1,
                        }),
                );
            let problem = Problem::new(weights, profits, random.random_range(0..4 * top)).unwrap();
            let problem = problem.with_quantities(quantities).unwrap();
            let Presolved {
                open, mut standing, ..
            } = Presolved::of(&problem, &Options::default()).unwrap();
            let optimum = by_table(&problem).into();
            assert!(standing.upper >= optimum, "{problem:?}");
            left_open += usize::from(!standing.is_closed());
            open.offer(brute_force(&open.items, open.capacity), &mut standing);
            assert_eq!(standing.best.value, optimum, "{problem:?}");
        }
        assert!((100..2000).contains(&left_open), "{left_open}");
    }

    #[test]
    fn a_common_divisor_tightens_the_bound() {
        let standing = presolved(&[2000; 60], &[2; 60], 61_000).standing;
        assert_eq!((standing.lower, standing.upper), (60, 60));
    }

    #[test]
    fn the_number_of_items_bounds_strongly_correlated_ones() {
        let mut random = StdRng::seed_from_u64(2);
        let mut lower = Vec::from_iter((0..500).map(|_| random.random_range(1..1_000_000_000u64)));
        lower.sort_unstable();
        let higher = Vec::from_iter(lower.iter().map(|number| number + 100_000_000));

        let capacity = lower[..300].iter().sum::<u64>() + 400_000_000;
        let bound = capacity + 300 * 100_000_000;
        assert_eq!(
            presolved(&lower, &higher, capacity).standing.upper,
            bound.into()
        );

        let capacity = higher[300..].iter().sum::<u64>() + 400_000_000;
        let bound = capacity - 201 * 100_000_000;
        assert_eq!(
            presolved(&higher, &lower, capacity).standing.upper,
            bound.into()
        );
    }
}
