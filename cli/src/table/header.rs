//! Columns by name.

use super::{Row, Table, comment_mark};
use crate::error::BadInput;

pub(crate) const TOTAL_NAMES: [&str; 3] = ["total", "grand total", "sum"];
/// More rows of numbers than this are data, and no header is looked for below them.
const MOST_TITLE_ROWS: usize = 1000;

/// The row that names a table's columns. What stands above it is a title.
pub(crate) struct Header<'a> {
    table: &'a Table,
    row: Row,
    names: Vec<String>,
}

impl<'a> Header<'a> {
    /// The row that has, for each of `columns`, one of its names.
    ///
    /// A title may hold the same words, so the last such row before the data counts. One that is
    /// written as a comment counts only if there is no other, and it is as wide as the data.
    pub(crate) fn find(table: &'a Table, columns: &[&[&str]]) -> Option<Self> {
        let (mut plain, mut commented) = (None, None::<Self>);
        let mut rows_of_numbers = 0;
        for row in table.rows_and_comments() {
            let numbers = row.numbers();
            if row.is_comment || numbers < row.cells.len() {
                let header = Self::new(table, row.clone());
                if columns
                    .iter()
                    .all(|names| header.places(names).next().is_some())
                {
                    *(if row.is_comment {
                        &mut commented
                    } else {
                        &mut plain
                    }) = Some(header);
                    continue;
                }
            }
            if !row.is_comment && numbers >= columns.len() {
                commented.take_if(|header| header.names.len() != row.cells.len());
                if plain.is_some() || commented.is_some() {
                    return plain.or(commented);
                }
                rows_of_numbers += 1;
                if rows_of_numbers > MOST_TITLE_ROWS {
                    break;
                }
            }
        }
        plain
    }

    pub(crate) fn new(table: &'a Table, row: Row) -> Self {
        let mut names: Vec<String> = row.cells.iter().map(|cell| name_of(cell)).collect();
        if table.delimiter == b' ' {
            // A comment mark and a unit stand apart here, but are no columns.
            names.retain(|name| !name.is_empty());
        }
        Self { table, row, names }
    }

    pub(crate) fn row(&self) -> &Row {
        &self.row
    }

    /// What each column is called, as [`name_of`] puts it.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// The column of the first of `names` that the header has.
    pub(crate) fn column(&self, names: &[&str]) -> Result<Option<usize>, BadInput> {
        for name in names {
            match self.places(&[name]).collect::<Vec<_>>()[..] {
                [] => {}
                [place] => return Ok(Some(place)),
                _ => {
                    return Err(BadInput::at(
                        self.row.line,
                        format!("several columns are named {name}"),
                    ));
                }
            }
        }
        Ok(None)
    }

    /// The rows of data, whose numbers are in `columns`.
    pub(crate) fn rows(&self, columns: &[usize]) -> impl Iterator<Item = Result<Row, BadInput>> {
        let below = self
            .table
            .rows_and_comments()
            .filter(|row| row.line > self.row.line);
        let data = below.filter(|row| row.cells != self.row.cells);
        data.filter_map(move |row| self.vet(row, columns).transpose())
    }

    /// `None` for a comment, and an error for a row that could be misread.
    fn vet(&self, row: Row, columns: &[usize]) -> Result<Option<Row>, BadInput> {
        let (cells, expected) = (row.cells.len(), self.names.len());
        let has_numbers = columns.iter().all(|&column| row.has_number(column));
        let is_total = |cell: &String| TOTAL_NAMES.contains(&name_of(cell).as_str());
        let cause = if row.is_comment {
            // A mark that stands apart from the first word is no part of a name.
            let mark = comment_mark(&row.cells[0]).unwrap_or_default();
            let may_be_name =
                row.cells[0][mark.len()..].starts_with(|next: char| !next.is_whitespace());
            if !(has_numbers && may_be_name) {
                return Ok(None);
            }
            format!(
                "this may be a comment or data; put a space after the {mark}, or start the name otherwise"
            )
        } else if cells > expected || (cells < expected && self.table.delimiter == b' ') {
            format!(
                "there are {cells} cells, and the header on line {} has {expected}",
                self.row.line
            )
        } else if row
            .cells
            .iter()
            .find(|cell| !cell.is_empty())
            .is_some_and(is_total)
        {
            "this looks like a row of totals; remove it, or give it another name".into()
        } else {
            return Ok(Some(row));
        };
        Err(BadInput::at(row.line, cause))
    }

    fn places(&self, names: &[&str]) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(move |&place| names.contains(&self.names[place].as_str()))
    }
}

/// A cell in lower case, without marks around it, a unit in brackets, or a plural's s.
pub(crate) fn name_of(cell: &str) -> String {
    let name = cell.split(['(', '[']).next().unwrap_or_default();
    let name = name
        .trim_matches(|letter: char| !letter.is_alphanumeric())
        .to_lowercase();
    name.strip_suffix('s')
        .filter(|stem| stem.len() > 2)
        .map_or(name.clone(), String::from)
}
