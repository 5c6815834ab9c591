//! A result's records on standard output.

use crate::common::Common;
use crate::error::{Error, Result};
use serde::Serialize;
use std::fmt::{self, Debug, Display};
use std::io::{self, BufWriter, Write};

/// The most numbers or names of a result that are printed as text.
const SHOWN: usize = 50;

/// A result as one line of JSON, or as text for people.
pub(crate) fn render(common: &Common, record: &(impl Serialize + Display)) -> Result<String> {
    match common.json {
        true => serde_json::to_string(record).map_err(|error| Error::Print(error.into())),
        false => Ok(record.to_string()),
    }
}

/// Writes a heading and the first of some numbers or names, each after a space.
pub(crate) fn write_shortened(
    formatter: &mut fmt::Formatter<'_>,
    heading: &str,
    all: &[impl Debug],
) -> fmt::Result {
    formatter.write_str(heading)?;
    for one in all.iter().take(SHOWN) {
        write!(formatter, " {one:?}")?;
    }
    match all.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        more => write!(formatter, " and {more} more (--json and --output give all)"),
    }
}

pub(super) fn print(lines: &[String]) -> Result<()> {
    let mut sink = BufWriter::new(io::stdout().lock());
    write_lines(&mut sink, lines)
        .and_then(|()| sink.flush())
        .map_err(Error::Print)
}

pub(super) fn write_lines(sink: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(sink, "{line}"))
}
