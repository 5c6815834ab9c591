//! Costs that are learnt from measured times.

use super::Reason;
use gridstep_core::Result;

/// Enough for the fit to settle where features are nearly in proportion.
const SWEEPS: usize = 10_000;

/// A task's cost as a weighted sum of `N` features, such as one and its size.
#[derive(Clone, Debug, PartialEq)]
pub struct CostModel<const N: usize> {
    weights: [f64; N],
    /// The normal equations of all measurements so far.
    products: [[f64; N]; N],
    moments: [f64; N],
}

impl<const N: usize> CostModel<N> {
    /// Starts from a guess, in any unit.
    pub fn new(weights: [f64; N]) -> Self {
        Self {
            weights,
            products: [[0.0; N]; N],
            moments: [0.0; N],
        }
    }

    /// In the unit of the measurements, once there are any.
    pub fn weights(&self) -> [f64; N] {
        self.weights
    }

    /// The cost of a task, or with the sums of their features, of several.
    pub fn cost(&self, features: &[f64; N]) -> f64 {
        dot(&self.weights, features)
    }

    /// Fits the weights, none negative, to the least squares of these measurements and all earlier
    /// ones. Each has the summed features of a part, and its time. The fit starts from the weights as
    /// they are, so what the measurements cannot tell apart keeps its proportions.
    pub fn refit(&mut self, measurements: &[([f64; N], f64)]) -> Result<()> {
        let is_sound = |number: &f64| (0.0..1e150).contains(number);
        if let Some(index) = (measurements.iter())
            .position(|(features, time)| !features.iter().chain([time]).all(is_sound))
        {
            return Err(Reason::BadMeasurement { index }.into());
        }
        for (features, time) in measurements {
            for (row, feature) in features.iter().enumerate() {
                self.moments[row] += feature * time;
                self.products[row]
                    .iter_mut()
                    .zip(features)
                    .for_each(|(product, other)| *product += feature * other);
            }
        }
        let predicted = dot(&self.weights, &self.products.map(|row| self.cost(&row)));
        let scale = self.cost(&self.moments) / predicted;
        if scale > 0.0 && scale.is_finite() {
            self.weights = self.weights.map(|weight| weight * scale);
        }
        for row in (0..N)
            .cycle()
            .take(N * SWEEPS)
            .filter(|&row| self.products[row][row] > 0.0)
        {
            let step = (self.moments[row] - dot(&self.weights, &self.products[row]))
                / self.products[row][row];
            self.weights[row] = (self.weights[row] + step).max(0.0);
        }
        Ok(())
    }
}

fn dot<const N: usize>(one: &[f64; N], other: &[f64; N]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(guess: [f64; 2], measurements: &[([f64; 2], f64)]) -> [f64; 2] {
        let mut model = CostModel::new(guess);
        measurements
            .chunks(1)
            .for_each(|one| model.refit(one).unwrap());
        model.weights().map(|weight| (weight * 1e6).round() / 1e6)
    }

    #[test]
    fn weights_are_learnt_over_cycles_and_stay_positive() {
        assert_eq!(
            fitted([1.0, 1.0], &[([10.0, 100.0], 80.0), ([20.0, 50.0], 85.0)]),
            [3.0, 0.5]
        );
        assert_eq!(
            fitted([1.0, 1.0], &[([1.0, 1.0], 3.0), ([1.0, 2.0], 1.0)]),
            [2.0, 0.0]
        );
    }

    #[test]
    fn one_measurement_only_scales_the_guess() {
        assert_eq!(fitted([1.0, 2.0], &[([2.0, 4.0], 5.0)]), [0.5, 1.0]);
        let refused = CostModel::new([1.0]).refit(&[([1.0], 1.0), ([1.0], f64::NAN)]);
        assert_eq!(refused, Err(Reason::BadMeasurement { index: 1 }.into()));
    }
}
