//! Which of a table's first lines is its header, if one is.

use super::cell::Kind;
use super::delimiter::DELIMITERS;
use super::heading::Heading;
use super::layout::{TELLING_CELLS, Top, columns, is_value};
use super::record::{Record, comment_mark};
use super::schema::Type;
use crate::ErrorKind::{Ambiguous, BadOption};
use crate::Result;

/// So many rows below a header show whether it is as wide as its table.
const FITTING_ROWS: usize = 3;

pub(super) struct Header {
    pub(super) line: u64,
    pub(super) headings: Vec<Heading>,
}

impl Top<'_> {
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

    pub(super) fn header(&self) -> Result<Option<Header>> {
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

    pub(super) fn header_at(&self, line: u64) -> Result<Header> {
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
    pub(super) fn refuse_unfit_header(&self, first: usize) -> Result<()> {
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
    pub(super) fn refuse_numbered_header(&self, first: usize) -> Result<()> {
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
