//! Why a problem has no solution.

use super::MAX_ITEMS;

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
