//! Data assimilation.

use crate::devices;
use crate::interrupt::interruptible;
use gridstep::ocean::{
    self, Band, Diagnosis, Domain, Field, Lattice, Levels, Map, Misfit, Observation, Options,
    Place, Real,
};
use gridstep::ranks::Alone;
use gridstep_io::ocean::{
    Cells, Errors, Observations, Sheet, Variable, Vertical, read_observations,
};
use gridstep_io::{Input, Names};
use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray4, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;

/// By member, layer, row and column.
#[derive(FromPyObject)]
pub(crate) enum Members<'py> {
    Single(PyReadonlyArray4<'py, f32>),
    Double(PyReadonlyArray4<'py, f64>),
}

/// Its name, its meaning, its unit, its levels and their depths.
type Described = (
    Option<String>,
    Option<String>,
    Option<String>,
    usize,
    Vec<f64>,
);

#[derive(FromPyObject)]
pub(crate) enum Column<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Text(Vec<String>),
}

/// A file, or the names of all columns and those that are wanted.
#[derive(FromPyObject)]
pub(crate) enum Source<'py> {
    File(PathBuf),
    Columns(Vec<String>, Vec<Column<'py>>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Setting {
    lons: Vec<f64>,
    lats: Vec<f64>,
    variables: Vec<Described>,
    errors: Vec<(Option<String>, f64)>,
    radius_km: f64,
    vertical_radius_m: Option<f64>,
    inflation: f64,
    relaxation: f64,
    gross_error: Option<f64>,
    window: Option<[f64; 2]>,
    device: String,
}

#[derive(IntoPyObject)]
pub(crate) struct Analysis<'py> {
    /// The members, the mean, the spread and the increment, one after the other.
    fields: Bound<'py, PyAny>,
    /// Thirteen numbers for each observation, and eleven for each band of depths.
    observations: Bound<'py, PyAny>,
    statistics: Bound<'py, PyAny>,
    fates: Vec<(&'static str, usize)>,
    misfits: [Option<f64>; 2],
    warning: Option<String>,
}

fn refusal(error: gridstep_io::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn variables_of(described: &[Described]) -> Vec<Variable> {
    let variable = |(name, meaning, unit, levels, depths): Described| Variable {
        name,
        meaning,
        unit,
        levels,
        depths,
        is_in_decibars: false,
    };
    described.iter().cloned().map(variable).collect()
}

fn sheet_of<'a>(names: &[String], variables: &'a [Variable]) -> gridstep_io::Result<Sheet<'a>> {
    Sheet::new(names, variables, &gridstep_io::Options::default())
}

/// The places of the columns that the observations are read from.
#[pyfunction]
pub(crate) fn observed_columns(
    names: Vec<String>,
    variables: Vec<Described>,
) -> PyResult<Vec<usize>> {
    Ok(sheet_of(&names, &variables_of(&variables))
        .map_err(refusal)?
        .wanted())
}

fn read(source: Source, setting: &Setting) -> gridstep_io::Result<Observations> {
    let (variables, errors) = (
        variables_of(&setting.variables),
        Errors(setting.errors.clone()),
    );
    let cells = |column| match column {
        Column::Numbers(numbers) => Cells::Numbers(numbers.as_array().to_vec()),
        Column::Text(texts) => Cells::Text(Names::from_iter(texts)),
    };
    match source {
        Source::Columns(names, columns) => sheet_of(&names, &variables)?
            .observations(columns.into_iter().map(cells).collect(), &errors),
        Source::File(path) => {
            let no_scratch =
                &mut || Err(std::io::Error::other("open NetCDF with netCDF4 or xarray"));
            Ok(read_observations(
                Input::open(path)?,
                &variables,
                &errors,
                &gridstep_io::Options::default(),
                no_scratch,
            )?
            .0)
        }
    }
}

#[pyfunction]
pub(crate) fn assimilate<'py>(
    members: Members<'py>,
    source: Source<'py>,
    setting: Setting,
) -> PyResult<Analysis<'py>> {
    let table = read(source, &setting).map_err(refusal)?;
    match members {
        Members::Single(members) => analyse(&members, &table, &setting),
        Members::Double(members) => analyse(&members, &table, &setting),
    }
}

fn lattice_of(columns: usize, lons: &[f64], lats: &[f64]) -> gridstep::Result<Lattice> {
    if lons.len() > columns {
        Lattice::curvilinear(columns, lons, lats)
    } else {
        Lattice::new(lons, lats)
    }
}

impl Setting {
    fn domain(&self, members: usize, columns: usize) -> gridstep::Result<Domain> {
        let levels = |(.., count, depths): &Described| {
            if depths.is_empty() {
                Ok(Levels::counted(*count))
            } else {
                Levels::by_cell(*count, depths)
            }
        };
        let variables = self
            .variables
            .iter()
            .map(levels)
            .collect::<gridstep::Result<_>>()?;
        Domain::new(
            lattice_of(columns, &self.lons, &self.lats)?,
            members,
            variables,
        )
    }

    fn options(&self) -> Options {
        let options = Options::default()
            .inflation(self.inflation)
            .relaxation(self.relaxation)
            .gross_error(self.gross_error);
        let options = self
            .vertical_radius_m
            .into_iter()
            .fold(options, Options::vertical_radius_m);
        self.window
            .into_iter()
            .fold(options, |options, [time, seconds]| {
                options.window(time, seconds)
            })
    }
}

fn analyse<'py, F: Real + Element>(
    members: &PyReadonlyArray4<'py, F>,
    table: &Observations,
    setting: &Setting,
) -> PyResult<Analysis<'py>> {
    let (py, values, count, columns) = (
        members.py(),
        members.as_slice()?,
        members.shape()[0],
        members.shape()[3],
    );
    let (fields, observations, diagnoses) = interruptible(py, || {
        let domain = setting.domain(count, columns)?;
        let observation = |own: &gridstep_io::ocean::Observation| {
            let (place, variable) = (
                Place {
                    lon: own.lon,
                    lat: own.lat,
                },
                own.variable,
            );
            let mut found = match own.vertical {
                Vertical::Level(level) => Observation::new(
                    place,
                    domain.first_layer(variable) + level,
                    own.value,
                    own.error,
                ),
                Vertical::Metres(depth) => {
                    Observation::at_depth(place, variable, depth, own.value, own.error)
                }
                Vertical::Decibars(pressure) => {
                    Observation::at_pressure(place, variable, pressure, own.value, own.error)
                }
            };
            (found.time, found.is_flagged) = (own.time, own.is_flagged);
            found
        };
        let (observations, len) = (
            Vec::from_iter(table.all.iter().map(observation)),
            values.len() / count,
        );
        // A single rank asks for all rows.
        let read = |member: usize, _| Ok(values[member * len..][..len].to_vec());
        let needs = devices::Needs {
            float64: size_of::<F>() == size_of::<f64>(),
            atomic64: false,
        };
        let backend = devices::open_with(&setting.device, needs)?;
        let found = ocean::assimilate(
            &backend,
            &Alone,
            domain,
            read,
            &observations,
            setting.radius_km,
            &setting.options(),
        )?;
        let fields =
            (0..count)
                .map(Field::Member)
                .chain([Field::Mean, Field::Spread, Field::Increment]);
        let mut all = Vec::with_capacity((count + 3) * len);
        fields.for_each(|own| all.extend(found.field(own)));
        Ok((all, observations, found.diagnoses))
    })?;
    let row = |nth: usize| {
        let (own, found) = (&observations[nth], &diagnoses[nth]);
        let numbers = [
            table.all[nth].row as f64,
            own.place.lon,
            own.place.lat,
            found.depth,
            own.time.unwrap_or(f64::NAN),
            found.variable as f64,
            own.value,
            own.error,
        ];
        numbers.into_iter().chain([
            found.background,
            found.background_spread,
            found.analysis,
            found.analysis_spread,
            f64::from(found.fate as u8),
        ])
    };
    let band = |Band {
                    variable,
                    depths,
                    level,
                    misfit,
                    ..
                }| {
        let numbers = [
            variable as f64,
            depths[0],
            depths[1],
            level.map_or(f64::NAN, |own| own as f64),
            misfit.count as f64,
        ];
        numbers.into_iter().chain(
            [misfit.bias, misfit.rms, misfit.spread]
                .into_iter()
                .flatten(),
        )
    };
    let misfit = Misfit::of(&observations, &diagnoses);
    Ok(Analysis {
        fields: fields.into_pyarray(py).into_any(),
        observations: Vec::from_iter((0..observations.len()).flat_map(row))
            .into_pyarray(py)
            .into_any(),
        statistics: Vec::from_iter(
            Band::all(&observations, &diagnoses)
                .into_iter()
                .flat_map(band),
        )
        .into_pyarray(py)
        .into_any(),
        fates: Diagnosis::tally(&diagnoses)
            .into_iter()
            .map(|(fate, count)| (fate.name(), count))
            .collect(),
        misfits: [0, 1].map(|nth| misfit.map(|own| own.rms[nth])),
        warning: Diagnosis::warning(&diagnoses),
    })
}

/// The width of a map, and its pixels.
#[pyfunction]
pub(crate) fn draw_map(
    py: Python<'_>,
    numbers: Vec<f64>,
    columns: usize,
    lons: Vec<f64>,
    lats: Vec<f64>,
) -> PyResult<(usize, Vec<u8>)> {
    let map = interruptible(py, || {
        Map::new(&lattice_of(columns, &lons, &lats)?, &numbers)
    })?;
    Ok((map.width, map.pixels.into_flattened()))
}
