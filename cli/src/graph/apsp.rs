//! `gridstep apsp`.

use super::Source;
use super::listing::{Listing, Weights};
use super::vertices::Id;
use crate::arguments::{Common, Precision};
use crate::cell::{Cell, Number, write_table};
use crate::error::{BadInput, Error, Result};
use crate::output::{OutputFile, print, render};
use crate::progress::with_bar;
use gridstep::Backend;
use gridstep::apsp::{self, Distances, Element};
use gridstep::graph::{self, Weight};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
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
    /// What to compute in, unless all weights are whole numbers, which are exact
    #[arg(long, ignore_case = true, default_value = "f64")]
    precision: Precision,
    /// The most memory to use [default: a GPU's largest buffer, or half of the CPU's memory]
    #[arg(long, value_name = "MIB")]
    memory: Option<u64>,
    /// Writes the vertices in the order of the matrix that --output writes
    #[arg(long, value_name = "FILE")]
    output_vertices: Option<PathBuf>,
}

#[derive(Serialize)]
struct Record<'a> {
    reachable_pairs: usize,
    sum: Number,
    max: Option<Number>,
    #[serde(flatten)]
    pair: Option<Pair<'a>>,
    vertices: usize,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

#[derive(Serialize)]
struct Pair<'a> {
    distance: Option<Number>,
    route: Option<Vec<Id<'a>>>,
}

struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    listing: Listing,
    files: [Option<OutputFile>; 2],
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let files = OutputFile::with_second(
        common,
        "--output-vertices",
        arguments.output_vertices.as_deref(),
    )?;
    let mut listing = arguments.source.read()?;
    listing.is_directed &= !arguments.undirected;
    let request = Request {
        common,
        arguments,
        listing,
        files,
    };
    match (&request.listing.weights, arguments.precision) {
        (Weights::Whole(weights), _) => request.answer(weights.iter().copied()),
        (Weights::Real(weights), Precision::F64) => request.answer(weights.iter().copied()),
        (Weights::Real(weights), Precision::F32) => {
            request.answer(weights.iter().copied().map(single))
        }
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
    fn answer<D>(&self, weights: impl Iterator<Item = D>) -> Result<()>
    where
        D: Element + Weight<Distance = D, Total: Into<Number>> + Into<Number>,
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
        let (graph, backend) = (listing.graph(weights)?, common.open()?);
        let start = Instant::now();
        let distances = with_bar(|watch| apsp::solve_with(&backend, &graph, &options, Some(watch)))
            .map_err(|error| self.with_ids(error))?;
        let seconds = start.elapsed().as_secs_f64();

        self.write(&distances)?;
        let ids = |route: Vec<u32>| {
            route
                .iter()
                .map(|&vertex| listing.vertices.id(vertex))
                .collect()
        };
        let record = Record {
            reachable_pairs: between_others(&distances).count(),
            sum: D::total(between_others(&distances)).into(),
            max: (between_others(&distances)
                .reduce(|most, next| if next > most { next } else { most }))
            .map(D::into),
            pair: ends.map(|(from, to)| Pair {
                distance: distances.get(from, to).map(D::into),
                route: distances.route(from, to).map(ids),
            }),
            vertices: graph.vertex_count(),
            backend: backend.info().backend,
            sync: distances.report().way.to_string(),
            seconds,
        };
        print(&[render(common, &record)?])
    }

    fn write<D: Element + Into<Number>>(&self, distances: &Distances<D>) -> Result<()> {
        let (vertices, [matrix_file, vertices_file]) = (distances.vertex_count(), &self.files);
        if let Some(file) = matrix_file {
            write_table(file, &[vertices; 2], &|from, to| {
                let distance = distances.get(from as u32, to as u32);
                Cell::Number(distance.map_or(f64::INFINITY.into(), D::into))
            })?;
        }
        let id = |row, _| self.listing.vertices.id(row as u32).into();
        vertices_file
            .iter()
            .try_for_each(|file| write_table(file, &[vertices], &id))
    }

    fn vertex(&self, id: &str) -> Result<u32> {
        let vertex = self.listing.vertices.find(id);
        vertex.ok_or_else(|| self.refuse(format!("there is no vertex {id:?}")))
    }

    /// The library's errors count vertices and edges from 0.
    fn with_ids(&self, error: graph::Error) -> Error {
        let id = |vertex| self.listing.vertices.id(vertex);
        match error {
            graph::Error::NegativeCycle { vertex } => {
                let hint = match self.listing.is_directed {
                    true => "",
                    false => "; an undirected edge of negative weight is one",
                };
                self.refuse(format!(
                    "vertex {:?} is on a negative cycle{hint}",
                    id(vertex)
                ))
            }
            graph::Error::WeightTooLarge { edge, .. } => {
                let [from, to] = self.listing.ends[edge].map(id);
                self.refuse(format!("from {from:?} to {to:?}, {error}"))
            }
            error => error.into(),
        }
    }

    fn refuse(&self, cause: String) -> Error {
        BadInput::of_file(cause).in_file(&self.arguments.source.file)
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
