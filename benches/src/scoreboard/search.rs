//! Shortest paths from one source, against Dijkstra's method on one core.

use crate::Bench;
use crate::board::{GRAPH, OURS};
use crate::timing::{time, time_slow};
use gridstep::graph::{Graph, Layout};
use gridstep::sssp::{self, Options, Solver};
use gridstep::{AnyBackend, Backend, Buffer, DeviceKind, Runner, Way};
use gridstep_benches::{Result, Terrain, dijkstra};

pub(crate) const PEER: &str = "Dijkstra with a radix heap, on one core";
const ROUTES: &str = "gridstep, with routes";
const WHOLE: &str = "gridstep, from the host and back";

pub(crate) fn name(terrain: Terrain) -> String {
    match terrain {
        Terrain::Roads(side) => format!(
            "paths from one source, roads of 2^{} vertices",
            2 * side.ilog2()
        ),
        Terrain::Random(_, arcs) => {
            format!("paths from one source, 2^{} random edges", arcs.ilog2())
        }
    }
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    for terrain in Terrain::LARGE {
        if bench.wants(&name(terrain)) {
            measure_on(bench, backend, terrain)?;
        }
    }
    Ok(())
}

fn measure_on(bench: &mut Bench, backend: &AnyBackend, terrain: Terrain) -> Result<()> {
    let (name, rows) = (name(terrain), terrain.rows());
    let mut add = |variant, timing| {
        bench
            .board
            .add(&name, backend, variant, variant == PEER, timing)
    };
    let (vertices, edges) = (rows.offsets.len() - 1, rows.arcs.len());
    let mut right = vec![0; vertices];
    add(
        PEER,
        time_slow(|| {
            dijkstra(&rows, 0, &mut right);
            Ok(())
        })?,
    );

    let (targets, weights): (Vec<_>, Vec<_>) = rows.arcs.iter().copied().unzip();
    let solver_with = |options: &Options| -> Result<Solver<i32>> {
        let mut solver = Solver::new(backend, Layout::Csr, vertices, edges, options)?;
        solver.load(
            &backend.upload(&rows.offsets)?,
            &backend.upload(&targets)?,
            &backend.upload(&weights)?,
        )?;
        Ok(solver)
    };
    let (source, distances) = (backend.upload(&[0])?, backend.allocate(vertices)?);
    let check = || match distances.download()? == right {
        true => distances.upload(&vec![0; vertices]).map_err(Into::into),
        false => Result::Err("a distance differs from Dijkstra's".into()),
    };

    let mut solver = solver_with(&Options::default())?;
    solver.enqueue(&source, &distances)?;
    solver.finish()?;
    check()?;
    add(
        OURS,
        time(|calls| {
            (0..calls).try_for_each(|_| solver.enqueue(&source, &distances))?;
            Ok(solver.finish().map(drop)?)
        })?,
    );
    let predecessors = backend.allocate(vertices)?;
    add(
        ROUTES,
        time(|calls| {
            (0..calls)
                .try_for_each(|_| solver.enqueue_with_routes(&source, &distances, &predecessors))?;
            Ok(solver.finish().map(drop)?)
        })?,
    );
    check()?;

    if backend.info().limits.kind != DeviceKind::Cpu {
        let run = gridstep::Options::default().way(Way::Relaunch);
        let mut runner = Runner::new(backend, &run)?;
        let mut solver = solver_with(&Options::default().run(run).most_phases(100_000))?;
        let recording = runner.record(|_| solver.enqueue(&source, &distances))?;
        add(
            GRAPH,
            time(|calls| {
                (0..calls).try_for_each(|_| runner.replay(&recording))?;
                Ok(solver.finish().map(drop)?)
            })?,
        );
        check()?;
    }

    let graph = Graph::from_csr(rows.offsets.clone(), targets.clone(), weights.clone())?;
    let options = Options::default().routes(false);
    add(
        WHOLE,
        time_slow(|| Ok(sssp::solve_with(backend, &graph, &[0], &options).map(drop)?))?,
    );
    Ok(())
}
