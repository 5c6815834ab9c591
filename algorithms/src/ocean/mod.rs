//! Data assimilation by a local ensemble transform Kalman filter, on the sphere or anywhere.
//!
//! [`analyse`] takes an [`Ensemble`] on a [`Lattice`] and its [`Observation`]s. [`assimilate`] also tells what became
//! of each, and spreads the ensemble over ranks. A [`Problem`] goes in parts, for several devices. A [`Filter`] works on a
//! device's buffers, cycle after cycle, and also takes your own distances and your own ensemble in observation space.
//!
//! # Contract
//! - Each point is analysed with the observations nearer than the radius. Each variance is divided by
//!   its Gaspari-Cohn weight, which reaches zero there. The square root is the symmetric one.
//! - All layers of a point get the same weights, unless there is a [vertical radius](Options::vertical_radius_m). A layer
//!   without observations stays as it was, to the bit, and so does one in which a member is NaN.
//! - [Gross errors](Options::gross_error) are rejected by default.
//! - A point's result does not depend on which others are analysed with it, nor on observations beyond its radius. Its
//!   last bits depend on the device, and its error is about epsilon times the *condition*: one plus the sum, over its
//!   observations, of the weight times the ensemble's variance over the observation's.
//! - In `f32`, a point whose condition is above 8,000 is solved in `f64`, and one above 1e14 is an error. On a
//!   device without `f64`, one above 250,000 is.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! use gridstep::ocean::{self, Ensemble, Lattice, Observation, Options, Place};
//!
//! // Two members, at 10 and 12 degrees everywhere.
//! let lattice = Lattice::new(&[0.0, 1.0], &[0.0, 1.0])?;
//! let ensemble = Ensemble::new(lattice, 2, 1, [[10.0f32; 4], [12.0; 4]].concat())?;
//! let place = Place { lon: 0.0, lat: 0.0 };
//! let warm = Observation::new(place, 0, 14.0, 1.0); // the layer, the value and its error
//! let analysis = ocean::analyse(&backend, &ensemble, &[warm], 500.0, &Options::default())?;
//! assert!(((analysis.values()[0] + analysis.values()[4]) / 2.0 - 13.0).abs() < 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assimilation;
mod diagnosis;
mod domain;
mod field;
mod kernel;
mod lattice;
mod levels;
mod map;
mod observation;
mod observed;
mod options;
mod plan;
mod policy;
mod problem;
mod reason;
mod solver;
mod sphere;

pub use assimilation::{Assimilation, Field, assimilate};
pub use diagnosis::{Band, Diagnosis, Misfit};
pub use domain::Domain;
pub use field::Ensemble;
pub use gridstep_core::element::Real;
pub use lattice::Lattice;
pub use levels::Levels;
pub use map::Map;
pub use observation::{Fate, Observation, depth_of_pressure};
pub use observed::Observed;
pub use options::Options;
pub use problem::Problem;
pub use reason::Reason;
pub use solver::{Filter, Size};
pub use sphere::{EARTH_RADIUS_KM, Place};

use gridstep_core::{Backend, Result, kept};

/// The most members of an ensemble.
pub const MAX_MEMBERS: usize = 256;
/// The most levels and variables of a point.
pub const MAX_LAYERS: usize = 1 << 14;
/// The most days from the first observation to the last, unless a [window](Options::window) is given. It is one cycle of an Argo float.
pub const MAX_DAYS: f64 = 10.0;

/// The analysis of a whole ensemble on one device.
pub fn analyse<F: Real>(
    backend: &impl Backend,
    ensemble: &Ensemble<F>,
    observations: &[Observation],
    radius_km: f64,
    options: &Options,
) -> Result<Ensemble<F>> {
    let mut problem = Problem::new(ensemble.clone(), observations, radius_km)?;
    let points = problem.points().len();
    let analyse = || problem.analyse(backend, 0..points, options, None);
    kept::memory(backend, ("ocean", points, observations.len()), analyse)?;
    Ok(problem.into_ensemble())
}
