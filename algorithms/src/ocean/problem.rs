//! One analysis of an ensemble on a lattice, in parts that any device may take.

use super::reason::{bad_observation, check_points, check_radius};
use super::{Ensemble, Filter, Observation, Observed, Options, Place, Real, Reason, Size};
use gridstep_blocks::usable_memory;
use gridstep_core::{Backend, Meter, Report, Result, Watch, check_length, watch_if};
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
    ) -> Result<Self> {
        check_radius(radius_km)?;
        let (count, size) = (observations.len(), ensemble.size);
        let (mut views, mut used) = (vec![F::nearest(f64::NAN); size.members * count], 0);
        for (observation, own) in observations.iter().enumerate() {
            if let Some(reason) = own.flaw(size.layers) {
                return Err(bad_observation(observation, reason));
            }
            if let Some(members) = ensemble.views(own) {
                for (member, value) in members.enumerate() {
                    views[member * count + observation] = F::nearest(value);
                }
                used += 1;
            }
        }
        let each = |number: fn(&Observation) -> f64| {
            Vec::from_iter(observations.iter().map(number).map(F::nearest))
        };
        let cells = ensemble.wet_cells();
        Ok(Self {
            points: Vec::from_iter(cells.iter().map(|&cell| ensemble.lattice.place(cell))),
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
        let observed = Observed {
            values,
            errors,
            ensemble,
        };
        (observed, &self.places)
    }

    /// A filter for some points, which has these observations. It knows their counts and costs.
    pub fn filter(
        &self,
        backend: &impl Backend,
        points: Range<usize>,
        options: &Options,
    ) -> Result<Filter<F>> {
        check_points(&points, self.points.len())?;
        let size = self.size_of(points.len());
        let mut filter = Filter::on_sphere(backend, size, &self.points[points], options)?;
        let (observed, places) = self.observed();
        filter.observe(&observed, places, self.radius_km)?;
        Ok(filter)
    }

    /// The values of some points, by member, layer and point.
    pub fn part(&self, points: Range<usize>) -> Result<Vec<F>> {
        check_points(&points, self.points.len())?;
        let fields = self.ensemble.values.chunks(self.ensemble.size.points);
        let cells = &self.cells[points];
        let values = fields.flat_map(|field| cells.iter().map(|&cell| field[cell]));
        Ok(values.collect())
    }

    /// Replaces a [`part`](Self::part), as with one that another machine has analysed.
    pub fn set_part(&mut self, points: Range<usize>, values: &[F]) -> Result<()> {
        check_points(&points, self.points.len())?;
        check_length("part", values.len(), self.size_of(points.len()).values())?;
        let fields = self.ensemble.values.chunks_mut(self.ensemble.size.points);
        for (field, own) in fields.zip(values.chunks(points.len().max(1))) {
            for (&cell, &value) in self.cells[points.clone()].iter().zip(own) {
                field[cell] = value;
            }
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
    ) -> Result<Report> {
        check_points(&points, self.points.len())?;
        let limits = &backend.info().limits;
        let room = (limits.buffer_bytes.min(usable_memory(limits) / 4) / size_of::<F>() as u64)
            .min(u32::MAX.into());
        let most = (room as usize / self.size_of(1).values()).max(1);
        let mut report = Report::blank(backend, &options.run)?;
        watch_if(watch, || {
            let mut meter = Meter::new(points.len() as u64);
            for first in points.clone().step_by(most) {
                let own = first..points.end.min(first + most);
                let mut filter = self.filter(backend, own.clone(), options)?;
                let part = self.part(own.clone())?;
                let outcome = meter.part(own.len() as u64, || filter.run(&part, None));
                let (values, ran) = outcome.map_err(|error| match error.reason() {
                    Some(&Reason::IllConditioned { point, number }) => {
                        let point = first + point;
                        Reason::IllConditioned { point, number }.into()
                    }
                    _ => error,
                })?;
                self.set_part(own, &values)?;
                report = report.then(ran);
            }
            Ok(report)
        })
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
