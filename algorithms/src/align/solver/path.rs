//! From an alignment's end to its start and its CIGAR, in linear memory.
//!
//! A sweep backwards from the end finds the start. The rectangle between them is then halved, by the
//! method of Myers and Miller, until its parts are low enough to trace.

use super::{Aligner, Inputs};
use crate::align::alignment::{Best, Cigar, Operation, Position};
use crate::align::plan::{Goal, Piece, total_cells};
use crate::align::{Mode, Scoring};
use gridstep_core::{Meter, Result};
use std::ops::Range;

/// The most rows that are traced. It is the same on every device, and so is the path.
const LEAF_ROWS: usize = 255;
/// In sweeps of the whole rectangle: the start takes at most one, and the halving about two.
pub(super) const PATH_SWEEPS: u64 = 1 + HALVING_SWEEPS;
const HALVING_SWEEPS: u64 = 2;

/// A pair, and its best cell.
type End = (Piece, Best);

/// Aligned letters without a gap between them, by their positions in the uploads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Diagonal {
    pair: usize,
    query: u32,
    target: u32,
    len: u32,
}

/// A rectangle that an alignment crosses from corner to corner.
#[derive(Clone, Debug)]
struct Part {
    pair: usize,
    query: Range<u32>,
    target: Range<u32>,
    /// Whether the path comes down into the first corner in a gap, and leaves the last in one.
    gap_above: bool,
    gap_below: bool,
}

impl Aligner {
    /// The path to the best cell of each piece, whose alignment is not empty.
    pub(super) fn paths(&mut self, inputs: Inputs, ends: &[End]) -> Result<Vec<(Position, Cigar)>> {
        let mut meter = Meter::new(PATH_SWEEPS);
        let wholes = meter.part(1, || self.between_start_and_end(inputs, ends))?;
        let diagonals = meter.part(HALVING_SWEEPS, || self.cross(inputs, &wholes))?;
        let mut rest = &diagonals[..];
        let path = |whole: &Part| {
            let (piece, _) = ends[whole.pair];
            let start = Position {
                query: (whole.query.start - piece.query) as usize,
                target: (whole.target.start - piece.target) as usize,
            };
            let own;
            (own, rest) =
                rest.split_at(rest.iter().take_while(|own| own.pair == whole.pair).count());
            (start, whole.cigar(own))
        };
        Ok(wholes.iter().map(path).collect())
    }

    fn between_start_and_end(&mut self, inputs: Inputs, ends: &[End]) -> Result<Vec<Part>> {
        let sizes = match self.options.mode {
            Mode::Global => ends.iter().map(|(_, end)| *end).collect(),
            _ => self.back_to_starts(inputs, ends)?,
        };
        let part = |(pair, ((piece, end), size)): (usize, (&End, Best))| Part {
            pair,
            query: piece.query + end.rows - size.rows..piece.query + end.rows,
            target: piece.target + end.columns - size.columns..piece.target + end.columns,
            gap_above: false,
            gap_below: false,
        };
        Ok(ends.iter().zip(sizes).enumerate().map(part).collect())
    }

    /// The best cells of the sweeps backwards. No earlier cell is as good as a local alignment's end, so the best
    /// alignment of what is before it ends there.
    fn back_to_starts(&mut self, inputs: Inputs, ends: &[End]) -> Result<Vec<Best>> {
        let reversed = |&(
            piece,
            Best {
                score,
                rows,
                columns,
            },
        ): &End| {
            // With one letter more, a side that has been cut off cannot pass for the start of a sequence.
            let reach = |letters| self.scoring.reach(letters, score).saturating_add(1);
            Piece::backwards(
                piece.query + rows.saturating_sub(reach(columns))..piece.query + rows,
                piece.target + columns.saturating_sub(reach(rows))..piece.target + columns,
            )
        };
        let pieces = Vec::from_iter(ends.iter().map(reversed));
        if self.options.mode == Mode::Local {
            return self.bests(inputs, &pieces, Goal::Best);
        }
        let goal = Goal::Rim {
            has_free_start: false,
            has_free_end: true,
        };
        let mut starts = self.bests(inputs, &pieces, goal)?;
        for (start, (_, end)) in starts.iter_mut().zip(ends) {
            for (rows, columns) in [(end.rows, 0), (0, end.columns)] {
                let score =
                    i32::try_from(self.scoring.gap(rows + columns)).map_or(i32::MIN, |own| -own);
                start.improve(Best {
                    score,
                    rows,
                    columns,
                });
            }
        }
        Ok(starts)
    }

    /// The diagonals of all rectangles' paths, in order.
    fn cross(&mut self, inputs: Inputs, wholes: &[Part]) -> Result<Vec<Diagonal>> {
        let work = total_cells(wholes.iter().map(Part::piece)).saturating_mul(HALVING_SWEEPS);
        let mut meter = Meter::new(work);
        let (mut parts, mut leaves) = (wholes.to_vec(), Vec::new());
        while !parts.is_empty() {
            parts.retain(|part| !part.target.is_empty() && !part.query.is_empty());
            leaves.extend(parts.extract_if(.., |part| part.query.len() <= LEAF_ROWS));
            let halves = Vec::from_iter(parts.iter().flat_map(Part::halves));
            let cells = total_cells(halves.iter().copied());
            let edges = meter.part(cells, || self.edges(inputs, &halves))?;
            parts = (parts.iter().zip(edges.as_chunks().0))
                .flat_map(|(part, [upper, lower])| part.split(&self.scoring, upper, lower))
                .collect();
        }

        let pieces = Vec::from_iter(leaves.iter().map(Part::piece));
        let gaps_below = Vec::from_iter(leaves.iter().map(|leaf| leaf.gap_below));
        let mut diagonals = Vec::new();
        let found = |nth: usize, [rows, columns, len]: [u32; 3]| {
            let Part {
                pair,
                query,
                target,
                ..
            } = &leaves[nth];
            let (query, target) = (query.start + rows, target.start + columns);
            diagonals.push(Diagonal {
                pair: *pair,
                query,
                target,
                len,
            });
        };
        let rest = work.saturating_sub(meter.done());
        meter.part(rest, || self.diagonals(inputs, &pieces, &gaps_below, found))?;
        diagonals.sort_unstable();
        Ok(diagonals)
    }
}

impl Part {
    fn piece(&self) -> Piece {
        Piece::new(self.query.clone(), self.target.clone()).continuing_a_gap(self.gap_above)
    }

    /// Between two diagonals, the query's letters come first.
    fn cigar(&self, diagonals: &[Diagonal]) -> Cigar {
        let (mut cigar, mut row, mut column) =
            (Cigar::default(), self.query.start, self.target.start);
        let runs = diagonals.iter().map(|own| (own.query, own.target, own.len));
        for (query, target, len) in runs.chain([(self.query.end, self.target.end, 0)]) {
            cigar.push(Operation::Insertion, query - row);
            cigar.push(Operation::Deletion, target - column);
            cigar.push(Operation::Match, len);
            (row, column) = (query + len, target + len);
        }
        cigar
    }

    fn middle(&self) -> u32 {
        self.query.start.midpoint(self.query.end)
    }

    /// Both are swept towards the middle.
    fn halves(&self) -> [Piece; 2] {
        let Self { query, target, .. } = self;
        [
            Piece::new(query.start..self.middle(), target.clone()).continuing_a_gap(self.gap_above),
            Piece::backwards(self.middle()..query.end, target.clone())
                .continuing_a_gap(self.gap_below),
        ]
    }

    /// Cuts it where the path crosses the middle, given the edges of its halves.
    fn split(&self, scoring: &Scoring, upper: &[[i32; 2]], lower: &[[i32; 2]]) -> [Self; 2] {
        let (open, extend) = (i64::from(scoring.open), i64::from(scoring.extend));
        let Self { query, target, .. } = self;
        let middle = self.middle();
        // A half's best score after so many columns, and that of a gap that goes on, with its next letter.
        let after = |edge: &[[i32; 2]], columns: usize, rows: u32, continues: bool| match columns {
            0 => {
                let score = if continues { open - extend } else { 0 } - scoring.gap(rows) as i64;
                (score, score - extend)
            }
            _ => {
                let [opened, down] = edge[columns - 1].map(i64::from);
                (opened + open, down)
            }
        };
        let mut best = (i64::MIN, 0, false);
        for columns in 0..=target.len() {
            let above = after(upper, columns, middle - query.start, self.gap_above);
            let rest = target.len() - columns;
            let below = after(lower, rest, query.end - middle, self.gap_below);
            // A gap across the middle is opened once, and has no next letters.
            for (score, is_gap) in [
                (above.0 + below.0, false),
                (above.1 + below.1 + open + extend, true),
            ] {
                if score > best.0 || (score == best.0 && best.2 && !is_gap) {
                    best = (score, target.start + columns as u32, is_gap);
                }
            }
        }
        let (_, cut, is_gap) = best;
        let skipped = u32::from(is_gap);
        [
            Self {
                query: query.start..middle - skipped,
                target: target.start..cut,
                gap_below: is_gap,
                ..*self
            },
            Self {
                query: middle + skipped..query.end,
                target: cut..target.end,
                gap_above: is_gap,
                ..*self
            },
        ]
    }
}
