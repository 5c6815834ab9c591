//! From the files to the library's terms.

use super::Request;
use crate::draft;
use crate::error::{Error, Result};
use crate::input;
use gridstep::ocean::{
    self, Diagnosis, Domain, Fate, Lattice, Levels, MAX_DAYS, Observation, Place, depth_of_pressure,
};
use gridstep_io::ocean::{
    Choice, Ensemble, Observations, Variable, Vertical, date_of, read_observations,
};
use gridstep_io::{ErrorKind, Summary};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The latitude for the depths of levels of pressure, which differ by under 0.3% from those anywhere else.
const MIDDLE_LATITUDE: f64 = 45.0;

pub(super) struct Inputs<'a> {
    pub(super) ensemble: Ensemble,
    pub(super) domain: Domain,
    /// Those of all files in turn.
    pub(super) observations: Vec<Observation>,
    pub(super) tables: Vec<(&'a Path, Observations)>,
    _copies: Vec<NamedTempFile>,
}

impl<'a> Request<'a> {
    pub(super) fn read(&self) -> Result<Inputs<'a>> {
        let (arguments, mut copies) = (self.arguments, Vec::<NamedTempFile>::new());
        check_distinct(&arguments.ensemble)?;
        check_distinct(&arguments.observations)?;
        let scratch = &mut || -> std::io::Result<PathBuf> {
            // One that has served for a check is empty again.
            copies.retain(|own| own.path().metadata().is_ok_and(|own| own.len() > 0));
            copies.push(draft::new()?);
            Ok(copies[copies.len() - 1].path().into())
        };
        let choice = Choice {
            spacing: arguments.grid,
            grid_file: arguments.grid_file.clone(),
            variables: arguments.variable.clone(),
            levels: arguments.levels.clone(),
            window: arguments.window(None),
            is_one_of_several: arguments.ensemble.len() > 1,
            trusts_length: self.ranks.rank() > 0,
        };
        let refusal = |path: &Path, error: gridstep_io::Error| match error.kind() {
            ErrorKind::BadOption => Error::Usage(error.to_string()),
            _ => Error::in_file(path, error),
        };
        let first = &arguments.ensemble[0];
        let (mut ensemble, mut summary) = Ensemble::open(input::open(first)?, &choice, scratch)
            .map_err(|error| refusal(first, error))?;
        for path in &arguments.ensemble[1..] {
            ensemble
                .add(input::open(path)?, &choice, scratch)
                .map_err(|error| refusal(path, error))?;
        }
        summary.notes.extend(
            choice
                .is_one_of_several
                .then(|| format!("the first of {} files", arguments.ensemble.len())),
        );
        self.report(first, &summary);
        let domain = domain_of(&ensemble).map_err(|cause| Error::in_file(first, cause))?;

        let options = arguments
            .value_column
            .iter()
            .fold(arguments.reading.options(), |options, name| {
                options.column("value", name)
            });
        let (errors, mut tables) = (arguments.error.clone().unwrap_or_default(), Vec::new());
        for path in &arguments.observations {
            let read = read_observations(
                input::open(path)?,
                &ensemble.variables,
                &errors,
                &options,
                scratch,
            );
            let (table, summary) = read.map_err(|cause| Error::in_file(path, cause))?;
            self.report(path, &summary);
            tables.push((path.as_path(), table));
        }
        let observations = tables
            .iter()
            .flat_map(|own| &own.1.all)
            .map(|own| observation_of(own, &domain))
            .collect();
        Ok(Inputs {
            ensemble,
            domain,
            observations,
            tables,
            _copies: copies,
        })
    }

    fn report(&self, path: &Path, summary: &Summary) {
        if self.ranks.rank() == 0 {
            input::report(self.common, path, summary);
        }
    }
}

/// Patterns of the shell may overlap.
fn check_distinct(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashSet::new();
    match paths
        .iter()
        .find(|path| path.canonicalize().is_ok_and(|own| !seen.insert(own)))
    {
        Some(path) => Err(Error::Usage(format!(
            "{} is given twice, and would count twice",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn domain_of(ensemble: &Ensemble) -> gridstep::Result<Domain> {
    let grid = &ensemble.grid;
    let lattice = match grid.is_curvilinear() {
        true => Lattice::curvilinear(grid.columns, &grid.lons, &grid.lats)?,
        false => Lattice::new(&grid.lons, &grid.lats)?,
    };
    let levels = |own: &Variable| match (own.depths.is_empty(), own.is_in_decibars) {
        (true, _) => Ok(Levels::counted(own.levels)),
        (_, true) => Levels::at(&Vec::from_iter(
            own.depths
                .iter()
                .map(|&own| depth_of_pressure(own, MIDDLE_LATITUDE)),
        )),
        _ => Levels::by_cell(own.levels, &own.depths),
    };
    Domain::new(
        lattice,
        ensemble.members(),
        ensemble
            .variables
            .iter()
            .map(levels)
            .collect::<gridstep::Result<_>>()?,
    )
}

fn observation_of(own: &gridstep_io::ocean::Observation, domain: &Domain) -> Observation {
    let place = Place {
        lon: own.lon,
        lat: own.lat,
    };
    let mut found = match own.vertical {
        Vertical::Level(level) => Observation::new(
            place,
            domain.first_layer(own.variable) + level,
            own.value,
            own.error,
        ),
        Vertical::Metres(depth) => {
            Observation::at_depth(place, own.variable, depth, own.value, own.error)
        }
        Vertical::Decibars(pressure) => {
            Observation::at_pressure(place, own.variable, pressure, own.value, own.error)
        }
    };
    (found.time, found.is_flagged) = (own.time, own.is_flagged);
    found
}

impl Inputs<'_> {
    /// The file of an observation, and its place there.
    pub(super) fn origin(&self, mut observation: usize) -> (&Path, &Observations, usize) {
        let mut file = 0;
        while observation >= self.tables[file].1.all.len() {
            (file, observation) = (file + 1, observation - self.tables[file].1.all.len());
        }
        (self.tables[file].0, &self.tables[file].1, observation)
    }

    /// A sentence if the ensemble has a date, and no observation that was used is near it. A model's may be nominal.
    pub(super) fn date_warning(&self, diagnoses: &[Diagnosis]) -> Option<String> {
        let (time, used) = (
            self.ensemble.time?,
            self.observations
                .iter()
                .zip(diagnoses)
                .filter(|own| own.1.fate == Fate::Used),
        );
        let (days, date) = (
            used.filter_map(|own| Some((own.0.time? - time).abs()))
                .reduce(f64::min)?
                / 86_400.0,
            date_of(time)?,
        );
        (days > MAX_DAYS).then(|| format!("the ensemble is of {date}, and the nearest observation that was used is {days:.0} days from that"))
    }

    pub(super) fn name_of(&self, variable: usize) -> &str {
        self.ensemble.variables[variable]
            .name
            .as_deref()
            .unwrap_or("value")
    }

    /// Puts the library's refusal in the terms of the files and the options.
    pub(super) fn explain(&self, error: gridstep::Error) -> Error {
        match error.reason() {
            Some(&ocean::Reason::BadObservation {
                observation,
                reason,
            }) => {
                let (path, table, nth) = self.origin(observation);
                Error::in_file(
                    path,
                    table.refusal(nth, &format!("the observation {reason}")),
                )
            }
            Some(ocean::Reason::TimesFarApart { days }) => {
                let times = || self.observations.iter().filter_map(|own| own.time);
                let [first, last] = [f64::min, f64::max]
                    .map(|pick| times().reduce(pick).and_then(date_of).unwrap_or_default());
                let cause = format!(
                    "the observations span {days:.1} days, from {first} to {last}; choose some with --time and --window"
                );
                Error::in_file(self.tables[0].0, cause)
            }
            Some(ocean::Reason::NoDepth { .. }) => Error::Usage(format!("{error} with --levels")),
            Some(ocean::Reason::BadOption { .. }) => Error::Usage(error.to_string()),
            _ => error.into(),
        }
    }
}
