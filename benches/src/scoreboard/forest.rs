//! Minimum spanning forests on a GPU, against ECL-MST.

use crate::board::{OURS, RELAUNCH};
use crate::knapsack::expect;
use crate::timing::{Timing, time};
use crate::{Bench, ecl_mst};
use gridstep::graph::{Graph, Layout};
use gridstep::mst::{self, Solver};
use gridstep::{AnyBackend, Backend, BackendKind, Buffer, Way};
use gridstep_benches::{Network, Result, kruskal_weight};

pub(crate) const NETWORKS: [Network; 3] = [
    Network::Grid(256),
    Network::Grid(2048),
    Network::Random(1 << 20, 1 << 24),
];
/// The input that ECL-MST has.
pub(crate) const ROWS: &str = "gridstep, on symmetric CSR";
const NARROW: &str = "gridstep, without 64-bit atomics";

pub(crate) fn name(network: Network) -> String {
    match network {
        Network::Grid(side) => format!("forest of a {side} by {side} grid"),
        Network::Random(vertices, edges) => {
            let (vertices, edges) = (vertices.ilog2(), edges.ilog2());
            format!("forest of 2^{edges} random edges on 2^{vertices} vertices")
        }
    }
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    for network in NETWORKS {
        if bench.wants(&name(network)) {
            measure_network(bench, backend, network)?;
        }
    }
    Ok(())
}

fn measure_network(bench: &mut Bench, backend: &AnyBackend, network: Network) -> Result<()> {
    let (name, graph) = (name(network), network.edge_list()?);
    let (right, rows) = (kruskal_weight(&graph), Network::symmetric_rows(&graph));
    let list: [Vec<u32>; 3] = graph.edges().collect::<(_, _, _)>().into();
    let default = mst::Options::default;
    let relaunch = gridstep::Options::default().way(Way::Relaunch);
    for (variant, layout, arrays, options) in [
        (OURS, Layout::EdgeList, &list, default()),
        (ROWS, Layout::Csr, &rows, default()),
        (NARROW, Layout::EdgeList, &list, default().atomic64(false)),
        (RELAUNCH, Layout::EdgeList, &list, default().run(relaunch)),
    ] {
        let timing = time_on_device(backend, &graph, (layout, arrays), &options, right)?;
        bench.board.add(&name, backend, variant, false, timing);
    }

    let is_cuda = backend.info().backend == BackendKind::Cuda.name();
    let program = bench.arguments.ecl_mst.as_ref().filter(|_| is_cuda);
    let (kept, scratch) = (bench.arguments.graphs.as_deref(), tempfile::tempdir()?);
    let folder = kept.unwrap_or(scratch.path());
    let path = folder.join(name.replace([' ', '^'], "_") + ".egr");
    if kept.is_some() || program.is_some() {
        std::fs::create_dir_all(folder)?;
        ecl_mst::write_graph(&path, &rows)?;
    }
    if let Some(program) = program {
        let timing = ecl_mst::time(program, &path)?;
        bench.board.add(&name, backend, "ECL-MST", true, timing);
    }
    Ok(())
}

fn time_on_device(
    backend: &AnyBackend,
    graph: &Graph<u32>,
    (layout, arrays): (Layout, &[Vec<u32>; 3]),
    options: &mst::Options,
    right: u64,
) -> Result<Timing> {
    let vertices = graph.vertex_count();
    let [starts, targets, weights] = arrays.each_ref().map(|array| backend.upload(array));
    let (starts, targets, weights) = (starts?, targets?, weights?);
    let (chosen, labels) = (backend.allocate(vertices - 1)?, backend.allocate(vertices)?);
    let mut solver = Solver::new(backend, layout, vertices, targets.len(), options)?;
    let mut run = |calls| -> Result<()> {
        for _ in 0..calls {
            solver.enqueue(&starts, &targets, &weights, &chosen, &labels)?;
        }
        Ok(solver.finish().map(drop)?)
    };
    run(1)?;
    let edges = chosen.download()?.into_iter();
    let weights = edges.filter_map(|edge| arrays[2].get(edge as usize));
    expect(weights.copied().map(u64::from).sum(), right)?;
    time(run)
}
