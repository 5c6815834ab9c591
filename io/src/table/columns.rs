//! Reads a table's rows into typed columns.

use super::cell::is_missing;
use super::layout::TELLING_CELLS;
use super::rows::{row_of_totals, totals};
use super::{ComplexSeries, Kind, Record, Role, Table, Type, UNLIMITED};
use crate::ErrorKind::Malformed;
use crate::number::{Exact, Series, Signs, Store, Style};
use crate::{Decimal, Error, Names, Result, Summary, Values};
use indexmap::IndexSet;

/// The line of each row. Only those that do not follow the one before are stored.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    jumps: Vec<(usize, u64)>,
    len: usize,
    next: u64,
}

impl Lines {
    #[inline]
    pub(crate) fn push(&mut self, line: u64) {
        if line != self.next {
            self.jumps.push((self.len, line));
        }
        (self.len, self.next) = (self.len + 1, line + 1);
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn of(&self, row: usize) -> u64 {
        let before = &self.jumps[..self.jumps.partition_point(|&(own, _)| own <= row)];
        before
            .last()
            .map_or(1, |&(own, line)| line + (row - own) as u64)
    }

    /// Refuses the first of some values, one for each row, that has a `fault`.
    pub(crate) fn check<T>(
        &self,
        values: &[T],
        fault: impl Fn(&T) -> Option<String>,
    ) -> Result<()> {
        let mut faults = values
            .iter()
            .enumerate()
            .filter_map(|(row, value)| Some((row, fault(value)?)));
        faults.next().map_or(
            Ok(()),
            |(row, cause)| Err(Malformed.at(self.of(row), cause)),
        )
    }
}

/// Names that are numbered as they first occur.
#[derive(Debug, Default)]
pub(crate) struct Ids(IndexSet<Box<str>>);

impl Ids {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|name| &**name)
    }

    pub(crate) fn place(&mut self, name: &str) -> u32 {
        (self.0.get_index_of(name)).unwrap_or_else(|| self.0.insert_full(name.into()).0) as u32
    }
}

enum Column {
    Floats(Series<Vec<f64>>),
    Exact(Series<Exact>),
    Decimals(Series<Vec<Decimal>>),
    Complex(Box<ComplexSeries>),
    Labels(Names),
    Ids(Vec<u32>),
    Raw,
}

/// The cells of each role that has a column. Each can be taken once.
pub(crate) struct Columns {
    columns: Vec<(Role, Option<Column>)>,
    pub(crate) style: Style,
    /// Those of all roles of [`Type::Id`].
    pub(crate) ids: Ids,
    pub(crate) lines: Lines,
    pub(crate) summary: Summary,
}

/// The numbers of all columns that have no role, row by row.
pub(crate) struct Matrix<S> {
    pub(crate) values: S,
    /// How many each row has, unless all have as many as `columns`.
    pub(crate) lens: Option<Vec<usize>>,
    pub(crate) columns: usize,
}

impl Table {
    pub(crate) fn read(self) -> Result<Columns> {
        self.read_raw(false, |_| Ok(()))
    }

    /// Also hands each row to `take`, for the roles of [`Type::Raw`].
    pub(crate) fn read_raw(
        self,
        is_ragged: bool,
        take: impl FnMut(&Record) -> Result<()>,
    ) -> Result<Columns> {
        let summary = self.account(|_| false);
        self.read_with(is_ragged, Vec::new(), summary, take)
    }

    /// The columns of a matrix, as far as they are looked at.
    pub(crate) fn matrix_columns(&self) -> Vec<usize> {
        let is_numbers = |&column: &usize| matches!(self.kind(column), Kind::Number | Kind::Empty);
        self.free_of_data().filter(is_numbers).collect()
    }

    /// Also reads the [`matrix_columns`](Self::matrix_columns). `respell` may put a number in place of a word.
    pub(crate) fn read_matrix<S: Store>(
        self,
        noun: &'static str,
        is_ragged: bool,
        respell: impl Fn(&str) -> &str,
    ) -> Result<(Matrix<S>, Columns)> {
        let own = self.matrix_columns();
        let looked_at = if self.has_header() {
            self.width
        } else {
            self.width.min(TELLING_CELLS)
        };
        // An empty column between those of a matrix lacks its numbers, but one before them is a margin.
        let is_gap = |column| {
            self.is_free(column)
                && self.kind(column) == Kind::Empty
                && !self.has_header()
                && own.first() < Some(&column)
        };
        let mut is_read = Vec::from_iter(
            (0..looked_at).map(|column| own.binary_search(&column).is_ok() || is_gap(column)),
        );
        for column in self
            .assigned
            .iter()
            .map(|own| own.1)
            .chain(self.skipped.iter().copied())
        {
            is_read.resize(is_read.len().max(column + 1), true);
            is_read[column] = false;
        }
        let is_read = |column: usize| is_read.get(column).is_none_or(|&is_read| is_read);
        let (width, mut series, mut rows) = (self.width, Series::<S>::new(noun), 0);
        let (mut columns, mut lens) = (0, None::<Vec<usize>>);
        let mut summary = self.account(is_read);
        summary
            .roles
            .push((format!("{noun}s"), self.describe_all(&own)));
        let mut others = self.read_with(
            is_ragged,
            own.iter().copied().take(TELLING_CELLS).collect(),
            summary,
            |row| {
                let (end, before) = (
                    if is_ragged { row.len().max(1) } else { width },
                    series.len(),
                );
                for (nth, column) in (0..end).filter(|&column| is_read(column)).enumerate() {
                    series.push_in(nth, respell(row.cell(column)), row.line)?;
                }
                let len = series.len() - before;
                columns = if rows == 0 { len } else { columns };
                if len != columns || lens.is_some() {
                    lens.get_or_insert_with(|| vec![columns; rows]).push(len);
                }
                rows += 1;
                Ok(())
            },
        )?;
        // A single row, or rows of unlike lengths, have no columns to tell apart.
        let styles = if rows > 1 && lens.is_none() {
            columns.max(1)
        } else {
            1
        };
        others.style.seen |= series.signs();
        let values = series.finish_columns(styles, others.style)?;
        Ok((
            Matrix {
                values,
                lens,
                columns,
            },
            others,
        ))
    }

    fn describe_all(&self, columns: &[usize]) -> String {
        let is_all = !self.has_header() && self.width > TELLING_CELLS;
        match *columns {
            [one] => self.describe(one),
            [first, .., last] if !is_all => {
                format!("{} to {}", self.describe(first), self.describe(last))
            }
            _ => "all columns".into(),
        }
    }

    fn read_with(
        mut self,
        is_ragged: bool,
        numbers: Vec<usize>,
        mut summary: Summary,
        mut also: impl FnMut(&Record) -> Result<()>,
    ) -> Result<Columns> {
        let checks = self.checks(is_ragged, numbers)?;
        let mut all = Vec::from_iter(
            self.assigned
                .iter()
                .map(|&(role, column)| (role, column, Column::new(&role))),
        );
        let (mut ids, mut lines) = (Ids::default(), Lines::default());
        // Without a header, a first row that cannot be read may be a title or a header after all.
        let has_header = self.has_header();
        let explain = |error: Error, is_first: bool| match is_first
            && !has_header
            && error.to_string().ends_with("is not a number")
        {
            true => {
                let line = error.line().unwrap_or(1);
                error.with_remedy(&format!("if this is the header, give --header {line}, and if it is a title, start it with #"))
            }
            false => error,
        };
        while let Some(row) = self.next_row(&checks)? {
            let is_first = lines.len() == 0;
            for (role, column, cells) in &mut all {
                let cell = match (role.cells, row.cell(*column)) {
                    (Type::FloatOrMissing, cell) if is_missing(cell) => "nan",
                    (Type::DecimalOrUnlimited, cell)
                        if UNLIMITED.iter().any(|word| cell.eq_ignore_ascii_case(word)) =>
                    {
                        "1e24"
                    }
                    (_, cell) => cell,
                };
                (cells.push(role, cell, row.line, &mut ids))
                    .map_err(|error| explain(error, is_first))?;
            }
            also(row).map_err(|error| explain(error, is_first))?;
            lines.push(row.line);
        }
        for (.., cells) in all.iter().filter(|_| checks.may_have_totals) {
            if let Column::Labels(labels) = cells
                && let Some(row) = row_of_totals(labels)
            {
                return Err(totals(lines.of(row)));
            }
        }
        self.close_account(&mut summary, lines.len());
        let seen = all
            .iter()
            .fold(Signs::default(), |seen, (.., cells)| seen | cells.signs());
        Ok(Columns {
            columns: all
                .into_iter()
                .map(|(role, _, cells)| (role, Some(cells)))
                .collect(),
            style: self.records.style(seen),
            ids,
            lines,
            summary,
        })
    }
}

impl Column {
    fn new(role: &Role) -> Self {
        match role.cells {
            Type::Float | Type::FloatOrMissing => Self::Floats(Series::new(role.noun)),
            Type::Exact => Self::Exact(Series::new(role.noun)),
            Type::Decimal | Type::DecimalOrUnlimited => Self::Decimals(Series::new(role.noun)),
            Type::Complex => Self::Complex(Box::new(ComplexSeries::new(role.noun))),
            Type::Label => Self::Labels(Names::default()),
            Type::Id => Self::Ids(Vec::new()),
            Type::Raw => Self::Raw,
        }
    }

    #[inline]
    fn push(&mut self, role: &Role, cell: &str, line: u64, ids: &mut Ids) -> Result<()> {
        match self {
            Self::Floats(series) => series.push(cell, line)?,
            Self::Exact(series) => series.push(cell, line)?,
            Self::Decimals(series) => series.push(cell, line)?,
            Self::Complex(series) => series.push(cell, line)?,
            Self::Labels(names) => names.push(cell),
            Self::Ids(_) if cell.is_empty() => {
                return Err(Malformed.at(line, format!("the {} is missing", role.noun)));
            }
            Self::Ids(places) => places.push(ids.place(cell)),
            Self::Raw => {}
        }
        Ok(())
    }

    fn signs(&self) -> Signs {
        match self {
            Self::Floats(series) => series.signs(),
            Self::Exact(series) => series.signs(),
            Self::Decimals(series) => series.signs(),
            Self::Complex(series) => series.signs(),
            Self::Labels(_) | Self::Ids(_) | Self::Raw => Signs::default(),
        }
    }
}

/// Each is `None` if its role has no column, or is of another type.
impl Columns {
    fn take(&mut self, role: &str) -> Option<Column> {
        self.columns
            .iter_mut()
            .find(|(own, _)| own.name == role)?
            .1
            .take()
    }

    /// What the numbers of a role show of their style, before they are taken.
    pub(crate) fn signs(&self, role: &str) -> Signs {
        let found = self.columns.iter().find(|(own, _)| own.name == role);
        found
            .and_then(|(_, cells)| cells.as_ref())
            .map(Column::signs)
            .unwrap_or_default()
    }

    pub(crate) fn floats(&mut self, role: &str) -> Result<Option<Vec<f64>>> {
        let Some(Column::Floats(series)) = self.take(role) else {
            return Ok(None);
        };
        series.finish(self.style).map(Some)
    }

    /// The floats or else the labels of a column, for a role that has several.
    pub(crate) fn nth(&mut self, nth: usize) -> Result<(Vec<f64>, Option<Names>)> {
        Ok(match self.columns[nth].1.take() {
            Some(Column::Floats(series)) => (series.finish(self.style)?, None),
            Some(Column::Labels(names)) => (Vec::new(), Some(names)),
            _ => (Vec::new(), None),
        })
    }

    pub(crate) fn exact(&mut self, role: &str) -> Result<Option<Values>> {
        let Some(Column::Exact(series)) = self.take(role) else {
            return Ok(None);
        };
        Ok(Some(series.finish(self.style)?.into_values()))
    }

    pub(crate) fn decimals(&mut self, role: &str) -> Result<Option<Vec<Decimal>>> {
        let Some(Column::Decimals(series)) = self.take(role) else {
            return Ok(None);
        };
        series.finish(self.style).map(Some)
    }

    /// The real parts, and the imaginary ones up to the last cell that has one.
    pub(crate) fn complex(&mut self, role: &str) -> Result<Option<[Vec<f64>; 2]>> {
        let Some(Column::Complex(series)) = self.take(role) else {
            return Ok(None);
        };
        series.finish(self.style).map(Some)
    }

    /// A column of another type is left to be taken.
    pub(crate) fn labels(&mut self, role: &str) -> Option<Names> {
        match self.columns.iter_mut().find(|(own, _)| own.name == role)? {
            (_, Some(Column::Labels(names))) => Some(std::mem::take(names)),
            _ => None,
        }
    }

    /// Places among the [`ids`](Self::ids).
    pub(crate) fn places(&mut self, role: &str) -> Option<Vec<u32>> {
        let Column::Ids(places) = self.take(role)? else {
            return None;
        };
        Some(places)
    }
}
