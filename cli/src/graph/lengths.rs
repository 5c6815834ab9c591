//! What `apsp` and `sssp` share: the type in which lengths are found, and the file's names for vertices.

use super::source::{Scale, Source};
use crate::common::{Common, Precision};
use crate::error::{Error, Result};
use crate::input::Reading;
use crate::output::Cell;
use gridstep::graph::{Element, Reason, Weight};
use gridstep_io::graph::{Graph as Listing, Weights};
use serde::Serialize;
use std::fmt;
use std::path::Path;

#[derive(clap::Args)]
pub(super) struct Lengths {
    /// Lets paths take every edge in both directions
    #[arg(long)]
    undirected: bool,
    /// What to compute in, unless all weights are whole numbers [default: exact for decimals of up to 15 digits, else f64]
    #[arg(long, ignore_case = true)]
    precision: Option<Precision>,
}

/// `i64`, `f32` or `f64`.
pub(super) trait Length:
    Element + Weight<Distance = Self, Total: Into<Cell<'static>>> + Into<Cell<'static>>
{
}

impl<D: Element + Weight<Distance = D, Total: Into<Cell<'static>>> + Into<Cell<'static>>> Length
    for D
{
}

pub(super) trait Question {
    /// An edge whose weight is `None` is left out. `unscaled` turns a length into the file's units.
    fn answer<D: Length>(
        &self,
        weights: impl Iterator<Item = Option<D>>,
        unscaled: impl Fn(Cell<'static>) -> Cell<'static>,
    ) -> Result<()>;
}

/// A graph that has been read.
pub(super) struct Network<'a> {
    pub(super) listing: Listing,
    file: &'a Path,
    precision: Option<Precision>,
}

/// The way from one vertex to another.
#[derive(Serialize)]
pub(super) struct Pair<'a> {
    distance: Option<Cell<'a>>,
    route: Option<Vec<Cell<'a>>>,
}

impl<'a> Network<'a> {
    pub(super) fn read(
        common: &Common,
        source: &'a Source,
        lengths: &Lengths,
        reading: &Reading,
    ) -> Result<Self> {
        let mut listing = source.read(common, reading)?;
        listing.is_directed &= !lengths.undirected;
        Ok(Self {
            listing,
            file: &source.file,
            precision: lengths.precision,
        })
    }

    pub(super) fn ask(&self, question: &impl Question) -> Result<()> {
        let weights = match &self.listing.weights {
            Weights::Whole(weights) => {
                return question.answer(weights.iter().copied().map(Some), |cell| cell);
            }
            Weights::Real(weights) => weights,
        };
        let is_tiny =
            |&&weight: &&f64| weight != 0.0 && weight.abs() < f64::from(f32::MIN_POSITIVE);
        match (self.precision, self.exact_scale(weights)) {
            (None, Some(scale)) => question.answer(
                weights.iter().map(|&weight| scale.units(weight)),
                |cell| match cell {
                    Cell::Whole(units) => scale.decimal(units).into(),
                    other => other,
                },
            ),
            (Some(Precision::F32), _) => match weights.iter().find(is_tiny) {
                Some(weight) => Err(self.refuse(format!(
                    "the weight {weight:e} is too small for f32; give --precision f64"
                ))),
                None => question
                    .answer(weights.iter().map(|&weight| Some(single(weight))), |cell| {
                        cell
                    }),
            },
            _ => question.answer(weights.iter().copied().map(Some), |cell| cell),
        }
    }

    /// `None` if a path of whole units might be too long for the library.
    fn exact_scale(&self, weights: &[f64]) -> Option<Scale> {
        let scale = Scale::of(&self.listing).filter(|_| !weights.contains(&f64::NEG_INFINITY))?;
        let units = weights.iter().filter_map(|&weight| scale.units(weight));
        let longest =
            (units.map(i64::abs).max()?).checked_mul(self.listing.vertices.count() as i64)?;
        (longest <= i64::MAX_LENGTH).then_some(scale)
    }

    pub(super) fn vertex(&self, id: &str) -> Result<u32> {
        let vertex = self.listing.vertices.find(id);
        vertex.ok_or_else(|| self.refuse(format!("there is no vertex {id:?}")))
    }

    pub(super) fn id(&self, vertex: u32) -> Cell<'_> {
        self.listing.vertices.id(vertex).into()
    }

    pub(super) fn pair(
        &self,
        distance: Option<Cell<'static>>,
        route: Option<Vec<u32>>,
    ) -> Pair<'_> {
        Pair {
            distance,
            route: route.map(|route| route.into_iter().map(|vertex| self.id(vertex)).collect()),
        }
    }

    /// The library's errors count vertices and edges from 0.
    pub(super) fn with_ids(&self, error: gridstep::Error) -> Error {
        match error.reason() {
            Some(&Reason::NegativeCycle { vertex }) => {
                let hint = match self.listing.is_directed {
                    true => "",
                    false => "; an undirected edge of negative weight is one",
                };
                self.refuse(format!(
                    "vertex {:?} is on a negative cycle{hint}",
                    self.id(vertex)
                ))
            }
            Some(&Reason::WeightTooLarge { edge, .. }) => {
                let [from, to] = self.listing.ends[edge].map(|vertex| self.id(vertex));
                self.refuse(format!("from {from:?} to {to:?}, {error}"))
            }
            Some(&Reason::PathTooLong { vertex, number }) => self.refuse(format!(
                "the distance of vertex {:?} is too large for {number}; scale the weights down",
                self.id(vertex)
            )),
            _ => error.into(),
        }
    }

    pub(super) fn refuse(&self, cause: String) -> Error {
        Error::in_file(self.file, cause)
    }
}

/// A weight that is too large must not become infinite, which is no edge.
fn single(weight: f64) -> f32 {
    match weight.is_finite() {
        true => (weight as f32).clamp(f32::MIN, f32::MAX),
        false => weight as f32,
    }
}

pub(super) fn greatest<D: Element>(distances: impl Iterator<Item = D>) -> Option<D> {
    distances.reduce(|most, next| if next > most { next } else { most })
}

/// The lines that end both commands' results.
pub(super) fn write_extremes(
    formatter: &mut fmt::Formatter<'_>,
    max: Option<Cell<'_>>,
    pair: Option<&Pair<'_>>,
) -> fmt::Result {
    if let Some(max) = max {
        write!(formatter, "\nmax {max:?}")?;
    }
    match pair {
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
