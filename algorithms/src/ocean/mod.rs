//! Data assimilation by a local ensemble transform Kalman filter, on the sphere or anywhere.
//!
//! [`analyse`] takes an [`Ensemble`] on a [`Lattice`] and its [`Observation`]s. A [`Problem`] does the
//! same in parts, for several devices or machines. A [`Filter`] works on a device's buffers, cycle after
//! cycle, and also takes your own distances and your own ensemble in observation space.
//!
//! # Contract
//! - Each point is analysed with the observations nearer than the radius. Each variance is divided by
//!   its Gaspari-Cohn weight, which reaches zero there. The square root is the symmetric one.
//! - All layers of a point get the same weights. A point without observations stays as it was, to the
//!   bit, and so does a layer in which a member is NaN.
//! - A point's result does not depend on which others are analysed with it. Its last bits depend on the
//!   device, and its error is about epsilon times the *condition*: one plus the sum, over its
//!   observations, of the weight times the ensemble's variance over the observation's.
//! - A condition above 250,000 in `f32`, or 1e14 in `f64`, is an error.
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

mod field;
mod kernel;
mod lattice;
mod observed;
mod plan;
mod policy;
mod problem;
mod reason;
mod solver;
mod sphere;

pub use field::{Ensemble, Observation};
pub use gridstep_core::element::Real;
pub use lattice::Lattice;
pub use observed::Observed;
pub use problem::Problem;
pub use reason::Reason;
pub use solver::{Filter, Size};
pub use sphere::{EARTH_RADIUS_KM, Place};

use crate::balance::Policy;
use gridstep_core::{Backend, Result, kept};

/// The most members of an ensemble.
pub const MAX_MEMBERS: usize = 64;
/// The most levels and variables of a point.
pub const MAX_LAYERS: usize = 1 << 14;

options! {
    /// How to analyse.
    {
        inflation: f64 = 1.0,
        policy: Policy = Policy::default(),
    }
}

impl Options {
    /// Multiplies the ensemble's covariance at each point that has observations. It is 1 by default.
    pub fn inflation(mut self, inflation: f64) -> Self {
        self.inflation = inflation;
        self
    }

    /// How points are divided among the device's blocks. It changes no result.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }
}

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
