//! Graphs, in the formats of the public collections and of the usual tools.

mod adjacency_list;
mod attributed;
mod counted;
mod dense;
mod dimacs;
mod edge_list;
mod gml;
mod graphml;
mod konect;
mod matrix_market;
mod metis;
mod networkx;
mod numbered;
mod vertices;
mod weights;

pub use vertices::{Id, Vertices};
pub use weights::Weights;

use crate::input::Contents;
use crate::text::Text;
use crate::{Format, Input, Options, Result, Summary};

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[
    Format::EdgeList,
    Format::CountedEdges,
    Format::Networkx,
    Format::Adjlist,
    Format::Snap,
    Format::Konect,
    Format::Dimacs,
    Format::MatrixMarket,
    Format::Metis,
    Format::Gml,
    Format::Graphml,
    Format::Adjacency,
    Format::Distances,
    Format::Npy,
];

/// The most vertices that a file may announce.
pub const MAX_VERTICES: usize = 1_000_000_000;

/// A graph as a file lists it.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Graph {
    /// Their ids in the file.
    pub vertices: Vertices,
    /// Each edge's two vertices, by their places among those.
    pub ends: Vec<[u32; 2]>,
    /// Each edge's weight, which is 1 if the file has none.
    pub weights: Weights,
    /// It is, unless the file says otherwise.
    pub is_directed: bool,
}

/// What a format's reader is asked for.
struct Request<'a> {
    options: &'a Options,
    is_weighted: bool,
}

type Read = Result<(Graph, Summary)>;

/// Reads a graph. Unless it `is_weighted`, every edge has 1. An edge list has the roles `source`, `target`,
/// `weight` and `type`. In a format with attributes, `weight` names one of those.
pub fn read(input: Input, is_weighted: bool, options: &Options) -> Read {
    let request = &Request {
        options,
        is_weighted,
    };
    let is_named_metis = input.has_extension("graph") || input.has_extension("metis");
    let (mut graph, summary) = match input.contents(options, FORMATS)? {
        Contents::Text(text, format) => {
            let format = match format {
                None if options.column_of("source").is_none() && options.header.is_none() => {
                    guess(&text, is_named_metis, options)?
                }
                given => given,
            };
            of_text(text, format, request)?
        }
        other => dense::of_array(other.into_array()?.real()?, options.format)?,
    };
    if !is_weighted {
        graph.weights = Weights::ones(graph.ends.len());
    }
    let direction = if graph.is_directed {
        "directed"
    } else {
        "undirected"
    };
    let summary = Summary {
        count: graph.ends.len(),
        counted: "edge",
        ..summary
    };
    let vertices = format!("{} vertices", graph.vertices.count());
    Ok((graph, summary.note(vertices).note(direction)))
}

/// Those that have no banner, but for plain edge lists and matrices.
fn guess(text: &Text, is_named_metis: bool, options: &Options) -> Result<Option<Format>> {
    Ok(if adjacency_list::is_its(text.sample()) {
        Some(Format::Adjlist)
    } else if networkx::is_its(text.sample()) {
        Some(Format::Networkx)
    } else if dimacs::is_its(text.sample()) {
        Some(Format::Dimacs)
    } else if metis::is_its(text, is_named_metis)? {
        Some(Format::Metis)
    } else if counted::is_its(text, options)? {
        Some(Format::CountedEdges)
    } else {
        None
    })
}

fn of_text(text: Text, format: Option<Format>, request: &Request) -> Read {
    let fixed = |read: fn(Text, &Request) -> Read, format: Format, text| {
        format.refuse_columns(request.options)?;
        read(text, request)
    };
    match format {
        Some(Format::Networkx) => networkx::read(text, request),
        Some(Format::Adjlist) => adjacency_list::read(text, request),
        Some(Format::Gml) => gml::read(&text.into_string()?, request),
        Some(Format::Graphml) => graphml::read(&text.into_string()?, request),
        Some(format @ Format::CountedEdges) => fixed(counted::read, format, text),
        Some(format @ Format::Konect) => fixed(konect::read, format, text),
        Some(format @ Format::Dimacs) => fixed(dimacs::read, format, text),
        Some(format @ Format::MatrixMarket) => fixed(matrix_market::read, format, text),
        Some(format @ Format::Metis) => fixed(metis::read, format, text),
        Some(format @ (Format::Adjacency | Format::Distances)) => {
            dense::of_text(text, Some(format), request.options)
        }
        None if dense::is_its(&text, request)? => dense::of_text(text, None, request.options),
        format => edge_list::read(text, format, request),
    }
}

impl Graph {
    /// Where only some edges are directed, the others are listed in both directions.
    fn with_directions(mut self, are_directed: &[bool]) -> Self {
        self.is_directed = are_directed.contains(&true);
        let both_ways =
            (0..are_directed.len()).filter(|&edge| self.is_directed && !are_directed[edge]);
        for edge in Vec::from_iter(both_ways) {
            let [from, to] = self.ends[edge];
            self.ends.push([to, from]);
            self.weights.repeat(edge);
        }
        self
    }
}
