//! What NetworkX's `write_edgelist` writes by default: `one other {'weight': 2}`.

use super::attributed::Attributed;
use super::{Read, Request};
use crate::ErrorKind::Malformed;
use crate::Format;
use crate::table::comment_mark;
use crate::text::Text;

pub(super) fn is_its(sample: &str) -> bool {
    let mut lines = sample
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && comment_mark(line).is_none());
    lines
        .by_ref()
        .take(5)
        .any(|line| line.ends_with('}') && (line.contains("{'") || line.ends_with("{}")))
}

pub(super) fn read(mut text: Text, request: &Request) -> Read {
    let (mut graph, mut comments) = (Attributed::default(), 0);
    while let Some((number, line)) = text.next_line()? {
        let line = line.trim();
        if line.is_empty() || comment_mark(line).is_some() {
            comments += usize::from(!line.is_empty());
            continue;
        }
        let broken = || {
            Malformed.at(number, "expected two vertices and their attributes, as in 1 2 {'weight': 3}; a name cannot hold the delimiter")
        };
        let (names, attributes) = line.split_at(line.find('{').ok_or_else(broken)?);
        // The delimiter follows the second name too.
        let delimiter = names.chars().next_back().ok_or_else(broken)?;
        let [one, other] = Vec::from_iter(items(names, delimiter))[..] else {
            return Err(broken());
        };
        graph.push_edge([one, other], None, number);
        set_attributes(&mut graph, attributes).ok_or_else(broken)?;
    }
    let (graph, mut summary) = graph.finish(Format::Networkx, true, request)?;
    summary.comments = comments;
    Ok((graph, summary))
}

/// Gives the last edge those of a Python dictionary, if this is one.
pub(super) fn set_attributes(graph: &mut Attributed, dictionary: &str) -> Option<()> {
    for item in items(dictionary.strip_prefix('{')?.strip_suffix('}')?, ',') {
        let (name, value) = item.split_once(": ")?;
        // NumPy 2 prints a number as np.float64(2.5).
        let inner = value
            .strip_prefix("np.")
            .and_then(|rest| rest.split_once('(')?.1.strip_suffix(')'));
        graph.set(
            name.trim_matches(['\'', '"']),
            inner.unwrap_or(value).trim_matches(['\'', '"']),
        );
    }
    Some(())
}

/// Divides Python's text at a mark, but not inside brackets or strings. A grid's vertices are such as `(0, 1)`.
fn items(text: &str, mark: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote, mut last) = (0u32, None, ' ');
    let divides = move |letter: char| {
        let opens = !std::mem::replace(&mut last, letter).is_alphanumeric();
        match (letter, quote) {
            (_, Some(own)) => quote = Some(own).filter(|&own| own != letter),
            ('\'' | '"', _) if opens => quote = Some(letter),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth = depth.saturating_sub(1),
            _ => return depth == 0 && letter == mark,
        }
        false
    };
    text.split(divides)
        .map(str::trim)
        .filter(|item| !item.is_empty())
}
