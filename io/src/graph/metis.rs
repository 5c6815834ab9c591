//! METIS: `vertices edges [flags [constraints]]`, and then a line of neighbours for each vertex, which may be blank.

use super::numbered::{Edges, Size};
use super::{Read, Request};
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::number::Style;
use crate::table::Record;
use crate::text::Text;
use crate::{Format, Options, Result, Summary};

/// What the first line says.
struct Top {
    size: Size,
    /// The numbers before a vertex's neighbours: its size and its weights.
    leading: usize,
    has_weights: bool,
}

impl Top {
    fn of(row: &Record) -> Result<Self> {
        let flags = format!("{:0>3}", row.cell(2));
        if row.len() > 4 || flags.len() > 3 || flags.contains(|flag| !"01".contains(flag)) {
            return Err(Malformed.at(
                row.line,
                "expected the numbers of vertices and edges, and flags such as 001",
            ));
        }
        let has = |nth: usize| flags.as_bytes()[nth] == b'1';
        let constraints: u16 = if row.len() == 4 {
            row.whole(3, "number of constraints")?
        } else {
            1
        };
        Ok(Self {
            size: Size::of(row, [0, 1])?,
            leading: usize::from(has(0)) + usize::from(has(1)) * usize::from(constraints),
            has_weights: has(2),
        })
    }
}

/// It has no banner. Refuses a text that is sound as METIS, and could as well be a list of edges.
pub(super) fn is_its(text: &Text, is_named_so: bool) -> Result<bool> {
    let rows = text
        .sample()
        .lines()
        .filter(|line| !line.trim_start().starts_with('%'));
    let rows = Vec::from_iter(
        rows.skip_while(|line| line.trim().is_empty())
            .map(|line| Record::of_line(line, b' ')),
    );
    let Some(Ok(top)) = rows.first().map(Top::of) else {
        return Ok(false);
    };
    let widths = || rows.iter().map(Record::len).filter(|&width| width > 0);
    let may_be_list = |skipped| {
        widths()
            .skip(skipped)
            .all(|width| Some(width) == widths().nth(skipped) && (2..=3).contains(&width))
    };
    let request = Request {
        options: &Options::default(),
        is_weighted: true,
    };
    let is_sound = match text.is_all_sampled() {
        true => read(text.of_sample(), &request).is_ok(),
        false => {
            top.size.vertices + 1 >= rows.len()
                && rows
                    .iter()
                    .all(|row| row.cells().all(|cell| cell.parse::<u64>().is_ok()))
                && !may_be_list(1)
                && !is_steady(&rows)
        }
    };
    match (is_sound, is_named_so) {
        (true, false) if may_be_list(0) => Err(Ambiguous.at(
            1,
            "this may be METIS or a list of edges; give --format metis or --format edge-list",
        )),
        (false, true) => Ok(!may_be_list(1)),
        _ => Ok(is_sound),
    }
}

/// Whether nearly all rows are as wide as an edge of a list, which then only has a faulty one.
fn is_steady(rows: &[Record]) -> bool {
    let width = rows[0].len();
    rows.iter()
        .filter(|row| row.len() != width && row.len() > 0)
        .count()
        * 100
        < rows.len()
}

pub(super) fn read(mut text: Text, request: &Request) -> Read {
    let (mut top, mut edges, mut vertex) = (None::<Top>, Edges::new(), 0);
    let mut summary = Summary::new(Format::Metis, 0, "");
    // Each edge is listed at both its ends: first in `edges`, and then here.
    let (mut forward, mut backward) = (Vec::new(), Vec::new());
    while let Some((number, line)) = text.next_line()? {
        let mut row = Record::of_line(line, b' ');
        row.line = number;
        let own = match &top {
            _ if row.cell(0).starts_with('%') => {
                summary.comments += 1;
                continue;
            }
            None if row.len() > 0 => {
                top = Some(Top::of(&row)?);
                continue;
            }
            Some(top) if vertex < top.size.vertices as u32 => top,
            Some(top) if row.len() > 0 => {
                return Err(Malformed.at(
                    number,
                    format!(
                        "line {} announces {} vertices, and more follow",
                        top.size.line, top.size.vertices
                    ),
                ));
            }
            _ => continue,
        };
        vertex += 1;
        for column in (own.leading..row.len()).step_by(1 + usize::from(own.has_weights)) {
            let other = row.whole(column, "vertex")?;
            let weight = own.has_weights.then(|| row.cell(column + 1));
            let whole: i64 = weight.map_or(Ok(1), |_| row.whole(column + 1, "weight"))?;
            if other > vertex {
                edges.push(
                    [vertex, other],
                    weight.filter(|_| request.is_weighted),
                    number,
                )?;
                forward.push((vertex, other, whole));
            } else {
                backward.push((other, vertex, whole));
            }
        }
    }
    let Top { size, leading, .. } = top.ok_or_else(|| Malformed.because("there are no edges"))?;
    size.check_edges(forward.len())?;
    forward.sort_unstable();
    backward.sort_unstable();
    let unmatched = forward
        .iter()
        .zip(&backward)
        .find(|(one, other)| one != other)
        .map(|(one, other)| one.min(other));
    if let Some((one, other, _)) = unmatched
        .or(forward.get(backward.len()))
        .or(backward.get(forward.len()))
    {
        return Err(Malformed.because(format!(
            "the edge between {one} and {other} is not listed alike at both its ends"
        )));
    }
    summary
        .unused
        .extend((leading > 0).then(|| "the weights of the vertices".into()));
    let style = Style {
        given: None,
        delimiter: b' ',
        seen: Default::default(),
    };
    Ok((edges.within(size, 1, false, style)?, summary))
}
