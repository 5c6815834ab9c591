//! The part of a problem that bounds leave open.

use super::super::item::{Choice, Item, total_profit, total_weight};
use super::{Prices, Standing, start};
use num_integer::gcd;

/// Every solution above the [`Standing`]'s lower value takes the fixed items and some of the open ones.
#[derive(Clone, Debug)]
pub(crate) struct Open {
    fixed: Choice,
    /// Ranked. Each fits.
    pub(crate) items: Vec<Item>,
    pub(crate) capacity: u128,
    /// What the items' profits have been divided by.
    unit: u128,
}

impl Open {
    /// Without the presolve, only the standing's bound and the `fixed` items are noted.
    pub(crate) fn new(
        fixed: Choice,
        ranked: Vec<Item>,
        capacity: u128,
        presolves: bool,
        standing: &mut Standing,
    ) -> Self {
        let mut open = Self {
            fixed,
            items: ranked,
            capacity,
            unit: 1,
        };
        open.drop_heavy();
        standing.offer(open.fixed.clone());
        standing.limit(open.value_of(open.prices().bound()));
        if presolves {
            open.tighten(standing);
        }
        open
    }

    /// Fixes the items that bounds decide, for as long as that or a better solution leads to more.
    pub(crate) fn tighten(&mut self, standing: &mut Standing) {
        self.normalise(standing);
        while !standing.is_closed() {
            let before = self.items.len();
            self.fix(&self.prices(), standing);
            if standing.is_closed() || 2 * self.items.len() < before {
                continue;
            }
            self.offer(
                Choice::of(&start::exchanged(&self.items, self.capacity)),
                standing,
            );
            self.fix(&self.prices(), standing);
            if !standing.is_closed()
                && let Some(prices) =
                    Prices::of_weight_and_number(&self.items, self.capacity, self.beaten(standing))
            {
                self.fix(&prices, standing);
            }
            if 4 * self.items.len() >= 3 * before {
                break;
            }
        }
        if standing.is_closed() {
            self.items.clear();
            self.capacity = 0;
        }
    }

    /// How many items Dantzig's bound would now leave open.
    pub(crate) fn still_open(&self, standing: &Standing) -> usize {
        let prices = self.prices();
        let slack = prices.slack(self.beaten(standing));
        (self
            .items
            .iter()
            .filter(|item| prices.gain(item).abs() <= slack))
        .count()
    }

    pub(crate) fn prices(&self) -> Prices {
        Prices::of_weight(&self.items, self.capacity)
    }

    /// The profit that open items must exceed to be of use, and the most that they can have.
    pub(crate) fn beaten(&self, standing: &Standing) -> u128 {
        (standing.lower - self.fixed.value) / self.unit
    }

    pub(crate) fn target(&self, standing: &Standing) -> u128 {
        (standing.upper - self.fixed.value) / self.unit
    }

    /// Offers a choice of open items, together with the fixed ones.
    pub(crate) fn offer(&self, choice: Choice, standing: &mut Standing) {
        if self.value_of(choice.value) > standing.best.value {
            let value = choice.value * self.unit;
            standing.offer(self.fixed.clone().and(Choice { value, ..choice }));
        }
    }

    pub(crate) fn offer_greedy(&self, standing: &mut Standing) {
        self.offer(start::greedy(&self.items, self.capacity), standing);
    }

    fn value_of(&self, profit: u128) -> u128 {
        (profit.saturating_mul(self.unit)).saturating_add(self.fixed.value)
    }

    fn fix(&mut self, prices: &Prices, standing: &mut Standing) {
        standing.limit(self.value_of(prices.bound()));
        if standing.is_closed() {
            return;
        }
        let (slack, mut taken) = (prices.slack(self.beaten(standing)), Vec::new());
        self.items.retain(|item| {
            let gain = prices.gain(item);
            taken.extend((gain > slack).then_some(*item));
            gain.abs() <= slack
        });
        self.capacity -= total_weight(&taken);
        self.fixed.value += total_profit(&taken) * self.unit;
        self.fixed.ids.extend(taken.iter().map(|item| item.id));
        self.normalise(standing);
    }

    /// Divides the weights and the profits by their common divisors, and keeps the standing above the fixed items.
    fn normalise(&mut self, standing: &mut Standing) {
        self.drop_heavy();
        let weights = divisor(self.items.iter().map(|item| item.weight));
        let profits = divisor(self.items.iter().map(|item| item.profit));
        if (weights, profits) != (1, 1) {
            for item in &mut self.items {
                (item.weight, item.profit) = (item.weight / weights, item.profit / profits);
            }
            self.capacity /= weights;
            self.unit *= profits;
        }
        self.offer_greedy(standing);
        standing.limit(self.value_of(self.prices().bound()));
    }

    fn drop_heavy(&mut self) {
        self.items.retain(|item| item.weight <= self.capacity);
        self.capacity = self.capacity.min(total_weight(&self.items));
    }
}

fn divisor(mut numbers: impl Iterator<Item = u128>) -> u128 {
    let above_one = |divisor, number| Some(gcd(divisor, number)).filter(|&next| next > 1);
    numbers.try_fold(0, above_one).unwrap_or(1).max(1)
}
