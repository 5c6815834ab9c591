//! Why sequences cannot be aligned.

use super::{Alphabet, Format, MAX_COST, MAX_SCORE, Matrix, Method};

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

    /// Decimal costs of gaps are out of order.
    #[error(
        "a gap cannot cost {open} to open and {extend} to extend: \
         extending must cost no more than opening, and both are given without a minus sign"
    )]
    BadCosts {
        /// The cost of its first letter.
        open: String,
        /// The cost of each further one.
        extend: String,
    },

    /// A score or a cost cannot be made whole.
    #[error(
        "{number} cannot be a score or a cost: each may have up to four decimal places, and be up to {MAX_COST} \
         times the finest step among them"
    )]
    NotScalable {
        /// As it was given.
        number: String,
    },

    /// Unequal letters would gain.
    #[error("a mismatch of {score} would reward unequal letters: for that penalty, give -{score}")]
    MismatchGains {
        /// As it was given.
        score: String,
    },

    /// No table has this name.
    #[error("no matrix is named {name:?}; those built in are {}", Matrix::NAMES.join(", "))]
    NoSuchMatrix {
        /// As it was given.
        name: String,
    },

    /// Scores of one's own have no usual gaps.
    #[error("these scores have no usual gaps: give the costs of opening one and of extending it")]
    NoGapCosts,

    /// Only nucleotides have a reverse complement.
    #[error(
        "both strands need a nucleotide scoring that has each base's complement: give one, or search the forward strand"
    )]
    NoStrands,

    /// No default scoring suits both sides.
    #[error(
        "the queries have {queries} letters and the targets {targets} letters: translate one side, or name the alphabet"
    )]
    MixedAlphabets {
        /// What they look like.
        queries: Alphabet,
        /// The same.
        targets: Alphabet,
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

    /// A global score might overflow below zero.
    #[error(
        "gaps as long as query {query} and target {target} cost {cost}, and the limit for a global alignment is \
         {MAX_SCORE}: lower the costs of gaps, or take another mode"
    )]
    GapsTooCostly {
        /// Which query.
        query: usize,
        /// Which target.
        target: usize,
        /// What a gap of each one's length costs together.
        cost: u64,
    },

    /// A method was forced that does not suit the alignment.
    #[error(
        "the method {method} needs local alignments, scores and costs of a few thousand at most, and local memory \
         for their table: leave the method open"
    )]
    CannotScreen {
        /// As it was given.
        method: Method,
    },

    /// A format has no way to write a name.
    #[error(
        "the {side} named {name:?} cannot be written as .{format}, since that name {fault}: rename it"
    )]
    BadName {
        /// Which format.
        format: Format,
        /// `query` or `target`.
        side: &'static str,
        /// The name.
        name: String,
        /// What is wrong with it.
        fault: &'static str,
    },

    /// A record's qualities do not match its letters.
    #[error(
        "a sequence of {letters} letters needs as many qualities, each a character from ! to ~"
    )]
    BadQualities {
        /// How many letters it has.
        letters: usize,
    },

    /// A format needs paths.
    #[error("the format .{format} needs paths: turn them on in the options")]
    NoPaths {
        /// Which format.
        format: Format,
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
