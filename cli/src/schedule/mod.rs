//! `gridstep schedule`.

mod chart;

use crate::common::{Common, choice_parser};
use crate::error::{Error, Result};
use crate::input::{self, Reading, reads};
use crate::output::{self, Cell, Contents, Kind, Outputs, Wanted, render, write_shortened};
use gridstep::schedule::{self, Heuristic, Objective, Options, Plan, Power, State, Table};
use gridstep_io::schedule::{FORMATS, Machine, POWER_ROLES, Times, read_power, read_times};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'task,cpu,gpu\nparse,5,9\ntrain,70,6\nreport,3,4\n' | gridstep schedule -";
const ROLES: &[&str] = &["task", "name", "idle", "busy", "machine", "speed", "rate"];
/// The deadlines between the two ends of a curve.
const CURVE_DEADLINES: usize = 10;

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, ROLES)))]
pub(crate) struct Arguments {
    /// Run times, with a row for each task and a column for each machine. - reads standard input
    file: PathBuf,
    /// How many machines there are, for a file of one number a line
    #[arg(long, value_name = "M")]
    machines: Option<usize>,
    #[arg(long, default_value = "search", value_parser = choice_parser(Heuristic::ALL, Heuristic::name))]
    heuristic: Heuristic,
    /// Each machine's idle and busy watts, and perhaps several speeds
    #[arg(long, value_name = "FILE")]
    power: Option<PathBuf>,
    /// What to have least of [default: energy with --power and --deadline, else makespan]
    #[arg(long, value_parser = choice_parser(&[Objective::Makespan, Objective::Energy], objective_name))]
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
    #[command(flatten)]
    reading: Reading,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<&'a Names<'a>>,
    energy: Option<f64>,
    peak_power: Option<f64>,
    states: &'a [usize],
    modelled: bool,
    /// Planning needs no device.
    backend: &'static str,
    sync: &'static str,
    seconds: f64,
}

#[derive(Serialize)]
struct Names<'a> {
    tasks: Option<Vec<Cell<'a>>>,
    machines: Option<Vec<Cell<'a>>>,
}

impl<'a> Names<'a> {
    fn of(times: &'a Times) -> Option<Self> {
        let [tasks, machines] = [&times.task_names, &times.machine_names]
            .map(|names| Some(names.as_ref()?.iter().map(Cell::Name).collect()));
        (tasks.is_some() || machines.is_some()).then_some(Self { tasks, machines })
    }

    fn task(&self, task: usize) -> Cell<'a> {
        self.tasks.as_ref().map_or(task.into(), |names| names[task])
    }

    fn machine(&self, machine: usize) -> Cell<'a> {
        self.machines
            .as_ref()
            .map_or(machine.into(), |names| names[machine])
    }
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let inputs = Vec::from_iter(
        [&arguments.file]
            .into_iter()
            .chain(&arguments.power)
            .map(PathBuf::as_path),
    );
    let outputs = Outputs::new(
        common,
        &inputs,
        Some(Wanted("--chart", arguments.chart.as_deref(), &[Kind::Svg])),
    )?;
    let (table, times) = arguments.table(common)?;
    let (names, options) = (Names::of(&times), arguments.options());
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

    let machines = Vec::from_iter(
        plans
            .iter()
            .flat_map(|plan| &plan.assignment)
            .map(|&machine| machine as i64),
    );
    let assignments = match arguments.curve {
        true => output::Table::array(&["task"], &machines, &[plans.len(), table.tasks()]),
        false => output::Table::array(&["machine"], &machines, &[table.tasks()])
            .with_labels(
                "task",
                times
                    .task_names
                    .as_ref()
                    .map(|names| |task: usize| Cell::Name(&names[task])),
            )
            .with_labels(
                "machine_name",
                times
                    .machine_names
                    .as_ref()
                    .map(|names| |task: usize| Cell::Name(&names[machines[task] as usize])),
            ),
    };
    let svg = || chart::draw(&plans).map_err(|cause| std::io::Error::other(cause.to_string()));
    outputs.write(&[
        Contents::Table(assignments),
        Contents::Bytes(&|sink| sink.write_all(svg()?.as_bytes())),
    ])?;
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
                names: names.as_ref(),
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
    outputs.print(&plans.iter().map(line).collect::<Result<Vec<_>>>()?)
}

impl Arguments {
    /// The times are returned for their names, without their cells.
    fn table(&self, common: &Common) -> Result<(Table, Times)> {
        let is_of_power = |role: &str| POWER_ROLES.contains(&role);
        let options = self.reading.options_for(|role| !is_of_power(role));
        let (mut times, _) = input::read(common, &self.file, |input| {
            read_times(input, self.machines, &options)
        })?;
        let options = self.reading.columns_for(is_of_power);
        let read = |path: &PathBuf| {
            input::read(common, path, |input| {
                read_power(input, times.machine_names.as_ref(), &options)
            })
        };
        let machines = self
            .power
            .as_ref()
            .map(read)
            .transpose()?
            .map(|(machines, _)| machines);
        let mut cells = std::mem::take(&mut times.cells);
        // Without rates, all machines do an operation in a unit of time.
        if let Some(machines) = machines.as_ref().filter(|_| times.are_operations) {
            (cells.iter_mut().zip(machines.iter().cycle()))
                .for_each(|(cell, machine)| *cell /= machine.rate.unwrap_or(1.0));
        }
        let table =
            Table::new(times.machines, cells).map_err(|cause| Error::in_file(&self.file, cause))?;
        let power = |own: Machine| {
            Power::with_states(
                own.idle,
                own.states
                    .into_iter()
                    .map(|(speed, watts)| State::new(speed, watts))
                    .collect(),
            )
        };
        let table = machines.into_iter().try_fold(table, |table, all| {
            table.with_power(all.into_iter().map(power).collect())
        })?;
        Ok((table, times))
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
        write_shortened(formatter, "assignment", self.assignment)?;
        self.names.iter().try_for_each(|names| {
            let pairs = self
                .assignment
                .iter()
                .enumerate()
                .map(|(task, &machine)| (names.task(task), names.machine(machine)));
            write_shortened(formatter, "\nnames", &Vec::from_iter(pairs))
        })
    }
}
