//! An ocean's ensemble, as an array or as NetCDF, and the observations to correct it by.

mod ensemble;
#[cfg(feature = "netcdf")]
mod netcdf;
mod observations;

pub use ensemble::{Ensemble, Spacing, Variable};
pub use observations::{Observation, Observations, read_observations};
