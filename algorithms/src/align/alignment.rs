//! What is found for a pair.

use std::fmt;

/// The best alignment of two sequences. A local one is empty if no letters gain anything: it scores
/// zero, and has no start, end or CIGAR.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    pub(super) best: Best,
    pub(super) strand: Strand,
    pub(super) path: Option<Box<(Position, Cigar)>>,
}

impl Alignment {
    /// Its score, times the [`scale`](super::Matrix::scale) of a scoring that has decimals.
    pub fn score(&self) -> i32 {
        self.best.score
    }

    /// The strand of the query, along which its positions and the CIGAR run.
    pub fn strand(&self) -> Strand {
        self.strand
    }

    /// Whether it has no letter of either sequence.
    pub fn is_empty(&self) -> bool {
        self.best.is_empty()
    }

    /// The last letter of each sequence, unless one has none up to there.
    pub fn end(&self) -> Option<Position> {
        let Position { query, target } = self.stop();
        Some(Position {
            query: query.checked_sub(1)?,
            target: target.checked_sub(1)?,
        })
    }

    /// The position after the last letter of each sequence, as the end of a slice is.
    pub fn stop(&self) -> Position {
        Position {
            query: self.best.rows as usize,
            target: self.best.columns as usize,
        }
    }

    /// The first letter of each sequence, if [paths](super::Options::paths) were asked for.
    pub fn start(&self) -> Option<Position> {
        Some(self.path.as_ref()?.0)
    }

    /// The way from the start to the end, if [paths](super::Options::paths) were asked for.
    pub fn cigar(&self) -> Option<&Cigar> {
        Some(&self.path.as_ref()?.1)
    }
}

/// Which form of a query was aligned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strand {
    /// The query as it was given.
    #[default]
    Forward,
    /// Its reverse complement.
    Reverse,
}

impl Strand {
    /// `+` or `-`.
    pub fn sign(self) -> &'static str {
        match self {
            Self::Forward => "+",
            Self::Reverse => "-",
        }
    }
}

/// A letter of each sequence, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// That of the query.
    pub query: usize,
    /// That of the target.
    pub target: usize,
}

/// The runs of an alignment. It prints as in SAM, such as `4M2D4M`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cigar(Vec<(Operation, u32)>);

/// What a run of an alignment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// `M`: letters of both sequences, equal or not.
    Match,
    /// `I`: letters of the query alone.
    Insertion,
    /// `D`: letters of the target alone.
    Deletion,
}

impl Cigar {
    /// Each run with its length. Neighbours differ.
    pub fn runs(&self) -> &[(Operation, u32)] {
        &self.0
    }

    pub(super) fn push(&mut self, operation: Operation, len: u32) {
        match self.0.last_mut() {
            Some((last, so_far)) if *last == operation => *so_far += len,
            _ if len > 0 => self.0.push((operation, len)),
            _ => {}
        }
    }
}

impl fmt::Display for Cigar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(operation, len)| match operation {
                Operation::Match => write!(formatter, "{len}M"),
                Operation::Insertion => write!(formatter, "{len}I"),
                Operation::Deletion => write!(formatter, "{len}D"),
            })
    }
}

/// The best cell of a rectangle, by the rows and columns up to it. Those of an empty alignment are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Best {
    pub(super) score: i32,
    pub(super) rows: u32,
    pub(super) columns: u32,
}

impl Best {
    pub(super) fn is_empty(self) -> bool {
        self.rows == 0 && self.columns == 0
    }

    pub(super) fn improve(&mut self, other: Self) {
        let is_earlier = (other.columns, other.rows) < (self.columns, self.rows);
        if self.is_empty() || other.score > self.score || (other.score == self.score && is_earlier)
        {
            *self = other;
        }
    }
}
