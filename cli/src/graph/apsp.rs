//! `gridstep apsp`.

use super::lengths::{Length, Lengths, Network, Pair, Question, greatest, write_extremes};
use super::source::{ROLES, Source, with_weights};
use crate::common::Common;
use crate::error::{Error, Result};
use crate::input::{Reading, reads};
use crate::output::{Cell, Contents, Kind, Outputs, Table, Wanted, render};
use crate::progress::with_bar;
use crate::size::Size;
use gridstep::Backend;
use gridstep::apsp::{self, Distances, Element, Reason};
use gridstep_io::graph::{FORMATS, Id};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'Ash Elm 4\nElm Oak 2.5\nAsh Oak 7\n' | gridstep apsp - --from Ash --to Oak";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, ROLES)))]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Also gives the distance and a route from this vertex
    #[arg(long, value_name = "U", requires = "to", allow_negative_numbers = true)]
    from: Option<String>,
    /// Where that route ends
    #[arg(
        long,
        value_name = "V",
        requires = "from",
        allow_negative_numbers = true
    )]
    to: Option<String>,
    #[command(flatten)]
    lengths: Lengths,
    /// The most memory to use [default: a GPU's largest buffer, or half of the CPU's memory]
    #[arg(long, value_name = "MIB")]
    memory: Option<u64>,
    /// Writes the vertices in the order of the matrix that --output writes
    #[arg(long, value_name = "FILE")]
    output_vertices: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Record<'a> {
    reachable_pairs: usize,
    sum: Cell<'a>,
    max: Option<Cell<'a>>,
    #[serde(flatten)]
    pair: Option<Pair<'a>>,
    vertices: usize,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    network: &'a Network<'a>,
    outputs: Outputs,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let vertices = Wanted(
        "--output-vertices",
        arguments.output_vertices.as_deref(),
        Kind::TABLES,
    );
    let outputs = Outputs::new(common, &[&arguments.source.file], Some(vertices))?;
    let network = &Network::read(
        common,
        &arguments.source,
        &arguments.lengths,
        &arguments.reading,
    )?;
    network.ask(&Request {
        common,
        arguments,
        network,
        outputs,
    })
}

impl Question for Request<'_> {
    fn answer<D: Length>(
        &self,
        weights: impl Iterator<Item = Option<D>>,
        unscaled: impl Fn(Cell<'static>) -> Cell<'static>,
    ) -> Result<()> {
        let (common, arguments, network) = (self.common, self.arguments, self.network);
        let ends = match (&arguments.from, &arguments.to) {
            (Some(from), Some(to)) => Some((network.vertex(from)?, network.vertex(to)?)),
            _ => None,
        };
        let options = apsp::Options::default().run(common.options());
        let bytes = arguments
            .memory
            .map(|mebibytes| mebibytes.saturating_mul(1 << 20));
        let options = bytes.into_iter().fold(options, apsp::Options::memory);
        let graph = with_weights(&network.listing, weights)?;
        let backend = common.open_to_compute(Size::of_all_pairs(&graph), D::KIND)?;
        let start = Instant::now();
        let distances = with_bar(|watch| apsp::solve_with(&backend, &graph, &options, Some(watch)))
            .map_err(|error| self.explained(error))?;
        let seconds = start.elapsed().as_secs_f64();

        let length = |distance: D| unscaled(distance.into());
        self.write(&distances, length)?;
        let record = Record {
            reachable_pairs: between_others(&distances).count(),
            sum: unscaled(D::total(between_others(&distances)).into()),
            max: greatest(between_others(&distances)).map(length),
            pair: ends.map(|(from, to)| {
                network.pair(
                    distances.get(from, to).map(length),
                    distances.route(from, to),
                )
            }),
            vertices: graph.vertex_count(),
            backend: backend.info().backend,
            sync: distances.report().way.to_string(),
            seconds,
        };
        self.outputs.print(&[render(common, &record)?])
    }
}

impl Request<'_> {
    fn write<D: Element>(
        &self,
        distances: &Distances<D>,
        length: impl Fn(D) -> Cell<'static>,
    ) -> Result<()> {
        let (vertices, id) = (distances.vertex_count(), |vertex: usize| {
            self.network.listing.vertices.id(vertex as u32)
        });
        let distance = |from: usize, to: usize| {
            distances
                .get(from as u32, to as u32)
                .map_or(f64::INFINITY.into(), &length)
        };
        let heading = |vertex| match id(vertex) {
            Id::Number(number) => number.to_string(),
            Id::Name(name) => name.into(),
        };
        let matrix = Table::matrix("", [vertices; 2], distance)
            .with_headings(heading)
            .with_labels("id", Some(|row| id(row).into()));
        self.outputs.write(&[
            Contents::Table(matrix),
            Contents::Table(Table::new(&["vertex"], vertices, |row, _| id(row).into())),
        ])
    }

    /// One route needs no matrix.
    fn explained(&self, error: gridstep::Error) -> Error {
        let is_too_large = matches!(
            error,
            gridstep::Error::OutOfMemory { .. } | gridstep::Error::DeviceFull { .. }
        ) || matches!(error.reason(), Some(Reason::OutOfHostMemory { .. }));
        match is_too_large && self.arguments.from.is_some() {
            true => self.network.refuse(format!(
                "{error}; `gridstep sssp` with the same --from and --to finds the route without a matrix"
            )),
            false => self.network.with_ids(error),
        }
    }
}

/// The distances between different vertices that have one.
fn between_others<D: Element>(distances: &Distances<D>) -> impl Iterator<Item = D> {
    // Each stretch starts on the diagonal.
    let stretches = distances.matrix().chunks(distances.vertex_count() + 1);
    let others = stretches.flat_map(|stretch| &stretch[1..]).copied();
    others.filter(|&distance| distance != D::UNREACHABLE)
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            vertices,
            reachable_pairs,
            sum,
            ..
        } = self;
        write!(
            formatter,
            "vertices {vertices}\nreachable pairs {reachable_pairs}\nsum {sum:?}"
        )?;
        write_extremes(formatter, self.max, self.pair.as_ref())
    }
}
