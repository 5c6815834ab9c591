//! Passes that go point by point.

use super::memory::{INPUT_FACTORS, Memory, OUTPUT_FACTORS, Point, point};
use super::points::number;
use super::records::{MIRROR, Map, TANGLE, UNTANGLE};
use gridstep_core::prelude::*;

/// The points that a block takes at a time.
pub(crate) const MAP_RUN: u32 = 1024;

#[cube]
pub(super) fn run<G: Grid>(memory: &mut Memory, map: &Map, at: &Step) {
    let lanes = G::lanes();
    for first in range_stepped(at.block * MAP_RUN, map.count, at.blocks * MAP_RUN) {
        let end = min(first + MAP_RUN, map.count);
        let mut position = Position::of(map, first);
        for nth in range_stepped(first + G::lane() as u32, end, comptime!(lanes as u32)) {
            let result = if comptime!(lanes == 1) {
                let result = mapped(&*memory, map, at.phase, &position);
                position.advance(map);
                result
            } else {
                mapped(&*memory, map, at.phase, &Position::of(map, nth))
            };
            if at.phase + 1 == memory.phases {
                let factors = memory.table[OUTPUT_FACTORS];
                memory.write_output(nth as usize, result, factors);
            } else {
                memory.write_scratch(at.phase, nth as usize, result);
            }
        }
    }
}

/// Where a point of the result is: before the axis, along it, and after it.
#[derive(CubeType)]
struct Position {
    line: u32,
    place: u32,
    within: u32,
}

#[cube]
impl Position {
    fn of(map: &Map, nth: u32) -> Position {
        let along = nth / map.inner;
        Position {
            line: along / map.to_len,
            place: along % map.to_len,
            within: nth % map.inner,
        }
    }

    /// To the next point. On the CPU, dividing would take longer than the map itself.
    fn advance(&mut self, map: &Map) {
        self.within += 1;
        if self.within == map.inner {
            self.within = 0;
            self.place += 1;
            if self.place == map.to_len {
                self.place = 0;
                self.line += 1;
            }
        }
    }
}

#[cube]
fn mapped(memory: &Memory, map: &Map, phase: u32, position: &Position) -> Point {
    let place = position.place;
    let first = position.line * map.from_len * map.inner + position.within;
    if map.kind == UNTANGLE || map.kind == TANGLE {
        let half = min(map.from_len, map.to_len);
        let is_real = map.kind == TANGLE && place == 0;
        let own = real_if(read(memory, phase, first + wrapped(place, map)), is_real);
        let mirrored = read(memory, phase, first + wrapped(half - place, map));
        let image = real_if(mirrored, is_real);
        let factor = memory.table[(map.factors + place) as usize];
        conjugate(image) + product(own - conjugate(image), factor)
    } else if place < map.from_len {
        let is_real = map.kind == MIRROR && (place == 0 || 2 * place == map.to_len);
        real_if(read(memory, phase, first + place * map.inner), is_real)
    } else {
        conjugate(read(
            memory,
            phase,
            first + (map.to_len - place) * map.inner,
        ))
    }
}

/// A place that is at most one past the end of a spectrum, which is periodic.
#[cube]
fn wrapped(place: u32, map: &Map) -> u32 {
    select(place == map.from_len, 0u32, place)
}

#[cube]
fn read(memory: &Memory, phase: u32, at: u32) -> Point {
    if phase == 0 {
        memory.read_input(at as usize, memory.table[INPUT_FACTORS])
    } else {
        memory.read_scratch(phase, at as usize)
    }
}

#[cube]
fn conjugate(of: Point) -> Point {
    point(of.extract(0usize), -of.extract(1usize))
}

#[cube]
fn real_if(of: Point, is_real: bool) -> Point {
    point(
        of.extract(0usize),
        select(is_real, number(0.0), of.extract(1usize)),
    )
}

#[cube]
fn product(one: Point, other: Point) -> Point {
    let (a, b) = (one.extract(0usize), one.extract(1usize));
    let (c, d) = (other.extract(0usize), other.extract(1usize));
    point(a * c - b * d, a * d + b * c)
}
