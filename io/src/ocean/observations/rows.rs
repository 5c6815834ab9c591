//! The observations in the rows of a sheet.

use super::sheet::{Series, Sheet, Source};
use super::units::{Conversion, degrees_in, depths_in};
use super::{Cells, Errors, Observation, Observations, Vertical, located};
use crate::ErrorKind::{Ambiguous, BadOption, Malformed};
use crate::error::quoted;
use crate::ocean::times::{counted, dated};
use crate::ocean::variable::{Quantity, Variable, find};
use crate::table::{Heading, Lines, is_missing};
use crate::{Error, Names, Result};
use std::collections::BTreeMap;

/// What data centres write for a missing value, to the digits of an `f32`.
const FILLS: &[f32] = &[
    -99.999, -999.0, -999.9, -999.99, -999.999, -9999.0, -99999.0, 99999.0, 999999.0,
];
/// In Argo's table 2: not checked, good, probably good, changed and estimated.
const GOOD_FLAGS: &[f64] = &[0.0, 1.0, 2.0, 5.0, 8.0];
/// The accuracy that Argo states for its temperatures and salinities.
const ARGO_ERRORS: [f64; 2] = [0.002, 0.01];

/// The columns that are read, by their places.
struct Columns(BTreeMap<usize, Cells>);

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(names) => names.len(),
        }
    }
}

impl Columns {
    /// NaN if it is missing or no number.
    fn number(&self, column: usize, row: usize) -> f64 {
        let number = match &self.0[&column] {
            Cells::Numbers(numbers) => numbers[row],
            Cells::Text(names) => names[row].parse().unwrap_or(f64::NAN),
        };
        if FILLS.contains(&(number as f32)) || number.abs() >= 1e20 {
            f64::NAN
        } else {
            number
        }
    }

    fn text(&self, column: usize, row: usize) -> &str {
        match &self.0[&column] {
            Cells::Numbers(_) => "",
            Cells::Text(names) => &names[row],
        }
    }

    fn is_bad(&self, flags: usize, row: usize) -> bool {
        let number = self.number(flags, row);
        if number.is_nan() {
            !is_missing(self.text(flags, row))
        } else {
            !GOOD_FLAGS.contains(&number)
        }
    }

    /// The adjusted one where the mode says so, or else where there is one.
    fn source(&self, series: Series, mode: Option<usize>, row: usize) -> Source {
        let is_taken = |own: &Source| match mode.map(|column| self.text(column, row)) {
            Some("A" | "D") => true,
            Some("R") => false,
            _ => {
                self.number(own.values, row).is_finite()
                    || own
                        .flags
                        .is_some_and(|flags| self.number(flags, row) == 4.0)
            }
        };
        series.adjusted.filter(is_taken).unwrap_or(series.raw)
    }
}

impl Sheet<'_> {
    /// Takes the [wanted](Self::wanted) columns in turn, which are all as long.
    pub fn observations(&self, columns: Vec<Cells>, errors: &Errors) -> Result<Observations> {
        if columns.len() != self.wanted().len()
            || columns.iter().any(|own| own.len() != columns[0].len())
        {
            return Err(
                BadOption.because("each wanted column must be given, and all must be as long")
            );
        }
        self.read(columns, errors, None)
    }

    pub(super) fn read(
        &self,
        columns: Vec<Cells>,
        errors: &Errors,
        lines: Option<Lines>,
    ) -> Result<Observations> {
        let (rows, given) = (columns[0].len(), errors.by_variable(self.variables)?);
        let columns = Columns(self.wanted().into_iter().zip(columns).collect());
        let at = |(row, error)| located(lines.as_ref(), row, error);
        let heading = |role| self.headings.get(self.column(role)?);
        let is_percent = |role| {
            heading(role)
                .is_some_and(|own: &Heading| matches!(own.unit.as_deref(), Some("%" | "percent")))
        };
        if is_percent("error") && !is_percent("value") {
            return Err(Malformed
                .because("the errors are percentages; give them in the unit of the values"));
        }
        let (times, kinds) = (
            self.times(&columns, rows).map_err(at)?,
            self.kinds(&columns, rows).map_err(at)?,
        );
        let (scale, is_pressure) = self.vertical_unit(&columns, rows)?;
        let [east, north] = [("lon", "west"), ("lat", "south")]
            .map(|(role, backwards)| degrees_in(heading(role), backwards));
        let [lon, lat, level, mode] = ["lon", "lat", "level", "mode"].map(|role| self.column(role));
        // The column of errors that belongs to no variable.
        let is_own = |column| {
            self.measured
                .iter()
                .flat_map(|own| own.1.adjusted.into_iter().chain([own.1.raw]))
                .any(|own| own.errors == Some(column))
        };
        let shared = self.column("error").filter(|&column| !is_own(column));
        let starts_at_bottom =
            Vec::from_iter(self.variables.iter().map(Variable::starts_at_bottom));

        let (mut all, mut notes, mut rules) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (row, (nth, &(variable, series))) in
            (0..rows).flat_map(|row| self.measured.iter().enumerate().map(move |own| (row, own)))
        {
            let number =
                |column: Option<usize>| column.map_or(f64::NAN, |own| columns.number(own, row));
            let kind = variable.or(kinds.get(row).copied()).unwrap_or(0);
            let (conversion, nominal) = match rules.get(&(nth, kind)) {
                Some(&rule) => rule,
                None => {
                    let rule = self.rule(
                        nth,
                        kind,
                        is_pressure,
                        given[kind].is_some() || shared.is_some(),
                    )?;
                    notes.extend(rule.0.notes());
                    *rules.entry((nth, kind)).or_insert(rule)
                }
            };
            let (source, deep) = (
                columns.source(series, mode, row),
                self.vertical.map(|own| columns.source(own, mode, row)),
            );
            let (value, depth) = (
                number(Some(source.values)),
                deep.map(|own| number(Some(own.values)) * scale),
            );
            // Argo pads its profiles to one length.
            if variable.is_some()
                && value.is_nan()
                && self
                    .vertical
                    .is_some_and(|own| number(Some(own.raw.values)).is_nan())
            {
                continue;
            }
            let vertical = vertical_of(
                &self.variables[kind],
                level.map(|_| number(level)),
                depth,
                is_pressure,
                starts_at_bottom[kind],
            );
            let own = source
                .errors
                .map(|_| number(source.errors))
                .filter(|own| *own > 0.0 || nominal.or(shared.map(|_| 0.0)).is_none());
            let error = given[kind].or(own).or(shared.map(|_| number(shared)));
            if error.is_none()
                && value.is_finite()
                && !notes.iter().any(|own| own.starts_with("Argo"))
            {
                notes.push("Argo's stated accuracy where there is no error".into());
            }
            let mut flags = self
                .flags
                .iter()
                .copied()
                .chain(source.flags)
                .chain(deep.and_then(|own| own.flags));
            all.push(Observation {
                lon: number(lon) * east,
                lat: number(lat) * north,
                variable: kind,
                vertical: vertical.map_err(|error| at((row, error)))?,
                value: conversion.of(value, depth.filter(|own| own.is_finite()).unwrap_or(0.0)),
                error: error.or(nominal).unwrap_or(f64::NAN),
                time: times.get(row).copied(),
                is_flagged: flags.any(|column| columns.is_bad(column, row)),
                row,
            });
        }
        Ok(Observations { all, notes, lines })
    }

    /// How the `nth` measured column becomes a variable, and its error where it has none.
    fn rule(
        &self,
        nth: usize,
        kind: usize,
        is_pressure: bool,
        has_error: bool,
    ) -> Result<(Conversion, Option<f64>)> {
        let ((found, series), variable) = (self.measured[nth], &self.variables[kind]);
        let heading = self.headings.get(series.raw.values);
        let key = heading.map_or("", |own| own.key.trim_end_matches("adjusted"));
        let nominal = Quantity::named(key)
            .filter(|_| self.is_argos())
            .map(|own| ARGO_ERRORS[usize::from(matches!(own, Quantity::Salinity { .. }))]);
        if !has_error && nominal.is_none() && series.raw.errors.is_none() {
            return Err(Ambiguous.because("no column is named error; give --columns error=NAME, or give one for all with --error"));
        }
        // A column that is named as the model's variable is that variable, unless an instrument's pressure is beside it.
        let is_other = self.vertical.is_some()
            && (is_pressure || (found.is_some() && !variable.is_called(key)));
        Ok((
            Conversion::new(heading, Quantity::named(key).filter(|_| is_other), variable)?,
            nominal,
        ))
    }

    /// Depths that are negative on the whole are heights.
    fn vertical_unit(&self, columns: &Columns, rows: usize) -> Result<(f64, bool)> {
        let Some(column) = self.vertical.map(|own| own.raw.values) else {
            return Ok((1.0, false));
        };
        let (scale, is_pressure) =
            depths_in(self.headings.get(column), self.column("depth").is_none())?;
        let total: f64 = (0..rows)
            .map(|row| columns.number(column, row))
            .filter(|own| own.is_finite())
            .sum();
        let is_height = (total < 0.0 && !is_pressure)
            || self
                .headings
                .get(column)
                .is_some_and(|own| own.key == "altitude");
        Ok((if is_height { -scale } else { scale }, is_pressure))
    }

    /// One for each row, or none.
    fn times(
        &self,
        columns: &Columns,
        rows: usize,
    ) -> std::result::Result<Vec<f64>, (usize, Error)> {
        let Some(column) = self.column("time") else {
            return Ok(Vec::new());
        };
        let numbers = Vec::from_iter((0..rows).map(|row| columns.number(column, row)));
        let is_number =
            |row: usize| numbers[row].is_finite() || is_missing(columns.text(column, row));
        let heading = self.headings.get(column);
        let usual = heading
            .filter(|own| own.key == "juld")
            .map(|_| "days since 1950-01-01");
        let unit = heading
            .and_then(|own| own.unit.as_deref())
            .filter(|own| own.contains(" since "))
            .or(usual);
        if let Some(times) = unit
            .filter(|_| (0..rows).all(is_number))
            .and_then(|own| counted(&numbers, own, ""))
        {
            return Ok(times);
        }
        let text = |row: usize| match (columns.text(column, row), self.column("clock")) {
            ("", _) if numbers[row].is_finite() => numbers[row].to_string(),
            (date, Some(clock)) if !is_missing(date) && columns.text(clock, row).contains(':') => {
                format!("{date} {}", columns.text(clock, row))
            }
            (date, _) => date.into(),
        };
        let dates = Names::from_iter((0..rows).map(text));
        match dated(&dates) {
            Err(_) if dates.iter().all(|own| own == &dates[0]) && is_number(0) => Ok(Vec::new()),
            found => found.map_err(|(row, error)| {
                (
                    row,
                    error.with_remedy("or leave the times out with --columns skip=NAME"),
                )
            }),
        }
    }

    /// The variable of each row's value, or none if there is no choice.
    fn kinds(
        &self,
        columns: &Columns,
        rows: usize,
    ) -> std::result::Result<Vec<usize>, (usize, Error)> {
        let column = match (self.column("variable"), self.measured[0].0) {
            (Some(column), None) => column,
            (None, None) if self.variables.len() > 1 && rows > 0 => {
                let key = self
                    .headings
                    .get(self.measured[0].1.raw.values)
                    .map_or("", |own| own.key.trim_end_matches("adjusted"));
                let cause = "there are several variables; add a column variable, or pick one with --variable";
                return find(self.variables, key)
                    .map(|own| vec![own; rows])
                    .ok_or((0, Ambiguous.because(cause)));
            }
            _ => return Ok(Vec::new()),
        };
        let name = |row| columns.text(column, row);
        // An array's levels may be those of several variables.
        if let [
            Variable {
                name: None, levels, ..
            },
        ] = self.variables
        {
            let is_clear = (0..rows).all(|row| name(row) == name(0))
                && (*levels == 1 || self.column("level").is_some() || rows == 0);
            let cause = "the column \"variable\" names variables, and the array has none; name its own with --variable, or give --columns skip=variable";
            return if is_clear {
                Ok(Vec::new())
            } else {
                Err((0, Ambiguous.because(cause)))
            };
        }
        let mut known = BTreeMap::new();
        let kind = |row| {
            let found = *known
                .entry(name(row))
                .or_insert_with(|| find(self.variables, name(row)));
            found.ok_or_else(|| {
                (
                    row,
                    Malformed.because(format!("no variable {} is analysed", quoted(name(row)))),
                )
            })
        };
        (0..rows).map(kind).collect()
    }
}

fn vertical_of(
    variable: &Variable,
    level: Option<f64>,
    depth: Option<f64>,
    is_pressure: bool,
    starts_at_bottom: bool,
) -> Result<Vertical> {
    match (level, depth) {
        (Some(level), _) if level.fract() == 0.0 && (0.0..variable.levels as f64).contains(&level) => Ok(Vertical::Level(level as usize)),
        (Some(level), _) => Err(Malformed.because(format!("the level must be from 0 to {}, not {level}", variable.levels - 1))),
        (None, None) if starts_at_bottom => Err(Ambiguous.because("the ensemble's first level is its deepest; give the observations a depth or a level")),
        (None, Some(depth)) if !variable.depths.is_empty() => Ok(if is_pressure { Vertical::Decibars(depth) } else { Vertical::Metres(depth) }),
        (None, None | Some(0.0)) => Ok(Vertical::Level(0)),
        (None, Some(_)) => Err(Ambiguous.because("the observation has a depth, and the ensemble's levels have none; give theirs with --levels")),
    }
}
