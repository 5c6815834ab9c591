//! Numbers to sort or to select from: one column, or a row for each problem.

use crate::ErrorKind::{Malformed, TooLarge};
use crate::input::Contents;
use crate::number::Exact;
use crate::table::{Dialect, Records, Role, Schema, Table, Type};
use crate::{Array, Format, Input, Names, Options, Result, Summary, Values};
use std::collections::HashSet;

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[Format::Table, Format::Rows, Format::Npy];

/// Rows without values cost a file nothing, and each prints a line.
const MAX_EMPTY_ROWS: usize = 1 << 20;
/// So many numbers that count up by one, below a header, are likely no values.
const COUNTING_ROWS: usize = 3;
/// Beside a column of numbers, one of these says when each was taken.
const TIMES: &[&str] = &[
    "year",
    "month",
    "week",
    "day",
    "date",
    "time",
    "timestamp",
    "step",
    "epoch",
];

const SCHEMA: Schema = Schema {
    is_matrix: true,
    ..Schema::new(
        &[
            Role::new("value", Type::Exact, &["value", "score", "key"]),
            Role::new("name", Type::Label, &[]),
        ],
        1,
    )
};

/// One or more problems, each a row of numbers.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Rows {
    /// Row after row. Text gives `f64`, or integers if it has whole numbers above 2^53.
    pub values: Values,
    /// The axes that number the rows: none for a single problem.
    pub batch: Vec<usize>,
    /// How many values the rows have.
    pub lens: Lens,
    /// What the header calls the values, if they are one column.
    pub heading: Option<String>,
    /// A name for each place in a row.
    pub names: Option<Names>,
    /// A name for each row.
    pub row_names: Option<Names>,
}

/// The lengths of some rows.
#[derive(Debug, PartialEq)]
pub enum Lens {
    /// All have this one.
    Uniform(usize),
    /// Each has its own.
    Ragged(Vec<usize>),
}

/// Reads an array, the column `value` of a table, or rows. The other role is `name`.
pub fn read(input: Input, options: &Options) -> Result<(Rows, Summary)> {
    let (text, format) = match input.contents(options, FORMATS)? {
        Contents::Text(text, format) => (text, format),
        other => return of_array(other.into_array()?),
    };
    let dialect = Dialect::for_columns(options, format != Some(Format::Rows));
    let mut table = Table::new(Records::new(text, dialect, options)?, &SCHEMA, options)?;
    if table.ahead().next().is_none() {
        return Err(Malformed.because("there are no rows of numbers"));
    }
    match format {
        Some(Format::Rows) => table.release("value"),
        _ => choose_column(&mut table, format.is_some())?,
    }
    table.assign_label("name");
    if table.column("value").is_none() {
        return of_rows(table, format.is_some());
    }
    let heading = table
        .column("value")
        .and_then(|column| Some(table.heading(column)?.text.clone()));
    let mut columns = table.read()?;
    let values = columns.exact("value")?.unwrap_or(Values::F64(Vec::new()));
    let names = columns.labels("name").and_then(Names::unless_places);
    Ok((
        Rows {
            heading,
            ..Rows::single(values, names)
        },
        columns.summary,
    ))
}

/// Leaves the role `value` without a column only if the rows are surely the problems.
fn choose_column(table: &mut Table, must: bool) -> Result<()> {
    let numbers = table.free_numbers();
    let is_time = |column: usize| {
        table
            .heading(column)
            .is_some_and(|heading| heading.is_among(TIMES))
    };
    let is_labelled = table.has_header()
        && table
            .free()
            .any(|column| !numbers.contains(&column) && !table.headings()[column].key.is_empty());
    // As `store,revenue` is, where `a,b` and `x1,x2` are places in a row.
    let is_word = |&column: &usize| {
        table
            .heading(column)
            .is_some_and(|own| own.key.len() > 1 && !own.key.contains(char::is_numeric))
    };
    let may_be_ids = |column: usize| {
        let ids = HashSet::<u64>::from_iter(
            table
                .ahead()
                .filter_map(|row| row.cell(column).parse().ok()),
        );
        ids.len() == table.ahead().count()
    };
    let is_keyed = table.width() == 2 && numbers.iter().all(is_word) && may_be_ids(0);
    match numbers[..] {
        _ if table.column("value").is_some() => {}
        [only] if table.width() > 1 || table.has_header() || must => table.assign("value", only),
        [time, only] if is_time(time) && !is_time(only) && table.column("name").is_none() => {
            table.assign("name", time);
            table.assign("value", only);
        }
        // A column such as `id` or `key` may be all that there is.
        [] if table.width() == 1 => table.assign("value", 0),
        [] => return table.require(&["value"]),
        [first, .., last]
            if must
                || is_keyed
                || is_labelled
                || is_time(first)
                || (table.has_header() && table.counts_rows(first, COUNTING_ROWS)) =>
        {
            let error = table.doubt(last, "is one of several that hold numbers", &["value"]);
            return Err(error.with_remedy("or --format rows, if each row is a problem"));
        }
        _ => {}
    }
    Ok(())
}

fn of_rows(table: Table, is_asked: bool) -> Result<(Rows, Summary)> {
    let headings = table
        .matrix_columns()
        .into_iter()
        .filter_map(|column| table.heading(column));
    let names = Names::from_iter(headings.map(|heading| &heading.text));
    let is_ragged = !table.has_header() || names.len() == table.width();
    let (matrix, mut columns) = table.read_matrix::<Exact>("value", is_ragged, |cell| cell)?;
    let (count, values) = (columns.lines.len(), matrix.values.into_values());
    let row_names = columns.labels("name").and_then(Names::unless_places);
    let longest = matrix
        .lens
        .iter()
        .flatten()
        .copied()
        .max()
        .unwrap_or(matrix.columns);
    let names = Some(names)
        .filter(|names| names.len() >= longest)
        .and_then(Names::unless_places);
    let rows = match (count, longest) {
        (_, 1) if !is_asked => return Ok((Rows::single(values, row_names), columns.summary)),
        (1, _) => Rows {
            row_names,
            ..Rows::single(values, names)
        },
        _ => Rows {
            values,
            batch: vec![count],
            heading: None,
            lens: matrix.lens.map_or(Lens::Uniform(longest), Lens::Ragged),
            names,
            row_names,
        },
    };
    columns.summary.format = Format::Rows;
    Ok((rows, columns.summary))
}

impl Rows {
    fn single(values: Values, names: Option<Names>) -> Self {
        Self {
            lens: Lens::Uniform(values.len()),
            values,
            batch: Vec::new(),
            heading: None,
            names,
            row_names: None,
        }
    }
}

fn of_array(array: Array) -> Result<(Rows, Summary)> {
    let summary = array.summary();
    let Array { shape, values, .. } = array.real()?;
    let Some((&len, batch)) = shape.split_last() else {
        return Err(Malformed.because("the array is a single number, and has no row"));
    };
    if len == 0 && batch.iter().copied().fold(1, usize::saturating_mul) > MAX_EMPTY_ROWS {
        return Err(TooLarge.because(format!(
            "the shape is {shape:?}, and the limit is {MAX_EMPTY_ROWS} empty rows"
        )));
    }
    let rows = Rows {
        batch: batch.to_vec(),
        lens: Lens::Uniform(len),
        ..Rows::single(values, None)
    };
    Ok((rows, summary))
}
