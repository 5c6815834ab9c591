//! Why sequences cannot be aligned.

use super::{MAX_COST, MAX_SCORE};

/// Why sequences cannot be aligned. Sequences and positions count from 0, and lines from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// A sequence has a letter that the matrix lacks.
    #[error(
        "sequence {sequence} has '{}' at position {position}, which is not in the alphabet",
        letter.escape_ascii()
    )]
    BadLetter {
        /// Which sequence.
        sequence: usize,
        /// Where in it.
        position: usize,
        /// The letter.
        letter: u8,
    },

    /// The text of a matrix cannot be read.
    #[error("line {line} of the matrix {reason}")]
    BadMatrix {
        /// Which line.
        line: usize,
        /// Why.
        reason: String,
    },

    /// A score is out of range.
    #[error("the score of two letters must be from -{MAX_COST} to {MAX_COST}, not {score}")]
    BadScore {
        /// As it was given.
        score: i64,
    },

    /// The costs of gaps are out of range.
    #[error(
        "a gap cannot cost {open} to open and {extend} to extend: \
         extending must cost no more than opening, and that at most {MAX_COST}"
    )]
    BadGaps {
        /// The cost of its first letter.
        open: u32,
        /// The cost of each further one.
        extend: u32,
    },

    /// A score might overflow.
    #[error("query {query} and target {target} might score {bound}, and the limit is {MAX_SCORE}")]
    ScoreTooLarge {
        /// Which query.
        query: usize,
        /// Which target.
        target: usize,
        /// The most that they could score.
        bound: u64,
    },

    /// A pair has an index out of range.
    #[error("pair {pair} names sequence {sequence}, and there are only {sequences}")]
    NoSuchSequence {
        /// Which pair.
        pair: usize,
        /// Which sequence.
        sequence: usize,
        /// How many there are.
        sequences: usize,
    },

    /// The results do not fit in the host's memory.
    #[error("the host has no memory for the results of {pairs} pairs")]
    TooManyPairs {
        /// How many there are.
        pairs: u128,
    },

    /// The sequences are of an aligner with other letters.
    #[error("the sequences were uploaded for another alphabet")]
    OtherAlphabet,
}

impl gridstep_core::Reason for Reason {}
