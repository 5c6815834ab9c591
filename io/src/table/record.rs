//! One line, divided into cells.

use super::cell::{Kind, SPREADSHEET_ERRORS};
use crate::ErrorKind::Malformed;
use crate::Result;
use crate::error::quoted;
use crate::number::{Signs, Spelling};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

const COMMENT_MARKS: [&str; 3] = ["#", "%", "//"];

/// A line, or several if a quoted cell spans them, without the empty cells at its end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub(crate) line: u64,
    pub(crate) is_comment: bool,
    pub(super) starts_with_quote: bool,
    pub(super) is_indented: bool,
    /// If it spans lines: how many cells at least two of them would have by themselves.
    pub(super) hidden_width: usize,
    text: String,
    spans: Vec<[u32; 2]>,
}

impl Record {
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Without the spaces around it, and empty past the end.
    #[inline]
    pub(crate) fn cell(&self, column: usize) -> &str {
        (self.spans.get(column))
            .map_or("", |&[start, end]| &self.text[start as usize..end as usize])
    }

    pub(crate) fn cells(
        &self,
    ) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub(crate) fn kind(&self, column: usize) -> Kind {
        Kind::of(self.cell(column))
    }

    pub(crate) fn is_numeric(&self) -> bool {
        self.cells().all(|cell| Kind::of(cell) == Kind::Number)
    }

    /// The line of a comment, or of a record without quotes, as it stands.
    pub(crate) fn text(&self) -> &str {
        self.text.trim()
    }

    /// A size or an index. `what` names it in an error.
    pub(crate) fn whole<T: TryFrom<i128>>(&self, column: usize, what: &str) -> Result<T> {
        let cell = self.cell(column);
        if cell.is_empty() {
            return Err(Malformed.at(self.line, format!("the {what} is missing")));
        }
        let of_spelling = |spelling: Spelling| {
            // No index has decimals, so a mark before other digits than zeros separates thousands.
            let is_grouped = spelling.signs.has(Signs::MAYBE_COMMA) || !cell.ends_with(".000");
            if spelling.signs.is_doubtful() && is_grouped {
                return spelling.plain.replace('.', "").parse().ok();
            }
            let float = || {
                spelling
                    .plain
                    .parse::<f64>()
                    .ok()
                    .filter(|float| float.fract() == 0.0)
            };
            spelling
                .plain
                .parse()
                .ok()
                .or_else(|| Some(float()? as i128))
        };
        let whole = cell
            .parse()
            .ok()
            .or_else(|| of_spelling(Spelling::of(cell)?));
        whole
            .and_then(|whole: i128| whole.try_into().ok())
            .ok_or_else(|| {
                Malformed.at(
                    self.line,
                    format!(
                        "the {what} {} is out of range, or not a whole number",
                        quoted(cell)
                    ),
                )
            })
    }

    /// Divides a line that has no quotes, or whose quotes mean nothing.
    #[inline]
    pub(super) fn split(&mut self, line: &str, delimiter: u8) {
        self.start(line);
        self.text.push_str(line);
        let is_mark = |byte: &u8| *byte == delimiter || (delimiter == b' ' && *byte == b'\t');
        let mut start = 0;
        for cell in line.as_bytes().split(is_mark) {
            self.add(start, start + cell.len(), delimiter != b' ');
            start += cell.len() + 1;
        }
        self.trim(delimiter);
    }

    pub(crate) fn of_line(line: &str, delimiter: u8) -> Self {
        let mut record = Self::default();
        record.split(line, delimiter);
        record
    }

    #[inline]
    fn start(&mut self, line: &str) {
        self.text.clear();
        self.spans.clear();
        (self.is_comment, self.starts_with_quote, self.hidden_width) = (false, false, 0);
        self.is_indented = line.starts_with([' ', '\t']);
    }

    #[inline]
    fn add(&mut self, start: usize, end: usize, may_be_empty: bool) {
        let cell = &self.text[start..end];
        let is_bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        if is_bare(cell.as_bytes().first()) && is_bare(cell.as_bytes().last()) {
            return self.spans.push([start as u32, end as u32]);
        }
        let trimmed = cell.trim();
        if may_be_empty || !trimmed.is_empty() {
            let start = start + (trimmed.as_ptr().addr() - cell.as_ptr().addr());
            self.spans
                .push([start as u32, (start + trimmed.len()) as u32]);
        }
    }

    #[inline]
    fn trim(&mut self, delimiter: u8) {
        // A remark may follow the cells.
        if delimiter == b' ' && self.text.contains(" #") | self.text.contains("\t#") {
            let remark = self.cells().skip(1).position(|cell| cell == "#");
            self.spans.truncate(remark.map_or(usize::MAX, |at| at + 1));
        }
        while delimiter != b' ' && self.spans.pop_if(|[start, end]| start == end).is_some() {}
    }
}

/// Divides the lines that have quotes.
pub(super) struct Quotes {
    reader: Reader,
    delimiter: u8,
    cell: Vec<u8>,
    /// Whether that cell starts with a quote, once it has started.
    is_quoted: Option<bool>,
}

impl Quotes {
    pub(super) fn new(delimiter: u8) -> Self {
        // No text has a zero, so that leaves a line whole.
        let mark = if delimiter == b'\n' { 0 } else { delimiter };
        Self {
            reader: ReaderBuilder::new().delimiter(mark).build(),
            delimiter,
            cell: Vec::new(),
            is_quoted: None,
        }
    }

    /// Returns whether the record has ended. If not, a quote is open, and [`go_on`](Self::go_on) takes the next line.
    pub(super) fn split(&mut self, line: &str, record: &mut Record) -> bool {
        record.start(line);
        record.starts_with_quote = line.trim_start().starts_with('"');
        self.reader.reset();
        self.cell.clear();
        self.is_quoted = None;
        self.go_on(line, record)
    }

    pub(super) fn go_on(&mut self, line: &str, record: &mut Record) -> bool {
        let line = match self.delimiter {
            b' ' => line.replace('\t', " ") + "\n",
            _ => format!("{line}\n"),
        };
        let (mut rest, mut part) = (line.as_bytes(), [0; 256]);
        while !rest.is_empty() {
            // The csv crate takes no quote for one that has a space before it, as in `a, "b"`.
            if self.is_quoted.is_none() {
                rest = &rest[rest.iter().take_while(|&&byte| byte == b' ').count()..];
                self.is_quoted = Some(rest.starts_with(b"\""));
            }
            let (result, read, written) = self.reader.read_field(rest, &mut part);
            rest = &rest[read..];
            self.cell.extend(&part[..written]);
            if let ReadFieldResult::Field { record_end } = result {
                let start = record.text.len();
                record.text.push_str(&String::from_utf8_lossy(&self.cell));
                record.add(
                    start,
                    record.text.len(),
                    self.is_quoted.take() == Some(true) || self.delimiter != b' ',
                );
                record.text.push(' ');
                self.cell.clear();
                if record_end {
                    record.trim(self.delimiter);
                    return true;
                }
            }
        }
        false
    }
}

/// What starts a comment, if a line is one.
#[inline]
pub(crate) fn comment_mark(line: &str) -> Option<&'static str> {
    if line.as_bytes().first()?.is_ascii_digit() {
        return None;
    }
    let line = line.trim_start();
    let mark = COMMENT_MARKS
        .into_iter()
        .find(|mark| line.starts_with(mark));
    mark.filter(|_| {
        !SPREADSHEET_ERRORS
            .iter()
            .any(|error| line.starts_with(error))
    })
}
