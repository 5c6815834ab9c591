//! DIMACS and Matrix Market, which announce their sizes.

use super::edge_list;
use super::listing::{Listing, Weighing, Weights};
use super::vertices::Vertices;
use crate::error::BadInput;
use crate::table::{Row, Table};
use gridstep::graph::MAX_VERTICES;

const BANNER: &str = "%%matrixmarket";
/// What may stand between the words of a line.
const GAPS: [char; 6] = [' ', '\t', ',', ';', '|', '"'];

/// `None` unless the text is in one of the two formats.
pub(super) fn read(text: &str, weighing: Weighing) -> Option<Result<Listing, BadInput>> {
    let is_weighed = weighing != Weighing::Ones;
    // Only comments and titles can come before the line that tells.
    let (line, telling) = (1..).zip(lines(text)).find(|(_, line)| {
        let words = Vec::from_iter(words(line).take(3));
        let are_numbers = |words: &[&str]| {
            words.len() == 2 && words.iter().all(|word| word.parse::<f64>().is_ok())
        };
        match words[..] {
            [first, ..] if first.eq_ignore_ascii_case(BANNER) => true,
            ["a" | "e", ref rest @ ..] => are_numbers(rest),
            ["p", _, count] => count.parse::<u64>().is_ok() && self::words(line).count() == 4,
            _ => words.get(..2).is_some_and(are_numbers),
        }
    })?;
    let has_header = || {
        let before = lines(text).take(line as usize - 1);
        (before.filter(|line| words(line).next() != Some("c")))
            .any(|line| edge_list::names_both_ends(words(line)))
    };
    match words(telling).next()? {
        // Below a header, these are the names of vertices.
        "a" | "e" if has_header() => None,
        "a" | "e" | "p" => Some(dimacs(text, line, is_weighed)),
        first if first.eq_ignore_ascii_case(BANNER) => {
            Some(matrix_market(text, line, telling, is_weighed))
        }
        _ => None,
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(GAPS).filter(|word| !word.is_empty())
}

/// The lines from `first` on that are no comment. The others are left blank, so each keeps its number.
fn table_of(text: &str, first: u64, is_comment: impl Fn(&str) -> bool) -> Result<Table, BadInput> {
    let kept = |(number, line)| {
        if number < first || is_comment(line) {
            ""
        } else {
            line
        }
    };
    let text: String = (1..)
        .zip(lines(text))
        .flat_map(|line| [kept(line), "\n"])
        .collect();
    Table::new(&text)
}

fn dimacs(text: &str, first_line: u64, is_weighed: bool) -> Result<Listing, BadInput> {
    let table = table_of(text, first_line, |line| words(line).next() == Some("c"))?;
    let (mut size, mut edges, mut kind) = (None, Edges::new(), None);
    for row in table.rows() {
        let width = row.cells.len();
        match row.cells[0].as_str() {
            "p" if size.is_none() => size = Some(Size::of(&table, &row, [2, 3])?),
            "p" => return Err(BadInput::at(row.line, "there is a second p line")),
            // A source or a sink of a flow.
            "n" => {}
            letter @ ("a" | "e") => {
                let (is_directed, first_width) = *kind.get_or_insert((letter == "a", width));
                if (letter == "a", width) != (is_directed, first_width) || !(3..=4).contains(&width)
                {
                    let cause =
                        "all edges must be alike, as in `a from to weight` or `e one other`";
                    return Err(BadInput::at(row.line, cause));
                }
                edges.push(&table, &row, 1, is_weighed && width == 4)?;
            }
            _ => {
                return Err(BadInput::at(
                    row.line,
                    "a DIMACS line starts with c, p, a or e",
                ));
            }
        }
    }
    let is_directed = kind.is_none_or(|kind| kind.0);
    let Some(size) = size else {
        let (vertices, ends) = Vertices::of(&edges.ends, Vertices::Numbers);
        let weights = edges.weights;
        return Ok(Listing {
            vertices,
            ends,
            weights,
            is_directed,
        });
    };
    // Some programs count from 0.
    let ids = edges.ends.as_flattened();
    let is_from_zero = ids.contains(&0) && !ids.contains(&(size.vertices as i64));
    edges.within(size, i64::from(!is_from_zero), is_directed)
}

fn matrix_market(
    text: &str,
    line: u64,
    banner: &str,
    is_weighed: bool,
) -> Result<Listing, BadInput> {
    let banner = banner.to_lowercase();
    let (has_weights, is_directed) = match Vec::from_iter(words(&banner))[1..] {
        [
            "matrix",
            "coordinate",
            field @ ("real" | "double" | "integer" | "pattern"),
            symmetry @ ("general" | "symmetric"),
        ] => (field != "pattern", symmetry == "general"),
        _ => {
            let cause = "a graph must be a coordinate matrix that is real, integer or pattern, and general or symmetric";
            return Err(BadInput::at(line, cause));
        }
    };
    let table = table_of(text, line + 1, |_| false)?;
    let mut rows = table.rows();
    let first = (rows.next()).ok_or_else(|| BadInput::of_file("the line of sizes is missing"))?;
    let size = Size::of(&table, &first, [0, 2])?;
    let columns: usize = table.number(&first, 1, "number of columns")?;
    if columns != size.vertices {
        let cause = format!(
            "the matrix is {} by {columns}, and a graph's is square",
            size.vertices
        );
        return Err(BadInput::at(first.line, cause));
    }
    let (mut edges, width) = (Edges::new(), 2 + usize::from(has_weights));
    for row in rows {
        if row.cells.len() > width {
            let cause = format!(
                "there are {} cells, and the banner allows {width}",
                row.cells.len()
            );
            return Err(BadInput::at(row.line, cause));
        }
        edges.push(&table, &row, 0, is_weighed && has_weights)?;
    }
    edges.within(size, 1, is_directed)
}

/// What a line announces.
#[derive(Clone, Copy)]
struct Size {
    line: u64,
    vertices: usize,
    edges: usize,
}

impl Size {
    fn of(table: &Table, row: &Row, columns: [usize; 2]) -> Result<Self, BadInput> {
        let vertices = table.number(row, columns[0], "number of vertices")?;
        if vertices > MAX_VERTICES {
            let cause = format!("there are {vertices} vertices, and the limit is {MAX_VERTICES}");
            return Err(BadInput::at(row.line, cause));
        }
        Ok(Self {
            line: row.line,
            vertices,
            edges: table.number(row, columns[1], "number of edges")?,
        })
    }
}

struct Edges {
    ends: Vec<[i64; 2]>,
    weights: Weights,
    /// The least and the greatest id, each with its first line.
    extremes: Option<[(i64, u64); 2]>,
}

impl Edges {
    fn new() -> Self {
        Self {
            ends: Vec::new(),
            weights: Weights::new(),
            extremes: None,
        }
    }

    /// Adds the edge that starts in this column.
    fn push(
        &mut self,
        table: &Table,
        row: &Row,
        column: usize,
        has_weight: bool,
    ) -> Result<(), BadInput> {
        let ends = [
            table.number(row, column, "vertex")?,
            table.number(row, column + 1, "vertex")?,
        ];
        for id in ends {
            let [least, greatest] = self.extremes.get_or_insert([(id, row.line); 2]);
            if id < least.0 {
                *least = (id, row.line);
            } else if id > greatest.0 {
                *greatest = (id, row.line);
            }
        }
        self.ends.push(ends);
        self.weights
            .push(table, row, has_weight.then_some(column + 2))
    }

    fn within(self, size: Size, first: i64, is_directed: bool) -> Result<Listing, BadInput> {
        let (count, listed) = (size.vertices, self.ends.len());
        if listed != size.edges {
            let cause = format!(
                "{} edges are announced, and the file has {listed}",
                size.edges
            );
            return Err(BadInput::at(size.line, cause));
        }
        let ids = first..=first + count as i64 - 1;
        if let Some((id, line)) = self
            .extremes
            .into_iter()
            .flatten()
            .find(|(id, _)| !ids.contains(id))
        {
            let cause = format!(
                "there is no vertex {id}: line {} announces {first} to {}",
                size.line,
                ids.end()
            );
            return Err(BadInput::at(line, cause));
        }
        let places = |ends: &[i64; 2]| ends.map(|id| (id - first) as u32);
        Ok(Listing {
            vertices: Vertices::Range { first, count },
            ends: self.ends.iter().map(places).collect(),
            weights: self.weights,
            is_directed,
        })
    }
}
