//! The hits of a search, as people and other tools read them.

mod formats;
mod names;
mod show;
mod statistics;

pub use formats::Format;
pub(super) use names::References;
pub use statistics::{Database, Significance, Statistics};

use super::alphabet::complement;
use super::search::place_of;
use super::{Hit, Operation, Record, Scoring, Strand};
use std::iter::repeat_n;
use std::ops::Range;

/// What a [`Search`](super::Search) has found.
#[derive(Debug)]
pub struct Results {
    pub(super) hits: Vec<Hit>,
    pub(super) queries: Vec<Record>,
    /// Those that have a hit, by their places.
    pub(super) targets: Vec<(usize, Record)>,
    pub(super) database: Database,
    pub(super) references: Option<References>,
    pub(super) statistics: Option<Statistics>,
    pub(super) scoring: Scoring,
    pub(super) has_paths: bool,
}

/// A hit with its sequences.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    /// The places of both, and their alignment.
    pub hit: &'a Hit,
    /// The query, as it was given.
    pub query: &'a Record,
    /// The target.
    pub target: &'a Record,
    results: &'a Results,
}

/// The columns of an alignment, by their kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// All of them.
    pub columns: usize,
    /// Equal letters that gain. An N is not identical to an N.
    pub identical: usize,
    /// Other pairs of letters.
    pub mismatches: usize,
    /// The runs of columns with a gap.
    pub gaps: usize,
}

impl Counts {
    /// The share of the columns that are identical, from 0 to 1.
    pub fn identity(&self) -> f64 {
        self.identical as f64 / self.columns as f64
    }
}

impl Results {
    /// The hits, by query and the best first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Found<'_>> + Clone {
        self.hits.iter().map(|hit| Found {
            hit,
            query: &self.queries[hit.query],
            target: &self.targets[place_of(&self.targets, hit.target)].1,
            results: self,
        })
    }

    /// The size of all that was searched.
    pub fn database(&self) -> Database {
        self.database
    }

    /// The parameters of E-values, if there are any for the scoring and the mode.
    pub fn statistics(&self) -> Option<Statistics> {
        self.statistics
    }
}

impl Found<'_> {
    /// Its score in the unit that the scoring was given in.
    pub fn score(&self) -> f64 {
        self.results.scoring.unscaled(self.hit.alignment.score())
    }

    /// Its columns, if it has a path.
    pub fn counts(&self) -> Option<Counts> {
        let runs = self.hit.alignment.cigar()?.runs();
        let mut counts = Counts {
            gaps: runs.iter().filter(|own| own.0 != Operation::Match).count(),
            ..Counts::default()
        };
        for (query, target) in self.columns()? {
            counts.columns += 1;
            match query.zip(target) {
                Some((one, other)) if self.results.scoring.matrix.are_identical(one, other) => {
                    counts.identical += 1
                }
                Some(_) => counts.mismatches += 1,
                None => {}
            }
        }
        Some(counts)
    }

    /// Its bit score and its E-value in the database, if there are [statistics](Results::statistics).
    pub fn significance(&self) -> Option<Significance> {
        let (score, len) = (self.hit.alignment.score(), self.query.letters().len());
        Some(
            self.results
                .statistics?
                .significance(score, len, self.results.database),
        )
    }

    /// The letters that it covers of the query as that was given, and of the target.
    fn ranges(&self) -> Option<[Range<usize>; 2]> {
        let (start, stop, len) = (
            self.hit.alignment.start()?,
            self.hit.alignment.stop(),
            self.query.letters().len(),
        );
        let query = match self.hit.alignment.strand() {
            Strand::Forward => start.query..stop.query,
            Strand::Reverse => len - stop.query..len - start.query,
        };
        Some([query, start.target..stop.target])
    }

    /// The query's letters along its strand, from the `first` on.
    fn query_letters(&self, first: usize) -> impl Iterator<Item = u8> {
        let (letters, strand) = (self.query.letters(), self.hit.alignment.strand());
        (first..letters.len()).map(move |nth| match strand {
            Strand::Forward => letters[nth],
            Strand::Reverse => complement(letters[letters.len() - 1 - nth]),
        })
    }

    /// The letter of the query and that of the target in each column.
    fn columns(&self) -> Option<impl Iterator<Item = (Option<u8>, Option<u8>)>> {
        let (start, cigar) = (self.hit.alignment.start()?, self.hit.alignment.cigar()?);
        let mut query = self.query_letters(start.query);
        let mut target = self.target.letters()[start.target..].iter().copied();
        let operations = (cigar.runs().iter()).flat_map(|&(own, len)| repeat_n(own, len as usize));
        Some(operations.map(move |own| match own {
            Operation::Match => (query.next(), target.next()),
            Operation::Insertion => (query.next(), None),
            Operation::Deletion => (None, target.next()),
        }))
    }
}
