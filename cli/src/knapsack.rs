//! `gridstep knapsack`.

use crate::common::{Common, choice_parser};
use crate::error::{Error, Result, complain};
use crate::input::{self, Reading, reads};
use crate::output::{Cell, Contents, Outputs, Table, render, write_shortened};
use crate::progress;
use crate::size::Size;
use gridstep::Backend;
use gridstep::knapsack::{self, Decimal, Method, Options, Scaled, Solution, Status, UNLIMITED};
use gridstep_io::knapsack::{Capacity, FORMATS, Instance};
use serde::{Serialize, Serializer};
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const EXAMPLE: &str = r"Example:
  printf 'item,weight,value\nrope,2,5\nlamp,3,6\ntent,4,8\n' | gridstep knapsack - --capacity 6";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, &["weight", "profit", "quantity", "capacity", "name"])))]
pub(crate) struct Arguments {
    /// Instances in Pisinger's, Jooken's or kplib's format, or a table with the columns weight and
    /// profit and perhaps quantity, or a list of sizes whose sum is to come closest to the capacity; - reads standard input
    file: PathBuf,
    /// The capacity: needed for a table, and overrides that of an instance
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    capacity: Option<Capacity>,
    /// Lets every item be taken any number of times
    #[arg(long)]
    unlimited: bool,
    /// Gives the best solution found, with its bound, after so long or when memory runs out
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    time_limit: Option<Duration>,
    /// Takes only this method, in place of the plan's choices
    #[arg(long, value_parser = choice_parser(Method::ALL, Method::name))]
    method: Option<Method>,
    /// Says on standard error what the presolve and each method did
    #[arg(long)]
    explain: bool,
    /// Leaves every item for the device to decide
    #[arg(long)]
    no_presolve: bool,
    /// The most device memory in all [default: the device's]
    #[arg(long, value_name = "MIB")]
    memory_budget: Option<u64>,
    /// The most memory for decisions, above which they are recomputed [default: a quarter of the
    /// memory]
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
    counts: &'a [u64],
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<Vec<Cell<'a>>>,
    #[serde(serialize_with = "as_text")]
    status: Status,
    #[serde(serialize_with = "exactly")]
    bound: Decimal,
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
    if arguments.unlimited && instances.iter().any(|own| own.quantities.is_some()) {
        let cause = "it has quantities, which --unlimited contradicts; write \"unlimited\" in their column, or give --columns skip=NAME";
        return Err(Error::in_file(&arguments.file, cause));
    }
    let all = (instances.iter().map(|own| scaled(own, arguments.unlimited)))
        .collect::<gridstep::Result<Vec<_>>>();
    let all = all.map_err(|cause| Error::in_file(&arguments.file, cause))?;

    let options = arguments.options(common);
    let problems = Vec::from_iter(all.iter().map(|own| own.problem().clone()));
    let backend = common.open_for(Size::of_knapsacks(&problems))?;
    let start = Instant::now();
    let outcomes = progress::with_bar(|watch| {
        knapsack::solve_many(&backend, &problems, &options, Some(watch))
    })?;
    let seconds = start.elapsed().as_secs_f64() / problems.len() as f64;

    let (mut lines, mut solutions) = (Vec::new(), Vec::new());
    for ((Instance { name, names, .. }, scaled), outcome) in
        instances.iter().zip(&all).zip(outcomes)
    {
        let prefix =
            String::from_iter(name.iter().map(|name| format!("{}: ", name.escape_debug())));
        let solution = match outcome {
            Ok(solution) => solution,
            Err(error) if instances.len() == 1 => return Err(error.into()),
            Err(error) => {
                complain(&format!("{prefix}{error}"));
                continue;
            }
        };
        if arguments.explain {
            (solution.explanation.to_string().lines())
                .for_each(|line| complain(&format!("{prefix}{line}")));
        }
        let items = &solution.items;
        let record = Record {
            name: name.as_deref(),
            value: scaled.value(&solution),
            weight: scaled.weight(&solution),
            items,
            counts: &solution.counts,
            names: names
                .as_ref()
                .map(|names| items.iter().map(|&item| Cell::Name(&names[item])).collect()),
            status: solution.status,
            bound: scaled.bound(&solution),
            backend: backend.info().backend,
            sync: solution.report.way.to_string(),
            seconds,
        };
        lines.push(render(common, &record)?);
        solutions.push(solution);
    }

    let (failed, total) = (instances.len() - solutions.len(), instances.len());
    if failed == 0 {
        let has_counts = problems.iter().any(|own| own.quantities().is_some());
        write_items(&outputs, &instances, &solutions, has_counts)?;
    }
    outputs.print(&lines)?;
    Error::if_any(failed, total, "problems were not solved")
}

impl Arguments {
    fn options(&self, common: &Common) -> Options {
        let bytes = |mebibytes: u64| mebibytes.saturating_mul(1 << 20);
        let mut options = Options::default()
            .run(common.options())
            .presolve(!self.no_presolve);
        options = self.method.into_iter().fold(options, Options::method);
        options = self
            .time_limit
            .into_iter()
            .fold(options, Options::time_limit);
        options = self
            .memory_budget
            .map(bytes)
            .into_iter()
            .fold(options, Options::memory_budget);
        self.table_budget
            .map(bytes)
            .into_iter()
            .fold(options, Options::table_budget)
    }
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0);
    let seconds = seconds.ok_or("give a number of seconds from 0")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn scaled(instance: &Instance, is_unlimited: bool) -> gridstep::Result<Scaled> {
    let exactly = |number: &gridstep_io::Decimal| number.to_string().parse::<Decimal>();
    let each = |numbers: &[gridstep_io::Decimal]| {
        numbers
            .iter()
            .map(exactly)
            .collect::<gridstep::Result<Vec<_>>>()
    };
    let scaled = Scaled::new(
        &each(&instance.weights)?,
        &each(&instance.profits)?,
        exactly(&instance.capacity)?,
    )?;
    match &instance.quantities {
        Some(quantities) => scaled.with_quantities(&quantities[..]),
        None if is_unlimited => scaled.with_quantities(vec![UNLIMITED; instance.weights.len()]),
        None => Ok(scaled),
    }
}

/// A row for each chosen item: its problem if there are several, the item, and its count if there are quantities.
fn write_items(
    outputs: &Outputs,
    instances: &[Instance],
    solutions: &[Solution<u128>],
    has_counts: bool,
) -> Result<()> {
    let rows = Vec::from_iter(solutions.iter().zip(0..).flat_map(|(own, problem)| {
        (own.items.iter().zip(&own.counts))
            .map(move |(&item, &count)| [problem, item as u64, count])
    }));
    let shown = usize::from(solutions.len() < 2)..2 + usize::from(has_counts);
    let (columns, cells) = (shown.len(), rows.iter().flat_map(|row| &row[shown.clone()]));
    let values = Vec::from_iter(cells.copied());
    let places = Vec::from_iter(values.iter().map_while(|&value| i64::try_from(value).ok()));
    let names = instances.first().and_then(|only| only.names.as_ref());
    let table = Table::new(
        &["problem", "item", "count"][shown],
        rows.len(),
        |row, column| values[row * columns + column].into(),
    )
    .with_labels(
        "name",
        names.map(|names| |row: usize| Cell::Name(&names[rows[row][1] as usize])),
    );
    let shape = &[rows.len(), columns][..columns.min(2)];
    let table = match places.len() == values.len() {
        true => table.with_array(&places, shape),
        false => table.with_array(&values, shape),
    };
    outputs.write(&[Contents::Table(table)])
}

fn as_text<S: Serializer>(status: &Status, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_str(status)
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
        match self.items {
            [] => write!(formatter, "items none"),
            items => write_shortened(formatter, "items", items),
        }?;
        if self.counts.iter().any(|&count| count > 1) {
            write_shortened(formatter, "\ncounts", self.counts)?;
        }
        if let Some(names) = self.names.as_ref().filter(|names| !names.is_empty()) {
            write_shortened(formatter, "\nnames", names)?;
        }
        match self.status {
            Status::Optimal => Ok(()),
            status => write!(
                formatter,
                "\n{status}: the optimum is at most {}",
                self.bound
            ),
        }
    }
}
