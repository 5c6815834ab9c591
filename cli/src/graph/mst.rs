//! `gridstep mst`.

use super::source::{ROLES, Scale, Source, with_weights};
use crate::common::Common;
use crate::error::Result;
use crate::input::{Reading, reads};
use crate::output::{Cell, Contents, Kind, Outputs, Table, Wanted, render, write_shortened};
use crate::size::Size;
use gridstep::graph::Weight;
use gridstep::{Backend, mst};
use gridstep_io::graph::{FORMATS, Graph as Listing, Weights};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'from,to,km\nAsh,Elm,4\nElm,Oak,2.5\nAsh,Oak,7\n' | gridstep mst - --columns weight=km";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, ROLES)))]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Writes each vertex, and the lowest of its component
    #[arg(long, value_name = "FILE")]
    output_labels: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Record<'a> {
    weight: Cell<'a>,
    edges: Vec<(Cell<'a>, Cell<'a>, Cell<'a>)>,
    components: usize,
    vertices: usize,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let labels = Wanted(
        "--output-labels",
        arguments.output_labels.as_deref(),
        Kind::TABLES,
    );
    let outputs = Outputs::new(common, &[&arguments.source.file], Some(labels))?;
    let listing = arguments.source.read(common, &arguments.reading)?;
    match &listing.weights {
        Weights::Real(weights) => answer(common, &listing, weights, &outputs),
        // Weights of one word take fewer phases.
        Weights::Whole(weights) => match weights
            .iter()
            .map(|&weight| i32::try_from(weight).ok())
            .collect::<Option<Vec<_>>>()
        {
            Some(narrow) => answer(common, &listing, &narrow, &outputs),
            None => answer(common, &listing, weights, &outputs),
        },
    }
}

fn answer<W: Weight<Total: Into<Cell<'static>>> + Into<Cell<'static>>>(
    common: &Common,
    listing: &Listing,
    weights: &[W],
    outputs: &Outputs,
) -> Result<()> {
    let graph = with_weights(listing, weights.iter().copied().map(Some))?;
    let backend = common.open_for(Size::of_forest(&graph))?;
    let start = Instant::now();
    let forest = mst::solve_with(
        &backend,
        &graph,
        &mst::Options::default().run(common.options()),
    )?;
    let seconds = start.elapsed().as_secs_f64();

    let id = |vertex| Cell::from(listing.vertices.id(vertex));
    let edges = forest.edges.iter().filter_map(|&edge| graph.edge(edge));
    let edges = Vec::from_iter(edges.map(|(from, to, weight)| (id(from), id(to), weight.into())));
    let edge = |row: usize, column: usize| <[Cell; 3]>::from(edges[row])[column];
    let label = |row: usize, column: usize| id([row as u32, forest.labels[row]][column]);
    outputs.write(&[
        Contents::Table(Table::new(
            &["source", "target", "weight"],
            edges.len(),
            edge,
        )),
        Contents::Table(Table::new(
            &["vertex", "component"],
            forest.labels.len(),
            label,
        )),
    ])?;
    let record = Record {
        weight: decimal_sum(listing, &forest.edges).map_or(forest.weight.into(), Cell::from),
        edges,
        components: forest.components,
        vertices: graph.vertex_count(),
        backend: backend.info().backend,
        sync: forest.report.way.to_string(),
        seconds,
    };
    outputs.print(&[render(common, &record)?])
}

/// A sum of floats would round.
fn decimal_sum(listing: &Listing, edges: &[u32]) -> Option<f64> {
    let Weights::Real(weights) = &listing.weights else {
        return None;
    };
    let scale = Scale::of(listing)?;
    let units = edges
        .iter()
        .map(|&edge| scale.units(weights[edge as usize]).map(i128::from));
    Some(scale.decimal(units.sum::<Option<_>>()?))
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            weight,
            components,
            vertices,
            ..
        } = self;
        write!(
            formatter,
            "weight {weight:?}\nvertices {vertices}\ncomponents {components}\n"
        )?;
        write_shortened(formatter, "edges", &self.edges)
    }
}
