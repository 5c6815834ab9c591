//! Measures the model's constants on a device.

use super::element::Precision;
use super::kernel::gauge::{ArgsLaunch, Gauge, TURN_OPERATIONS};
use super::kernel::real::Types;
use super::{Error, Model};
use cubecl::ir::FloatKind;
use gridstep_core::{
    Backend, Binder, DeviceBuffer, DeviceKind, Job, Options, Result, Runner, Shape,
};
use std::time::Instant;

/// Each load is made heavier until it takes this long.
const GPU_LONG_ENOUGH: f64 = 2e-3;
/// On the host's cores a run may wait for several time slices, which must not pass for the load.
const HOST_LONG_ENOUGH: f64 = 40e-3;
const SAMPLES: usize = 3;
/// The packets that are copied: 64 MiB, which with their copy is more than a cache holds.
const PACKETS: usize = 1 << 22;
const PACKET_BYTES: usize = 16;
const LANES: u32 = 256;
const GPU_COPIES: u32 = 4;
/// A barrier takes as long as so many loads. Timing one would take another kernel to compile.
const BARRIER_LOADS: f64 = 6.5;
/// The most turns of a loop, and the most launches of a sample.
const MAX_TURNS: u32 = 1 << 20;
const MAX_LAUNCHES: u32 = 256;

impl Model {
    /// Measures a device with small kernels of its own. That takes under a second on an H100, and
    /// a few seconds on a CPU.
    ///
    /// Plans only get faster or slower by it, so a busy device cannot make a result wrong.
    pub fn calibrate(backend: &impl Backend) -> std::result::Result<Self, Error> {
        let queue = backend.queue();
        let limits = &queue.info().limits;
        let allocate = || queue.allocate(PACKETS * PACKET_BYTES / size_of::<u32>());
        let memory = [allocate()?, allocate()?];
        let runner = &mut Runner::new(queue, &Options::default())?;
        let (lanes, is_gpu) = (LANES.min(limits.max_lanes), limits.kind == DeviceKind::Gpu);
        let idle = GaugeJob {
            memory: &memory,
            real: FloatKind::F32,
            shape: Shape::new(1, 1, 1),
            counts: Counts::default(),
            launches: 1,
        };
        let turns = limits.loop_turns.map_or(MAX_TURNS, |turns| turns / 2);
        let with = |counts| GaugeJob { counts, ..idle };
        let enough = if is_gpu {
            GPU_LONG_ENOUGH
        } else {
            HOST_LONG_ENOUGH
        };

        let mut model = Self::of(limits);
        model.launch = slope(runner, enough, MAX_LAUNCHES, |launches| GaugeJob {
            launches,
            ..idle
        })?;
        model.step = slope(runner, enough, turns, |steps| {
            with(Counts {
                steps,
                ..idle.counts
            })
        })?;
        model.load = slope(runner, enough, turns, |hops| {
            with(Counts {
                hops,
                ..idle.counts
            })
        })?;

        model.barrier = BARRIER_LOADS * model.load;

        let copies = if is_gpu {
            GPU_COPIES
        } else {
            (PACKETS as u32 / lanes / 16).min(turns)
        };
        let copying = slope(runner, enough, MAX_LAUNCHES, |launches| GaugeJob {
            shape: Shape::new(PACKETS as u32 / lanes / copies, lanes, 1),
            launches,
            ..with(Counts {
                copies,
                ..idle.counts
            })
        })?;
        model.bandwidth = (2 * PACKETS * PACKET_BYTES) as f64 / copying;

        let mut rate = |real| -> Result<f64> {
            let turn = slope(runner, enough, turns, |arithmetic| GaugeJob {
                real,
                shape: Shape::new(limits.max_present, lanes, 1),
                ..with(Counts {
                    arithmetic,
                    ..idle.counts
                })
            })?;
            Ok(f64::from(limits.max_present * lanes) * TURN_OPERATIONS as f64 / turn)
        };
        model.single_rate = rate(FloatKind::F32)?;
        if limits.float64 && limits.int64 {
            model.double_rate = rate(FloatKind::F64)?;
        }
        Ok(model)
    }
}

/// The seconds that each further unit of a load takes, apart from what any run costs.
fn slope<'a>(
    runner: &mut Runner,
    enough: f64,
    most: u32,
    job: impl Fn(u32) -> GaugeJob<'a>,
) -> Result<f64> {
    let mut time = |units: u32| -> Result<f64> {
        let (job, start) = (job(units), Instant::now());
        (0..job.launches).try_for_each(|_| runner.enqueue(&job))?;
        runner.finish()?;
        Ok(start.elapsed().as_secs_f64())
    };
    // The first runs compile the kernel.
    let mut units = 2;
    time(1).and(time(units))?;
    let mut least =
        |units| (0..SAMPLES).try_fold(f64::MAX, |least, _| time(units).map(|time| time.min(least)));
    while units * 4 <= most && least(units)? < enough {
        units *= 4;
    }
    let (short, long) = (least(units / 2)?, least(units)?);
    // Noise must not make it zero.
    Ok((long - short).max(long / 8.0) / f64::from(units / 2))
}

#[derive(Clone, Copy, Default)]
struct Counts {
    copies: u32,
    arithmetic: u32,
    steps: u32,
    hops: u32,
}

#[derive(Clone, Copy)]
struct GaugeJob<'a> {
    memory: &'a [DeviceBuffer<u32>; 2],
    real: FloatKind,
    shape: Shape,
    counts: Counts,
    launches: u32,
}

impl Job for GaugeJob<'_> {
    type Program = Gauge;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let types = Types {
            real: self.real,
            stored: self.real,
            width: Precision::of(self.real).packet_rows(),
        };
        let (source, target) = (bind.input(&self.memory[0]), bind.output(&self.memory[1]));
        let Counts {
            copies,
            arithmetic,
            steps,
            hops,
        } = self.counts;
        ArgsLaunch::new(types, source, target, copies, arithmetic, steps, hops, 0)
    }
}
