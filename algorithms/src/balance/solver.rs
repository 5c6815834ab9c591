//! From costs to their split: the device finds the least time, and the host cuts by it.

use super::kernel::{ArgsLaunch, Parts};
use super::loads::Loads;
use super::{Error, Split};
use crate::occupancy::Occupancy;
use gridstep_core::{
    Backend, Binder, Buffer, DeviceBuffer, DeviceKind, Job, Options, Queue, Shape,
};

/// The most entries of the programme, on a GPU and elsewhere. Each takes some tens of milliseconds.
const MOST_PLACES: [usize; 2] = [1 << 24, 1 << 19];
/// An entry's search, in units of a shape's work.
const UNITS_OF_A_PLACE: usize = 128;

pub(super) fn split(
    queue: &Queue,
    costs: &[f64],
    speeds: &[f64],
    run: &Options,
) -> Result<Split, Error> {
    let (loads, limits) = (Loads::new(costs, speeds)?, &queue.info().limits);
    let bands = loads.bands(MOST_PLACES[usize::from(limits.kind != DeviceKind::Gpu)]);
    let row_len = bands
        .iter()
        .map(|[first, last]| last + 1 - first)
        .max()
        .unwrap_or(1);
    let (occupancy, work) = (Occupancy::new(limits, run), row_len * UNITS_OF_A_PLACE);
    let lanes = occupancy.lanes(256);
    let blocks = occupancy
        .blocks(4, work)
        .min(row_len.div_ceil(lanes.max(32)));
    let job = SplitJob {
        shape: Shape::new(blocks as u32, lanes as u32, speeds.len() as u32).with_work(work as u64),
        sums: queue.upload(&loads.sums)?,
        slownesses: queue.upload(&loads.slownesses)?,
        bands: queue.upload(
            &bands
                .iter()
                .flatten()
                .map(|&place| place as u32)
                .collect::<Vec<_>>(),
        )?,
        times: queue.allocate(2 * row_len)?,
    };
    let report = queue.run(&job, run)?;
    let last = (speeds.len() - 1) % 2 * row_len;
    let bounds = loads.bounds(job.times.slice(last..=last)?.download()?[0]);

    let load = |(pair, speed): (&[usize], &f64)| {
        costs[pair[0]..pair[1]]
            .iter()
            .fold(0.0, |sum, cost| sum + cost)
            / speed
    };
    let loads: Vec<_> = bounds.windows(2).zip(speeds).map(load).collect();
    let max_load = loads.iter().copied().fold(0.0, f64::max);
    let total: f64 = costs.iter().sum();
    let imbalance = if total > 0.0 {
        max_load / total * speeds.iter().sum::<f64>()
    } else {
        1.0
    };
    Ok(Split {
        bounds,
        loads,
        max_load,
        imbalance,
        report,
    })
}

struct SplitJob {
    shape: Shape,
    sums: DeviceBuffer<u64>,
    slownesses: DeviceBuffer<u64>,
    bands: DeviceBuffer<u32>,
    times: DeviceBuffer<u128>,
}

impl Job for SplitJob {
    type Program = Parts;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(
            bind.input(&self.sums),
            bind.input(&self.slownesses),
            bind.input(&self.bands),
            bind.output(&self.times),
            self.times.len() as u32 / 2,
        )
    }
}
