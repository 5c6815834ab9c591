//! Costs and speeds as integers, so that every device compares them alike.

use super::starts::Starts;
use super::{Reason, check_costs, check_parts};
use gridstep_core::Result;

/// The total of the costs is scaled to at most 2 to this power, and the greatest slowness to exactly that.
const BITS: i32 = 62;

/// A part's *time* is the sum of its costs times its slowness.
#[derive(Debug)]
pub(super) struct Loads {
    /// The prefix sums of the costs, from zero to the total.
    pub(super) sums: Vec<u64>,
    pub(super) slownesses: Vec<u64>,
}

impl Loads {
    pub(super) fn new(costs: &[f64], speeds: &[f64]) -> Result<Self> {
        check_parts(speeds.len())?;
        if let Some(part) = speeds
            .iter()
            .position(|speed| !(*speed > 0.0 && speed.is_finite()))
        {
            return Err(Reason::BadSpeed { part }.into());
        }
        let total = check_costs(costs)?;
        // In two steps, since the scale of a tiny total would overflow.
        let exponent = BITS - total.max(f64::MIN_POSITIVE).log2().ceil() as i32;
        let scales = [exponent / 2, exponent - exponent / 2].map(|exponent| 2f64.powi(exponent));
        // If all costs are zero, each counts as one, so that the parts are equally long.
        let scaled = |cost: &f64| {
            if total > 0.0 {
                (cost * scales[0] * scales[1]).round() as u64
            } else {
                1
            }
        };
        let mut sums = Vec::with_capacity(costs.len() + 1);
        sums.push(0);
        costs
            .iter()
            .for_each(|cost| sums.push(sums[sums.len() - 1] + scaled(cost)));

        let slowest = speeds.iter().copied().fold(f64::MAX, f64::min);
        let slowness = |speed: &f64| ((slowest / speed * 2f64.powi(BITS)) as u64).max(1);
        Ok(Self {
            sums,
            slownesses: speeds.iter().map(slowness).collect(),
        })
    }

    /// For each part, the first and the last place where it may end in the optimal split that cuts as
    /// late as it can. Cuts only move on as the time allowed grows, so a time that is too short and
    /// one that is enough bracket them. Bisection narrows that bracket until `most_places` are left.
    pub(super) fn bands(&self, most_places: usize) -> Vec<[usize; 2]> {
        let len = self.sums.len() - 1;
        let is_enough = |time| self.greedy_ends(time).last() == Some(len);
        let perfect = self.sums[len] as f64 / self.total_speed();
        let (mut short, mut slack) = (
            (perfect * (1.0 - 1e-9)) as u128,
            (perfect / (len + 1) as f64) as u128 + 1,
        );
        while !is_enough(short + slack) {
            (short, slack) = (short + slack, 2 * slack);
        }
        let mut enough = short + slack;
        loop {
            let mut bands: Vec<[usize; 2]> = self
                .greedy_ends(short)
                .zip(self.greedy_ends(enough))
                .map(Into::into)
                .collect();
            bands[self.slownesses.len() - 1] = [len, len];
            if bands
                .iter()
                .map(|[first, last]| last + 1 - first)
                .sum::<usize>()
                <= most_places.max(bands.len())
            {
                return bands;
            }
            let middle = short.midpoint(enough);
            match is_enough(middle) {
                true => enough = middle,
                false => short = middle + 1,
            }
        }
    }

    /// A split in which no part takes more than `time`, which must be enough.
    pub(super) fn bounds(&self, time: u128) -> Vec<usize> {
        let (len, sums, parts) = (self.sums.len() - 1, &self.sums, self.slownesses.len());
        let filled = Starts::of_filled_parts(self, time);
        let least_len = usize::from(filled.is_some());
        let starts = filled.unwrap_or_else(|| Starts::of_any_parts(self, time));
        let (total_speed, mut speed) = (self.total_speed(), 0.0);
        let mut bounds = vec![0];
        for part in 0..parts - 1 {
            speed += 1.0 / self.slownesses[part] as f64;
            let share = (speed / total_speed * sums[len] as f64) as u64;
            let above = sums.partition_point(|&sum| sum < share).min(len);
            let nearest = above
                - usize::from(above > 0 && share - sums[above - 1] < sums[above].abs_diff(share));
            let ends = bounds[part] + least_len..=self.reach(part, bounds[part], time);
            // Even where some part must be empty, each takes a cost, and leaves one for each later part.
            let goal = (nearest.min(len.saturating_sub(parts - 1 - part))).max(bounds[part] + 1);
            bounds.push(starts.nearest(part + 1, ends, goal));
        }
        bounds.push(len);
        bounds
    }

    fn total_speed(&self) -> f64 {
        self.slownesses
            .iter()
            .map(|&slowness| 1.0 / slowness as f64)
            .sum()
    }

    /// The greatest sum of costs that a part can take within `time`.
    pub(super) fn room(&self, part: usize, time: u128) -> u64 {
        (time / u128::from(self.slownesses[part]))
            .try_into()
            .unwrap_or(u64::MAX)
    }

    /// The first place from which a part can take all up to `end`.
    pub(super) fn earliest(&self, part: usize, end: usize, time: u128) -> usize {
        let least = self.sums[end].saturating_sub(self.room(part, time));
        self.sums.partition_point(|&sum| sum < least)
    }

    fn reach(&self, part: usize, start: usize, time: u128) -> usize {
        let most = self.sums[start].saturating_add(self.room(part, time));
        self.sums.partition_point(|&sum| sum <= most) - 1
    }

    pub(super) fn greedy_ends(&self, time: u128) -> impl Iterator<Item = usize> {
        (0..self.slownesses.len()).scan(0, move |end, part| {
            *end = self.reach(part, *end, time);
            Some(*end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_narrow_to_their_budget_and_stay_nested() {
        let mut costs: Vec<_> = (0..10_000).map(|nth| f64::from(nth * 7919 % 5)).collect();
        costs[5000] = 1e4;
        let loads = Loads::new(&costs, &[1.0; 40]).unwrap();
        let (wide, narrow) = (loads.bands(usize::MAX), loads.bands(0));
        assert!(wide.iter().any(|[first, last]| last > first));
        for ([first, last], [only, same]) in wide.into_iter().zip(narrow) {
            assert!(first <= only && only == same && only <= last);
        }
    }
}
