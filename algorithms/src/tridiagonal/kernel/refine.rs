//! The f64 half of iterative refinement: it adds up the corrections, and finds the residual.

use super::data::{Data, Padding, Place, RHS, Row};
use super::magnitude::{is_nonzero, magnitude};
use super::real::{Real, epsilon, huge, literal, tiny, zero};
use super::table::Table;
use super::tile::Tile;
use super::verdict::{BY_STABLE, DECLINED, SOLVED};
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Stateless, Step};

/// A row has converged when its residual is within so many epsilons of the sum of its terms.
const TOLERANCE: f32 = 4.0;

const ONE_ROW: Tile = Tile::one_at_a_time(1, 1);

/// The phases of a round.
const ADD: u32 = 0;
const RESIDUAL: u32 = 1;
/// Only the last round has this one.
pub(crate) const DELIVER: u32 = 2;

/// The first solve was not a success. What f32 cannot solve well, it cannot refine.
const POOR: usize = 0;
/// The last residual was too large.
const UNFINISHED: usize = 1;
pub(crate) const FLAGS: usize = 2;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    data: Data,
    /// The solution so far, packed.
    sum: Box<[Real]>,
    /// The last correction, packed, which the residual replaces.
    correction: Box<[Real]>,
    /// Two flags for each system: [`POOR`] and [`UNFINISHED`].
    flags: Box<[u32]>,
    /// The packed distances between rows, and between systems along their two axes.
    row_stride: u32,
    outer_stride: u32,
    inner_stride: u32,
    is_first: u32,
}

pub(crate) struct Refine;

#[cube]
impl Stateless for Refine {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let lanes = G::lanes();
        let mut rows = Table::private::<G>(4usize, 1usize);
        let (systems, len) = (args.data.systems as usize, args.data.rows as usize);
        let is_interleaved = args.row_stride > 1;
        let share = (systems * len - 1) / at.blocks as usize + 1;
        let start = min(at.block as usize * share, systems * len);
        let end = start + min(share, systems * len - start);
        for item in range_stepped(start + G::lane(), end, lanes) {
            let place = args
                .data
                .place(select(is_interleaved, item % systems, item / len));
            let row = select(is_interleaved, item / systems, item % len);
            if row < place.rows {
                if at.phase == ADD {
                    add(args, &place, row);
                } else if at.phase == RESIDUAL {
                    residual(args, &place, row, &mut rows);
                } else {
                    deliver(args, &place, row, &mut rows);
                }
            }
        }
    }
}

#[cube]
fn packed(args: &Args, place: &Place, row: usize) -> usize {
    let system =
        place.outer * args.outer_stride as usize + place.inner * args.inner_stride as usize;
    system + row * args.row_stride as usize
}

#[cube]
fn add(args: &mut Args, place: &Place, row: usize) {
    let at = packed(&*args, place, row);
    let is_first = args.is_first != 0;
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
    args.data.fetch(
        place,
        row,
        1usize,
        rows,
        0usize,
        ONE_ROW,
        comptime!(Padding::Zeros),
    );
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
fn deliver(args: &mut Args, place: &Place, row: usize, rows: &mut Table) {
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
