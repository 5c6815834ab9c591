//! The options of every subcommand.

use crate::error::{Error, Result, complain};
use crate::size::Size;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use gridstep::element::Kind;
use gridstep::{AnyBackend, Backend, BackendKind, Limits, Options, Way};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Common options", next_display_order = 100)]
pub(crate) struct Common {
    /// Where to run; auto takes the CPU for a small problem, and else the best real GPU if there is one
    #[arg(
        long,
        global = true,
        env = "GRIDSTEP_BACKEND",
        default_value = "auto",
        ignore_case = true
    )]
    backend: Choice,
    /// Forces a way of running; one that is unsafe on the device is refused
    #[arg(long, global = true, default_value = "auto")]
    sync: Sync,
    /// Prints one JSON object a line
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Writes the full result, as text or by the extension: .csv, .tsv, .json, .npy or a format of the subcommand, each perhaps with .gz. - is standard output
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Does not say on standard error what was read, or where it runs
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    // An empty GRIDSTEP_BACKEND names none.
    #[value(alias = "")]
    Auto,
    Cpu,
    Wgpu,
    Cuda,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sync {
    Auto,
    Persistent,
    Crowded,
    Relaunch,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Precision {
    F32,
    F64,
}

impl Common {
    /// The backend that was named, if one was.
    pub(crate) fn kind(&self) -> Option<BackendKind> {
        match self.backend {
            Choice::Auto => None,
            Choice::Cpu => Some(BackendKind::Cpu),
            Choice::Wgpu => Some(BackendKind::Wgpu),
            Choice::Cuda => Some(BackendKind::Cuda),
        }
    }

    pub(crate) fn open(&self) -> gridstep::Result<AnyBackend> {
        self.kind().map_or_else(AnyBackend::auto, BackendKind::open)
    }

    /// As [`open`](Self::open), and says where `auto` runs. A small problem gets one core of the CPU.
    pub(crate) fn open_for(&self, size: Size) -> gridstep::Result<AnyBackend> {
        self.open_with(size, |_| true)
    }

    /// The same for work that computes in this type, and that `--precision` could put in another.
    pub(crate) fn open_to_compute(&self, size: Size, number: Kind) -> Result<AnyBackend> {
        let backend = self.open_with(size, |limits| number.is_supported(limits))?;
        match number.is_supported(&backend.info().limits) {
            true => Ok(backend),
            false => Err(lacking(&backend, number.name())),
        }
    }

    /// The same, where `auto` passes over the devices whose limits do not `suit` the work.
    pub(crate) fn open_with(
        &self,
        size: Size,
        suit: impl Fn(&Limits) -> bool,
    ) -> gridstep::Result<AnyBackend> {
        let may_choose = matches!(self.backend, Choice::Auto | Choice::Cpu) && self.way().is_none();
        let (backend, why) = match (may_choose && size.is_small())
            .then(open_one_core)
            .flatten()
        {
            Some(backend) => (backend, ", since the problem is small"),
            None => (
                self.kind()
                    .map_or_else(|| AnyBackend::auto_with(suit), BackendKind::open)?,
                "",
            ),
        };
        if self.kind().is_none() && !self.quiet {
            let info = backend.info();
            complain(&format_args!(
                "running on {} ({}){why}",
                info.backend, info.name
            ));
        }
        Ok(backend)
    }

    /// The way that was forced, if one was.
    pub(crate) fn way(&self) -> Option<Way> {
        match self.sync {
            Sync::Auto => None,
            Sync::Persistent => Some(Way::Persistent),
            Sync::Crowded => Some(Way::Crowded),
            Sync::Relaunch => Some(Way::Relaunch),
        }
    }

    pub(crate) fn options(&self) -> Options {
        self.way()
            .into_iter()
            .fold(Options::default(), Options::way)
    }
}

/// The refusal of a device that has no `what`, which work in f32 would not need.
pub(crate) fn lacking(backend: &AnyBackend, what: &str) -> Error {
    Error::Device(gridstep::Error::Unsupported {
        what: format!("{what}; give --precision f32 to compute in that, or {ON_THE_CPU}"),
        device: backend.info().name.clone(),
    })
}

pub(crate) const ON_THE_CPU: &str = match cfg!(feature = "cpu") {
    true => "--backend cpu",
    false => "install gridstep with --features cpu",
};

#[cfg(feature = "cpu")]
fn open_one_core() -> Option<AnyBackend> {
    (gridstep::CpuBackend::open_for_small_jobs().ok()).map(AnyBackend::new)
}

#[cfg(not(feature = "cpu"))]
fn open_one_core() -> Option<AnyBackend> {
    None
}

/// Parses one of some choices, such as an algorithm's methods, by its name.
pub(crate) fn choice_parser<M: Copy + Send + std::marker::Sync>(
    all: &'static [M],
    name_of: fn(M) -> &'static str,
) -> impl TypedValueParser<Value = M> {
    PossibleValuesParser::new(all.iter().copied().map(name_of)).try_map(move |name| {
        let found = all.iter().copied().find(|&choice| name_of(choice) == name);
        found.ok_or("there is no such choice")
    })
}
