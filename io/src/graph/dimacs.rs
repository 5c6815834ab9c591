//! DIMACS: `p kind vertices edges`, then arcs `a from to weight` or edges `e one other`. PACE's edges have no letter.

use super::numbered::{Edges, Size};
use super::{Read, Request, edge_list};
use crate::ErrorKind::Malformed;
use crate::Format;
use crate::format::words;
use crate::table::{Dialect, Kind, Record, Records, comment_mark};
use crate::text::Text;

/// For a file without a `p` line, whose letters could also be the names of vertices.
pub(super) fn is_its(sample: &str) -> bool {
    let is_number = |word: &str| Kind::of(word) == Kind::Number;
    let lines = sample.lines().filter(|line| {
        words(line).next().is_some_and(|first| first != "c") && comment_mark(line).is_none()
    });
    let is_edge = |line: &str| matches!(Vec::from_iter(words(line).take(3))[..], ["a" | "e", from, to] if is_number(from) && is_number(to));
    let mut titles = lines.clone().take_while(|line| !is_edge(line));
    let mut body = lines.skip_while(|line| !is_edge(line)).take(100).peekable();
    let Some(&first) = body.peek() else {
        return false;
    };
    // A list of edges has no four cells without a header, and would mention other vertices.
    let is_plain =
        |line: &str| !words(line).any(is_number) && !edge_list::names_both_ends(words(line));
    titles.all(is_plain)
        && body.all(is_edge)
        && (words(first).count() == 4 || first.starts_with('e'))
}

pub(super) fn read(text: Text, request: &Request) -> Read {
    let dialect = Dialect {
        comment: Some("c"),
        ..Dialect::default()
    };
    let mut records = Records::new(text, dialect, request.options)?;
    let is_statement =
        |row: &Record| ["p", "a", "e", "n"].contains(&row.cell(0)) && row.kind(2) == Kind::Number;
    records.skip_titles(|row| is_statement(row) || row.is_numeric());
    let (mut size, mut edges, mut form) = (None, Edges::new(), None);
    let mut vertex_lines = 0;
    while let Some(row) = records.next_row()? {
        let (is_arc, column) = match row.cell(0) {
            "p" if size.is_some() => return Err(Malformed.at(row.line, "there is a second p line")),
            "p" => {
                size = Some(Size::of(row, [2, 3])?);
                continue;
            }
            // A source or a sink of a flow, or the weight of a vertex.
            "n" => {
                vertex_lines += 1;
                continue;
            }
            letter @ ("a" | "e") => (letter == "a", 1),
            _ if size.is_some() && row.is_numeric() => (false, 0),
            _ => return Err(Malformed.at(row.line, "a DIMACS line starts with c, p, a or e")),
        };
        let own = (is_arc, column, row.len());
        if own != *form.get_or_insert(own) || !(2..=3).contains(&(row.len() - column)) {
            return Err(Malformed.at(
                row.line,
                "all edges must be alike, as in `a from to weight` or `e one other`",
            ));
        }
        edges.push_row(row, column, request.is_weighted && row.len() - column == 3)?;
    }
    let (is_directed, style) = (
        form.is_none_or(|(is_arc, ..)| is_arc),
        records.style(Default::default()),
    );
    let graph = match size {
        Some(size) => {
            size.check_edges(edges.ends.len())?;
            let first = edges.first_id(size);
            edges.within(size, first, is_directed, style)?
        }
        None => edges.among_found(|_, id| id.to_string(), is_directed, style)?,
    };
    let mut summary = records.summary(Format::Dimacs, 0, "");
    summary
        .unused
        .extend((vertex_lines > 0).then(|| "the n lines".into()));
    Ok((graph, summary))
}
