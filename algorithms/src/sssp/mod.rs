//! Shortest paths from one source or several, by the near-far method of Davidson et al. (IPDPS 2014).
//!
//! [`solve`] goes from a [`Graph`] to its [`Paths`] from the nearest of some sources, and [`solve_each`] to those
//! from each. A [`Solver`] keeps a graph on the device for any number of searches.
//!
//! # Contract
//! - Weights may be negative or zero, and an infinite weight is no edge. A source is at distance 0, unless a path
//!   from another is shorter still.
//! - A cycle of negative weight that a source reaches is an error, which names a vertex on it. So is a negative edge
//!   of an undirected graph. A cycle of floats whose weight is within rounding of zero may count as negative.
//! - A path's length is summed from its start, so distances are the same to the bit on every device.
//! - Of the shortest routes to a vertex, those with the fewest edges count, and of those the one whose last step
//!   comes from the lowest vertex. So routes are the same everywhere too.
//! - Nothing overflows: a distance above [`Element::MAX_LENGTH`] is an error. Integer distances are exact. They are
//!   found in `i32` if that is enough, and else in `i64`. Lengths of 64 bits need a device with atomics of that size.
//! - Memory is linear in the graph.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! use gridstep::{graph::Graph, sssp};
//!
//! let graph = Graph::from_edges(4, [(0, 1, 5i32), (0, 2, 2), (2, 1, -1)])?;
//! let paths = sssp::solve(&backend, &graph, &[0])?;
//! assert_eq!((paths.get(1), paths.route(1), paths.get(3)), (Some(1), Some(vec![0, 2, 1]), None));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod each;
mod kernel;
mod load;
mod paths;
mod plan;
mod policy;
mod solver;

pub use crate::graph::{Element, Reason};
pub use paths::Paths;
pub use solver::Solver;

use crate::graph::{Graph, Sealed, Weight};
use gridstep_core::element::Element as _;
use gridstep_core::{Backend, Buffer, Meter, Result, kept};

/// The predecessor of a source, and of a vertex that is not reached.
pub const NO_VERTEX: u32 = u32::MAX;

/// Those that many searches leave on the device at a time.
const MOST_DISTANCES: usize = 1 << 24;

options! {
    /// How to search.
    {
        undirected: bool = false,
        routes: bool = true,
        delta: Option<f64> = None,
        most_phases: u32 = u32::MAX,
    }
}

impl Options {
    /// Lets paths take every edge in both directions, as they do in a [`Graph`] that is undirected.
    pub fn undirected(mut self) -> Self {
        self.undirected = true;
        self
    }

    /// Whether the [`Paths`] get routes, as they do by default. That takes a second search.
    pub fn routes(mut self, has_routes: bool) -> Self {
        self.routes = has_routes;
        self
    }

    /// The range of distances that is searched at a time, in place of one from the weights. It changes only the speed.
    pub fn delta(mut self, delta: f64) -> Self {
        self.delta = Some(delta);
        self
    }

    /// Fails a search that needs more phases. A recording holds every launch that a search may need, so one of a large
    /// graph needs this.
    pub fn most_phases(mut self, phases: u32) -> Self {
        self.most_phases = phases;
        self
    }

    /// Whether it says nothing of phases, and so allows a search that has none.
    fn leaves_method(&self) -> bool {
        self.delta.is_none()
            && self.most_phases == u32::MAX
            && self.run.forced_way().is_none()
            && !self.run.is_checked()
    }
}

/// The shortest paths to every vertex, from the nearest of the `sources`.
pub fn solve<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
    sources: &[u32],
) -> Result<Paths<W::Distance>> {
    solve_with(backend, graph, sources, &Options::default())
}

/// As [`solve`], with options.
pub fn solve_with<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
    sources: &[u32],
    options: &Options,
) -> Result<Paths<W::Distance>> {
    let key = ("sssp", graph.vertex_count(), graph.edge_count());
    Ok(kept::memory(backend, key, || search(backend, graph, &[sources], options))?.remove(0))
}

/// The shortest paths from each of the `sources` by itself. The graph goes to the device once.
pub fn solve_each<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
    sources: &[u32],
    options: &Options,
) -> Result<Vec<Paths<W::Distance>>> {
    let key = ("sssp", graph.vertex_count(), graph.edge_count());
    let searches = Vec::from_iter(sources.chunks(1));
    kept::memory(backend, key, || search(backend, graph, &searches, options))
}

fn search<W: Weight>(
    backend: &impl Backend,
    graph: &Graph<W>,
    searches: &[&[u32]],
    options: &Options,
) -> Result<Vec<Paths<W::Distance>>> {
    type Narrow<W> = <<W as Weight>::Distance as Sealed>::Narrow;

    let vertices = graph.vertex_count();
    if let Some(&vertex) =
        (searches.iter().copied().flatten()).find(|&&own| own as usize >= vertices)
    {
        return Err(Reason::NoSuchSource { vertex, vertices }.into());
    }
    let options = &match graph.is_directed() {
        true => options.clone(),
        false => options.clone().undirected(),
    };
    let weights = graph
        .weights
        .iter()
        .map(|&weight| W::Distance::from(weight));
    // On the device, this value would stand for no edge.
    let is_greatest =
        |own: W::Distance| own == W::Distance::UNREACHABLE && own.widened().is_finite();
    if let Some(edge) = weights.clone().position(is_greatest) {
        let number = W::Distance::KIND.name();
        return Err(Reason::WeightTooLarge { edge, number }.into());
    }
    let fits = |own: W::Distance| own.widened().abs() <= Narrow::<W>::MAX_LENGTH.widened();
    if Narrow::<W>::KIND != W::Distance::KIND && weights.clone().all(fits) {
        let narrow = search_in(
            backend,
            graph,
            weights.clone().map(Sealed::narrowed),
            searches,
            options,
        );
        match narrow.as_ref().err().and_then(|error| error.reason()) {
            Some(Reason::WeightTooLarge { .. } | Reason::PathTooLong { .. }) => {}
            _ => return Ok(narrow?.into_iter().map(Paths::widened).collect()),
        }
    }
    search_in(backend, graph, weights, searches, options)
}

fn search_in<W: Weight, T: Element>(
    backend: &impl Backend,
    graph: &Graph<W>,
    weights: impl Iterator<Item = T> + Clone,
    searches: &[&[u32]],
    options: &Options,
) -> Result<Vec<Paths<T>>> {
    let (vertices, mut meter) = (graph.vertex_count(), Meter::new(searches.len() as u64));
    let mut solver =
        Solver::<T>::new(backend, graph.layout, vertices, graph.edge_count(), options)?;
    let (starts, targets) = (
        backend.upload(&graph.starts)?,
        backend.upload(&graph.targets)?,
    );
    match weights.clone().all(|weight| weight.widened() == 1.0) {
        true => solver.load_unweighted(&starts, &targets)?,
        false => solver.load(
            &starts,
            &targets,
            &backend.upload(&Vec::from_iter(weights))?,
        )?,
    }
    drop((starts, targets));
    let at_once = searches.len().min(MOST_DISTANCES / vertices.max(1));
    let are_single = searches.iter().all(|sources| sources.len() == 1);
    if !options.routes && are_single && solver.suits_each(at_once) {
        let mut all = Vec::new();
        for sources in searches.concat().chunks(at_once) {
            let (sources, rows) = (
                backend.upload(sources)?,
                backend.allocate(sources.len() * vertices)?,
            );
            meter.part(sources.len() as u64, || {
                solver.enqueue_each(&sources, &rows, vertices)
            })?;
            let report = solver.finish()?;
            let paths = |row: &[T]| Paths {
                distances: row.to_vec(),
                predecessors: None,
                report,
            };
            rows.read_with(|rows| all.extend(rows.chunks(vertices).map(paths)))?;
        }
        return Ok(all);
    }
    let distances = backend.allocate(vertices)?;
    let predecessors = (options.routes.then(|| backend.allocate(vertices))).transpose()?;
    let from = |sources: &&[u32]| {
        let sources = backend.upload(sources)?;
        meter.part(1, || match &predecessors {
            Some(predecessors) => solver.enqueue_with_routes(&sources, &distances, predecessors),
            None => solver.enqueue(&sources, &distances),
        })?;
        Ok(Paths {
            report: solver.finish()?,
            distances: distances.download()?,
            predecessors: predecessors.as_ref().map(Buffer::download).transpose()?,
        })
    };
    searches.iter().map(from).collect()
}
