//! The filter on a device's buffers, for cycles of analyses.

mod analysis;
mod costs;
mod levels;
mod lists;
mod observations;

pub(super) use costs::Costs;

use super::reason::{bad_observation, check_radius};
use super::{MAX_LAYERS, MAX_MEMBERS, Observed, Options, Place, Real, Reason, sphere::Reach};
use crate::balance::MAX_COSTS;
use analysis::Untyped;
use gridstep_blocks::Bytes;
use gridstep_core::{Backend, Buffer, Report, Result, Watch, check_length, check_range, watch_if};
use observations::Given;
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

/// The shape of an ensemble, whose values go by member, then by layer, then by point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// From 2 to [`MAX_MEMBERS`].
    pub members: usize,
    /// The levels and variables of a point.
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
        Self::with(backend, size, None, None, options)
    }

    /// For points on the Earth. They stay on the device.
    pub fn on_sphere(
        backend: &impl Backend,
        size: Size,
        points: &[Place],
        options: &Options,
    ) -> Result<Self> {
        Self::with(backend, size, Some(points), None, options)
    }

    /// The same with the layers' depths in metres, which a [vertical radius](Options::vertical_radius_m) needs.
    /// There is one for each layer, or one for each layer and point.
    pub fn in_depth(
        backend: &impl Backend,
        size: Size,
        points: &[Place],
        depths: &[f64],
        options: &Options,
    ) -> Result<Self> {
        Self::with(backend, size, Some(points), Some(depths), options)
    }

    fn with(
        backend: &impl Backend,
        size: Size,
        points: Option<&[Place]>,
        depths: Option<&[f64]>,
        options: &Options,
    ) -> Result<Self> {
        let upload = |points: &[Place]| {
            check_length("array of points", points.len(), size.points)?;
            if let Some(point) = points.iter().position(|point| !point.is_valid()) {
                return Err(Reason::BadPoint { point }.into());
            }
            let vectors = Vec::from_iter(points.iter().map(|point| point.vector()));
            F::KIND.upload(backend, vectors.as_flattened())
        };
        Ok(Self {
            untyped: Untyped::new(backend.queue(), size, F::KIND, depths, options)?,
            vectors: points.map(upload).transpose()?,
            real: PhantomData,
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
        self.observe_at_depths(observed, places, &[], radius_km)
    }

    /// The same with a depth in metres for each, which only a vertical radius needs. It skips one whose depth is NaN.
    pub fn observe_at_depths(
        &mut self,
        observed: &Observed<'_, F>,
        places: &[Place],
        depths: &[f64],
        radius_km: f64,
    ) -> Result<usize> {
        let points = self.vectors.clone().ok_or(Reason::NoPlaces)?;
        check_radius(radius_km)?;
        check_length("array of places", places.len(), observed.values.len())?;
        observed.check(self.untyped.plan.size.members)?;
        let radius_m = self.untyped.options.vertical_radius_m;
        if radius_m.is_some() {
            check_length("array of depths", depths.len(), places.len())?;
        }
        let mut vectors = vec![[F::zeroed(); 3]; places.len()];
        let mut last = (
            Place {
                lon: f64::NAN,
                lat: 0.0,
            },
            [F::zeroed(); 3],
        );
        for (nth, (&place, vector)) in places.iter().zip(&mut vectors).enumerate() {
            let is_missing = place.lon.is_nan()
                || place.lat.is_nan()
                || (radius_m.is_some() && !depths[nth].is_finite());
            if is_missing || !observed.has_value(nth) {
                continue;
            } else if !place.is_valid() {
                return Err(bad_observation(nth, "is not on the sphere"));
            }
            // The levels of a profile follow each other.
            if place != last.0 {
                last = (place, place.vector().map(F::nearest));
            }
            *vector = last.1;
        }
        let depths = radius_m
            .map(|radius| Vec::from_iter(depths.iter().map(|own| F::nearest(2.0 * own / radius))));
        let given = self.upload(observed, vectors.as_flattened(), depths.as_deref())?;
        self.untyped
            .observe_on_sphere(&given, &points, Reach::new(radius_km))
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
        observed.check(self.untyped.plan.size.members)?;
        if self.untyped.options.vertical_radius_m.is_some() {
            return Err(Reason::ListedInDepth.into());
        }
        let anywhere = [1.0, 0.0, 0.0]
            .map(F::nearest)
            .repeat(observed.values.len());
        let given = self.upload(observed, &anywhere, None)?;
        self.untyped.observe_listed(&given, lists, radius)
    }

    /// In place of none, there is one without a place, so that no buffer is empty.
    fn upload(
        &self,
        observed: &Observed<'_, F>,
        vectors: &[F],
        depths: Option<&[F]>,
    ) -> Result<Given> {
        let upload = |numbers: &[F], of_one: usize| {
            let zeros = vec![F::zeroed(); of_one];
            Result::Ok(
                self.untyped
                    .queue
                    .upload(if numbers.is_empty() { &zeros } else { numbers })?
                    .as_bytes(),
            )
        };
        Ok(Given {
            values: upload(observed.values, 1)?,
            errors: upload(observed.errors, 1)?,
            views: upload(observed.ensemble, self.untyped.plan.size.members)?,
            vectors: upload(vectors, 3)?,
            depths: depths.map(|own| upload(own, 1)).transpose()?,
            count: observed.values.len().max(1),
        })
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
    /// [ill-conditioned](Reason::IllConditioned) has stayed as it was in such levels, and all others are right.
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
