//! `gridstep sssp`.

use super::lengths::{Length, Lengths, Network, Pair, Question, greatest, write_extremes};
use super::source::{ROLES, Source, with_weights};
use crate::common::{Common, ON_THE_CPU, lacking};
use crate::error::Result;
use crate::input::{Reading, reads};
use crate::output::{Cell, Contents, Kind, Outputs, Table, Wanted, render};
use crate::size::Size;
use gridstep::Error::Unsupported;
use gridstep::element;
use gridstep::{AnyBackend, Limits};
use gridstep::{Backend, sssp};
use gridstep_io::graph::FORMATS;
use gridstep_io::graph::Weights;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'Ash Elm 4\nElm Oak 2.5\nAsh Oak 7\n' | gridstep sssp - --from Ash --to Oak";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, ROLES)))]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Where paths start. If it is given several times, each vertex gets its path from the nearest
    #[arg(long, value_name = "U", required = true, allow_negative_numbers = true)]
    from: Vec<String>,
    /// Also gives the distance and a route to this vertex
    #[arg(long, value_name = "V", allow_negative_numbers = true)]
    to: Option<String>,
    #[command(flatten)]
    lengths: Lengths,
    /// Writes the vertices in the order of the distances that --output writes
    #[arg(long, value_name = "FILE")]
    output_vertices: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Record<'a> {
    reachable: usize,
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
        let sources =
            (arguments.from.iter().map(|id| network.vertex(id))).collect::<Result<Vec<_>>>()?;
        let to = (arguments.to.as_ref().map(|id| network.vertex(id))).transpose()?;
        let options = sssp::Options::default().run(common.options());
        let graph = with_weights(&network.listing, weights)?;
        let (size, options) = (Size::of_search(&graph), options.routes(to.is_some()));
        let search = |backend: &AnyBackend| {
            let start = Instant::now();
            let paths = sssp::solve_with(backend, &graph, &sources, &options);
            (paths, start.elapsed().as_secs_f64())
        };
        // Whether whole lengths need 64 bits shows only in the search.
        let is_real = D::KIND == element::Kind::F64;
        let suit = |limits: &Limits| limits.atomic64 && D::KIND.is_supported(limits);
        let mut backend = common.open_with(size, |limits| !is_real || suit(limits))?;
        let (mut paths, mut seconds) = search(&backend);
        if matches!(paths, Err(Unsupported { .. })) && common.kind().is_none() && !is_real {
            backend = common.open_with(size, suit)?;
            (paths, seconds) = search(&backend);
        }
        let paths = paths.map_err(|error| match error {
            Unsupported { device, .. } if matches!(network.listing.weights, Weights::Whole(_)) => {
                let what = format!("the atomics for paths of over 32 bits; give {ON_THE_CPU}");
                Unsupported { what, device }.into()
            }
            Unsupported { .. } => lacking(&backend, "paths of 64 bits"),
            error => network.with_ids(error),
        })?;

        let (vertices, length) = (graph.vertex_count(), |distance: D| {
            unscaled(distance.into())
        });
        let distance = |row: usize, _| paths.get(row as u32).map_or(f64::INFINITY.into(), length);
        let id = |row: usize| network.id(row as u32);
        self.outputs.write(&[
            Contents::Table(
                Table::new(&["distance"], vertices, distance).with_labels("id", Some(id)),
            ),
            Contents::Table(Table::new(&["vertex"], vertices, |row, _| id(row))),
        ])?;
        let reached = || (0..vertices as u32).filter_map(|vertex| paths.get(vertex));
        let record = Record {
            reachable: reached().count(),
            sum: unscaled(D::total(reached()).into()),
            max: greatest(reached()).map(length),
            pair: to.map(|to| network.pair(paths.get(to).map(length), paths.route(to))),
            vertices,
            backend: backend.info().backend,
            sync: paths.report().way.to_string(),
            seconds,
        };
        self.outputs.print(&[render(common, &record)?])
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (vertices, reachable, sum) = (self.vertices, self.reachable, self.sum);
        write!(
            formatter,
            "vertices {vertices}\nreachable {reachable}\nsum {sum:?}"
        )?;
        write_extremes(formatter, self.max, self.pair.as_ref())
    }
}
