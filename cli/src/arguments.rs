//! The command line.

use crate::{
    align, assimilate, balance, fft, graph, knapsack, order, schedule, selftest, tridiagonal,
};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use gridstep::{AnyBackend, BackendKind, Options, Way};
use std::path::PathBuf;

/// Algorithms on a grid-wide barrier, for CUDA, wgpu and the CPU.
#[derive(Parser)]
#[command(name = "gridstep", version)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) common: Common,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Lists the devices, and says why a backend has none
    Devices,
    /// Stresses the barrier on a device, and times it
    Selftest(selftest::Arguments),
    /// Solves 0/1 knapsack problems exactly
    Knapsack(knapsack::Arguments),
    /// Solves tridiagonal systems
    Tridiagonal(tridiagonal::Arguments),
    /// Finds the k largest values of each row
    Topk(order::TopkArguments),
    /// Sorts each row
    Sort(order::SortArguments),
    /// Finds a minimum spanning forest of a graph
    Mst(graph::mst::Arguments),
    /// Finds the shortest paths between all pairs of vertices
    Apsp(graph::apsp::Arguments),
    /// Finds the best local alignment of every query with every target
    Align(align::Arguments),
    /// Takes the Fourier transform of an array
    Fft(fft::Arguments),
    /// Splits a sequence of costs into contiguous parts whose largest is least
    Balance(balance::Arguments),
    /// Corrects an ocean ensemble by observations
    Assimilate(assimilate::Arguments),
    /// Places tasks on unlike machines, for time or for energy
    Schedule(schedule::Arguments),
}

#[derive(Args)]
#[command(next_help_heading = "Common options", next_display_order = 100)]
pub(crate) struct Common {
    /// Where to run; auto takes the best real GPU, or else the CPU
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
    /// Writes the full result, as .npy or as text by the extension
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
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

/// Parses one of an algorithm's methods by its name.
pub(crate) fn method_parser<M: Copy + Send + std::marker::Sync>(
    all: &'static [M],
    name_of: fn(M) -> &'static str,
) -> impl TypedValueParser<Value = M> {
    PossibleValuesParser::new(all.iter().copied().map(name_of)).try_map(move |name| {
        let found = all.iter().copied().find(|&method| name_of(method) == name);
        found.ok_or("there is no such method")
    })
}
