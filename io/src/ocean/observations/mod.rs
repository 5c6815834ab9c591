//! Observations, from a table, from a file of profiles or from columns in memory.

mod rows;
mod sheet;
mod table;
mod units;

pub use sheet::Sheet;

use super::{Scratch, Variable};
use crate::ErrorKind::{BadOption, Malformed, WrongFormat};
use crate::input::Contents;
use crate::table::Lines;
use crate::{Error, Format, Input, Names, Options, Result, Summary};
use std::str::FromStr;

/// How deep an observation is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vertical {
    /// In a level of its variable, from 0.
    Level(usize),
    /// Below the surface.
    Metres(f64),
    /// At a sea pressure.
    Decibars(f64),
}

/// One measurement. A number that the file lacks is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// In degrees east.
    pub lon: f64,
    /// In degrees north.
    pub lat: f64,
    /// Which of the ensemble's it measured.
    pub variable: usize,
    /// How deep it is.
    pub vertical: Vertical,
    /// As the ensemble's variable would have it.
    pub value: f64,
    /// Its standard deviation.
    pub error: f64,
    /// In seconds since 1970, if the file has times.
    pub time: Option<f64>,
    /// Whether a quality flag marks it as bad.
    pub is_flagged: bool,
    /// That of the file's data, from 0. A row may have several variables.
    pub row: usize,
}

/// Those of a file.
#[derive(Debug)]
pub struct Observations {
    /// In the file's order.
    pub all: Vec<Observation>,
    /// What was converted or assumed.
    pub notes: Vec<String>,
    lines: Option<Lines>,
}

/// A column's values.
#[derive(Debug)]
pub enum Cells {
    /// With NaN for what is missing.
    Numbers(Vec<f64>),
    /// Dates, names or flags.
    Text(Names),
}

/// Standard deviations that stand for a file's own. It parses from `0.5` or `temp=0.5,salt=0.05`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Errors(
    /// Each with its variable, or with none if it is for all others.
    pub Vec<(Option<String>, f64)>,
);

impl Observations {
    /// The refusal of one of them, with its line or its row.
    pub fn refusal(&self, observation: usize, cause: &str) -> Error {
        located(
            self.lines.as_ref(),
            self.all[observation].row,
            Malformed.because(cause),
        )
    }
}

fn located(lines: Option<&Lines>, row: usize, error: Error) -> Error {
    match lines {
        Some(lines) => error.or_at(lines.of(row)),
        None => error.kind().because(format!("row {row}: {error}")),
    }
}

impl Errors {
    fn by_variable(&self, variables: &[Variable]) -> Result<Vec<Option<f64>>> {
        let mut all =
            vec![self.0.iter().rfind(|own| own.0.is_none()).map(|own| own.1); variables.len()];
        for (name, error) in self
            .0
            .iter()
            .filter_map(|(name, error)| Some((name.as_ref()?, error)))
        {
            let found = super::variable::find(variables, name);
            all[found.ok_or_else(|| {
                BadOption.because(format!(
                    "an error is given for {name:?}, and no such variable is analysed"
                ))
            })?] = Some(*error);
        }
        Ok(all)
    }
}

impl FromStr for Errors {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |part: &str| {
            let (name, number) = part.split_once('=').map_or((None, part), |(name, number)| {
                (Some(name.trim().into()), number)
            });
            Some((
                name,
                number
                    .trim()
                    .parse()
                    .ok()
                    .filter(|own: &f64| own.is_finite() && *own > 0.0)?,
            ))
        };
        let all = text
            .split(',')
            .map(parse)
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.iter().filter(|own| own.0.is_none()).count() < 2);
        all.map(Self).ok_or_else(|| {
            BadOption.because(
                "give a positive number, or one for each variable as in temp=0.5,salt=0.05",
            )
        })
    }
}

/// Reads a table, such as ERDDAP's, or Argo's NetCDF, for an ensemble of these `variables`. [`Sheet`] has the rules.
#[cfg_attr(
    not(feature = "netcdf"),
    expect(unused_variables, reason = "only NetCDF is copied")
)]
pub fn read_observations(
    input: Input,
    variables: &[Variable],
    errors: &Errors,
    options: &Options,
    scratch: Scratch<'_>,
) -> Result<(Observations, Summary)> {
    #[cfg(feature = "netcdf")]
    let path = input.path_if(super::netcdf::STARTS);
    match input.contents(options, &[Format::Table, Format::Netcdf])? {
        Contents::Text(text, _) => table::read(text, variables, errors, options),
        #[cfg(feature = "netcdf")]
        Contents::Netcdf(source) => super::netcdf::read_profiles(
            &super::netcdf::placed(source, path, false, scratch)?,
            variables,
            errors,
            options,
        ),
        #[cfg(not(feature = "netcdf"))]
        Contents::Netcdf(source) => Err(super::lacks_netcdf(source)),
        Contents::Array(_) => Err(WrongFormat.because("observations are a table or NetCDF")),
    }
}
