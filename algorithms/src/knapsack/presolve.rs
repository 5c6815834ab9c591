//! What the host decides before the device starts, and checks after it.

use super::{Options, Problem, Reason, Solution};
use gridstep_core::{Report, Result};
use num_integer::gcd;
use std::cmp::Ordering;

/// An item that is still to be decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub(crate) weight: u64,
    pub(crate) profit: u64,
    /// Its index in the caller's problem.
    pub(crate) id: u32,
}

/// Items that each fit and have a profit, and a capacity no greater than their total weight.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Instance {
    pub(crate) items: Vec<Item>,
    pub(crate) capacity: u64,
    /// Whether a value may need more than 31 bits.
    pub(crate) wide: bool,
}

impl Instance {
    /// Drops the items that cannot be of use, and orders the rest for the device.
    pub(crate) fn new(items: &[Item], capacity: u64, wide: bool) -> Self {
        let mut items = usable(items, capacity);
        // With the light items at both ends, the weight of those before a place grows slowly, as
        // does the weight of those after it, and more cells lie outside the band (`plan/band.rs`).
        items.sort_by_key(|item| item.weight);
        let rising = items.iter().step_by(2);
        let falling = items.iter().skip(1).step_by(2).rev();
        let items: Vec<Item> = rising.chain(falling).copied().collect();
        Self {
            capacity: capacity.min(total_weight(&items)),
            items,
            wide,
        }
    }

    pub(crate) fn value_bytes(&self) -> usize {
        if self.wide { 8 } else { 4 }
    }

    /// Items times capacities: the cells of the whole table, in the band or not.
    pub(crate) fn area(&self) -> u64 {
        self.items.len() as u64 * (self.capacity + 1)
    }
}

/// A problem, split into what is decided and what is left for the device.
#[derive(Clone, Debug)]
pub(crate) struct Reduced {
    /// Items that are in every optimal solution.
    pub(crate) fixed: Vec<Item>,
    pub(crate) open: Instance,
}

impl Reduced {
    pub(crate) fn of(problem: &Problem, options: &Options) -> Result<Self> {
        let pairs = problem.weights().iter().zip(problem.profits());
        let all = pairs
            .zip(0..)
            .map(|((&weight, &profit), id)| Item { weight, profit, id });
        let mut capacity = problem.capacity();
        let mut items = usable(&all.collect::<Vec<_>>(), capacity);
        items.sort_by(by_falling_efficiency);
        if Greedy::of(&items, capacity).bound() > u64::MAX.into() {
            return Err(Reason::ProfitOverflow.into());
        }

        let mut fixed = Vec::new();
        if options.presolve {
            (fixed, items) = fix_by_bounds(&items, capacity);
            capacity -= total_weight(&fixed);
            items = usable(&items, capacity);
            let divisor = items
                .iter()
                .fold(0, |divisor, item| gcd(divisor, item.weight))
                .max(1);
            items.iter_mut().for_each(|item| item.weight /= divisor);
            capacity /= divisor;
        }
        let wide = Greedy::of(&items, capacity).bound() >= 1 << 31;
        let open = Instance::new(&items, capacity, wide);
        Ok(Self { fixed, open })
    }

    /// Joins the fixed items and the device's, and checks the latter against the device's `optimum`.
    pub(crate) fn solution(
        &self,
        problem: &Problem,
        taken: &[u32],
        optimum: u64,
        report: Report,
    ) -> Result<Solution> {
        let ids = self.fixed.iter().map(|item| &item.id).chain(taken);
        let mut items = Vec::from_iter(ids.map(|&id| id as usize));
        items.sort_unstable();
        let sum = |of: &[u64]| items.iter().map(|&item| u128::from(of[item])).sum::<u128>();
        let (value, weight) = (sum(problem.profits()), sum(problem.weights()));
        if value != total_profit(&self.fixed) + u128::from(optimum)
            || weight > problem.capacity().into()
        {
            return Err(Reason::Inconsistent.into());
        }
        Ok(Solution {
            value: value as u64,
            weight: weight as u64,
            items,
            report,
        })
    }
}

/// The ids of the items whose flags are set, in a list with a flag for each item.
pub(crate) fn flagged(items: &[Item], flags: &[u32]) -> Vec<u32> {
    let taken = items.iter().zip(flags).filter(|(_, flag)| **flag != 0);
    taken.map(|(item, _)| item.id).collect()
}

/// The weight of all items, or `u64::MAX` if that is less.
fn total_weight(items: &[Item]) -> u64 {
    items
        .iter()
        .fold(0, |sum, item| sum.saturating_add(item.weight))
}

fn total_profit(items: &[Item]) -> u128 {
    items.iter().map(|item| u128::from(item.profit)).sum()
}

fn usable(items: &[Item], capacity: u64) -> Vec<Item> {
    let useful = |item: &&Item| item.weight <= capacity && item.profit > 0;
    items.iter().filter(useful).copied().collect()
}

fn product(left: u64, right: u64) -> u128 {
    u128::from(left) * u128::from(right)
}

fn by_falling_efficiency(one: &Item, other: &Item) -> Ordering {
    product(other.profit, one.weight).cmp(&product(one.profit, other.weight))
}

/// Items taken by falling efficiency, up to the first that does not fit.
struct Greedy<'a> {
    taken: &'a [Item],
    rest: &'a [Item],
    room: u64,
}

impl<'a> Greedy<'a> {
    fn of(items: &'a [Item], capacity: u64) -> Self {
        let mut room = capacity;
        let fits = |item: &&Item| {
            room.checked_sub(item.weight)
                .map(|less| room = less)
                .is_some()
        };
        let (taken, rest) = items.split_at(items.iter().take_while(fits).count());
        Self { taken, rest, room }
    }

    /// Dantzig's bound on the optimum: the next item may be taken in part.
    fn bound(&self) -> u128 {
        let part = |next: &Item| product(self.room, next.profit) / u128::from(next.weight);
        total_profit(self.taken) + self.rest.first().map_or(0, part)
    }
}

/// The items that every optimal solution holds, and those that some may.
///
/// Deciding an item against the greedy choice lowers Dantzig's bound by at least the distance of
/// its profit from what its weight is worth at the critical item's rate (Dembo and Hammer). If that
/// takes the bound below a known solution, the greedy choice stands. All is scaled by the critical
/// item's weight, and so exact.
fn fix_by_bounds(items: &[Item], capacity: u64) -> (Vec<Item>, Vec<Item>) {
    let Greedy { taken, rest, room } = Greedy::of(items, capacity);
    let Some(critical) = rest.first() else {
        return (taken.to_vec(), Vec::new());
    };
    let (mut left, mut topped_up) = (room, 0);
    for item in rest {
        if item.weight <= left {
            left -= item.weight;
            topped_up += item.profit;
        }
    }
    let slack = product(room, critical.profit) - product(topped_up, critical.weight);
    let is_decided = |item: &Item| {
        product(item.profit, critical.weight).abs_diff(product(item.weight, critical.profit))
            > slack
    };
    let (fixed, mut open): (Vec<Item>, Vec<Item>) = taken.iter().copied().partition(is_decided);
    open.extend(rest.iter().filter(|item| !is_decided(item)));
    (fixed, open)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::prelude::*;

    fn brute_force(items: &[Item], capacity: u64) -> u64 {
        let Some((item, rest)) = items.split_first() else {
            return 0;
        };
        let with = capacity
            .checked_sub(item.weight)
            .map(|room| item.profit + brute_force(rest, room));
        with.unwrap_or(0).max(brute_force(rest, capacity))
    }

    #[test]
    fn the_presolve_keeps_the_optimum() {
        let mut random = StdRng::seed_from_u64(1);
        let mut fixed = 0;
        for _ in 0..3000 {
            let (count, top, unit) = (
                random.random_range(0..10),
                random.random_range(2..40),
                random.random_range(1..4),
            );
            let mut draw = |unit: u64| {
                (0..count)
                    .map(|_| unit * random.random_range(0..top))
                    .collect::<Vec<u64>>()
            };
            let problem =
                Problem::new(draw(unit), draw(1), random.random_range(0..5 * top)).unwrap();
            let plain = Reduced::of(&problem, &Options::default().presolve(false)).unwrap();
            let reduced = Reduced::of(&problem, &Options::default()).unwrap();
            assert_eq!(
                total_profit(&reduced.fixed) as u64
                    + brute_force(&reduced.open.items, reduced.open.capacity),
                brute_force(&plain.open.items, problem.capacity()),
                "{problem:?}"
            );
            assert!(plain.fixed.is_empty());
            fixed += reduced.fixed.len();
        }
        assert!(fixed > 3000, "only {fixed} items were fixed");
    }

    #[test]
    fn weights_are_divided_by_their_common_divisor() {
        let problem = Problem::new([2000; 60], [2; 60], 61_000).unwrap();
        let open = Reduced::of(&problem, &Options::default()).unwrap().open;
        assert_eq!((open.capacity, open.items[0].weight), (30, 1));
    }

    #[test]
    fn values_are_wide_only_if_the_optimum_may_need_it() {
        let wide = |profit, capacity| {
            let problem = Problem::new([1; 3], [profit; 3], capacity).unwrap();
            Reduced::of(&problem, &Options::default().presolve(false))
                .map(|reduced| reduced.open.wide)
        };
        assert_eq!(wide((1 << 31) - 1, 1), Ok(false));
        assert_eq!(wide(1 << 30, 2), Ok(true));
        assert_eq!(wide(u64::MAX, 1), Ok(true));
        assert_eq!(wide(1 << 63, 2), Err(Reason::ProfitOverflow.into()));
    }
}
