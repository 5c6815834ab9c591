//! Sequence alignment.

use crate::devices;
use crate::error::exception;
use crate::interrupt::interruptible;
use gridstep::Error;
use gridstep::align::{Aligner, Alignment, Alphabet, Options, Request, Scores};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Scoring {
    name: Option<String>,
    /// In NCBI's format.
    table: Option<String>,
    uniform: Option<(f64, f64)>,
    open: Option<f64>,
    extend: Option<f64>,
    alphabet: Option<String>,
    both_strands: Option<bool>,
}

impl Scoring {
    fn request(self) -> PyResult<Request> {
        let named = |name: String| {
            let found = Alphabet::ALL.iter().find(|own| own.name() == name);
            let text = format!("alphabet is {name:?}, and must be nucleotide, protein or literal");
            found.copied().ok_or_else(|| PyValueError::new_err(text))
        };
        let table = self.table.map(|text| text.parse().map_err(exception));
        let uniform = self
            .uniform
            .map(|(equal, other)| Scores::Uniform { equal, other });
        let mut request = Request::default();
        request.scores =
            (table.transpose()?.map(Scores::Matrix).or(uniform)).or(self.name.map(Scores::Named));
        (request.open, request.extend) = (self.open, self.extend);
        request.alphabet = self.alphabet.map(named).transpose()?;
        request.both_strands = self.both_strands;
        Ok(request)
    }
}

/// The scaled score, the start and the end in the query, those in the target, the CIGAR, the strand, and the text.
type Found = (
    u32,
    Option<usize>,
    usize,
    Option<usize>,
    usize,
    Option<String>,
    &'static str,
    Option<String>,
);

/// It gives the scale of the scores too.
#[pyfunction]
pub(crate) fn align(
    py: Python<'_>,
    queries: Vec<String>,
    targets: Vec<String>,
    scoring: Scoring,
    paths: bool,
    show: bool,
    device: &str,
) -> PyResult<(Vec<Found>, u32)> {
    let request = scoring.request()?;
    let found = |own: &Alignment, text: Option<String>| {
        let start = (own.start()).map_or((0, 0), |at| (at.query, at.target));
        let end = (own.end()).map_or((0, 0), |at| (at.query + 1, at.target + 1));
        let cigar = paths.then(|| own.cigar().map(ToString::to_string).unwrap_or_default());
        let start = (paths.then_some(start.0), paths.then_some(start.1));
        (
            own.score(),
            start.0,
            end.0,
            start.1,
            end.1,
            cigar,
            own.strand().sign(),
            text,
        )
    };
    interruptible(py, || {
        let (scoring, _) = request.scoring(&queries, &targets)?;
        let options = Options::default().paths(paths);
        let mut aligner = Aligner::new(&devices::open(device)?, &scoring, &options)?;
        let upload = |side, letters: &[String], has_both_strands| {
            let uploaded = match has_both_strands {
                true => aligner.upload_both_strands(letters),
                false => aligner.upload(letters),
            };
            uploaded.map_err(|error| match error {
                Error::Algorithm(_) => Error::Unusable(format!("among the {side}, {error}")),
                other => other,
            })
        };
        let rows = upload("queries", &queries, request.has_both_strands(&scoring))?;
        let alignments = aligner.search(&rows, &upload("targets", &targets, false)?, None)?;
        let with_text = |(nth, own): (usize, &Alignment)| {
            let (query, target) = (&queries[nth / targets.len()], &targets[nth % targets.len()]);
            let text = || own.show(query.as_bytes(), target.as_bytes(), scoring.matrix());
            found(own, show.then(|| text().unwrap_or_default()))
        };
        Ok((
            alignments.iter().enumerate().map(with_text).collect(),
            scoring.matrix().scale(),
        ))
    })
}
