//! What became of each system.

use super::Method;
use super::kernel::status::{BY_STABLE, ILL_CONDITIONED, SOLVED};
use gridstep_core::Report;
use std::fmt;

/// Whether a system's `x` can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It solves a system within rounding of the one given, which is not close to singular.
    Solved,
    /// It solves a system within rounding of the one given, but may have no correct digit.
    ///
    /// With the rows or the columns scaled alike, `|A| |x| / |d|` in the maximum norm, or an estimate of
    /// the matrix's condition, is above a sixteenth of 1/epsilon.
    /// A singular matrix ends here if rounding hides its zero pivot.
    /// So does an `x` so small that underflow has taken more than four of its bits.
    IllConditioned,
    /// There is none: the matrix is singular, the data is not finite, or `x` is too large or too
    /// small for its type. Without the fallback, the method may also have declined the system.
    Failed,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Solved => "solved",
            Self::IllConditioned => "ill-conditioned",
            Self::Failed => "failed",
        })
    }
}

/// What became of one system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether its `x` can be trusted.
    pub status: Status,
    /// The method that gave it this status.
    pub method: Method,
}

impl Outcome {
    /// From a status word, which `planned` or the stable method wrote.
    pub(super) fn of(word: u32, planned: Method) -> Self {
        Self {
            status: match word % BY_STABLE {
                SOLVED => Status::Solved,
                ILL_CONDITIONED => Status::IllConditioned,
                _ => Status::Failed,
            },
            method: match word < BY_STABLE {
                true => planned,
                false => Method::Stable,
            },
        }
    }
}

/// What became of a batch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcomes {
    /// One for each system.
    pub systems: Vec<Outcome>,
    /// How the device ran.
    pub report: Report,
}

impl Outcomes {
    /// Whether every system is [`Status::Solved`].
    pub fn all_solved(&self) -> bool {
        (self.systems.iter()).all(|outcome| outcome.status == Status::Solved)
    }
}
