//! Why an ensemble cannot be analysed.

/// Why an ensemble cannot be analysed. Points, observations and layers count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The radius is out of range.
    #[error("the radius must be positive, not {radius}")]
    BadRadius {
        /// As it was given.
        radius: f64,
    },

    /// The inflation is out of range.
    #[error("the inflation must be from 1e-6 to 1e6, not {inflation}")]
    BadInflation {
        /// As it was given.
        inflation: f64,
    },

    /// An array does not have the size that the call needs.
    #[error("{array} has {len} elements, and needs {needed}")]
    WrongLength {
        /// Its name.
        array: &'static str,
        /// Its length.
        len: usize,
        /// The length that it should have.
        needed: usize,
    },

    /// The coordinates of a lattice are out of order.
    #[error("the {axis} must be finite and all rise or all fall, which number {index} does not")]
    BadAxis {
        /// Which axis.
        axis: &'static str,
        /// Which one.
        index: usize,
    },

    /// A point has no valid place.
    #[error("point {point} is not on the sphere")]
    BadPoint {
        /// Which point.
        point: usize,
    },

    /// An observation cannot be used.
    #[error("observation {observation} {reason}")]
    BadObservation {
        /// Which observation.
        observation: usize,
        /// Why.
        reason: &'static str,
    },

    /// A list of near observations has an invalid entry.
    #[error(
        "entry {entry} in the list of point {point} names no observation, or its distance is negative or NaN"
    )]
    BadEntry {
        /// Which point.
        point: usize,
        /// Which entry.
        entry: usize,
    },

    /// Distances cannot be found without places.
    #[error("the filter was made without places, so its distances must be listed")]
    NoPlaces,

    /// The result would have no correct digit.
    #[error(
        "the observations near point {point} are so much more precise than the ensemble that {number} \
         cannot solve for them"
    )]
    IllConditioned {
        /// Which point.
        point: usize,
        /// The type of number.
        number: &'static str,
    },

    /// From dividing the work.
    #[error(transparent)]
    Balance(crate::balance::Error),

    /// From the device, or from a limit that all algorithms share.
    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}

impl From<crate::balance::Error> for Error {
    fn from(error: crate::balance::Error) -> Self {
        match error {
            crate::balance::Error::Device(error) => Self::Device(error),
            error => Self::Balance(error),
        }
    }
}

impl Error {
    pub(super) fn check_length(array: &'static str, len: usize, needed: usize) -> Result<(), Self> {
        (len == needed)
            .then_some(())
            .ok_or(Self::WrongLength { array, len, needed })
    }

    pub(super) fn check_radius(radius: f64) -> Result<(), Self> {
        (radius > 0.0)
            .then_some(())
            .ok_or(Self::BadRadius { radius })
    }

    pub(super) fn check_points(range: &std::ops::Range<usize>, points: usize) -> Result<(), Self> {
        gridstep_core::check_range("the end of the points", range.end as u64, 0..=points as u64)?;
        Ok(gridstep_core::check_range(
            "the first of the points",
            range.start as u64,
            0..=range.end as u64,
        )?)
    }
}
