//! `gridstep topk` and `gridstep sort`.

use crate::common::{Common, choice_parser};
use crate::error::Result;
use crate::input::{self, Reading, holds_more, reads};
use crate::output::{Cell, Contents, Kind, Outputs, Table, Wanted, render, write_shortened};
use crate::size::Size;
use gridstep::Extent;
use gridstep::sort::{self, Element, Ranked};
use gridstep::{Backend, topk};
use gridstep_io::rows::{self, Lens, Rows};
use gridstep_io::with_values;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const TOPK_EXAMPLE: &str = r"Example:
  printf 'month,rain\nMay,58\nJune,62.5\nJuly,40\n' | gridstep topk - -k 2";
const SORT_EXAMPLE: &str = r"Example:
  printf '3\n1\n2\n' | gridstep sort - --output -";
const ROLES: &[&str] = &["value", "name"];

#[derive(clap::Args)]
struct Files {
    /// A .npy array, a table with a column of values, or a row for each problem. - reads standard input
    file: PathBuf,
    /// Writes the indices, as --output writes the values
    #[arg(long, value_name = "FILE")]
    output_indices: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = TOPK_EXAMPLE, mut_args(reads(rows::FORMATS, ROLES)))]
pub(crate) struct TopkArguments {
    #[command(flatten)]
    files: Files,
    /// How many values of each row
    #[arg(short)]
    k: usize,
    /// Finds the smallest values, and not the largest
    #[arg(long)]
    smallest: bool,
    /// Forces a method, in place of the plan's choice
    #[arg(long, value_parser = choice_parser(topk::Method::ALL, topk::Method::name))]
    method: Option<topk::Method>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[command(after_help = SORT_EXAMPLE, mut_args(reads(rows::FORMATS, ROLES)))]
pub(crate) struct SortArguments {
    #[command(flatten)]
    files: Files,
    /// Puts the largest value first
    #[arg(long)]
    descending: bool,
    /// Forces a method, in place of the plan's choice
    #[arg(long, value_parser = choice_parser(sort::Method::ALL, sort::Method::name))]
    method: Option<sort::Method>,
    #[command(flatten)]
    reading: Reading,
}

enum Request {
    Top(usize, topk::Options),
    Sort(sort::Options),
}

#[derive(Serialize)]
struct Record<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    values: Vec<Cell<'a>>,
    indices: &'a [u32],
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<Vec<Cell<'a>>>,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run_topk(common: &Common, arguments: &TopkArguments) -> Result<()> {
    let options = topk::Options::default()
        .run(common.options())
        .smallest(arguments.smallest);
    let options = (arguments.method.into_iter()).fold(options, topk::Options::method);
    run(
        common,
        &arguments.files,
        &arguments.reading,
        &Request::Top(arguments.k, options),
    )
}

pub(crate) fn run_sort(common: &Common, arguments: &SortArguments) -> Result<()> {
    let options = sort::Options::default()
        .run(common.options())
        .descending(arguments.descending);
    let options = (arguments.method.into_iter()).fold(options, sort::Options::method);
    run(
        common,
        &arguments.files,
        &arguments.reading,
        &Request::Sort(options),
    )
}

fn run(common: &Common, files: &Files, reading: &Reading, request: &Request) -> Result<()> {
    let indices = Wanted(
        "--output-indices",
        files.output_indices.as_deref(),
        Kind::TABLES,
    );
    let outputs = Outputs::new(common, &[], Some(indices))?;
    outputs.spare(1, &[&files.file])?;
    let (input, summary) = input::read(common, &files.file, |input| {
        rows::read(input, &reading.options())
    })?;
    let loses_header = input.names.is_some()
        || (input.heading.is_some() && !matches!(outputs.kind(), Some(Kind::Csv | Kind::Tsv)));
    if matches!(request, Request::Top(..))
        || loses_header
        || holds_more(&summary, &["value", "values"])
    {
        outputs.spare(0, &[&files.file])?;
    }
    with_values!(&input.values, values => answer(common, request, &input, values, &outputs))
}

fn answer<T>(
    common: &Common,
    request: &Request,
    input: &Rows,
    values: &[T],
    outputs: &Outputs,
) -> Result<()>
where
    T: Element + npyz::AutoSerialize + for<'a> Into<Cell<'a>>,
{
    let rows = match &input.lens {
        &Lens::Uniform(len) => sort::Rows::uniform(Extent {
            count: input.batch.iter().product(),
            len,
        }),
        Lens::Ragged(lens) => sort::Rows::ragged(lens),
    };
    let backend = common.open_for(Size::of_keys(values.len()))?;
    let start = Instant::now();
    let ranked = match request {
        Request::Top(k, options) => topk::select_rows(&backend, &rows, values, *k, options)?,
        Request::Sort(options) => sort::sort_rows(&backend, &rows, values, options)?,
    };
    let seconds = start.elapsed().as_secs_f64() / rows.count() as f64;

    outputs.write(&[
        Contents::Table(table(
            &[input.heading.as_deref().unwrap_or("value")],
            &ranked.values,
            &ranked,
            input,
        )),
        Contents::Table(table(&["index"], &ranked.indices, &ranked, input)),
    ])?;
    let line = |(row, (values, indices)): (usize, (&[T], &[u32]))| {
        let record = Record {
            name: input.row_names.as_ref().map(|names| &names[row]),
            values: values.iter().map(|&value| value.into()).collect(),
            indices,
            names: input.names.as_ref().map(|names| {
                indices
                    .iter()
                    .map(|&index| Cell::Name(&names[index as usize]))
                    .collect()
            }),
            backend: backend.info().backend,
            sync: ranked.report.way.to_string(),
            seconds,
        };
        render(common, &record)
    };
    outputs.print(
        &ranked
            .by_row()
            .enumerate()
            .map(line)
            .collect::<Result<Vec<_>>>()?,
    )
}

/// The values or the indices, in the shape of the input.
fn table<'a, V, T>(
    heading: &'a [&'a str; 1],
    all: &'a [V],
    ranked: &'a Ranked<T>,
    input: &'a Rows,
) -> Table<'a>
where
    V: Copy + npyz::AutoSerialize + Into<Cell<'a>>,
{
    let shape = [&input.batch[..], &[ranked.rows.longest()]].concat();
    if input.batch.is_empty() {
        let name = input
            .names
            .as_ref()
            .map(|names| |row: usize| Cell::Name(&names[ranked.indices[row] as usize]));
        return Table::array(heading, all, &shape).with_labels("name", name);
    }
    let lens = Vec::from_iter(ranked.rows.lens());
    let starts = Vec::from_iter(
        lens.iter()
            .scan(0, |next, len| Some(std::mem::replace(next, *next + len))),
    );
    Table::matrix(
        heading[0],
        [lens.len(), ranked.rows.longest()],
        move |row, column| all[starts[row] + column].into(),
    )
    .with_lens(move |row| lens[row])
    .with_labels(
        "name",
        input
            .row_names
            .as_ref()
            .map(|names| |row: usize| Cell::Name(&names[row])),
    )
    .with_array(all, &shape)
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name {
            writeln!(formatter, "row {:?}", Cell::Name(name))?;
        }
        write_shortened(formatter, "values", &self.values)?;
        write_shortened(formatter, "\nindices", self.indices)?;
        self.names
            .iter()
            .try_for_each(|names| write_shortened(formatter, "\nnames", names))
    }
}
