//! Joules, from NVML for NVIDIA's GPUs and from Linux's RAPL for CPUs.
//!
//! A counter may advance only every tenth of a second. So a [`Meter`] notes when it does, finds the power
//! between two such moments, and repeats short work until there are enough of them. A device's counter
//! covers all that runs on it, other programs too.

mod sensor;

pub use sensor::Sensor;

use gridstep_core::Backend;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Between two looks at the counter.
const POLL: Duration = Duration::from_millis(10);
/// The steps of the counter that are remembered: an hour's or more.
const MEMORY: usize = 360_000;
/// A span is cut into so many windows, for the spread. Each needs a step of the counter.
const WINDOWS: usize = 4;
/// Work is repeated for this much longer than was asked, if the counter has not moved enough.
const PATIENCE: Duration = Duration::from_secs(3);

/// Why there are no joules. It is never reported as zero.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not there to be used.
    #[error("energy is not available: {reason}")]
    Unavailable {
        /// Why.
        reason: String,
    },

    /// The counter is too coarse for the time.
    #[error("{time:?} is too short to measure: the counter advanced {steps} times, and must {} times", WINDOWS + 1)]
    TooShort {
        /// How long was measured.
        time: Duration,
        /// How often the counter advanced.
        steps: usize,
    },
}

/// The power over a span of time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The mean.
    pub watts: f64,
    /// The greatest less the least of its four quarters.
    pub spread: f64,
}

/// The cost of some work, idle power included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// Of one call.
    pub joules: f64,
    /// Of one call.
    pub seconds: f64,
    /// While the calls ran.
    pub draw: Draw,
    /// How often it ran.
    pub calls: u64,
}

/// Watches a counter, from a thread that ends with it.
#[derive(Debug)]
pub struct Meter {
    log: Arc<Mutex<Log>>,
}

/// When the counter advanced and to what, unless it has failed.
type Log = Result<VecDeque<(Instant, f64)>, Error>;

impl Meter {
    /// For a backend's device. Reading RAPL usually takes root, and virtual machines hide it.
    pub fn of(backend: &impl Backend) -> Result<Self, Error> {
        Self::new(sensor::of(backend)?)
    }

    /// For a counter of your own.
    pub fn new(mut sensor: Box<dyn Sensor>) -> Result<Self, Error> {
        let (mut last, log) = (sensor.joules()?, Arc::new(Mutex::new(Ok(VecDeque::new()))));
        let shared = Arc::downgrade(&log);
        let watch = move || {
            while let Some(log) = shared.upgrade() {
                let (joules, now) = (sensor.joules(), Instant::now());
                match (&mut *lock(&log), joules) {
                    (Ok(steps), Ok(joules)) if joules > last => {
                        steps.drain(..steps.len().saturating_sub(MEMORY));
                        steps.push_back((now, joules));
                        last = joules;
                    }
                    (log, Err(error)) => return *log = Err(error),
                    _ => {}
                }
                std::thread::sleep(POLL);
            }
        };
        let thread = std::thread::Builder::new()
            .name("gridstep-energy".into())
            .spawn(watch);
        thread
            .map(|_| Self { log })
            .map_err(|cause| Error::Unavailable {
                reason: cause.to_string(),
            })
    }

    /// The power during a span that has passed, within the last hour.
    pub fn draw(&self, span: Range<Instant>) -> Result<Draw, Error> {
        let log = lock(&self.log);
        let all = log.as_ref().map_err(Clone::clone)?;
        let [first, end] =
            [span.start, span.end].map(|time| all.partition_point(|step| step.0 < time));
        let steps = end.saturating_sub(first);
        if steps <= WINDOWS {
            return Err(Error::TooShort {
                time: span.end - span.start,
                steps,
            });
        }
        let watts = |windows: Range<usize>| {
            let [from, to] = [windows.start, windows.end]
                .map(|window| all[first + (steps - 1) * window / WINDOWS]);
            (to.1 - from.1) / (to.0 - from.0).as_secs_f64()
        };
        let quarters = || (0..WINDOWS).map(|window| watts(window..window + 1));
        Ok(Draw {
            watts: watts(0..WINDOWS),
            spread: quarters().fold(0.0, f64::max) - quarters().fold(f64::MAX, f64::min),
        })
    }

    /// Repeats `work` for at least `time`, and until the counter resolves it. `work` must wait for the
    /// device. Some seconds give a steady figure.
    pub fn measure(&self, time: Duration, mut work: impl FnMut()) -> Result<Measurement, Error> {
        let (start, mut calls) = (Instant::now(), 0);
        loop {
            work();
            calls += 1;
            let elapsed = start.elapsed();
            let seconds = elapsed.as_secs_f64() / calls as f64;
            match (elapsed >= time).then(|| self.draw(start..start + elapsed)) {
                None => {}
                Some(Err(Error::TooShort { .. })) if elapsed - time < PATIENCE => {}
                Some(draw) => {
                    return draw.map(|draw| Measurement {
                        joules: draw.watts * seconds,
                        seconds,
                        draw,
                        calls,
                    });
                }
            }
        }
    }

    /// The power while this thread does nothing for so long.
    pub fn idle(&self, time: Duration) -> Result<Draw, Error> {
        Ok(self.measure(time, || std::thread::sleep(POLL))?.draw)
    }
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().unwrap_or_else(PoisonError::into_inner)
}
