//! The options of `gridstep align`.

use crate::common::choice_parser;
use crate::error::{Error, Result};
use crate::input::{self, Reading, reads};
use gridstep::align::{Alphabet, Keep, Matrix, Mode, Request, Scores};
use gridstep_io::sequences;
use std::path::{Path, PathBuf};

const EXAMPLE: &str = r"With --top N --output hits.m8, it searches a database and writes BLAST's table. It also writes .paf and .sam.

Example, which aligns two sequences with each other and with themselves:
  printf '>a\nGATTACA\n>b\nGATCACA\n' | gridstep align - - --cigar";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(sequences::FORMATS, &["sequence", "name"])))]
pub(crate) struct Arguments {
    /// FASTA, FASTQ, or a table with a column of sequences. - reads standard input
    pub(super) query: PathBuf,
    /// The same
    pub(super) target: PathBuf,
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
    pub(super) matrix: Option<PathBuf>,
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
    /// How much of each pair is aligned. In semi-global, what overhangs at the ends is free
    #[arg(long, default_value = "local", value_parser = choice_parser(Mode::ALL, Mode::name))]
    pub(super) mode: Mode,
    /// Keeps only so many hits for each query, the best first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Keeps only the hits that reach this score, the best first
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    min_score: Option<f64>,
    /// Also finds where each alignment starts, and its CIGAR
    #[arg(long)]
    pub(super) cigar: bool,
    /// Also prints each alignment as two rows of letters, with all that --cigar gives
    #[arg(long)]
    pub(super) show: bool,
    #[command(flatten)]
    pub(super) reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Strands {
    Forward,
    Both,
}

impl Arguments {
    /// The default unless an option limits the hits.
    pub(super) fn keep(&self) -> Keep {
        let keep = self
            .top
            .map(|own| own as usize)
            .into_iter()
            .fold(Keep::default(), Keep::top);
        self.min_score.into_iter().fold(keep, Keep::min_score)
    }

    pub(super) fn request(&self) -> Result<Request> {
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
