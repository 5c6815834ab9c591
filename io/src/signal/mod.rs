//! A signal for a Fourier transform, real or complex, perhaps with its times.

mod times;

pub use times::Sampling;

use crate::ErrorKind::Malformed;
use crate::input::Contents;
use crate::table::{Columns, Dialect, Kind, Records, Role, SKIP, Schema, Table, Type};
use crate::{Array, Format, Input, Options, Result, Summary, Values};

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[Format::Table, Format::Npy];

#[rustfmt::skip]
const ROLES: &[Role] = &[
    Role::new("value", Type::Complex, &["value", "score", "key"]).or(&["signal", "amplitude"]),
    Role::new("re", Type::Float, &["re", "real", "realpart"]).called("real part"),
    Role::new("im", Type::Float, &["im", "imag", "imaginary", "imaginarypart"]).called("imaginary part"),
    Role::new("time", Type::Exact, &["time", "t", "timestamp", "datetime"]).or(&["date", "second", "sec", "elapsed"]),
    Role::new("name", Type::Label, &[]),
];
/// One of these is the time, unless another is there too, as a month is beside a year.
const PERIODS: &[&str] = &["year", "month", "week", "day", "hour", "minute"];
/// The bins of a transform have these beside them.
const BINS: &[&str] = &["frequency", "freq", "k", "bin", "n"];
/// So many rows that rise in even steps, or that rise at all, are likely times.
const EVEN_ROWS: usize = 3;
const RISING_ROWS: usize = 8;

/// The points of a signal.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Signal {
    /// Text gives `f64` with one axis.
    pub array: Array,
    /// From a column of times, whose steps are even.
    pub sampling: Option<Sampling>,
}

/// Reads an array, a line of numbers, or a table with the roles `value`, or `re` and `im`, and perhaps `time`.
pub fn read(input: Input, options: &Options) -> Result<(Signal, Summary)> {
    let text = match input.contents(options, FORMATS)? {
        Contents::Text(text, _) => text,
        other => {
            let array = other.into_array()?;
            let summary = array.summary();
            return Ok((
                Signal {
                    array,
                    sampling: None,
                },
                summary,
            ));
        }
    };
    let records = Records::new(text, Dialect::for_columns(options, true), options)?;
    let mut table = Table::new(records, &Schema::new(ROLES, 1), options)?;
    if table.ahead().next().is_none() {
        return Err(Malformed.because("there are no rows of numbers"));
    }
    if table.ahead().count() == 1
        && table.width() > 2
        && !table.has_header()
        && options.columns.is_empty()
    {
        let (line, columns) = table.read_matrix::<Vec<f64>>("value", false, |cell| cell)?;
        return Ok((signal(line.values, None, None), columns.summary));
    }
    choose_time(&mut table, options);
    choose_values(&mut table, options)?;
    let time = table
        .column("time")
        .map(|column| (table.kind(column), table.heading(column).cloned()));
    if matches!(time, Some((Kind::Date | Kind::Word, _))) {
        table.set_type("time", Type::Label);
    }
    let mut columns = table.read()?;
    let sampling = time
        .map(|(_, heading)| times::sampling(&mut columns, heading.as_ref()))
        .transpose()?;
    let (real, imaginary) = parts(&mut columns)?;
    Ok((signal(real, imaginary, sampling.flatten()), columns.summary))
}

fn choose_time(table: &mut Table, options: &Options) {
    let is_period = |&column: &usize| {
        table
            .heading(column)
            .is_some_and(|heading| heading.is_among(PERIODS))
    };
    let has_dates = |column: usize| match table.kind(column) {
        Kind::Word => table.ahead().all(|row| times::is_date(row.cell(column))),
        kind => kind == Kind::Date,
    };
    let dates = Vec::from_iter(table.free().filter(|&column| has_dates(column)));
    let periods = Vec::from_iter(table.free().filter(is_period));
    let is_given = options.column_of("time").is_some();
    match (table.column("time"), &dates[..], &periods[..]) {
        // Words such as Monday only label their rows, and a time of day beside its date is only half of a time.
        (Some(time), ..) if !is_given && table.kind(time) == Kind::Word && !has_dates(time) => {
            table.release("time")
        }
        (Some(time), [_, ..], _) if !is_given && table.kind(time) == Kind::Date => {
            table.release("time")
        }
        // A lone column of that name holds durations.
        (Some(_), ..) if !is_given && table.width() == 1 => table.release("time"),
        (None, &[date], _) => table.assign("time", date),
        (None, [], &[period]) if table.kind(period) == Kind::Number && table.width() > 1 => {
            table.assign("time", period)
        }
        _ => {}
    }
}

fn choose_values(table: &mut Table, options: &Options) -> Result<()> {
    let is_aside = |column: usize| {
        table
            .heading(column)
            .is_some_and(|own| own.is_among(PERIODS) || own.is_among(BINS))
    };
    let mut numbers = table.free_numbers();
    if numbers.iter().any(|&column| !is_aside(column)) {
        numbers.retain(|&column| !is_aside(column));
    }
    let has = |role| table.column(role).is_some();
    match (has("value"), has("re"), has("im"), &numbers[..]) {
        (true, ..) if options.column_of("value").is_some() || !has("im") => {
            table.release("re");
            table.release("im");
        }
        (true, false, true, _) => table.assign("re", table.column("value").unwrap_or_default()),
        (_, true, ..) => {}
        (_, _, true, &[only]) => table.assign("re", only),
        (_, _, true, _) => table.require(&["re"])?,
        (.., &[only]) => table.assign("value", only),
        (.., []) if table.width() == 1 => table.assign("value", 0),
        (.., &[first, second]) if !table.has_header() && !has("time") => {
            if is_like_time(table, first) {
                let cause = "rises as times do, and may be those or the real parts";
                let remedy = format!("or --columns re={},im={}", first + 1, second + 1);
                return Err(table.doubt(first, cause, &["time"]).with_remedy(&remedy));
            }
            table.assign("re", first);
            table.assign("im", second);
        }
        (.., &[.., last]) => {
            let error = table.doubt(
                last,
                "is one of several that hold numbers",
                &["value", SKIP],
            );
            return Err(error.with_remedy("the other roles are time, re and im"));
        }
        (.., []) => table.require(&["value"])?,
    }
    if table.column("re").is_some() {
        table.release("value");
    }
    Ok(())
}

fn is_like_time(table: &Table, column: usize) -> bool {
    let number = |cell| crate::number::Spelling::of(cell)?.plain.parse().ok();
    let times: Option<Vec<f64>> = table.ahead().map(|row| number(row.cell(column))).collect();
    times.is_some_and(|times| {
        let is_rising = times.is_sorted_by(|one, next| one < next);
        is_rising
            && (times.len() >= RISING_ROWS
                || (times.len() >= EVEN_ROWS && times::even_step(&times).is_ok()))
    })
}

fn parts(columns: &mut Columns) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
    Ok(match columns.complex("value")? {
        Some([real, imaginary]) => (real, Some(imaginary).filter(|parts| !parts.is_empty())),
        None => (
            columns.floats("re")?.unwrap_or_default(),
            columns.floats("im")?,
        ),
    })
}

fn signal(real: Vec<f64>, imaginary: Option<Vec<f64>>, sampling: Option<Sampling>) -> Signal {
    let (shape, is_complex) = (vec![real.len()], imaginary.is_some());
    let values = match imaginary {
        Some(imaginary) => {
            let points = real
                .into_iter()
                .zip(imaginary.into_iter().chain(std::iter::repeat(0.0)));
            points.flat_map(<[f64; 2]>::from).collect()
        }
        None => real,
    };
    Signal {
        array: Array {
            shape,
            values: Values::F64(values),
            is_complex,
        },
        sampling,
    }
}
