//! Each point's observations and their distances, on the device.

use crate::ocean::kernel::search::{Measure, Search};
use crate::ocean::{Reason, plan::Plan};
use gridstep_blocks::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{
    Backend, Buffer, DeviceBuffer, Meter, Queue, Result, Runner, Shape, check_range,
};
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Lists {
    pub(super) counts: Vec<u32>,
    pub(super) longest: u32,
    /// Whether the condition of a point may be too large for `f32`.
    pub(super) has_strong_point: bool,
    /// The sum of the counts before each point, and of all.
    sums: Vec<u64>,
    /// The same, wrapping.
    pub(super) offsets: DeviceBuffer<u32>,
    pub(super) observations: DeviceBuffer<u32>,
    pub(super) distances: Bytes,
    /// If there is one and the lists do not fit together, they are written anew for each launch.
    index: Option<Index>,
}

/// What the search reads.
#[derive(Debug)]
pub(super) struct Index {
    pub(super) points: Bytes,
    pub(super) places: Bytes,
    pub(super) strengths: Bytes,
    pub(super) keys: DeviceBuffer<u32>,
    pub(super) constants: Bytes,
}

impl Lists {
    /// Counts the observations near each point. It reuses the memory of `earlier` lists of its kind, since new pages cost more than the sums.
    pub(super) fn on_sphere(
        queue: &Queue,
        runner: &mut Runner,
        plan: &Plan,
        index: Index,
        earlier: Option<Self>,
    ) -> Result<Self> {
        let (precision, len) = (plan.precision, plan.size.points);
        let mut lists = match earlier.filter(|own| own.index.is_some()) {
            Some(earlier) => earlier,
            None => Self::new(
                queue,
                vec![0; len],
                queue.allocate(1)?,
                precision.allocate(queue, 1)?,
            )?,
        };
        lists.index = Some(index);
        let mark = lists.offsets.slice(len..len + 1)?;
        mark.upload(&[0])?;
        lists.search(runner, plan, 0..len, None)?;
        lists.offsets.read_with(|found| {
            lists.counts.copy_from_slice(&found[..len]);
            lists.has_strong_point = found[len] != 0;
        })?;
        lists.sum()?;
        let room = ((lists.sums[len] as usize).min(plan.most_pairs)).max(lists.longest as usize);
        if lists.observations.len() < room {
            (lists.observations, lists.distances) =
                (queue.allocate(room)?, precision.allocate(queue, room)?);
        }
        if lists.sums[len] > 0 && lists.fit_together() {
            lists.write(queue, runner, plan, 0..len)?;
        }
        Ok(lists)
    }

    /// A caller's own. An observation whose strength is negative is skipped, and a point is strong from a sum of `strong`.
    pub(super) fn listed(
        queue: &Queue,
        precision: Kind,
        lists: &[Vec<(usize, f64)>],
        (strengths, strong): (&[f64], f64),
        radius: f64,
    ) -> Result<Self> {
        let (mut counts, mut observations, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        let mut has_strong_point = false;
        for (point, list) in lists.iter().enumerate() {
            let (before, mut sum) = (observations.len(), 0.0);
            for (entry, &(observation, distance)) in list.iter().enumerate() {
                let strength = strengths.get(observation).filter(|_| distance >= 0.0);
                let strength = *strength.ok_or(Reason::BadEntry { point, entry })?;
                if strength >= 0.0 && distance < radius {
                    observations.push(observation as u32);
                    distances.push(2.0 * distance / radius);
                    sum += strength;
                }
            }
            counts.push((observations.len() - before) as u32);
            has_strong_point |= sum >= strong;
        }
        let entries = observations.len() as u64;
        check_range("the entries of all lists", entries, 0..=u32::MAX.into())?;
        let mut lists = Self::new(
            queue,
            counts,
            queue.upload(&observations)?,
            precision.upload(queue, &distances)?,
        )?;
        lists.has_strong_point = has_strong_point;
        lists.sum().map(|()| lists)
    }

    fn new(
        queue: &Queue,
        counts: Vec<u32>,
        observations: DeviceBuffer<u32>,
        distances: Bytes,
    ) -> Result<Self> {
        let (sums, offsets) = (vec![0; counts.len() + 1], queue.allocate(counts.len() + 1)?);
        Ok(Self {
            counts,
            longest: 0,
            has_strong_point: false,
            sums,
            offsets,
            observations,
            distances,
            index: None,
        })
    }

    fn sum(&mut self) -> Result<()> {
        let (mut total, mut longest) = (0, 0);
        self.offsets.write_with(|offsets| {
            offsets[0] = 0;
            for ((&count, sum), offset) in self
                .counts
                .iter()
                .zip(&mut self.sums[1..])
                .zip(&mut offsets[1..])
            {
                (total, longest) = (total + u64::from(count), count.max(longest));
                (*sum, *offset) = (total, total as u32);
            }
        })?;
        self.longest = longest;
        Ok(())
    }

    pub(super) fn entries(&self, points: &Range<usize>) -> usize {
        (self.sums[points.end] - self.sums[points.start]) as usize
    }

    /// As many of the first `points` as have lists that fit the buffers together, and of which at most
    /// `most` have observations. There is at least one.
    pub(super) fn next_launch(&self, points: Range<usize>, most: usize) -> Range<usize> {
        let room = self.sums[points.start] + self.observations.len() as u64;
        let end = (self.sums.partition_point(|&sum| sum <= room) - 1).min(points.end);
        if end - points.start <= most {
            return points.start..end;
        }
        let mut observed = (points.start..end).filter(|&point| self.counts[point] > 0);
        points.start..observed.nth(most).unwrap_or(end)
    }

    /// Enqueues the writing of these points' lists, if need be, and returns the offset of the first entry.
    pub(super) fn prepare(
        &mut self,
        queue: &Queue,
        runner: &mut Runner,
        plan: &Plan,
        points: Range<usize>,
    ) -> Result<u32> {
        if self.fit_together() {
            Ok(0)
        } else {
            self.write(queue, runner, plan, points)
        }
    }

    fn fit_together(&self) -> bool {
        self.entries(&(0..self.counts.len())) <= self.observations.len()
    }

    fn write(
        &mut self,
        queue: &Queue,
        runner: &mut Runner,
        plan: &Plan,
        points: Range<usize>,
    ) -> Result<u32> {
        let Some(constants) = self.index.as_ref().map(|own| own.constants.clone()) else {
            return Ok(0);
        };
        let (base, len) = (self.sums[points.start] as u32, self.entries(&points));
        self.search(runner, plan, points, Some(base))?;
        let (real, shape) = (plan.precision.device_type(), Shape::covering(queue, len, 1));
        runner.enqueue(&Measure {
            real,
            constants: &constants,
            distances: &mut self.distances,
            len,
            shape,
        })?;
        Ok(base)
    }

    /// Writes the lists from `base` on, or without one only counts. A caller's own lists need no search.
    fn search(
        &mut self,
        runner: &mut Runner,
        plan: &Plan,
        points: Range<usize>,
        base: Option<u32>,
    ) -> Result<()> {
        let Some(index) = &self.index else {
            return Ok(());
        };
        let mut meter = Meter::new(points.len() as u64);
        for first in points.clone().step_by(plan.most_searched) {
            let len = plan.most_searched.min(points.end - first);
            let job = Search {
                real: plan.precision.device_type(),
                points: &index.points,
                places: &index.places,
                strengths: &index.strengths,
                keys: &index.keys,
                constants: &index.constants,
                offsets: &mut self.offsets,
                observations: &mut self.observations,
                distances: &mut self.distances,
                first,
                len,
                base: base.unwrap_or(0),
                only_counts: base.is_none(),
                shape: plan.search_shape(len),
            };
            meter.part(len as u64, || runner.enqueue(&job))?;
        }
        Ok(())
    }
}
