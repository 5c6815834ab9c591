//! Why an ensemble cannot be analysed.

use super::MAX_DAYS;
use gridstep_core::{Error, Result, check_range};
use std::ops::Range;

/// Why an ensemble cannot be analysed. Points, observations and layers count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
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

    /// Another option is out of range.
    #[error("the {option} must be {range}, not {value}")]
    BadOption {
        /// Which one.
        option: &'static str,
        /// What it may be.
        range: &'static str,
        /// As it was given.
        value: f64,
    },

    /// A depth is needed, and not known.
    #[error(
        "layer {layer} has no depth in metres, which a vertical radius and an observation at a depth need: give the depths of the levels"
    )]
    NoDepth {
        /// Which layer.
        layer: usize,
    },

    /// A caller's own lists have no depths.
    #[error(
        "listed distances cannot be localised in the vertical: give each level points of its own"
    )]
    ListedInDepth,

    /// One analysis cannot stand for all observations.
    #[error(
        "the observations span {days:.1} days, and without a window may span {MAX_DAYS}: give the time of the analysis and a window around it"
    )]
    TimesFarApart {
        /// From the first to the last.
        days: f64,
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
         cannot solve for them: give them larger errors"
    )]
    IllConditioned {
        /// Which point.
        point: usize,
        /// The type of number.
        number: &'static str,
    },
}

impl gridstep_core::Reason for Reason {}

pub(super) fn bad_observation(observation: usize, reason: &'static str) -> Error {
    Reason::BadObservation {
        observation,
        reason,
    }
    .into()
}

pub(super) fn check_radius(radius: f64) -> Result<()> {
    match radius > 0.0 {
        true => Ok(()),
        false => Err(Reason::BadRadius { radius }.into()),
    }
}

pub(super) fn check_points(range: &Range<usize>, points: usize) -> Result<()> {
    let (first, end) = (range.start as u64, range.end as u64);
    check_range("the end of the points", end, 0..=points as u64)?;
    check_range("the first of the points", first, 0..=end)
}
