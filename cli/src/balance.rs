//! `gridstep balance`.

use crate::arguments::Common;
use crate::error::{BadInput, Error, Result};
use crate::input::{self, Contents};
use crate::output::{Float, OutputFile, print, render, write_shortened};
use crate::table::numbers::{self, Numbers};
use crate::table::{Row, Table};
use gridstep::{Backend, balance};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const COST_NAMES: &[&str] = &["cost", "load", "weight", "value"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// One cost a line, or a .npy array of one axis. - reads standard input
    file: PathBuf,
    /// How many contiguous parts
    #[arg(long, value_name = "P", required_unless_present = "speeds", value_parser = clap::value_parser!(u32).range(1..=balance::MAX_PARTS as i64))]
    parts: Option<u32>,
    /// The speed of each part, if they differ
    #[arg(long, value_name = "S,S,...", value_delimiter = ',')]
    speeds: Option<Vec<f64>>,
}

#[derive(Serialize)]
struct Record<'a> {
    bounds: &'a [usize],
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
    let file = OutputFile::of(common)?;
    let costs =
        costs_of(input::read(&arguments.file)?).map_err(|cause| cause.in_file(&arguments.file))?;
    let backend = common.open()?;
    let start = Instant::now();
    let split = balance::split_with(
        &backend,
        &costs,
        &speeds,
        &balance::Options::default().run(common.options()),
    )?;
    let seconds = start.elapsed().as_secs_f64();
    if let Some(file) = file {
        file.write_array(
            &split
                .bounds
                .iter()
                .map(|&bound| bound as i64)
                .collect::<Vec<_>>(),
            &[split.bounds.len()],
        )?;
    }
    let record = Record {
        bounds: &split.bounds,
        max_load: Float(split.max_load),
        loads: split.loads.iter().copied().map(Float).collect(),
        imbalance: Float(split.imbalance),
        backend: backend.info().backend,
        sync: split.report.way.to_string(),
        seconds,
    };
    print(&[render(common, &record)?])
}

fn costs_of(contents: Contents) -> std::result::Result<Vec<f64>, BadInput> {
    match contents {
        Contents::Array(array) if array.shape.len() == 1 => Ok((0..array.values.len())
            .map(|at| array.values.get(at))
            .collect()),
        Contents::Array(array) => Err(BadInput::of_file(format!(
            "the shape is {:?}, and must have one axis",
            array.shape
        ))),
        Contents::Text(text) => match numbers::read_with(&text, COST_NAMES, cost)? {
            Numbers { values, lens, .. } if lens.len() == 1 || lens.len() == values.len() => {
                Ok(values)
            }
            Numbers {
                uneven_line: Some(line),
                ..
            } => Err(BadInput::at(
                line,
                "this row is unlike those above; give one cost a line",
            )),
            _ => Err(BadInput::of_file(
                "there are several columns; give one cost a line, or name a column cost",
            )),
        },
    }
}

fn cost(table: &Table, row: &Row, column: usize) -> std::result::Result<f64, BadInput> {
    match table.real(row, column, "cost")? {
        cost if (0.0..f64::INFINITY).contains(&cost) => Ok(cost),
        cost => Err(BadInput::at(
            row.line,
            format!("the cost {cost} is negative or not finite"),
        )),
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "max load {:?}\nimbalance {:?}\nbounds",
            self.max_load, self.imbalance
        )?;
        write_shortened(formatter, self.bounds)
    }
}
