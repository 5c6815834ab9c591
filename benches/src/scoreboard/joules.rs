//! The energy of a call: the device's power while calls repeat, times their duration.

use gridstep::Backend;
use gridstep::schedule::energy::Meter;
use gridstep_benches::Result;
use serde::{Deserialize, Serialize};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The meter of the backend that is being timed, how long calls repeat, and the idle watts. Every timing
/// looks here, so that no benchmark need pass it on.
static WATCH: Mutex<Option<(Meter, Duration, f64)>> = Mutex::new(None);
/// The sensor lags, so the start of a span is left out.
const SETTLING: Duration = Duration::from_millis(400);
const IDLE_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Energy {
    /// Of one call, idle power included.
    pub(crate) joules: f64,
    pub(crate) watts: f64,
    /// Between the quarters of the span.
    pub(crate) spread: f64,
    pub(crate) idle_watts: f64,
}

/// From now on, timings repeat their calls for so long, if the backend has a sensor.
pub(crate) fn watch(backend: &impl Backend, time: Option<Duration>) {
    let open = |time| {
        Meter::of(backend)
            .and_then(|meter| Ok((meter.idle(IDLE_TIME)?.watts, meter)))
            .map(|(idle, meter)| (meter, time + SETTLING, idle))
    };
    let watch = time.and_then(|time| open(time).inspect_err(|error| eprintln!("{error}")).ok());
    *WATCH.lock().expect("no benchmark has panicked") = watch;
}

/// How long calls should repeat, if their energy is wanted.
pub(crate) fn span() -> Option<Duration> {
    WATCH.lock().ok()?.as_ref().map(|watch| watch.1)
}

/// `run` makes so many calls, and waits for them.
pub(crate) fn of_calls(
    calls: usize,
    mut run: impl FnMut() -> Result<()>,
) -> Result<Option<Energy>> {
    let (start, mut done) = (Instant::now(), 0);
    while span().is_some_and(|span| start.elapsed() < span) {
        run()?;
        done += calls;
    }
    of_span(start, start.elapsed(), done)
}

/// For calls that have been repeated already, perhaps by another process.
pub(crate) fn of_span(start: Instant, time: Duration, calls: usize) -> Result<Option<Energy>> {
    let watch = WATCH.lock().expect("no benchmark has panicked");
    let Some((meter, _, idle_watts)) = watch.as_ref() else {
        return Ok(None);
    };
    let draw = meter.draw(start + SETTLING..start + time)?;
    Ok(Some(Energy {
        joules: draw.watts * time.as_secs_f64() / calls as f64,
        watts: draw.watts,
        spread: draw.spread,
        idle_watts: *idle_watts,
    }))
}
