//! NetworkX's adjacency lists: a vertex and its neighbours on a line, or `vertex degree` above a line for each.

use super::attributed::Attributed;
use super::networkx::set_attributes;
use super::{Read, Request};
use crate::ErrorKind::Malformed;
use crate::Format;
use crate::text::Text;

/// Its writers put the time in their second comment.
pub(super) fn is_its(sample: &str) -> bool {
    sample.starts_with('#')
        && sample
            .lines()
            .nth(1)
            .is_some_and(|line| line.starts_with("# GMT "))
}

pub(super) fn read(mut text: Text, request: &Request) -> Read {
    let is_multiline = text
        .sample()
        .lines()
        .any(|line| !line.starts_with('#') && line.ends_with('}'));
    let (mut graph, mut comments) = (Attributed::default(), 0);
    // A vertex, its line, and how many of its neighbours are still to come.
    let mut open = (String::new(), 0, 0usize);
    while let Some((number, line)) = text.next_line()? {
        let (first, rest) = line
            .trim()
            .split_once([' ', '\t'])
            .unwrap_or((line.trim(), ""));
        let broken = || {
            Malformed.at(number, "expected a vertex and its degree, or a neighbour and its attributes; a name cannot hold a space")
        };
        if first.is_empty() || first.starts_with('#') {
            comments += usize::from(!first.is_empty());
        } else if !is_multiline {
            graph.ids.place(first);
            (rest.split_whitespace())
                .for_each(|other| graph.push_edge([first, other], None, number));
        } else if open.2 == 0 {
            graph.ids.place(first);
            open = (
                first.into(),
                number,
                rest.trim().parse().map_err(|_| broken())?,
            );
        } else {
            open.2 -= 1;
            graph.push_edge([&open.0, first], None, number);
            set_attributes(&mut graph, rest.trim()).ok_or_else(broken)?;
        }
    }
    if open.2 > 0 {
        return Err(Malformed.at(open.1, "this vertex has fewer neighbours than it announces"));
    }
    let (graph, mut summary) = graph.finish(Format::Adjlist, true, request)?;
    summary.comments = comments;
    Ok((graph, summary))
}
