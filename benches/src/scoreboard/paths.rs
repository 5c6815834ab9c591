//! All-pairs shortest paths on a GPU.

use crate::Bench;
use crate::board::{OURS, RELAUNCH};
use crate::timing::time;
use gridstep::apsp::{self, Element, Solver};
use gridstep::{AnyBackend, Backend, Buffer, Way};
use gridstep_benches::{Result, dense_dijkstra, random_matrices};
use rayon::prelude::*;

pub(crate) const LARGE: Size = Size::single(8192);
const MIDDLE: Size = Size::single(1024);
const MANY: Size = Size {
    vertices: 32,
    graphs: 65_536,
};
/// Rows of a result that are checked.
const CHECKED_ROWS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub(crate) vertices: usize,
    graphs: usize,
}

impl Size {
    const fn single(vertices: usize) -> Self {
        Self {
            vertices,
            graphs: 1,
        }
    }

    pub(crate) fn name<T>(self) -> String {
        let (vertices, number) = (self.vertices, std::any::type_name::<T>());
        match self.graphs {
            1 => format!("Floyd-Warshall of {vertices} vertices, {number}"),
            graphs => format!("Floyd-Warshall of {graphs} graphs of {vertices} vertices, {number}"),
        }
    }

    /// `distance` takes a row of all matrices, and a column.
    fn check(self, weights: &[u16], distance: impl Fn(usize, usize) -> f64 + Sync) -> Result<()> {
        let Self { vertices, graphs } = self;
        let is_right = |nth: usize| {
            let row = nth * (vertices * graphs - 1) / (CHECKED_ROWS - 1);
            let matrix = &weights[row / vertices * vertices.pow(2)..];
            let right = dense_dijkstra(matrix, vertices, row % vertices);
            (0..vertices).all(|to| distance(row, to) == f64::from(right[to]))
        };
        match (0..CHECKED_ROWS).into_par_iter().all(is_right) {
            true => Ok(()),
            false => Err("a distance differs from Dijkstra's".into()),
        }
    }
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    for size in [MIDDLE, LARGE, MANY] {
        measure_size::<f32>(bench, backend, size)?;
    }
    measure_size::<i32>(bench, backend, LARGE)?;
    match backend.info().limits.float64 {
        true => measure_size::<f64>(bench, backend, LARGE),
        false => Ok(()),
    }
}

/// Later calls start from the distances, which is the same work.
fn measure_size<T>(bench: &mut Bench, backend: &AnyBackend, size: Size) -> Result<()>
where
    T: Element + From<u16> + Into<f64> + Sync,
{
    let name = size.name::<T>();
    if !bench.wants(&name) {
        return Ok(());
    }
    let weights = random_matrices(size.vertices, size.graphs);
    let cells = Vec::from_iter(weights.iter().copied().map(<T as From<u16>>::from));
    let default = gridstep::Options::default;
    let variants = [(OURS, default()), (RELAUNCH, default().way(Way::Relaunch))];
    // Graphs of one tile take one launch either way.
    for (variant, run) in variants
        .into_iter()
        .take(if size.graphs == 1 { 2 } else { 1 })
    {
        let matrices = backend.upload(&cells)?;
        let options = apsp::Options::default().run(run);
        let mut solver = Solver::new(backend, size.vertices, size.graphs, &options)?;
        let mut run = |calls| -> Result<()> {
            (0..calls).try_for_each(|_| solver.enqueue(&matrices))?;
            Ok(solver.finish().map(drop)?)
        };
        run(1)?;
        let found = matrices.download()?;
        size.check(&weights, |row, to| found[row * size.vertices + to].into())?;
        bench.board.add(&name, backend, variant, false, time(run)?);
    }
    Ok(())
}
