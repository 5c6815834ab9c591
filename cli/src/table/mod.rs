//! Reads text as rows of cells, however it was saved. Every subcommand's text goes through here.

mod header;
mod number;
pub(crate) mod numbers;

pub(crate) use header::{Header, TOTAL_NAMES, name_of};

use crate::error::BadInput;
use csv::{ReaderBuilder, StringRecord};
use number::{Marks, is_number, non_finite};
use std::cmp::Reverse;
use std::str::FromStr;

/// In the order of preference. A space stands for any run of spaces and tabs.
const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
const COMMENT_MARKS: [&str; 3] = ["#", "%", "//"];
/// They stand where a number was meant, so a row that starts with one is no comment.
const SPREADSHEET_ERRORS: [&str; 7] = [
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
];
/// Lines from which the delimiter is told.
const SAMPLE_LINES: usize = 2000;
/// The sample is read once for each delimiter, so it takes no more lines once it is this long.
const SAMPLE_BYTES: usize = 4 << 20;
/// The most characters of a cell that a message quotes.
const QUOTED_CHARS: usize = 40;

pub(crate) struct Table {
    text: String,
    delimiter: u8,
    marks: Marks,
}

/// A line that is not blank, without the empty cells at its end.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) line: u64,
    pub(crate) cells: Vec<String>,
    pub(crate) is_comment: bool,
}

impl Table {
    pub(crate) fn new(text: &str) -> Result<Self, BadInput> {
        Self::divided(text, &DELIMITERS)
    }

    /// For text whose commas are known to be decimal ones.
    pub(crate) fn of_one_column(text: &str) -> Result<Self, BadInput> {
        Self::divided(text, b";")
    }

    pub(crate) fn has_commas_between_cells(&self) -> bool {
        self.delimiter == b','
    }

    pub(crate) fn has_spaces_between_cells(&self) -> bool {
        self.delimiter == b' '
    }

    fn divided(text: &str, delimiters: &[u8]) -> Result<Self, BadInput> {
        let mut clean = String::with_capacity(text.len() + 1);
        // Old DOS programs end a file with Ctrl-Z.
        for line in text
            .trim_end_matches('\x1a')
            .lines()
            .flat_map(|line| line.split('\r'))
        {
            // A quote in a comment must not open a cell.
            let is_comment = comment_mark(line.trim_start()).is_some();
            clean.extend(line.chars().filter(|&letter| !is_comment || letter != '"'));
            clean.push('\n');
        }

        let mut sample = String::new();
        for line in clean.split_inclusive('\n').take(SAMPLE_LINES) {
            if sample.len() < SAMPLE_BYTES {
                sample.push_str(line);
            }
        }
        let best = delimiters
            .iter()
            .copied()
            .min_by_key(|&delimiter| Self::split(sample.clone(), delimiter).misfit());
        let mut table = Self::split(clean, best.unwrap_or(b' '));
        let mut marks = Marks::new(table.delimiter == b';');
        let mut spanning = None;
        for row in table.rows() {
            row.cells.iter().for_each(|cell| marks.observe(cell));
            spanning = row
                .cells
                .iter()
                .any(|cell| cell.contains('\n'))
                .then_some(row.line)
                .or(spanning);
        }
        if let Some(line) = spanning.filter(|_| table.text.matches('"').count() % 2 == 1) {
            return Err(BadInput::at(line, "a quote is never closed"));
        }
        table.marks = marks;
        Ok(table)
    }

    fn split(text: String, delimiter: u8) -> Self {
        let text = if delimiter == b' ' {
            text.replace('\t', " ")
        } else {
            text
        };
        Self {
            text,
            delimiter,
            marks: Marks::new(false),
        }
    }

    /// Lowest for the delimiter that gives the most rows of several numbers, and then cuts the
    /// fewest numbers apart.
    fn misfit(&self) -> (Reverse<usize>, usize, Reverse<usize>) {
        let (mut numeric, mut broken, mut divided) = (0, 0, 0);
        for row in self.rows() {
            let starts_as_number =
                |cell: &&String| cell.starts_with(|first: char| first.is_ascii_digit());
            numeric += usize::from(row.numbers() > 1);
            broken += row
                .cells
                .iter()
                .filter(starts_as_number)
                .filter(|cell| !is_number(cell))
                .count();
            divided += usize::from(row.cells.len() > 1);
        }
        (Reverse(numeric), broken, Reverse(divided))
    }

    /// The rows that are not comments.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Row> {
        self.rows_and_comments().filter(|row| !row.is_comment)
    }

    pub(crate) fn rows_and_comments(&self) -> impl Iterator<Item = Row> {
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true);
        let (mut reader, mut record) = (
            builder.from_reader(self.text.as_bytes()),
            StringRecord::new(),
        );
        // Valid text in memory, with rows of any length, leaves the reader nothing to fail on.
        let next = move || {
            reader
                .read_record(&mut record)
                .ok()?
                .then(|| self.row(&record))
        };
        std::iter::from_fn(next).flatten()
    }

    fn row(&self, record: &StringRecord) -> Option<Row> {
        let is_gap = |cell: &&str| self.delimiter == b' ' && cell.is_empty();
        let mut cells: Vec<String> = record
            .iter()
            .map(str::trim)
            .filter(|cell| !is_gap(cell))
            .map(String::from)
            .collect();
        let is_comment = comment_mark(cells.first()?).is_some();
        // A remark may follow the cells of a line whose words are not quoted.
        if self.delimiter == b' ' && !is_comment {
            cells.truncate(
                cells
                    .iter()
                    .position(|cell| cell == "#")
                    .unwrap_or(cells.len()),
            );
        }
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);

        // The reader's position lies before the blank lines that it skipped.
        let position = record.position()?;
        let blank_lines = self
            .text
            .bytes()
            .skip(position.byte() as usize)
            .take_while(|&byte| byte == b'\n');
        Some(Row {
            line: position.line() + blank_lines.count() as u64,
            cells,
            is_comment,
        })
    }

    /// As [`number`](Self::number), for a number that need not be finite.
    pub(crate) fn real(&self, row: &Row, column: usize, what: &str) -> Result<f64, BadInput> {
        let word = row.cells.get(column).and_then(|cell| non_finite(cell));
        word.map_or_else(|| self.number(row, column, what), Ok)
    }

    /// The number in a cell. `what` names it in an error.
    pub(crate) fn number<T: FromStr>(
        &self,
        row: &Row,
        column: usize,
        what: &str,
    ) -> Result<T, BadInput> {
        let cell = row.cells.get(column).filter(|cell| !cell.is_empty());
        let cell = cell.ok_or_else(|| BadInput::at(row.line, format!("the {what} is missing")))?;
        let refuse = |cause: &str| {
            let shown: String = cell.chars().take(QUOTED_CHARS).collect();
            BadInput::at(row.line, format!("the {what} {shown:?} {cause}"))
        };
        let plain = self.marks.plain(cell).map_err(refuse)?;
        plain
            .parse()
            .map_err(|_| refuse("is out of range, or not a number of the kind expected"))
    }
}

impl Row {
    pub(crate) fn is_numeric(&self) -> bool {
        self.numbers() == self.cells.len()
    }

    /// Whether each cell is empty, or a number that need not be finite.
    pub(crate) fn has_no_words(&self) -> bool {
        (self.cells.iter())
            .all(|cell| cell.is_empty() || is_number(cell) || non_finite(cell).is_some())
    }

    pub(crate) fn has_number(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| is_number(cell))
    }

    /// How many cells are numbers.
    pub(crate) fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_number(cell)).count()
    }
}

fn comment_mark(text: &str) -> Option<&'static str> {
    if SPREADSHEET_ERRORS
        .iter()
        .any(|error| text.starts_with(error))
    {
        return None;
    }
    COMMENT_MARKS
        .into_iter()
        .find(|mark| text.starts_with(mark))
}
