//! An ensemble on a lattice, and what it says of a place.

use super::{Error, Lattice, Place, Real, Size};
use gridstep_core::check_length;

/// A measurement of one layer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// Where it was made.
    pub place: Place,
    /// What it measured: a level or a variable, from 0.
    pub layer: usize,
    /// NaN if it is missing.
    pub value: f64,
    /// Its standard deviation.
    pub error: f64,
}

impl Observation {
    /// Of `value` with the standard deviation `error`.
    pub fn new(place: Place, layer: usize, value: f64, error: f64) -> Self {
        Self {
            place,
            layer,
            value,
            error,
        }
    }

    pub(super) fn check(&self, layers: usize) -> Result<(), &'static str> {
        let Self {
            place,
            layer,
            value,
            error,
        } = *self;
        match () {
            // What is missing often has no error or place either.
            () if !value.is_finite() => Ok(()),
            () if layer >= layers => Err("is of a layer that the ensemble does not have"),
            () if place.lat.abs() > 90.0 || place.lon.is_infinite() => Err("is not on the sphere"),
            () if error <= 0.0 => Err("has an error that is not positive"),
            () => Ok(()),
        }
    }
}

/// Values by member, layer, latitude and longitude. Where any member has NaN, that layer is land.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble<F> {
    pub(super) lattice: Lattice,
    /// Its points are all cells, wet or not.
    pub(super) size: Size,
    pub(super) values: Vec<F>,
    /// By layer and cell.
    is_wet: Vec<bool>,
}

impl<F: Real> Ensemble<F> {
    /// Fails unless there are just enough `values`.
    pub fn new(
        lattice: Lattice,
        members: usize,
        layers: usize,
        values: Vec<F>,
    ) -> Result<Self, Error> {
        let size = Size {
            members,
            layers,
            points: lattice.cells(),
        };
        size.check()?;
        check_length("ensemble", values.len(), size.values())?;
        let mut is_wet = vec![true; layers * size.points];
        for member in values.chunks(is_wet.len()) {
            is_wet
                .iter_mut()
                .zip(member)
                .for_each(|(is_wet, &value)| *is_wet &= value.widened().is_finite());
        }
        Ok(Self {
            lattice,
            size,
            values,
            is_wet,
        })
    }

    /// Where its cells are.
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// By member, layer, latitude and longitude.
    pub fn values(&self) -> &[F] {
        &self.values
    }

    /// As [`values`](Self::values), with no copy.
    pub fn into_values(self) -> Vec<F> {
        self.values
    }

    /// The root mean square of the observations less the mean of the members, over those that are
    /// not skipped, if there are any.
    pub fn misfit(&self, observations: &[Observation]) -> Option<f64> {
        let square = |observation: &Observation| {
            let mean = self.views(observation)?.sum::<f64>() / self.size.members as f64;
            Some((observation.value - mean).powi(2))
        };
        let (count, sum) = observations
            .iter()
            .filter_map(square)
            .fold((0.0, 0.0), |(count, sum), square| {
                (count + 1.0, sum + square)
            });
        (count > 0.0).then(|| f64::sqrt(sum / count))
    }

    /// What each member gives for an observation, unless that is skipped. Wet corners share the weight
    /// of dry ones.
    pub(super) fn views(&self, observation: &Observation) -> Option<impl Iterator<Item = f64>> {
        let Observation {
            place,
            layer,
            value,
            error,
        } = *observation;
        (place.is_valid() && layer < self.size.layers && value.is_finite() && error.is_finite())
            .then_some(())?;
        let corners = self
            .lattice
            .corners(place)?
            .map(|(cell, weight)| (layer * self.size.points + cell, weight));
        let wet = move || corners.into_iter().filter(|&(at, _)| self.is_wet[at]);
        let total: f64 = wet().map(|(_, weight)| weight).sum();
        let view = move |member: &[F]| {
            wet()
                .map(|(at, weight)| member[at].widened() * weight)
                .sum::<f64>()
                / total
        };
        (total > 0.0).then(|| self.values.chunks(self.is_wet.len()).map(view))
    }

    /// The cells that have a wet layer.
    pub(super) fn wet_cells(&self) -> Vec<usize> {
        let cells = self.size.points;
        (0..cells)
            .filter(|&cell| {
                self.is_wet[cell..]
                    .iter()
                    .step_by(cells)
                    .any(|&is_wet| is_wet)
            })
            .collect()
    }
}
