//! `gridstep selftest`.

use crate::common::Common;
use crate::devices::Limits;
use crate::error::{Error, Result, complain};
use crate::output::Outputs;
use gridstep::{AnyBackend, Backend, DeviceKind, Options, Way, conformance, stress};
use serde::Serialize;
use std::fmt;
use std::time::Instant;

/// Barriers in a run by default, where they are fast and where they are launches or emulated.
const MANY_BARRIERS: u32 = 100_000;
const FEW_BARRIERS: u32 = 1000;
const EXCHANGE: &str = "barriers";
const FAILED: &str = "failed";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  gridstep selftest --only scan")]
pub(crate) struct Arguments {
    /// Barriers to cross in each run [default: 100000, or 1000 where they are slow]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    barriers: Option<u32>,
    /// Runs only the checks whose names hold one of these words; that of the exchange is "barriers"
    #[arg(long, value_name = "WORD", value_delimiter = ',')]
    only: Vec<String>,
}

impl Arguments {
    fn wants(&self, name: &str) -> bool {
        let holds = |word: &String| name.to_lowercase().contains(&word.to_lowercase());
        self.only.is_empty() || self.only.iter().any(holds)
    }
}

#[derive(Serialize)]
struct Record {
    ok: bool,
    backend: &'static str,
    name: String,
    version: &'static str,
    system: String,
    driver: String,
    compiler: &'static str,
    limits: Limits,
    /// The way and the cost of the first run, which is what other commands would use.
    sync: String,
    barrier_seconds: Option<f64>,
    seconds: f64,
    runs: Vec<Run>,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    /// `ok`, `failed` or `skipped`.
    outcome: &'static str,
    /// Why it is not ok.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    seconds: f64,
}

impl Check {
    fn of(check: &conformance::Check) -> Self {
        let start = Instant::now();
        let (outcome, cause) = match check.lacks().map_or_else(|| Ok(check.run()), Err) {
            Ok(Ok(())) => ("ok", None),
            Ok(Err(failure)) => (FAILED, Some(failure.cause)),
            Err(what) => ("skipped", Some(format!("the device has no {what}"))),
        };
        let (name, seconds) = (check.name().into(), start.elapsed().as_secs_f64());
        Self {
            name,
            outcome,
            cause,
            seconds,
        }
    }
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

    let mut checks = conformance::every_algorithm(&backend, &common.options());
    let names = Vec::from_iter(
        [EXCHANGE]
            .into_iter()
            .chain(checks.iter().map(conformance::Check::name)),
    );
    if !names.iter().any(|name| arguments.wants(name)) {
        return Err(Error::Usage(format!(
            "--only names no check; they are {}",
            names.join(", ")
        )));
    }
    checks.retain(|check| arguments.wants(check.name()));

    let mut runs = Vec::new();
    for &way in [usual]
        .iter()
        .chain(others)
        .filter(|_| arguments.wants(EXCHANGE))
    {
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
    // A driver that crashes takes the report with it, and this line then says where.
    let run = |check: &conformance::Check| {
        if !common.quiet && !common.json {
            complain(&format_args!("checking {}", check.name()));
        }
        Check::of(check)
    };
    let checks = Vec::from_iter(checks.iter().map(run));
    let failed = runs.iter().filter(|run| !run.ok).count()
        + checks.iter().filter(|own| own.outcome == FAILED).count();
    let (info, total) = (backend.info(), runs.len() + checks.len());
    let record = Record {
        ok: failed == 0,
        backend: info.backend,
        name: info.name.clone(),
        version: env!("CARGO_PKG_VERSION"),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        driver: info.driver.clone(),
        compiler: info.compiler,
        limits: Limits::of(&info.limits),
        sync: usual.to_string(),
        barrier_seconds: runs.first().and_then(Run::cost),
        seconds: start.elapsed().as_secs_f64(),
        runs,
        checks,
    };
    outputs.write_records(common, std::slice::from_ref(&record))?;
    Error::if_any(failed, total, "checks failed")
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
        let Self {
            version,
            system,
            compiler,
            sync,
            limits,
            ..
        } = self;
        writeln!(
            formatter,
            "gridstep {version} on {system}; compiler: {compiler}; sync: {sync}"
        )?;
        if !self.driver.is_empty() {
            writeln!(formatter, "driver: {}", self.driver)?;
        }
        writeln!(formatter, "{limits}")?;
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
        for Check {
            name,
            outcome,
            cause,
            seconds,
        } in &self.checks
        {
            match cause {
                Some(cause) => writeln!(formatter, "  {name:<24} {outcome}: {cause}")?,
                None => writeln!(formatter, "  {name:<24} {outcome}, {seconds:.1} s")?,
            }
        }
        formatter.write_str(if self.ok { "ok" } else { "FAILED" })
    }
}
