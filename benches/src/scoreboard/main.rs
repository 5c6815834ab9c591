//! Times gridstep and its peers on the same inputs in one run, and prints the ratios.

mod align;
mod banded;
#[cfg(feature = "wgpu")]
mod bare_wgpu;
mod barrier;
mod board;
mod calls;
mod cg;
mod chart;
mod cuda_peer;
mod ecl_mst;
mod fft;
mod forest;
mod growth;
mod joules;
mod knapsack;
mod lapack;
mod ocean;
mod order;
mod page;
mod paths;
mod schedule;
mod search;
mod stencil;
mod survey;
mod targets;
mod timing;
mod tridiagonal;
mod vulkan_targets;
#[cfg(feature = "wgpu")]
mod wgpu_sort;

use board::Board;
use clap::Parser;
use cuda_peer::CudaPeer;
use gridstep::{AnyBackend, Backend, BackendKind, DeviceKind};
use gridstep_benches::Result;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

type Benchmark = fn(&mut Bench, &AnyBackend) -> Result<()>;

/// On the CPU their best peers are Python's, so `python/benches/peers.py` times them there.
const OF_GPUS: &[Benchmark] = &[
    order::measure,
    forest::measure,
    paths::measure,
    align::measure,
];
const BENCHMARKS: &[Benchmark] = &[
    barrier::measure,
    stencil::measure,
    cg::measure,
    calls::measure,
    knapsack::measure,
    search::measure,
    fft::measure,
    ocean::measure,
    schedule::measure,
    tridiagonal::measure,
    banded::measure,
    survey::measure,
    growth::measure,
];

/// Times gridstep and its peers. Every result is checked before it is timed.
#[derive(Parser)]
struct Arguments {
    /// The backends to time [default: all that have a real device]
    #[arg(long, value_delimiter = ',')]
    backends: Option<Vec<BackendKind>>,
    /// Only the benchmarks whose names hold this text; it may be given several times
    #[arg(long)]
    only: Vec<String>,
    /// The folder of published instances
    #[arg(long, env = "GRIDSTEP_DATA", default_value = "../shared/data")]
    data: PathBuf,
    /// A build of ECL-MST, to time on the same graphs
    #[arg(long, env = "GRIDSTEP_ECL_MST", value_name = "PROGRAM")]
    ecl_mst: Option<PathBuf>,
    /// Keeps the graphs in this folder, in the binary format of ECL-MST
    #[arg(long, value_name = "FOLDER")]
    graphs: Option<PathBuf>,
    /// Also repeats each call for so many seconds, to measure its joules
    #[arg(long, value_name = "SECONDS")]
    energy: Option<u64>,
    /// Adds the rows of an earlier run's JSON, as from a build with the other CUDA compiler
    #[arg(long, value_name = "FILE")]
    merge: Vec<PathBuf>,
    /// Times nothing, and only prints and draws the merged rows
    #[arg(long)]
    redraw: bool,
    /// Writes scoreboard.json and the charts to this folder
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Writes the page of the docs to this file
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
}

/// What a benchmark needs besides its backend.
struct Bench<'a> {
    board: &'a mut Board,
    arguments: &'a Arguments,
    /// On CUDA, where nvcc is installed.
    peer: Option<CudaPeer>,
}

impl Arguments {
    fn wants(&self, benchmark: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| benchmark.contains(text))
    }
}

impl Bench<'_> {
    fn wants(&self, benchmark: &str) -> bool {
        self.arguments.wants(benchmark)
    }
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("scoreboard: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    let mut board = Board::saved_in(arguments.output.clone());
    for path in &arguments.merge {
        board.merge(serde_json::from_slice(&std::fs::read(path)?)?);
    }
    let backends = backends(arguments)?;
    // Before any meter starts, since one covers only one device.
    schedule::measure_pool(&mut board, arguments, &backends)?;
    for backend in backends {
        joules::watch(&backend, arguments.energy.map(Duration::from_secs));
        let is_cuda = backend.info().backend == BackendKind::Cuda.name();
        let peer = is_cuda.then(CudaPeer::new).and_then(|built| {
            built
                .inspect_err(|error| eprintln!("skipping CUDA's own programs: {error}"))
                .ok()
        });
        let mut bench = Bench {
            board: &mut board,
            arguments,
            peer,
        };
        let is_cpu = backend.info().limits.kind == DeviceKind::Cpu;
        for measure in BENCHMARKS.iter().chain(if is_cpu { &[] } else { OF_GPUS }) {
            measure(&mut bench, &backend)?;
            bench.board.save()?;
        }
    }

    print!("{}", board.tables());
    print!("{}", growth::table(&board));
    print!("{}", targets::table(&board));
    board.save()?;
    if let Some(path) = &arguments.page {
        std::fs::write(path, page::text(&board))?;
    }
    match &arguments.output {
        Some(folder) => chart::draw_all(&board, folder),
        None => Ok(()),
    }
}

fn backends(arguments: &Arguments) -> Result<Vec<AnyBackend>> {
    if arguments.redraw {
        return Ok(Vec::new());
    }
    if let Some(kinds) = &arguments.backends {
        return kinds.iter().map(|kind| Ok(kind.open()?)).collect();
    }
    let open = |kind: &BackendKind| {
        kind.open()
            .inspect_err(|error| eprintln!("skipping: {error}"))
            .ok()
    };
    let is_real = |backend: &AnyBackend| backend.info().limits.kind != DeviceKind::Emulated;
    Ok(BackendKind::ALL
        .iter()
        .filter_map(open)
        .filter(is_real)
        .collect())
}
