//! `gridstep align`.

use crate::common::{Common, choice_parser};
use crate::error::{Error, Result, complain};
use crate::input::{self, Reading, reads};
use crate::output::{Cell, Contents, Outputs, Table, render};
use crate::progress::with_bar;
use crate::size::Size;
use gridstep::align::{
    self, Aligner, Alignment, Alphabet, Matrix, Request, Scores, Scoring, Sequences,
};
use gridstep::{Backend, Progress};
use gridstep_io::{Names, sequences};
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

const EXAMPLE: &str = r"Example, which aligns two sequences with each other and with themselves:
  printf '>a\nGATTACA\n>b\nGATCACA\n' | gridstep align - - --cigar";
#[rustfmt::skip]
const HEADINGS: [&str; 9] = ["query", "target", "score", "query_end", "target_end", "query_start", "target_start", "cigar", "strand"];
/// Results are printed after so many pairs, so that they need not all be held.
const PAIRS_AT_ONCE: usize = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(sequences::FORMATS, &["sequence", "name"])))]
pub(crate) struct Arguments {
    /// FASTA, FASTQ, or a table with a column of sequences. - reads standard input
    query: PathBuf,
    /// The same
    target: PathBuf,
    /// The score of two equal letters
    #[arg(long = "match", value_name = "M", requires = "mismatch")]
    equal: Option<f64>,
    /// The score of two unequal letters, which is zero or less
    #[arg(
        long,
        value_name = "X",
        requires = "equal",
        allow_negative_numbers = true
    )]
    mismatch: Option<f64>,
    /// BLOSUM45, 50, 62, 80 or 90, PAM30, 70 or 250, EDNAFULL, or a file in NCBI's format. Without scores, protein takes
    /// BLOSUM62, and DNA 2 and -3
    #[arg(long, value_name = "NAME_OR_FILE", conflicts_with_all = ["equal", "mismatch"])]
    matrix: Option<PathBuf>,
    /// What the first letter of a gap costs. Default scores and named matrices have a default
    #[arg(long, value_name = "O", allow_negative_numbers = true)]
    gap_open: Option<f64>,
    /// What each further letter costs
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    gap_extend: Option<f64>,
    /// How letters are read, in place of what the matrix or the sequences suggest
    #[arg(long, value_parser = choice_parser(Alphabet::ALL, Alphabet::name))]
    alphabet: Option<Alphabet>,
    /// With both, each query's reverse complement is aligned too, and the better counts. That is the default where DNA takes
    /// the default scores
    #[arg(long, value_enum)]
    strand: Option<Strands>,
    /// Also finds where each alignment starts, and its CIGAR
    #[arg(long)]
    cigar: bool,
    /// Also prints each alignment as two rows of letters, with all that --cigar gives
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Strands {
    Forward,
    Both,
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

/// The queries, or the targets.
struct Side {
    names: Names,
    letters: Vec<Vec<u8>>,
    sequences: Sequences,
    has_both_strands: bool,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let inputs = [&arguments.query, &arguments.target]
        .into_iter()
        .chain(&arguments.matrix);
    let outputs = Outputs::new(common, &Vec::from_iter(inputs.map(PathBuf::as_path)), None)?;
    let request = arguments.request()?;
    let read = |path| {
        let reader = |input| sequences::read(input, &arguments.reading.options());
        input::read(common, path, reader).map(|(records, _)| records)
    };
    let queries = read(&arguments.query)?;
    // Standard input can be read only once.
    let others = (arguments.target != arguments.query)
        .then(|| read(&arguments.target))
        .transpose()?;
    let sides = [&queries, others.as_ref().unwrap_or(&queries)];
    let (scoring, described) = request.scoring(&sides[0].letters, &sides[1].letters)?;
    if !common.quiet {
        complain(&format_args!("scoring with {described}"));
    }
    let backend = common.open_for(Size::of_alignments(sides.map(|side| &side.letters[..])))?;
    let has_paths = arguments.cigar || arguments.show;
    let options = align::Options::default()
        .run(common.options())
        .paths(has_paths);
    let mut aligner = Aligner::new(&backend, &scoring, &options)?;
    let has_both_strands = request.has_both_strands(&scoring);
    let queries = &Side::upload(queries, &arguments.query, &aligner, has_both_strands)?;
    let others = others
        .map(|records| Side::upload(records, &arguments.target, &aligner, false))
        .transpose()?;
    let targets = others.as_ref().unwrap_or(queries);

    let shape = [queries.names.len(), targets.names.len()];
    let (total, mut kept) = (shape[0] * shape[1], Vec::new());
    let pair_of = |nth: usize| (nth / shape[1], nth % shape[1]);
    for first in (0..total).step_by(PAIRS_AT_ONCE) {
        let pairs: Vec<_> = (first..total.min(first + PAIRS_AT_ONCE))
            .map(pair_of)
            .collect();
        let start = Instant::now();
        let alignments = with_bar(|watch| {
            let done = |own: Progress| {
                first as u64 * 1000 + (own.fraction() * 1000.0 * pairs.len() as f64) as u64
            };
            let mut overall = |own| watch(Progress::new(done(own), total as u64 * 1000));
            aligner.pairs(
                &queries.sequences,
                &targets.sequences,
                &pairs,
                Some(&mut overall),
            )
        })?;
        let seconds = start.elapsed().as_secs_f64() / pairs.len() as f64;
        let sync = aligner.report().way.to_string();
        let line = |(&(query, target), alignment): (&(usize, usize), &Alignment)| {
            let record = Record {
                query: &queries.names[query],
                target: &targets.names[target],
                query_index: query,
                target_index: target,
                score: score_of(&scoring, alignment),
                strand: has_both_strands.then(|| alignment.strand().sign()),
                query_end: alignment.end().map(|end| end.query),
                target_end: alignment.end().map(|end| end.target),
                path: has_paths.then(|| PathFields::of(alignment)),
                alignment: arguments.show.then(|| {
                    let shown = alignment.show(
                        &queries.letters[query],
                        &targets.letters[target],
                        scoring.matrix(),
                    );
                    shown.unwrap_or_default()
                }),
                backend: backend.info().backend,
                sync: &sync,
                seconds,
            };
            render(common, &record)
        };
        let lines = pairs
            .iter()
            .zip(&alignments)
            .map(line)
            .collect::<Result<Vec<_>>>()?;
        if outputs.kind().is_some() {
            kept.extend(alignments);
            if kept.len() == total {
                write(&outputs, [queries, targets], &scoring, &kept, has_paths)?;
            }
        }
        outputs.print(&lines)?;
    }
    Ok(())
}

/// As `.npy`, the scores by query and target. As text, a line for each pair.
fn write(
    outputs: &Outputs,
    [queries, targets]: [&Side; 2],
    scoring: &Scoring,
    alignments: &[Alignment],
    has_paths: bool,
) -> Result<()> {
    let shape = [queries.names.len(), targets.names.len()];
    let cigars: Vec<_> = alignments
        .iter()
        .map(|alignment| alignment.cigar().map(ToString::to_string))
        .collect();
    let place = |at: Option<usize>| at.map_or(Cell::Whole(-1), Cell::from);
    let columns = (0..if has_paths { 8 } else { 5 }).chain(queries.has_both_strands.then_some(8));
    let columns = Vec::from_iter(columns);
    let headings = Vec::from_iter(columns.iter().map(|&column| HEADINGS[column]));
    let cell = |row: usize, column: usize| {
        let (start, end) = (alignments[row].start(), alignments[row].end());
        [
            Cell::Name(&queries.names[row / shape[1]]),
            Cell::Name(&targets.names[row % shape[1]]),
            score_of(scoring, &alignments[row]),
            place(end.map(|end| end.query)),
            place(end.map(|end| end.target)),
            place(start.map(|start| start.query)),
            place(start.map(|start| start.target)),
            Cell::Name(cigars[row].as_deref().unwrap_or_default()),
            Cell::Name(alignments[row].strand().sign()),
        ][columns[column]]
    };
    let table = Table::new(&headings, alignments.len(), cell);
    let scores = alignments.iter().map(Alignment::score);
    if scoring.matrix().scale() == 1 {
        let scores = Vec::from_iter(scores.map(u32::cast_signed));
        outputs.write(&[Contents::Table(table.with_array(&scores, &shape))])
    } else {
        let scores = Vec::from_iter(scores.map(|own| scoring.unscaled(own)));
        outputs.write(&[Contents::Table(table.with_array(&scores, &shape))])
    }
}

fn score_of(scoring: &Scoring, alignment: &Alignment) -> Cell<'static> {
    match scoring.matrix().scale() {
        1 => alignment.score().into(),
        _ => scoring.unscaled(alignment.score()).into(),
    }
}

impl Arguments {
    fn request(&self) -> Result<Request> {
        let mut request = Request::default();
        (request.open, request.extend) = (self.gap_open, self.gap_extend);
        request.alphabet = self.alphabet;
        request.both_strands = self.strand.map(|own| own == Strands::Both);
        request.scores = match (&self.matrix, self.equal.zip(self.mismatch)) {
            (Some(path), _) => Some(scores_of(path)?),
            (None, scores) => scores.map(|(equal, other)| Scores::Uniform { equal, other }),
        };
        Ok(request)
    }
}

/// A file wins over a table of its name.
fn scores_of(path: &Path) -> Result<Scores> {
    let name = path.to_string_lossy();
    if name.bytes().all(|own| own.is_ascii_alphanumeric()) && !path.is_file() {
        return Ok(Scores::Named(name.into()));
    }
    let text = (input::open(path)?.into_string()).map_err(|cause| Error::in_file(path, cause))?;
    let matrix = text
        .parse::<Matrix>()
        .map_err(|error| Error::in_file(path, error))?;
    Ok(Scores::Matrix(matrix))
}

impl Side {
    fn upload(
        records: sequences::Sequences,
        path: &Path,
        aligner: &Aligner,
        has_both_strands: bool,
    ) -> Result<Self> {
        let uploaded = match has_both_strands {
            true => aligner.upload_both_strands(&records.letters),
            false => aligner.upload(&records.letters),
        };
        let sequences = uploaded.map_err(|error| match error.reason() {
            Some(&align::Reason::BadLetter {
                sequence, position, ..
            }) => Error::in_file(path, records.bad_letter(sequence, position)),
            _ => error.into(),
        })?;
        Ok(Self {
            names: records.names,
            letters: records.letters,
            has_both_strands,
            sequences,
        })
    }
}

impl PathFields {
    fn of(alignment: &Alignment) -> Self {
        Self {
            query_start: alignment.start().map(|start| start.query),
            target_start: alignment.start().map(|start| start.target),
            cigar: alignment
                .cigar()
                .map(ToString::to_string)
                .unwrap_or_default(),
        }
    }
}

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
        match self.alignment.as_deref() {
            None | Some("") => Ok(()),
            Some(shown) => write!(formatter, "\n\n{shown}\n"),
        }
    }
}
