//! Observations beside the ensemble's view of them.

use super::{Real, reason::bad_observation};
use gridstep_core::{Result, check_length};

/// What a [`Filter`](super::Filter) needs to know of its observations, apart from where they are.
///
/// One is skipped if its value, its error or any member's view of it is NaN or infinite, or if it is a
/// [gross error](super::Options::gross_error).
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
    pub(super) fn check(&self, members: usize) -> Result<()> {
        let count = self.values.len();
        check_length("array of errors", self.errors.len(), count)?;
        check_length(
            "ensemble in observation space",
            self.ensemble.len(),
            members * count,
        )?;
        match (0..count).find(|&nth| self.errors[nth].widened() <= 0.0 && self.has_value(nth)) {
            Some(nth) => Err(bad_observation(nth, "has an error that is not positive")),
            None => Ok(()),
        }
    }

    pub(super) fn has_value(&self, observation: usize) -> bool {
        self.values[observation].widened().is_finite()
            && self.ensemble[observation].widened().is_finite()
    }
}
