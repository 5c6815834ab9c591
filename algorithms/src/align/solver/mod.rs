//! Many pairs under one scoring.

mod path;
mod sweep;

use super::plan::{Piece, Plan, total_cells};
use super::{Alignment, MAX_SCORE, Options, Reason, Scoring, Sequences, Strand};
use gridstep_core::{Backend, DeviceBuffer, Meter, Queue, Report, Result, Runner, Watch, watch_if};
use path::PATH_SWEEPS;

/// The pairs that are planned together, and the letters of queries whose paths are.
const PAIRS_AT_ONCE: usize = 1 << 20;
const PATH_LETTERS_AT_ONCE: u64 = 1 << 25;

/// The queries and the targets.
type Inputs<'a> = [&'a Sequences; 2];
/// A pair, and the same with the query's reverse complement if that is searched.
type Strands = (Piece, Option<Piece>);

/// Aligns sequences that stay on the device, so that a database is uploaded once.
#[derive(Debug)]
pub struct Aligner {
    queue: Queue,
    scoring: Scoring,
    options: Options,
    plan: Plan,
    runner: Runner,
    gains: DeviceBuffer<i32>,
    /// Those of `enqueue` that have not been taken.
    alignments: Vec<Alignment>,
    report: Report,
}

impl Aligner {
    /// Fails if the options ask for what the backend lacks.
    pub fn new(backend: &impl Backend, scoring: &Scoring, options: &Options) -> Result<Self> {
        let queue = backend.queue();
        Ok(Self {
            queue: queue.clone(),
            scoring: scoring.clone(),
            options: options.clone(),
            plan: Plan::new(&queue.info().limits, &options.run, &scoring.matrix),
            runner: Runner::new(queue, &options.run)?,
            gains: queue.upload(&scoring.gains())?,
            alignments: Vec::new(),
            report: Report::blank(queue, &options.run)?,
        })
    }

    /// Checks the letters, and copies them to the device.
    pub fn upload(&self, sequences: &[impl AsRef<[u8]>]) -> Result<Sequences> {
        let sequences: Vec<&[u8]> = sequences.iter().map(AsRef::as_ref).collect();
        Sequences::new(&self.queue, &self.scoring.matrix, &sequences, false)
    }

    /// Uploads nucleotides with their reverse complements. As queries, they are aligned on both
    /// [strands](Alignment::strand), and the better counts, or the forward one in a tie.
    pub fn upload_both_strands(&self, sequences: &[impl AsRef<[u8]>]) -> Result<Sequences> {
        let sequences: Vec<&[u8]> = sequences.iter().map(AsRef::as_ref).collect();
        Sequences::new(&self.queue, &self.scoring.matrix, &sequences, true)
    }

    /// Aligns every query with every target: the first query with all, then the second, and so on.
    /// `watch` is told of progress, and may cancel.
    pub fn search(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Alignment>> {
        let count = queries.len() as u128 * targets.len() as u128;
        let pairs = (0..queries.len())
            .flat_map(|query| (0..targets.len()).map(move |target| (query, target)));
        let alignments = watch_if(watch, || self.align([queries, targets], pairs, count))?;
        self.finish().map(|_| alignments)
    }

    /// Aligns each pair of a query and a target, given by their places. It [enqueues](Self::enqueue),
    /// [finishes](Self::finish), and returns the alignments of these pairs.
    pub fn pairs(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        pairs: &[(usize, usize)],
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Alignment>> {
        let alignments = watch_if(watch, || self.align_listed([queries, targets], pairs))?;
        self.finish().map(|_| alignments)
    }

    /// Aligns each pair, and keeps the results for [`take_alignments`](Self::take_alignments).
    ///
    /// Unlike the `enqueue` of other solvers, it allocates and may wait for the device, since the host plans
    /// each launch from the results of those before. So it cannot be recorded. If it fails it adds no
    /// alignments, and the next report may leave out the launches so far.
    pub fn enqueue(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        pairs: &[(usize, usize)],
    ) -> Result<()> {
        let alignments = self.align_listed([queries, targets], pairs)?;
        self.alignments.extend(alignments);
        Ok(())
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.report = self.runner.finish()?;
        Ok(self.report)
    }

    /// Takes the alignments of all pairs that were [enqueued](Self::enqueue) since the last call, in their order.
    pub fn take_alignments(&mut self) -> Vec<Alignment> {
        std::mem::take(&mut self.alignments)
    }

    /// The report of the last [`finish`](Self::finish), [`search`](Self::search) or [`pairs`](Self::pairs)
    /// that succeeded.
    pub fn report(&self) -> Report {
        self.report
    }

    fn align_listed(&mut self, inputs: Inputs, pairs: &[(usize, usize)]) -> Result<Vec<Alignment>> {
        for (pair, &(query, target)) in pairs.iter().enumerate() {
            for (sequence, sequences) in [(query, inputs[0].len()), (target, inputs[1].len())] {
                if sequence >= sequences {
                    Err(Reason::NoSuchSequence {
                        pair,
                        sequence,
                        sequences,
                    })?;
                }
            }
        }
        self.align(inputs, pairs.iter().copied(), pairs.len() as u128)
    }

    fn align(
        &mut self,
        inputs: Inputs,
        pairs: impl Iterator<Item = (usize, usize)> + Clone,
        count: u128,
    ) -> Result<Vec<Alignment>> {
        let mut alignments = Vec::new();
        (alignments.try_reserve_exact(count.try_into().unwrap_or(usize::MAX)))
            .map_err(|_| Reason::TooManyPairs { pairs: count })?;
        let alphabet = self.scoring.matrix.letters();
        if inputs.iter().any(|own| own.alphabet != alphabet) {
            return Err(Reason::OtherAlphabet.into());
        }
        let strands_of = |(query, target)| -> Strands {
            let piece = |rows| Piece::new(rows, inputs[1].span(target));
            (
                piece(inputs[0].span(query)),
                inputs[0].reverse_span(query).map(piece),
            )
        };
        let mut cells = 0u64;
        for (query, target) in pairs.clone() {
            let (piece, _) = strands_of((query, target));
            let bound = self.scoring.bound(piece.rows.min(piece.columns));
            if bound > MAX_SCORE.into() {
                Err(Reason::ScoreTooLarge {
                    query,
                    target,
                    bound,
                })?;
            }
            cells = cells.saturating_add(piece.cells());
        }

        let (mut pieces, mut meter) = (pairs.map(strands_of), Meter::new(cells));
        while let Some(chunk) = next_chunk(&mut pieces, self.options.paths) {
            let cells = total_cells(chunk.iter().map(|own| own.0));
            let outcome = meter.part(cells, || self.align_chunk(inputs, &chunk, &mut alignments));
            // The runner keeps a failure until it is finished, and the next call must start afresh.
            outcome.inspect_err(|_| _ = self.runner.finish())?;
        }
        Ok(alignments)
    }

    fn align_chunk(
        &mut self,
        inputs: Inputs,
        pairs: &[Strands],
        all: &mut Vec<Alignment>,
    ) -> Result<()> {
        let reverses = pairs.iter().filter_map(|own| own.1);
        let pieces = Vec::from_iter(pairs.iter().map(|own| own.0).chain(reverses));
        let sweeps = (pieces.len() / pairs.len()) as u64;
        let mut meter = Meter::new(sweeps + u64::from(self.options.paths) * PATH_SWEEPS);
        let (first, bests) = (
            all.len(),
            meter.part(sweeps, || self.bests(inputs, &pieces))?,
        );
        let better = |pair: usize| match bests.get(pairs.len() + pair) {
            Some(reverse) if reverse.score > bests[pair].score => {
                (pairs.len() + pair, Strand::Reverse)
            }
            _ => (pair, Strand::Forward),
        };
        let chosen = (0..pairs.len()).map(better);
        all.extend(chosen.clone().map(|(at, strand)| Alignment {
            best: bests[at],
            strand,
            path: None,
        }));
        if self.options.paths {
            let ends = chosen.map(|(at, _)| (pieces[at], bests[at]));
            let ends = Vec::from_iter(ends.filter(|(_, best)| best.score > 0));
            let paths = meter.part(PATH_SWEEPS, || self.paths(inputs, &ends))?;
            for (alignment, path) in
                (all[first..].iter_mut().filter(|own| own.score() > 0)).zip(paths)
            {
                alignment.path = Some(Box::new(path));
            }
        }
        Ok(())
    }
}

fn next_chunk(
    pairs: &mut impl Iterator<Item = Strands>,
    wants_paths: bool,
) -> Option<Vec<Strands>> {
    let (mut chunk, mut letters) = (Vec::new(), 0);
    while chunk.len() < PAIRS_AT_ONCE
        && !(wants_paths && letters > PATH_LETTERS_AT_ONCE)
        && let Some((piece, reverse)) = pairs.next()
    {
        letters += u64::from(piece.rows) + u64::from(piece.columns);
        chunk.push((piece, reverse));
    }
    (!chunk.is_empty()).then_some(chunk)
}
