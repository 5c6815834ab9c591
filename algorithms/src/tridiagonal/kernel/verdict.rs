//! What became of a system, judged from a few norms that are gathered while it is solved.

use super::data::{Data, Place, Row};
use super::magnitude::{UNBOUNDED, magnitude, number};
use super::real::{Real, epsilon, huge, literal, one, tiny, unstorable};
use super::tape::Mode;
use super::tile::{Tile, Tiling};
use cubecl::prelude::*;
use gridstep_core::Grid;

// The values of a status word.
pub(crate) const SOLVED: u32 = 0;
pub(crate) const ILL_CONDITIONED: u32 = 1;
pub(crate) const FAILED: u32 = 2;
/// The method is not safe for this system, and has left its `x` alone.
pub(crate) const DECLINED: u32 = 3;
/// Added where the stable method has solved the system.
pub(crate) const BY_STABLE: u32 = 4;

/// A system is ill conditioned from 1/epsilon over this.
const NEAR: f32 = 16.0;
/// Chunks whose norms one slot gathers in a round.
const FAN_IN: usize = 8;

/// Bits that a magnitude loses on its way through a buffer of `Real`, which then holds it exactly.
const DROPPED_BITS: u32 = 8;

/// Each is the largest [`magnitude`] so far.
#[derive(CubeType)]
pub(super) struct Norms {
    /// [`UNBOUNDED`] where elimination without pivoting is not safe.
    matrix: u32,
    rhs: u32,
    x: u32,
    /// An estimate that does not depend on the right-hand side, or on how the rows are scaled.
    condition: u32,
}

#[cube]
impl Norms {
    pub(super) fn new() -> Norms {
        Norms {
            matrix: 0u32,
            rhs: 0u32,
            x: 0u32,
            condition: 0u32,
        }
    }

    /// Takes in a row, whose outer coefficients may add up to `dominance` times its diagonal.
    pub(super) fn admit(&mut self, row: &Row, dominance: Real) {
        // The last term declines a diagonal so small that a pivot would not be a normal number.
        let most = dominance * row.diag.abs() - least_diagonal();
        let is_safe = row.lower.abs() + row.upper.abs() <= most;
        self.include_row(select(is_safe, magnitude(row.diag), UNBOUNDED), row.rhs);
    }

    pub(super) fn include_row(&mut self, largest: u32, rhs: Real) {
        self.matrix = max(self.matrix, largest);
        self.rhs = max(self.rhs, magnitude(rhs));
    }

    pub(super) fn include_x(&mut self, x: Real) {
        self.x = max(self.x, magnitude(x));
    }

    pub(super) fn include_growth(&mut self, growth: Real) {
        self.condition = max(self.condition, magnitude(growth));
    }

    pub(super) fn include(&mut self, other: &Norms) {
        self.matrix = max(self.matrix, other.matrix);
        self.rhs = max(self.rhs, other.rhs);
        self.x = max(self.x, other.x);
        self.condition = max(self.condition, other.condition);
    }

    /// Passes a whole system's norms through the tape, since a replay does not see the matrix.
    pub(super) fn remember(&mut self, data: &mut Data, place: &Place) {
        if comptime!(data.tape.deck.mode != Mode::Off) {
            let tape = &mut data.tape;
            self.matrix =
                unpacked(tape.remember_of_matrix(place.index, 0usize, packed(self.matrix)));
            self.condition =
                unpacked(tape.remember_of_matrix(place.index, 1usize, packed(self.condition)));
        }
    }

    /// Whether elimination without pivoting is safe for a whole system.
    pub(super) fn is_dominant(&self) -> bool {
        self.matrix < magnitude(huge() * literal(0.25f32))
    }

    /// The status of a system that a method without pivoting has tried.
    pub(super) fn status_if_dominant(&self) -> u32 {
        select(self.is_dominant(), self.status(), DECLINED)
    }

    pub(super) fn status(&self) -> u32 {
        let near = epsilon() * literal(NEAR);
        let is_lopsided = number(self.x) * near * number(self.matrix) > number(self.rhs);
        let is_ill = is_lopsided || self.condition >= magnitude(one() / near);
        let status = select(is_ill, ILL_CONDITIONED, SOLVED);
        select(self.x < magnitude(unstorable()), status, FAILED)
    }

    pub(super) fn fetch(words: &[Real], at: usize) -> Norms {
        Norms {
            matrix: unpacked(words[at]),
            rhs: unpacked(words[at + 1]),
            x: unpacked(words[at + 2]),
            condition: unpacked(words[at + 3]),
        }
    }

    pub(super) fn save(&self, words: &mut [Real], at: usize) {
        words[at] = packed(self.matrix);
        words[at + 1] = packed(self.rhs);
        words[at + 2] = packed(self.x);
        words[at + 3] = packed(self.condition);
    }
}

#[cube]
fn packed(magnitude: u32) -> Real {
    Real::cast_from(magnitude >> DROPPED_BITS)
}

#[cube]
fn unpacked(word: Real) -> u32 {
    (u32::cast_from(word) << DROPPED_BITS) | comptime!((1u32 << DROPPED_BITS) - 1)
}

#[cube]
fn least_diagonal() -> Real {
    tiny() / epsilon()
}

/// How dominant a row must be. Rounding may leave a diagonal just below the sum that it stands for.
#[cube]
pub(super) fn dominance(margin: f32) -> Real {
    one() + literal(4.0f32) * epsilon() - Real::cast_from(margin)
}

/// The bytes of local memory that a [`Tally`] takes for each slot.
pub(crate) const TALLY_BYTES: usize = 16;

/// The norms of a lane's slots.
#[derive(CubeType)]
pub(super) struct Tally {
    own: Box<[u32]>,
    board: Box<[Vector<u32, Const<4>>]>,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl Tally {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> Tally {
        Tally {
            own: G::private::<u32>(comptime!(4 * tile.each())),
            board: G::local::<Vector<u32, Const<4>>>(tile.slots),
            tile,
        }
    }

    pub(super) fn get(&self, own: usize) -> Norms {
        let each = comptime!(self.tile.each());
        Norms {
            matrix: self.own[own],
            rhs: self.own[own + each],
            x: self.own[own + 2 * each],
            condition: self.own[own + 3 * each],
        }
    }

    pub(super) fn set(&mut self, own: usize, norms: &Norms) {
        let each = comptime!(self.tile.each());
        self.own[own] = norms.matrix;
        self.own[own + each] = norms.rhs;
        self.own[own + 2 * each] = norms.x;
        self.own[own + 3 * each] = norms.condition;
    }

    /// Gives each slot the norms of all chunks of its system in the tile. The block must sync
    /// between two calls.
    pub(super) fn gather<G: Grid>(&mut self, tiling: &Tiling) {
        let tile = comptime!(self.tile);
        let each = comptime!(tile.each());
        #[unroll(tile.unrolls())]
        for own in 0..each {
            let mut norms = Vector::<u32, Const<4>>::empty();
            #[unroll]
            for word in 0..4usize {
                norms.insert(word, self.own[own + word * each]);
            }
            self.board[own * tile.lanes + G::lane()] = norms;
        }
        G::block_sync();
        let mut left = tiling.width;
        while left > 1 {
            let gatherers = max(left / FAN_IN, 1usize);
            #[unroll(tile.unrolls())]
            for own in 0..each {
                let slot = own * tile.lanes + G::lane();
                let chunk = tiling.chunk(slot);
                if chunk < gatherers {
                    let mut norms = self.board[slot];
                    #[unroll]
                    for other in 1..FAN_IN {
                        let chunks = min(other * gatherers, left - 1 - chunk);
                        norms = max(norms, self.board[slot + tiling.apart(chunks)]);
                    }
                    self.board[slot] = norms;
                }
            }
            G::block_sync();
            left = gatherers;
        }
        #[unroll(tile.unrolls())]
        for own in 0..each {
            let norms = self.board[tiling.first(own * tile.lanes + G::lane())];
            #[unroll]
            for word in 0..4usize {
                self.own[own + word * each] = norms.extract(word);
            }
        }
    }
}
