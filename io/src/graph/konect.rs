//! KONECT: `% sym|asym|bip kind`, perhaps `% edges vertices vertices`, and then `from to [weight [time]]` lines.

use super::numbered::{Edges, Size};
use super::{Read, Request};
use crate::ErrorKind::{Malformed, WrongFormat};
use crate::Format;
use crate::format::words;
use crate::table::{Dialect, Record, Records};
use crate::text::Text;

pub(super) fn read(text: Text, request: &Request) -> Read {
    let mut records = Records::new(text, Dialect::default(), request.options)?;
    let content = |comment: &Record| {
        let mut own = Record::of_line(
            &Vec::from_iter(words(comment.text().trim_start_matches('%'))).join(" "),
            b' ',
        );
        own.line = comment.line;
        own
    };
    let comments = Vec::from_iter(records.top_comments().map(content));
    records.skip_titles(|row| row.kind(0).is_value());
    let mut top = comments
        .into_iter()
        .skip_while(|line| !["sym", "asym", "bip"].contains(&line.cell(0)));
    let banner = top
        .next()
        .ok_or_else(|| WrongFormat.because("there is no line such as % sym unweighted"))?;
    let sizes = top
        .next()
        .filter(|line| line.len() == 3 && line.is_numeric());
    // In these kinds a third number counts an edge's copies.
    let counts_copies = ["unweighted", "positive"].contains(&banner.cell(1));
    if banner.cell(1) == "dynamic" {
        return Err(Malformed.at(
            banner.line,
            "this network adds and removes its edges in time; list those of one moment",
        ));
    }
    let (mut edges, mut copies, mut width) = (Edges::new(), 0usize, 0);
    while let Some(row) = records.next_row()? {
        if row.len() > 4 {
            return Err(Malformed.at(
                row.line,
                "an edge is two vertices, a weight and a time at most",
            ));
        }
        edges.push_row(
            row,
            0,
            request.is_weighted && !counts_copies && (row.len() > 2 || width > 2),
        )?;
        copies = copies.saturating_add(row.whole(2, "count").unwrap_or(1));
        width = width.max(row.len());
    }
    let (is_directed, style) = (banner.cell(0) == "asym", records.style(Default::default()));
    let size = sizes
        .as_ref()
        .map(|sizes| Size::of(sizes, [1, 0]))
        .transpose()?;
    if let Some(size) = size.filter(|size| !counts_copies || size.edges != copies) {
        size.check_edges(edges.ends.len())?;
    }
    let mut summary = records.summary(Format::Konect, 0, "");
    let graph = match (banner.cell(0), size) {
        // Each side numbers its vertices from 1.
        ("bip", _) => {
            summary = summary.note("two-sided");
            edges.among_found(|side, id| format!("{}{id}", ["L", "R"][side]), false, style)?
        }
        (_, Some(size)) => edges.within(size, 1, is_directed, style)?,
        (_, None) => edges.among_found(|_, id| id.to_string(), is_directed, style)?,
    };
    summary
        .unused
        .extend((width > 2 && counts_copies).then(|| "the counts of copies".into()));
    summary
        .unused
        .extend((width > 3).then(|| "the times".into()));
    Ok((graph, summary))
}
