//! `gridstep balance`.

use crate::common::Common;
use crate::error::{Error, Result};
use crate::input::{self, Reading, reads};
use crate::output::{Cell, Contents, Float, Outputs, Table, render, write_shortened};
use crate::size::Size;
use gridstep::{Backend, balance};
use gridstep_io::costs::{self, Costs};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'name,cost\nnorth,4\neast,1\nsouth,3\n' | gridstep balance - --parts 2";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(costs::FORMATS, &["cost", "name"])))]
pub(crate) struct Arguments {
    /// One cost a line, a table, or a .npy array of one axis. - reads standard input
    file: PathBuf,
    /// How many contiguous parts
    #[arg(long, value_name = "P", required_unless_present = "speeds", value_parser = clap::value_parser!(u32).range(1..=balance::MAX_PARTS as i64))]
    parts: Option<u32>,
    /// The speed of each part, if they differ
    #[arg(long, value_name = "S,S,...", value_delimiter = ',')]
    speeds: Option<Vec<f64>>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Record<'a> {
    bounds: &'a [usize],
    /// Of the first cost in each part.
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<Vec<Cell<'a>>>,
    max_load: Float<f64>,
    loads: Vec<Float<f64>>,
    imbalance: Float<f64>,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let speeds = match (arguments.parts, arguments.speeds.clone()) {
        (Some(parts), Some(speeds)) if speeds.len() != parts as usize => {
            return Err(Error::Usage(format!(
                "there are {} speeds for {parts} parts",
                speeds.len()
            )));
        }
        (parts, speeds) => speeds.unwrap_or_else(|| vec![1.0; parts.unwrap_or(1) as usize]),
    };
    let outputs = Outputs::new(common, &[&arguments.file], None)?;
    let (Costs { costs, names, .. }, _) = input::read(common, &arguments.file, |input| {
        costs::read(input, &arguments.reading.options())
    })?;
    let backend = common.open_for(Size::of_keys(costs.len() + speeds.len()))?;
    let start = Instant::now();
    let split = balance::split_with(
        &backend,
        &costs,
        &speeds,
        &balance::Options::default().run(common.options()),
    )?;
    let seconds = start.elapsed().as_secs_f64();
    let bounds = Vec::from_iter(split.bounds.iter().map(|&bound| bound as i64));
    let first_name = names.as_ref().map(|names| {
        |part: usize| match split.bounds[part..] {
            [start, end, ..] if start < end => Cell::Name(&names[start]),
            _ => Cell::Name(""),
        }
    });
    let table = Table::array(&["bound"], &bounds, &[bounds.len()]).with_labels("name", first_name);
    outputs.write(&[Contents::Table(table)])?;
    let record = Record {
        bounds: &split.bounds,
        names: first_name.map(|name| (0..speeds.len()).map(name).collect()),
        max_load: Float(split.max_load),
        loads: split.loads.iter().copied().map(Float).collect(),
        imbalance: Float(split.imbalance),
        backend: backend.info().backend,
        sync: split.report.way.to_string(),
        seconds,
    };
    outputs.print(&[render(common, &record)?])
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "max load {:?}\nimbalance {:?}\n",
            self.max_load, self.imbalance
        )?;
        write_shortened(formatter, "bounds", self.bounds)?;
        self.names
            .iter()
            .try_for_each(|names| write_shortened(formatter, "\nparts start at", names))
    }
}
