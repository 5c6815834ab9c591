//! One analysis of an ensemble on a lattice, in parts that any device may take.

use super::field::moments;
use super::observation::check_times;
use super::reason::{check_points, check_radius};
use super::{Ensemble, Fate, Filter, Observation, Observed, Options, Place, Real, Reason, Size};
use gridstep_blocks::usable_memory;
use gridstep_core::{Backend, Meter, Report, Result, Watch, check_length, watch_if};
use std::ops::Range;

/// An ensemble with its observations. Its *points* are the wet cells, row by row.
///
/// Parts are independent: each depends only on the ensemble as it was given.
#[derive(Clone, Debug)]
pub struct Problem<F> {
    pub(super) ensemble: Ensemble<F>,
    /// Where each point is among the ensemble's.
    pub(super) cells: Vec<usize>,
    points: Vec<Place>,
    radius_km: f64,
    observations: Vec<Observation>,
    /// For each observation, the mean of the members and their spread, or why it has none.
    pub(super) backgrounds: Vec<std::result::Result<[f64; 2], Fate>>,
    places: Vec<Place>,
    depths: Vec<f64>,
    /// Those of an [`Observed`]: the values, the errors and the members.
    observed: [Vec<F>; 3],
}

impl<F: Real> Problem<F> {
    /// Compares the observations with the ensemble. The weight of one reaches zero at `radius_km`.
    pub fn new(
        ensemble: Ensemble<F>,
        observations: &[Observation],
        radius_km: f64,
    ) -> Result<Self> {
        check_radius(radius_km)?;
        ensemble.domain.check(observations)?;
        let count = observations.len();
        let mut views = vec![F::nearest(f64::NAN); ensemble.size.members * count];
        let (mut depths, mut members) = (vec![f64::NAN; count], Vec::new());
        let compare = |(nth, observation)| {
            let stencil = ensemble.stencil(observation)?;
            members.clear();
            members.extend(ensemble.views(&stencil));
            (views[nth..].iter_mut().step_by(count).zip(&members))
                .for_each(|(view, &own)| *view = F::nearest(own));
            depths[nth] = stencil.depth;
            Ok(moments(&members))
        };
        let backgrounds = observations.iter().enumerate().map(compare).collect();
        let each = |number: fn(&Observation) -> f64| {
            Vec::from_iter(observations.iter().map(number).map(F::nearest))
        };
        let cells = ensemble.wet_points();
        Ok(Self {
            points: Vec::from_iter(
                cells
                    .iter()
                    .map(|&own| ensemble.lattice().place(ensemble.cell_of(own))),
            ),
            cells,
            ensemble,
            radius_km,
            observations: observations.to_vec(),
            backgrounds,
            places: observations.iter().map(|own| own.place).collect(),
            depths,
            observed: [each(|own| own.value), each(|own| own.error), views],
        })
    }

    /// Where each point is.
    pub fn points(&self) -> &[Place] {
        &self.points
    }

    /// What becomes of each observation under some options.
    pub fn fates(&self, options: &Options) -> Vec<Fate> {
        let fate = |(own, background): (&Observation, &std::result::Result<[f64; 2], Fate>)| {
            match *background {
                _ if !own.is_in_window(options) => Fate::OutsideWindow,
                Err(fate) => fate,
                Ok([mean, spread]) => {
                    let expected = (options.inflation.sqrt() * spread).hypot(own.error);
                    let is_gross = options
                        .gross_error
                        .is_some_and(|most| (own.value - mean).abs() > most * expected);
                    if is_gross {
                        Fate::GrossError
                    } else {
                        Fate::Used
                    }
                }
            }
        };
        self.observations
            .iter()
            .zip(&self.backgrounds)
            .map(fate)
            .collect()
    }

    /// How many observations the default options use.
    pub fn observations_used(&self) -> usize {
        self.fates(&Options::default())
            .iter()
            .filter(|&&own| own == Fate::Used)
            .count()
    }

    /// The depth of each observation, or NaN if it is not known.
    pub fn depths(&self) -> &[f64] {
        &self.depths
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

    /// A filter for some points, which has the observations that are used. It knows their counts and costs.
    pub fn filter(
        &self,
        backend: &impl Backend,
        points: Range<usize>,
        options: &Options,
    ) -> Result<Filter<F>> {
        check_points(&points, self.points.len())?;
        options.check()?;
        check_times(&self.observations, options)?;
        let (size, places) = (self.size_of(points.len()), &self.points[points.clone()]);
        let depths = options
            .vertical_radius_m
            .map_or(Vec::new(), |_| self.layer_depths(points));
        // The fates are decided here, in `f64` and alike on every device.
        let mut filter = Filter::in_depth(
            backend,
            size,
            places,
            &depths,
            &options.clone().gross_error(None),
        )?;
        let kept = |(&value, fate)| {
            if fate == Fate::Used {
                value
            } else {
                F::nearest(f64::NAN)
            }
        };
        let values = &Vec::from_iter(self.observed[0].iter().zip(self.fates(options)).map(kept));
        let observed = Observed {
            values,
            ..self.observed().0
        };
        filter.observe_at_depths(&observed, &self.places, &self.depths, self.radius_km)?;
        Ok(filter)
    }

    /// By layer, and by point too if levels follow the terrain.
    fn layer_depths(&self, points: Range<usize>) -> Vec<f64> {
        let (domain, points) = (&self.ensemble.domain, &self.cells[points]);
        let cells = match domain.variables.iter().any(|own| own.is_by_cell()) && !points.is_empty()
        {
            true => Vec::from_iter(points.iter().map(|&own| self.ensemble.cell_of(own))),
            false => vec![0],
        };
        let of_layer = |(variable, level): (usize, usize)| {
            let levels = &domain.variables[variable];
            // A cell without depths is dry in this variable.
            let unknown = if levels.has_depths() { 0.0 } else { f64::NAN };
            cells
                .iter()
                .map(move |&cell| levels.depth(level, cell).unwrap_or(unknown))
        };
        domain.layers().flat_map(of_layer).collect()
    }

    /// The values of some points, by member, layer and point.
    pub fn part(&self, points: Range<usize>) -> Result<Vec<F>> {
        check_points(&points, self.points.len())?;
        let fields = self
            .ensemble
            .values
            .chunks(self.ensemble.size.points.max(1));
        let cells = &self.cells[points];
        let mut values = Vec::with_capacity(self.size_of(cells.len()).values());
        fields.for_each(|field| values.extend(cells.iter().map(|&cell| field[cell])));
        Ok(values)
    }

    /// Replaces a [`part`](Self::part), as with one that another machine has analysed.
    pub fn set_part(&mut self, points: Range<usize>, values: &[F]) -> Result<()> {
        check_points(&points, self.points.len())?;
        check_length("part", values.len(), self.size_of(points.len()).values())?;
        let fields = self
            .ensemble
            .values
            .chunks_mut(self.ensemble.size.points.max(1));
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
        options.check()?;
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
