//! Which of a table's first lines are titles, the header and units, and where its data starts.

use super::cell::Kind;
use super::delimiter::DELIMITERS;
use super::heading::{Heading, unit_in};
use super::record::{Record, comment_mark};
use super::records::Records;
use super::schema::{Schema, Type};
use crate::ErrorKind::{Ambiguous, BadOption};
use crate::{HeaderLine, Options, Result};
use std::ops::Range;

/// So many cells of a row tell what it is.
pub(super) const TELLING_CELLS: usize = 256;
/// So many rows below a header show whether it is as wide as its table.
const FITTING_ROWS: usize = 3;

pub(super) struct Header {
    pub(super) line: u64,
    pub(super) headings: Vec<Heading>,
}

pub(super) struct Layout {
    pub(super) header: Option<Header>,
    /// The last line that is a title, a header or units.
    pub(super) last_line: u64,
    pub(super) has_units: bool,
    pub(super) width: usize,
}

/// The rows at the top of a file.
pub(super) struct Top<'a> {
    records: &'a Records,
    rows: Vec<&'a Record>,
    schema: &'a Schema,
    options: &'a Options,
    /// How many cells most rows of values have, and which of those are values.
    width: usize,
    has_values: Vec<bool>,
}

impl<'a> Top<'a> {
    pub(super) fn new(records: &'a Records, schema: &'a Schema, options: &'a Options) -> Self {
        let rows = Vec::from_iter(records.ahead());
        let is_value = |row: &Record, column| is_value(schema, row.cell(column));
        let mut body = Vec::from_iter(
            rows.iter()
                .filter(|row| columns(row).any(|column| is_value(row, column))),
        );
        // A number or two in the titles of a table of words do not make it one of values.
        if body.len() * 4 < rows.len()
            && !rows
                .last()
                .is_some_and(|last| body.iter().any(|row| row.line == last.line))
        {
            body.clear();
        }
        // Among equals the last counts, since titles come first.
        let widths = match body.is_empty() {
            true => Vec::from_iter(rows.iter().rev().map(|row| row.len())),
            false => Vec::from_iter(body.iter().rev().map(|row| row.len())),
        };
        let width = super::most_common(widths.into_iter()).unwrap_or(0);
        body.retain(|row| row.len() == width);
        let is_mostly_values = |column| {
            2 * body.iter().filter(|row| is_value(row, column)).count() >= body.len().max(1)
        };
        Self {
            has_values: (0..width.min(TELLING_CELLS))
                .map(is_mostly_values)
                .collect(),
            records,
            rows,
            schema,
            options,
            width,
        }
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        let header = match self.options.header {
            Some(HeaderLine::None) => return Ok(self.without_header(0)),
            Some(HeaderLine::At(line)) => return Ok(self.below(self.header_at(line)?)),
            None => self.header()?,
        };
        let Some(header) = header else {
            let first = self.rows.iter().position(|row| self.may_be_data(row));
            self.refuse_unfit_header(first.unwrap_or(0))?;
            self.refuse_numbered_header(first.unwrap_or(0))?;
            return Ok(self.without_header(first.unwrap_or(self.rows.len())));
        };
        let above = self.rows.iter().take_while(|row| row.line < header.line);
        if let Some(row) = above
            .clone()
            .find(|row| self.is_data(row, header.headings.len()))
        {
            return Err(Ambiguous.at(row.line, format!(
                "this may be data, but stands above the header on line {0}; give --header {0} if it is a title, \
                 or --header none if there is no header",
                header.line
            )));
        }
        Ok(self.below(header))
    }

    /// A header that has the names of the schema's roles.
    pub(super) fn named_header(&self) -> Option<Header> {
        let is_strict = self.schema.telling < 2 || self.schema.roles[0].cells == Type::Id;
        let is_named = |nth: usize| {
            let row = self
                .rows
                .get(nth)
                .filter(|row| row.len() <= 16 * TELLING_CELLS)?;
            let kinds = || row.cells().map(Kind::of);
            let is_words = kinds().any(|kind| kind == Kind::Word)
                && !(is_strict && kinds().any(|kind| kind == Kind::Number));
            let header = is_words.then(|| self.header_of(nth))?;
            self.schema
                .is_named_by(&header.headings, self.options)
                .then_some(header)
        };
        // A title may have the same words, but is unlikely to be as wide as the rows below it.
        let mut found = (0..self.rows.len()).filter_map(|nth| Some((nth, is_named(nth)?)));
        let is_best = |(nth, header): &(usize, Header)| {
            let is_repeated = || self.rows[*nth].cells().eq(self.rows[nth + 1].cells());
            self.fits(header) && (is_named(nth + 1).is_none() || is_repeated())
        };
        let plain = found
            .clone()
            .find(is_best)
            .or_else(|| found.next().filter(|_| self.schema.telling > 1));
        let commented =
            || self.commented_header(|headings| self.schema.is_named_by(headings, self.options));
        plain.map(|(_, header)| header).or_else(commented)
    }

    fn header(&self) -> Result<Option<Header>> {
        if let Some(header) = self.named_header() {
            return Ok(Some(header));
        }
        if let [only] = self.rows[..]
            && only.len() <= TELLING_CELLS
            && self
                .header_of(0)
                .headings
                .iter()
                .all(|own| self.schema.knows(own))
        {
            return Ok(Some(self.header_of(0)));
        }
        let commented =
            self.commented_header(|headings| headings.iter().any(|own| self.schema.knows(own)));
        Ok(match (self.row_of_names()?, commented) {
            (Some(plain), Some(commented)) if plain.line < commented.line => Some(commented),
            (plain, commented) => plain.or(commented),
        })
    }

    fn header_at(&self, line: u64) -> Result<Header> {
        let comment = self
            .records
            .head
            .iter()
            .find(|own| own.line == line && own.is_comment);
        let header = match (self.rows.iter().position(|row| row.line == line), comment) {
            (Some(nth), _) => Some(self.header_of(nth)),
            (None, comment) => comment.and_then(|comment| self.as_header(comment)),
        };
        header.ok_or_else(|| {
            BadOption.at(
                line,
                "this is no header; it is blank, too far down, or unlike the table",
            )
        })
    }

    /// A header with names of its own: the last row of words above the first full row of data.
    fn row_of_names(&self) -> Result<Option<Header>> {
        let is_full = |nth: &usize| {
            self.is_data(self.rows[*nth], self.width) && !self.numbers_its_columns(*nth)
        };
        let end = (0..self.rows.len())
            .find(is_full)
            .unwrap_or(self.rows.len());
        let is_names = |&nth: &usize| {
            let row = self.rows[nth];
            let is_words = self
                .value_columns()
                .all(|column| !is_value(self.schema, row.cell(column)))
                && columns(row).any(|column| row.kind(column) == Kind::Word);
            let is_wide = row.len() == self.width
                || self.lacks_corner(nth)
                || (row.len() > self.width && (!self.is_spaced() || row.starts_with_quote));
            (is_words && is_wide && self.value_columns().next().is_some())
                || self.numbers_its_columns(nth)
        };
        let Some(last) = (0..end).rev().find(is_names) else {
            return Ok(None);
        };
        let Some(before) = last.checked_sub(1).filter(|before| {
            is_names(before) && self.rows[*before].line + 1 == self.rows[last].line
        }) else {
            return Ok(Some(self.header_of(last)));
        };
        let is_title = match self.width {
            1 => self.rows[before].cell(0).contains(' '),
            _ => self.is_spaced(),
        };
        match (self.is_units(self.rows[last]), is_title) {
            (true, _) => Ok(Some(self.header_of(before))),
            (false, true) => Ok(Some(self.header_of(last))),
            (false, false) => Err(Ambiguous.at(self.rows[last].line, format!(
                "this may be the header, or faulty data below one; give --header {}, or mend the line",
                self.rows[last].line
            ))),
        }
    }

    /// As `,0,1` of a data frame, or `task,101,102`.
    fn numbers_its_columns(&self, nth: usize) -> bool {
        let (row, next) = (self.rows[nth], self.rows.get(nth + 1));
        let corner = Heading::new(row.cell(0));
        let is_corner = match row.cell(0) {
            "" => {
                next.is_some_and(|next| !next.cell(0).is_empty())
                    && (self.schema.is_matrix || counts(row, 1) == Some(0))
            }
            _ => self.schema.is_matrix && !corner.key.is_empty() && corner.label_rank().is_some(),
        };
        let is_first = || {
            !self.rows[..nth]
                .iter()
                .any(|above| above.len() == row.len())
        };
        let is_printed = row.is_indented && counts(row, 0) == Some(0) && self.lacks_corner(nth);
        is_printed
            || (is_corner
                && row.len() == self.width
                && row.len() > 1
                && next.is_some()
                && is_first())
    }

    /// Where a title has the names of columns, and yet is unlike the rows.
    fn refuse_unfit_header(&self, first: usize) -> Result<()> {
        let is_names = |row: &&&Record| {
            let words = || {
                row.cells()
                    .flat_map(crate::format::words)
                    .take(TELLING_CELLS)
            };
            let known = words()
                .filter(|word| self.schema.knows(&Heading::new(word)))
                .count();
            known > 1 && 3 * known >= 2 * words().count()
        };
        match self.rows[..first].iter().find(is_names) {
            Some(row) => Err(Ambiguous.at(row.line, format!(
                "this may be the header, but the rows have {} cells; give --delimiter, or start a title with #",
                self.width
            ))),
            None => Ok(()),
        }
    }

    /// Where a first row is data, and yet looks like the names of columns.
    fn refuse_numbered_header(&self, first: usize) -> Result<()> {
        let [row, below @ ..] = &self.rows[first..] else {
            return Ok(());
        };
        // A data frame saved without its index numbers its columns from 0. So does a square matrix's first row, or the edge 0 1 2.
        let has_fractions = |column: usize| below.iter().all(|row| row.cell(column).contains('.'));
        let is_hollow = row.len() == below.len() + 1
            && below.iter().zip(1..).all(|(row, nth)| row.cell(nth) == "0");
        let is_edge = row.len() == 3 && self.schema.roles[0].cells == Type::Id;
        let is_default = row.len() > 2
            && counts(row, 0) == Some(0)
            && match self.is_spaced() {
                true => columns(row).all(has_fractions),
                false => columns(row).any(has_fractions) || !(is_hollow || is_edge),
            };
        let is_years = row.len() > 2
            && row.kind(0) == Kind::Word
            && counts(row, 1).is_some_and(|first| first >= 100);
        match (is_default || is_years) && below.iter().any(|next| counts(next, 1).is_none()) {
            true => Err(Ambiguous.at(row.line, format!(
                "this may be data, or the names of the columns; give --header none or --header {}",
                row.line
            ))),
            false => Ok(()),
        }
    }

    /// The last comment above the data that is as wide as it, and whose names `are_known`.
    fn commented_header(&self, are_known: impl Fn(&[Heading]) -> bool) -> Option<Header> {
        let first = self.rows.iter().find(|row| self.is_data(row, self.width))?;
        let above = self
            .records
            .head
            .iter()
            .take_while(|own| own.line < first.line);
        let headers = above
            .filter(|own| own.is_comment)
            .filter_map(|comment| self.as_header(comment));
        let is_words = |header: &Header| {
            !header
                .headings
                .iter()
                .any(|own| Kind::of(&own.text) == Kind::Number)
        };
        headers
            .filter(|header| is_words(header) && are_known(&header.headings))
            .last()
    }

    /// NumPy writes a header as it is given, whatever the delimiter.
    fn as_header(&self, comment: &Record) -> Option<Header> {
        let text = comment.text().replace('"', "");
        let names = text.trim_start_matches(comment_mark(&text)?);
        let divided = |delimiter| headings(&Record::of_line(names, delimiter), delimiter == b' ');
        let mut all = [self.records.delimiter]
            .into_iter()
            .chain(DELIMITERS)
            .map(divided);
        Some(Header {
            line: comment.line,
            headings: all.find(|headings| headings.len() == self.width)?,
        })
    }

    fn header_of(&self, nth: usize) -> Header {
        let mut headings = headings(self.rows[nth], self.is_spaced());
        if self.lacks_corner(nth) {
            headings.insert(0, Heading::new(""));
        }
        Header {
            line: self.rows[nth].line,
            headings,
        }
    }

    /// R and pandas may write no name above the rows' own.
    fn lacks_corner(&self, nth: usize) -> bool {
        let (row, below) = (self.rows[nth], &self.rows[nth + 1..]);
        if row.len() + 1 != self.width || below.first().is_none_or(|next| next.len() != self.width)
        {
            return false;
        }
        let counts_from = |first: usize| {
            below
                .iter()
                .zip(first..)
                .all(|(own, nth)| own.cell(0).parse() == Ok(nth))
        };
        let are_labels = || {
            counts_from(0) || counts_from(1) || below.iter().all(|own| own.kind(0) == Kind::Word)
        };
        let is_unlike_title = match self.is_spaced() {
            true => row.is_indented,
            false => {
                row.len() > 1
                    && below.len() >= FITTING_ROWS
                    && below.iter().all(|own| own.len() == self.width)
            }
        };
        self.rows[nth..].iter().all(|own| own.starts_with_quote)
            || (is_unlike_title && are_labels())
    }

    fn fits(&self, header: &Header) -> bool {
        let below = self.rows.iter().skip_while(|row| row.line <= header.line);
        let mut below = below.take(FITTING_ROWS).peekable();
        let width = header.headings.len();
        below.peek().is_none()
            || below.any(|row| {
                row.len() == width || (!self.is_spaced() && (2..width).contains(&row.len()))
            })
    }

    fn below(&self, mut header: Header) -> Layout {
        let next = self.rows.iter().find(|row| row.line > header.line);
        let units = next.filter(|row| self.is_units(row));
        // Between spaces, a label has no empty cell to stand above.
        let skipped = units
            .filter(|_| self.is_spaced())
            .map_or(0, |row| header.headings.len().saturating_sub(row.len()));
        for (heading, cell) in header.headings[skipped..]
            .iter_mut()
            .zip(units.iter().flat_map(|row| row.cells()))
        {
            heading.unit = (unit_in(cell).map(String::from)).or(heading.unit.take());
        }
        Layout {
            last_line: units.map_or(header.line, |row| row.line),
            has_units: units.is_some(),
            width: header.headings.len(),
            header: Some(header),
        }
    }

    fn without_header(&self, first: usize) -> Layout {
        Layout {
            header: None,
            last_line: first
                .checked_sub(1)
                .map_or(0, |title| self.rows[title].line),
            has_units: false,
            width: super::most_common(self.rows[first..].iter().map(|row| row.len())).unwrap_or(0),
        }
    }

    /// ERDDAP has `1` or `1e-3` for a ratio, among true units.
    fn is_units(&self, row: &Record) -> bool {
        let is_unit = |column: usize| unit_in(row.cell(column)).is_some();
        let units = columns(row).filter(|&column| is_unit(column)).count();
        let others = columns(row)
            .filter(|&column| !is_unit(column) && !["", "-"].contains(&row.cell(column)));
        let is_above_value = self.value_columns().any(is_unit)
            || (self.is_spaced() && self.has_values.contains(&true));
        let has_number = self
            .value_columns()
            .any(|column| row.kind(column) == Kind::Number);
        let is_geographic = row
            .cells()
            .take(TELLING_CELLS)
            .any(|cell| cell.starts_with("degrees_"));
        match (units, others.count()) {
            // A dash stands for no unit, unless it is a value.
            (0, others) => {
                others == 0
                    && row.len() > 1
                    && (row.cell(0).is_empty() || !self.schema.values.contains(&"-"))
            }
            (_, 0) => is_above_value,
            (_, others) => is_above_value && (is_geographic || (units > others && !has_number)),
        }
    }

    /// Whether a table of so many columns could take all of a row.
    fn is_data(&self, row: &Record, width: usize) -> bool {
        let is_all_values = columns(row).all(|column| is_value(self.schema, row.cell(column)));
        let is_date = row.len() == 1 && self.width > 1 && row.kind(0) == Kind::Date;
        let has_them = self
            .value_columns()
            .all(|column| is_value(self.schema, row.cell(column)));
        let is_wide = match self.value_columns().next() {
            Some(_) => row.len() <= width.max(self.width),
            None => row.len() == width,
        };
        (is_all_values && !is_date) || (has_them && is_wide)
    }

    /// Without a header, a row with a slip in it is data too.
    fn may_be_data(&self, row: &Record) -> bool {
        let values = columns(row)
            .filter(|&column| is_value(self.schema, row.cell(column)))
            .count();
        let has_one = self
            .value_columns()
            .any(|column| is_value(self.schema, row.cell(column)));
        self.is_data(row, self.width)
            || (row.len() == self.width && has_one)
            || (row.len() > 1 && 2 * values > columns(row).len())
    }

    fn value_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.has_values.len()).filter(|&column| self.has_values[column])
    }

    fn is_spaced(&self) -> bool {
        self.records.delimiter == b' '
    }
}

fn columns(row: &Record) -> Range<usize> {
    0..row.len().min(TELLING_CELLS)
}

pub(super) fn is_value(schema: &Schema, cell: &str) -> bool {
    Kind::of(cell).is_value()
        || schema
            .values
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word))
}

/// The first number, if a row's cells from `start` on count up by one.
fn counts(row: &Record, start: usize) -> Option<u64> {
    let first: u64 = row.cell(start).parse().ok()?;
    let mut numbers = row.cells().skip(start).take(TELLING_CELLS).zip(0..);
    numbers
        .all(|(cell, more)| cell.parse().ok() == first.checked_add(more))
        .then_some(first)
}

/// Between spaces, a unit in brackets stands apart from its name.
fn headings(row: &Record, is_spaced: bool) -> Vec<Heading> {
    let mut names: Vec<String> = Vec::new();
    for cell in row.cells() {
        match names.last_mut() {
            Some(name) if is_spaced && cell.starts_with(['(', '[']) => {
                *name = format!("{name} {cell}")
            }
            _ => names.push(cell.into()),
        }
    }
    names.iter().map(|name| Heading::new(name)).collect()
}
