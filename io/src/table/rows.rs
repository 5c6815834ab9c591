//! Takes a table's rows one by one, and refuses those that could be misread.

use super::delimiter::{has_leading_zero, pair_or_number};
use super::heading::key_of;
use super::{Kind, Record, Table, Type, comment_mark};
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::{Format, Names, Result, Summary};

#[rustfmt::skip]
const TOTALS: &[&str] = &[
    "total", "grandtotal", "subtotal", "sum", "average", "mean", "summe", "gesamt", "totale", "totaal", "somme", "suma",
];
const LONGEST_TOTAL: usize = 16;

/// What the first rows have shown, to hold all others against.
pub(super) struct Checks {
    /// Whether rows may have any number of cells.
    is_ragged: bool,
    /// The columns of numbers that are read.
    numbers: Vec<usize>,
    /// Whether a row starts with text, which might start with a comment's mark.
    starts_with_text: bool,
    pub(super) may_have_totals: bool,
    first_line: u64,
}

impl Table {
    /// `numbers` are the columns of numbers that are read without a role.
    pub(super) fn checks(&self, is_ragged: bool, mut numbers: Vec<usize>) -> Result<Checks> {
        self.refuse_what_matters()?;
        numbers.extend(
            self.assigned
                .iter()
                .filter(|(role, _)| !role.is_text())
                .map(|&(_, column)| column),
        );
        Ok(Checks {
            is_ragged,
            numbers,
            starts_with_text: self.width > 1 && self.kind(0) == Kind::Word,
            may_have_totals: self.assigned.iter().all(|(role, _)| role.cells != Type::Id),
            first_line: self
                .ahead()
                .find(|row| row.len() == self.width)
                .map_or(1, |row| row.line),
        })
    }

    #[inline]
    pub(super) fn next_row(&mut self, checks: &Checks) -> Result<Option<&Record>> {
        while self.records.advance()? {
            let row = self.records.current();
            let is_plain = !row.is_comment
                && row
                    .cell(0)
                    .starts_with(|first: char| first.is_ascii_digit() || first == '-');
            if is_plain || !row.is_comment && !self.repeats_header(row) {
                self.check(row, is_plain, checks)?;
                return Ok(Some(self.records.current()));
            }
            match row.is_comment {
                true => self.check_comment(row, checks)?,
                false => self.extra_headers += 1,
            }
        }
        Ok(None)
    }

    #[inline]
    fn check(&self, row: &Record, starts_with_digit: bool, checks: &Checks) -> Result<()> {
        let (cells, is_spaced) = (row.len(), self.records.delimiter == b' ');
        if !checks.is_ragged && (cells > self.width || (cells < self.width && is_spaced)) {
            let (width, line) = (self.width, self.line());
            return Err(Malformed.at(row.line, match self.has_header() {
                true => format!("there are {cells} cells, and the header on line {line} has {width}; put a cell in quotes if it holds the delimiter"),
                false => format!("there are {cells} cells, and line {} has {width}; put a cell in quotes if it holds the delimiter", checks.first_line),
            }));
        }
        if self.doubts_commas && cells == 2 && has_leading_zero(row.cell(1)) && starts_with_digit {
            return Err(pair_or_number(row.line));
        }
        if row.hidden_width >= self.width.max(2) {
            let cause = "a quote that opens here takes in lines that look like rows; close it, or write it twice";
            return Err(Ambiguous.at(row.line, cause));
        }
        match !starts_with_digit
            && checks.may_have_totals
            && row
                .cells()
                .find(|cell| !cell.is_empty())
                .is_some_and(is_total)
        {
            true => Err(totals(row.line)),
            false => Ok(()),
        }
    }

    fn check_comment(&self, row: &Record, checks: &Checks) -> Result<()> {
        let Some(mark) = comment_mark(row.cell(0)) else {
            return Ok(());
        };
        // A mark that stands apart from the first word is no part of a name.
        let is_joined = row.text()[mark.len()..].starts_with(|next: char| !next.is_whitespace());
        let has_numbers = checks
            .numbers
            .iter()
            .all(|&column| row.kind(column) == Kind::Number);
        let is_wide =
            row.len() == self.width || (!checks.numbers.is_empty() && row.len() < self.width);
        match checks.starts_with_text && is_joined && has_numbers && is_wide {
            true => Err(Ambiguous.at(row.line, format!(
                "this may be a comment or data; put a space after the {mark}, or put the name in quotes"
            ))),
            false => Ok(()),
        }
    }

    /// The summary, but for the count of lines that are still to be read.
    pub(super) fn account(&self, is_read: impl Fn(usize) -> bool) -> Summary {
        let mut assigned = self.assigned.clone();
        assigned.sort_by_key(|&(_, column)| column);
        let mut unused = Vec::from_iter(
            self.free()
                .filter(|&column| !is_read(column))
                .chain(self.skipped.iter().copied()),
        );
        unused.sort_unstable();
        Summary {
            roles: assigned
                .iter()
                .map(|&(role, column)| (role.name.into(), self.describe(column)))
                .collect(),
            unused: unused
                .into_iter()
                .map(|column| self.describe(column))
                .collect(),
            ..Summary::new(Format::Table, 0, "row")
        }
    }

    pub(super) fn close_account(&self, summary: &mut Summary, rows: usize) {
        (summary.count, summary.extra_headers) = (rows, self.extra_headers);
        (summary.titles, summary.comments) = (self.records.titles, self.records.comments);
    }
}

fn is_total(cell: &str) -> bool {
    cell.len() <= LONGEST_TOTAL && TOTALS.contains(&key_of(cell).as_str())
}

/// The row of totals that these labels show. After the numbers, as `du` and `wc` write it, such a word
/// counts only at either end, since it is also a word in a table of frequencies.
pub(super) fn row_of_totals(labels: &Names) -> Option<usize> {
    let last = labels.len().checked_sub(1)?;
    let lacks_only_last = last > 1 && labels.iter().position(str::is_empty) == Some(last);
    ([0, last].into_iter().find(|&row| is_total(&labels[row]))).or(lacks_only_last.then_some(last))
}

pub(super) fn totals(line: u64) -> crate::Error {
    Ambiguous.at(
        line,
        "this looks like a row of totals; remove it, start it with #, or give it another name",
    )
}
