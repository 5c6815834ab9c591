//! `vertices edges`, and then `one other [weight]` lines, as in Gset, OR-Library and programming contests.

use super::numbered::{Edges, Size};
use super::{Read, Request};
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::table::{Dialect, Record, Records};
use crate::text::Text;
use crate::{Format, Options, Result};

/// Refuses a text whose first line could as well be an edge.
pub(super) fn is_its(text: &Text, options: &Options) -> Result<bool> {
    let Ok(records) = Records::new(text.of_sample(), Dialect::default(), options) else {
        return Ok(false);
    };
    let mut rows = records.ahead();
    let Some((first, size)) = rows
        .next()
        .filter(|first| first.is_numeric())
        .and_then(|first| Some((first, size_of(first).ok()?)))
    else {
        return Ok(false);
    };
    let is_within = |row: &Record| {
        (0..2).all(|end| {
            row.whole::<usize>(end, "")
                .is_ok_and(|id| id <= size.vertices)
        })
    };
    let lines = text
        .sample()
        .lines()
        .filter(|line| !line.trim().is_empty() && crate::table::comment_mark(line).is_none());
    let is_counted = match text.is_all_sampled() {
        true => lines.count().checked_sub(1) == Some(size.edges),
        false => lines.count() < size.edges,
    };
    let Some(second) = rows
        .clone()
        .next()
        .filter(|_| is_counted && rows.all(is_within))
    else {
        return Ok(false);
    };
    match (first.len(), second.len()) {
        (2, 3) | (3, 2) => Ok(true),
        // A long list is checked once its length is known.
        _ if first.len() != second.len() || !text.is_all_sampled() => Ok(false),
        _ => Err(sizes_or_edge(first.line)),
    }
}

pub(super) fn sizes_or_edge(line: u64) -> crate::Error {
    Ambiguous.at(line, "this may be an edge, or the numbers of vertices and edges; give --format edge-list or --format counted-edges")
}

/// Matrix Market without its banner has the vertices twice.
pub(super) fn size_of(first: &Record) -> Result<Size> {
    match first.len() {
        2 => Size::of(first, [0, 1]),
        3 if first.cell(0) == first.cell(1) => Size::of(first, [0, 2]),
        _ => Err(Malformed.at(first.line, "expected the numbers of vertices and of edges")),
    }
}

pub(super) fn read(text: Text, request: &Request) -> Read {
    let mut records = Records::new(text, Dialect::default(), request.options)?;
    records.skip_titles(|row| row.kind(0).is_value());
    let size = size_of(
        records
            .next_row()?
            .ok_or_else(|| Malformed.because("there are no edges"))?,
    )?;
    let (mut edges, mut width) = (Edges::new(), None);
    while let Some(row) = records.next_row()? {
        if row.len() != *width.get_or_insert(row.len()) || row.len() > 3 {
            return Err(Malformed.at(
                row.line,
                "all edges must be alike: two vertices, and perhaps a weight",
            ));
        }
        edges.push_row(row, 0, request.is_weighted && row.len() == 3)?;
    }
    size.check_edges(edges.ends.len())?;
    let first = edges.first_id(size);
    let graph = edges.within(size, first, true, records.style(Default::default()))?;
    Ok((graph, records.summary(Format::CountedEdges, 0, "")))
}
