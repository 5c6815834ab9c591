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
    /// Where the partner of its first row goes.
    pub(crate) partners: u32,
}

#[program]
pub(crate) fn traceback<G: Grid>(
    trace: &[u32],
    #[host(Walker)] walkers: &mut [u32],
    /// For each row, the column that it is aligned with, from 1. It stays zero in a gap.
    partners: &mut [u32],
    count: usize,
    at: &Step,
) {
    let lanes = G::lanes();
    let first = at.block as usize * lanes + G::lane();
    for walker in range_stepped(first, count, at.blocks as usize * lanes) {
        walk(trace, walkers, partners, walker * WORDS);
    }
}

#[cube]
fn walk(trace: &[u32], walkers: &mut [u32], partners: &mut [u32], at: usize) {
    let mut row = walkers[at];
    let mut column = walkers[at + 1];
    let mut leaving = walkers[at + 2];
    let (rows, columns) = (walkers[at + 3], walkers[at + 4]);
    let (first_word, first_partner) = (walkers[at + 5], walkers[at + 6]);
    for _ in 0..min(row + column, MOVES_IN_A_PHASE) {
        if row > 0 && column > 0 {
            let below = rows - row;
            let word = first_word + below / TRACED_ROWS as u32 * columns + column - 1;
            let moves = trace[word as usize] >> (below % TRACED_ROWS as u32 * MOVE_BITS);
            leaving = select(moves & (4 * leaving) != 0, leaving, moves & SOURCE);
            if leaving == DIAGONAL {
                partners[(first_partner + row - 1) as usize] = column;
            }
            row -= select(leaving == ACROSS, 0u32, 1u32);
            column -= select(leaving == DOWNWARDS, 0u32, 1u32);
        }
    }
    walkers[at] = row;
    walkers[at + 1] = column;
    walkers[at + 2] = leaving;
}
