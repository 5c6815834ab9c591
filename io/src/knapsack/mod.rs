//! Knapsack instances: a table of items, or a published format.

mod published;
mod table;

use crate::ErrorKind::{Ambiguous, Malformed, TooLarge};
use crate::error::quoted;
use crate::number::{Series, Signs, Spelling, Style};
use crate::table::{Dialect, Lines, Records, Table};
use crate::{Decimal, Error, Format, Input, Mark, Names, Options, Result, Summary};
use bigdecimal::Signed;
use std::str::FromStr;

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[
    Format::Table,
    Format::Pisinger,
    Format::PisingerCsv,
    Format::Jooken,
    Format::Kplib,
];

/// The most items in a file.
pub const MAX_ITEMS: usize = 5_000_000;

/// One problem.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// Its name, in a file of several.
    pub name: Option<String>,
    /// None is negative.
    pub weights: Vec<Decimal>,
    /// One for each weight. In a file of weights alone, they are the same.
    pub profits: Vec<Decimal>,
    /// The most that the chosen items may weigh.
    pub capacity: Decimal,
    /// How many there are of each item, if the file says. `u64::MAX` is no limit.
    pub quantities: Option<Vec<u64>>,
    /// A name for each item.
    pub names: Option<Names>,
}

/// A capacity as a user types it. In `1,500` the comma is read as it is in the file's weights.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capacity(String);

impl FromStr for Capacity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Spelling::of(text.trim()) {
            Some(own) if own.unit == "%" => Err(Ambiguous.because(
                "a percentage may mean a share of all weights; write the capacity in the weights' unit, without %",
            )),
            Some(_) => Ok(Self(text.trim().into())),
            None => Err(Malformed.because(format!("{} is not a number", quoted(text)))),
        }
    }
}

impl Capacity {
    /// `signs` are those of the `weights`.
    fn among(&self, weights: &[Decimal], signs: Signs, given: Option<Mark>) -> Result<Decimal> {
        let are_whole = weights.iter().all(|weight| weight.is_integer());
        let has_thousands = are_whole && weights.iter().any(|weight| *weight >= 1000);
        let points_group =
            signs.mark() == Some(Mark::Comma) || (signs.has(Signs::MAYBE_POINT) && has_thousands);
        if given.is_none()
            && points_group
            && Spelling::of(&self.0).is_some_and(|own| own.signs.has(Signs::MAYBE_POINT))
        {
            let cause = "may have a decimal mark or a thousands mark, as the weights are written; leave the mark out, or give --decimal";
            return Err(Ambiguous.because(format!("the capacity {} {cause}", quoted(&self.0))));
        }
        let mark = match self.0.contains(',') {
            true if points_group => given.or(Some(Mark::Comma)),
            true => given.or(signs.mark()).or(are_whole.then_some(Mark::Point)),
            false => given.or(Some(Mark::Point)),
        };
        let mut series = Series::<Vec<Decimal>>::new("capacity");
        let style = Style {
            given: mark,
            delimiter: b'\t',
            seen: Signs::default(),
        };
        let read = series.push(&self.0, 0).and_then(|()| series.finish(style));
        read.map(|mut one| one.swap_remove(0))
            .map_err(|error| error.without_line())
    }
}

/// Reads every instance of a file. `capacity` overrides the file's. A table has the roles `weight`, `profit`,
/// `quantity`, `capacity` and `name`.
pub fn read(
    input: Input,
    capacity: Option<&Capacity>,
    options: &Options,
) -> Result<(Vec<Instance>, Summary)> {
    let (text, format) = input.text(options, FORMATS)?;
    let records = Records::new(
        text,
        Dialect {
            keys: published::KEYS,
            ..Dialect::default()
        },
        options,
    )?;
    if records.ahead().next().is_none() {
        return Err(Malformed.because("the file is empty"));
    }
    let is_table = !options.columns.is_empty()
        || options.header.is_some()
        || Table::is_named(&records, &table::SCHEMA, options);
    let format = match format {
        None if is_table => Format::Table,
        None => published::format_of(&records).unwrap_or(Format::Table),
        Some(format) => format,
    };
    let finish = Finish {
        capacity,
        decimal: options.decimal,
    };
    if format == Format::Table {
        let table = Table::new(records, &table::SCHEMA, options)?;
        let (instance, summary) = table::read(table, options.format.is_some(), &finish)?;
        return Ok((vec![instance], summary));
    }
    format.refuse_columns(options)?;
    published::read(records, format, &finish)
}

/// What is the same for all formats, once an instance's items are read.
struct Finish<'a> {
    capacity: Option<&'a Capacity>,
    decimal: Option<Mark>,
}

impl Finish<'_> {
    /// `own` is the file's capacity, and `signs` are those of the weights.
    fn instance(
        &self,
        [weights, profits]: [Vec<Decimal>; 2],
        own: Option<Decimal>,
        signs: Signs,
        lines: &Lines,
    ) -> Result<Instance> {
        lines.check(&weights, |weight| {
            weight
                .is_negative()
                .then(|| format!("the weight {weight} is negative"))
        })?;
        check_count(weights.len())?;
        let given = self
            .capacity
            .map(|given| given.among(&weights, signs, self.decimal))
            .transpose()?;
        Ok(Instance {
            capacity: given.or(own).ok_or_else(|| {
                Ambiguous.because("there is no capacity; give one with --capacity")
            })?,
            weights,
            profits,
            ..Instance::default()
        })
    }
}

fn check_count(items: usize) -> Result<()> {
    match items > MAX_ITEMS {
        true => Err(TooLarge.because(format!("a file may hold at most {MAX_ITEMS} items"))),
        false => Ok(()),
    }
}
