//! `gridstep mst` and `gridstep apsp`, and the graph files that both read.

pub(crate) mod apsp;
mod edge_list;
mod listing;
pub(crate) mod mst;
mod standard;
#[cfg(test)]
mod tests;
mod vertices;

use crate::error::{BadInput, Result};
use crate::input;
use listing::{Listing, Weighing};
use std::path::PathBuf;

/// Room for the roads of a continent.
const MAX_GRAPH_BYTES: u64 = 2 << 30;

#[derive(clap::Args)]
struct Source {
    /// DIMACS, Matrix Market, or an edge list `u v [w]`. - reads standard input
    file: PathBuf,
    /// The column of an edge list that has the weights, by its name in the header
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// Gives every edge a weight of 1
    #[arg(long, conflicts_with = "weight_column")]
    unweighted: bool,
}

impl Source {
    fn read(&self) -> Result<Listing> {
        let weighing = match (&self.weight_column, self.unweighted) {
            (Some(name), _) => Weighing::Column(name),
            (None, true) => Weighing::Ones,
            (None, false) => Weighing::AsFound,
        };
        let text = input::read_text(&self.file, MAX_GRAPH_BYTES)?;
        parse(&text, weighing).map_err(|cause| cause.in_file(&self.file))
    }
}

fn parse(text: &str, weighing: Weighing) -> std::result::Result<Listing, BadInput> {
    match (standard::read(text, weighing), weighing) {
        (None, _) => edge_list::read(text, weighing),
        (Some(_), Weighing::Column(_)) => Err(BadInput::of_file(
            "this format has no header, so --weight-column does not apply",
        )),
        (Some(listing), _) => listing,
    }
}
