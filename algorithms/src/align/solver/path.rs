//! From an alignment's end to its start and its CIGAR, in linear memory.
//!
//! A sweep backwards from the end finds the start. The rectangle between them is then halved, by the
//! method of Myers and Miller, until its parts are low enough to trace.

use super::{Aligner, Inputs};
use crate::align::Scoring;
use crate::align::alignment::{Best, Cigar, Operation, Position};
use crate::align::plan::{Piece, total_cells};
use gridstep_core::{Meter, Result};
use std::ops::Range;

/// The most rows that are traced. It is the same on every device, and so is the path.
const LEAF_ROWS: usize = 255;
/// The partner of a letter in a gap.
const ALONE: u32 = u32::MAX;
/// In sweeps of the whole rectangle: the start takes at most one, and the halving about two.
pub(super) const PATH_SWEEPS: u64 = 1 + HALVING_SWEEPS;
const HALVING_SWEEPS: u64 = 2;

/// A pair, and its best cell.
type End = (Piece, Best);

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
    /// The path to the best cell of each piece, whose score is not zero.
    pub(super) fn paths(&mut self, inputs: Inputs, ends: &[End]) -> Result<Vec<(Position, Cigar)>> {
        let mut meter = Meter::new(PATH_SWEEPS);
        let wholes = meter.part(1, || self.between_start_and_end(inputs, ends))?;
        let partners = meter.part(HALVING_SWEEPS, || self.cross(inputs, &wholes))?;
        let path = |(whole, partners): (&Part, Vec<u32>)| {
            let (piece, _) = ends[whole.pair];
            let start = Position {
                query: (whole.query.start - piece.query) as usize,
                target: (whole.target.start - piece.target) as usize,
            };
            (start, cigar_of(&partners, whole.target.start))
        };
        Ok(wholes.iter().zip(partners).map(path).collect())
    }

    /// No earlier cell is as good as the end, so the best alignment of what is before it ends there.
    fn between_start_and_end(&mut self, inputs: Inputs, ends: &[End]) -> Result<Vec<Part>> {
        let reversed = |(piece, end): &End| {
            let (rows, columns) = (end.row + 1, end.column + 1);
            let first_row = rows.saturating_sub(self.scoring.reach(columns, end.score));
            let first_column = columns.saturating_sub(self.scoring.reach(rows, end.score));
            Piece::backwards(
                piece.query + first_row..piece.query + rows,
                piece.target + first_column..piece.target + columns,
            )
        };
        let pieces = Vec::from_iter(ends.iter().map(reversed));
        let part = |(pair, (piece, start)): (usize, (&Piece, Best))| Part {
            pair,
            query: piece.query - start.row..piece.query + 1,
            target: piece.target - start.column..piece.target + 1,
            gap_above: false,
            gap_below: false,
        };
        let starts = self.bests(inputs, &pieces)?;
        Ok(pieces.iter().zip(starts).enumerate().map(part).collect())
    }

    /// For each row of each rectangle, the position in the target that its path aligns it with.
    fn cross(&mut self, inputs: Inputs, wholes: &[Part]) -> Result<Vec<Vec<u32>>> {
        let work = total_cells(wholes.iter().map(Part::piece)).saturating_mul(HALVING_SWEEPS);
        let mut meter = Meter::new(work);
        let (mut parts, mut leaves) = (wholes.to_vec(), Vec::new());
        while !parts.is_empty() {
            parts.retain(|part| !part.target.is_empty());
            leaves.extend(parts.extract_if(.., |part| part.query.len() <= LEAF_ROWS));
            let halves = Vec::from_iter(parts.iter().flat_map(Part::halves));
            let cells = total_cells(halves.iter().copied());
            let edges = meter.part(cells, || self.edges(inputs, &halves))?;
            parts = (parts.iter().zip(edges.as_chunks().0))
                .flat_map(|(part, [upper, lower])| part.split(&self.scoring, upper, lower))
                .collect();
        }

        let mut partners = Vec::from_iter(wholes.iter().map(|own| vec![ALONE; own.query.len()]));
        let pieces = Vec::from_iter(leaves.iter().map(Part::piece));
        let gaps_below = Vec::from_iter(leaves.iter().map(|leaf| leaf.gap_below));
        let found = |nth: usize, columns: &[u32]| {
            let leaf = &leaves[nth];
            let first = (leaf.query.start - wholes[leaf.pair].query.start) as usize;
            for (partner, &column) in partners[leaf.pair][first..].iter_mut().zip(columns) {
                if column > 0 {
                    *partner = leaf.target.start + column - 1;
                }
            }
        };
        let rest = work.saturating_sub(meter.done());
        meter.part(rest, || self.partners(inputs, &pieces, &gaps_below, found))?;
        Ok(partners)
    }
}

impl Part {
    fn piece(&self) -> Piece {
        Piece::new(self.query.clone(), self.target.clone()).continuing_a_gap(self.gap_above)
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

fn cigar_of(partners: &[u32], mut next: u32) -> Cigar {
    let mut cigar = Cigar::default();
    for &partner in partners {
        if partner == ALONE {
            cigar.push(Operation::Insertion, 1);
        } else {
            cigar.push(Operation::Deletion, partner - next);
            cigar.push(Operation::Match, 1);
            next = partner + 1;
        }
    }
    cigar
}
