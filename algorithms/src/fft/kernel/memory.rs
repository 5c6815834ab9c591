//! Where a pass reads and writes. The first reads the input and the last writes the output. Between
//! them the two halves of the scratch take turns.

use super::points::number;
use super::{InputParts, OutputParts, Real};
use gridstep_core::prelude::*;

pub(super) type Point = Vector<Real, Const<2>>;

/// The table starts with what the parts of the input and of the output are multiplied by. An inverse
/// is a forward transform between two conjugations.
pub(crate) const INPUT_FACTORS: usize = 0;
pub(crate) const OUTPUT_FACTORS: usize = 1;

#[arguments]
pub(crate) struct Memory {
    input: &[Vector<Real, InputParts>],
    output: &mut [Vector<Real, OutputParts>],
    scratch: &mut [Point],
    pub(super) table: &[Point],
    /// The points in the first half of the scratch.
    half: u32,
    pub(super) phases: u32,
    #[comptime]
    parts: [usize; 2],
}

#[cube]
impl Memory {
    pub(super) fn read_input(&self, at: usize, factors: Point) -> Point {
        let given = self.input[at];
        if comptime!(self.parts[0] == 2) {
            point(
                given.extract(0usize),
                given.extract(1usize) * factors.extract(1usize),
            )
        } else {
            point(given.extract(0usize), number(0.0))
        }
    }

    pub(super) fn write_output(&mut self, at: usize, point: Point, factors: Point) {
        let scaled = point * factors;
        let mut result = Vector::<Real, OutputParts>::new(scaled.extract(0usize));
        if comptime!(self.parts[1] == 2) {
            result.insert(1usize, scaled.extract(1usize));
        }
        self.output[at] = result;
    }

    pub(super) fn read_scratch(&self, phase: u32, at: usize) -> Point {
        self.scratch[((phase + 1) % 2 * self.half) as usize + at]
    }

    pub(super) fn write_scratch(&mut self, phase: u32, at: usize, point: Point) {
        let at = (phase % 2 * self.half) as usize + at;
        self.scratch[at] = point;
    }
}

#[cube]
pub(super) fn point(re: Real, im: Real) -> Point {
    let mut point = Point::new(re);
    point.insert(1usize, im);
    point
}
