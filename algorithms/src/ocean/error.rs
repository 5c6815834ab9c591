//! Why an ensemble cannot be analysed.

/// Why an ensemble cannot be analysed. Points, observations and layers count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("the radius must be positive, not {radius}")]
    BadRadius { radius: f64 },

    #[error("the inflation must be from 1e-6 to 1e6, not {inflation}")]
    BadInflation { inflation: f64 },

    #[error("the {array} has {len} elements, and should have {expected}")]
    WrongLength {
        array: &'static str,
        len: usize,
        expected: usize,
    },

    #[error("the {axis} must be finite and all rise or all fall, which number {index} does not")]
    BadAxis { axis: &'static str, index: usize },

    #[error("point {point} is not on the sphere")]
    BadPoint { point: usize },

    #[error("observation {observation} {reason}")]
    BadObservation {
        observation: usize,
        reason: &'static str,
    },

    #[error(
        "entry {entry} in the list of point {point} names no observation, or its distance is negative or NaN"
    )]
    BadEntry { point: usize, entry: usize },

    #[error("the filter was made without places, so its distances must be listed")]
    NoPlaces,

    #[error(
        "the observations near point {point} are so much more precise than the ensemble that {number} \
         cannot solve for them"
    )]
    IllConditioned { point: usize, number: &'static str },

    #[error(transparent)]
    Balance(crate::balance::Error),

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
    pub(super) fn check_length(
        array: &'static str,
        len: usize,
        expected: usize,
    ) -> Result<(), Self> {
        (len == expected).then_some(()).ok_or(Self::WrongLength {
            array,
            len,
            expected,
        })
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
