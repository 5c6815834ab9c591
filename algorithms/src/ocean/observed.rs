//! Observations beside the ensemble's view of them, and their form on the device.

use super::{Error, Real};
use crate::ocean::Reason;
use gridstep_core::check_length;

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
    pub(super) fn usable(&self, members: usize) -> Result<(Vec<usize>, Vec<f64>), Error> {
        let count = self.values.len();
        check_length("array of errors", self.errors.len(), count)?;
        check_length(
            "ensemble in observation space",
            self.ensemble.len(),
            members * count,
        )?;
        if let Some(observation) = (self.errors.iter().zip(self.values))
            .position(|(&error, &value)| error.widened() <= 0.0 && value.widened().is_finite())
        {
            return Err(Reason::BadObservation {
                observation,
                reason: "has an error that is not positive",
            }
            .into());
        }
        let mut means = vec![0.0; count];
        for member in self.ensemble.chunks(count.max(1)) {
            means
                .iter_mut()
                .zip(member)
                .for_each(|(sum, &view)| *sum += view.widened());
        }
        means.iter_mut().for_each(|sum| *sum /= members as f64);
        let is_usable = |&nth: &usize| {
            [
                means[nth],
                self.values[nth].widened(),
                self.errors[nth].widened(),
            ]
            .iter()
            .all(|number| number.is_finite())
        };
        Ok(((0..count).filter(is_usable).collect(), means))
    }

    /// The perturbations of the observations in `order`, in rows of `side`, and their innovations.
    pub(super) fn scaled(
        &self,
        (order, means): (&[usize], &[f64]),
        [members, side]: [usize; 2],
        inflation: f64,
    ) -> Result<[Vec<F>; 2], Error> {
        let count = self.values.len();
        let mut rows = vec![usize::MAX; count];
        order
            .iter()
            .enumerate()
            .for_each(|(row, &observation)| rows[observation] = row);
        let (mut perturbations, mut innovations) = (
            vec![F::zeroed(); order.len() * side],
            vec![F::zeroed(); order.len()],
        );
        let factor = (inflation / (members - 1) as f64).sqrt();
        // In the caller's order, which reads each member's line of the cache once.
        for (observation, &row) in rows
            .iter()
            .enumerate()
            .filter(|(_, row)| **row != usize::MAX)
        {
            let (mean, scale) = (
                means[observation],
                factor / self.errors[observation].widened(),
            );
            for (member, perturbation) in perturbations[row * side..][..members]
                .iter_mut()
                .enumerate()
            {
                *perturbation = F::nearest(
                    (self.ensemble[member * count + observation].widened() - mean) * scale,
                );
            }
            let innovation = (self.values[observation].widened() - mean) * scale;
            // Beyond this the kernel's sums could overflow `f32`.
            if !(..1e24).contains(&innovation.abs()) {
                return Err(Reason::BadObservation {
                    observation,
                    reason: "is 1e24 errors or more from the ensemble",
                }
                .into());
            }
            innovations[row] = F::nearest(innovation);
        }
        Ok([perturbations, innovations])
    }
}
