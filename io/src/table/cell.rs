//! What a cell looks like, before its column is known.

use crate::number::{Spelling, complex_parts, non_finite};

/// What people and programs write where a number is missing, in lower case.
#[rustfmt::skip]
pub(crate) const MISSING: &[&str] = &[
    "n/a", "na", "<na>", "n.a.", "null", "none", "nil", "missing", "nd", "n.d.", "bdl", "tbd", "-", "--", "–",
    "—", "?", ".",
];
/// They stand where a number was meant, so a line that starts with one is no comment.
#[rustfmt::skip]
pub(super) const SPREADSHEET_ERRORS: &[&str] = &[
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!",
    "#BEZUG!", "#ZAHL!", "#VALEUR!", "#¡",
];
/// With more letters than this, a cell that starts with a digit is a name, such as `24h average`.
const MOST_SLIPPED_LETTERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Empty,
    Number,
    /// No number, but it stands for one: `<0.01`, `1O` or `n/a`.
    Slip,
    /// A date or a time of day.
    Date,
    Word,
}

impl Kind {
    pub(crate) fn of(cell: &str) -> Self {
        if cell.is_empty() {
            Self::Empty
        } else if Spelling::of(cell).is_some()
            || non_finite(cell).is_some()
            || complex_parts(cell).is_some()
        {
            Self::Number
        } else if is_date(cell) {
            Self::Date
        } else if is_slip(cell) {
            Self::Slip
        } else {
            Self::Word
        }
    }

    /// Whether a header is unlikely to have it.
    pub(crate) fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Slip | Self::Date)
    }
}

fn is_date(cell: &str) -> bool {
    let is_between_digits = |marks: &[u8]| {
        let joins = |three: &&[u8]| {
            three[0].is_ascii_digit() && marks.contains(&three[1]) && three[2].is_ascii_digit()
        };
        cell.as_bytes().windows(3).filter(joins).count()
    };
    cell.starts_with(|first: char| first.is_ascii_digit())
        && (cell.bytes()).all(|byte| byte.is_ascii_digit() || b"-/.:+ TZAPMUC".contains(&byte))
        && (is_between_digits(b"-/:") > 0 || (is_between_digits(b".") == 2 && !cell.contains(' ')))
}

pub(crate) fn is_missing(cell: &str) -> bool {
    cell.is_empty() || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

fn is_slip(cell: &str) -> bool {
    let rest = cell.trim_start_matches(|sign: char| !sign.is_alphanumeric());
    let letters = rest.chars().filter(|letter| letter.is_alphabetic());
    is_missing(cell)
        || SPREADSHEET_ERRORS
            .iter()
            .any(|error| cell.starts_with(error))
        || (rest.starts_with(char::is_numeric) && letters.count() <= MOST_SLIPPED_LETTERS)
}
