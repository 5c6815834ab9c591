//! From a pair to its score, and from that to its alignment.

use super::path::PATH_SWEEPS;
use super::{Aligner, Inputs};
use crate::align::alignment::Best;
use crate::align::plan::{Goal, Piece, total_cells};
use crate::align::{Alignment, Hit, Mode, Strand};
use gridstep_core::{Meter, Result};

/// The pairs that are planned together, and the letters whose paths are.
const PAIRS_AT_ONCE: usize = 1 << 20;
const PATH_LETTERS_AT_ONCE: u64 = 1 << 25;

/// A pair with its score, on the better strand.
#[derive(Clone, Copy, Debug)]
pub(in crate::align) struct Candidate {
    pub(in crate::align) query: usize,
    pub(in crate::align) target: usize,
    pub(in crate::align) score: i32,
    pub(super) strand: Strand,
    pub(super) end: End,
}

/// What is known of where an alignment ends.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    /// After so many rows and columns.
    At(u32, u32),
    /// In the columns from the first, and before the second.
    Within(u32, u32),
}

impl Aligner {
    /// Sweeps each pair by itself.
    pub(super) fn score(
        &mut self,
        inputs: Inputs,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<Candidate>> {
        let (strands, goal) = (inputs[0].strands(), self.options.mode.goal());
        let pieces_of = |&(query, target): &(usize, usize)| {
            strands
                .iter()
                .map(move |&strand| piece_of(inputs, query, target, strand))
        };
        let mut meter = Meter::new(total_cells(pairs.iter().flat_map(pieces_of)));
        let mut candidates = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunks(PAIRS_AT_ONCE) {
            let pieces = Vec::from_iter(pairs.iter().flat_map(pieces_of));
            let cells = total_cells(pieces.iter().copied());
            let mut bests = meter.part(cells, || self.bests(inputs, &pieces, goal))?;
            for (best, &Piece { rows, columns, .. }) in bests.iter_mut().zip(&pieces) {
                if self.options.mode == Mode::Global && best.is_empty() {
                    let score = -(self.scoring.gap(rows + columns) as i32);
                    *best = Best {
                        score,
                        rows,
                        columns,
                    };
                }
            }
            let better = |(&(query, target), bests): (&(usize, usize), &[Best])| {
                let nth = usize::from(bests[bests.len() - 1].score > bests[0].score);
                let Best {
                    score,
                    rows,
                    columns,
                } = bests[nth];
                let (strand, end) = (strands[nth], End::At(rows, columns));
                Candidate {
                    query,
                    target,
                    score,
                    strand,
                    end,
                }
            };
            candidates.extend(pairs.iter().zip(bests.chunks(strands.len())).map(better));
        }
        Ok(candidates)
    }

    /// Finds the ends that are not known yet, and the paths if they are wanted.
    pub(in crate::align) fn complete(
        &mut self,
        inputs: Inputs,
        candidates: &[Candidate],
    ) -> Result<Vec<Alignment>> {
        let mut meter = Meter::new(candidates.len() as u64);
        let mut alignments = Vec::with_capacity(candidates.len());
        for chunk in candidates.chunks(PAIRS_AT_ONCE) {
            meter.part(chunk.len() as u64, || {
                let has_windows = chunk.iter().any(|own| matches!(own.end, End::Within(..)));
                let path_sweeps = u64::from(self.options.paths) * PATH_SWEEPS;
                let (mut meter, first) = (
                    Meter::new(u64::from(has_windows) + path_sweeps),
                    alignments.len(),
                );
                alignments.extend(meter.part(has_windows.into(), || self.ends(inputs, chunk))?);
                meter.part(path_sweeps, || {
                    self.add_paths(inputs, chunk, &mut alignments[first..])
                })
            })?;
        }
        Ok(alignments)
    }

    /// A window starts early enough to hold every alignment of that score which ends in it.
    fn ends(&mut self, inputs: Inputs, candidates: &[Candidate]) -> Result<Vec<Alignment>> {
        let window = |own: &Candidate| {
            let End::Within(first, last) = own.end else {
                return None;
            };
            let whole = own.piece(inputs);
            let first = first.saturating_sub(self.scoring.reach(whole.rows, own.score));
            Some((whole.window(first, last - first), first))
        };
        let (pieces, firsts): (Vec<_>, Vec<_>) = candidates.iter().filter_map(window).unzip();
        let mut found = self
            .bests(inputs, &pieces, Goal::Best)?
            .into_iter()
            .zip(firsts);
        let alignment = |own: &Candidate| {
            let best = match own.end {
                End::At(rows, columns) => Some(Best {
                    score: own.score,
                    rows,
                    columns,
                }),
                End::Within(..) => (found.next()).map(|(best, first)| Best {
                    columns: first + best.columns,
                    ..best
                }),
            };
            Alignment {
                best: best.unwrap_or_default(),
                strand: own.strand,
                path: None,
            }
        };
        Ok(candidates.iter().map(alignment).collect())
    }

    fn add_paths(
        &mut self,
        inputs: Inputs,
        candidates: &[Candidate],
        alignments: &mut [Alignment],
    ) -> Result<()> {
        if !self.options.paths {
            return Ok(());
        }
        let mut meter = Meter::new(alignments.iter().filter(|own| !own.is_empty()).count() as u64);
        let mut rest = candidates
            .iter()
            .zip(alignments)
            .filter(|(_, own)| !own.is_empty());
        loop {
            let (mut ends, mut owners, mut letters) = (Vec::new(), Vec::new(), 0);
            while letters <= PATH_LETTERS_AT_ONCE
                && let Some((candidate, alignment)) = rest.next()
            {
                let Best {
                    score,
                    rows,
                    columns,
                } = alignment.best;
                letters +=
                    u64::from(rows) + u64::from(columns.min(self.scoring.reach(rows, score)));
                ends.push((candidate.piece(inputs), alignment.best));
                owners.push(alignment);
            }
            if ends.is_empty() {
                return Ok(());
            }
            let paths = meter.part(ends.len() as u64, || self.paths(inputs, &ends))?;
            (owners.into_iter().zip(paths)).for_each(|(own, path)| own.path = Some(Box::new(path)));
        }
    }
}

impl Candidate {
    pub(in crate::align) fn renumbered(&self, query: usize, target: usize) -> Self {
        Self {
            query,
            target,
            ..*self
        }
    }

    pub(in crate::align) fn with(&self, alignment: Alignment) -> Hit {
        Hit {
            query: self.query,
            target: self.target,
            alignment,
        }
    }

    fn piece(&self, inputs: Inputs) -> Piece {
        piece_of(inputs, self.query, self.target, self.strand)
    }
}

pub(super) fn piece_of(
    [queries, targets]: Inputs,
    query: usize,
    target: usize,
    strand: Strand,
) -> Piece {
    Piece::new(
        queries.span(query, strand),
        targets.span(target, Strand::Forward),
    )
}
