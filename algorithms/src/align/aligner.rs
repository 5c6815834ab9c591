//! Many pairs under one scoring.

use super::engine::{Device, Engine};
use super::path::paths;
use super::piece::Piece;
use super::{Alignment, Error, MAX_SCORE, Options, Scoring, Sequences};
use crate::align::Reason;
use crate::meter::Meter;
use gridstep_core::{Backend, Report, Watch};

/// The pairs that are planned together, and the letters of queries whose paths are.
const PAIRS_AT_ONCE: usize = 1 << 20;
const PATH_LETTERS_AT_ONCE: u64 = 1 << 25;
/// The end takes one sweep, the start at most one, and the halving about two.
const SWEEPS_OF_A_PATH: u64 = 4;

/// Aligns sequences that stay on the device, so that a database is uploaded once.
#[derive(Debug)]
pub struct Aligner {
    device: Device,
    wants_paths: bool,
    report: Report,
}

impl Aligner {
    /// Fails if the options ask for what the backend lacks.
    pub fn new(
        backend: &impl Backend,
        scoring: &Scoring,
        options: &Options,
    ) -> Result<Self, Error> {
        let backend = backend.queue();
        let device = Device::new(backend, scoring, &options.run)?;
        Ok(Self {
            report: Report::blank(backend, &options.run)?,
            device,
            wants_paths: options.paths,
        })
    }

    /// Checks the letters, and copies them to the device.
    pub fn upload(&self, sequences: &[impl AsRef<[u8]>]) -> Result<Sequences, Error> {
        let sequences: Vec<&[u8]> = sequences.iter().map(AsRef::as_ref).collect();
        Sequences::new(
            &self.device.queue,
            self.device.scoring.matrix.letters(),
            &sequences,
        )
    }

    /// Aligns every query with every target: the first query with all, then the second, and so on.
    /// `watch` is told of progress, and may cancel.
    pub fn search(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Alignment>, Error> {
        let mut alignments = room_for(queries.len() as u128 * targets.len() as u128)?;
        let pairs = (0..queries.len())
            .flat_map(|query| (0..targets.len()).map(move |target| (query, target)));
        self.align([queries, targets], pairs, &mut alignments, watch)?;
        Ok(alignments)
    }

    /// Aligns each pair of a query and a target, given by their places.
    pub fn pairs(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        pairs: &[(usize, usize)],
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Alignment>, Error> {
        for (pair, &(query, target)) in pairs.iter().enumerate() {
            for (sequence, sequences) in [(query, queries.len()), (target, targets.len())] {
                if sequence >= sequences {
                    return Err(Reason::NoSuchSequence {
                        pair,
                        sequence,
                        sequences,
                    }
                    .into());
                }
            }
        }
        let mut alignments = room_for(pairs.len() as u128)?;
        self.align(
            [queries, targets],
            pairs.iter().copied(),
            &mut alignments,
            watch,
        )?;
        Ok(alignments)
    }

    /// How the last call that succeeded ran.
    pub fn report(&self) -> Report {
        self.report
    }

    fn align(
        &mut self,
        sequences: [&Sequences; 2],
        pairs: impl Iterator<Item = (usize, usize)> + Clone,
        alignments: &mut Vec<Alignment>,
        watch: Option<Watch<'_>>,
    ) -> Result<(), Error> {
        let scoring = &self.device.scoring;
        if sequences
            .iter()
            .any(|own| own.alphabet != scoring.matrix.letters())
        {
            return Err(Reason::OtherAlphabet.into());
        }
        let piece_of =
            |(query, target)| Piece::new(sequences[0].span(query), sequences[1].span(target));
        let sweeps = if self.wants_paths {
            SWEEPS_OF_A_PATH
        } else {
            1
        };
        let work = |piece: &Piece| piece.cells().saturating_mul(sweeps);
        let mut total = 0u64;
        for (query, target) in pairs.clone() {
            let piece = piece_of((query, target));
            let bound = scoring.bound(piece.rows.min(piece.columns));
            if bound > MAX_SCORE.into() {
                return Err(Reason::ScoreTooLarge {
                    query,
                    target,
                    bound,
                }
                .into());
            }
            total = total.saturating_add(work(&piece));
        }

        let meter = Meter {
            watch,
            done: 0,
            total,
        };
        let mut engine = Engine {
            device: &mut self.device,
            sequences,
            meter,
        };
        let mut pieces = pairs.map(piece_of);
        let mut chunks = std::iter::from_fn(|| next_chunk(&mut pieces, self.wants_paths));
        let outcome = chunks.try_for_each(|chunk| {
            let done = chunk
                .iter()
                .map(work)
                .fold(engine.meter.done, u64::saturating_add);
            align_chunk(&mut engine, &chunk, self.wants_paths, alignments)?;
            engine.meter.done = engine.meter.done.max(done);
            Ok(())
        });
        // Also after a failure, so that the next call starts afresh.
        let report = self.device.runner.finish();
        self.report = outcome.and(report)?;
        Ok(())
    }
}

fn room_for(pairs: u128) -> Result<Vec<Alignment>, Error> {
    let mut alignments = Vec::new();
    let reserved = alignments.try_reserve_exact(pairs.try_into().unwrap_or(usize::MAX));
    reserved
        .map(|()| alignments)
        .map_err(|_| Reason::TooManyPairs { pairs }.into())
}

fn next_chunk(pieces: &mut impl Iterator<Item = Piece>, wants_paths: bool) -> Option<Vec<Piece>> {
    let (mut chunk, mut letters) = (Vec::new(), 0);
    while chunk.len() < PAIRS_AT_ONCE
        && !(wants_paths && letters > PATH_LETTERS_AT_ONCE)
        && let Some(piece) = pieces.next()
    {
        letters += u64::from(piece.rows) + u64::from(piece.columns);
        chunk.push(piece);
    }
    (!chunk.is_empty()).then_some(chunk)
}

fn align_chunk(
    engine: &mut Engine,
    pieces: &[Piece],
    wants_paths: bool,
    alignments: &mut Vec<Alignment>,
) -> gridstep_core::Result<()> {
    let first = alignments.len();
    let bests = engine.bests(pieces)?;
    alignments.extend(bests.iter().map(|&best| Alignment { best, path: None }));
    if wants_paths {
        let ends: Vec<_> = pieces
            .iter()
            .copied()
            .zip(bests)
            .filter(|(_, best)| best.score > 0)
            .collect();
        let scored = alignments[first..]
            .iter_mut()
            .filter(|alignment| alignment.score() > 0);
        for (alignment, path) in scored.zip(paths(engine, &ends)?) {
            alignment.path = Some(Box::new(path));
        }
    }
    Ok(())
}
