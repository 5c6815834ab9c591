//! `gridstep assimilate`.

mod fields;
#[cfg(feature = "netcdf")]
mod netcdf;
mod observations;
mod ranks;

use crate::arguments::{Common, Precision};
use crate::error::{BadInput, Error, Result};
use crate::input::{MAX_TEXT_BYTES, read_text};
use crate::output::{Float, OutputFile, print, render};
use crate::progress::with_bar;
use bytemuck::{cast_slice, cast_slice_mut};
use fields::{Fields, NO_NETCDF, Number, Spacing};
use gridstep::ocean::{self, Ensemble, Problem};
use gridstep::{AnyBackend, Backend, Report, balance};
use ranks::Ranks;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// NetCDF, or .npy shaped (members, [levels,] lat, lon) with NaN for land
    #[arg(long, value_name = "FILE")]
    ensemble: PathBuf,
    /// A table of lon, lat, value and error, and perhaps level and variable
    #[arg(long, value_name = "FILE")]
    observations: PathBuf,
    /// The distance at which an observation's weight reaches zero
    #[arg(long, value_name = "R")]
    radius_km: f64,
    /// The coordinates of a .npy: global, or the first cell's centre and the steps
    #[arg(
        long,
        value_name = "global|LON,LAT,DLON,DLAT",
        allow_hyphen_values = true
    )]
    grid: Option<Spacing>,
    /// The variables of a NetCDF file to analyse [default: all that have members]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    variable: Vec<String>,
    /// Multiplies the ensemble's covariance where there are observations
    #[arg(long, default_value_t = 1.0)]
    inflation: f64,
    /// What to compute in [default: the ensemble's own]
    #[arg(long)]
    precision: Option<Precision>,
    #[command(flatten)]
    choices: observations::Choices,
}

#[derive(Serialize)]
struct Record {
    points: usize,
    observations_used: usize,
    observations_skipped: usize,
    rms_before: Option<Float<f64>>,
    rms_after: Option<Float<f64>>,
    imbalance: f64,
    ranks: usize,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let ranks = ranks::join()?;
    Request {
        common,
        arguments,
        ranks: &*ranks,
    }
    .run()
    .map_err(|error| ranks.fail(error))
}

/// Every rank reads the files, and the first one writes and prints.
struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    ranks: &'a dyn Ranks,
}

impl Request<'_> {
    fn run(&self) -> Result<()> {
        let Arguments {
            ensemble,
            grid,
            variable,
            precision,
            ..
        } = self.arguments;
        let file = if self.ranks.rank() == 0 {
            OutputFile::of(self.common)?
        } else {
            None
        };
        if file.as_ref().is_some_and(OutputFile::is_netcdf) && !cfg!(feature = "netcdf") {
            return Err(Error::Usage(NO_NETCDF.into()));
        }
        let fields = Fields::read(ensemble, *grid, variable)?;
        match precision.map_or(fields.is_single, |precision| precision == Precision::F32) {
            true => self.answer::<f32>(fields, file),
            false => self.answer::<f64>(fields, file),
        }
    }

    fn answer<F: Number>(&self, mut fields: Fields, file: Option<OutputFile>) -> Result<()> {
        let Arguments {
            ensemble: ensemble_path,
            observations: path,
            radius_km,
            choices,
            ..
        } = self.arguments;
        let (observations, lines) = observations::read(
            &read_text(path, MAX_TEXT_BYTES)?,
            choices,
            &fields.variables,
        )
        .map_err(|cause| cause.in_file(path))?;
        let values = fields
            .take_values::<F>()
            .map_err(|cause| cause.in_file(ensemble_path))?;
        let ensemble = Ensemble::new(
            fields.lattice.clone(),
            fields.members,
            fields.layers(),
            values,
        )?;
        let explain = |error| match error {
            Error::Ocean(ocean::Error::BadObservation {
                observation,
                reason,
            }) => {
                BadInput::at(lines[observation], format!("the observation {reason}")).in_file(path)
            }
            error => error,
        };
        let (backend, start) = (self.ranks.open(self.common)?, Instant::now());
        let rms_before = ensemble.misfit(&observations).map(Float);
        let mut problem = Problem::new(ensemble, &observations, *radius_km)
            .map_err(|error| explain(error.into()))?;
        let (imbalance, report) = self.analyse(&backend, &mut problem).map_err(explain)?;
        if self.ranks.rank() > 0 {
            return Ok(());
        }
        let record = Record {
            seconds: start.elapsed().as_secs_f64(),
            points: problem.points().len(),
            observations_used: problem.observations_used(),
            observations_skipped: observations.len() - problem.observations_used(),
            rms_before,
            rms_after: problem.ensemble().misfit(&observations).map(Float),
            imbalance,
            ranks: self.ranks.count(),
            backend: backend.info().backend,
            sync: report.way.to_string(),
        };
        file.map(|file| fields.write(&file, problem.ensemble().values()))
            .transpose()?;
        print(&[render(self.common, &record)?])
    }

    /// Leaves the whole analysis with the first rank, and returns the imbalance too.
    fn analyse<F: Number>(
        &self,
        backend: &AnyBackend,
        problem: &mut Problem<F>,
    ) -> Result<(f64, Report)> {
        let Self { ranks, common, .. } = self;
        let options = ocean::Options::default()
            .run(common.options())
            .inflation(self.arguments.inflation);
        let points = problem.points().len();
        let (mut bounds, mut imbalance) = (vec![points; ranks.count() + 1], 1.0);
        bounds[0] = 0;
        // One rank decides, since unlike devices may count an observation at the radius differently.
        if ranks.count() > 1 && ranks.rank() == 0 {
            let split = balance::split(
                backend,
                &problem.filter(backend, 0..points, &options)?.costs(),
                ranks.count(),
            )?;
            (bounds, imbalance) = (split.bounds, split.imbalance);
        }
        ranks.broadcast(cast_slice_mut(&mut bounds));

        let part = |rank: usize| bounds[rank]..bounds[rank + 1];
        let report =
            with_bar(|watch| problem.analyse(backend, part(ranks.rank()), &options, Some(watch)))?;
        if ranks.rank() > 0 {
            ranks.send_to_first(cast_slice(&problem.part(part(ranks.rank()))?));
        } else {
            for rank in 1..ranks.count() {
                let mut values = problem.part(part(rank))?;
                ranks.receive_from(rank, cast_slice_mut(&mut values));
                problem.set_part(part(rank), &values)?;
            }
        }
        Ok((imbalance, report))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            points,
            observations_used: used,
            observations_skipped: skipped,
            imbalance,
            ..
        } = self;
        write!(
            formatter,
            "points {points}\nobservations {used} used, {skipped} skipped"
        )?;
        if let (Some(before), Some(after)) = (self.rms_before, self.rms_after) {
            write!(formatter, "\nrms {before:?} before, {after:?} after")?;
        }
        write!(formatter, "\nimbalance {imbalance:?}")
    }
}
