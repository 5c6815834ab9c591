//! The planner against bounds and the textbook, and a pool against its best device.

use crate::board::{Board, OURS};
use crate::timing::{Timing, time_slow};
use crate::{Arguments, Bench};
use gridstep::align::Scoring;
use gridstep::graph::Graph;
use gridstep::schedule::{self, Heuristic, Job, Options, Pool, Table};
use gridstep::{AnyBackend, Backend, DeviceKind, knapsack};
use gridstep_benches::{Network, Pattern, Relatives, Result, random_instance};
use rand::prelude::*;
use std::time::Instant;

pub(crate) const GAP: &str = "schedule of the 12 Braun matrices: mean percent above the LP bound";
pub(crate) const MIN_MIN: &str = "schedule by min-min of 4,000 tasks on 64 machines";
pub(crate) const POOL: &str = "schedule of 1,000 jobs on a pool";
pub(crate) const ONE_STREAM: &str = "schedule of 1,000 jobs, with one stream on the GPU";
pub(crate) const OVER_BOUND: &str =
    "schedule of 1,000 jobs, with one stream: time over the bound from measured times";
const JOBS: usize = 1000;

/// Planning is host code, so it is listed with the CPU.
pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    if backend.info().limits.kind != DeviceKind::Cpu {
        return Ok(());
    }
    if bench.wants(GAP) {
        braun(bench, backend)?;
    }
    for (name, tasks) in [
        (MIN_MIN, 4000),
        (
            "schedule by min-min of 100,000 tasks on 64 machines",
            100_000,
        ),
    ] {
        if bench.wants(name) {
            min_min(bench, backend, name, tasks)?;
        }
    }
    Ok(())
}

fn braun(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let folder = bench.arguments.data.join("scheduling");
    let Ok(answers) = std::fs::read_to_string(folder.join("makespans.csv")) else {
        eprintln!("skipping {GAP}: {} is missing", folder.display());
        return Ok(());
    };
    let (mut gaps, mut slowest) = (Vec::new(), 0.0f64);
    for cells in answers
        .lines()
        .filter(|line| line.starts_with("u_"))
        .map(|line| line.split(',').collect::<Vec<_>>())
    {
        let text = std::fs::read_to_string(folder.join("braun").join(cells[0]))?;
        let table = Table::new(
            16,
            text.split_whitespace()
                .map(str::parse)
                .collect::<std::result::Result<_, _>>()?,
        )?;
        let start = Instant::now();
        gaps.push(
            schedule::plan(&table, &Options::default())?.makespan
                / cells[cells.len() - 1].parse::<f64>()?
                - 1.0,
        );
        slowest = slowest.max(start.elapsed().as_secs_f64());
    }
    bench.board.add_figure(
        GAP,
        backend,
        100.0 * gaps.iter().sum::<f64>() / gaps.len() as f64,
    );
    bench.board.add(
        "schedule of the slowest Braun matrix",
        backend,
        OURS,
        false,
        Timing::of_one(slowest),
    );
    Ok(())
}

fn min_min(bench: &mut Bench, backend: &AnyBackend, name: &str, tasks: usize) -> Result<()> {
    let mut random = StdRng::seed_from_u64(1);
    let table = Table::new(
        64,
        (0..64 * tasks)
            .map(|_| random.random_range(1.0..1000.0))
            .collect(),
    )?;
    let plan = || schedule::plan(&table, &Options::default().heuristic(Heuristic::MinMin));
    bench.board.add(
        name,
        backend,
        OURS,
        false,
        time_slow(|| Ok(plan().map(drop)?))?,
    );
    if name == MIN_MIN {
        let found = plan()?.assignment;
        let timing = time_slow(|| {
            if textbook_min_min(&table) == found {
                Ok(())
            } else {
                Err("min-min differs".into())
            }
        })?;
        bench
            .board
            .add(name, backend, "the textbook loop", true, timing);
    }
    Ok(())
}

fn textbook_min_min(table: &Table) -> Vec<usize> {
    let (mut loads, mut assignment) = (vec![0.0; table.machines()], vec![0; table.tasks()]);
    let mut waiting: Vec<_> = table.times().chunks(table.machines()).enumerate().collect();
    while !waiting.is_empty() {
        let mut best = (f64::INFINITY, 0, 0);
        for (place, (_, row)) in waiting.iter().enumerate() {
            for (machine, (time, load)) in row.iter().zip(&loads).enumerate() {
                if load + time < best.0 {
                    best = (load + time, place, machine);
                }
            }
        }
        (loads[best.2], assignment[waiting.remove(best.1).0]) = (best.0, best.2);
    }
    assignment
}

/// The inputs of several sorts of job, from tiny to some milliseconds on a GPU.
struct Menu {
    keys: Vec<u32>,
    knapsacks: [knapsack::Problem; 2],
    pairs: [Relatives; 2],
    scoring: Scoring,
    graph: Graph<u32>,
}

impl Menu {
    const DISHES: usize = 9;

    /// Every result is exact, and is reduced to a number.
    fn job(&self, dish: usize) -> Job<'_, u64> {
        let digest = |keys: &[u32]| {
            keys.iter()
                .step_by(97)
                .fold(0u64, |sum, &key| sum.rotate_left(5) ^ u64::from(key))
        };
        match dish {
            0..3 => {
                Job::sort(&self.keys[..[300, 3000, 1 << 20][dish]]).map(move |keys| digest(&keys))
            }
            3 => Job::largest(&self.keys[..2000], 10).map(move |best| digest(&best.values)),
            4 | 5 => {
                let problem = &self.knapsacks[dish - 4];
                Job::knapsack(problem.weights(), problem.profits(), problem.capacity())
                    .map(|solution| solution.value)
            }
            6 | 7 => {
                let [query, target] = &self.pairs[dish - 6].sequences;
                Job::align(query, target, &self.scoring).map(|alignment| alignment.score() as u64)
            }
            _ => Job::forest(&self.graph).map(|forest| forest.weight),
        }
    }
}

/// It needs a GPU and the CPU among `backends`.
pub(crate) fn measure_pool(
    board: &mut Board,
    arguments: &Arguments,
    backends: &[AnyBackend],
) -> Result<()> {
    let of_kind = |kind| {
        backends
            .iter()
            .find(|backend| backend.info().limits.kind == kind)
            .cloned()
    };
    let (true, Some(gpu), Some(cpu)) = (
        arguments.wants(POOL),
        of_kind(DeviceKind::Gpu),
        of_kind(DeviceKind::Cpu),
    ) else {
        return Ok(());
    };
    let menu = Menu {
        keys: Pattern::Random.words(1 << 20),
        knapsacks: [
            random_instance(100, 10_000)?,
            random_instance(10_000, 300_000)?,
        ],
        pairs: [200, 20_000].map(Relatives::new),
        scoring: Relatives::scoring()?,
        graph: Network::Grid(512).edge_list()?,
    };
    let mut alone = [&gpu, &cpu].map(|backend| Pool::new([backend.clone()]).sharing(false));
    let (mut times, mut answers) = (Vec::new(), Vec::new());
    for dish in 0..Menu::DISHES {
        let mut medians = [0.0; 2];
        for (pool, median) in alone.iter_mut().zip(&mut medians) {
            let mut done = pool.run((0..9).map(|_| menu.job(dish)))?;
            done.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
            *median = done[4].seconds;
            answers.push(done.remove(4).result?);
        }
        eprintln!("job {dish}: {medians:?} s on the GPU and the CPU");
        times.push(medians);
    }
    let Some(dishes) = mixed(&times) else {
        eprintln!("skipping {POOL}: one device is the better for every job");
        return Ok(());
    };
    let time = |pool: &mut Pool| {
        let mut run = || {
            let done = pool.run(dishes.iter().map(|&dish| menu.job(dish)))?;
            let is_right = done.iter().zip(&dishes).all(|(done, &dish)| {
                done.result
                    .as_ref()
                    .is_ok_and(|found| answers[2 * dish..][..2] == [*found; 2])
            });
            if is_right {
                Ok(())
            } else {
                Err("a job's result differs between devices".into())
            }
        };
        // The pool learns its estimates in the first run.
        run().and_then(|()| time_slow(run))
    };
    let mut alone = alone.map(|pool| pool.sharing(true));
    let mut singles = [
        ("the GPU alone", time(&mut alone[0])?),
        ("the CPU alone", time(&mut alone[1])?),
    ];
    singles.sort_by(|one, other| one.1.seconds.total_cmp(&other.1.seconds));
    singles
        .into_iter()
        .for_each(|(variant, timing)| board.add(POOL, &gpu, variant, true, timing));
    let both = || Pool::new([gpu.clone(), cpu.clone()]);
    board.add(POOL, &gpu, OURS, false, time(&mut both())?);
    let (on_one, timing) = (
        time(&mut Pool::new([gpu.clone()]).sharing(false))?,
        time(&mut both().sharing(false))?,
    );
    board.add(ONE_STREAM, &gpu, "the GPU alone", true, on_one);
    board.add(ONE_STREAM, &gpu, OURS, false, timing);

    let jobs: Vec<_> = dishes.iter().map(|&dish| times[dish]).collect();
    let at_best = |on_cpu: bool| {
        jobs.iter()
            .filter(|job| (job[1] < job[0]) == on_cpu)
            .map(|job| job[usize::from(on_cpu)])
            .sum::<f64>()
    };
    board.add_figure(
        "schedule of 1,000 jobs: the share of the work for which the CPU is better",
        &gpu,
        at_best(true) / (at_best(true) + at_best(false)),
    );
    board.add_figure(OVER_BOUND, &gpu, timing.seconds / bound(jobs));
    Ok(())
}

/// Shuffled jobs, of which each device is the better for half of the work.
fn mixed(times: &[[f64; 2]]) -> Option<Vec<usize>> {
    let sides = [0, 1].map(|side| {
        (0..times.len())
            .filter(|&dish| times[dish][side] < times[dish][1 - side])
            .collect::<Vec<_>>()
    });
    let (mut work, mut counts, mut dishes) = ([0.0; 2], [0; 2], Vec::new());
    while dishes.len() < JOBS {
        let side = usize::from(work[1] < work[0]);
        let dish = sides[side][usize::checked_rem(counts[side], sides[side].len())?];
        (work[side], counts[side]) = (work[side] + times[dish][side], counts[side] + 1);
        dishes.push(dish);
    }
    dishes.shuffle(&mut StdRng::seed_from_u64(1));
    Some(dishes)
}

/// The makespan if one job could be cut in two: the GPU takes those that suit it best.
fn bound(mut jobs: Vec<[f64; 2]>) -> f64 {
    jobs.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    let (mut gpu, mut cpu) = (0.0, jobs.iter().map(|job| job[1]).sum::<f64>());
    for job in jobs {
        let share = ((cpu - gpu) / (job[0] + job[1])).clamp(0.0, 1.0);
        (gpu, cpu) = (gpu + share * job[0], cpu - share * job[1]);
    }
    gpu
}
