//! How everything is timed, here and in `peers/timing.cuh`.

use crate::joules::{self, Energy};
use gridstep::{Backend, DeviceKind};
use gridstep_benches::Result;
use std::time::{Duration, Instant};

/// Under Vulkan, an H100 that has idled runs five times slower for some tenths of a second.
const WARM_UP: Duration = Duration::from_secs(1);
/// Samples of which the median counts.
pub(crate) const SAMPLES: usize = 7;
const SLOW_SAMPLES: usize = 3;
/// Calls that are enqueued before one wait.
pub(crate) const CALLS: usize = 4;
/// The same on a GPU, for calls that take little longer than a wait.
pub(crate) const SHORT_CALLS: usize = 24;
/// Short calls take turns on copies of the input that add up to this, far more than any cache.
pub(crate) const ROTATED_BYTES: usize = 256 << 20;

/// The short calls before a wait.
pub(crate) fn calls_on(backend: &impl Backend) -> usize {
    match backend.info().limits.kind {
        DeviceKind::Cpu => CALLS,
        _ => SHORT_CALLS,
    }
}

/// Wall-clock times of one call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// When several are enqueued before one wait.
    pub(crate) seconds: f64,
    /// From enqueueing one to having waited for it.
    pub(crate) latency: f64,
    pub(crate) energy: Option<Energy>,
}

impl Timing {
    /// For calls that cannot be enqueued.
    pub(crate) fn of_one(seconds: f64) -> Self {
        Self {
            seconds,
            latency: seconds,
            energy: None,
        }
    }

    /// For one of so many steps in a call.
    pub(crate) fn per(self, steps: u32) -> Self {
        let steps = f64::from(steps);
        let energy = self.energy.map(|energy| Energy {
            joules: energy.joules / steps,
            ..energy
        });
        Self {
            seconds: self.seconds / steps,
            latency: self.latency / steps,
            energy,
        }
    }
}

/// Times `run`, which enqueues the number of calls that it is given, and waits for them.
pub(crate) fn time(run: impl FnMut(usize) -> Result<()>) -> Result<Timing> {
    time_calls(CALLS, run)
}

/// As [`time`], with so many calls before a wait.
pub(crate) fn time_calls(calls: usize, mut run: impl FnMut(usize) -> Result<()>) -> Result<Timing> {
    // The first call compiles the kernels, while the device idles.
    run(1)?;
    let start = Instant::now();
    // These calls warm the device too.
    let energy = joules::of_calls(calls, || run(calls))?;
    while start.elapsed() < WARM_UP {
        run(1)?;
    }
    let latency = median(&mut run, 1, SAMPLES)?;
    // A long call hides its own start, so several at once would only take longer to measure.
    let seconds = if latency < 0.1 {
        median(&mut run, calls, SAMPLES)?
    } else {
        latency
    };
    Ok(Timing {
        seconds,
        latency,
        energy,
    })
}

/// Times work on the host that may take seconds, and needs no warm-up.
pub(crate) fn time_slow(mut run: impl FnMut() -> Result<()>) -> Result<Timing> {
    let timing = Timing::of_one(median(&mut |_| run(), 1, SLOW_SAMPLES)?);
    Ok(Timing {
        energy: joules::of_calls(1, run)?,
        ..timing
    })
}

/// The median time of a call, when `calls` of them are enqueued before one wait.
pub(crate) fn median(
    run: &mut impl FnMut(usize) -> Result<()>,
    calls: usize,
    samples: usize,
) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..samples {
        let start = Instant::now();
        run(calls)?;
        times.push(start.elapsed().as_secs_f64() / calls as f64);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[samples / 2])
}
