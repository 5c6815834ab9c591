//! Long systems in segments that are solved at once (Wang's partition method).
//!
//! A lane reduces a segment to two equations. The segments' last unknowns form a short tridiagonal system, which
//! one lane solves. With those known, each segment is a system of its own. That is twice Thomas's work, and far less
//! than the stable method's, which suits a device with few lanes.

use super::PLANNED;
use super::data::{Data, Place};
use super::equation::{Equation, advance};
use super::load::{Padding, RHS, Row};
use super::real::{Real, epsilon, tiny, zero};
use super::status::{DECLINED, Norms, dominance};
use super::table::Table;
use super::tile::Tile;
use gridstep_core::prelude::*;

/// The rounding errors of a weakly dominant segment add up in its last row, so it is short.
pub(crate) const SEGMENT_ROWS: usize = 256;
pub(crate) const PHASES: u32 = 4;

/// A segment's scratch: the equations of its first and last rows, and its norms.
pub(crate) const SEGMENT_WORDS: usize = 12;
const FIRST: usize = 0;
const LAST: usize = 4;
const NORMS: usize = 8;

#[program(job = Segments, bounds = PLANNED)]
pub(crate) struct Args {
    data: Data,
    scratch: &mut [Real],
    /// Those of the longest system.
    segments: usize,
    /// It has a slot for each lane.
    #[comptime]
    tile: Tile,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.phase % 2 == 0 {
            for index in at.share::<G>(args.data.systems * args.segments) {
                let place = args.data.place(index / args.segments);
                let start = index % args.segments * SEGMENT_ROWS;
                if start < place.rows {
                    if at.phase == 0 {
                        reduce::<G>(args, &place, start, index * SEGMENT_WORDS);
                    } else if args.data.status(&place) != DECLINED {
                        solve::<G>(args, &place, start, index * SEGMENT_WORDS);
                    }
                }
            }
        } else {
            for system in at.share::<G>(args.data.systems) {
                let place = args.data.place(system);
                let words = system * args.segments * SEGMENT_WORDS;
                let segments = (place.rows - 1) / SEGMENT_ROWS + 1;
                if at.phase == 1 {
                    join(&mut args.scratch, words, segments);
                }
                let mut norms = Norms::new();
                for segment in 0..segments {
                    let own = words + segment * SEGMENT_WORDS + NORMS;
                    norms.include(&Norms::load(&args.scratch, own));
                }
                // After the first of these, only whether it is declined counts.
                args.data.set_status(&place, norms.status_if_dominant());
            }
        }
    }
}

/// The tiles of the segment that starts at this row.
#[cube]
fn tiles(place: &Place, start: usize, #[comptime] tile: Tile) -> usize {
    (min(place.rows - start, SEGMENT_ROWS) - 1) / tile.rows + 1
}

/// Writes the first row in terms of the unknown before and the last, and the last row in terms of the unknowns outside.
#[cube]
fn reduce<G: Grid>(args: &mut Args, place: &Place, start: usize, words: usize) {
    let tile = comptime!(args.tile);
    let mut rows = Table::private::<G>(4usize, tile.rows);
    let mut norms = Norms::new();
    let mut first = Equation::same_as_after();
    let mut current = Equation::same_as_before();
    let tiles = tiles(place, start, tile);
    for nth in 0..tiles {
        load(&args.data, place, start + nth * tile.rows, &mut rows, tile);
        #[unroll]
        for index in 0..tile.rows {
            let row = Row::read(&rows, index);
            norms.admit(&row, dominance(0.0f32));
            let factors = &mut args.data.factors;
            current = advance(&row, &current, &mut norms, factors, 0usize, index);
            norms.include_growth(current.growth);
            if comptime!(index + 1 < tile.rows) || nth + 1 < tiles {
                first = first.reaching_past(&current);
            }
        }
        current.before = flushed(current.before);
        first.after = flushed(first.after);
    }
    first.save(&mut args.scratch, words + FIRST);
    current.save(&mut args.scratch, words + LAST);
    norms.save(&mut args.scratch, words + NORMS);
}

/// Solves the last rows by Thomas, and leaves each unknown as its equation's `rhs`.
#[cube]
fn join(scratch: &mut [Real], words: usize, segments: usize) {
    let mut norms = Norms::load(&*scratch, words + NORMS);
    let mut current = Equation::nothing();
    for segment in 0..segments {
        let own = words + segment * SEGMENT_WORDS;
        let mut next = Equation::nothing();
        if segment + 1 < segments {
            next = Equation::load(&*scratch, own + SEGMENT_WORDS + FIRST);
        }
        let last =
            Equation::load(&*scratch, own + LAST).between(&Equation::same_as_before(), &next);
        current = last.following(&current);
        current.save(scratch, own + LAST);
    }
    let mut after = Equation::nothing();
    for done in 0..segments {
        let own = words + (segments - 1 - done) * SEGMENT_WORDS + LAST;
        after = Equation::load(&*scratch, own).reaching_past(&after);
        norms.include_growth(after.growth);
        after.save(scratch, own);
    }
    norms.save(scratch, words + NORMS);
}

/// Thomas between the last unknowns of this segment and of the one before.
#[cube]
fn solve<G: Grid>(args: &mut Args, place: &Place, start: usize, words: usize) {
    let tile = comptime!(args.tile);
    let mut rows = Table::private::<G>(4usize, tile.rows);
    let mut swept = Table::private::<G>(2usize, SEGMENT_ROWS);
    let mut norms = Norms::load(&args.scratch, words + NORMS);
    let mut current = Equation::nothing();
    if start > 0 {
        current.rhs = Equation::load(&args.scratch, words - SEGMENT_WORDS + LAST).rhs;
    }
    let tiles = tiles(place, start, tile);
    for nth in 0..tiles {
        load(&args.data, place, start + nth * tile.rows, &mut rows, tile);
        #[unroll]
        for index in 0..tile.rows {
            let factors = &mut args.data.factors;
            current = advance(
                &Row::read(&rows, index),
                &current,
                &mut norms,
                factors,
                0usize,
                index,
            );
            swept.set(0usize, nth * tile.rows + index, current.after);
            swept.set(1usize, nth * tile.rows + index, current.rhs);
        }
    }

    let mut x = Equation::load(&args.scratch, words + LAST).rhs;
    for done in 0..tiles {
        let nth = tiles - 1 - done;
        #[unroll]
        for back in 0..tile.rows {
            let index = comptime!(tile.rows - 1 - back);
            if comptime!(back > 0) || done > 0 {
                let row = nth * tile.rows + index;
                x = swept.get(1usize, row) - swept.get(0usize, row) * x;
            }
            rows.set(RHS, index, x);
            norms.include_x(x);
        }
        let first = start + nth * tile.rows;
        args.data.store(place, first, 1usize, &rows, 0usize, tile);
    }
    norms.save(&mut args.scratch, words + NORMS);
}

#[cube]
fn load(data: &Data, place: &Place, first: usize, rows: &mut Table, #[comptime] tile: Tile) {
    data.load(
        place,
        first,
        1usize,
        rows,
        0usize,
        tile,
        comptime!(Padding::Zeros),
    );
}

/// A coefficient that has all but vanished would stay subnormal, on which some CPUs are a hundred times slower.
#[cube]
fn flushed(coefficient: Real) -> Real {
    select(coefficient.abs() < tiny() / epsilon(), zero(), coefficient)
}
