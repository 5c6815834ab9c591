//! The options of `gridstep assimilate`.

use crate::common::Precision;
use crate::input::{Reading, reads};
use gridstep::ocean::MAX_DAYS;
use gridstep_io::Format;
use gridstep_io::ocean::{Errors, Spacing, seconds_of, time_of};
use std::path::PathBuf;

const EXAMPLE: &str = r#"Example, whose first line saves three members of one cell as NumPy would:
  printf "\223NUMPY\1\0\066\0{'descr':'|u1','fortran_order':False,'shape':(3,1,1)}\n\1\2\3" > members.npy
  printf 'lon,lat,value,error\n0,0,3,1\n' | gridstep assimilate --ensemble members.npy --grid global --observations - --radius-km 500"#;
const ROLES: &[&str] = &[
    "lon", "lat", "value", "error", "depth", "pressure", "level", "variable", "time", "clock",
    "flag", "mode",
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(&[Format::Table], ROLES)))]
pub(crate) struct Arguments {
    /// NetCDF or .npy: one file with all members, or a file for each. An array is shaped ([members,] [levels,] lat, lon)
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    pub(super) ensemble: Vec<PathBuf>,
    /// Tables of lon, lat, value and error, with perhaps depth, time and variable; ERDDAP's CSV; or Argo's NetCDF
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    pub(super) observations: Vec<PathBuf>,
    /// The distance at which an observation's weight reaches zero
    #[arg(long, value_name = "R")]
    pub(super) radius_km: f64,
    /// The same for the difference in depth [default: all levels share their weights]
    #[arg(long, value_name = "R")]
    pub(super) vertical_radius_m: Option<f64>,
    /// The coordinates of a .npy: global, or the first cell's centre and the steps
    #[arg(
        long,
        value_name = "global|LON,LAT,DLON,DLAT",
        allow_hyphen_values = true
    )]
    pub(super) grid: Option<Spacing>,
    /// NetCDF with the coordinates, land mask or bathymetry that the members' files lack
    #[arg(long, value_name = "FILE", conflicts_with = "grid")]
    pub(super) grid_file: Option<PathBuf>,
    /// The depths of the levels in metres [default: the file's vertical axis]
    #[arg(
        long,
        value_name = "M,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    pub(super) levels: Vec<f64>,
    /// The variables of NetCDF to analyse, or names for those of an array [default: all that have members]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(super) variable: Vec<String>,
    /// The time of the analysis, such as 2024-12-31T12:00. It picks the observations, and the ensemble's nearest record
    #[arg(long, value_name = "DATE", value_parser = time_of)]
    pub(super) time: Option<f64>,
    /// The whole length of the window around that time, such as 6h [default: 10d]
    #[arg(long, value_name = "LENGTH", value_parser = seconds_of)]
    window: Option<f64>,
    /// Rejects an observation that is so many standard deviations from the ensemble's mean, counting its error and the spread
    #[arg(long, value_name = "N|off", default_value = "3", value_parser = threshold)]
    pub(super) gross_error: f64,
    /// Multiplies the ensemble's covariance where there are observations
    #[arg(long, default_value_t = 1.0)]
    pub(super) inflation: f64,
    /// Takes the analysis's spread this part of the way back to the prior spread
    #[arg(long, value_name = "ALPHA", default_value_t = 0.0)]
    pub(super) relaxation: f64,
    /// What to compute in [default: the ensemble's own]
    #[arg(long)]
    pub(super) precision: Option<Precision>,
    /// The column of the observed values, as --columns value=NAME
    #[arg(long, value_name = "NAME")]
    pub(super) value_column: Option<String>,
    /// The standard deviation of all observations, or that of each variable, in place of the file's
    #[arg(long, value_name = "SD|NAME=SD,...")]
    pub(super) error: Option<Errors>,
    /// Writes a copy of each file of the ensemble into this folder, with its analysis
    #[arg(long, value_name = "FOLDER")]
    pub(super) output_members: Option<PathBuf>,
    /// Replaces the files of the ensemble, once all are complete
    #[arg(long, conflicts_with = "output_members")]
    pub(super) in_place: bool,
    /// Writes a table of all observations, with the background, the analysis, the spreads and the fate of each
    #[arg(long, value_name = "FILE")]
    pub(super) output_observations: Option<PathBuf>,
    /// Writes a table of the bias and the RMS by variable and depth
    #[arg(long, value_name = "FILE")]
    pub(super) output_statistics: Option<PathBuf>,
    /// Writes the mean, the spread and the increment as NetCDF
    #[arg(long, value_name = "FILE")]
    pub(super) output_fields: Option<PathBuf>,
    /// Draws the increment as PNG
    #[arg(long, value_name = "FILE")]
    pub(super) output_map: Option<PathBuf>,
    /// What the map shows [default: the first variable]
    #[arg(long, value_name = "NAME", requires = "output_map")]
    pub(super) map_variable: Option<String>,
    /// The map shows the level that is nearest to this depth
    #[arg(long, value_name = "M", default_value_t = 0.0, requires = "output_map")]
    pub(super) map_depth_m: f64,
    #[command(flatten)]
    pub(super) reading: Reading,
}

impl Arguments {
    /// The middle and the length in seconds. The ensemble's `own` time is the middle of a window that has no other.
    pub(super) fn window(&self, own: Option<f64>) -> Option<[f64; 2]> {
        let time = self.time.or(self.window.and(own))?;
        Some([time, self.window.unwrap_or(MAX_DAYS * 86_400.0)])
    }

    pub(super) fn has_window(&self) -> bool {
        self.window.is_some()
    }
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    match text {
        "off" | "none" => Ok(f64::INFINITY),
        _ => text
            .parse()
            .ok()
            .filter(|&own| own > 0.0)
            .ok_or("give a positive number, or off"),
    }
}
