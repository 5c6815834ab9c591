//! The filter on a device's buffers, for cycles of analyses.

mod analysis;
mod costs;
mod lists;

use super::reason::{bad_observation, check_radius};
use super::{MAX_LAYERS, MAX_MEMBERS, Observed, Options, Place, Real, Reason, sphere::Cells};
use crate::balance::MAX_COSTS;
use analysis::{Observations, Untyped};
use gridstep_blocks::Bytes;
use gridstep_core::{Backend, Buffer, Report, Result, Watch, check_length, check_range, watch_if};
use lists::Lists;
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

/// The shape of an ensemble, whose values go by member, then by layer, then by point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// From 2 to [`MAX_MEMBERS`].
    pub members: usize,
    /// The levels and variables of a point. They share its weights.
    pub layers: usize,
    /// The places that are analysed.
    pub points: usize,
}

impl Size {
    pub(super) fn values(self) -> usize {
        (self.members.saturating_mul(self.layers)).saturating_mul(self.points)
    }

    pub(super) fn check(self) -> Result<()> {
        let [members, layers, points] = [self.members, self.layers, self.points].map(|n| n as u64);
        check_range("the number of members", members, 2..=MAX_MEMBERS as u64)?;
        check_range("the number of layers", layers, 1..=MAX_LAYERS as u64)?;
        check_range("the number of points", points, 0..=MAX_COSTS as u64)
    }
}

/// Analyses ensembles of one size in place on the device, by the observations that it was last given.
#[derive(Debug)]
pub struct Filter<F> {
    untyped: Untyped,
    /// The unit vector of each point.
    vectors: Option<Bytes>,
    real: PhantomData<F>,
}

impl<F: Real> Filter<F> {
    /// For points whose distances the caller will [list](Self::observe_listed).
    pub fn new(backend: &impl Backend, size: Size, options: &Options) -> Result<Self> {
        Ok(Self {
            untyped: Untyped::new(backend.queue(), size, F::KIND, options)?,
            vectors: None,
            real: PhantomData,
        })
    }

    /// For points on the Earth. They stay on the device.
    pub fn on_sphere(
        backend: &impl Backend,
        size: Size,
        points: &[Place],
        options: &Options,
    ) -> Result<Self> {
        check_length("array of points", points.len(), size.points)?;
        if let Some(point) = points.iter().position(|point| !point.is_valid()) {
            return Err(Reason::BadPoint { point }.into());
        }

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
    ) -> Result<usize> {
        let untyped = &mut self.untyped;
        let points = self.vectors.as_ref().ok_or(Reason::NoPlaces)?;
        check_radius(radius_km)?;
        check_length("array of places", places.len(), observed.values.len())?;
        let (mut usable, means) = observed.usable(untyped.plan.size.members)?;
        usable.retain(|&nth| !places[nth].lon.is_nan() && !places[nth].lat.is_nan());
        if let Some(&nth) = usable.iter().find(|&&nth| !places[nth].is_valid()) {
            return Err(bad_observation(nth, "is not on the sphere"));
        }
        let cells = Cells::new(places, &usable, radius_km);
        let (queue, runner) = (&untyped.queue, &mut untyped.runner);
        let earlier = untyped.observations.as_ref().map(|own| &own.lists);
        let lists = Lists::on_sphere(queue, runner, &untyped.plan, points, &cells, earlier)?;
        self.set_observations(observed, (&cells.order, &means), lists)
    }

    /// As [`observe`](Self::observe), with a list for each point of observations and their distances,
    /// in the unit of `radius`. Lists may leave out those that are as far as that.
    pub fn observe_listed(
        &mut self,
        observed: &Observed<'_, F>,
        lists: &[Vec<(usize, f64)>],
        radius: f64,
    ) -> Result<usize> {
        check_radius(radius)?;
        check_length("array of lists", lists.len(), self.untyped.plan.size.points)?;
        let (usable, means) = observed.usable(self.untyped.plan.size.members)?;
        let mut rows = vec![None; observed.values.len()];
        for (row, &observation) in (0..).zip(&usable) {
            rows[observation] = Some(row);
        }
        let lists = Lists::listed(&self.untyped.queue, F::KIND, lists, &rows, radius)?;
        self.set_observations(observed, (&usable, &means), lists)
    }

    fn set_observations(
        &mut self,
        observed: &Observed<'_, F>,
        (order, means): (&[usize], &[f64]),
        lists: Lists,
    ) -> Result<usize> {
        let Untyped { queue, plan, .. } = &self.untyped;
        let inflation = self.untyped.options.inflation;
        let lens = [plan.size.members, plan.layout.side];
        let [perturbations, innovations] = observed.scaled((order, means), lens, inflation)?;
        self.untyped.observations = Some(Observations {
            perturbations: queue.upload(&perturbations)?.as_bytes(),
            innovations: queue.upload(&innovations)?.as_bytes(),
            count: order.len(),
            lists,
        });
        self.untyped.last = None;
        Ok(order.len())
    }

    /// The observations within the radius of each point. It is empty until there are any to count.
    pub fn counts(&self) -> &[u32] {
        (self.untyped.observations.as_ref()).map_or(&[], |own| &own.lists.counts)
    }

    /// The estimated cost of each of those points, for [`balance::split`](crate::balance::split).
    /// After a [`refit`](Self::refit) it is in seconds.
    pub fn costs(&self) -> Vec<f64> {
        self.untyped.costs.corrected(self.counts())
    }

    /// Learns the costs from the times that some parts took, with the observations that it has now.
    /// Earlier times count too. What the model cannot explain stays with the points, and the latest
    /// time makes half of that.
    pub fn refit(&mut self, times: &[(Range<usize>, Duration)]) -> Result<()> {
        self.untyped.last = None;
        let observations = self.untyped.observations.as_ref();
        let counts = observations.map_or(&[][..], |own| &own.lists.counts);
        self.untyped.costs.refit(counts, times)
    }

    /// Enqueues the analysis of some of the ensemble's points.
    pub fn enqueue(&mut self, ensemble: &impl Buffer<F>, points: Range<usize>) -> Result<()> {
        let ensemble = ensemble.device_buffer();
        check_length("ensemble", ensemble.len(), self.untyped.plan.size.values())?;
        self.untyped.enqueue(&mut ensemble.as_bytes(), points)
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it. A point that is
    /// [ill-conditioned](Reason::IllConditioned) has stayed as it was, and all others are right.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.finish()
    }

    /// Analyses all points, from the host and back.
    pub fn run(&mut self, ensemble: &[F], watch: Option<Watch<'_>>) -> Result<(Vec<F>, Report)> {
        let buffer = self.untyped.queue.upload(ensemble)?;
        let all = 0..self.untyped.plan.size.points;
        let enqueued = watch_if(watch, || self.enqueue(&buffer, all));
        let report = enqueued.and(self.finish())?;
        Ok((buffer.download()?, report))
    }
}
