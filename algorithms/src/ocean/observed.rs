//! Observations beside the ensemble's view of them, and their form on the device.

use super::{Real, reason::bad_observation};
use gridstep_core::{Result, check_length};

/// What a [`Filter`](super::Filter) needs to know of its observations, apart from where they are.
///
/// One is skipped if its value, its error or any member's view of it is NaN or infinite.
#[derive(Clone, Copy, Debug)]
pub struct Observed<'a, F> {
    /// What was measured.
    pub values: &'a [F],
    /// The standard deviation of each.
    pub errors: &'a [F],
    /// The ensemble in observation space: for each member, what it gives for each observation.
    pub ensemble: &'a [F],
}

impl<F: Real> Observed<'_, F> {
    /// Those that are not skipped, and the mean of the members for all.
    pub(super) fn usable(&self, members: usize) -> Result<(Vec<usize>, Vec<f64>)> {
        let count = self.values.len();
        check_length("array of errors", self.errors.len(), count)?;
        let views = self.ensemble.len();
        check_length("ensemble in observation space", views, members * count)?;
        let is_finite = |number: F| number.widened().is_finite();
        let is_bad =
            |&nth: &usize| self.errors[nth].widened() <= 0.0 && is_finite(self.values[nth]);
        if let Some(nth) = (0..count).find(is_bad) {
            return Err(bad_observation(nth, "has an error that is not positive"));
        }
        let mut means = vec![0.0; count];
        for member in self.ensemble.chunks(count.max(1)) {
            for (sum, view) in means.iter_mut().zip(member) {
                *sum += view.widened();
            }
        }
        means.iter_mut().for_each(|sum| *sum /= members as f64);
        let is_usable = |&nth: &usize| {
            means[nth].is_finite() && is_finite(self.values[nth]) && is_finite(self.errors[nth])
        };
        Ok(((0..count).filter(is_usable).collect(), means))
    }

    /// The perturbations of the observations in `order`, in rows of `side`, and their innovations.
    pub(super) fn scaled(
        &self,
        (order, means): (&[usize], &[f64]),
        [members, side]: [usize; 2],
        inflation: f64,
    ) -> Result<[Vec<F>; 2]> {
        let count = self.values.len();
        let mut rows = vec![usize::MAX; count];
        for (row, &observation) in order.iter().enumerate() {
            rows[observation] = row;
        }
        let mut perturbations = vec![F::zeroed(); order.len() * side];
        let mut innovations = vec![F::zeroed(); order.len()];
        let factor = (inflation / (members - 1) as f64).sqrt();
        // In the caller's order, which reads each member's line of the cache once.
        let used = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| **row != usize::MAX);
        for (observation, &row) in used {
            let mean = means[observation];
            let scale = factor / self.errors[observation].widened();
            let own = &mut perturbations[row * side..][..members];
            for (member, perturbation) in own.iter_mut().enumerate() {
                let view = self.ensemble[member * count + observation].widened();
                *perturbation = F::nearest((view - mean) * scale);
            }
            let innovation = (self.values[observation].widened() - mean) * scale;
            // Beyond this the kernel's sums could overflow `f32`.
            if !(..1e24).contains(&innovation.abs()) {
                let reason = "is 1e24 errors or more from the ensemble";
                return Err(bad_observation(observation, reason));
            }
            innovations[row] = F::nearest(innovation);
        }
        Ok([perturbations, innovations])
    }
}
