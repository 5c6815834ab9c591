//! Alignments as records, and as the rows of a table.

use crate::common::Common;
use crate::error::Result;
use crate::output::{Cell, Contents, Outputs, Table, render};
use gridstep::align::{Found, Results};
use serde::Serialize;
use std::fmt;

/// Which of them a run has.
pub(super) struct Columns<'a> {
    pub(super) common: &'a Common,
    pub(super) backend: &'static str,
    pub(super) has_decimals: bool,
    pub(super) has_strands: bool,
    pub(super) has_paths: bool,
    pub(super) has_statistics: bool,
    pub(super) is_ranked: bool,
    pub(super) is_shown: bool,
}

pub(super) struct Row<'a> {
    found: Found<'a>,
    /// The query's place in its file.
    query: usize,
}

#[derive(Serialize)]
struct Record<'a> {
    query: &'a str,
    target: &'a str,
    query_index: usize,
    target_index: usize,
    score: Cell<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strand: Option<&'static str>,
    query_end: Option<usize>,
    target_end: Option<usize>,
    #[serde(flatten)]
    path: Option<PathFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bit_score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    e_value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alignment: Option<String>,
    backend: &'static str,
    sync: &'a str,
    seconds: f64,
}

#[derive(Serialize)]
struct PathFields {
    query_start: Option<usize>,
    target_start: Option<usize>,
    cigar: String,
}

impl<'a> Row<'a> {
    /// Those of a search whose queries start at `first` in their file. Unless they are ranked, they follow the targets' order.
    pub(super) fn all(results: &'a Results, first: usize, is_ranked: bool) -> Vec<Self> {
        let row = |found: Found<'a>| Self {
            found,
            query: first + found.hit.query,
        };
        let mut rows = Vec::from_iter(results.iter().map(row));
        if !is_ranked {
            rows.sort_by_cached_key(|own| (own.query, own.found.hit.target));
        }
        rows
    }

    /// The last letter of the query, and that of the target.
    fn ends(&self) -> [Option<usize>; 2] {
        let stop = self.found.hit.alignment.stop();
        [stop.query, stop.target].map(|own| own.checked_sub(1))
    }

    fn cigar(&self) -> String {
        (self.found.hit.alignment.cigar().map(ToString::to_string)).unwrap_or_default()
    }

    fn identity(&self) -> Option<f64> {
        self.found.counts().map(|own| own.identity())
    }
}

impl Columns<'_> {
    pub(super) fn line(&self, row: &Row, sync: &str, seconds: f64) -> Result<String> {
        let (found, [query_end, target_end]) = (row.found, row.ends());
        let (alignment, significance) = (
            &found.hit.alignment,
            self.has_statistics.then(|| found.significance()).flatten(),
        );
        let record = Record {
            query: found.query.name(),
            target: found.target.name(),
            query_index: row.query,
            target_index: found.hit.target,
            score: self.score_of(row),
            strand: self.has_strands.then(|| alignment.strand().sign()),
            query_end,
            target_end,
            path: self.has_paths.then(|| PathFields {
                query_start: alignment.start().map(|start| start.query),
                target_start: alignment.start().map(|start| start.target),
                cigar: row.cigar(),
            }),
            identity: self.is_ranked.then(|| row.identity()).flatten(),
            bit_score: significance.map(|own| own.bits),
            e_value: significance.map(|own| own.e_value),
            alignment: self.is_shown.then(|| found.show().unwrap_or_default()),
            backend: self.backend,
            sync,
            seconds,
        };
        render(self.common, &record)
    }

    /// As text, a line for each row. If the rows are all pairs, they have a `shape`, in which `.npy` gets their scores.
    pub(super) fn write(
        &self,
        outputs: &Outputs,
        rows: &[Row],
        shape: Option<[usize; 2]>,
    ) -> Result<()> {
        if outputs.kind().is_none() {
            return Ok(());
        }
        let cigars = Vec::from_iter(rows.iter().map(Row::cigar));
        let (place, number) = (
            |at: Option<usize>| at.map_or(Cell::Whole(-1), Cell::from),
            |own: Option<f64>| Cell::from(own.unwrap_or(f64::NAN)),
        );
        let found = |row: usize| rows[row].found;
        let start = |row: usize| found(row).hit.alignment.start();
        #[rustfmt::skip]
        let all: [Column; 12] = [
            ("query", true, &|row| Cell::Name(found(row).query.name())),
            ("target", true, &|row| Cell::Name(found(row).target.name())),
            ("score", true, &|row| self.score_of(&rows[row])),
            ("query_end", true, &|row| place(rows[row].ends()[0])),
            ("target_end", true, &|row| place(rows[row].ends()[1])),
            ("query_start", self.has_paths, &|row| place(start(row).map(|own| own.query))),
            ("target_start", self.has_paths, &|row| place(start(row).map(|own| own.target))),
            ("cigar", self.has_paths, &|row| Cell::Name(&cigars[row])),
            ("strand", self.has_strands, &|row| Cell::Name(found(row).hit.alignment.strand().sign())),
            ("identity", self.is_ranked && self.has_paths, &|row| number(rows[row].identity())),
            ("bit_score", self.has_statistics, &|row| number(found(row).significance().map(|own| own.bits))),
            ("e_value", self.has_statistics, &|row| number(found(row).significance().map(|own| own.e_value))),
        ];
        let (headings, cells): (Vec<_>, Vec<_>) = all
            .iter()
            .filter(|own| own.1)
            .map(|own| (own.0, own.2))
            .unzip();
        let (whole, decimal): (Vec<_>, Vec<_>) = rows
            .iter()
            .map(|own| (own.found.hit.alignment.score(), own.found.score()))
            .unzip();
        let table = Table::new(&headings, rows.len(), |row, column| cells[column](row));
        outputs.write(&[Contents::Table(match &shape {
            Some(shape) if self.has_decimals => table.with_array(&decimal, shape),
            Some(shape) => table.with_array(&whole, shape),
            None => table,
        })])
    }

    fn score_of(&self, row: &Row) -> Cell<'static> {
        match self.has_decimals {
            true => row.found.score().into(),
            false => row.found.hit.alignment.score().into(),
        }
    }
}

/// A heading, whether the table has it, and the cell of each row.
type Column<'a, 'b> = (&'static str, bool, &'b dyn Fn(usize) -> Cell<'a>);

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}\t{}\tscore {:?}",
            self.query, self.target, self.score
        )?;
        if let Some(strand) = self.strand {
            write!(formatter, "\tstrand {strand}")?;
        }
        if let (Some(query), Some(target)) = (self.query_end, self.target_end) {
            write!(formatter, "\tend {query} {target}")?;
        }
        if let Some(PathFields {
            query_start: Some(query),
            target_start: Some(target),
            cigar,
        }) = &self.path
        {
            write!(formatter, "\tstart {query} {target}\t{cigar}")?;
        }
        if let Some(identity) = self.identity {
            write!(formatter, "\tidentity {:.1}%", 100.0 * identity)?;
        }
        if let (Some(bits), Some(e_value)) = (self.bit_score, self.e_value) {
            write!(formatter, "\tbits {bits:.1}\tE {e_value:.2e}")?;
        }
        match self.alignment.as_deref() {
            None | Some("") => Ok(()),
            Some(shown) => write!(formatter, "\n\n{shown}\n"),
        }
    }
}
