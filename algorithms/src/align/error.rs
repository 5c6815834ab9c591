//! Why sequences cannot be aligned.

use super::{MAX_COST, MAX_SCORE};

/// Why sequences cannot be aligned. Sequences and positions count from 0, and lines from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error(
        "sequence {sequence} has '{}' at position {position}, which is not in the alphabet",
        letter.escape_ascii()
    )]
    BadLetter {
        sequence: usize,
        position: usize,
        letter: u8,
    },

    #[error("line {line} of the matrix {reason}")]
    BadMatrix { line: usize, reason: String },

    #[error("the score of two letters must be from -{MAX_COST} to {MAX_COST}, not {score}")]
    BadScore { score: i64 },

    #[error(
        "a gap cannot cost {open} to open and {extend} to extend: \
         extending must cost no more than opening, and that at most {MAX_COST}"
    )]
    BadGaps { open: u32, extend: u32 },

    #[error("query {query} and target {target} might score {bound}, and the limit is {MAX_SCORE}")]
    ScoreTooLarge {
        query: usize,
        target: usize,
        bound: u64,
    },

    #[error("pair {pair} names sequence {sequence}, and there are only {sequences}")]
    NoSuchSequence {
        pair: usize,
        sequence: usize,
        sequences: usize,
    },

    #[error("the host has no memory for the results of {pairs} pairs")]
    TooManyPairs { pairs: u128 },

    #[error("the sequences were uploaded for another alphabet")]
    OtherAlphabet,

    #[error(transparent)]
    Device(#[from] gridstep_core::Error),
}
