//! An ensemble on a lattice, and what it says of a place.

use super::{Lattice, Place, Real, Size};
use gridstep_core::{Result, check_length};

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

    /// What makes it invalid, if anything does.
    pub(super) fn flaw(&self, layers: usize) -> Option<&'static str> {
        let Place { lon, lat } = self.place;
        match () {
            // What is missing often has no error or place either.
            () if !self.value.is_finite() => None,
            () if self.layer >= layers => Some("is of a layer that the ensemble does not have"),
            () if lat.abs() > 90.0 || lon.is_infinite() => Some("is not on the sphere"),
            () if self.error <= 0.0 => Some("has an error that is not positive"),
            () => None,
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
    pub fn new(lattice: Lattice, members: usize, layers: usize, values: Vec<F>) -> Result<Self> {
        let size = Size {
            members,
            layers,
            points: lattice.cells(),
        };
        size.check()?;
        check_length("ensemble", values.len(), size.values())?;
        let mut is_wet = vec![true; layers * size.points];
        for member in values.chunks(is_wet.len()) {
            for (is_wet, value) in is_wet.iter_mut().zip(member) {
                *is_wet &= value.widened().is_finite();
            }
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
        let add = |(count, sum), square| (count + 1.0, sum + square);
        let (count, sum) = observations.iter().filter_map(square).fold((0.0, 0.0), add);
        (count > 0.0).then(|| f64::sqrt(sum / count))
    }

    /// What each member gives for an observation, unless that is skipped. Wet corners share the weight
    /// of dry ones.
    pub(super) fn views(&self, observation: &Observation) -> Option<impl Iterator<Item = f64>> {
        let (place, layer) = (observation.place, observation.layer);
        let is_finite = observation.value.is_finite() && observation.error.is_finite();
        (place.is_valid() && layer < self.size.layers && is_finite).then_some(())?;
        let corners = self.lattice.corners(place)?;
        let corners = corners.map(|(cell, weight)| (layer * self.size.points + cell, weight));
        let wet = move || corners.into_iter().filter(|&(at, _)| self.is_wet[at]);
        let total: f64 = wet().map(|(_, weight)| weight).sum();
        let view = move |member: &[F]| {
            let terms = wet().map(|(at, weight)| member[at].widened() * weight);
            terms.sum::<f64>() / total
        };
        (total > 0.0).then(|| self.values.chunks(self.is_wet.len()).map(view))
    }

    /// The cells that have a wet layer.
    pub(super) fn wet_cells(&self) -> Vec<usize> {
        let cells = self.size.points;
        let has_wet_layer = |&cell: &usize| self.is_wet[cell..].iter().step_by(cells).any(|&is| is);
        (0..cells).filter(has_wet_layer).collect()
    }
}
