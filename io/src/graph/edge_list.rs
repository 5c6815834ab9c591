//! A table with a row for each edge, with a header or without, and what its comments say of it.

use super::vertices::number;
use super::{Graph, Read, Request, Vertices, Weights, counted};
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::error::quoted;
use crate::table::{Columns, Dialect, Heading, Kind, Records, Role, Schema, Table, Type};
use crate::text::Text;
use crate::{Format, HeaderLine, Result};

#[rustfmt::skip]
pub(super) const WEIGHT: Role = Role::new("weight", Type::Exact, &["weight", "w", "wt"])
    .or(&["cost", "length", "len", "distance", "dist", "value"]);
#[rustfmt::skip]
const ROLES: &[Role] = &[
    Role::new("source", Type::Id, &[
        "source", "src", "from", "u", "sourceid", "fromid", "fromnode", "fromnodeid", "sourcenode", "startnode", "startid",
        "node1", "vertex1", "id1", "origin", "tail", "start", "i",
    ]).called("vertex"),
    Role::new("target", Type::Id, &[
        "target", "dst", "to", "v", "targetid", "toid", "tonode", "tonodeid", "targetnode", "endnode", "endid",
        "node2", "vertex2", "id2", "destination", "dest", "head", "end", "j",
    ]).called("vertex"),
    WEIGHT,
    Role::new("type", Type::Label, &["type", "directed", "direction", "oneway"]),
];
/// Columns of numbers that are surely no weights, and those that are surely no vertices.
const EDGE_LABELS: &[&str] = &["edge", "key", "note"];
const COORDINATES: &[&str] = &[
    "x",
    "y",
    "z",
    "lon",
    "lat",
    "lng",
    "longitude",
    "latitude",
    "xcoord",
    "ycoord",
];

const SCHEMA: Schema = Schema::new(ROLES, 2);

pub(super) fn names_both_ends<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    let headings = Vec::from_iter(words.map(Heading::new));
    ROLES[..2]
        .iter()
        .all(|role| headings.iter().any(|heading| role.answers_to(heading)))
}

/// What the comments at the top say, as SNAP's do.
#[derive(Default)]
struct Banner {
    is_undirected: bool,
    /// With its line.
    edges: Option<(usize, u64)>,
}

impl Banner {
    fn of(records: &Records) -> Self {
        let mut banner = Self::default();
        for comment in records.top_comments() {
            let text = comment.text().to_lowercase();
            let words = Vec::from_iter(
                text.split(|letter: char| !letter.is_alphanumeric())
                    .filter(|word| !word.is_empty()),
            );
            match words[..] {
                ["undirected", ..] | ["an" | "weighted" | "unweighted", "undirected", ..] => {
                    banner.is_undirected = true
                }
                ["nodes", _, "edges", edges] => {
                    banner.edges = edges.parse().ok().map(|edges| (edges, comment.line))
                }
                _ => {}
            }
        }
        banner
    }

    /// Some files list each edge in both directions.
    fn check(&self, graph: &Graph) -> Result<()> {
        let (listed, loops) = (
            graph.ends.len(),
            graph.ends.iter().filter(|[from, to]| from == to).count(),
        );
        match self.edges {
            Some((edges, line)) if listed != edges && (listed / 2).abs_diff(edges) > loops => Err(Malformed.at(line, format!(
                "{edges} edges are announced, and the file has {listed}; give --format edge-list to read those"
            ))),
            _ => Ok(()),
        }
    }
}

pub(super) fn read(text: Text, format: Option<Format>, request: &Request) -> Read {
    let records = Records::new(text, Dialect::default(), request.options)?;
    let banner = Banner::of(&records);
    let mut table = Table::new(records, &SCHEMA, request.options)?;
    let Some(first) = table.ahead().next().cloned() else {
        return Err(Malformed.because("there are no edges"));
    };
    let is_guessed = choose_ends(&mut table, request)? && format.is_none();
    choose_weight(&mut table, request)?;
    let directions = table
        .column("type")
        .map(|column| (column, table.heading(column).map(|own| own.key.clone())));
    let is_told = |(column, key): &(usize, Option<String>)| {
        table
            .ahead()
            .any(|row| is_directed(row.cell(*column), key.as_deref()).is_some())
    };
    let key = directions.filter(is_told).map(|(_, key)| key);
    if key.is_none() {
        table.release("type");
    }
    let may_be_header = !table.has_header()
        && request.options.header != Some(HeaderLine::None)
        && table.column("weight").is_none();
    let has_header = table.has_header();

    let mut columns = table.read()?;
    let [sources, targets] =
        ["source", "target"].map(|role| columns.places(role).unwrap_or_default());
    let mut ends = Vec::from_iter(sources.into_iter().zip(targets).map(<[u32; 2]>::from));
    if is_guessed {
        refuse_other_readings(&columns, &ends, may_be_header)?;
    }
    let weights = columns
        .exact("weight")?
        .map(|weights| Weights::of(weights, &columns.lines))
        .transpose()?;
    let mut graph = Graph {
        vertices: Vertices::of(columns.ids.iter(), &mut ends),
        weights: weights.unwrap_or_else(|| Weights::ones(ends.len())),
        ends,
        is_directed: !banner.is_undirected,
    };
    if format != Some(Format::EdgeList) {
        banner.check(&graph)?;
    }
    if let (Ok(size), Vertices::Numbers(ids), true) = (
        counted::size_of(&first),
        &graph.vertices,
        is_guessed && !has_header,
    ) && size.edges == graph.ends.len() - 1
        && size.edges > 1
        && graph.ends[1..]
            .as_flattened()
            .iter()
            .all(|&end| ids[end as usize] <= size.vertices as i64)
    {
        return Err(counted::sizes_or_edge(first.line));
    }
    if let Some(cells) = columns.labels("type") {
        let read = |(row, cell)| {
            is_directed(cell, key.clone().flatten().as_deref()).ok_or_else(|| {
                Malformed.at(
                    columns.lines.of(row),
                    format!(
                        "the type {} is neither directed nor undirected",
                        quoted(cell)
                    ),
                )
            })
        };
        graph = graph.with_directions(
            &cells
                .iter()
                .enumerate()
                .map(read)
                .collect::<Result<Vec<_>>>()?,
        );
    }
    columns.summary.format = if banner.edges.is_some() && format != Some(Format::EdgeList) {
        Format::Snap
    } else {
        Format::EdgeList
    };
    Ok((graph, columns.summary))
}

/// A cell of Gephi's column `Type`, or of one such as `directed`.
fn is_directed(cell: &str, key: Option<&str>) -> Option<bool> {
    let is_flag = matches!(key, Some("directed" | "oneway"));
    match cell.to_lowercase().as_str() {
        "directed" => Some(true),
        "undirected" | "mutual" | "both" => Some(false),
        "true" | "yes" | "1" if is_flag => Some(true),
        "false" | "no" | "0" if is_flag => Some(false),
        _ => None,
    }
}

/// Takes the first columns for those ends that are not named. Returns whether it has.
fn choose_ends(table: &mut Table, request: &Request) -> Result<bool> {
    let lacking = ["source", "target"]
        .iter()
        .filter(|role| table.column(role).is_none())
        .count();
    let is_label = |column: usize| {
        table.heading(column).is_some_and(|own| {
            own.is_among(EDGE_LABELS)
                || own.is_among(&["", "id", "index", "row", "label", "name", "edgeid"])
        })
    };
    let free = Vec::from_iter(table.free().filter(|&column| !is_label(column)));
    let (ends, others) = free.split_at(lacking.min(free.len()));
    if ends.iter().any(|&column| {
        table
            .heading(column)
            .is_some_and(|own| own.is_among(COORDINATES))
    }) {
        let cause = "these are the coordinates of points, and no edges; list the edges or the distances between the points, or give --columns source=NAME,target=NAME";
        return Err(Ambiguous.at(table.line(), cause));
    }
    let takes_weight = request.is_weighted && table.column("weight").is_none();
    let is_clear = match others {
        // A further column of words may as well be an end.
        _ if table.has_header()
            && others
                .iter()
                .any(|&column| table.kind(column) == Kind::Word) =>
        {
            false
        }
        [] | [_] => true,
        _ if table.has_header()
            && others
                .iter()
                .all(|&column| table.kind(column) != Kind::Number) =>
        {
            true
        }
        _ => !takes_weight,
    };
    if lacking > 0 && !(is_clear && table.assign_in_order(&["source", "target"], ends)) {
        let cause = "an edge is two vertices and perhaps a weight; name them with --columns source=A,target=B and weight=C or --unweighted, or give --format adjacency for a matrix";
        return Err(Ambiguous.at(table.line(), cause));
    }
    // With names of the user's own, the column after the ends is the weight.
    if let (1.., &[weight], true) = (lacking, others, takes_weight)
        && (!table.has_header() || table.kind(weight) == Kind::Number)
    {
        table.assign("weight", weight);
    }
    Ok(lacking > 0)
}

fn choose_weight(table: &mut Table, request: &Request) -> Result<()> {
    let is_doubtful = |&column: &usize| {
        !table
            .heading(column)
            .is_some_and(|own| own.is_among(EDGE_LABELS))
    };
    match table.free_numbers().into_iter().find(is_doubtful) {
        _ if !request.is_weighted => table.release("weight"),
        Some(column) if table.column("weight").is_none() => {
            return Err(table
                .doubt(column, "may be the weights", &["weight"])
                .with_remedy("or --unweighted"));
        }
        _ => {}
    }
    Ok(())
}

/// Where nothing named the ends: points are no edges, and a first row of words may be a header.
fn refuse_other_readings(columns: &Columns, ends: &[[u32; 2]], may_be_header: bool) -> Result<()> {
    let ids = Vec::from_iter(columns.ids.iter());
    let is_fraction =
        |id: &str| number(id).is_none() && id.contains(['.', ',']) && Kind::of(id) == Kind::Number;
    columns.lines.check(ends, |ends| {
        let id = ends.iter().map(|&end| ids[end as usize]).find(|id| is_fraction(id))?;
        Some(format!("the vertex {} looks like a coordinate or a weight; give --format edge-list if it is a name", quoted(id)))
    })?;
    let is_lone_word = |end: &u32| {
        Kind::of(ids[*end as usize]) == Kind::Word && !ends[1..].as_flattened().contains(end)
    };
    match may_be_header && ends.len() > 1 && ends[0].iter().all(is_lone_word) {
        true => Err(Ambiguous.at(
            columns.lines.of(0),
            format!(
                "this may be an edge or the header; give --header none or --header {}",
                columns.lines.of(0)
            ),
        )),
        false => Ok(()),
    }
}
