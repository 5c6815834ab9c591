//! An ensemble's file, and the result in its image.

#[cfg(feature = "netcdf")]
use super::netcdf;
use crate::array::{Array, Values};
use crate::error::{BadInput, Error, Result};
use crate::input::{self, Binary};
use crate::output::OutputFile;
use gridstep::ocean::{Lattice, Real};
use std::path::Path;
use std::str::FromStr;

pub(super) const NO_NETCDF: &str = "NetCDF needs a build with the netcdf feature";

pub(super) trait Number: Real + std::fmt::Debug + npyz::AutoSerialize {}
impl Number for f32 {}
impl Number for f64 {}

/// Where the cells of an array are.
#[derive(Clone, Copy)]
pub(super) enum Spacing {
    /// They tile the Earth, from 180 W and 90 S.
    Global,
    /// The first longitude and latitude, and the steps.
    Regular([f64; 4]),
}

pub(super) struct Variable {
    pub(super) name: Option<String>,
    pub(super) levels: usize,
}

pub(super) struct Fields {
    pub(super) lattice: Lattice,
    pub(super) members: usize,
    pub(super) variables: Vec<Variable>,
    pub(super) is_single: bool,
    pub(super) store: Store,
}

pub(super) enum Store {
    Array(Array),
    #[cfg(feature = "netcdf")]
    Netcdf(netcdf::Draft),
}

impl Fields {
    pub(super) fn read(path: &Path, spacing: Option<Spacing>, names: &[String]) -> Result<Self> {
        let usage = |message: &str| Err(Error::Usage(message.into()));
        match (input::read_binary(path)?, spacing) {
            (Binary::Array(_), _) if !names.is_empty() => {
                return usage("an array has no variables for --variable to pick");
            }
            (Binary::Array(_), None) => return usage("an array needs --grid for its coordinates"),
            (Binary::Netcdf(_), Some(_)) => {
                return usage("NetCDF has its own coordinates, and takes no --grid");
            }
            (Binary::Array(array), Some(spacing)) => Self::of_array(array, spacing),
            #[cfg(feature = "netcdf")]
            (Binary::Netcdf(source), None) => {
                netcdf::read(source, names).map_err(BadInput::of_file)
            }
            #[cfg(not(feature = "netcdf"))]
            (Binary::Netcdf(source), None) => {
                drop(source);
                Err(BadInput::of_file(NO_NETCDF))
            }
        }
        .map_err(|cause| cause.in_file(path))
    }

    fn of_array(array: Array, spacing: Spacing) -> std::result::Result<Self, BadInput> {
        let (members, levels, rows, columns) = match array.shape[..] {
            [members, rows, columns] if array.values.len() > 0 => (members, 1, rows, columns),
            [members, levels, rows, columns] if array.values.len() > 0 => {
                (members, levels, rows, columns)
            }
            _ => {
                let shape = &array.shape;
                return Err(BadInput::of_file(format!(
                    "the shape is {shape:?}, and must be (members, [levels,] lat, lon), none empty"
                )));
            }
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
        let axis = |first: f64, step: f64, len| {
            (0..len)
                .map(|nth| first + step * nth as f64)
                .collect::<Vec<_>>()
        };
        Ok(Self {
            lattice: Lattice::new(&axis(lon, lon_step, columns), &axis(lat, lat_step, rows))
                .map_err(BadInput::of_file)?,
            members,
            variables: vec![Variable { name: None, levels }],
            is_single: matches!(array.values, Values::F16(_) | Values::F32(_)),
            store: Store::Array(array),
        })
    }

    pub(super) fn layers(&self) -> usize {
        self.variables.iter().map(|variable| variable.levels).sum()
    }

    /// By member, layer, latitude and longitude. An array gives them up.
    pub(super) fn take_values<F: Number>(&mut self) -> std::result::Result<Vec<F>, BadInput> {
        match &mut self.store {
            Store::Array(array) => {
                let values = std::mem::replace(&mut array.values, Values::F32(Vec::new()));
                Ok((0..values.len())
                    .map(|at| F::nearest(values.get(at)))
                    .collect())
            }
            #[cfg(feature = "netcdf")]
            Store::Netcdf(draft) => draft.values(self.members).map_err(BadInput::of_file),
        }
    }

    pub(super) fn write<F: Number>(&self, file: &OutputFile, values: &[F]) -> Result<()> {
        #[cfg(feature = "netcdf")]
        if file.is_netcdf() {
            return file.replace(|sink| {
                netcdf::write(self, values, sink)
                    .map_err(|cause| std::io::Error::other(cause.to_string()))
            });
        }
        let shape = match &self.store {
            Store::Array(array) => array.shape.clone(),
            #[cfg(feature = "netcdf")]
            Store::Netcdf(_) => vec![
                self.members,
                self.layers(),
                self.lattice.lats().len(),
                self.lattice.lons().len(),
            ],
        };
        file.write_array(values, &shape)
    }
}

impl FromStr for Spacing {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let numbers = text
            .split(',')
            .map(|number| number.trim().parse().ok())
            .collect::<Option<Vec<_>>>();
        match numbers.and_then(|numbers| numbers.try_into().ok()) {
            Some(numbers) => Ok(Self::Regular(numbers)),
            None if text.eq_ignore_ascii_case("global") => Ok(Self::Global),
            None => Err(
                "give global, or the first longitude and latitude and their steps: LON,LAT,DLON,DLAT",
            ),
        }
    }
}
