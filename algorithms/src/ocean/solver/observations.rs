//! From a caller's observations to their scaled and sorted form on the device.

use super::analysis::Untyped;
use super::lists::{Index, Lists};
use crate::ocean::kernel::NO_FAULT;
use crate::ocean::kernel::scale::{Check, HostGiven, Permute, Scale, TOO_FAR, USED};
use crate::ocean::reason::bad_observation;
use crate::ocean::sphere::Reach;
use crate::sort::{self, Indices, Rows, Sorter};
use gridstep_blocks::Bytes;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Result, Shape};

/// The most that an innovation may be, in errors.
const FARTHEST: f64 = 1e24;

/// As they were given, and at least one.
pub(super) struct Given {
    pub(super) values: Bytes,
    pub(super) errors: Bytes,
    pub(super) views: Bytes,
    pub(super) vectors: Bytes,
    /// In halves of the vertical radius, if there is one.
    pub(super) depths: Option<Bytes>,
    pub(super) count: usize,
}

#[derive(Debug)]
pub(super) struct Observations {
    pub(super) perturbations: Bytes,
    pub(super) innovations: Bytes,
    pub(super) depths: Bytes,
    pub(super) count: usize,
    pub(super) lists: Lists,
}

/// What the check leaves on the device.
struct Checked {
    constants: Bytes,
    keys: DeviceBuffer<u32>,
    strengths: Bytes,
    counters: DeviceBuffer<u32>,
}

impl Given {
    fn bound<'a>(&'a self, members: usize, constants: &'a Bytes) -> HostGiven<'a> {
        let Self {
            values,
            errors,
            views,
            vectors,
            count,
            ..
        } = self;
        HostGiven {
            values,
            errors,
            views,
            vectors,
            members,
            count: *count,
            constants,
        }
    }
}

impl Untyped {
    /// Returns how many are used.
    pub(super) fn observe_on_sphere(
        &mut self,
        given: &Given,
        points: &Bytes,
        reach: Reach,
    ) -> Result<usize> {
        let (queue, precision) = (self.queue.clone(), self.plan.precision);
        let mut meter = Meter::new(1);
        let (checked, order, index) = meter.part(0, || {
            let checked = self.check(given, reach.cells_in_a_unit())?;
            let (keys, order) = (queue.allocate(given.count)?, queue.allocate(given.count)?);
            let options = sort::Options::default().run(self.options.run.clone());
            let mut sorter =
                Sorter::<u32, Indices>::new(&queue, &Rows::single(given.count), &options)?;
            sorter.enqueue(&checked.keys, &keys, &order)?;
            let constants = [&reach.constants()[..], &[self.strong()]].concat();
            let index = Index {
                points: points.clone(),
                places: self.permuted(&given.vectors, &order, 3)?,
                strengths: self.permuted(&checked.strengths, &order, 1)?,
                keys,
                constants: precision.upload(&queue, &constants)?,
            };
            sorter.finish().map(|_| (checked, order, index))
        })?;
        let used = checked.used()?;
        let earlier = self.observations.take().map(|own| own.lists);
        let lists = meter.part(1, || {
            Lists::on_sphere(&queue, &mut self.runner, &self.plan, index, earlier)
        })?;
        meter
            .part(0, || self.keep(given, &checked, &order, lists))
            .map(|()| used)
    }

    /// The same with a caller's lists.
    pub(super) fn observe_listed(
        &mut self,
        given: &Given,
        lists: &[Vec<(usize, f64)>],
        radius: f64,
    ) -> Result<usize> {
        let (checked, precision) = (self.check(given, 1.0)?, self.plan.precision);
        let (used, strengths) = (checked.used()?, precision.download(&checked.strengths)?);
        let lists = Lists::listed(
            &self.queue,
            precision,
            lists,
            (&strengths, self.strong()),
            radius,
        )?;
        let order = self.queue.upload(&Vec::from_iter(0..given.count as u32))?;
        self.keep(given, &checked, &order, lists).map(|()| used)
    }

    fn check(&mut self, given: &Given, cells_in_a_unit: f64) -> Result<Checked> {
        let (queue, precision, members) =
            (&self.queue, self.plan.precision, self.plan.size.members);
        let factor = (self.options.inflation / (members - 1) as f64).sqrt();
        let gross = self
            .options
            .gross_error
            .map_or(f64::INFINITY, |own| own * own);
        let constants = [factor, gross, self.largest(), FARTHEST, cells_in_a_unit];
        let mut checked = Checked {
            constants: precision.upload(queue, &constants)?,
            keys: queue.allocate(given.count)?,
            strengths: precision.allocate(queue, given.count)?,
            counters: queue.upload(&[0, NO_FAULT])?,
        };
        self.runner.enqueue(&Check {
            real: precision.device_type(),
            given: given.bound(members, &checked.constants),
            keys: &mut checked.keys,
            strengths: &mut checked.strengths,
            counters: &mut checked.counters,
            shape: Shape::covering(queue, given.count * members, 1),
        })?;
        Ok(checked)
    }

    fn keep(
        &mut self,
        given: &Given,
        checked: &Checked,
        order: &DeviceBuffer<u32>,
        lists: Lists,
    ) -> Result<()> {
        let (precision, side, count) = (self.plan.precision, self.plan.layout.side, given.count);
        let mut observations = Observations {
            perturbations: precision.allocate(&self.queue, count * side)?,
            innovations: precision.allocate(&self.queue, count)?,
            depths: match &given.depths {
                Some(depths) => self.permuted(depths, order, 1)?,
                None => precision.allocate(&self.queue, 1)?,
            },
            count,
            lists,
        };
        self.runner.enqueue(&Scale {
            real: precision.device_type(),
            given: given.bound(self.plan.size.members, &checked.constants),
            order,
            side,
            perturbations: &mut observations.perturbations,
            innovations: &mut observations.innovations,
            shape: Shape::covering(&self.queue, count * side, 1),
        })?;
        (self.observations, self.last) = (Some(observations), None);
        Ok(())
    }

    fn permuted(
        &mut self,
        numbers: &Bytes,
        order: &DeviceBuffer<u32>,
        width: usize,
    ) -> Result<Bytes> {
        let (precision, len) = (self.plan.precision, order.len() * width);
        let mut ordered = precision.allocate(&self.queue, len)?;
        let (real, shape) = (
            precision.device_type(),
            Shape::covering(&self.queue, len, 1),
        );
        self.runner.enqueue(&Permute {
            real,
            numbers,
            order,
            width,
            ordered: &mut ordered,
            shape,
        })?;
        Ok(ordered)
    }
}

impl Checked {
    fn used(&self) -> Result<usize> {
        let counters = self.counters.download()?;
        match counters[TOO_FAR] {
            NO_FAULT => Ok(counters[USED] as usize),
            far => Err(bad_observation(
                far as usize,
                "is 1e24 errors or more from the ensemble",
            )),
        }
    }
}
