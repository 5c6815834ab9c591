//! Alignment of sequences with affine gaps, by Gotoh's recurrence: local, global or semi-global.
//!
//! [`pair`] aligns two sequences. A [`Search`] ranks the targets of a database of any size for each query,
//! and its [`Results`] write themselves as other tools read them. An [`Aligner`] works on sequences that stay
//! on the device.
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
mod keep;
mod kernel;
mod matrix;
mod options;
mod plan;
mod policy;
mod reason;
mod record;
mod report;
mod request;
mod scale;
mod scoring;
mod screen;
mod search;
mod sequences;
mod solver;

pub use alignment::{Alignment, Cigar, Operation, Position, Strand};
pub use alphabet::Alphabet;
pub use keep::{Hit, Keep};
pub use matrix::Matrix;
pub use options::{Method, Mode, Options};
pub use reason::Reason;
pub use record::Record;
pub use report::{Counts, Database, Format, Found, Results, Significance, Statistics};
pub use request::{Request, Scores};
pub use scoring::Scoring;
pub use search::Search;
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
