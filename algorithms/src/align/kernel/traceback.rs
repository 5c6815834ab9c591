//! Follows traced moves back from a rectangle's last cell, a lane to each rectangle.

use super::layout::TRACED_ROWS;
use bytemuck::{Pod, Zeroable};
use gridstep_core::prelude::*;

// A cell's move: where its score came from, and whether the gaps that leave it came into it.
pub(crate) const DIAGONAL: u32 = 0;
pub(super) const ACROSS: u32 = 1;
pub(crate) const DOWNWARDS: u32 = 2;
const SOURCE: u32 = 3;
pub(super) const ACROSS_EXTENDS: u32 = 4 * ACROSS;
pub(super) const DOWN_EXTENDS: u32 = 4 * DOWNWARDS;
pub(super) const MOVE_BITS: u32 = 4;

/// The moves of a phase, well within what a driver allows a loop.
pub(crate) const MOVES_IN_A_PHASE: u32 = 4096;
/// A walk is written from its last move on, from the low bits of a word up.
const SOURCE_BITS: u32 = 2;
pub(crate) const SOURCES_IN_A_WORD: u32 = u32::BITS / SOURCE_BITS;
const WORDS: usize = size_of::<Walker>() / size_of::<u32>();

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Walker {
    /// Its cell, from 1.
    pub(crate) row: u32,
    pub(crate) column: u32,
    /// The move that leaves the cell.
    pub(crate) leaving: u32,
    pub(crate) rows: u32,
    pub(crate) columns: u32,
    pub(crate) trace: u32,
    /// The word that its next move goes in, and the moves that are there already.
    pub(crate) word: u32,
    pub(crate) in_word: u32,
}

impl Walker {
    /// Follows the walk of one that is as it was before it started. `found` gets each run of diagonal moves, from the
    /// last to the first: the rows and the columns before it, and its length.
    pub(crate) fn read_diagonals(self, walks: &[u32], mut found: impl FnMut([u32; 3])) {
        let (mut row, mut column, mut moves, mut len) = (self.rows, self.columns, 0, 0);
        while row > 0 && column > 0 {
            let in_word = moves % SOURCES_IN_A_WORD;
            let sources =
                walks[(self.word + moves / SOURCES_IN_A_WORD) as usize] >> (in_word * SOURCE_BITS);
            let diagonal =
                (sources.trailing_zeros() / SOURCE_BITS).min(SOURCES_IN_A_WORD - in_word);
            let diagonal = diagonal.min(row).min(column);
            (row, column, len, moves) = (
                row - diagonal,
                column - diagonal,
                len + diagonal,
                moves + diagonal.max(1),
            );
            if len > 0 && (diagonal == 0 || row == 0 || column == 0) {
                found([row, column, std::mem::take(&mut len)]);
            }
            if diagonal == 0 {
                *(if sources & SOURCE == ACROSS {
                    &mut column
                } else {
                    &mut row
                }) -= 1;
            }
        }
    }
}

#[program]
pub(crate) fn traceback<G: Grid>(
    trace: &[u32],
    #[host(Walker)] walkers: &mut [u32],
    /// The source of each move, until a walker has left the rectangle.
    walks: &mut [u32],
    count: usize,
    at: &Step,
) {
    let lanes = G::lanes();
    let first = at.block as usize * lanes + G::lane();
    for walker in range_stepped(first, count, at.blocks as usize * lanes) {
        walk(trace, walkers, walks, walker * WORDS);
    }
}

#[cube]
fn walk(trace: &[u32], walkers: &mut [u32], walks: &mut [u32], at: usize) {
    let mut row = walkers[at];
    let mut column = walkers[at + 1];
    let mut leaving = walkers[at + 2];
    let (rows, columns) = (walkers[at + 3], walkers[at + 4]);
    let first_word = walkers[at + 5];
    let mut written = walkers[at + 6];
    let mut in_word = walkers[at + 7];
    let mut sources = 0u32;
    if in_word > 0 {
        sources = walks[written as usize];
    }
    for _ in 0..min(row + column, MOVES_IN_A_PHASE) {
        if row > 0 && column > 0 {
            let below = rows - row;
            let word = first_word + below / TRACED_ROWS as u32 * columns + column - 1;
            let moves = trace[word as usize] >> (below % TRACED_ROWS as u32 * MOVE_BITS);
            leaving = select(moves & (4 * leaving) != 0, leaving, moves & SOURCE);
            sources = select(in_word > 0, sources, 0u32) | leaving << (in_word * SOURCE_BITS);
            walks[written as usize] = sources;
            written += (in_word + 1) / SOURCES_IN_A_WORD;
            in_word = (in_word + 1) % SOURCES_IN_A_WORD;
            row -= select(leaving == ACROSS, 0u32, 1u32);
            column -= select(leaving == DOWNWARDS, 0u32, 1u32);
        }
    }
    walkers[at] = row;
    walkers[at + 1] = column;
    walkers[at + 2] = leaving;
    walkers[at + 6] = written;
    walkers[at + 7] = in_word;
}
