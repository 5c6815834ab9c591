//! Smith-Waterman on a GPU.

use crate::Bench;
use crate::board::{OURS, RELAUNCH};
use crate::timing::{Timing, time_slow};
use gridstep::align::{self, Aligner, Alphabet, Keep, Matrix, Scoring};
use gridstep::{AnyBackend, Way};
use gridstep_benches::{Proteins, Reads, Relatives, Result};
use std::cmp::Reverse;
use std::ops::Range;

pub(crate) const LONG_PAIR: &str = "alignment of 1,000,000 by 1,000,000 bases";
pub(crate) const SEARCH: &str = "alignment of 20 queries with 100 million residues, top 10";
pub(crate) const ONE_QUERY: &str =
    "alignment of one query of 375 with 100 million residues, top 10";
pub(crate) const READS: &str = "alignment of 1,000,000 reads of 150 bases with a mitochondrion";
const PATHS: &str = "gridstep, with paths";

const LONG: usize = 1_000_000;
const RESIDUES: usize = 100_000_000;
/// Of the 20 queries together.
const QUERY_RESIDUES: usize = 41_752;
const TOP: usize = 10;
pub(crate) const CELLS: [usize; 3] = [
    LONG * LONG,
    QUERY_RESIDUES * RESIDUES,
    LONG * Reads::LEN * 16_569,
];

struct Search {
    queries: Vec<Vec<u8>>,
    targets: Vec<Vec<u8>>,
    scoring: Scoring,
    scores: Vec<i32>,
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let default = align::Options::default;
    let relaunch = default().run(gridstep::Options::default().way(Way::Relaunch));
    let variants = [
        (OURS, default()),
        (PATHS, default().paths(true)),
        (RELAUNCH, relaunch),
    ];
    if bench.wants(LONG_PAIR) {
        let pair = Search::of_relatives(LONG)?;
        for (variant, options) in &variants {
            let timing = pair.time(backend, options)?;
            bench.board.add(LONG_PAIR, backend, variant, false, timing);
        }
    }
    for (name, queries) in [(SEARCH, 0..20), (ONE_QUERY, 3..4)] {
        match bench
            .wants(name)
            .then(|| Proteins::read(&bench.arguments.data))
        {
            Some(Ok(all)) => {
                let timing = Search::of_proteins(all, queries, RESIDUES)?.time_top(backend)?;
                bench.board.add(name, backend, OURS, false, timing);
            }
            Some(Err(error)) => eprintln!("skipping {name}: {error}"),
            None => {}
        }
    }
    match bench
        .wants(READS)
        .then(|| Reads::new(&bench.arguments.data, LONG))
    {
        Some(Ok(reads)) => {
            for (variant, options) in &variants[..2] {
                bench.board.add(
                    READS,
                    backend,
                    variant,
                    false,
                    time_reads(&reads, backend, options)?,
                );
            }
        }
        Some(Err(error)) => eprintln!("skipping {READS}: {error}"),
        None => {}
    }
    Ok(())
}

/// On the forward strand, from sequences on the device to each read's score and end on the host.
fn time_reads(reads: &Reads, backend: &AnyBackend, options: &align::Options) -> Result<Timing> {
    let scoring = Scoring::new(Matrix::matching(Alphabet::Nucleotide, 2.0, -3.0)?, 7, 2)?;
    let mut aligner = Aligner::new(backend, &scoring, options)?;
    let (queries, target) = (
        aligner.upload(&reads.reads)?,
        aligner.upload(&[&reads.genome])?,
    );
    let mut search = || aligner.search(&queries, &target, None);
    let is_placed = |(found, &end): (&align::Alignment, &usize)| found.stop().target == end;
    if !search()?.iter().zip(&reads.ends).all(is_placed) {
        return Err("a read is misplaced".into());
    }
    time_slow(|| Ok(search().map(drop)?))
}

impl Search {
    fn of_relatives(len: usize) -> Result<Self> {
        let relatives = Relatives::new(len);
        let scores = vec![relatives.score()];
        let [queries, targets] = relatives.sequences.map(|sequence| vec![sequence]);
        Ok(Self {
            queries,
            targets,
            scoring: Relatives::scoring()?,
            scores,
        })
    }

    /// The proteins are repeated until they have so many residues.
    fn of_proteins(proteins: Proteins, queries: Range<usize>, residues: usize) -> Result<Self> {
        let (mut targets, distinct) = (proteins.targets.clone(), proteins.targets.len());
        let mut total: usize = targets.iter().map(Vec::len).sum();
        while total < residues {
            let again = targets[targets.len() - distinct].clone();
            total += again.len();
            targets.push(again);
        }
        let rows = proteins
            .scores
            .chunks(distinct)
            .take(queries.end)
            .skip(queries.start);
        Ok(Self {
            queries: proteins.queries[queries].to_vec(),
            scores: rows
                .flat_map(|row| row.iter().cycle().take(targets.len()))
                .copied()
                .collect(),
            targets,
            scoring: Scoring::new(Matrix::blosum62(), 11, 1)?,
        })
    }

    fn check(&self, scores: impl Iterator<Item = i32>) -> Result<()> {
        match scores.eq(self.scores.iter().copied()) {
            true => Ok(()),
            false => Err("an alignment has a wrong score".into()),
        }
    }

    /// From sequences on the device to results on the host.
    fn time(&self, backend: &AnyBackend, options: &align::Options) -> Result<Timing> {
        let mut aligner = Aligner::new(backend, &self.scoring, options)?;
        let (queries, targets) = (
            aligner.upload(&self.queries)?,
            aligner.upload(&self.targets)?,
        );
        let mut search = || aligner.search(&queries, &targets, None);
        self.check(search()?.iter().map(align::Alignment::score))?;
        time_slow(|| Ok(search().map(drop)?))
    }

    /// The same for each query's best hits, with their ends.
    fn time_top(&self, backend: &AnyBackend) -> Result<Timing> {
        let mut aligner = Aligner::new(backend, &self.scoring, &align::Options::default())?;
        let (queries, targets) = (
            aligner.upload(&self.queries)?,
            aligner.upload(&self.targets)?,
        );
        let mut search = || aligner.hits(&queries, &targets, Keep::default().top(TOP), None);
        let best = self.scores.chunks(self.targets.len()).flat_map(|row| {
            let mut ranked = Vec::from_iter(row.iter().copied().enumerate());
            ranked.sort_by_key(|own| Reverse(own.1));
            ranked.into_iter().take(TOP)
        });
        if !search()?
            .iter()
            .map(|own| (own.target, own.alignment.score()))
            .eq(best)
        {
            return Err("a search has wrong hits".into());
        }
        time_slow(|| Ok(search().map(drop)?))
    }
}
