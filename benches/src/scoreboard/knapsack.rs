//! Knapsack with the items recovered and the presolve off.

use crate::Bench;
use crate::board::{GRAPH, OURS, RELAUNCH};
use crate::timing::{Timing, time};
use gridstep::knapsack::{Options, Problem, Solver};
use gridstep::{AnyBackend, Backend, DeviceKind, Recording, Runner, Way};
use gridstep_benches::{Result, jooken_instances, plain_knapsack, random_instance};

pub(crate) const SMALL: &str = "knapsack, capacity 1e5";
pub(crate) const LARGE: &str = "knapsack, capacity 1e6";
pub(crate) const JOOKEN: &str = "Jooken instances, capacity 1e8";
pub(crate) const CUDA_PEER: &str = "grid.sync() per item, value only";
pub(crate) const CPU_PEER: &str = "plain loop on one core, value only";
const ITEMS: usize = 10_000;

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let on_cpu = backend.info().limits.kind == DeviceKind::Cpu;
    for (name, capacity) in [(SMALL, 100_000), (LARGE, 1_000_000)] {
        if !bench.wants(name) {
            continue;
        }
        let problem = random_instance(ITEMS, capacity)?;
        let optimum = plain_knapsack(&problem);
        if let Some(peer) = &bench.peer {
            bench.board.add(
                name,
                backend,
                CUDA_PEER,
                true,
                peer.knapsack(&problem, optimum)?,
            );
        }
        if on_cpu {
            let plain = time(|calls| {
                (0..calls).try_for_each(|_| expect(plain_knapsack(&problem), optimum))
            })?;
            bench.board.add(name, backend, CPU_PEER, true, plain);
        }

        let automatic = gridstep::Options::default();
        let relaunch = automatic.clone().way(Way::Relaunch);
        let mut variants = vec![(OURS, &automatic), (RELAUNCH, &relaunch)];
        variants.extend((!on_cpu).then_some((GRAPH, &relaunch)));
        for (variant, run) in variants {
            let mut solver = solver(backend, &problem, run)?;
            let mut runner = Runner::new(backend, run)?;
            let record = || runner.record(|_| solver.enqueue());
            let recording = (variant == GRAPH).then(record).transpose()?;
            let graph = recording.map(|recording| (runner, recording));
            bench.board.add(
                name,
                backend,
                variant,
                false,
                time_solver(&mut solver, graph, optimum)?,
            );
        }
    }

    if bench.wants(JOOKEN) && !on_cpu {
        let instances = jooken_instances(&bench.arguments.data.join("knapsack"), 100_000_000)
            .inspect_err(|error| eprintln!("skipping the {JOOKEN}: {error}"));
        for (name, problem, optimum) in instances.unwrap_or_default() {
            let mut solver = solver(backend, &problem, &gridstep::Options::default())?;
            bench.board.add(
                JOOKEN,
                backend,
                &name,
                false,
                time_solver(&mut solver, None, optimum)?,
            );
        }
    }
    Ok(())
}

fn solver(backend: &AnyBackend, problem: &Problem, run: &gridstep::Options) -> Result<Solver> {
    Ok(Solver::new(
        backend,
        problem,
        &Options::default().run(run.clone()).presolve(false),
    )?)
}

/// Each wait includes downloading the items, and checking that they add up.
fn time_solver(
    solver: &mut Solver,
    mut graph: Option<(Runner, Recording)>,
    optimum: u64,
) -> Result<Timing> {
    time(|calls| {
        (0..calls).try_for_each(|_| match &mut graph {
            Some((runner, recording)) => Ok(runner.replay(recording)?),
            None => solver.enqueue(),
        })?;
        expect(solver.solution()?.value, optimum)
    })
}

pub(crate) fn expect(found: u64, right: u64) -> Result<()> {
    match found == right {
        true => Ok(()),
        false => Err(format!("a program found {found} where {right} is right").into()),
    }
}
