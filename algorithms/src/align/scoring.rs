//! A matrix with the costs of gaps.

use super::kernel::HOPELESS;
use super::{MAX_COST, Matrix, Reason, scale};
use gridstep_core::Result;

/// How an alignment scores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scoring {
    pub(super) matrix: Matrix,
    pub(super) open: i32,
    pub(super) extend: i32,
    /// The most that a pair of letters gains.
    highest: u64,
    /// The matrix's [`compared_letters`](Matrix::compared_letters).
    pub(super) compared: Option<usize>,
}

impl Scoring {
    /// A gap of `n` letters costs `open + (n - 1) * extend`, so BLAST's "11/1" is 12 and 1 here.
    /// Fails if `extend` exceeds `open`, since two gaps would then be cheaper than one.
    pub fn new(matrix: Matrix, open: u32, extend: u32) -> Result<Self> {
        if extend > open || open > MAX_COST {
            return Err(Reason::BadGaps { open, extend }.into());
        }
        Self::decimal(matrix, open.into(), extend.into())
    }

    /// The same for costs of up to four decimal places. All scores and costs are then multiplied by one
    /// [`scale`](Matrix::scale), and so is that of an [`Alignment`](super::Alignment).
    pub fn decimal(matrix: Matrix, open: f64, extend: f64) -> Result<Self> {
        let scale = scale::common(&[open, extend], matrix.scale())?;
        if extend < 0.0 || extend > open {
            let [open, extend] = [open, extend].map(|own| own.to_string());
            return Err(Reason::BadCosts { open, extend }.into());
        }
        let matrix = matrix.rescaled(scale)?;
        let highest = matrix.scores().iter().copied().fold(0, i32::max) as u64;
        Ok(Self {
            highest,
            compared: matrix.compared_letters(),
            matrix,
            open: scale::whole(open, scale)?,
            extend: scale::whole(extend, scale)?,
        })
    }

    /// The scores of letters.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// An alignment's score in the unit that was given.
    pub fn unscaled(&self, score: i32) -> f64 {
        f64::from(score) / f64::from(self.matrix.scale())
    }

    /// What a gap of so many letters costs, times the [`scale`](Matrix::scale).
    pub fn gap(&self, letters: u32) -> u64 {
        (letters.checked_sub(1)).map_or(0, |more| {
            self.open as u64 + u64::from(more) * self.extend as u64
        })
    }

    /// The most that so many pairs of letters score.
    pub(super) fn bound(&self, pairs: u32) -> u64 {
        u64::from(pairs) * self.highest
    }

    /// The most letters of one sequence in an alignment with so many of the other that scores `least`.
    pub(super) fn reach(&self, letters: u32, least: i32) -> u32 {
        let spare = self.bound(letters).saturating_add_signed(-i64::from(least));
        let gaps = spare.checked_div(self.extend as u64).unwrap_or(u64::MAX);
        letters.saturating_add(gaps.try_into().unwrap_or(u32::MAX))
    }

    /// A gap that is longer has no part in any alignment.
    pub(super) fn longest_gap(&self) -> i32 {
        -HOPELESS / self.extend.max(1)
    }

    /// The screening kernels' table, by the held letter. That is the target's if it is `transposed`.
    pub(super) fn padded_gains(&self, transposed: bool) -> Vec<i32> {
        let len = self.matrix.letters().len();
        let gain = |held: usize, streamed: usize| {
            let (row, column) = if transposed {
                (streamed, held)
            } else {
                (held, streamed)
            };
            let score =
                (row < len && column < len).then(|| self.matrix.scores()[row * len + column]);
            // No path takes a pair of letters that costs more than two gaps.
            score.map_or(0, |own| own.max(-2 * self.open) + self.open)
        };
        (0..=len)
            .flat_map(|held| (0..=len).map(move |streamed| gain(held, streamed)))
            .collect()
    }

    /// The pairwise kernel's table.
    pub(super) fn gains(&self) -> Vec<i32> {
        let padding = self.matrix.letters().iter().map(|_| &0);
        (self.matrix.scores().iter().chain(padding))
            .map(|score| score + self.open)
            .collect()
    }
}
