//! The graph file that these subcommands read.

use crate::common::Common;
use crate::error::Result;
use crate::input::{self, Reading};
use gridstep::Error;
use gridstep::graph::{Graph, Weight};
use gridstep_io::graph::{self, Graph as Listing};
use std::path::PathBuf;

pub(super) const ROLES: &[&str] = &["source", "target", "weight", "type", "name"];

#[derive(clap::Args)]
pub(super) struct Source {
    /// An edge list `u v [w]`, a matrix, or a graph in another of the formats below. - reads standard input
    pub(super) file: PathBuf,
    /// The column that has the weights, as --columns weight=NAME
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// Gives every edge a weight of 1
    #[arg(long, conflicts_with = "weight_column")]
    unweighted: bool,
}

impl Source {
    pub(super) fn read(&self, common: &Common, reading: &Reading) -> Result<Listing> {
        let options = self
            .weight_column
            .iter()
            .fold(reading.options(), |options, name| {
                options.column("weight", name)
            });
        Ok(input::read(common, &self.file, |input| {
            graph::read(input, !self.unweighted, &options)
        })?
        .0)
    }
}

/// An edge whose weight is `None` is left out.
pub(super) fn with_weights<W: Weight>(
    listing: &Listing,
    weights: impl Iterator<Item = Option<W>>,
) -> std::result::Result<Graph<W>, Error> {
    let edges = listing
        .ends
        .iter()
        .zip(weights)
        .filter_map(|(&[from, to], weight)| Some((from, to, weight?)));
    let graph = Graph::from_edges(listing.vertices.count(), edges)?;
    Ok(if listing.is_directed {
        graph
    } else {
        graph.undirected()
    })
}

/// Decimal weights as whole numbers of their last place, whose sums are exact.
#[derive(Clone, Copy)]
pub(super) struct Scale(f64);

impl Scale {
    /// `None` unless all finite weights are short decimals.
    pub(super) fn of(listing: &Listing) -> Option<Self> {
        listing
            .weights
            .places()
            .map(|places| Self(10u64.pow(places) as f64))
    }

    /// `None` unless it is finite.
    pub(super) fn units(self, weight: f64) -> Option<i64> {
        weight.is_finite().then(|| (weight * self.0).round() as i64)
    }

    pub(super) fn decimal(self, units: i128) -> f64 {
        units as f64 / self.0
    }
}
