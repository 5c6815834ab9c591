//! How everything is timed, here and in `peers.cu`.

use gridstep_benches::Result;
use std::time::Instant;

/// Samples of which the median counts, after one to warm up.
pub(crate) const SAMPLES: usize = 7;
/// Calls that are enqueued before one wait.
pub(crate) const CALLS: usize = 4;

/// Wall-clock times of one call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// When several are enqueued before one wait.
    pub(crate) seconds: f64,
    /// From enqueueing one to having waited for it.
    pub(crate) latency: f64,
}

/// Times `run`, which enqueues the number of calls that it is given, and waits for them.
pub(crate) fn time(mut run: impl FnMut(usize) -> Result<()>) -> Result<Timing> {
    let mut median = |calls: usize| -> Result<f64> {
        let mut times = Vec::new();
        for _ in 0..=SAMPLES {
            let start = Instant::now();
            run(calls)?;
            times.push(start.elapsed().as_secs_f64() / calls as f64);
        }
        times[1..].sort_by(f64::total_cmp);
        Ok(times[1 + SAMPLES / 2])
    };
    let latency = median(1)?;
    // A long call hides its own start, so several at once would only take longer to measure.
    let seconds = if latency < 0.1 {
        median(CALLS)?
    } else {
        latency
    };
    Ok(Timing { seconds, latency })
}
