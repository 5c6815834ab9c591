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

    /// Not every item has a quantity.
    #[error("there are {items} items and {quantities} quantities")]
    UnequalQuantities {
        /// How many items there are.
        items: usize,
        /// How many quantities there are.
        quantities: usize,
    },

    /// The items' copies make more than [`MAX_ITEMS`] bundles.
    #[error(
        "the quantities make more than {MAX_ITEMS} bundles of copies: lower them, or leave out some items"
    )]
    TooManyPieces,

    /// An unlimited item weighs nothing, or next to nothing.
    #[error(
        "item {item}, counting from 0, is unlimited, has a profit and weighs nothing or next to \
         nothing: give it a weight, or leave it out"
    )]
    Unbounded {
        /// Which item.
        item: usize,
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
        "the {what} have more than 38 digits once they are scaled by 10^{places} to whole numbers: round them"
    )]
    TooManyDigits {
        /// What it is about.
        what: &'static str,
        /// The decimal places.
        places: u32,
    },

    /// The weights or the profits of all copies that fit add up to more than [`MAX_TOTAL`](super::MAX_TOTAL).
    #[error("as whole numbers, the {what} add up to more than 2^126: round them to fewer digits")]
    TooLarge {
        /// What it is about.
        what: &'static str,
    },

    /// The value or its bound is beyond the type of the problem's numbers.
    #[error("the optimum may not fit in 64 bits: make the problem with Problem::wide")]
    ProfitOverflow,

    /// No method could prove an optimum within the memory.
    #[error(
        "memory ran out before an optimum was proved: give a time limit (--time-limit, or \
         Options::time_limit) to get the best solution found, with its bound, or raise a memory \
         budget if you set one"
    )]
    Unproved,

    /// The options are not for a [`Solver`](super::Solver) or a [`Batch`](super::Batch), which never wait.
    #[error("a Solver and a Batch have only the dense row, and no time limit: call solve_with")]
    NeedsWaits,

    /// The result failed the host's check, which points at a faulty driver.
    #[error("the device's items do not add up to its optimum, or do not fit")]
    Inconsistent,
}

impl gridstep_core::Reason for Reason {}
