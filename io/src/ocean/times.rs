//! Times, in seconds since 1970.

use crate::ErrorKind::{Ambiguous, BadOption, Malformed};
use crate::dates::{DATES, moment};
use crate::error::quoted;
use crate::table::is_missing;
use crate::{Error, Names, Result};
use chrono::{DateTime, NaiveDate, NaiveDateTime};

const DAY: f64 = 86_400.0;
const MONTH_DAYS: [f64; 12] = [
    31.0, 28.0, 31.0, 30.0, 31.0, 30.0, 31.0, 31.0, 30.0, 31.0, 30.0, 31.0,
];

/// The seconds since 1970 of a date such as `2024-12-31` or `2024-12-31T23:59:59Z`, in UTC unless it has an offset.
pub fn time_of(text: &str) -> Result<f64> {
    let found = DATES[0]
        .iter()
        .find_map(|format| moment(text.trim(), format));
    found
        .map(since_1970)
        .ok_or_else(|| BadOption.because("give a date such as 2024-12-31 or 2024-12-31T18:00"))
}

/// The date of so many seconds since 1970, to the second.
pub fn date_of(time: f64) -> Option<String> {
    let found = DateTime::from_timestamp(time.round() as i64, 0).filter(|_| time.is_finite())?;
    Some(found.format("%Y-%m-%dT%H:%M:%SZ").to_string())
}

/// Those of a length of time such as `10d`, `6h` or `90 minutes`.
pub fn seconds_of(text: &str) -> Result<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let found = number.trim().parse::<f64>().ok().zip(seconds_in(unit));
    found
        .map(|(number, unit)| number * unit)
        .ok_or_else(|| BadOption.because("give a length with its unit, such as 10d, 6h or 90min"))
}

fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit.trim().to_lowercase().as_str() {
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => DAY,
        _ => return None,
    })
}

fn since_1970(moment: NaiveDateTime) -> f64 {
    moment.and_utc().timestamp_millis() as f64 / 1e3
}

/// The times of numbers whose unit is like `days since 1950-01-01`: section 4.4 of the CF conventions. A date of a
/// calendar without leap years is taken for the same date of ours.
pub(super) fn counted(numbers: &[f64], unit: &str, calendar: &str) -> Option<Vec<f64>> {
    let (unit, epoch) = unit.split_once(" since ")?;
    let parts = epoch
        .split(|own: char| !own.is_ascii_digit())
        .filter_map(|own| own.parse::<u16>().ok());
    let [year, month, day, hour, minute, second, ..] =
        Vec::from_iter(parts.map(f64::from).chain([0.0; 3]))[..]
    else {
        return None;
    };
    let start_of = |year: f64, month: f64| {
        Some(since_1970(
            NaiveDate::from_ymd_opt(year as i32, month as u32, 1)?.into(),
        ))
    };
    let (unit, start) = (seconds_in(unit)?, start_of(year, month)?);
    let days =
        |number: f64| day - 1.0 + (number * unit + (hour * 60.0 + minute) * 60.0 + second) / DAY;
    let months = match calendar.to_lowercase().as_str() {
        "noleap" | "365_day" => MONTH_DAYS,
        "360_day" => [30.0; 12],
        calendar => {
            let is_julian = year < 1582.0 && ["", "standard", "gregorian"].contains(&calendar);
            let shift = if is_julian {
                (year / 100.0).floor() - (year / 400.0).floor() - 2.0
            } else {
                0.0
            };
            return Some(
                numbers
                    .iter()
                    .map(|&own| start + (days(own) + shift) * DAY)
                    .collect(),
            );
        }
    };
    let before = |month: usize| months[..month].iter().sum::<f64>();
    let time = |&number: &f64| {
        let days = days(number) + before(month as usize - 1);
        let (years, rest) = (days.div_euclid(before(12)), days.rem_euclid(before(12)));
        let month = (0..12).rfind(|&own| before(own) <= rest).unwrap_or(0);
        start_of(year + years, month as f64 + 1.0)
            .map_or(f64::NAN, |own| own + (rest - before(month)) * DAY)
    };
    Some(numbers.iter().map(time).collect())
}

/// The times of a column of dates, with NaN for a missing one. An error comes with its row.
pub(super) fn dated(dates: &Names) -> std::result::Result<Vec<f64>, (usize, Error)> {
    let read = |formats: &[&str]| {
        // The rows of a profile share a date.
        let mut last = ("", f64::NAN);
        let time = |(row, text)| {
            if text != last.0 {
                let found = formats
                    .iter()
                    .find_map(|format| moment(text, format))
                    .map(since_1970);
                last = (
                    text,
                    found.or(is_missing(text).then_some(f64::NAN)).ok_or(row)?,
                );
            }
            Ok(last.1)
        };
        dates
            .iter()
            .enumerate()
            .map(time)
            .collect::<std::result::Result<Vec<_>, usize>>()
    };
    let (mut found, mut furthest) = (None::<Vec<f64>>, 0);
    for formats in DATES.iter().copied().chain([&["%Y%m%d"][..]]) {
        match (read(formats), &found) {
            (Err(row), _) => furthest = furthest.max(row),
            (Ok(times), Some(others))
                if times
                    .iter()
                    .zip(others)
                    .any(|(one, other)| (one - other).abs() > 0.0) =>
            {
                return Err((
                    0,
                    Ambiguous.because(
                        "the dates may have the day or the month first; write them as 2024-12-31",
                    ),
                ));
            }
            (Ok(times), _) => found = Some(times),
        }
    }
    found.ok_or_else(|| {
        let cause = format!("the time {} is no date such as 2024-12-31T23:59:59, and its column has no unit such as days since 1950-01-01", quoted(&dates[furthest]));
        (furthest, Malformed.because(cause))
    })
}
