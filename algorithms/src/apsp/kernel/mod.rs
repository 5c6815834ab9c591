//! Blocked Floyd-Warshall, with a round for each tile on the diagonal.
//!
//! That tile is *closed* first: it gets the shortest paths among its own vertices. One phase then
//! updates the tiles in its row and column, and a second all others, each by a min-plus product. The
//! block that has the next diagonal tile closes it at once, so that takes no phase of its own.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod bits;
mod cells;
mod matrices;
mod operands;
mod tile;

pub(super) use matrices::HostMatrices;
pub(super) use tile::Tile;

use cells::Cells;
use gridstep_core::Bounds;
use gridstep_core::prelude::*;
use gridstep_core::racy::peek;
use matrices::{Matrices, Number, Place, StoredWidth, Width};
use operands::Operands;

/// For each graph: its first bad cell, and the vertex that closes its first negative cycle. They stay
/// until the host has seen them.
pub(super) const FAULT_WORDS: usize = 2;
pub(super) const NO_FAULT: u32 = u32::MAX;
/// Closing a tile has a sync for each pivot, and takes as long as so many products.
const CLOSING_TURNS: u32 = 3;

/// The first phase encodes the weights, and the last decodes the distances. A lone tile needs only one.
#[cube]
pub(super) fn phases(rounds: u32) -> u32 {
    select(rounds > 1, 2 * rounds + 2, 1u32)
}

// SAFETY: the solver has checked the length, each access is guarded by its row and column, and no index
// depends on the data.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(bounds = PLANNED)]
pub(super) fn floyd_warshall<G: Grid>(
    number: Declared<Number>,
    width: DeclaredSize<Width>,
    stored_width: DeclaredSize<StoredWidth>,
    matrices: &mut Matrices,
    faults: &mut [Atomic<u32>],
    graphs: u32,
    at: &Step,
) {
    let side = comptime!(matrices.tile.side as u32);
    let rounds = (matrices.vertices + side - 1) / side;
    let tasks = tiles_of_phase(at.phase, rounds) * graphs;
    // The first task of each graph may have a tile to close, and then its block sits out some turns.
    let closes = has_products(at.phase, rounds) && at.phase % 2 == 0 && 2 * graphs <= at.blocks;
    let rests = select(closes, CLOSING_TURNS, 0u32);
    let mut task = at.block;
    let mut turn = 0u32;
    while task < tasks {
        let (graph, nth) = (task % graphs, task / graphs);
        let cycle = peek::<u32>(&*faults, graph as usize * FAULT_WORDS + 1);
        // A cycle of an earlier phase ends the graph's work, before its sums overflow.
        if cycle == NO_FAULT || cycle / side * 2 >= at.phase {
            update::<G>(matrices, faults, graph, nth, at.phase, rounds);
        }
        turn += select(task < graphs, rests + 1, 1u32);
        task = at.block + turn * at.blocks - min(turn, rests) * graphs;
    }
}

#[cube]
fn has_products(phase: u32, rounds: u32) -> bool {
    phase > 0 && phase + 1 < phases(rounds)
}

#[cube]
fn tiles_of_phase(phase: u32, rounds: u32) -> u32 {
    let products = select(phase % 2 == 1, 2u32, rounds - 1) * (rounds - 1);
    select(has_products(phase, rounds), products, rounds * rounds)
}

/// The row and the column of a phase's `nth` tile. They start after those of the round's own.
#[cube]
fn tile_of_phase(nth: u32, phase: u32, rounds: u32) -> (u32, u32) {
    let mut row = nth / rounds;
    let mut column = nth % rounds;
    if has_products(phase, rounds) {
        let round = (phase - 1) / 2;
        let (down, across) = (nth / (rounds - 1), nth % (rounds - 1));
        row = (round + 1 + down) % rounds;
        column = (round + 1 + across) % rounds;
        if phase % 2 == 1 {
            row = select(down == 0, round, column);
            column = select(down == 0, column, round);
        }
    }
    (row, column)
}

#[cube]
#[allow(clippy::if_same_then_else, reason = "one test is made at compile time")]
fn update<G: Grid>(
    matrices: &mut Matrices,
    faults: &mut [Atomic<u32>],
    graph: u32,
    nth: u32,
    phase: u32,
    rounds: u32,
) {
    let tile = comptime!(matrices.tile);
    let (side, vertices) = (comptime!(tile.side as u32), matrices.vertices);
    let (row, column) = tile_of_phase(nth, phase, rounds);
    let place = Place {
        start: graph * vertices * vertices,
        row: row * side,
        column: column * side,
    };
    let words = graph as usize * FAULT_WORDS;
    let mut operands = Operands::new::<G>(tile);
    let mut cells = Cells::load::<G>(&*matrices, &place);
    if phase == 0 {
        let bad_cell = cells.encode(&*matrices, &place);
        if bad_cell != NO_FAULT {
            faults[words].fetch_min(bad_cell);
        }
    }
    if has_products(phase, rounds) {
        let first = (phase - 1) / 2 * side;
        for pivot in range_stepped(first, min(first + side, vertices), tile.depth as u32) {
            operands.load::<G>(&*matrices, &place, pivot);
            if comptime!(!tile.compares_bits) {
                cells.relax(&operands, 0usize, tile.depth, false);
            } else if operands.may_be_negative(pivot) {
                cells.relax(&operands, 0usize, tile.depth, false);
            } else {
                cells.relax(&operands, 0usize, tile.depth, true);
            }
        }
    }
    if row == column && 2 * row == phase {
        let pivot = cells.close::<G>(&mut operands, min(vertices - place.row, side));
        if pivot != NO_FAULT && G::lane() == 0 {
            faults[words + 1].fetch_min(place.row + pivot);
        }
    }
    if phase + 1 == phases(rounds) {
        cells.decode(&*matrices);
    }
    cells.store::<G>(matrices, &place);
}
