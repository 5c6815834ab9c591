//! Sequence alignment.

use crate::devices;
use crate::interrupt::interruptible;
use gridstep::Error;
use gridstep::align::{Aligner, Alignment, Matrix, Options, Scoring};
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub(crate) enum Scores {
    /// A table's name, or a table in NCBI's format.
    Table(String),
    Uniform(i32, i32),
}

/// The score, the start and the end in the query, those in the target, and the CIGAR.
type Found = (
    u32,
    Option<usize>,
    usize,
    Option<usize>,
    usize,
    Option<String>,
);

#[pyfunction]
pub(crate) fn align(
    py: Python<'_>,
    queries: Vec<String>,
    targets: Vec<String>,
    scores: Scores,
    gaps: (u32, u32),
    paths: bool,
    device: &str,
) -> PyResult<Vec<Found>> {
    let found = |own: &Alignment| {
        let start = (own.start()).map_or((0, 0), |at| (at.query, at.target));
        let end = (own.end()).map_or((0, 0), |at| (at.query + 1, at.target + 1));
        let cigar = paths.then(|| own.cigar().map(ToString::to_string).unwrap_or_default());
        let start = (paths.then_some(start.0), paths.then_some(start.1));
        (own.score(), start.0, end.0, start.1, end.1, cigar)
    };
    interruptible(py, || {
        let matrix = match scores {
            Scores::Table(name) if name.eq_ignore_ascii_case("BLOSUM62") => Matrix::blosum62(),
            Scores::Table(text) => text.parse()?,
            Scores::Uniform(equal, other) => Matrix::uniform(equal, other)?,
        };
        let scoring = Scoring::new(matrix, gaps.0, gaps.1)?;
        let options = Options::default().paths(paths);
        let mut aligner = Aligner::new(&devices::open(device)?, &scoring, &options)?;
        let upload = |side, letters: &[String]| {
            (aligner.upload(letters)).map_err(|error| match error {
                Error::Algorithm(_) => Error::Unusable(format!("among the {side}, {error}")),
                other => other,
            })
        };
        let (queries, targets) = (upload("queries", &queries)?, upload("targets", &targets)?);
        let alignments = aligner.search(&queries, &targets, None)?;
        Ok(alignments.iter().map(found).collect())
    })
}
