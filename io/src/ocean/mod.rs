//! An ocean's ensemble, as arrays or as NetCDF, and the observations to correct it by.

mod arrays;
mod ensemble;
#[cfg(feature = "netcdf")]
mod netcdf;
mod observations;
mod times;
mod variable;

pub use arrays::Spacing;
pub use ensemble::{Choice, Ensemble, Grid};
pub use observations::{
    Cells, Errors, Observation, Observations, Sheet, Vertical, read_observations,
};
pub use times::{date_of, seconds_of, time_of};
pub use variable::Variable;

use std::path::PathBuf;

/// Makes an empty file, which lasts as long as what is read. NetCDF can be opened only from a file, so one that is
/// packed or piped is copied there.
pub type Scratch<'a> = &'a mut dyn FnMut() -> std::io::Result<PathBuf>;

#[cfg(not(feature = "netcdf"))]
fn lacks_netcdf(_: impl std::io::Read) -> crate::Error {
    crate::ErrorKind::WrongFormat.because("NetCDF needs a build with the netcdf feature")
}
