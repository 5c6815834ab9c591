//! One analysis of an ensemble on a lattice, in parts that any device may take.

use super::{Ensemble, Error, Filter, Observation, Observed, Options, Place, Real, Size};
use crate::meter::Meter;
use crate::occupancy::usable_memory;
use crate::ocean::Reason;
use gridstep_core::check_length;
use gridstep_core::{Backend, Report, Watch};
use std::ops::Range;

/// An ensemble with its observations. Its *points* are the wet cells, row by row.
///
/// Parts are independent: each depends only on the ensemble as it was given.
#[derive(Clone, Debug)]
pub struct Problem<F> {
    ensemble: Ensemble<F>,
    cells: Vec<usize>,
    points: Vec<Place>,
    radius_km: f64,
    places: Vec<Place>,
    /// Those of an [`Observed`]: the values, the errors and the members.
    observed: [Vec<F>; 3],
    used: usize,
}

impl<F: Real> Problem<F> {
    /// Compares the observations with the ensemble. One is skipped if it has a NaN, is off the
    /// lattice, or has only land around it. Its weight reaches zero at `radius_km`.
    pub fn new(
        ensemble: Ensemble<F>,
        observations: &[Observation],
        radius_km: f64,
    ) -> Result<Self, Error> {
        super::Reason::check_radius(radius_km)?;
        let (count, size) = (observations.len(), ensemble.size);
        let (mut views, mut used) = (vec![F::nearest(f64::NAN); size.members * count], 0);
        for (observation, own) in observations.iter().enumerate() {
            own.check(size.layers)
                .map_err(|reason| Reason::BadObservation {
                    observation,
                    reason,
                })?;
            if let Some(members) = ensemble.views(own) {
                views[observation..]
                    .iter_mut()
                    .step_by(count)
                    .zip(members)
                    .for_each(|(view, value)| *view = F::nearest(value));
                used += 1;
            }
        }
        let each = |number: fn(&Observation) -> f64| {
            observations
                .iter()
                .map(|own| F::nearest(number(own)))
                .collect()
        };
        let cells = ensemble.wet_cells();
        Ok(Self {
            points: cells
                .iter()
                .map(|&cell| ensemble.lattice.place(cell))
                .collect(),
            cells,
            ensemble,
            radius_km,
            places: observations.iter().map(|own| own.place).collect(),
            observed: [each(|own| own.value), each(|own| own.error), views],
            used,
        })
    }

    /// Where each point is.
    pub fn points(&self) -> &[Place] {
        &self.points
    }

    /// The observations that are not skipped.
    pub fn observations_used(&self) -> usize {
        self.used
    }

    /// All observations, as a [`Filter`] takes them, and their places.
    pub fn observed(&self) -> (Observed<'_, F>, &[Place]) {
        let [values, errors, ensemble] = &self.observed;
        (
            Observed {
                values,
                errors,
                ensemble,
            },
            &self.places,
        )
    }

    /// A filter for some points, which has these observations. It knows their counts and costs.
    pub fn filter(
        &self,
        backend: &impl Backend,
        points: Range<usize>,
        options: &Options,
    ) -> Result<Filter<F>, Error> {
        super::Reason::check_points(&points, self.points.len())?;
        let size = self.size_of(points.len());
        let mut filter = Filter::on_sphere(backend, size, &self.points[points], options)?;
        let (observed, places) = self.observed();
        filter
            .observe(&observed, places, self.radius_km)
            .map(|_| filter)
    }

    /// The values of some points, by member, layer and point.
    pub fn part(&self, points: Range<usize>) -> Result<Vec<F>, Error> {
        super::Reason::check_points(&points, self.points.len())?;
        let fields = self.ensemble.values.chunks(self.ensemble.size.points);
        Ok(fields
            .flat_map(|field| self.cells[points.clone()].iter().map(|&cell| field[cell]))
            .collect())
    }

    /// Replaces a [`part`](Self::part), as with one that another machine has analysed.
    pub fn set_part(&mut self, points: Range<usize>, values: &[F]) -> Result<(), Error> {
        super::Reason::check_points(&points, self.points.len())?;
        check_length("part", values.len(), self.size_of(points.len()).values())?;
        let fields = self.ensemble.values.chunks_mut(self.ensemble.size.points);
        for (field, own) in fields.zip(values.chunks(points.len().max(1))) {
            self.cells[points.clone()]
                .iter()
                .zip(own)
                .for_each(|(&cell, &value)| field[cell] = value);
        }
        Ok(())
    }

    /// Replaces some points by their analysis, as many at a time as the device has room for. Each
    /// should be analysed once. After an error, some may have been and others not.
    pub fn analyse(
        &mut self,
        backend: &impl Backend,
        points: Range<usize>,
        options: &Options,
        watch: Option<Watch<'_>>,
    ) -> Result<Report, Error> {
        super::Reason::check_points(&points, self.points.len())?;
        let limits = &backend.info().limits;
        let room = (limits.buffer_bytes.min(usable_memory(limits) / 4) / size_of::<F>() as u64)
            .min(u32::MAX.into());
        let most = (room as usize / self.size_of(1).values()).max(1);
        let (mut report, mut meter) = (Report::blank(backend, &options.run)?, Meter::new(watch));
        meter.total = points.len() as u64;
        for first in points.clone().step_by(most) {
            let own = first..points.end.min(first + most);
            let (mut filter, part) = (
                self.filter(backend, own.clone(), options)?,
                self.part(own.clone())?,
            );
            let outcome = meter.part(own.len() as u64, |watch| filter.run(&part, watch));
            let (values, ran) = outcome.map_err(|error| match error.reason() {
                Some(&Reason::IllConditioned { point, number }) => Reason::IllConditioned {
                    point: first + point,
                    number,
                }
                .into(),
                _ => error,
            })?;
            self.set_part(own, &values)?;
            report = report.then(ran);
        }
        Ok(report)
    }

    /// The ensemble as it is now.
    pub fn ensemble(&self) -> &Ensemble<F> {
        &self.ensemble
    }

    /// As [`ensemble`](Self::ensemble), with no copy.
    pub fn into_ensemble(self) -> Ensemble<F> {
        self.ensemble
    }

    fn size_of(&self, points: usize) -> Size {
        Size {
            points,
            ..self.ensemble.size
        }
    }
}
