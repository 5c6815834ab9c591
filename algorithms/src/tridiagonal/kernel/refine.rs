//! The f64 half of iterative refinement: it adds up the corrections, and finds the residual.

use super::PLANNED;
use super::data::{Data, Place};
use super::load::{Padding, RHS, Row};
use super::magnitude::{is_nonzero, magnitude};
use super::real::{Real, epsilon, huge, literal, tiny, zero};
use super::status::{BY_STABLE, DECLINED, SOLVED};
use super::table::Table;
use super::tile::Tile;
use gridstep_core::prelude::*;

/// A row has converged when its residual is within so many epsilons of the sum of its terms.
const TOLERANCE: f32 = 4.0;

/// On every device it takes a core's form of the load, which does not clamp a row that exists.
const ONE_ROW: Tile = Tile {
    slots: 1,
    lanes: 1,
    rows: 1,
    vectorises: true,
};

/// The phases of a round.
const ADD: u32 = 0;
const RESIDUAL: u32 = 1;
/// Only the last round has this one.
pub(crate) const STORE: u32 = 2;

/// The first solve was not a success. What f32 cannot solve well, it cannot refine.
const POOR: usize = 0;
/// The last residual was too large.
const UNFINISHED: usize = 1;
pub(crate) const FLAGS: usize = 2;

#[program(job = Refine, bounds = PLANNED)]
pub(crate) struct Args {
    data: Data,
    /// The solution so far, packed.
    sum: &mut [Real],
    /// The last correction, packed, which the residual replaces.
    correction: &mut [Real],
    /// Two flags for each system: [`POOR`] and [`UNFINISHED`].
    flags: &mut [u32],
    /// The packed distances between rows, and between systems along their two axes.
    row_stride: usize,
    outer_stride: usize,
    inner_stride: usize,
    is_first: bool,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let lanes = G::lanes();
        let mut rows = Table::private::<G>(4usize, 1usize);
        let (systems, len) = (args.data.systems, args.data.rows);
        let is_interleaved = args.row_stride > 1;
        let share = (systems * len - 1) / at.blocks as usize + 1;
        let start = min(at.block as usize * share, systems * len);
        let end = start + min(share, systems * len - start);
        for item in range_stepped(start + G::lane(), end, lanes) {
            let system = select(is_interleaved, item % systems, item / len);
            let place = args.data.place(system);
            let row = select(is_interleaved, item / systems, item % len);
            if row < place.rows {
                if at.phase == ADD {
                    add(args, &place, row);
                } else if at.phase == RESIDUAL {
                    residual(args, &place, row, &mut rows);
                } else {
                    store_converged(args, &place, row, &mut rows);
                }
            }
        }
    }
}

#[cube]
fn packed(args: &Args, place: &Place, row: usize) -> usize {
    let system = place.outer * args.outer_stride + place.inner * args.inner_stride;
    system + row * args.row_stride
}

#[cube]
fn add(args: &mut Args, place: &Place, row: usize) {
    let at = packed(&*args, place, row);
    let is_first = args.is_first;
    args.sum[at] = select(is_first, zero(), args.sum[at]) + args.correction[at];
    if row == 0 {
        args.flags[place.number * FLAGS + UNFINISHED] = 0u32;
        if is_first {
            args.flags[place.number * FLAGS + POOR] = args.data.status(place) % BY_STABLE;
        }
    }
}

#[cube]
fn residual(args: &mut Args, place: &Place, row: usize, rows: &mut Table) {
    let padding = comptime!(Padding::Zeros);
    args.data
        .load(place, row, 1usize, rows, 0usize, ONE_ROW, padding);
    let given = Row::read(&*rows, 0usize);
    let before = select(row == 0, place.rows, row) - 1;
    let after = select(row + 1 == place.rows, 0usize, row + 1);
    let at = packed(&*args, place, row);
    let lower = given.lower * args.sum[packed(&*args, place, before)];
    let upper = given.upper * args.sum[packed(&*args, place, after)];
    let diag = given.diag * args.sum[at];
    let left = given.rhs - lower - diag - upper;
    args.correction[at] = left;
    let size = given.rhs.abs() + lower.abs() + diag.abs() + upper.abs();
    // Near underflow and overflow, the residual proves nothing.
    let is_telling = magnitude(size) < magnitude(huge())
        && (magnitude(size) >= magnitude(tiny()) || is_nonzero(given.rhs) == 0);
    let has_converged = is_telling && left.abs() <= literal(TOLERANCE) * epsilon() * size;
    if !has_converged {
        args.flags[place.number * FLAGS + UNFINISHED] = 1u32;
    }
}

/// Stores what has converged, and leaves the rest to the stable method in f64.
#[cube]
fn store_converged(args: &mut Args, place: &Place, row: usize, rows: &mut Table) {
    let flags = place.number * FLAGS;
    let has_converged = args.flags[flags + POOR] == SOLVED && args.flags[flags + UNFINISHED] == 0;
    if has_converged {
        rows.set(RHS, 0usize, args.sum[packed(&*args, place, row)]);
        args.data.store(place, row, 1usize, &*rows, 0usize, ONE_ROW);
    }
    if row == 0 {
        let method = args.data.status(place) & BY_STABLE;
        args.data
            .set_status(place, select(has_converged, method + SOLVED, DECLINED));
    }
}
