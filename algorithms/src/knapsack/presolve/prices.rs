//! Upper bounds from the linear programme, in exact arithmetic.

use super::super::MAX_TOTAL;
use super::super::item::{Item, by_rank, fitting, total_profit, total_weight};
use bnum::cast::As;
use bnum::types::I256;

/// The most linear programmes in the search for the price of an item.
const MOST_TRIALS: usize = 24;

/// A price for weight, and one for taking an item at all.
///
/// No solution is worth more than the price of the capacity, and of the number of items, and the gains of all
/// items that are worth more than their price. Deciding an item against its gain lowers that bound by as much
/// (Dembo and Hammer).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prices {
    /// The break item's profit and weight. Bounds and gains are multiplied by that weight, to be whole.
    rate: (u128, u128),
    per_item: i128,
    scaled_bound: I256,
    /// The items in the linear programme's solution.
    count: f64,
}

impl Prices {
    /// Dantzig's bound, in which the break item may be taken in part.
    pub(crate) fn of_weight(ranked: &[Item], capacity: u128) -> Self {
        Self::of_arranged(ranked, capacity, 0, 0)
    }

    /// Martello and Toth's bound on the solutions above `beaten`, if they must have more or fewer items than
    /// the linear programme's.
    pub(super) fn of_weight_and_number(
        ranked: &[Item],
        capacity: u128,
        beaten: u128,
    ) -> Option<Self> {
        let (taken, room) = fitting(ranked, capacity);
        if taken == ranked.len() || room == 0 {
            return None;
        }
        let mut items = ranked.to_vec();
        items.select_nth_unstable_by_key(taken, |item| item.weight);
        let (sign, number) = if total_weight(&items[..=taken]) > capacity {
            (1, taken)
        } else {
            items.select_nth_unstable_by_key(taken, |item| std::cmp::Reverse(item.profit));
            (total_profit(&items[..taken]) <= beaten).then_some((-1, taken + 1))?
        };

        // The bound is convex in the price. Each trial is where the tangents at the last two cross.
        let mut trial = |price: i128| {
            let prices = Self::of_charged(ranked, &mut items, capacity, sign * price, number);
            (price, prices, sign as f64 * (number as f64 - prices.count))
        };
        // The charges of all items must not overflow.
        let dearest = (ranked.iter().map(|item| item.profit).max()?)
            .min(MAX_TOTAL / ranked.len() as u128) as i128;
        let (mut low, mut high) = (trial(0), trial(dearest));
        for _ in 0..MOST_TRIALS {
            let width = high.0 - low.0;
            if width <= 1 || high.2 <= 0.0 {
                break;
            }
            let rise = (high.1.signed_bound() - low.1.signed_bound()).as_::<f64>();
            let crossing = (rise - high.2 * width as f64) / (low.2 - high.2);
            let next = trial(low.0 + (crossing.round() as i128).clamp(1, width - 1));
            *(if next.2 < 0.0 { &mut low } else { &mut high }) = next;
        }
        Some(std::cmp::min_by_key(low.1, high.1, Self::signed_bound))
    }

    pub(crate) fn bound(&self) -> u128 {
        (self.signed_bound().max(I256::ZERO).try_into()).unwrap_or(u128::MAX)
    }

    /// What the item is worth above its price, which is its reduced cost.
    pub(crate) fn gain(&self, item: &Item) -> I256 {
        let ((profit, weight), charge) = (self.rate, self.per_item);
        match (item.profit | item.weight | profit | weight | charge.unsigned_abs()) >> 62 {
            0 => I256::from(
                (item.profit as i128 - charge) * weight as i128 - (item.weight * profit) as i128,
            ),
            _ => {
                (I256::from(item.profit) - I256::from(charge)) * I256::from(weight)
                    - I256::from(item.weight) * I256::from(profit)
            }
        }
    }

    /// Solutions above `beaten` take each item that gains more than this, and none that loses more.
    pub(super) fn slack(&self, beaten: u128) -> I256 {
        self.scaled_bound - I256::from(beaten + 1) * I256::from(self.rate.1)
    }

    fn signed_bound(&self) -> I256 {
        self.scaled_bound / I256::from(self.rate.1)
    }

    /// Each item is charged `per_item`, and a solution is paid that for `number` of them.
    fn of_charged(
        items: &[Item],
        charged: &mut Vec<Item>,
        capacity: u128,
        per_item: i128,
        number: usize,
    ) -> Self {
        charged.clear();
        charged.extend(items.iter().filter_map(|item| {
            let profit =
                (item.profit.checked_add_signed(-per_item)).filter(|&profit| profit > 0)?;
            Some(Item { profit, ..*item })
        }));
        arrange(charged, capacity);
        Self::of_arranged(charged, capacity, per_item, number)
    }

    fn of_arranged(items: &[Item], capacity: u128, per_item: i128, number: usize) -> Self {
        let (taken, room) = fitting(items, capacity);
        let (profit, weight, part) = items.get(taken).map_or((0, 1, 0.0), |next| {
            (next.profit, next.weight, room as f64 / next.weight as f64)
        });
        let profits = items[..taken].iter().map(|item| I256::from(item.profit));
        let whole = profits.sum::<I256>() + I256::from(per_item) * I256::from(number);
        Self {
            rate: (profit, weight),
            per_item,
            scaled_bound: whole * I256::from(weight) + I256::from(room) * I256::from(profit),
            count: taken as f64 + part,
        }
    }
}

/// Puts the break item in its place by rank, with the better ones before it, in linear time.
fn arrange(mut items: &mut [Item], mut room: u128) {
    while items.len() > 1 {
        let middle = items.len() / 2;
        items.select_nth_unstable_by(middle, by_rank);
        let (better, worse) = items.split_at_mut(middle);
        (items, room) = match room.checked_sub(total_weight(better)) {
            Some(less) => (worse, less),
            None => (better, room),
        };
    }
}
