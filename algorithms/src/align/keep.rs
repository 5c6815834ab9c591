//! Which pairs of a search are kept.

use super::solver::Candidate;
use super::{Alignment, Mode, Scoring};
use gridstep_core::{Error, Result, check_range};
use std::cmp::Reverse;

/// Which pairs are hits. By default they are all that have a local alignment, or all in another mode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Keep {
    top: Option<usize>,
    min_score: Option<f64>,
}

impl Keep {
    /// Every pair, even one whose alignment is empty.
    pub const ALL: Self = Self {
        top: None,
        min_score: Some(f64::NEG_INFINITY),
    };

    /// At most so many for each query, which must be one or more. Of equals, the first targets are kept.
    pub fn top(mut self, top: usize) -> Self {
        self.top = Some(top);
        self
    }

    /// Only those that reach a score, in the unit that the scoring was given in.
    pub fn min_score(mut self, score: f64) -> Self {
        self.min_score = Some(score);
        self
    }
}

/// A pair that was kept. Hits come by query, and the best first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The query's place, from 0.
    pub query: usize,
    /// The target's place, from 0.
    pub target: usize,
    /// Their alignment.
    pub alignment: Alignment,
}

/// The best pairs so far.
#[derive(Debug)]
pub(super) struct Ranking {
    pub(super) top: usize,
    pub(super) least: i32,
    kept: Vec<Candidate>,
    /// So many were left when they were last sorted.
    settled: usize,
}

impl Ranking {
    pub(super) fn new(keep: Keep, scoring: &Scoring, mode: Mode) -> Result<Self> {
        let top = keep.top.unwrap_or(usize::MAX);
        check_range("the hits to keep for a query", top as u64, 1..=u64::MAX)?;
        let least = match keep.min_score {
            Some(score) if score.is_nan() => {
                return Err(Error::Unusable("the least score is not a number".into()));
            }
            Some(score) => {
                // The product may be rounded either way.
                let near = (score * f64::from(scoring.matrix.scale())).round() as i32;
                near.saturating_add((scoring.unscaled(near) < score).into())
            }
            None if mode == Mode::Local => 1,
            None => i32::MIN,
        };
        Ok(Self {
            top,
            least,
            kept: Vec::new(),
            settled: 0,
        })
    }

    pub(super) fn offer(&mut self, candidates: impl Iterator<Item = Candidate>) {
        self.kept
            .extend(candidates.filter(|own| own.score >= self.least));
        if self.kept.len() > 2 * self.settled {
            self.settle();
        }
    }

    /// By query, and the best first.
    pub(super) fn settle(&mut self) -> &[Candidate] {
        if self.kept.len() > self.settled {
            self.kept
                .sort_by_key(|own| (own.query, Reverse(own.score), own.target));
            let (mut query, mut count) = (0, 0);
            self.kept.retain(|own| {
                (query, count) = (own.query, if own.query == query { count + 1 } else { 1 });
                count <= self.top
            });
            self.settled = self.kept.len();
        }
        &self.kept
    }
}
