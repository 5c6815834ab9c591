//! `gridstep topk` and `gridstep sort`.

mod formats;

use crate::arguments::{Common, method_parser};
use crate::array::{Values, with_values};
use crate::error::{Error, Result};
use crate::input;
use crate::output::{Float, OutputFile, print, render, write_shortened};
use formats::Input;
use gridstep::sort::{self, Element, Rows};
use gridstep::{Backend, f16, topk};
use serde::Serialize;
use std::fmt::{self, Debug};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
struct Files {
    /// A .npy array, or text with one column or a row for each problem. - reads standard input
    file: PathBuf,
    /// Writes the indices, as --output writes the values
    #[arg(long, value_name = "FILE")]
    output_indices: Option<PathBuf>,
}

#[derive(clap::Args)]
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
    #[arg(long, value_parser = method_parser(topk::Method::ALL, topk::Method::name))]
    method: Option<topk::Method>,
}

#[derive(clap::Args)]
pub(crate) struct SortArguments {
    #[command(flatten)]
    files: Files,
    /// Puts the largest value first
    #[arg(long)]
    descending: bool,
    /// Forces a method, in place of the plan's choice
    #[arg(long, value_parser = method_parser(sort::Method::ALL, sort::Method::name))]
    method: Option<sort::Method>,
}

enum Request {
    Top(usize, topk::Options),
    Sort(sort::Options),
}

#[derive(Serialize)]
struct Record<'a, T> {
    values: Vec<T>,
    indices: &'a [u32],
    backend: &'static str,
    sync: String,
    seconds: f64,
}

trait Number: Element + Debug + npyz::AutoSerialize {
    fn printed(self) -> impl Serialize + Debug;
}

macro_rules! numbers {
    ($($($number:ty),+ => $printed:expr;)*) => {$($(
        impl Number for $number {
            fn printed(self) -> impl Serialize + Debug {
                $printed(self)
            }
        }
    )+)*};
}
numbers! {
    f16 => |value: f16| Float(value.to_f32());
    f32, f64 => Float;
    i32, u32, i64, u64 => std::convert::identity;
}

pub(crate) fn run_topk(common: &Common, arguments: &TopkArguments) -> Result<()> {
    let options = topk::Options::default()
        .run(common.options())
        .smallest(arguments.smallest);
    let options = (arguments.method.into_iter()).fold(options, topk::Options::method);
    run(
        common,
        &arguments.files,
        &Request::Top(arguments.k, options),
    )
}

pub(crate) fn run_sort(common: &Common, arguments: &SortArguments) -> Result<()> {
    let options = sort::Options::default()
        .run(common.options())
        .descending(arguments.descending);
    let options = (arguments.method.into_iter()).fold(options, sort::Options::method);
    run(common, &arguments.files, &Request::Sort(options))
}

fn run(common: &Common, files: &Files, request: &Request) -> Result<()> {
    let outputs =
        OutputFile::with_second(common, "--output-indices", files.output_indices.as_deref())?;
    let input =
        formats::read(input::read(&files.file)?).map_err(|cause| cause.in_file(&files.file))?;
    with_values!(&input.values, values => answer(common, request, &input, values, &outputs))
}

fn answer<T: Number>(
    common: &Common,
    request: &Request,
    input: &Input,
    values: &[T],
    [values_file, indices_file]: &[Option<OutputFile>; 2],
) -> Result<()> {
    let backend = common.open()?;
    let start = Instant::now();
    let ranked = match request {
        Request::Top(k, options) => topk::select_rows(&backend, &input.rows, values, *k, options)?,
        Request::Sort(options) => sort::sort_rows(&backend, &input.rows, values, options)?,
    };
    let seconds = start.elapsed().as_secs_f64() / input.rows.count() as f64;

    if let Some(file) = values_file {
        let lines = ranked.by_row().map(|(values, _)| values);
        write(file, &ranked.values, lines, &ranked.rows, &input.batch)?;
    }
    if let Some(file) = indices_file {
        let lines = ranked.by_row().map(|(_, indices)| indices);
        write(file, &ranked.indices, lines, &ranked.rows, &input.batch)?;
    }
    let line = |(values, indices): (&[T], _)| {
        let record = Record {
            values: values.iter().map(|value| value.printed()).collect(),
            indices,
            backend: backend.info().backend,
            sync: ranked.report.way.to_string(),
            seconds,
        };
        render(common, &record)
    };
    print(&ranked.by_row().map(line).collect::<Result<Vec<_>>>()?)
}

/// Writes a result in the shape of its input, whose axes before the last are `batch`.
fn write<'a, T: npyz::AutoSerialize + Copy + Debug + 'a>(
    file: &OutputFile,
    values: &[T],
    lines: impl Iterator<Item = &'a [T]>,
    rows: &Rows,
    batch: &[usize],
) -> Result<()> {
    let is_even = rows.lens().all(|len| len == rows.longest());
    match (file.is_npy() || batch.is_empty(), is_even) {
        (true, true) => file.write_array(values, &[batch, &[rows.longest()]].concat()),
        (true, false) => Err(Error::Usage(
            "the rows differ in length, and can be written only as text".into(),
        )),
        (false, _) => file.write_rows(lines),
    }
}

impl<T: Debug> fmt::Display for Record<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "values")?;
        write_shortened(formatter, &self.values)?;
        write!(formatter, "\nindices")?;
        write_shortened(formatter, self.indices)
    }
}
