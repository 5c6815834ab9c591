//! The even step of a column of times or dates.

use super::PERIODS;
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::dates::{DATES, moment, time_of_day};
use crate::error::quoted;
use crate::table::{Columns, Heading, Lines};
use crate::{Error, Names, Result, Values};
use chrono::{Datelike, Days, NaiveDate, NaiveDateTime};

/// How far a time may be from its even place, in steps. Printed times are rounded.
const TOLERANCE: f64 = 0.1;
const DAY: f64 = 86_400.0;
const IGNORE: &str = "or give --columns skip=NAME for the times, and --rate";

const MONTHS: &[&str] = &[
    "%Y-%m %d", "%Y/%m %d", "%m/%Y %d", "%m-%Y %d", "%B %Y %d", "%B-%y %d", "%B-%Y %d",
];

/// How often a signal was sampled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampling {
    /// The samples in a unit of time.
    pub rate: f64,
    /// That unit, such as `s`, `day` or `month`, if the file has one. Parts of a second are turned into seconds.
    pub unit: Option<String>,
}

/// `None` for a single row.
pub(super) fn sampling(
    columns: &mut Columns,
    heading: Option<&Heading>,
) -> Result<Option<Sampling>> {
    if columns.lines.len() < 2 {
        return Ok(None);
    }
    if let Some(dates) = columns.labels("time") {
        return of_dates(&dates, &columns.lines).map(Some);
    }
    // Nanoseconds since 1970 have more digits than a float.
    let times = match columns.exact("time")? {
        Some(Values::I64(times)) => times
            .iter()
            .map(|&time| (i128::from(time) - i128::from(times[0])) as f64)
            .collect(),
        other => other.map(|times| times.to_f64()).unwrap_or_default(),
    };
    let step = even_step(&times).map_err(|row| uneven(&columns.lines, row))?;
    let named = heading
        .filter(|own| own.is_among(PERIODS) || own.is_among(&["second", "sec"]))
        .map(|own| own.key.clone());
    let unit = heading.and_then(Heading::lower_unit).or(named);
    let (parts, unit) = match unit.as_deref() {
        Some("s" | "sec" | "secs" | "second" | "seconds") => (1.0, Some("s".into())),
        Some("ms") => (1e3, Some("s".into())),
        Some("us" | "µs" | "μs") => (1e6, Some("s".into())),
        Some("ns") => (1e9, Some("s".into())),
        _ => (1.0, unit),
    };
    Ok(Some(Sampling {
        rate: parts / step,
        unit,
    }))
}

/// The step, or the row at which the times are most uneven.
pub(super) fn even_step(times: &[f64]) -> std::result::Result<f64, usize> {
    let step = (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64;
    let is_even = |(nth, time): (usize, &f64)| {
        (time - times[0] - nth as f64 * step).abs() <= TOLERANCE * step
    };
    if step > 0.0 && step.is_finite() && times.iter().enumerate().all(is_even) {
        return Ok(step);
    }
    let mut steps = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
    let middle = (steps.len() - 1) / 2;
    let usual = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
    let miss = |row: &usize| (times[*row] - times[row - 1] - usual).abs();
    Err((1..times.len())
        .rev()
        .max_by(|one, other| miss(one).total_cmp(&miss(other)))
        .unwrap_or(0))
}

fn uneven(lines: &Lines, row: usize) -> Error {
    Malformed.at(lines.of(row), format!(
        "the times do not rise in even steps, which a Fourier transform needs; put them in order and fill the gaps, {IGNORE}"
    ))
}

fn of_dates(dates: &Names, lines: &Lines) -> Result<Sampling> {
    let read =
        |parse: &dyn Fn(&str) -> Option<NaiveDateTime>| -> std::result::Result<Vec<_>, usize> {
            dates
                .iter()
                .enumerate()
                .map(|(row, date)| parse(date).ok_or(row))
                .collect()
        };
    let dated = DATES
        .iter()
        .map(|formats| read(&|text| formats.iter().find_map(|format| moment(text, format))));
    let readings = Vec::from_iter(dated.chain([read(&undated)]));
    let samplings = Vec::from_iter(readings.iter().flatten().map(|moments| of_moments(moments)));
    let even = Vec::from_iter(samplings.iter().flatten());
    match (
        &even[..],
        samplings.iter().filter_map(|own| own.as_ref().err()).max(),
    ) {
        ([one, others @ ..], _) if others.iter().all(|other| other == one) => Ok((*one).clone()),
        ([_, ..], _) => Err(Ambiguous.at(
            lines.of(0),
            format!(
                "the dates may have the day or the month first; write them as 2024-12-31, {IGNORE}"
            ),
        )),
        ([], Some(&row)) => Err(uneven(lines, row)),
        ([], None) => {
            let row = readings
                .iter()
                .filter_map(|own| own.as_ref().err())
                .max()
                .map_or(0, |&row| row);
            Err(Malformed.at(lines.of(row), format!(
                "the time {} is no number, and no date such as 2024-12-31 23:59:59; mend it, {IGNORE}",
                quoted(&dates[row])
            )))
        }
    }
}

/// As `Mar 2024` is, and `Monday` is not.
pub(super) fn is_date(text: &str) -> bool {
    DATES
        .iter()
        .copied()
        .flatten()
        .any(|format| moment(text, format).is_some())
        || undated(text).is_some()
}

/// A month without a day, or a time without a date.
fn undated(text: &str) -> Option<NaiveDateTime> {
    let month = || {
        MONTHS
            .iter()
            .find_map(|format| moment(&format!("{text} 1"), format))
    };
    // Spreadsheets write a short time as 01:30.5, and pandas one as 0 days 00:01:30.5.
    let (days, clock) = text.split_once(" days ").unwrap_or(("0", text));
    let day = NaiveDate::default().checked_add_days(Days::new(days.parse().ok()?))?;
    let short = || time_of_day(&format!("0:{clock}")).filter(|_| clock.contains('.'));
    (time_of_day(clock)
        .or_else(short)
        .map(|time| day.and_time(time)))
    .or_else(month)
}

/// Months are even steps, though their lengths differ.
fn of_moments(moments: &[NaiveDateTime]) -> std::result::Result<Sampling, usize> {
    let sampling = |step: f64, unit: &str| Sampling {
        rate: 1.0 / step,
        unit: Some(unit.into()),
    };
    let months = Vec::from_iter(
        moments
            .iter()
            .map(|own| f64::from(own.year()) * 12.0 + f64::from(own.month())),
    );
    let seconds = Vec::from_iter(
        moments
            .iter()
            .map(|&own| (own - moments[0]).as_seconds_f64()),
    );
    let is_same_day = |own: &NaiveDateTime| own.day().abs_diff(moments[0].day()) <= 3;
    match (even_step(&months), even_step(&seconds)) {
        (Ok(step), _) if moments.iter().all(is_same_day) && step % 12.0 == 0.0 => {
            Ok(sampling(step / 12.0, "year"))
        }
        (Ok(step), _) if moments.iter().all(is_same_day) => Ok(sampling(step, "month")),
        (_, Ok(step)) if step % DAY == 0.0 => Ok(sampling(step / DAY, "day")),
        (_, step) => step.map(|step| sampling(step, "s")),
    }
}
