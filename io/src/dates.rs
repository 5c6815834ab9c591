//! Dates as people write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};

/// Each may be followed by a time of day. Those with two digits for the year come first, since `%Y` takes them too.
#[rustfmt::skip]
pub(crate) const DATES: &[&[&str]] = &[
    &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"],
    &["%d/%m/%y", "%d.%m.%y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"],
    &["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"],
    &["%d %B %Y", "%d-%B-%y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y", "%B-%d-%Y"],
];
const CLOCKS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

pub(crate) fn moment(text: &str, format: &str) -> Option<NaiveDateTime> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, format)
        .ok()
        .filter(|(date, _)| date.year() >= 100)?;
    let clock = rest
        .trim_start_matches(['T', ' '])
        .trim_end_matches("UTC")
        .trim_end_matches(['Z', ' ']);
    match clock {
        "" => Some(date.into()),
        _ => (time_of_day(clock).map(|time| date.and_time(time))).or_else(|| {
            Some(
                DateTime::parse_from_str(&format!("{date} {clock}"), "%Y-%m-%d %H:%M:%S%.f%#z")
                    .ok()?
                    .naive_utc(),
            )
        }),
    }
}

pub(crate) fn time_of_day(text: &str) -> Option<NaiveTime> {
    CLOCKS
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(text, format).ok())
}
