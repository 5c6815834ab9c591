//! The filter on a device's buffers, for cycles of analyses.

use super::engine::{Engine, FEATURES, Observations, features};
use super::lists::Lists;
use super::sphere::Cells;
use super::{Error, Observed, Options, Place, Real};
use crate::ocean::Reason;
use crate::scratch::Bytes;
use gridstep_core::check_length;
use gridstep_core::{Backend, Buffer, Report, Watch};
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

/// The shape of an ensemble, whose values go by member, then by layer, then by point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// From 2 to [`MAX_MEMBERS`](super::MAX_MEMBERS).
    pub members: usize,
    /// The levels and variables of a point. They share its weights.
    pub layers: usize,
    /// The places that are analysed.
    pub points: usize,
}

/// Analyses ensembles of one size in place on the device, by the observations that it was last given.
#[derive(Debug)]
pub struct Filter<F> {
    engine: Engine,
    /// The unit vector of each point.
    vectors: Option<Bytes>,
    /// For each point that has been timed, what its parts took over what the model gave for them.
    corrections: Vec<Option<f32>>,
    real: PhantomData<F>,
}

impl<F: Real> Filter<F> {
    /// For points whose distances the caller will [list](Self::observe_listed).
    pub fn new(backend: &impl Backend, size: Size, options: &Options) -> Result<Self, Error> {
        let engine = Engine::new(backend.queue(), size, F::KIND, options)?;
        Ok(Self {
            engine,
            vectors: None,
            corrections: Vec::new(),
            real: PhantomData,
        })
    }

    /// For points on the Earth. They stay on the device.
    pub fn on_sphere(
        backend: &impl Backend,
        size: Size,
        points: &[Place],
        options: &Options,
    ) -> Result<Self, Error> {
        check_length("array of points", points.len(), size.points)?;
        if let Some(point) = points.iter().position(|point| !point.is_valid()) {
            return Err(Reason::BadPoint { point }.into());
        }
        let backend = backend.queue();
        let filter = Self::new(backend, size, options)?;
        let vectors: Vec<_> = points.iter().flat_map(|point| point.vector()).collect();
        Ok(Self {
            vectors: Some(F::KIND.upload(backend, &vectors)?),
            ..filter
        })
    }

    /// Takes observations at `places`, and counts those near each point. Returns how many are used:
    /// one with NaN for a coordinate is skipped too. An infinite radius means no localisation.
    pub fn observe(
        &mut self,
        observed: &Observed<'_, F>,
        places: &[Place],
        radius_km: f64,
    ) -> Result<usize, Error> {
        let engine = &mut self.engine;
        let points = self.vectors.as_ref().ok_or(Reason::NoPlaces)?;
        super::Reason::check_radius(radius_km)?;
        check_length("array of places", places.len(), observed.values.len())?;
        let (mut usable, means) = observed.usable(engine.size.members)?;
        usable.retain(|&observation| {
            !places[observation].lon.is_nan() && !places[observation].lat.is_nan()
        });
        if let Some(&observation) = usable
            .iter()
            .find(|&&observation| !places[observation].is_valid())
        {
            return Err(Reason::BadObservation {
                observation,
                reason: "is not on the sphere",
            }
            .into());
        }
        let cells = Cells::new(places, &usable, radius_km);
        let device = (&engine.queue, &engine.options.run, &mut engine.runner);
        let room = (
            engine.plan.most_pairs,
            engine.observations.as_ref().map(|earlier| &earlier.lists),
        );
        let lists = Lists::on_sphere(device, F::KIND, points, &cells, room)?;
        self.adopt(observed, (&cells.order, &means), lists)
    }

    /// As [`observe`](Self::observe), with a list for each point of observations and their distances,
    /// in the unit of `radius`. Lists may leave out those that are as far as that.
    pub fn observe_listed(
        &mut self,
        observed: &Observed<'_, F>,
        lists: &[Vec<(usize, f64)>],
        radius: f64,
    ) -> Result<usize, Error> {
        super::Reason::check_radius(radius)?;
        check_length("array of lists", lists.len(), self.engine.size.points)?;
        let (usable, means) = observed.usable(self.engine.size.members)?;
        let mut rows = vec![None; observed.values.len()];
        (0..)
            .zip(&usable)
            .for_each(|(row, &observation)| rows[observation] = Some(row));
        let lists = Lists::listed(&self.engine.queue, F::KIND, lists, &rows, radius)?;
        self.adopt(observed, (&usable, &means), lists)
    }

    fn adopt(
        &mut self,
        observed: &Observed<'_, F>,
        (order, means): (&[usize], &[f64]),
        lists: Lists,
    ) -> Result<usize, Error> {
        let Engine {
            queue,
            size,
            plan,
            options,
            ..
        } = &self.engine;
        let [perturbations, innovations] = observed.scaled(
            (order, means),
            [size.members, plan.layout.side],
            options.inflation,
        )?;
        self.engine.observations = Some(Observations {
            perturbations: queue.upload(&perturbations)?.as_bytes(),
            innovations: queue.upload(&innovations)?.as_bytes(),
            count: order.len(),
            lists,
        });
        self.engine.last = None;
        Ok(order.len())
    }

    /// The observations within the radius of each point. It is empty until there are any to count.
    pub fn counts(&self) -> &[u32] {
        self.engine
            .observations
            .as_ref()
            .map_or(&[], |observations| &observations.lists.counts)
    }

    /// The estimated cost of each of those points, for [`balance::split`](crate::balance::split).
    /// After a [`refit`](Self::refit) it is in seconds.
    pub fn costs(&self) -> Vec<f64> {
        let mut costs = self.engine.costs(self.counts(), false);
        for (cost, correction) in costs.iter_mut().zip(&self.corrections) {
            *cost *= correction.map_or(1.0, f64::from);
        }
        costs
    }

    /// Learns the costs from the times that some parts took, with the observations that it has now.
    /// Earlier times count too. What the model cannot explain stays with the points, and the latest
    /// time makes half of that.
    pub fn refit(&mut self, times: &[(Range<usize>, Duration)]) -> Result<(), Error> {
        let measured = |(points, time): &(Range<usize>, Duration)| {
            super::Reason::check_points(points, self.counts().len())?;
            let mut sums = [0.0; FEATURES];
            for &count in &self.counts()[points.clone()] {
                sums.iter_mut()
                    .zip(features(count))
                    .for_each(|(sum, feature)| *sum += feature);
            }
            sums[FEATURES - 1] = 1.0;
            Ok((sums, time.as_secs_f64()))
        };
        let measurements = times
            .iter()
            .map(measured)
            .collect::<Result<Vec<_>, Error>>()?;
        self.engine.last = None;
        let model = &mut self.engine.model;
        model.refit(&measurements)?;
        let launch = model.weights()[FEATURES - 1];
        self.corrections.resize(self.engine.size.points, None);
        for ((points, _), (sums, seconds)) in times.iter().zip(&measurements) {
            let factor = (seconds - launch) / (model.cost(sums) - launch);
            if factor.is_finite() {
                let factor = factor.clamp(0.5, 2.0) as f32;
                // A GPU's time jumps where its blocks need one more turn, and whole steps would swing across that.
                for correction in &mut self.corrections[points.clone()] {
                    *correction = Some(correction.unwrap_or(factor).midpoint(factor));
                }
            }
        }
        Ok(())
    }

    /// Enqueues the analysis of some of the ensemble's points.
    pub fn enqueue(
        &mut self,
        ensemble: &impl Buffer<F>,
        points: Range<usize>,
    ) -> Result<(), Error> {
        (self.engine).enqueue(ensemble.device_buffer().as_bytes(), points, None)
    }

    /// Waits for all that was enqueued. A point that is [ill-conditioned](Reason::IllConditioned) has
    /// stayed as it was, and all others are right.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.engine.finish()
    }

    /// Analyses all points, from the host and back.
    pub fn run(
        &mut self,
        ensemble: &[F],
        watch: Option<Watch<'_>>,
    ) -> Result<(Vec<F>, Report), Error> {
        let buffer = self.engine.queue.upload(ensemble)?;
        let enqueued = (self.engine).enqueue(buffer.as_bytes(), 0..self.engine.size.points, watch);
        let report = enqueued.and(self.finish())?;
        Ok((buffer.download()?, report))
    }
}
