//! What a user can say about a file, where it does not speak for itself.

use crate::Format;

/// How to read a file. By default all is told from its contents.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) format: Option<Format>,
    pub(crate) columns: Vec<(String, String)>,
    pub(crate) header: Option<HeaderLine>,
    pub(crate) delimiter: Option<u8>,
    pub(crate) decimal: Option<Mark>,
}

/// Where a table's header is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderLine {
    /// There is none, and no title: every line is data or a comment.
    None,
    /// On this line, from 1. All above it is a title.
    At(u64),
}

/// A decimal mark. The other one then separates groups of digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

impl Options {
    /// Reads the file in this format, which must be among the `FORMATS` of the reader's module.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Gives a role to a column, by its name in the header or by its position from 1.
    /// The role `skip` leaves a column unused, and may be given several times.
    pub fn column(mut self, role: &str, column: &str) -> Self {
        self.columns
            .push((role.trim().to_lowercase(), column.trim().into()));
        self
    }

    /// Says where the header is.
    pub fn header(mut self, header: HeaderLine) -> Self {
        self.header = Some(header);
        self
    }

    /// Divides cells by this ASCII character. A space stands for any run of spaces and tabs, and a line
    /// feed makes each line one cell.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Settles numbers such as `1,234`, in all columns.
    pub fn decimal(mut self, mark: Mark) -> Self {
        self.decimal = Some(mark);
        self
    }

    /// The column that is given a role, if one is.
    pub(crate) fn column_of(&self, role: &str) -> Option<&str> {
        let given = self.columns.iter().find(|(own, _)| own == role);
        given.map(|(_, column)| column.as_str())
    }
}
