//! A problem and its solution.

use super::{MAX_ITEMS, Reason};
use gridstep_core::{Report, Result};

/// Items with weights and profits, and a capacity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    weights: Vec<u64>,
    profits: Vec<u64>,
    capacity: u64,
}

impl Problem {
    /// Fails unless there is a profit for each weight, and at most [`MAX_ITEMS`] of them.
    pub fn new(
        weights: impl Into<Vec<u64>>,
        profits: impl Into<Vec<u64>>,
        capacity: u64,
    ) -> Result<Self> {
        let (weights, profits) = (weights.into(), profits.into());
        if weights.len() != profits.len() {
            return Err(Reason::UnequalLengths {
                weights: weights.len(),
                profits: profits.len(),
            }
            .into());
        }
        if weights.len() > MAX_ITEMS {
            return Err(Reason::TooManyItems {
                items: weights.len(),
            }
            .into());
        }
        Ok(Self {
            weights,
            profits,
            capacity,
        })
    }

    /// Each item's weight.
    pub fn weights(&self) -> &[u64] {
        &self.weights
    }

    /// Each item's profit.
    pub fn profits(&self) -> &[u64] {
        &self.profits
    }

    /// The most that the chosen items may weigh.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }
}

/// An optimal choice of items.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The optimum: the sum of the chosen items' profits.
    pub value: u64,
    /// The sum of their weights.
    pub weight: u64,
    /// Their indices, ascending.
    pub items: Vec<usize>,
    /// How the device ran. It counts no launches if the presolve left nothing to decide.
    pub report: Report,
}
