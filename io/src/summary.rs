//! What became of a file's lines and columns.

use crate::Format;
use std::fmt;

/// The most columns that are listed when a summary is displayed.
const SHOWN_COLUMNS: usize = 12;

/// What was read from a file, and what was passed over. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The format that it was read in.
    pub format: Format,
    /// How many rows, edges or records it has.
    pub count: usize,
    /// What one of those is called.
    pub counted: &'static str,
    /// Each role with its column: a name in quotes, or a position.
    pub roles: Vec<(String, String)>,
    /// The columns or attributes that hold something and have no role.
    pub unused: Vec<String>,
    /// The lines above the table that were passed over.
    pub titles: usize,
    /// The lines of comments.
    pub comments: usize,
    /// The lines of units, and those that repeat the header.
    pub extra_headers: usize,
    /// All else that was decided, such as whether a graph is directed.
    pub notes: Vec<String>,
}

impl Summary {
    pub(crate) fn new(format: Format, count: usize, counted: &'static str) -> Self {
        Self {
            format,
            count,
            counted,
            roles: Vec::new(),
            unused: Vec::new(),
            titles: 0,
            comments: 0,
            extra_headers: 0,
            notes: Vec::new(),
        }
    }

    pub(crate) fn note(mut self, note: impl ToString) -> Self {
        self.notes.push(note.to_string());
        self
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let so_many = |count: usize, what: &str| match count {
            1 => format!("1 {what}"),
            _ => format!("{count} {what}s"),
        };
        let count = so_many(self.count, self.counted);
        write!(formatter, "{}, {count}", self.format)?;
        for note in &self.notes {
            write!(formatter, ", {note}")?;
        }
        let roles = (self.roles.iter()).map(|(role, column)| format!("{role}: {column}"));
        let passed = [
            (self.titles, "title line"),
            (self.comments, "comment"),
            (self.extra_headers, "extra header line"),
        ];
        let passed = passed.into_iter().filter(|&(count, _)| count > 0);
        let passed = passed.map(|(count, what)| so_many(count, what));
        write_list(formatter, "", &Vec::from_iter(roles))?;
        write_list(formatter, "unused: ", &self.unused)?;
        write_list(formatter, "passed over: ", &Vec::from_iter(passed))
    }
}

fn write_list(formatter: &mut fmt::Formatter<'_>, heading: &str, all: &[String]) -> fmt::Result {
    let (shown, others) = all.split_at(all.len().min(SHOWN_COLUMNS));
    if !shown.is_empty() {
        write!(formatter, "; {heading}{}", shown.join(", "))?;
    }
    match others.len() {
        0 => Ok(()),
        more => write!(formatter, " and {more} more"),
    }
}
