//! Sequence alignment.

use crate::devices;
use crate::error::exception;
use crate::interrupt::interruptible;
use gridstep::Error;
use gridstep::align::{
    Aligner, Alphabet, Format, Found, Keep, Mode, Options, Reason, Record, Request, Scores, Search,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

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
        let table = self.table.map(|text| text.parse().map_err(exception));
        let uniform = self
            .uniform
            .map(|(equal, other)| Scores::Uniform { equal, other });
        let mut request = Request::default();
        request.scores =
            (table.transpose()?.map(Scores::Matrix).or(uniform)).or(self.name.map(Scores::Named));
        (request.open, request.extend) = (self.open, self.extend);
        request.alphabet = (self
            .alphabet
            .as_deref()
            .map(|own| named("alphabet", own, Alphabet::ALL, Alphabet::name)))
        .transpose()?;
        request.both_strands = self.both_strands;
        Ok(request)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Wanted {
    mode: String,
    paths: bool,
    show: bool,
    /// If not, every pair is kept.
    is_ranked: bool,
    top: Option<usize>,
    min_score: Option<f64>,
    format: Option<String>,
}

/// A name, letters, and perhaps qualities.
type Sequence = (String, String, Option<String>);
/// The scaled score, the start and the end in the query, those in the target, the CIGAR, the strand, and the text.
type Alignment = (
    i32,
    Option<usize>,
    usize,
    Option<usize>,
    usize,
    Option<String>,
    &'static str,
    Option<String>,
);
/// The places of the query and the target, their alignment, its identity, its bit score and its E-value.
type Hit = (
    usize,
    usize,
    Alignment,
    Option<f64>,
    Option<f64>,
    Option<f64>,
);

/// It gives the scale of the scores too, and the file of the format that was asked for.
#[pyfunction]
pub(crate) fn align<'py>(
    py: Python<'py>,
    queries: Vec<Sequence>,
    targets: Bound<'py, PyAny>,
    scoring: Scoring,
    wanted: Wanted,
    device: &str,
) -> PyResult<(Vec<Hit>, u32, Bound<'py, PyBytes>)> {
    let (request, mode) = (
        scoring.request()?,
        named("mode", &wanted.mode, Mode::ALL, Mode::name)?,
    );
    let format = (wanted
        .format
        .as_deref()
        .map(|own| named("the output's extension", own, Format::ALL, Format::name)))
    .transpose()?;
    let keep = wanted.top.into_iter().fold(Keep::default(), Keep::top);
    let keep = if wanted.is_ranked {
        wanted.min_score.into_iter().fold(keep, Keep::min_score)
    } else {
        Keep::ALL
    };
    let mut batches = targets.try_iter()?.map(|own| records(own?.extract()?));
    let (queries, mut batch) = (records(queries)?, batches.next().transpose()?);

    let (scoring, _) =
        (request.scoring(&queries, batch.as_deref().unwrap_or_default())).map_err(exception)?;
    let options = Options::default().paths(wanted.paths).mode(mode);
    let mut aligner = interruptible(py, || {
        Aligner::new(&devices::open(device)?, &scoring, &options)
    })?;
    let (aligner, mut first) = (&mut aligner, 0);
    let mut search = interruptible(py, || {
        let search = Search::new(aligner, &queries, keep, request.has_both_strands(&scoring));
        format.into_iter().try_fold(
            search.map_err(|error| among("queries", 0, error))?,
            Search::for_format,
        )
    })?;
    while let Some(targets) = batch {
        interruptible(py, || {
            (search.add(&targets, None)).map_err(|error| among("targets", first, error))
        })?;
        (first, batch) = (first + targets.len(), batches.next().transpose()?);
    }
    let results = interruptible(py, || search.finish(None))?;

    let mut file = Vec::new();
    (format.iter()).try_for_each(|&own| results.write(own, &mut file))?;
    let hits = results.iter().map(|own| wanted.hit(own)).collect();
    Ok((hits, scoring.matrix().scale(), PyBytes::new(py, &file)))
}

impl Wanted {
    fn hit(&self, found: Found) -> Hit {
        let (own, significance) = (
            &found.hit.alignment,
            self.is_ranked.then(|| found.significance()).flatten(),
        );
        let (start, stop) = (
            own.start().map_or((0, 0), |at| (at.query, at.target)),
            own.stop(),
        );
        let alignment = (
            own.score(),
            self.paths.then_some(start.0),
            stop.query,
            self.paths.then_some(start.1),
            stop.target,
            self.paths
                .then(|| own.cigar().map(ToString::to_string).unwrap_or_default()),
            own.strand().sign(),
            self.show.then(|| found.show().unwrap_or_default()),
        );
        let identity = self
            .is_ranked
            .then(|| found.counts())
            .flatten()
            .map(|own| own.identity());
        let (bits, e_value) = significance.map(|own| (own.bits, own.e_value)).unzip();
        (
            found.hit.query,
            found.hit.target,
            alignment,
            identity,
            bits,
            e_value,
        )
    }
}

fn records(sequences: Vec<Sequence>) -> PyResult<Vec<Record>> {
    let record = |(name, letters, qualities): Sequence| {
        (qualities.into_iter()).try_fold(Record::new(name, letters), Record::with_qualities)
    };
    sequences
        .into_iter()
        .map(|own| record(own).map_err(exception))
        .collect()
}

/// Says which side has a bad letter, where the call took its sequences from the `first` on.
fn among(side: &str, first: usize, error: Error) -> Error {
    match error.reason() {
        Some(&Reason::BadLetter {
            sequence,
            position,
            letter,
        }) => {
            let reason = Reason::BadLetter {
                sequence: first + sequence,
                position,
                letter,
            };
            Error::Unusable(format!("among the {side}, {reason}"))
        }
        _ => error,
    }
}

fn named<T: Copy>(
    what: &str,
    name: &str,
    all: &[T],
    name_of: fn(T) -> &'static str,
) -> PyResult<T> {
    all.iter()
        .copied()
        .find(|&own| name_of(own) == name)
        .ok_or_else(|| {
            let names = Vec::from_iter(all.iter().map(|&own| name_of(own)));
            PyValueError::new_err(format!(
                "{what} is {name:?}, and must be one of {}",
                names.join(", ")
            ))
        })
}
