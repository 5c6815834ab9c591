//! `gridstep knapsack`.

use crate::common::Common;
use crate::error::{Error, Result, complain};
use crate::input::{self, Reading, reads};
use crate::output::{Cell, Contents, Outputs, Table, render, write_shortened};
use crate::progress;
use crate::size::Size;
use gridstep::Backend;
use gridstep::knapsack::{self, Decimal, Options, Scaled, Solution};
use gridstep_io::knapsack::{Capacity, FORMATS, Instance};
use serde::{Serialize, Serializer};
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'item,weight,value\nrope,2,5\nlamp,3,6\ntent,4,8\n' | gridstep knapsack - --capacity 6";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, &["weight", "profit", "quantity", "capacity", "name"])))]
pub(crate) struct Arguments {
    /// Instances in Pisinger's, Jooken's or kplib's format, or a table with the columns weight and
    /// profit; - reads standard input
    file: PathBuf,
    /// The capacity: needed for a table, and overrides that of an instance
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    capacity: Option<Capacity>,
    /// Leaves every item for the device to decide
    #[arg(long)]
    no_presolve: bool,
    /// The most memory for decisions, above which they are recomputed [default: a quarter of the
    /// device's]
    #[arg(long, value_name = "MIB")]
    table_budget: Option<u64>,
    #[command(flatten)]
    reading: Reading,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<Vec<Cell<'a>>>,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let outputs = Outputs::new(common, &[&arguments.file], None)?;
    let read = |input| {
        gridstep_io::knapsack::read(
            input,
            arguments.capacity.as_ref(),
            &arguments.reading.options(),
        )
    };
    let (instances, _) = input::read(common, &arguments.file, read)?;
    let all = instances
        .iter()
        .map(Copies::of)
        .collect::<std::result::Result<Vec<_>, _>>();
    let all = all.map_err(|cause| Error::in_file(&arguments.file, cause))?;

    let mut options = Options::default()
        .run(common.options())
        .presolve(!arguments.no_presolve);
    if let Some(mebibytes) = arguments.table_budget {
        options = options.table_budget(mebibytes.saturating_mul(1 << 20));
    }
    let problems = Vec::from_iter(all.iter().map(|own| own.scaled.problem().clone()));
    let backend = common.open_for(Size::of_knapsacks(&problems))?;
    let start = Instant::now();
    let outcomes = progress::with_bar(|watch| {
        knapsack::solve_many(&backend, &problems, &options, Some(watch))
    })?;
    let seconds = start.elapsed().as_secs_f64() / problems.len() as f64;

    let (mut lines, mut choices) = (Vec::new(), Vec::new());
    for ((Instance { name, names, .. }, copies), outcome) in
        instances.iter().zip(&all).zip(outcomes)
    {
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
        let items = copies.chosen(&solution);
        let record = Record {
            name: name.as_deref(),
            value: copies.scaled.value(&solution),
            weight: copies.scaled.weight(&solution),
            items: &items,
            names: names
                .as_ref()
                .map(|names| items.iter().map(|&item| Cell::Name(&names[item])).collect()),
            backend: backend.info().backend,
            sync: solution.report.way.to_string(),
            seconds,
        };
        lines.push(render(common, &record)?);
        choices.push(items);
    }

    let (failed, total) = (instances.len() - choices.len(), instances.len());
    if failed == 0 {
        write_items(&outputs, &instances, &choices)?;
    }
    outputs.print(&lines)?;
    Error::if_any(failed, total, "problems were not solved")
}

/// An instance with an item for each copy.
struct Copies {
    scaled: Scaled,
    /// The row of each in the file.
    rows: Vec<usize>,
}

impl Copies {
    fn of(instance: &Instance) -> std::result::Result<Self, gridstep::Error> {
        let copies = |row: usize| {
            std::iter::repeat_n(row, instance.quantities.as_ref().map_or(1, |own| own[row]))
        };
        let rows = Vec::from_iter((0..instance.weights.len()).flat_map(copies));
        let exactly = |number: gridstep_io::Decimal| number.to_string().parse::<Decimal>();
        let each = |numbers: &[gridstep_io::Decimal]| {
            rows.iter()
                .map(|&row| exactly(numbers[row]))
                .collect::<std::result::Result<Vec<_>, _>>()
        };
        let scaled = Scaled::new(
            &each(&instance.weights)?,
            &each(&instance.profits)?,
            exactly(instance.capacity)?,
        )?;
        Ok(Self { scaled, rows })
    }

    fn chosen(&self, solution: &Solution) -> Vec<usize> {
        solution.items.iter().map(|&item| self.rows[item]).collect()
    }
}

/// The chosen items, or for several problems, rows of a problem and an item.
fn write_items(outputs: &Outputs, instances: &[Instance], choices: &[Vec<usize>]) -> Result<()> {
    let pairs = choices
        .iter()
        .enumerate()
        .flat_map(|(problem, items)| items.iter().map(move |&item| [problem, item]));
    let (pairs, columns) = (Vec::from_iter(pairs), choices.len().min(2));
    let values = Vec::from_iter(
        pairs
            .iter()
            .flat_map(|pair| &pair[2 - columns..])
            .map(|&place| place as i64),
    );
    let names = instances.first().and_then(|only| only.names.as_ref());
    let table = Table::new(
        &["problem", "item"][2 - columns..],
        pairs.len(),
        |row, column| values[row * columns + column].into(),
    )
    .with_labels(
        "name",
        names.map(|names| |row: usize| Cell::Name(&names[pairs[row][1]])),
    )
    .with_array(&values, &[pairs.len(), columns][..columns]);
    outputs.write(&[Contents::Table(table)])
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
        write!(formatter, "value {}, weight {}, ", self.value, self.weight)?;
        if self.items.is_empty() {
            return write!(formatter, "items none");
        }
        write_shortened(formatter, "items", self.items)?;
        self.names
            .iter()
            .try_for_each(|names| write_shortened(formatter, "\nnames", names))
    }
}
