//! What became of a system, judged from a few norms that are gathered while it is solved.

use super::data::{Data, Place, Row};
use super::real::{Real, beyond, epsilon, finite, huge, literal, one, raised, tiny, unstorable, zero};
use super::table::Table;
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

/// Each is the largest magnitude so far, or [`beyond`].
#[derive(CubeType, CubeTypeMut)]
pub(super) struct Norms {
    /// Also `beyond` where elimination without pivoting is not safe.
    pub(super) matrix: Real,
    pub(super) rhs: Real,
    pub(super) x: Real,
    /// An estimate that does not depend on the right-hand side, or on how the rows are scaled.
    pub(super) condition: Real,
}

#[cube]
impl Norms {
    pub(super) fn new() -> Norms {
        Norms {
            matrix: zero(),
            rhs: zero(),
            x: zero(),
            condition: zero(),
        }
    }

    /// Takes in a row, whose outer coefficients may add up to `dominance` times its diagonal.
    pub(super) fn admit(&mut self, row: &Row, dominance: Real) {
        // The last term declines a diagonal so small that a pivot would not be a normal number.
        let outer = row.lower.abs() + row.upper.abs() + tiny() / epsilon();
        let is_safe = outer <= dominance * row.diag.abs();
        self.matrix = select(is_safe, raised(self.matrix, row.diag), beyond());
        self.rhs = raised(self.rhs, row.rhs);
    }

    pub(super) fn include_x(&mut self, x: Real) {
        self.x = raised(self.x, finite(x));
    }

    pub(super) fn include_growth(&mut self, growth: Real) {
        self.condition = raised(self.condition, finite(growth));
    }

    pub(super) fn include(&mut self, other: &Norms) {
        self.matrix = raised(self.matrix, other.matrix);
        self.rhs = raised(self.rhs, other.rhs);
        self.x = raised(self.x, other.x);
        self.condition = raised(self.condition, other.condition);
    }

    /// Passes a whole system's norms through the tape, since a replay does not see the matrix.
    pub(super) fn remember(&mut self, data: &mut Data, place: &Place) {
        self.matrix = data.tape.remember_of_matrix(place.index, 0usize, self.matrix);
        self.condition = data.tape.remember_of_matrix(place.index, 1usize, self.condition);
    }

    /// Whether elimination without pivoting is safe for a whole system.
    pub(super) fn is_dominant(&self) -> bool {
        self.matrix < huge()
    }

    /// The status of a system that a method without pivoting has tried.
    pub(super) fn status_if_dominant(&self) -> u32 {
        select(self.is_dominant(), self.status(), DECLINED)
    }

    pub(super) fn status(&self) -> u32 {
        let near = epsilon() * literal(NEAR);
        let is_ill = self.condition * near >= one() || self.matrix * near * self.x > self.rhs;
        let status = select(is_ill, ILL_CONDITIONED, SOLVED);
        select(self.x < unstorable(), status, FAILED)
    }

    pub(super) fn read(table: &Table, record: usize) -> Norms {
        Norms {
            matrix: table.get(0usize, record),
            rhs: table.get(1usize, record),
            x: table.get(2usize, record),
            condition: table.get(3usize, record),
        }
    }

    pub(super) fn fetch(words: &[Real], at: usize) -> Norms {
        Norms {
            matrix: words[at],
            rhs: words[at + 1],
            x: words[at + 2],
            condition: words[at + 3],
        }
    }

    pub(super) fn save(&self, words: &mut [Real], at: usize) {
        words[at] = self.matrix;
        words[at + 1] = self.rhs;
        words[at + 2] = self.x;
        words[at + 3] = self.condition;
    }

    pub(super) fn write(&self, table: &mut Table, record: usize) {
        table.set(0usize, record, self.matrix);
        table.set(1usize, record, self.rhs);
        table.set(2usize, record, self.x);
        table.set(3usize, record, self.condition);
    }
}

/// How dominant a row must be. Rounding may leave a diagonal just below the sum that it stands for.
#[cube]
pub(super) fn dominance(margin: f32) -> Real {
    one() + literal(4.0f32) * epsilon() - Real::cast_from(margin)
}

/// Gives each slot the norms of all chunks of its system in the tile. `board` is block-local.
#[cube]
pub(super) fn gather<G: Grid>(
    norms: &mut Table,
    board: &mut Table,
    tiling: &Tiling,
    #[comptime] tile: Tile,
) {
    G::block_sync();
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        Norms::read(&*norms, own).write(board, own * tile.lanes + G::lane());
    }
    G::block_sync();
    let mut left = tiling.width;
    while left > 1 {
        let gatherers = max(left / FAN_IN, 1usize);
        for slot in range_stepped(G::lane(), tile.slots, tile.lanes) {
            let chunk = tiling.chunk(slot);
            if chunk < gatherers {
                let mut gathered = Norms::read(&*board, slot);
                #[unroll]
                for other in 1..FAN_IN {
                    let chunks = min(other * gatherers, left - 1 - chunk);
                    gathered.include(&Norms::read(&*board, slot + tiling.apart(chunks)));
                }
                gathered.write(board, slot);
            }
        }
        G::block_sync();
        left = gatherers;
    }
    #[unroll(tile.unrolls())]
    for own in 0..comptime!(tile.each()) {
        let first = tiling.first(own * tile.lanes + G::lane());
        Norms::read(&*board, first).write(norms, own);
    }
}
