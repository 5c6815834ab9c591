//! How the time and the memory of a call from the host grow with ten times the work.

use crate::Bench;
use crate::board::{Board, duration, platform};
use crate::knapsack::expect;
use crate::ocean::{check_analysis, world};
use crate::timing::median;
use cubecl::MemoryScope;
use gridstep::graph::Graph;
use gridstep::{
    AnyBackend, Backend, DeviceKind, align, apsp, fft, knapsack, mst, ocean, sort, topk,
    tridiagonal,
};
use gridstep_benches::{
    Network, Pattern, Relatives, Result, Systems, check_signal, dense_dijkstra, exact_result,
    kruskal_weight, plain_knapsack, random_instance, random_matrices, random_signal,
};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const NAME: &str = "growth";
const SAMPLES: usize = 3;
/// How long calls repeat while their memory is watched, since a short one can pass unseen.
const WATCHED: Duration = Duration::from_millis(200);
/// The CPU's jobs have this many times less work.
const CPU_SHARE: usize = 16;

/// A name, the usual work on a GPU, and what measures so much work.
type Job = (&'static str, usize, fn(&Trial<'_>, usize) -> Result<Cost>);
const JOBS: [Job; 9] = [
    ("knapsack of capacity 1e5, by items", 10_000, of_knapsack),
    ("tridiagonal system, by rows", 1 << 22, of_tridiagonal),
    ("top 2048, by values", 1 << 22, of_topk),
    ("sort, by keys", 1 << 22, of_sort),
    ("forest of a grid, by vertices", 1 << 20, of_forest),
    ("shortest paths, by updates", 1 << 30, of_paths),
    ("alignment with its path, by cells", 1 << 34, of_alignment),
    ("FFT, by points", 1 << 20, of_fft),
    ("ocean, by points", 16_000, of_ocean),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Growth {
    pub(crate) job: String,
    pub(crate) platform: String,
    costs: [Cost; 2],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Cost {
    work: usize,
    seconds: f64,
    bytes: u64,
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let trial = Trial {
        backend,
        data: &bench.arguments.data,
    };
    let share = match backend.info().limits.kind {
        DeviceKind::Cpu => CPU_SHARE,
        _ => 1,
    };
    for (job, usual, cost) in JOBS {
        if !bench.wants(&format!("{NAME} of {job}")) {
            continue;
        } else if job.starts_with("ocean") && !trial.data.join("ocean").is_dir() {
            eprintln!("skipping the {NAME} of {job}: its data is missing");
            continue;
        }
        let growth = Growth {
            job: job.into(),
            platform: platform(backend),
            costs: [
                cost(&trial, usual / share)?,
                cost(&trial, 10 * usual / share)?,
            ],
        };
        eprintln!("{growth:?}");
        bench.board.add_growth(growth);
    }
    Ok(())
}

pub(crate) fn table(board: &Board) -> String {
    let mut text = String::new();
    if !board.growths.is_empty() {
        text += "\n### Growth\n\n| job | backend | work | time | memory | more work | more time | more memory |\n";
        text += "|---|---|--:|--:|--:|--:|--:|--:|\n";
    }
    for Growth {
        job,
        platform,
        costs: [usual, large],
    } in &board.growths
    {
        _ = writeln!(
            text,
            "| {job} | {platform} | {:.1e} | {} | {:.1} MB | {:.1}x | {:.1}x | {:.1}x |",
            usual.work,
            duration(usual.seconds),
            usual.bytes as f64 / 1e6,
            large.work as f64 / usual.work as f64,
            large.seconds / usual.seconds,
            large.bytes as f64 / usual.bytes as f64,
        );
    }
    text
}

struct Trial<'a> {
    backend: &'a AnyBackend,
    data: &'a Path,
}

impl Trial<'_> {
    /// Checks the first call, which compiles, watches the memory of some, and times the next ones.
    fn cost<T>(
        &self,
        work: usize,
        mut call: impl FnMut() -> Result<T>,
        check: impl FnOnce(T) -> Result<()>,
    ) -> Result<Cost> {
        // What earlier calls kept would hide this one's memory.
        gridstep::kept::release()?;
        let (found, bytes) = self.with_peak_bytes(|| -> Result<T> {
            let found = call()?;
            let start = Instant::now();
            while start.elapsed() < WATCHED {
                call()?;
            }
            Ok(found)
        });
        check(found?)?;
        let seconds = median(&mut |_| call().map(drop), 1, SAMPLES)?;
        Ok(Cost {
            work,
            seconds,
            bytes,
        })
    }

    /// CubeCL keeps no peak of the bytes in use, so another thread asks for them again and again.
    fn with_peak_bytes<T>(&self, call: impl FnOnce() -> T) -> (T, u64) {
        let client = self.backend.queue().client();
        let in_use = || {
            client
                .memory_report(MemoryScope::Device)
                .usage()
                .bytes_in_use
        };
        let (before, is_done) = (in_use(), AtomicBool::new(false));
        let mut peak = before;
        let found = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    peak = peak.max(in_use());
                    std::thread::sleep(Duration::from_micros(20));
                }
            });
            let found = call();
            is_done.store(true, Ordering::Relaxed);
            found
        });
        (found, peak - before)
    }
}

fn require(is_right: bool) -> Result<()> {
    is_right.then_some(()).ok_or("a result is wrong".into())
}

fn of_knapsack(trial: &Trial<'_>, items: usize) -> Result<Cost> {
    let (problem, options) = (
        random_instance(items, 100_000)?,
        knapsack::Options::default()
            .presolve(false)
            .method(knapsack::Method::Pipeline),
    );
    trial.cost(
        items,
        || {
            Ok(knapsack::solve_with(
                trial.backend,
                &problem,
                &options,
                None,
            )?)
        },
        |found| expect(found.value, plain_knapsack(&problem)),
    )
}

fn of_tridiagonal(trial: &Trial<'_>, rows: usize) -> Result<Cost> {
    let systems = Systems::<f32>::random(rows, false);
    let [lower, diag, upper, rhs] = &systems.arrays;
    trial.cost(
        rows,
        || Ok(tridiagonal::solve(trial.backend, lower, diag, upper, rhs)?),
        |found| systems.check(&tridiagonal::Batch::single(rows), 1, &found.x),
    )
}

fn of_topk(trial: &Trial<'_>, len: usize) -> Result<Cost> {
    let keys = Pattern::Random.words(len);
    trial.cost(
        len,
        || Ok(topk::smallest(trial.backend, &keys, 2048)?),
        |found| require(found.values == sorted(&keys)[..2048]),
    )
}

fn of_sort(trial: &Trial<'_>, len: usize) -> Result<Cost> {
    let keys = Pattern::Random.words(len);
    trial.cost(
        len,
        || Ok(sort::sort(trial.backend, &keys)?),
        |found| require(found == sorted(&keys)),
    )
}

fn sorted(keys: &[u32]) -> Vec<u32> {
    let mut keys = keys.to_vec();
    rayon::slice::ParallelSliceMut::par_sort_unstable(&mut keys[..]);
    keys
}

fn of_forest(trial: &Trial<'_>, vertices: usize) -> Result<Cost> {
    let graph = Network::Grid(vertices.isqrt() as u32).edge_list()?;
    trial.cost(
        graph.vertex_count(),
        || Ok(mst::solve(trial.backend, &graph)?),
        |found| expect(found.weight, kruskal_weight(&graph)),
    )
}

fn of_paths(trial: &Trial<'_>, updates: usize) -> Result<Cost> {
    let vertices = (updates as f64).cbrt().round() as usize;
    let matrix = random_matrices(vertices, 1);
    let edge = |(at, &weight): (usize, &u16)| {
        (
            (at / vertices) as u32,
            (at % vertices) as u32,
            f32::from(weight),
        )
    };
    let graph = Graph::from_edges(vertices, matrix.iter().enumerate().map(edge))?;
    let right = dense_dijkstra(&matrix, vertices, 0);
    trial.cost(
        vertices.pow(3),
        || Ok(apsp::solve(trial.backend, &graph)?),
        |found| {
            require(
                (found.matrix().iter().zip(&right)).all(|(&found, &right)| found == right as f32),
            )
        },
    )
}

fn of_alignment(trial: &Trial<'_>, cells: usize) -> Result<Cost> {
    let (pair, scoring) = (Relatives::new(cells.isqrt()), Relatives::scoring()?);
    let [query, target] = &pair.sequences;
    trial.cost(
        query.len() * target.len(),
        || Ok(align::pair(trial.backend, query, target, &scoring)?),
        |found| require(found.score() == pair.score()),
    )
}

fn of_fft(trial: &Trial<'_>, points: usize) -> Result<Cost> {
    let signal = random_signal(1, points);
    trial.cost(
        points,
        || Ok(fft::forward(trial.backend, &signal)?),
        |found| check_signal(&found, &exact_result(&signal, None)),
    )
}

/// The lattice is the one with about so many wet cells.
fn of_ocean(trial: &Trial<'_>, points: usize) -> Result<Cost> {
    const FINEST: f64 = 171_158.0;
    let coarseness = (FINEST / points as f64).sqrt().round() as usize;
    let (ensemble, observations) =
        world::argo::<f32>(&trial.data.join("ocean"), coarseness, world::MEMBERS)?;
    let problem = ocean::Problem::new(ensemble, &observations, world::RADIUS_KM)?;
    let (all, options) = (
        0..problem.points().len(),
        ocean::Options::default().gross_error(None),
    );
    let values = problem.part(all.clone())?;
    trial.cost(
        all.len(),
        || {
            Ok(problem
                .filter(trial.backend, all.clone(), &options)?
                .run(&values, None)?
                .0)
        },
        |found| check_analysis(&problem, &found),
    )
}
