//! A row for each task and a column for each machine, or one time a line.

use crate::ErrorKind::{Ambiguous, BadOption, Malformed};
use crate::input::Contents;
use crate::number::Series;
use crate::table::{
    Dialect, Heading, Kind, Lines, Record, Records, Role, SKIP, Schema, Table, Type,
};
use crate::{Format, Input, Names, Options, Result, Summary};

/// The formats that [`read_times`] takes.
pub const FORMATS: &[Format] = &[Format::Table, Format::Braun, Format::Hcsp, Format::Npy];

/// They bar a task from a machine, as an infinity does.
const BARS: &[&str] = &["-", "x", "barred"];
/// So many numbers that count up by one are likely the tasks' own, below a header and without one.
const COUNTING_ROWS: [usize; 2] = [2, 4];

const SCHEMA: Schema = Schema {
    values: BARS,
    is_matrix: true,
    ..Schema::new(
        &[
            Role::new("task", Type::Label, &["task", "job"]),
            Role::new("name", Type::Label, &[]),
        ],
        0,
    )
};
/// What heads the labels of a table that has a row for each machine.
const MACHINES: &[&str] = &[
    "machine",
    "processor",
    "device",
    "worker",
    "server",
    "host",
    "resource",
];
/// Columns of numbers that are no machines.
#[rustfmt::skip]
const NO_MACHINES: &[&str] = &[
    "deadline", "due", "duedate", "release", "releasetime", "arrival", "arrivaltime", "start", "priority", "weight", "size",
    "count", "quantity", "qty", "memory", "cores", "total", "sum", "mean", "average", "avg", "min", "max", "best",
    "speedup", "ratio", "cost", "energy", "power", "year", "dependson", "depends", "dependencies", "predecessors",
];

/// How long each task takes on each machine.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Times {
    /// How many machines there are.
    pub machines: usize,
    /// Task by task. An infinity bars a machine.
    pub cells: Vec<f64>,
    /// Whether they count operations, and so need the machines' rates.
    pub are_operations: bool,
    /// A name for each task.
    pub task_names: Option<Names>,
    /// A name for each machine.
    pub machine_names: Option<Names>,
}

impl Times {
    fn new(machines: usize, cells: Vec<f64>) -> Self {
        Self {
            machines,
            cells,
            are_operations: false,
            task_names: None,
            machine_names: None,
        }
    }
}

/// Reads run times. A file of one number a line needs the number of `machines`. In a table the role `task`
/// names the rows, and all other columns of numbers are machines.
pub fn read_times(
    input: Input,
    machines: Option<usize>,
    options: &Options,
) -> Result<(Times, Summary)> {
    let (times, summary) = match input.contents(options, FORMATS)? {
        Contents::Text(text, format) => {
            let records = Records::new(
                text,
                Dialect::for_columns(options, machines.is_some()),
                options,
            )?;
            let lens = Vec::from_iter(
                records
                    .ahead()
                    .skip_while(|row| !row.is_numeric())
                    .take(3)
                    .map(Record::len),
            );
            let is_announced = matches!(lens[..], [3, 1] | [3, 1, 1]);
            match format {
                Some(Format::Hcsp) => announced(records, options)?,
                None if is_announced && options.columns.is_empty() => announced(records, options)?,
                _ => tabled(
                    Table::new(records, &SCHEMA, options)?,
                    machines,
                    format.is_some(),
                )?,
            }
        }
        other => {
            let array = other.into_array()?.real()?;
            let [_, machines] = array.shape[..] else {
                return Err(array.misshapen("(tasks, machines)"));
            };
            (Times::new(machines, array.values.to_f64()), array.summary())
        }
    };
    match machines.is_some_and(|given| given != times.machines) {
        true => Err(BadOption.because(format!(
            "the file has {} machines, unlike --machines",
            times.machines
        ))),
        false => Ok((times, summary)),
    }
}

fn tabled(
    mut table: Table,
    machines: Option<usize>,
    is_format_given: bool,
) -> Result<(Times, Summary)> {
    if table.ahead().next().is_none() {
        return Err(Malformed.because("there are no rows of times"));
    }
    if let Some(name) = table
        .column("name")
        .filter(|_| table.column("task").is_none())
    {
        table.assign("task", name);
    }
    table.release("name");
    let is_named = table.column("task").is_some();
    table.assign_label("task");
    if let Some(column) = table.column("task").filter(|&column| {
        !is_named
            && table
                .heading(column)
                .is_some_and(|own| own.is_among(MACHINES))
    }) {
        return Err(table
            .doubt(column, "seems to name machines", &["task"])
            .with_remedy("or transpose the table, since a row is a task"));
    }
    let own = table.matrix_columns();
    check_machines(&table, &own, is_format_given)?;
    let names = Names::from_iter(
        own.iter()
            .filter_map(|&column| Some(&table.heading(column)?.text)),
    );
    let is_one_a_line = table.width() == 1;
    let (matrix, mut columns) = table.read_matrix::<Vec<f64>>("time", false, unbarred)?;
    check_times(&matrix.values, matrix.columns, &columns.lines)?;
    if is_one_a_line {
        let lacking = || {
            Ambiguous
                .because("there is one number a line, so --machines must say how many make a task")
        };
        columns.summary.format = Format::Braun;
        return Ok((
            Times::new(machines.ok_or_else(lacking)?, matrix.values),
            columns.summary,
        ));
    }
    let times = Times {
        task_names: columns.labels("task").and_then(Names::unless_places),
        machine_names: names.unless_places(),
        ..Times::new(matrix.columns, matrix.values)
    };
    Ok((times, columns.summary))
}

fn check_machines(table: &Table, own: &[usize], is_format_given: bool) -> Result<()> {
    let Some(&first) = own.first() else {
        return Err(Malformed.at(table.line(), "every column is taken for labels; name the machines in one row, just above their times"));
    };
    let is_other = |&column: &usize| {
        table
            .heading(column)
            .is_some_and(|heading| heading.is_among(NO_MACHINES))
    };
    if let Some(column) = table
        .free()
        .filter(|&column| table.kind(column) != Kind::Empty)
        .find(is_other)
    {
        return Err(table.doubt(
            column,
            "is unlikely to be a machine, and cannot be taken into account",
            &[SKIP],
        ));
    }
    let counts = table.counts_rows(first, COUNTING_ROWS[usize::from(!table.has_header())])
        && table
            .ahead()
            .next()
            .is_some_and(|row| ["0", "1"].contains(&row.cell(first)));
    let is_machine = table.heading(first).is_some_and(|own| {
        own.text.contains(char::is_numeric) || own.is_among(&["cpu", "gpu", "a"])
    });
    if counts && own.len() > 1 && table.column("task").is_none() && !is_format_given && !is_machine
    {
        let error = table.doubt(
            first,
            "counts the rows, and may be the tasks' numbers or a machine",
            &["task"],
        );
        return Err(error.with_remedy("or --format table, if it is a machine"));
    }
    let unit = |&column: &usize| Some((column, seconds_in(table.heading(column)?)?));
    let units = Vec::from_iter(own.iter().filter_map(unit));
    match units.iter().find(|(_, unit)| *unit != units[0].1) {
        Some(&(column, _)) => Err(Malformed.at(
            table.line(),
            format!(
                "{} and {} have unlike units; give all times in one",
                table.describe(units[0].0),
                table.describe(column)
            ),
        )),
        None => Ok(()),
    }
}

fn seconds_in(heading: &Heading) -> Option<f64> {
    Some(match heading.lower_unit()?.as_str() {
        "ns" => 1e-9,
        "us" | "µs" | "μs" => 1e-6,
        "ms" => 1e-3,
        "s" | "sec" | "secs" | "seconds" => 1.0,
        "min" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hours" => 3600.0,
        "days" => 86_400.0,
        _ => return None,
    })
}

fn unbarred(cell: &str) -> &str {
    if BARS.iter().any(|bar| cell.eq_ignore_ascii_case(bar)) {
        "inf"
    } else {
        cell
    }
}

fn check_times(cells: &[f64], in_a_line: usize, lines: &Lines) -> Result<()> {
    match cells.iter().position(|time| time.is_nan() || *time < 0.0) {
        Some(at) => Err(Malformed.at(
            lines.of(at / in_a_line),
            format!(
                "the time is {}, and must be zero or more; inf bars a machine",
                cells[at]
            ),
        )),
        None => Ok(()),
    }
}

/// One time a line, below `tasks machines kind`. Those of kind 1 count operations.
fn announced(mut records: Records, options: &Options) -> Result<(Times, Summary)> {
    Format::Hcsp.refuse_columns(options)?;
    records.skip_titles(|row| row.kind(0).is_value());
    let first = records
        .next_row()?
        .ok_or_else(|| Malformed.because("there are no rows of times"))?;
    let (tasks, machines): (usize, usize) = (
        first.whole(0, "number of tasks")?,
        first.whole(1, "number of machines")?,
    );
    let (kind, line): (u8, _) = (first.whole(2, "kind of table")?, first.line);
    let (mut cells, mut lines) = (Series::<Vec<f64>>::new("time"), Lines::default());
    while let Some(row) = records.next_row()? {
        if row.len() != 1 {
            return Err(Malformed.at(
                row.line,
                format!(
                    "there are {} cells, and this format has one a line",
                    row.len()
                ),
            ));
        }
        cells.push(unbarred(row.cell(0)), row.line)?;
        lines.push(row.line);
    }
    if tasks.saturating_mul(machines) != cells.len() {
        return Err(Malformed.at(
            line,
            format!(
                "{tasks} tasks by {machines} machines are announced, and {} numbers follow",
                cells.len()
            ),
        ));
    }
    let cells = cells.finish(records.style(Default::default()))?;
    check_times(&cells, 1, &lines)?;
    let times = Times {
        are_operations: kind == 1,
        ..Times::new(machines, cells)
    };
    Ok((times, records.summary(Format::Hcsp, tasks, "task")))
}
