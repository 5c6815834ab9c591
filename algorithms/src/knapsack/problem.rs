//! A problem, its solution, and why there may be none.

use super::MAX_ITEMS;
use gridstep_core::Error;
use gridstep_core::Report;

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
    ) -> Result<Self, Error> {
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

/// Why a knapsack problem has no solution.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// Not every item has a weight and a profit.
    #[error("there are {weights} weights and {profits} profits")]
    UnequalLengths {
        /// How many weights there are.
        weights: usize,
        /// How many profits there are.
        profits: usize,
    },

    /// There are more than [`MAX_ITEMS`].
    #[error("there are {items} items, and the limit is {MAX_ITEMS}")]
    TooManyItems {
        /// How many there are.
        items: usize,
    },

    /// A text is no number.
    #[error("{text:?} is not a decimal number of at most 38 digits")]
    NotDecimal {
        /// As it was given.
        text: String,
    },

    /// An item weighs less than nothing.
    #[error("item {item} has a negative weight")]
    NegativeWeight {
        /// Which item.
        item: usize,
    },

    /// Not even the empty choice would fit.
    #[error("the capacity is negative")]
    NegativeCapacity,

    /// The decimals cannot be made whole numbers.
    #[error(
        "the {what} do not fit in 64 bits once they are scaled by 10^{places} to whole numbers"
    )]
    TooManyDigits {
        /// What it is about.
        what: &'static str,
        /// The decimal places.
        places: u32,
    },

    /// The profits are too large.
    #[error("the optimum may not fit in 64 bits")]
    ProfitOverflow,

    /// The result failed the host's check, which points at a faulty driver.
    #[error("the device's items do not add up to its optimum, or do not fit")]
    Inconsistent,
}

impl gridstep_core::Reason for Reason {}
