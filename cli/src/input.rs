//! The options that say how a file is read, and the line that says what was.

use crate::common::{Common, choice_parser};
use crate::error::{Error, Result, complain};
use clap::Arg;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use gridstep_io::{Format, HeaderLine, Input, Mark, Options, Summary};
use std::path::Path;

/// A subcommand flattens this, and completes it with [`reads`].
#[derive(clap::Args)]
#[command(next_help_heading = "Reading", next_display_order = 50)]
pub(crate) struct Reading {
    /// Reads the file in this format [default: told by its contents]
    #[arg(long, value_name = "NAME", value_parser = choice_parser(&[], Format::name))]
    format: Option<Format>,
    #[arg(long, value_name = "ROLE=NAME,...", value_delimiter = ',', value_parser = column_parser(&[]))]
    columns: Vec<(String, String)>,
    /// The line of the header, from 1, or none. All above it is a title
    #[arg(long, value_name = "LINE", value_parser = header)]
    header: Option<HeaderLine>,
    /// What divides cells: a character, tab, space or none
    #[arg(long, value_name = "D", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark of numbers such as 1,234
    #[arg(long, value_name = "MARK", value_parser = choice_parser(&[Mark::Point, Mark::Comma], mark_name))]
    decimal: Option<Mark>,
}

impl Reading {
    pub(crate) fn options(&self) -> Options {
        self.options_for(|_| true)
    }

    /// With only the columns whose roles are wanted.
    pub(crate) fn options_for(&self, is_wanted: impl Fn(&str) -> bool) -> Options {
        let options = self
            .format
            .into_iter()
            .fold(self.columns_for(is_wanted), Options::format);
        let options = self.header.into_iter().fold(options, Options::header);
        self.delimiter.into_iter().fold(options, Options::delimiter)
    }

    /// For a second file, whose layout may be unlike the first one's.
    pub(crate) fn columns_for(&self, is_wanted: impl Fn(&str) -> bool) -> Options {
        let options = self
            .decimal
            .into_iter()
            .fold(Options::default(), Options::decimal);
        let columns = self.columns.iter().filter(|(role, _)| is_wanted(role));
        columns.fold(options, |options, (role, column)| {
            options.column(role, column)
        })
    }
}

/// Gives `--format` and `--columns` a subcommand's own values.
pub(crate) fn reads(
    formats: &'static [Format],
    roles: &'static [&'static str],
) -> impl Fn(Arg) -> Arg {
    move |argument| match argument.get_id().as_str() {
        "format" => {
            let values = formats
                .iter()
                .map(|own| PossibleValue::new(own.name()).help(own.description()));
            let find = |name: String| {
                formats
                    .iter()
                    .copied()
                    .find(|own| own.name() == name)
                    .ok_or("there is no such format")
            };
            argument.value_parser(PossibleValuesParser::new(values).try_map(find))
        }
        "columns" => argument.value_parser(column_parser(roles)).help(format!(
            "Gives roles to columns, by name or by position from 1. The roles are {} and skip",
            roles.join(", ")
        )),
        _ => argument,
    }
}

fn column_parser(
    roles: &'static [&'static str],
) -> impl TypedValueParser<Value = (String, String)> {
    move |text: &str| match text
        .split_once('=')
        .map(|(role, column)| (role.trim().to_lowercase(), column))
    {
        Some((role, column)) if role == "skip" || roles.contains(&role.as_str()) => {
            Ok((role, column.into()))
        }
        _ => Err(format!(
            "give ROLE=NAME or ROLE=POSITION, where the roles are {} and skip",
            roles.join(", ")
        )),
    }
}

fn header(text: &str) -> std::result::Result<HeaderLine, &'static str> {
    match (text, text.parse()) {
        ("none", _) => Ok(HeaderLine::None),
        (_, Ok(line @ 1..)) => Ok(HeaderLine::At(line)),
        _ => Err("give a line from 1, or none"),
    }
}

fn delimiter(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        b"none" => Ok(b'\n'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, tab, space or none"),
    }
}

fn mark_name(mark: Mark) -> &'static str {
    match mark {
        Mark::Point => "point",
        Mark::Comma => "comma",
    }
}

/// Opens a file, or standard input for `-`.
pub(crate) fn open(path: &Path) -> Result<Input> {
    match path.to_str() {
        Some("-") => Ok(Input::new(std::io::stdin())),
        _ => Input::open(path).map_err(|cause| Error::in_file(path, cause)),
    }
}

/// Reads a file, and says what it held.
pub(crate) fn read<T>(
    common: &Common,
    path: &Path,
    reader: impl FnOnce(Input) -> gridstep_io::Result<(T, Summary)>,
) -> Result<(T, Summary)> {
    let (problem, summary) = reader(open(path)?).map_err(|cause| Error::in_file(path, cause))?;
    report(common, path, &summary);
    Ok((problem, summary))
}

pub(crate) fn report(common: &Common, path: &Path, summary: &Summary) {
    if !common.quiet {
        complain(&format_args!("read {}: {summary}", path.display()));
    }
}

/// Whether a file holds more than numbers of these roles, which a result in its place would lose.
pub(crate) fn holds_more(summary: &Summary, roles: &[&str]) -> bool {
    summary.titles + summary.comments + summary.extra_headers > 0
        || !summary.unused.is_empty()
        || summary
            .roles
            .iter()
            .any(|(role, _)| !roles.contains(&role.as_str()))
}
