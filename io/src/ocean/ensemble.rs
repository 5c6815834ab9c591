//! The members of an ensemble, on a grid of longitudes and latitudes.

#[cfg(feature = "netcdf")]
use super::netcdf;
use crate::ErrorKind::{BadOption, WrongFormat};
use crate::input::Contents;
use crate::{Array, Error, Format, Input, Options, Result, Summary, Values};
use std::path::Path;
use std::str::FromStr;

/// Where the cells of an array are. It parses from `global` or `LON,LAT,DLON,DLAT`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// They tile the Earth, from 180 W and 90 S.
    Global,
    /// The first longitude and latitude, and the steps.
    Regular([f64; 4]),
}

/// One of the fields that each member has.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// An array's has none.
    pub name: Option<String>,
    /// As the file spells it.
    pub unit: Option<String>,
    /// At least one.
    pub levels: usize,
}

/// An ensemble's shape, and where its values are.
pub struct Ensemble {
    /// In degrees east.
    pub lons: Vec<f64>,
    /// In degrees north.
    pub lats: Vec<f64>,
    /// How many members there are.
    pub members: usize,
    /// Their levels follow each other as layers.
    pub variables: Vec<Variable>,
    /// Whether the file has floats of no more than 32 bits.
    pub is_single: bool,
    pub(super) store: Store,
}

pub(super) enum Store {
    Array(Array),
    #[cfg(feature = "netcdf")]
    Netcdf(netcdf::Dataset),
}

impl Ensemble {
    /// Reads `.npy` with its `spacing`, or NetCDF. Of that it takes the variables with these `names`, or else all
    /// that have members. NetCDF is copied to the file `scratch`, which must last as long as the ensemble.
    pub fn read(
        input: Input,
        spacing: Option<Spacing>,
        names: &[String],
        scratch: &Path,
    ) -> Result<(Self, Summary)> {
        let contents = input.contents(&Options::default(), &[Format::Npy, Format::Netcdf])?;
        match (contents, spacing) {
            (Contents::Text(..), _) => Err(WrongFormat.because("this is neither .npy nor NetCDF")),
            (Contents::Array(_), _) if !names.is_empty() => {
                Err(BadOption.because("an array has no variables for --variable to pick"))
            }
            (Contents::Array(_), None) => {
                Err(BadOption.because("an array needs --grid for its coordinates"))
            }
            (Contents::Array(array), Some(spacing)) => Self::of_array(array.real()?, spacing),
            (Contents::Netcdf(_), Some(_)) => {
                Err(BadOption.because("NetCDF has its own coordinates, and takes no --grid"))
            }
            #[cfg(feature = "netcdf")]
            (Contents::Netcdf(source), None) => netcdf::read(source, names, scratch),
            #[cfg(not(feature = "netcdf"))]
            (Contents::Netcdf(source), None) => {
                drop((source, scratch));
                Err(WrongFormat.because("NetCDF needs a build with the netcdf feature"))
            }
        }
    }

    fn of_array(array: Array, spacing: Spacing) -> Result<(Self, Summary)> {
        let (members, levels, rows, columns) = match array.shape[..] {
            [members, rows, columns] if !array.values.is_empty() => (members, 1, rows, columns),
            [members, levels, rows, columns] if !array.values.is_empty() => {
                (members, levels, rows, columns)
            }
            _ => return Err(array.misshapen("(members, [levels,] lat, lon), none empty")),
        };
        let [lon, lat, lon_step, lat_step] = match spacing {
            Spacing::Regular(numbers) => numbers,
            Spacing::Global => {
                let steps = [360.0 / columns as f64, 180.0 / rows as f64];
                [
                    steps[0] / 2.0 - 180.0,
                    steps[1] / 2.0 - 90.0,
                    steps[0],
                    steps[1],
                ]
            }
        };
        let axis =
            |first: f64, step: f64, len| (0..len).map(|nth| first + step * nth as f64).collect();
        let summary = array.summary();
        let ensemble = Self {
            lons: axis(lon, lon_step, columns),
            lats: axis(lat, lat_step, rows),
            members,
            variables: vec![Variable {
                name: None,
                unit: None,
                levels,
            }],
            is_single: matches!(array.values, Values::F16(_) | Values::F32(_)),
            store: Store::Array(array),
        };
        Ok((ensemble, summary))
    }

    /// The levels of all variables.
    pub fn layers(&self) -> usize {
        self.variables.iter().map(|variable| variable.levels).sum()
    }

    /// That of the array, or else members, layers, latitudes and longitudes.
    pub fn shape(&self) -> Vec<usize> {
        match &self.store {
            Store::Array(array) => array.shape.clone(),
            #[cfg(feature = "netcdf")]
            Store::Netcdf(_) => vec![
                self.members,
                self.layers(),
                self.lats.len(),
                self.lons.len(),
            ],
        }
    }

    /// The values by member, layer, latitude and longitude, with NaN for land, each turned into its `nearest`.
    /// An array gives them up, so this works once.
    pub fn take_values<F: Copy>(&mut self, nearest: fn(f64) -> F) -> Result<Vec<F>> {
        match &mut self.store {
            Store::Array(array) => {
                let values = std::mem::replace(&mut array.values, Values::F32(Vec::new()));
                Ok((0..values.len())
                    .map(|at| nearest(values.get(at)))
                    .collect())
            }
            #[cfg(feature = "netcdf")]
            Store::Netcdf(dataset) => dataset.values(self.members, nearest),
        }
    }

    /// Puts other `values` into the file `scratch` that it was read with. A NetCDF file keeps all else that it
    /// has, and an array becomes the variable `analysis` of a new one.
    #[cfg(feature = "netcdf")]
    pub fn write_netcdf<F: Copy + Into<f64>>(
        &self,
        values: &[F],
        nearest: fn(f64) -> F,
        scratch: &Path,
    ) -> Result<()> {
        match &self.store {
            Store::Netcdf(dataset) => dataset.update(self.members, values, nearest),
            Store::Array(_) => netcdf::create(self, values, scratch),
        }
    }
}

impl FromStr for Spacing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<_>> = text
            .split(',')
            .map(|number| number.trim().parse().ok())
            .collect();
        match numbers.and_then(|numbers| numbers.try_into().ok()) {
            Some(numbers) => Ok(Self::Regular(numbers)),
            None if text.eq_ignore_ascii_case("global") => Ok(Self::Global),
            None => Err(BadOption.because("give global, or the first longitude and latitude and their steps: LON,LAT,DLON,DLAT")),
        }
    }
}
