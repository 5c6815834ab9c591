//! Each point's observations and their distances, on the device.

use crate::ocean::kernel::search::Search;
use crate::ocean::{Reason, plan::Plan, sphere::Cells};
use gridstep_blocks::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Queue, Result, Runner, check_range};
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Lists {
    pub(super) counts: Vec<u32>,
    /// The sum of the counts before each point, and of all.
    sums: Vec<u64>,
    /// The same, wrapping.
    pub(super) offsets: DeviceBuffer<u32>,
    pub(super) observations: DeviceBuffer<u32>,
    pub(super) distances: Bytes,
    /// If there is one, the lists are written anew for each launch.
    index: Option<Index>,
}

/// What the search reads.
#[derive(Debug)]
struct Index {
    points: Bytes,
    places: Bytes,
    cells: DeviceBuffer<u32>,
    constants: Bytes,
    side: u32,
}

impl Lists {
    /// Counts the observations near each of `points`, which are unit vectors. It reuses the buffers of
    /// `earlier` lists of its kind, if those are large enough.
    pub(super) fn on_sphere(
        queue: &Queue,
        runner: &mut Runner,
        plan: &Plan,
        points: &Bytes,
        cells: &Cells,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let (precision, len) = (plan.precision, plan.size.points);
        let mut lists = Self {
            counts: Vec::new(),
            sums: Vec::new(),
            index: Some(Index {
                points: points.clone(),
                places: precision.upload(queue, cells.vectors.as_flattened())?,
                cells: queue.upload(&cells.starts)?,
                constants: precision.upload(queue, &cells.constants)?,
                side: cells.side as u32,
            }),
            offsets: queue.allocate(len)?,
            observations: queue.allocate(1)?,
            distances: precision.allocate(queue, 1)?,
        };
        lists.search(runner, plan, 0..len, None)?;
        lists.counts = lists.offsets.download()?;
        (lists.sums, lists.offsets) = summed(queue, &lists.counts)?;
        let (longest, pairs) = (lists.counts.iter().copied().max(), lists.sums[len] as usize);
        let room = (pairs.min(plan.most_pairs)).max(longest.unwrap_or(0).max(1) as usize);
        let has_room = |lists: &&Self| lists.index.is_some() && lists.observations.len() >= room;
        (lists.observations, lists.distances) = match earlier.filter(has_room) {
            Some(earlier) => (earlier.observations.clone(), earlier.distances.clone()),
            None => (queue.allocate(room)?, precision.allocate(queue, room)?),
        };
        Ok(lists)
    }

    /// A caller's own. `rows` has each observation's place on the device, unless it is skipped.
    pub(super) fn listed(
        queue: &Queue,
        precision: Kind,
        lists: &[Vec<(usize, f64)>],
        rows: &[Option<u32>],
        radius: f64,
    ) -> Result<Self> {
        let (mut counts, mut observations, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        for (point, list) in lists.iter().enumerate() {
            let before = observations.len();
            for (entry, &(observation, distance)) in list.iter().enumerate() {
                let row = rows.get(observation).filter(|_| distance >= 0.0);
                let row = row.ok_or(Reason::BadEntry { point, entry })?;
                if let Some(row) = row.filter(|_| distance < radius) {
                    observations.push(row);
                    distances.push(2.0 * distance / radius);
                }
            }
            counts.push((observations.len() - before) as u32);
        }
        let entries = observations.len() as u64;
        check_range("the entries of all lists", entries, 0..=u32::MAX.into())?;
        let (sums, offsets) = summed(queue, &counts)?;
        Ok(Self {
            counts,
            sums,
            offsets,
            observations: queue.upload(&observations)?,
            distances: precision.upload(queue, &distances)?,
            index: None,
        })
    }

    /// As many of the first `points` as have lists that fit the buffers together, and of which at most
    /// `most` have observations. There is at least one.
    pub(super) fn next_launch(&self, points: Range<usize>, most: usize) -> Range<usize> {
        let room = self.sums[points.start] + self.observations.len() as u64;
        let end = (self.sums.partition_point(|&sum| sum <= room) - 1).min(points.end);
        let mut observed = (points.start..end).filter(|&point| self.counts[point] > 0);
        points.start..observed.nth(most).unwrap_or(end)
    }

    /// Enqueues the writing of these points' lists, if need be, and returns the offset of the first entry.
    pub(super) fn prepare(
        &mut self,
        runner: &mut Runner,
        plan: &Plan,
        points: Range<usize>,
    ) -> Result<u32> {
        let base = (self.index.as_ref()).map_or(0, |_| self.sums[points.start] as u32);
        self.search(runner, plan, points, Some(base)).map(|()| base)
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
                cells: &index.cells,
                constants: &index.constants,
                side: index.side,
                offsets: &mut self.offsets,
                observations: &mut self.observations,
                distances: &mut self.distances,
                first: first as u32,
                end: (first + len) as u32,
                base: base.unwrap_or(0),
                only_counts: base.is_none(),
                shape: plan.search_shape(len),
            };
            meter.part(len as u64, || runner.enqueue(&job))?;
        }
        Ok(())
    }
}

fn summed(queue: &Queue, counts: &[u32]) -> Result<(Vec<u64>, DeviceBuffer<u32>)> {
    let mut sums = vec![0; counts.len() + 1];
    for (point, &count) in counts.iter().enumerate() {
        sums[point + 1] = sums[point] + u64::from(count);
    }
    let offsets = queue.upload(&Vec::from_iter(sums.iter().map(|&sum| sum as u32)))?;
    Ok((sums, offsets))
}
