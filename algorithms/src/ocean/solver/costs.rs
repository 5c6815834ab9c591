//! The estimated cost of each point, and how it is learnt from measured times.

use crate::balance::CostModel;
use crate::ocean::reason::check_points;
use gridstep_core::Result;
use std::ops::Range;
use std::time::Duration;

/// A point, its matrices if it has any, each observation, the logarithm of their number, and a launch.
const FEATURES: usize = 5;
const LAUNCH: usize = FEATURES - 1;

#[derive(Debug)]
pub(crate) struct Costs {
    model: CostModel<FEATURES>,
    /// For each point that has been timed, what its parts took over what the model gave for them.
    corrections: Vec<Option<f32>>,
}

/// More observations make a worse condition, whose logarithm the iterations follow.
fn features(count: u32) -> [f64; FEATURES] {
    let count = f64::from(count);
    [1.0, count.min(1.0), count, count.ln_1p(), 0.0]
}

impl Costs {
    /// A first guess, in products of two matrices of this side.
    pub(crate) fn new(side: usize, layers: usize, levels: usize) -> Self {
        let products = (12 * levels + layers.div_ceil(side)) as f64;
        Self {
            model: CostModel::new([0.05, products, 2.0 / side as f64, 1.5 * levels as f64, 0.0]),
            corrections: Vec::new(),
        }
    }

    /// The model's cost of each point. Those without observations cost nothing if they are `skipped`.
    pub(crate) fn modelled(&self, counts: &[u32], skipped: bool) -> Vec<f64> {
        let longest = counts.iter().copied().max().unwrap_or(0);
        // A fit may leave no weight, and a point without a cost would be passed over.
        let cost = |count| self.model.cost(&features(count)).max(1e-30);
        let mut costs = Vec::from_iter((0..=longest).map(cost));
        if skipped {
            costs[0] = 0.0;
        }
        counts.iter().map(|&count| costs[count as usize]).collect()
    }

    /// The cost of each of all points, with its correction.
    pub(super) fn corrected(&self, counts: &[u32]) -> Vec<f64> {
        let mut costs = self.modelled(counts, false);
        for (cost, correction) in costs.iter_mut().zip(&self.corrections) {
            *cost *= correction.map_or(1.0, f64::from);
        }
        costs
    }

    pub(super) fn refit(
        &mut self,
        counts: &[u32],
        times: &[(Range<usize>, Duration)],
    ) -> Result<()> {
        let mut measurements = Vec::new();
        for (points, time) in times {
            check_points(points, counts.len())?;
            let mut sums = [0.0; FEATURES];
            for own in counts[points.clone()].iter().copied().map(features) {
                sums = std::array::from_fn(|nth| sums[nth] + own[nth]);
            }
            sums[LAUNCH] = 1.0;
            measurements.push((sums, time.as_secs_f64()));
        }
        self.model.refit(&measurements)?;
        let launch = self.model.weights()[LAUNCH];
        self.corrections.resize(counts.len(), None);
        for ((points, _), (sums, seconds)) in times.iter().zip(&measurements) {
            let factor = (seconds - launch) / (self.model.cost(sums) - launch);
            if factor.is_finite() {
                let factor = factor.clamp(0.5, 2.0) as f32;
                // A GPU's time jumps where its blocks need one more task, so a full correction would oscillate.
                for correction in &mut self.corrections[points.clone()] {
                    *correction = Some(correction.unwrap_or(factor).midpoint(factor));
                }
            }
        }
        Ok(())
    }
}
