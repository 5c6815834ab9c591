//! Collects the numbers of one role, in one pass.
//!
//! A number such as `1,234` is stored as if its mark were a decimal one, and corrected at the end if its
//! column turns out to have the other.

use super::{Signs, Spelling, Store, Style, non_finite};
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::error::quoted;
use crate::{Mark, Result};

/// The most columns for which a doubtful cell is kept, to quote it.
const MOST_EXAMPLES: usize = 4096;

pub(crate) struct Series<S> {
    /// What a message calls one.
    what: &'static str,
    store: S,
    len: usize,
    /// Of each column that it takes numbers from.
    signs: Vec<Signs>,
    /// A bit for each number with a doubtful point, and with a doubtful comma.
    doubtful: [Vec<u64>; 2],
    /// A column, a line and a cell.
    examples: Vec<(usize, u64, String)>,
    /// The first unit, with its line.
    unit: Option<(&'static str, u64)>,
    has_bare_number: bool,
}

impl<S: Store> Series<S> {
    pub(crate) fn new(what: &'static str) -> Self {
        Self {
            what,
            store: S::default(),
            len: 0,
            signs: Vec::new(),
            doubtful: Default::default(),
            examples: Vec::new(),
            unit: None,
            has_bare_number: false,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn signs(&self) -> Signs {
        (self.signs.iter()).fold(Signs::default(), |all, &own| all | own)
    }

    #[inline]
    pub(crate) fn push(&mut self, cell: &str, line: u64) -> Result<()> {
        self.push_in(0, cell, line)
    }

    /// Adds a number from the `column`th of its columns.
    #[inline]
    pub(crate) fn push_in(&mut self, column: usize, cell: &str, line: u64) -> Result<()> {
        let pushed = match Spelling::of(cell) {
            Some(spelling) => {
                self.observe(column, &spelling, cell, line)?;
                self.store.push_plain(&spelling.plain)
            }
            None if cell.is_empty() => {
                return Err(Malformed.at(line, format!("the {} is missing", self.what)));
            }
            None => non_finite(cell).map_or(Err("is not a number"), |value| {
                self.store.push_non_finite(value)
            }),
        };
        pushed.map_err(|cause| {
            Malformed.at(line, format!("the {} {} {cause}", self.what, quoted(cell)))
        })?;
        self.len += 1;
        Ok(())
    }

    #[inline]
    fn observe(&mut self, column: usize, spelling: &Spelling, cell: &str, line: u64) -> Result<()> {
        if column >= self.signs.len() {
            self.signs.resize(column + 1, Signs::default());
        }
        if spelling.signs.is_doubtful() {
            if !self.signs[column].is_doubtful() && self.examples.len() < MOST_EXAMPLES {
                self.examples.push((column, line, cell.into()));
            }
            let bits = &mut self.doubtful[usize::from(spelling.signs.has(Signs::MAYBE_COMMA))];
            bits.resize(self.len / 64 + 1, 0);
            bits[self.len / 64] |= 1 << (self.len % 64);
        }
        self.signs[column] |= spelling.signs;
        if spelling.unit.is_empty() {
            self.has_bare_number = true;
            return Ok(());
        }
        match *self.unit.get_or_insert((spelling.unit, line)) {
            (unit, _) if unit == spelling.unit => Ok(()),
            (unit, first) => Err(Malformed.at(
                line,
                format!(
                    "the {} {} is not in {unit}, as that of line {first} is; use one unit",
                    self.what,
                    quoted(cell)
                ),
            )),
        }
    }

    /// The numbers, if all are one column.
    pub(crate) fn finish(self, style: Style) -> Result<S> {
        self.finish_columns(1, style)
    }

    /// The numbers, if they came row by row from so many columns.
    pub(crate) fn finish_columns(mut self, columns: usize, style: Style) -> Result<S> {
        if let Some(("%", line)) = self.unit.filter(|_| self.has_bare_number) {
            let cause = format!(
                "this {} is a percentage, and another is not; write all alike",
                self.what
            );
            return Err(Ambiguous.at(line, cause));
        }
        if columns == 1 {
            self.signs = vec![self.signs()];
        }
        let doubt = |column: usize| {
            let own = self.examples.iter().find(|own| own.0 == column);
            let (line, cell) =
                (own.or(self.examples.first())).map_or((1, ""), |own| (own.1, &own.2));
            Ambiguous.at(line, format!(
                "the {} {} may have a decimal mark or a thousands mark; give --decimal point or --decimal comma",
                self.what,
                quoted(cell)
            ))
        };
        let mark = |(column, &own): (usize, &Signs)| match own.is_doubtful() {
            true => style.decimal_mark(own).ok_or_else(|| doubt(column)),
            false => Ok(Mark::Point),
        };
        let marks = self
            .signs
            .iter()
            .enumerate()
            .map(mark)
            .collect::<Result<Vec<_>>>()?;
        for (bits, own) in self.doubtful.iter().zip([Mark::Point, Mark::Comma]) {
            if marks.iter().any(|&mark| mark != own) {
                let places = (0..bits.len() * 64).filter(|at| bits[at / 64] >> (at % 64) & 1 == 1);
                (places.filter(|at| marks[at % columns] != own))
                    .for_each(|at| self.store.times_thousand(at));
            }
        }
        Ok(self.store)
    }
}
