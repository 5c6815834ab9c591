//! `gridstep selftest`.

use crate::common::Common;
use crate::error::{Error, Result};
use crate::output::Outputs;
use gridstep::{AnyBackend, Backend, DeviceKind, Options, Way, stress};
use serde::Serialize;
use std::fmt;
use std::time::Instant;

/// Barriers in a run by default, where they are fast and where they are launches or emulated.
const MANY_BARRIERS: u32 = 100_000;
const FEW_BARRIERS: u32 = 1000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gridstep selftest --barriers 100")]
pub(crate) struct Arguments {
    /// Barriers to cross in each run [default: 100000, or 1000 where they are slow]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    barriers: Option<u32>,
}

#[derive(Serialize)]
struct Record {
    ok: bool,
    backend: &'static str,
    name: String,
    /// The way and the cost of the first run, which is what other commands would use.
    sync: String,
    barrier_seconds: Option<f64>,
    seconds: f64,
    runs: Vec<Run>,
}

#[derive(Serialize)]
struct Run {
    ok: bool,
    sync: String,
    barrier: Option<&'static str>,
    barriers: u32,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Ran {
        blocks: u32,
        stale_reads: u64,
        barrier_seconds: f64,
    },
    Failed {
        error: String,
    },
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let outputs = Outputs::for_records(common)?;
    let backend = common.open()?;
    let start = Instant::now();
    let usual = gridstep::Report::blank(&backend, &common.options())?.way;
    let others = backend
        .info()
        .ways()
        .iter()
        .filter(|&&way| way != usual && common.way().is_none());

    let mut runs = Vec::new();
    for &way in [usual].iter().chain(others) {
        let barriers = match way {
            Way::Relaunch => vec![None],
            _ => backend.barriers().into_iter().map(Some).collect(),
        };
        runs.extend(
            barriers
                .into_iter()
                .map(|barrier| Run::of(&backend, way, barrier, arguments)),
        );
    }
    let (failed, total) = (runs.iter().filter(|run| !run.ok).count(), runs.len());
    let record = Record {
        ok: failed == 0,
        backend: backend.info().backend,
        name: backend.info().name.clone(),
        sync: usual.to_string(),
        barrier_seconds: runs.first().and_then(Run::cost),
        seconds: start.elapsed().as_secs_f64(),
        runs,
    };
    outputs.write_records(common, std::slice::from_ref(&record))?;
    Error::if_any(failed, total, "runs failed")
}

impl Run {
    fn of(
        backend: &AnyBackend,
        way: Way,
        barrier: Option<&'static str>,
        arguments: &Arguments,
    ) -> Self {
        let is_slow = way == Way::Relaunch || backend.info().limits.kind == DeviceKind::Emulated;
        let barriers =
            arguments
                .barriers
                .unwrap_or(if is_slow { FEW_BARRIERS } else { MANY_BARRIERS });
        let options = barrier
            .into_iter()
            .fold(Options::default().way(way), Options::barrier);
        // The first, short run compiles the kernel.
        let measured = stress::run(backend, &options, 1).and_then(|_| {
            let start = Instant::now();
            let outcome = stress::run(backend, &options, barriers)?;
            Ok(Outcome::Ran {
                blocks: outcome.report.present,
                stale_reads: outcome.stale_reads,
                barrier_seconds: start.elapsed().as_secs_f64() / f64::from(barriers),
            })
        });
        let outcome = measured.unwrap_or_else(|error| Outcome::Failed {
            error: error.to_string(),
        });
        let ok = matches!(outcome, Outcome::Ran { stale_reads: 0, .. });
        Self {
            ok,
            sync: way.to_string(),
            barrier,
            barriers,
            outcome,
        }
    }

    fn cost(&self) -> Option<f64> {
        match self.outcome {
            Outcome::Ran {
                barrier_seconds, ..
            } => Some(barrier_seconds),
            Outcome::Failed { .. } => None,
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}: {}", self.backend, self.name)?;
        for run in &self.runs {
            write!(
                formatter,
                "  {:<10} {:<7} ",
                run.sync,
                run.barrier.unwrap_or_default()
            )?;
            match &run.outcome {
                Outcome::Failed { error } => writeln!(formatter, "failed: {error}")?,
                Outcome::Ran {
                    blocks,
                    stale_reads,
                    barrier_seconds,
                } => writeln!(
                    formatter,
                    "{} barriers, {blocks} present, {stale_reads} stale reads, {:.2} µs each",
                    run.barriers,
                    barrier_seconds * 1e6
                )?,
            }
        }
        formatter.write_str(if self.ok { "ok" } else { "FAILED" })
    }
}
