//! `gridstep knapsack`.

mod formats;
#[cfg(test)]
mod tests;

use crate::arguments::Common;
use crate::error::{Error, Result};
use crate::output::{OutputFile, print, render};
use crate::table::Table;
use crate::{complain, input, progress};
use formats::Instance;
use gridstep::Backend;
use gridstep::knapsack::{self, Decimal, Options, Solution};
use serde::{Serialize, Serializer};
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

/// The most items that are printed as text.
const SHOWN_ITEMS: usize = 50;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Instances in Pisinger's, Jooken's or kplib's format, or a table with the columns weight and
    /// profit; - reads standard input
    file: PathBuf,
    /// The capacity: needed for a table, and overrides that of an instance
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    capacity: Option<Decimal>,
    /// Leaves every item for the device to decide
    #[arg(long)]
    no_presolve: bool,
    /// The most memory for decisions, above which they are recomputed [default: a quarter of the
    /// device's]
    #[arg(long, value_name = "MIB")]
    table_budget: Option<u64>,
}

#[derive(Serialize)]
struct Record<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(serialize_with = "exactly")]
    value: Decimal,
    #[serde(serialize_with = "exactly")]
    weight: Decimal,
    items: &'a [usize],
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let file = OutputFile::of(common)?;
    let text = input::read_text(&arguments.file, input::MAX_TEXT_BYTES)?;
    let instances = Table::new(&text)
        .and_then(|table| formats::read(&table, arguments.capacity))
        .map_err(|cause| cause.in_file(&arguments.file))?;
    drop(text);

    let backend = common.open()?;
    let mut options = Options::default()
        .run(common.options())
        .presolve(!arguments.no_presolve);
    if let Some(mebibytes) = arguments.table_budget {
        options = options.table_budget(mebibytes.saturating_mul(1 << 20));
    }
    let problems: Vec<_> = instances
        .iter()
        .map(|instance| instance.scaled.problem().clone())
        .collect();
    let start = Instant::now();
    let outcomes = progress::with_bar(|watch| {
        knapsack::solve_many(&backend, &problems, &options, Some(watch))
    })?;
    let seconds = start.elapsed().as_secs_f64() / problems.len() as f64;

    let (mut lines, mut solutions) = (Vec::new(), Vec::new());
    for (Instance { name, scaled }, outcome) in instances.iter().zip(outcomes) {
        let solution = match outcome {
            Ok(solution) => solution,
            Err(error) if instances.len() == 1 => return Err(error.into()),
            Err(error) => {
                complain(&format!(
                    "{}: {error}",
                    name.as_deref().unwrap_or_default().escape_debug()
                ));
                continue;
            }
        };
        let record = Record {
            name: name.as_deref(),
            value: scaled.value(&solution),
            weight: scaled.weight(&solution),
            items: &solution.items,
            backend: backend.info().backend,
            sync: solution.report.way.to_string(),
            seconds,
        };
        lines.push(render(common, &record)?);
        solutions.push(solution);
    }

    let (failed, total) = (instances.len() - solutions.len(), instances.len());
    if let Some(file) = file.filter(|_| failed == 0) {
        write_items(&file, &solutions)?;
    }
    print(&lines)?;
    Error::if_any(failed, total, "problems were not solved")
}

/// The chosen items, or for several problems, rows of a problem and an item.
fn write_items(file: &OutputFile, solutions: &[Solution]) -> Result<()> {
    let columns = solutions.len().min(2);
    let mut values = Vec::new();
    for (problem, solution) in (0i64..).zip(solutions) {
        for &item in &solution.items {
            values.extend_from_slice(&[problem, item as i64][2 - columns..]);
        }
    }
    file.write_array(&values, &[values.len() / columns, columns][..columns])
}

/// As a JSON number with all its digits, which a float would round.
fn exactly<S: Serializer>(number: &Decimal, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    let raw = serde_json::value::RawValue::from_string(number.to_string());
    raw.map_err(serde::ser::Error::custom)?
        .serialize(serializer)
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name {
            write!(formatter, "{}: ", name.escape_debug())?;
        }
        write!(
            formatter,
            "value {}, weight {}, items",
            self.value, self.weight
        )?;
        for item in self.items.iter().take(SHOWN_ITEMS) {
            write!(formatter, " {item}")?;
        }
        match self.items.len() {
            0 => write!(formatter, " none"),
            1..=SHOWN_ITEMS => Ok(()),
            count => write!(
                formatter,
                " and {} more (--json and --output give all)",
                count - SHOWN_ITEMS
            ),
        }
    }
}
