//! A result as a table, in each kind of file.

use super::cell::Cell;
use super::kind::Kind;
use super::target::Writer;
use npyz::WriterBuilder;
use serde::ser::{Serialize, Serializer};
use std::borrow::Cow;
use std::io::{self, Write};

/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_MARKS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

/// Its cells are made as they are written.
pub(crate) struct Table<'a> {
    rows: usize,
    columns: usize,
    len: Option<Box<dyn Fn(usize) -> usize + 'a>>,
    heading: Box<dyn Fn(usize) -> String + 'a>,
    cell: Box<dyn Fn(usize, usize) -> Cell<'a> + 'a>,
    /// Further columns, for the kinds that have a header.
    labels: Vec<(&'static str, Cells<'a>)>,
    /// If so, its columns are all of one sort, and the labels stand before them.
    is_matrix: bool,
    /// Without this, `.npy` gets the cells as `f64`.
    array: Option<Box<Writer<'a>>>,
}

impl<'a> Table<'a> {
    /// `cell` takes a row and a column.
    pub(crate) fn new(
        headings: &'a [&'a str],
        rows: usize,
        cell: impl Fn(usize, usize) -> Cell<'a> + 'a,
    ) -> Self {
        Self {
            is_matrix: false,
            ..Self::matrix("", [rows, headings.len()], cell)
                .with_headings(|column| headings[column].into())
        }
    }

    /// Its columns are headed by a `stem` and their places from 0.
    pub(crate) fn matrix(
        stem: &'a str,
        [rows, columns]: [usize; 2],
        cell: impl Fn(usize, usize) -> Cell<'a> + 'a,
    ) -> Self {
        Self {
            rows,
            columns,
            len: None,
            heading: Box::new(move |column| format!("{stem}_{column}")),
            cell: Box::new(cell),
            labels: Vec::new(),
            is_matrix: true,
            array: None,
        }
    }

    /// An array: one column with this `heading`, or a row for each element of its first axis.
    pub(crate) fn array<T: Copy + Into<Cell<'a>> + npyz::AutoSerialize>(
        heading: &'a [&'a str; 1],
        values: &'a [T],
        shape: &[usize],
    ) -> Self {
        let columns: usize = shape[1..].iter().product();
        let cell = move |row: usize, column: usize| values[row * columns + column].into();
        let table = if shape.len() == 1 {
            Self::new(heading, shape[0], cell)
        } else {
            Self::matrix(heading[0], [shape[0], columns], cell)
        };
        table.with_array(values, shape)
    }

    pub(crate) fn with_headings(self, heading: impl Fn(usize) -> String + 'a) -> Self {
        Self {
            heading: Box::new(heading),
            ..self
        }
    }

    /// For rows that may be shorter than the table is wide.
    pub(crate) fn with_lens(self, len: impl Fn(usize) -> usize + 'a) -> Self {
        Self {
            len: Some(Box::new(len)),
            ..self
        }
    }

    pub(crate) fn with_labels(
        mut self,
        heading: &'static str,
        label: Option<impl Fn(usize) -> Cell<'a> + 'a>,
    ) -> Self {
        self.labels
            .extend(label.map(|label| (heading, Box::new(label) as Cells)));
        self
    }

    /// What `.npy` gets in its place.
    pub(crate) fn with_array<T: Copy + npyz::AutoSerialize>(
        self,
        values: &'a [T],
        shape: &[usize],
    ) -> Self {
        let shape = shape.to_vec();
        Self {
            array: Some(Box::new(move |sink| {
                write_npy(sink, values.iter().copied(), &shape)
            })),
            ..self
        }
    }

    /// An error is the start of a sentence.
    pub(super) fn check_npy(&self) -> Result<(), &'static str> {
        if (0..self.rows).any(|row| self.row(row).len() != self.columns) {
            Err("the rows differ in length")
        } else if self.array.is_none() && self.cells().any(|cell| cell.exactly().is_none()) {
            Err("this result has names, or integers above 2^53")
        } else {
            Ok(())
        }
    }

    pub(super) fn write(&self, kind: Kind, sink: &mut dyn Write) -> io::Result<()> {
        match (kind, &self.array) {
            (Kind::Npy, Some(write)) => write(sink),
            (Kind::Npy, None) => {
                let axes = if self.is_matrix || self.columns > 1 {
                    2
                } else {
                    1
                };
                write_npy(
                    sink,
                    self.cells().filter_map(Cell::exactly),
                    &[self.rows, self.columns][..axes],
                )
            }
            (Kind::Csv, _) => self.write_delimited(b',', sink),
            (Kind::Tsv, _) => self.write_delimited(b'\t', sink),
            (Kind::Json, _) => {
                serde_json::Serializer::new(&mut *sink)
                    .collect_seq((0..self.rows).map(|row| JsonRow(self, row)))?;
                writeln!(sink)
            }
            _ => (0..self.rows).try_for_each(|row| self.write_plain(row, sink)),
        }
    }

    fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Cell<'a>> {
        let len = self.len.as_ref().map_or(self.columns, |len| len(row));
        (0..len).map(move |column| (self.cell)(row, column))
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'a>> {
        (0..self.rows).flat_map(|row| self.row(row))
    }

    /// Puts the labels on their side of a line's cells.
    fn labelled<T>(
        &self,
        cells: impl Iterator<Item = T>,
        label: impl Fn(usize) -> T + Copy,
    ) -> impl Iterator<Item = T> {
        let before = if self.is_matrix { self.labels.len() } else { 0 };
        (0..before)
            .map(label)
            .chain(cells)
            .chain((before..self.labels.len()).map(label))
    }

    fn header(&self) -> impl Iterator<Item = String> {
        self.labelled((0..self.columns).map(&self.heading), |nth| {
            self.labels[nth].0.into()
        })
    }

    fn full_row(&self, row: usize) -> impl Iterator<Item = Cell<'a>> {
        self.labelled(self.row(row), move |nth| self.labels[nth].1(row))
    }

    fn write_plain(&self, row: usize, sink: &mut dyn Write) -> io::Result<()> {
        for (column, cell) in self.row(row).enumerate() {
            let space = if column == 0 { "" } else { " " };
            match cell {
                Cell::Name(name) => {
                    write!(sink, "{space}\"{}\"", as_text(name).replace('"', "\"\""))?
                }
                number => write!(sink, "{space}{number:?}")?,
            }
        }
        writeln!(sink)
    }

    fn write_delimited(&self, delimiter: u8, sink: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .from_writer(sink);
        let text = |cell: Cell| match cell {
            Cell::Name(name) => as_text(name).into_owned(),
            number => format!("{number:?}"),
        };
        // The crate's own conversion would hide a closed pipe.
        let cause = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        };

        writer
            .write_record(self.header().map(|own| text(Cell::Name(&own))))
            .map_err(cause)?;
        (0..self.rows)
            .try_for_each(|row| writer.write_record(self.full_row(row).map(text)))
            .map_err(cause)?;
        writer.flush()
    }
}

/// A list for a row of a matrix, a bare cell if there is just one, and else an object by the headings.
struct JsonRow<'a, 'b>(&'b Table<'a>, usize);

impl Serialize for JsonRow<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(table, row) = self;
        match (table.is_matrix, table.columns + table.labels.len()) {
            (true, _) if table.labels.is_empty() => serializer.collect_seq(table.row(row)),
            (false, 1) => (table.cell)(row, 0).serialize(serializer),
            _ => serializer.collect_map(table.header().zip(table.full_row(row))),
        }
    }
}

/// An apostrophe keeps a spreadsheet from running a name. A negative id is no formula, nor is a sign alone.
fn as_text(name: &str) -> Cow<'_, str> {
    let is_plain = matches!(name, "+" | "-") || name.parse::<i64>().is_ok_and(i64::is_negative);
    match name.starts_with(FORMULA_MARKS) && !is_plain {
        true => format!("'{name}").into(),
        false => name.into(),
    }
}

pub(crate) fn write_npy<T: npyz::AutoSerialize>(
    sink: &mut dyn Write,
    values: impl Iterator<Item = T>,
    shape: &[usize],
) -> io::Result<()> {
    let shape = Vec::from_iter(shape.iter().map(|&extent| extent as u64));
    let mut writer = npyz::WriteOptions::new()
        .default_dtype()
        .shape(&shape)
        .writer(sink)
        .begin_nd()?;
    writer.extend(values)?;
    writer.finish()
}
