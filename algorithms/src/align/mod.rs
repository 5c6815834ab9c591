//! Local alignment of sequences with affine gaps: Smith-Waterman, in Gotoh's form.
//!
//! [`pair`] aligns two sequences. An [`Aligner`] takes many pairs, or queries against a database,
//! and balances them by length.
//!
//! # Contract
//! - Scores are exact. A pair that might score above [`MAX_SCORE`] is refused before any work.
//! - Of equally good alignments, the one that ends first in the target counts, and then first in the
//!   query. It starts as late as it can, in the target and then in the query.
//! - Between those points, equally good paths are decided alike on every device and in every way.
//! - Positions count letters, without the gap signs that an [`Alphabet`] passes over.
//! - Memory is linear in the lengths, also for paths.
//! - A letter outside the alphabet, or a cost above [`MAX_COST`], fails with a [`Reason`].
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! use gridstep::align::{self, Matrix, Scoring};
//!
//! let scoring = Scoring::new(Matrix::uniform(3, -9)?, 4, 1)?;
//! let found = align::pair(&backend, "AAAACCCC", "AAAAGGCCCC", &scoring)?;
//! assert_eq!((found.score(), found.cigar().unwrap().to_string()), (19, "4M2D4M".into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alignment;
mod alphabet;
mod kernel;
mod matrix;
mod plan;
mod policy;
mod reason;
mod request;
mod scale;
mod scoring;
mod sequences;
mod show;
mod solver;

pub use alignment::{Alignment, Cigar, Operation, Position, Strand};
pub use alphabet::Alphabet;
pub use matrix::Matrix;
pub use reason::Reason;
pub use request::{Request, Scores};
pub use scoring::Scoring;
pub use sequences::Sequences;
pub use solver::Aligner;

use gridstep_core::{Backend, Result, kept};

/// The most that the shorter of two lengths, times the matrix's highest score, may be.
pub const MAX_SCORE: u32 = 250_000_000;
/// The greatest magnitude of a score in a matrix, and of a gap's costs.
pub const MAX_COST: u32 = 1_000_000;
/// The most letters of an alphabet.
pub const MAX_LETTERS: usize = 48;
/// The most letters of a sequence.
pub const MAX_LEN: usize = 2_000_000_000;
/// The most letters of one [upload](Aligner::upload).
pub const MAX_TOTAL_LEN: usize = 4_000_000_000;

options! {
    /// How to align.
    #[derive(Eq)]
    {
        paths: bool = false,
    }
}

impl Options {
    /// Whether to find each alignment's start and CIGAR too, which takes up to four times the cells.
    pub fn paths(mut self, paths: bool) -> Self {
        self.paths = paths;
        self
    }
}

/// The best local alignment of two sequences, with its path. In an error, the query is sequence 0
/// and the target sequence 1.
pub fn pair(
    backend: &impl Backend,
    query: impl AsRef<[u8]>,
    target: impl AsRef<[u8]>,
    scoring: &Scoring,
) -> Result<Alignment> {
    let sequences = [query.as_ref(), target.as_ref()];
    kept::memory(backend, ("align", sequences.map(<[u8]>::len)), || {
        let mut aligner = Aligner::new(backend, scoring, &Options::default().paths(true))?;
        let both = aligner.upload(&sequences)?;
        Ok(aligner.pairs(&both, &both, &[(0, 1)], None)?.remove(0))
    })
}
