//! `gridstep apsp`.

use super::source::{ROLES, Scale, Source, with_weights};
use crate::common::{Common, Precision};
use crate::error::{Error, Result};
use crate::input::{Reading, reads};
use crate::output::{Cell, Contents, Kind, Outputs, Table, Wanted, render};
use crate::progress::with_bar;
use gridstep::Backend;
use gridstep::apsp::{self, Distances, Element};
use gridstep::graph::{self, Weight};
use gridstep_io::graph::{FORMATS, Graph as Listing, Id, Weights};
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
    /// Lets paths take every edge in both directions
    #[arg(long)]
    undirected: bool,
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
    /// What to compute in, unless all weights are whole numbers [default: exact for decimals of up to 15 digits, else f64]
    #[arg(long, ignore_case = true)]
    precision: Option<Precision>,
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

#[derive(Serialize)]
struct Pair<'a> {
    distance: Option<Cell<'a>>,
    route: Option<Vec<Cell<'a>>>,
}

struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    listing: Listing,
    outputs: Outputs,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let vertices = Wanted(
        "--output-vertices",
        arguments.output_vertices.as_deref(),
        Kind::TABLES,
    );
    let outputs = Outputs::new(common, &[&arguments.source.file], Some(vertices))?;
    let mut listing = arguments.source.read(common, &arguments.reading)?;
    listing.is_directed &= !arguments.undirected;
    let request = Request {
        common,
        arguments,
        listing,
        outputs,
    };
    let weights = match &request.listing.weights {
        Weights::Whole(weights) => {
            return request.answer(weights.iter().copied().map(Some), |cell| cell);
        }
        Weights::Real(weights) => weights,
    };
    match (arguments.precision, request.exact_scale(weights)) {
        (None, Some(scale)) => request.answer(
            weights.iter().map(|&weight| scale.units(weight)),
            |cell| match cell {
                Cell::Whole(units) => scale.decimal(units).into(),
                other => other,
            },
        ),
        (Some(Precision::F32), _) => match weights
            .iter()
            .find(|&&weight| weight != 0.0 && weight.abs() < f64::from(f32::MIN_POSITIVE))
        {
            Some(weight) => Err(request.refuse(format!(
                "the weight {weight:e} is too small for f32; give --precision f64"
            ))),
            None => request.answer(weights.iter().map(|&weight| Some(single(weight))), |cell| {
                cell
            }),
        },
        _ => request.answer(weights.iter().copied().map(Some), |cell| cell),
    }
}

/// A weight that is too large must not become infinite, which is no edge.
fn single(weight: f64) -> f32 {
    match weight.is_finite() {
        true => (weight as f32).clamp(f32::MIN, f32::MAX),
        false => weight as f32,
    }
}

impl Request<'_> {
    /// `None` if a path of whole units might be too long for the library.
    fn exact_scale(&self, weights: &[f64]) -> Option<Scale> {
        let scale = Scale::of(&self.listing).filter(|_| !weights.contains(&f64::NEG_INFINITY))?;
        let heaviest = weights
            .iter()
            .filter_map(|&weight| scale.units(weight))
            .map(i64::abs)
            .max()?;
        let longest = heaviest.checked_mul(self.listing.vertices.count() as i64)?;
        (longest <= i64::MAX_LENGTH).then_some(scale)
    }

    /// `unscaled` turns a length into the file's units.
    fn answer<D>(
        &self,
        weights: impl Iterator<Item = Option<D>>,
        unscaled: impl Fn(Cell<'static>) -> Cell<'static>,
    ) -> Result<()>
    where
        D: Element + Weight<Distance = D, Total: Into<Cell<'static>>> + Into<Cell<'static>>,
    {
        let Self {
            common,
            arguments,
            listing,
            ..
        } = self;
        let ends = match (&arguments.from, &arguments.to) {
            (Some(from), Some(to)) => Some((self.vertex(from)?, self.vertex(to)?)),
            _ => None,
        };
        let options = apsp::Options::default().run(common.options());
        let bytes = arguments
            .memory
            .map(|mebibytes| mebibytes.saturating_mul(1 << 20));
        let options = bytes.into_iter().fold(options, apsp::Options::memory);
        let (graph, backend) = (with_weights(listing, weights)?, common.open()?);
        let start = Instant::now();
        let distances = with_bar(|watch| apsp::solve_with(&backend, &graph, &options, Some(watch)))
            .map_err(|error| self.with_ids(error))?;
        let seconds = start.elapsed().as_secs_f64();

        let length = |distance: D| unscaled(distance.into());
        self.write(&distances, length)?;
        let ids = |route: Vec<u32>| {
            route
                .iter()
                .map(|&vertex| listing.vertices.id(vertex).into())
                .collect()
        };
        let record = Record {
            reachable_pairs: between_others(&distances).count(),
            sum: unscaled(D::total(between_others(&distances)).into()),
            max: (between_others(&distances)
                .reduce(|most, next| if next > most { next } else { most }))
            .map(length),
            pair: ends.map(|(from, to)| Pair {
                distance: distances.get(from, to).map(length),
                route: distances.route(from, to).map(ids),
            }),
            vertices: graph.vertex_count(),
            backend: backend.info().backend,
            sync: distances.report().way.to_string(),
            seconds,
        };
        self.outputs.print(&[render(common, &record)?])
    }

    fn write<D: Element>(
        &self,
        distances: &Distances<D>,
        length: impl Fn(D) -> Cell<'static>,
    ) -> Result<()> {
        let (vertices, id) = (distances.vertex_count(), |vertex: usize| {
            self.listing.vertices.id(vertex as u32)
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

    fn vertex(&self, id: &str) -> Result<u32> {
        let vertex = self.listing.vertices.find(id);
        vertex.ok_or_else(|| self.refuse(format!("there is no vertex {id:?}")))
    }

    /// The library's errors count vertices and edges from 0.
    fn with_ids(&self, error: gridstep::Error) -> Error {
        let id = |vertex| Cell::from(self.listing.vertices.id(vertex));
        match error.reason() {
            Some(&graph::Reason::NegativeCycle { vertex }) => {
                let hint = match self.listing.is_directed {
                    true => "",
                    false => "; an undirected edge of negative weight is one",
                };
                self.refuse(format!(
                    "vertex {:?} is on a negative cycle{hint}",
                    id(vertex)
                ))
            }
            Some(&graph::Reason::WeightTooLarge { edge, .. }) => {
                let [from, to] = self.listing.ends[edge].map(id);
                self.refuse(format!("from {from:?} to {to:?}, {error}"))
            }
            _ => error.into(),
        }
    }

    fn refuse(&self, cause: String) -> Error {
        Error::in_file(&self.arguments.source.file, cause)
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
        if let Some(max) = self.max {
            write!(formatter, "\nmax {max:?}")?;
        }
        match &self.pair {
            Some(Pair {
                distance: Some(distance),
                route: Some(route),
            }) => {
                write!(formatter, "\ndistance {distance:?}\nroute")?;
                route.iter().try_for_each(|id| write!(formatter, " {id:?}"))
            }
            Some(_) => write!(formatter, "\nthere is no route"),
            None => Ok(()),
        }
    }
}
