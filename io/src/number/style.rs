//! Whether the mark in a number such as `1,234` is a decimal one, by the other numbers of its column.

use crate::Mark;
use std::ops::{BitOr, BitOrAssign};

/// What some numbers show of the way in which they are written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Signs(u16);

impl Signs {
    /// A number that reads only with a decimal point, such as `1.5` or `1,234,567`.
    pub(crate) const POINT: Self = Self(1);
    pub(crate) const COMMA: Self = Self(1 << 1);
    /// A number that reads both ways, such as `1.234`.
    pub(crate) const MAYBE_POINT: Self = Self(1 << 2);
    pub(crate) const MAYBE_COMMA: Self = Self(1 << 3);
    /// Such a number with a last zero, or with a currency.
    pub(crate) const ENDS_IN_ZERO: Self = Self(1 << 4);
    pub(crate) const MONEY_BEFORE: Self = Self(1 << 5);
    pub(crate) const MONEY_AFTER: Self = Self(1 << 6);
    /// Digits alone: up to three, or more.
    pub(crate) const SHORT_WHOLE: Self = Self(1 << 7);
    pub(crate) const LONG_WHOLE: Self = Self(1 << 8);

    pub(crate) fn when(self, condition: bool) -> Self {
        Self(if condition { self.0 } else { 0 })
    }

    pub(crate) fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    pub(crate) fn is_doubtful(self) -> bool {
        self.has(Self::MAYBE_POINT | Self::MAYBE_COMMA)
    }

    /// The decimal mark, if they show just one.
    pub(crate) fn mark(self) -> Option<Mark> {
        match (self.has(Self::POINT), self.has(Self::COMMA)) {
            (true, false) => Some(Mark::Point),
            (false, true) => Some(Mark::Comma),
            _ => None,
        }
    }
}

impl BitOr for Signs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Signs {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What is known of a file's numbers, apart from a column's own.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub(crate) given: Option<Mark>,
    pub(crate) delimiter: u8,
    /// Of all columns that have a role. They may settle whether a column is refused, but never how it is read.
    pub(crate) seen: Signs,
}

impl Style {
    /// The decimal mark of a column that has doubtful numbers, unless it could be either.
    pub(crate) fn decimal_mark(self, own: Signs) -> Option<Mark> {
        if self.given.is_some() || own.has(Signs::POINT | Signs::COMMA) {
            return self.given.or(own.mark());
        }
        let likely = self.likely_mark(own).or_else(|| self.locale_mark(own))?;
        self.seen
            .mark()
            .is_none_or(|seen| seen == likely)
            .then_some(likely)
    }

    /// The mark that goes with the delimiter, if another column bears that out.
    fn locale_mark(self, own: Signs) -> Option<Mark> {
        let mark = match (
            self.delimiter,
            own.has(Signs::MAYBE_POINT),
            own.has(Signs::MAYBE_COMMA),
        ) {
            (b',', false, true) => Mark::Point,
            (b';', true, false) => Mark::Comma,
            _ => return None,
        };
        (self.seen.mark() == Some(mark)).then_some(mark)
    }

    fn likely_mark(self, own: Signs) -> Option<Mark> {
        let has = |signs| own.has(signs);
        // Programs give all numbers the same decimals, or drop last zeros, so 950 beside 1.200 shows groups.
        let looks_grouped = has(Signs::SHORT_WHOLE)
            && !has(Signs::LONG_WHOLE)
            && (has(Signs::ENDS_IN_ZERO) || (self.delimiter == b',' && has(Signs::MAYBE_COMMA)));
        let is_money = has(Signs::MONEY_BEFORE | Signs::MONEY_AFTER);
        match (
            has(Signs::MAYBE_POINT),
            has(Signs::MAYBE_COMMA),
            self.delimiter,
        ) {
            (true, true, _) => None,
            (true, _, b';') if has(Signs::LONG_WHOLE) => Some(Mark::Point),
            (true, _, b';') => (looks_grouped || is_money).then_some(Mark::Comma),
            (true, _, b'\t' | b'\n') if looks_grouped => None,
            (true, ..) => (!has(Signs::MONEY_AFTER)).then_some(Mark::Point),
            (.., b';') => (!has(Signs::MONEY_BEFORE)).then_some(Mark::Comma),
            _ if has(Signs::MONEY_BEFORE) => Some(Mark::Point),
            (.., b'\n') => (!looks_grouped).then_some(Mark::Comma),
            _ => looks_grouped.then_some(Mark::Point),
        }
    }
}
