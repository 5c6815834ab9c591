//! `gridstep mst`.

use super::Source;
use super::listing::{Listing, Weights};
use super::vertices::Id;
use crate::arguments::Common;
use crate::cell::{Cell, Number, write_table};
use crate::error::Result;
use crate::output::{OutputFile, print, render, write_shortened};
use gridstep::graph::Weight;
use gridstep::{Backend, mst};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Writes each vertex, and the lowest of its component
    #[arg(long, value_name = "FILE")]
    output_labels: Option<PathBuf>,
}

#[derive(Serialize)]
struct Record<'a> {
    weight: Number,
    edges: Vec<(Id<'a>, Id<'a>, Number)>,
    components: usize,
    vertices: usize,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let files = OutputFile::with_second(
        common,
        "--output-labels",
        arguments.output_labels.as_deref(),
    )?;
    let listing = arguments.source.read()?;
    match &listing.weights {
        Weights::Real(weights) => answer(common, &listing, weights, &files),
        // Weights of one word take fewer phases.
        Weights::Whole(weights) => match weights
            .iter()
            .map(|&weight| i32::try_from(weight).ok())
            .collect::<Option<Vec<_>>>()
        {
            Some(narrow) => answer(common, &listing, &narrow, &files),
            None => answer(common, &listing, weights, &files),
        },
    }
}

fn answer<W: Weight<Total: Into<Number>> + Into<Number>>(
    common: &Common,
    listing: &Listing,
    weights: &[W],
    [edges_file, labels_file]: &[Option<OutputFile>; 2],
) -> Result<()> {
    let (graph, backend) = (listing.graph(weights.iter().copied())?, common.open()?);
    let start = Instant::now();
    let forest = mst::solve_with(
        &backend,
        &graph,
        &mst::Options::default().run(common.options()),
    )?;
    let seconds = start.elapsed().as_secs_f64();

    let id = |vertex| listing.vertices.id(vertex);
    let edges = forest.edges.iter().filter_map(|&edge| graph.edge(edge));
    let edges = Vec::from_iter(edges.map(|(from, to, weight)| (id(from), id(to), weight.into())));
    if let Some(file) = edges_file {
        write_table(file, &[edges.len(), 3], &|row, column| {
            let (from, to, weight) = edges[row];
            [from.into(), to.into(), Cell::Number(weight)][column]
        })?;
    }
    if let Some(file) = labels_file {
        write_table(file, &[forest.labels.len(), 2], &|row, column| {
            id([row as u32, forest.labels[row]][column]).into()
        })?;
    }
    let record = Record {
        weight: forest.weight.into(),
        edges,
        components: forest.components,
        vertices: graph.vertex_count(),
        backend: backend.info().backend,
        sync: forest.report.way.to_string(),
        seconds,
    };
    print(&[render(common, &record)?])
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
            "weight {weight:?}\nvertices {vertices}\ncomponents {components}\nedges"
        )?;
        write_shortened(formatter, &self.edges)
    }
}
