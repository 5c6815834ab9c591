//! What became of a system, found from a few norms that are gathered while it is solved.

use super::data::Data;
use super::dense::{Block, Number, indices};
use super::factors::Mode;
use super::magnitude::{UNBOUNDED, binade, exponent, inverted, magnitude, number};
use super::real::{Real, epsilon, huge, literal, one, resolution, tiny, unstorable};
use super::rows::Row;
use super::systems::{Place, Systems};
use super::table::Table;
use super::tile::{Tile, Tiling};
use gridstep_core::prelude::*;

// The values of a status word.
pub(crate) const SOLVED: u32 = 0;
pub(crate) const ILL_CONDITIONED: u32 = 1;
pub(crate) const FAILED: u32 = 2;
/// The method is not safe for this system, and has left its `x` alone.
pub(crate) const DECLINED: u32 = 3;
/// Added where the stable method has solved the system.
pub(crate) const BY_STABLE: u32 = 4;
/// Added, times the number of the next attempt, where the stable method is to make one.
pub(crate) const AGAIN: u32 = 8;

/// A system is ill conditioned from 1/epsilon over this.
const NEAR: f32 = (1 << NEAR_LOG) as f32;
const NEAR_LOG: i32 = 4;
const SMALL_ROW_SCALE: f32 = 65_536.0;
/// Chunks whose norms one slot gathers in a round.
const FAN_IN: usize = 8;

/// Bits that a magnitude loses on its way through a buffer of `Real`, which then holds it exactly.
const DROPPED_BITS: u32 = 8;

/// The words of [`Norms`] in a table. Each is a whole number, and that of a union is the larger.
pub(crate) const NORMS_WORDS: usize = 4;

/// Each is the largest [`magnitude`] so far.
#[derive(CubeType)]
pub(super) struct Norms {
    /// How much the scaling of a row or a column magnifies an underflow. It is [`UNBOUNDED`] where
    /// elimination without pivoting is not safe.
    gain: u32,
    /// Of the rows scaled to about one. It is zero only if the right-hand side is.
    rhs: u32,
    x: u32,
    /// An estimate that does not depend on the right-hand side, or on how the rows are scaled.
    condition: u32,
}

#[cube]
impl Norms {
    pub(super) fn new() -> Norms {
        Norms {
            gain: 0u32,
            rhs: 0u32,
            x: 0u32,
            condition: 0u32,
        }
    }

    /// Takes in a row. In each scalar row, the other coefficients may add up to `dominance` times the diagonal.
    pub(super) fn admit(&mut self, row: &Row, dominance: Real) {
        let shape = comptime!(row.diag.shape);
        let mut beside = row.diag.copy();
        #[unroll(shape.unrolls)]
        for own in indices(0usize, shape.rows) {
            beside.set(own, own, Number::zero());
        }
        let others = row
            .lower
            .row_sums()
            .plus(&row.upper.row_sums())
            .plus(&beside.row_sums());
        #[unroll(shape.unrolls)]
        for own in indices(0usize, shape.rows) {
            let diag = row.diag.get(own, own);
            // The last term declines a diagonal so small that a pivot would not be a normal number.
            let most = dominance * diag.modulus().re() - least_diagonal();
            let is_safe = others.get(own, 0usize).re() <= most;
            // The stable method scales a row first, and so does not overflow where this one could.
            let limit = magnitude(huge() * literal(0.25f32));
            let fits = max(diag.magnitude(), row.rhs.get(own, 0usize).magnitude()) < limit;
            let gain = select(is_safe && fits, inverted(diag.magnitude()), UNBOUNDED);
            self.gain = max(self.gain, gain);
        }
    }

    /// Takes in a right-hand side, as it was given and as it is in the scaled row.
    pub(super) fn include_rhs(&mut self, given: Number, scaled: Number) {
        self.rhs = max(self.rhs, max(scaled.magnitude(), given.is_nonzero()));
    }

    pub(super) fn include_row_scale(&mut self, scale: Real) {
        self.gain = max(self.gain, magnitude(scale));
    }

    /// Whether a row is so small that it is worth looking for subnormal numbers in it.
    pub(super) fn has_small_row(&self) -> bool {
        self.gain > magnitude(literal(SMALL_ROW_SCALE))
    }

    /// Says where the rows so far have subnormal numbers. Scaling a row loses nothing but those.
    pub(super) fn include_subnormals(&mut self, in_matrix: bool, in_rhs: bool) {
        let resolution = resolution();
        let kept = -exponent(binade()) - exponent(self.gain);
        if in_matrix && flushes(self.gain) && kept < comptime!(resolution.0 - NEAR_LOG) {
            self.condition = UNBOUNDED;
        }
        self.gain = select(in_rhs, self.gain, 0u32);
    }

    /// Takes in one of the caller's unknowns, which is `scale` times that of the scaled columns.
    pub(super) fn include_unscaled(&mut self, x: Number, scale: Real) {
        self.gain = max(self.gain, inverted(magnitude(scale)));
        self.x = select(x.magnitude() < magnitude(unstorable()), self.x, UNBOUNDED);
    }

    pub(super) fn include_gain(&mut self, other: &Norms) {
        self.gain = max(self.gain, other.gain);
    }

    pub(super) fn include_x(&mut self, x: &Block) {
        self.x = max(self.x, x.column_magnitude(0usize));
    }

    /// Takes in the last column.
    pub(super) fn include_growth(&mut self, growth: &Block) {
        self.include_condition(growth.column_magnitude(comptime!(growth.shape.columns - 1)));
    }

    pub(super) fn include_condition(&mut self, estimate: u32) {
        self.condition = max(self.condition, estimate);
    }

    /// Takes in what a solve of a piece has found, whose last row was not the caller's.
    pub(super) fn include_solution(&mut self, other: &Norms) {
        self.x = max(self.x, other.x);
        self.condition = max(self.condition, other.condition);
    }

    pub(super) fn include(&mut self, other: &Norms) {
        self.gain = max(self.gain, other.gain);
        self.rhs = max(self.rhs, other.rhs);
        self.x = max(self.x, other.x);
        self.condition = max(self.condition, other.condition);
    }

    /// Passes a whole system's norms through the factors, since a solve from those does not see the matrix.
    pub(super) fn memoize(&mut self, data: &mut Data, place: &Place) {
        if comptime!(data.factors.layout.mode != Mode::Off) {
            let factors = &mut data.factors;
            self.gain = unpacked(factors.memoize_of_matrix(place, 0usize, packed(self.gain)));
            self.condition =
                unpacked(factors.memoize_of_matrix(place, 1usize, packed(self.condition)));
        }
    }

    /// Whether elimination without pivoting is safe for a whole system.
    pub(super) fn is_dominant(&self) -> bool {
        self.gain < UNBOUNDED
    }

    /// The status of a system that a method without pivoting has tried.
    pub(super) fn status_if_dominant(&self, systems: &Systems) -> u32 {
        let status = self.status(systems.accepts_underflow != 0);
        select(self.is_dominant(), status, DECLINED)
    }

    pub(super) fn status(&self, accepts_underflow: bool) -> u32 {
        let near = epsilon() * literal(NEAR);
        // A scaled row's largest coefficient is below two.
        let is_lopsided = number(self.x) * (near + near) > number(self.rhs);
        let is_near_singular = self.condition >= magnitude(one() / near);

        // A small row magnifies the loss, so that unknowns well within range may be wrong.
        let is_accepted = accepts_underflow && !self.has_small_row();
        let (resolution, counts) = (resolution(), self.rhs != 0 && !is_accepted);
        let digits = self.digits_above_underflow();
        let is_blurred = counts && digits < comptime!(resolution.0 - NEAR_LOG);
        let is_lost = counts && (self.x == 0 || digits < 2);

        let is_ill = is_lopsided || is_near_singular || is_blurred;
        let fits = self.x < magnitude(unstorable()) && !is_lost;
        select(fits, select(is_ill, ILL_CONDITIONED, SOLVED), FAILED)
    }

    /// The binary digits by which the largest unknown exceeds the error that an underflow may make.
    fn digits_above_underflow(&self) -> i32 {
        let resolution = resolution();
        let least = comptime!(resolution.1).runtime();
        let step = select(flushes(self.x), max(least, exponent(binade())), least);
        exponent(self.x) - step - max(exponent(self.gain), 0i32)
    }

    /// From the first words of a record.
    pub(super) fn read(table: &Table, record: usize) -> Norms {
        Norms {
            gain: unpacked(table.get(0usize, record)),
            rhs: unpacked(table.get(1usize, record)),
            x: unpacked(table.get(2usize, record)),
            condition: unpacked(table.get(3usize, record)),
        }
    }

    pub(super) fn write(&self, table: &mut Table, record: usize) {
        table.set(0usize, record, packed(self.gain));
        table.set(1usize, record, packed(self.rhs));
        table.set(2usize, record, packed(self.x));
        table.set(3usize, record, packed(self.condition));
    }
}

/// Whether the device takes subnormal numbers for zero, as many GPUs do. A bit of `unknown` keeps a
/// compiler from answering that.
#[cube]
fn flushes(unknown: u32) -> bool {
    magnitude(number(binade() + (unknown & 1)) * literal(0.5f32)) == 0
}

/// It rounds up, so zero alone stays zero.
#[cube]
fn packed(magnitude: u32) -> Real {
    Real::cast_from((magnitude + comptime!((1u32 << DROPPED_BITS) - 1)) >> DROPPED_BITS)
}

#[cube]
fn unpacked(word: Real) -> u32 {
    min(u32::cast_from(word) << DROPPED_BITS, UNBOUNDED)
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

/// The bytes of local memory that a [`SlotNorms`] takes for each slot.
pub(crate) const NORMS_BYTES: usize = 16;

/// The norms of a lane's slots.
#[derive(CubeType)]
pub(super) struct SlotNorms {
    own: Box<[u32]>,
    local: Box<[Vector<u32, Const<4>>]>,
    #[cube(comptime)]
    tile: Tile,
}

#[cube]
impl SlotNorms {
    pub(super) fn new<G: Grid>(#[comptime] tile: Tile) -> SlotNorms {
        SlotNorms {
            own: G::private::<u32>(comptime!(4 * tile.each())),
            local: G::local::<Vector<u32, Const<4>>>(tile.slots),
            tile,
        }
    }

    pub(super) fn get(&self, own: usize) -> Norms {
        let each = comptime!(self.tile.each());
        Norms {
            gain: self.own[own],
            rhs: self.own[own + each],
            x: self.own[own + 2 * each],
            condition: self.own[own + 3 * each],
        }
    }

    pub(super) fn set(&mut self, own: usize, norms: &Norms) {
        let each = comptime!(self.tile.each());
        self.own[own] = norms.gain;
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
            self.local[own * tile.lanes + G::lane()] = norms;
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
                    let mut norms = self.local[slot];
                    #[unroll]
                    for other in 1..FAN_IN {
                        let chunks = min(other * gatherers, left - 1 - chunk);
                        norms = max(norms, self.local[slot + tiling.apart(chunks)]);
                    }
                    self.local[slot] = norms;
                }
            }
            G::block_sync();
            left = gatherers;
        }
        #[unroll(tile.unrolls())]
        for own in 0..each {
            let norms = self.local[tiling.first(own * tile.lanes + G::lane())];
            #[unroll]
            for word in 0..4usize {
                self.own[own + word * each] = norms.extract(word);
            }
        }
    }
}
