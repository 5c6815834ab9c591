//! Multiplies each test by the backends and the ways, and makes skips visible.

use gridstep::{AnyBackend, Backend, BackendKind, DeviceKind, Limits, Options, Report, Way};
use libtest_mimic::{Arguments, Completion, Trial};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const WAYS: [Way; 3] = [Way::Persistent, Way::Crowded, Way::Relaunch];

/// Where the default run has a test. The full run has every test everywhere.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tier {
    Quick,
    /// In one way, and not on an emulated GPU, whose compiler is slow.
    Slow,
    /// Nowhere: an exhaustive matrix.
    Full,
}

/// Why a test did not pass.
pub(crate) enum Stop {
    Skip(String),
    Fail(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Fail(error.to_string())
    }
}

pub(crate) type Outcome = Result<(), Stop>;

pub(crate) fn skip_unless(condition: bool, reason: &str) -> Outcome {
    if condition {
        Ok(())
    } else {
        Err(Stop::Skip(reason.into()))
    }
}

fn is_full() -> bool {
    std::env::var_os("GRIDSTEP_FULL").is_some()
}

pub(crate) fn data_folder() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    std::env::var_os("GRIDSTEP_DATA").map_or_else(beside, PathBuf::from)
}

/// Where and how a test runs.
#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) kind: BackendKind,
    pub(crate) backend: AnyBackend,
    /// `None` for a test that runs once on each backend.
    pub(crate) way: Option<Way>,
}

impl Case {
    pub(crate) fn options(&self) -> Options {
        let options = Options::default().allow_one_block();
        self.way.into_iter().fold(options, Options::way)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.backend.info().limits
    }

    pub(crate) fn is_gpu(&self) -> bool {
        self.limits().kind == DeviceKind::Gpu && !self.is_emulated()
    }

    /// Under a profile, an emulator gets the plans of a GPU.
    pub(crate) fn is_emulated(&self) -> bool {
        #[cfg(feature = "wgpu")]
        return self.kind == BackendKind::Wgpu && !gridstep::WgpuBackend::has_gpu();
        #[cfg(not(feature = "wgpu"))]
        false
    }

    pub(crate) fn waits(&self) -> bool {
        matches!(self.way, Some(Way::Persistent | Way::Crowded))
    }

    /// Not a power of two, and more than a warp.
    pub(crate) fn lanes(&self) -> u32 {
        self.limits()
            .max_lanes
            .min(if self.is_gpu() { 96 } else { 12 })
    }

    /// Enough blocks to fill the device, and more than that unless all must be present.
    pub(crate) fn blocks(&self) -> u32 {
        let extra = if self.way == Some(Way::Persistent) {
            0
        } else {
            5
        };
        self.limits().multiprocessors + extra
    }

    /// `quick` in the default run, and `full` in the exhaustive one.
    pub(crate) fn sized<T>(&self, quick: T, full: T) -> T {
        if is_full() { full } else { quick }
    }

    /// `count`, or a tenth of it where phases are slow.
    pub(crate) fn phases(&self, count: u32) -> u32 {
        let is_fast = self.is_gpu() || (self.waits() && self.limits().kind == DeviceKind::Cpu);
        if is_fast { count } else { count / 10 }
    }

    /// Right answers would hide a barrier that fell back to fewer blocks.
    #[track_caller]
    pub(crate) fn assert_ran_as_asked(&self, report: Report) {
        let crowded = self.way == Some(Way::Crowded) && report.planned > 1;
        assert_eq!(report.present < report.planned, crowded, "{report:?}");
        if report.planned > 1 {
            assert_eq!(Some(report.way), self.way);
        }
    }
}

pub(crate) struct Suite {
    backends: Vec<(BackendKind, gridstep::Result<AnyBackend>)>,
    trials: Vec<Trial>,
}

impl Suite {
    pub(crate) fn new() -> Self {
        Self {
            backends: BackendKind::ALL
                .iter()
                .map(|&kind| (kind, kind.open()))
                .collect(),
            trials: Vec::new(),
        }
    }

    pub(crate) fn add(
        &mut self,
        name: &str,
        in_every_way: bool,
        tier: Tier,
        test: fn(&Case) -> Outcome,
    ) {
        let required = std::env::var("GRIDSTEP_REQUIRE").unwrap_or_default();
        let ways = if in_every_way {
            WAYS.map(Some).to_vec()
        } else {
            vec![None]
        };
        for (kind, backend) in &self.backends {
            for &way in &ways {
                let is_required = required.split(',').any(|name| name.trim() == kind.name());
                let (kind, backend) = (*kind, backend.clone());
                let way_name = way.map_or("once".into(), |way| way.to_string());
                let name = format!("{kind}::{way_name}::{}", name.trim_start_matches("suite::"));
                self.trials.push(Trial::ignorable_test(name, move || {
                    let outcome = match backend {
                        Ok(backend) => run_case(Case { kind, backend, way }, tier, test),
                        Err(error) if is_required => Err(error.into()),
                        Err(error) => Err(Stop::Skip(error.to_string())),
                    };
                    match outcome {
                        Ok(()) => Ok(Completion::Completed),
                        Err(Stop::Skip(reason)) => Ok(Completion::ignored_with(reason)),
                        Err(Stop::Fail(message)) => Err(message.into()),
                    }
                }));
            }
        }
    }

    pub(crate) fn run(self) -> ExitCode {
        for (_, backend) in &self.backends {
            match backend.as_ref().map(Backend::info) {
                Ok(info) => eprintln!("{}: {} through {}", info.backend, info.name, info.compiler),
                Err(error) => eprintln!("{error}"),
            }
        }
        let mut arguments = Arguments::from_args();
        // A persistent run wants the whole device.
        arguments.test_threads.get_or_insert(1);
        libtest_mimic::run(&arguments, self.trials).exit_code()
    }
}

fn run_case(case: Case, tier: Tier, test: fn(&Case) -> Outcome) -> Outcome {
    let is_safe = case
        .way
        .is_none_or(|way| case.backend.info().ways().contains(&way));
    skip_unless(is_safe, "this way is not safe on the device")?;
    let is_first_way = (case.way).is_none_or(|way| way == case.backend.info().ways()[0]);
    let is_native = !case.is_emulated();
    let is_default = tier == Tier::Quick || (tier == Tier::Slow && is_first_way && is_native);
    skip_unless(is_default || is_full(), "it is left to the full run")?;
    test(&case)
}

/// Defines a module's `register`, from its tests for every way and those that run once.
/// A name may be followed by its [`Tier`], as in `every_size: Full`.
macro_rules! tests {
    (
        every_way: [$($each:ident $(: $each_tier:ident)?),* $(,)?],
        once: [$($once:ident $(: $once_tier:ident)?),* $(,)?] $(,)?
    ) => {
        pub(crate) fn register(suite: &mut crate::harness::Suite) {
            $(tests!(suite, $each, true, $($each_tier)? Quick);)*
            $(tests!(suite, $once, false, $($once_tier)? Quick);)*
        }
    };
    ($suite:ident, $test:ident, $in_every_way:literal, $tier:ident $(Quick)?) => {
        let name = concat!(module_path!(), "::", stringify!($test));
        $suite.add(name, $in_every_way, crate::harness::Tier::$tier, $test);
    };
}
pub(crate) use tests;
