//! A square matrix of weights, as text or as an array.

use super::{Graph, Read, Request, Vertices, Weights};
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::error::quoted;
use crate::number::Exact;
use crate::table::{Dialect, Ids, Lines, Records, Role, Schema, Table, Type};
use crate::text::Text;
use crate::{Array, Format, Names, Options, Result, Values, with_values};

const SCHEMA: Schema = Schema {
    is_matrix: true,
    values: &["-"],
    ..Schema::new(&[Role::new("name", Type::Label, &[])], 0)
};
const OR_EDGES: &str =
    "give --format edge-list, --format adjacency (0 is no edge) or --format distances";

/// Refuses a small one that could as well be a list of edges.
pub(super) fn is_its(text: &Text, request: &Request) -> Result<bool> {
    let options = request.options;
    let table = Records::new(text.of_sample(), Dialect::default(), options)
        .and_then(|records| Table::new(records, &SCHEMA, options));
    let Ok(table) = table else {
        return Ok(false);
    };
    let (columns, rows) = (table.matrix_columns(), Vec::from_iter(table.ahead()));
    let label = table.free().find(|column| !columns.contains(column));
    let size = table.width() - usize::from(label.is_some());
    let is_square =
        rows.len() == size || (rows.len() < size && (!text.is_all_sampled() || rows.len() >= 999));

    let number = |row: usize, column: usize| {
        rows[row]
            .cell(columns[column])
            .replace(',', ".")
            .parse::<f64>()
            .ok()
    };
    let seen = rows.len().min(columns.len());
    let has_no_loops = (0..seen)
        .all(|own| number(own, own).is_none_or(|weight| weight == 0.0 || !weight.is_finite()));
    let either = || {
        Err(Ambiguous.at(
            table.line(),
            format!("this may be a list of edges or a matrix; {OR_EDGES}"),
        ))
    };
    let mut names_a_row = false;
    if let Some(label) = label.filter(|_| table.has_header() && size > 1 && seen > 1) {
        let head = |nth: usize| table.headings()[columns[nth]].text.as_str();
        if (0..seen).all(|nth| head(nth) == rows[nth].cell(label)) {
            // A data frame of three edges numbers its rows and its columns alike too.
            return if size <= 3 && head(0) == "0" && !has_no_loops {
                either()
            } else {
                Ok(true)
            };
        }
        names_a_row = (0..seen).any(|nth| head(nth) == rows[0].cell(label));
        if !names_a_row && !has_no_loops {
            return Ok(false);
        }
    }
    if !is_square
        || size < 2
        || (columns.len() < size && size < 256)
        || super::edge_list::names_both_ends(table.headings().iter().map(|own| own.text.as_str()))
    {
        return Ok(false);
    }
    match size {
        _ if names_a_row => Ok(true),
        2 if number(0, 1) != number(1, 0) || number(0, 1) == Some(1.0) => Ok(false),
        2 | 3 if has_no_loops => either(),
        2 | 3 => Ok(false),
        _ => Ok(has_no_loops || request.is_weighted),
    }
}

pub(super) fn of_text(text: Text, format: Option<Format>, options: &Options) -> Read {
    let mut table = Table::new(
        Records::new(text, Dialect::default(), options)?,
        &SCHEMA,
        options,
    )?;
    table.assign_label("name");
    let own = table.matrix_columns();
    let (line, heads) = (
        table.line(),
        Names::from_iter(
            own.iter()
                .filter_map(|&column| Some(&table.heading(column)?.text)),
        ),
    );
    let (matrix, mut columns) = table.read_matrix::<Exact>("weight", false, |cell| {
        if ["", "-"].contains(&cell) {
            "inf"
        } else {
            cell
        }
    })?;
    let size = columns.lines.len();
    if matrix.columns != size {
        return Err(Malformed.at(
            line,
            format!(
                "the matrix is {size} by {}, and a graph's is square",
                matrix.columns
            ),
        ));
    }
    let (mut graph, format) = of_cells(&matrix.values.into_values(), size, format)?;
    let names = match (
        columns.labels("name").and_then(Names::unless_places),
        heads.unless_places(),
    ) {
        (Some(rows), Some(heads))
            if rows != heads && heads.iter().any(|head| rows.iter().any(|row| row == head)) =>
        {
            return Err(Malformed.at(
                line,
                "the rows and the columns do not name the same vertices in the same order",
            ));
        }
        (rows, heads) => rows.or(heads),
    };
    if let Some(names) = names {
        let mut ids = Ids::default();
        if let Some(row) = (0..size).find(|&row| ids.place(&names[row]) != row as u32) {
            return Err(Malformed.at(
                columns.lines.of(row),
                format!("the vertex {} is named twice", quoted(&names[row])),
            ));
        }
        graph.vertices = Vertices::of(names.iter(), &mut graph.ends);
    }
    columns.summary.format = format;
    Ok((graph, columns.summary))
}

pub(super) fn of_array(array: Array, format: Option<Format>) -> Read {
    let mut summary = array.summary();
    let is_hollow = |size: usize| (0..size).all(|own| array.values.get(own * size + own) == 0.0);
    let graph = match (&array.shape[..], format) {
        (&[rows, columns], None | Some(Format::Npy))
            if rows == columns && (2..=3).contains(&rows) && !is_hollow(rows) =>
        {
            return Err(Ambiguous.because(format!(
                "this may be a list of edges or a matrix; {OR_EDGES}"
            )));
        }
        (&[rows, columns], _) if rows == columns && format != Some(Format::EdgeList) => {
            let (graph, format) = of_cells(
                &array.values,
                rows,
                format.filter(|&own| own != Format::Npy),
            )?;
            summary = summary.note(format);
            graph
        }
        (&[_, width @ (2 | 3)], None | Some(Format::Npy | Format::EdgeList)) => {
            of_listed(&array.values, width)?
        }
        _ => {
            return Err(array
                .misshapen("square, or a row of two vertices and perhaps a weight for each edge"));
        }
    };
    Ok((graph, summary))
}

fn picked(values: &Values, places: impl Iterator<Item = usize>) -> Result<Weights> {
    let picked = match values {
        Values::I64(values) => Values::I64(places.map(|at| values[at]).collect()),
        Values::U64(values) => Values::U64(places.map(|at| values[at]).collect()),
        _ => Values::F64(places.map(|at| values.get(at)).collect()),
    };
    Weights::of(picked, &Lines::default()).map_err(|error| error.without_line())
}

fn of_listed(values: &Values, width: usize) -> Result<Graph> {
    let (mut ids, edges) = (Ids::default(), values.len() / width);
    let mut ends = Vec::with_capacity(edges);
    for first in (0..values.len()).step_by(width) {
        let names = [first, first + 1].map(|at| with_values!(values, own => own[at].to_string()));
        if let Some(name) = names.iter().find(|name| name.parse::<i64>().is_err()) {
            return Err(Malformed.because(format!(
                "the vertex {name} of edge {} is no whole number",
                first / width
            )));
        }
        ends.push(names.map(|name| ids.place(&name)));
    }
    Ok(Graph {
        vertices: Vertices::of(ids.iter(), &mut ends),
        weights: if width == 3 {
            picked(values, (2..values.len()).step_by(3))?
        } else {
            Weights::ones(edges)
        },
        ends,
        is_directed: true,
    })
}

/// An infinity or NaN is no edge, and a symmetric matrix is undirected. Also returns what a zero was taken for.
pub(super) fn of_cells(
    cells: &Values,
    size: usize,
    format: Option<Format>,
) -> Result<(Graph, Format)> {
    let at = |from: usize, to: usize| cells.get(from * size + to);
    let is_absent = |weight: f64| weight.is_nan() || weight == f64::INFINITY;
    let is_same = |one: f64, other: f64| one == other || (is_absent(one) && is_absent(other));
    let pairs = || (0..size).flat_map(|from| (0..size).map(move |to| (from, to)));
    let apart = || pairs().filter(|(from, to)| from != to);
    // Among shortest distances, a free step to another point takes one no further from any third.
    let is_free_step = |(one, other)| {
        (0..size)
            .all(|third| at(one, third) <= at(other, third) && at(third, other) <= at(third, one))
    };
    let mut zeros = apart().filter(|&(from, to)| at(from, to) == 0.0).peekable();
    let format = match format {
        Some(format) => format,
        None if zeros.peek().is_none() || apart().any(|(from, to)| is_absent(at(from, to))) => {
            Format::Distances
        }
        None if apart().all(|(from, to)| [0.0, 1.0].contains(&at(from, to)))
            || !zeros.all(is_free_step) =>
        {
            Format::Adjacency
        }
        None => {
            let cause = "a 0 of this matrix may be no edge, or a distance; give --format adjacency or --format distances";
            return Err(Ambiguous.because(cause));
        }
    };
    let is_directed = !apart().all(|(from, to)| is_same(at(from, to), at(to, from)));
    let is_edge = |&(from, to): &(usize, usize)| {
        let is_zero_edge = format == Format::Distances && from != to;
        (is_directed || from <= to)
            && !is_absent(at(from, to))
            && (at(from, to) != 0.0 || is_zero_edge)
    };
    let graph = Graph {
        vertices: Vertices::Range {
            first: 0,
            count: size,
        },
        ends: pairs()
            .filter(is_edge)
            .map(|(from, to)| [from as u32, to as u32])
            .collect(),
        weights: picked(
            cells,
            pairs().filter(is_edge).map(|(from, to)| from * size + to),
        )?,
        is_directed,
    };
    Ok((graph, format))
}
