//! `gridstep schedule`.

mod chart;
mod formats;

use crate::arguments::{Common, method_parser};
use crate::error::{BadInput, Error, Result};
use crate::input::{self, Contents, MAX_TEXT_BYTES, read_text};
use crate::output::{OutputFile, print, render, write_shortened};
use formats::Times;
use gridstep::schedule::{self, Heuristic, Objective, Options, Plan, Table};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

/// The deadlines between the two ends of a curve.
const CURVE_DEADLINES: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run times, with a row for each task and a column for each machine. - reads standard input
    file: PathBuf,
    /// How many machines there are, for a file of one number a line
    #[arg(long, value_name = "M")]
    machines: Option<usize>,
    #[arg(long, default_value = "search", value_parser = method_parser(Heuristic::ALL, Heuristic::name))]
    heuristic: Heuristic,
    /// Each machine's idle and busy watts, and perhaps several speeds
    #[arg(long, value_name = "FILE")]
    power: Option<PathBuf>,
    /// What to have least of [default: energy with --power and --deadline, else makespan]
    #[arg(long, value_parser = method_parser(&[Objective::Makespan, Objective::Energy], objective_name))]
    objective: Option<Objective>,
    /// The most that the makespan may be
    #[arg(long, value_name = "T")]
    deadline: Option<f64>,
    /// The most that all machines may draw together
    #[arg(long, value_name = "WATTS", requires = "power")]
    power_cap: Option<f64>,
    /// Gives the plans from the fastest to the thriftiest
    #[arg(long, requires = "power", conflicts_with = "objective")]
    curve: bool,
    /// Draws them, as SVG
    #[arg(long, value_name = "FILE", requires = "curve")]
    chart: Option<PathBuf>,
    /// Of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn objective_name(objective: Objective) -> &'static str {
    if objective == Objective::Energy {
        "energy"
    } else {
        "makespan"
    }
}

#[derive(Serialize)]
struct Record<'a> {
    makespan: f64,
    assignment: &'a [usize],
    energy: Option<f64>,
    peak_power: Option<f64>,
    states: &'a [usize],
    modelled: bool,
    /// Planning needs no device.
    backend: &'static str,
    sync: &'static str,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let [file, chart] = OutputFile::with_second(common, "--chart", arguments.chart.as_deref())?;
    let (table, options) = (arguments.table()?, arguments.options());
    let start = Instant::now();
    let plans = match arguments.curve {
        true => schedule::trade_off(&table, CURVE_DEADLINES, &options),
        false => schedule::plan(&table, &options).map(|plan| vec![plan]),
    };
    let plans = plans.map_err(|error| match error {
        schedule::Error::NoPower => Error::Usage("planning for energy needs --power".into()),
        error => error.into(),
    })?;
    let seconds = start.elapsed().as_secs_f64() / plans.len() as f64;

    if let Some(file) = file {
        let machines: Vec<_> = plans
            .iter()
            .flat_map(|plan| &plan.assignment)
            .map(|&machine| machine as i64)
            .collect();
        file.write_array(
            &machines,
            &[plans.len(), table.tasks()][usize::from(!arguments.curve)..],
        )?;
    }
    if let Some(file) = chart {
        let svg = || chart::draw(&plans).map_err(|cause| std::io::Error::other(cause.to_string()));
        file.replace(|sink| sink.write_all(svg()?.as_bytes()))?;
    }
    let line = |plan: &Plan| {
        let Plan {
            makespan,
            energy,
            peak_power,
            is_modelled: modelled,
            ..
        } = *plan;
        let (assignment, states) = (&plan.assignment, &plan.states);
        render(
            common,
            &Record {
                makespan,
                assignment,
                energy,
                peak_power,
                states,
                modelled,
                backend: "host",
                sync: "none",
                seconds,
            },
        )
    };
    print(&plans.iter().map(line).collect::<Result<Vec<_>>>()?)
}

impl Arguments {
    fn table(&self) -> Result<Table> {
        let in_file = |cause: BadInput| cause.in_file(&self.file);
        let Times {
            machines,
            mut cells,
            are_operations,
        } = match input::read(&self.file)? {
            Contents::Text(text) => formats::times(&text, self.machines).map_err(in_file)?,
            Contents::Array(array) => match array.shape[..] {
                [_, machines] if self.machines.is_none_or(|given| given == machines) => Times {
                    machines,
                    cells: (0..array.values.len())
                        .map(|at| array.values.get(at))
                        .collect(),
                    are_operations: false,
                },
                _ => {
                    return Err(in_file(BadInput::of_file(format!(
                        "the shape is {:?}, and must be (tasks, machines)",
                        array.shape
                    ))));
                }
            },
        };
        let read = |path: &PathBuf| {
            formats::power(&read_text(path, MAX_TEXT_BYTES)?).map_err(|cause| cause.in_file(path))
        };
        let (power, rates) = self.power.as_ref().map(read).transpose()?.unzip();
        // Without rates, all machines do an operation in a unit of time.
        if let Some(rates) = rates.flatten().filter(|_| are_operations) {
            cells
                .iter_mut()
                .zip(rates.iter().cycle())
                .for_each(|(cell, rate)| *cell /= rate);
        }
        let table =
            Table::new(machines, cells).map_err(|cause| in_file(BadInput::of_file(cause)))?;
        Ok(power.into_iter().try_fold(table, Table::with_power)?)
    }

    fn options(&self) -> Options {
        let saves = self.power.is_some() && self.deadline.is_some();
        let objective = self.objective.unwrap_or(if saves {
            Objective::Energy
        } else {
            Objective::Makespan
        });
        let options = Options::default()
            .heuristic(self.heuristic)
            .objective(objective)
            .seed(self.seed);
        let options = self.deadline.into_iter().fold(options, Options::deadline);
        self.power_cap.into_iter().fold(options, Options::power_cap)
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "makespan {:?}", self.makespan)?;
        if let (Some(energy), Some(peak)) = (self.energy, self.peak_power) {
            writeln!(formatter, "energy {energy:?}, at a peak of {peak:?} W")?;
        }
        if self.modelled {
            writeln!(formatter, "modelled, with the states {:?}", self.states)?;
        }
        write!(formatter, "assignment")?;
        write_shortened(formatter, self.assignment)
    }
}
