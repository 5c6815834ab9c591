//! Each point's observations and their distances, on the device.

use super::Error;
use super::kernel::search::{Search, SearchArgsLaunch};
use super::sphere::Cells;
use crate::occupancy::{MAX_BLOCKS, Occupancy};
use crate::ocean::Reason;
use crate::scratch::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{
    Backend, Binder, Buffer, DeviceBuffer, Job, Options, Queue, Result, Runner, Shape, check_range,
};
use std::ops::Range;

/// The lanes that share the search for a point. A part of an analysis may have few points, and would
/// wait for its most crowded if that had only one.
const LANES: usize = 32;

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
    precision: Kind,
    points: Bytes,
    places: Bytes,
    cells: DeviceBuffer<u32>,
    constants: Bytes,
    side: u32,
    lanes: usize,
    /// Those of a launch. Where the driver limits loops, each block has one point.
    most_blocks: usize,
    most_points: usize,
}

impl Lists {
    /// Counts the observations near each of `points`, which are unit vectors. It shares the room of
    /// `earlier` lists of its kind, if that is enough.
    pub(super) fn on_sphere(
        (queue, run, runner): (&Queue, &Options, &mut Runner),
        precision: Kind,
        points: &Bytes,
        cells: &Cells,
        (most_pairs, earlier): (usize, Option<&Self>),
    ) -> Result<Self> {
        let len = points.len() / precision.bytes() / 3;
        let occupancy = Occupancy::new(&queue.info().limits, run);
        let index = Index {
            precision,
            points: points.clone(),
            places: precision.upload(queue, cells.vectors.as_flattened())?,
            cells: queue.upload(&cells.starts)?,
            constants: precision.upload(queue, &cells.constants)?,
            side: cells.side as u32,
            lanes: occupancy.lanes(LANES),
            most_blocks: occupancy.free_blocks(MAX_BLOCKS, usize::MAX),
            most_points: occupancy
                .limits
                .loop_turns
                .map_or(usize::MAX, |_| MAX_BLOCKS),
        };
        let counting = Self {
            counts: Vec::new(),
            sums: Vec::new(),
            offsets: queue.allocate(len)?,
            observations: queue.allocate(1)?,
            distances: precision.allocate(queue, 1)?,
            index: None,
        };
        index.enqueue(runner, &counting, 0..len, None)?;
        let counts = counting.offsets.download()?;
        let (sums, offsets) = summed(queue, &counts)?;
        let longest = counts.iter().max().map_or(0, |&count| count as usize);
        let room = (sums[len] as usize).min(most_pairs).max(longest).max(1);
        let (observations, distances) = match earlier
            .filter(|earlier| earlier.index.is_some() && earlier.observations.len() >= room)
        {
            Some(earlier) => (earlier.observations.clone(), earlier.distances.clone()),
            None => (queue.allocate(room)?, precision.allocate(queue, room)?),
        };
        Ok(Self {
            counts,
            sums,
            offsets,
            observations,
            distances,
            index: Some(index),
        })
    }

    /// A caller's own. `rows` has each observation's place on the device, unless it is skipped.
    pub(super) fn listed(
        queue: &Queue,
        precision: Kind,
        lists: &[Vec<(usize, f64)>],
        rows: &[Option<u32>],
        radius: f64,
    ) -> std::result::Result<Self, Error> {
        let (mut counts, mut observations, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        for (point, list) in lists.iter().enumerate() {
            let before = observations.len();
            for (entry, &(observation, distance)) in list.iter().enumerate() {
                let row = rows
                    .get(observation)
                    .filter(|_| distance >= 0.0)
                    .ok_or(Reason::BadEntry { point, entry })?;
                if let Some(row) = row.filter(|_| distance < radius) {
                    observations.push(row);
                    distances.push(2.0 * distance / radius);
                }
            }
            counts.push((observations.len() - before) as u32);
        }
        check_range(
            "the entries of all lists",
            observations.len() as u64,
            0..=u32::MAX.into(),
        )?;
        let (sums, offsets) = summed(queue, &counts)?;
        let (observations, distances) = (
            queue.upload(&observations)?,
            precision.upload(queue, &distances)?,
        );
        Ok(Self {
            counts,
            sums,
            offsets,
            observations,
            distances,
            index: None,
        })
    }

    /// Where the points from `first` on end whose lists fit together. There is at least one.
    pub(super) fn end_of_room(&self, first: usize) -> usize {
        let most = self.sums[first] + self.observations.len() as u64;
        self.sums.partition_point(|&sum| sum <= most) - 1
    }

    /// Enqueues the writing of these points' lists, if need be, and returns the offset of the first entry.
    pub(super) fn prepare(&self, runner: &mut Runner, points: Range<usize>) -> Result<u32> {
        let base = self.sums[points.start] as u32;
        self.index.as_ref().map_or(Ok(0), |index| {
            index
                .enqueue(runner, self, points, Some(base))
                .map(|()| base)
        })
    }
}

fn summed(queue: &Queue, counts: &[u32]) -> Result<(Vec<u64>, DeviceBuffer<u32>)> {
    let mut sums = Vec::with_capacity(counts.len() + 1);
    sums.push(0);
    sums.extend(counts.iter().scan(0, |sum, &count| {
        *sum += u64::from(count);
        Some(*sum)
    }));
    let offsets = queue.upload(&sums.iter().map(|&sum| sum as u32).collect::<Vec<_>>())?;
    Ok((sums, offsets))
}

impl Index {
    /// Lists from `base` on, or without one only counts.
    fn enqueue(
        &self,
        runner: &mut Runner,
        lists: &Lists,
        points: Range<usize>,
        base: Option<u32>,
    ) -> Result<()> {
        let most = self.most_points;
        points.clone().step_by(most).try_for_each(|first| {
            runner.enqueue(&SearchJob {
                index: self,
                lists,
                points: first..points.end.min(first.saturating_add(most)),
                base,
            })
        })
    }
}

struct SearchJob<'a> {
    index: &'a Index,
    lists: &'a Lists,
    points: Range<usize>,
    base: Option<u32>,
}

impl Job for SearchJob<'_> {
    type Program = Search;

    fn shape(&self) -> Shape {
        let blocks = self.points.len().min(self.index.most_blocks);
        Shape::new(blocks as u32, self.index.lanes as u32, 1)
    }

    fn args(&self, bind: &mut Binder) -> SearchArgsLaunch {
        let Self {
            index,
            lists,
            points,
            base,
        } = self;
        SearchArgsLaunch::new(
            index.precision.device_type(),
            bind.input(&index.points),
            bind.input(&index.places),
            bind.input(&index.cells),
            bind.input(&index.constants),
            index.side,
            bind.output(&lists.offsets),
            bind.output(&lists.observations),
            bind.output(&lists.distances),
            points.start as u32,
            points.end as u32,
            base.unwrap_or(0),
            base.is_some().into(),
        )
    }
}
