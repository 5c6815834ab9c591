//! A problem.

use super::{MAX_ITEMS, Reason};
use gridstep_core::Result;

/// The quantity of an item that may be taken any number of times.
pub const UNLIMITED: u64 = u64::MAX;

/// The type of a problem's numbers: `u64` or `u128`.
pub trait Whole: Copy + Into<u128> + TryFrom<u128> + sealed::Sealed {}

impl Whole for u64 {}
impl Whole for u128 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for u64 {}
    impl Sealed for u128 {}
}

/// Items with weights and profits, and a capacity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem<N = u64> {
    weights: Vec<N>,
    profits: Vec<N>,
    quantities: Option<Vec<u64>>,
    capacity: N,
}

impl Problem {
    /// One of each item. Fails unless there is a profit for each weight, and at most [`MAX_ITEMS`] of them.
    pub fn new(
        weights: impl Into<Vec<u64>>,
        profits: impl Into<Vec<u64>>,
        capacity: u64,
    ) -> Result<Self> {
        Self::checked(weights.into(), profits.into(), capacity)
    }

    /// Asks for the greatest sum of some `sizes` that is within the capacity.
    pub fn subset_sum(sizes: &[u64], capacity: u64) -> Result<Self> {
        Self::new(sizes, sizes, capacity)
    }
}

impl Problem<u128> {
    /// As [`new`](Problem::new), for numbers or an optimum beyond 64 bits.
    pub fn wide(
        weights: impl Into<Vec<u128>>,
        profits: impl Into<Vec<u128>>,
        capacity: u128,
    ) -> Result<Self> {
        Self::checked(weights.into(), profits.into(), capacity)
    }
}

impl<N: Whole> Problem<N> {
    /// Says how many there are of each item: none, some, or [`UNLIMITED`].
    pub fn with_quantities(mut self, quantities: impl Into<Vec<u64>>) -> Result<Self> {
        let quantities = quantities.into();
        if quantities.len() != self.weights.len() {
            return Err(Reason::UnequalQuantities {
                items: self.weights.len(),
                quantities: quantities.len(),
            }
            .into());
        }
        self.quantities = Some(quantities);
        Ok(self)
    }

    /// Each item's weight.
    pub fn weights(&self) -> &[N] {
        &self.weights
    }

    /// Each item's profit.
    pub fn profits(&self) -> &[N] {
        &self.profits
    }

    /// How many there are of each item, unless there is one of each.
    pub fn quantities(&self) -> Option<&[u64]> {
        self.quantities.as_deref()
    }

    /// The most that the chosen items may weigh.
    pub fn capacity(&self) -> N {
        self.capacity
    }

    pub(super) fn quantity(&self, item: usize) -> u64 {
        self.quantities().map_or(1, |all| all[item])
    }

    fn checked(weights: Vec<N>, profits: Vec<N>, capacity: N) -> Result<Self> {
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
            quantities: None,
            capacity,
        })
    }
}
