//! The loads and stores of a run's points in device memory.

use super::layout::Layout;
use super::memory::{INPUT_FACTORS, Memory, OUTPUT_FACTORS, Point, point};
use super::packet::{Places, Run};
use super::points::{Part, Points, constant, number, points, set_points};
use super::records::Columns;
use gridstep_core::prelude::*;

/// A packet's columns in the source or in the destination.
#[derive(CubeType)]
pub(super) struct End {
    pub(super) starts: Places,
    /// Where along the axis each starts.
    places: Places,
    stride: u32,
    /// The same along the axis.
    step: u32,
    /// If the pass resizes the axis, its length at this end. Else zero.
    pub(super) len: u32,
    chirp: u32,
}

#[cube]
impl End {
    /// Divisions are slow, so it is found only if the stage `needs` it.
    pub(super) fn new(
        own: Places,
        columns: &Columns,
        needs: bool,
        #[comptime] is_source: bool,
        #[comptime] layout: Layout,
    ) -> End {
        let stride = select(is_source, columns.from_stride, columns.to_stride);
        let len = select(is_source, columns.from_len, columns.to_len);
        let mut starts = own;
        let mut places = Places::new(0);
        let mut step = 0u32;
        if needs {
            let rest = own % Places::new(stride);
            starts = (own - rest) * Places::new(columns.len) + rest;
            if comptime!(layout.resizes) {
                if len > 0 {
                    starts = own / Places::new(stride) * Places::new(len * columns.inner) + rest;
                    places = rest / Places::new(columns.inner);
                    step = stride / columns.inner;
                }
            }
        }
        End {
            starts,
            places,
            stride,
            step,
            len,
            chirp: select(is_source, columns.from_chirp, columns.to_chirp),
        }
    }

    /// Where the point is that a column has in a row. If the columns are known to lie side by side, a row takes one wide access.
    fn at(&self, row: u32, #[comptime] column: usize, #[comptime] is_dense: bool) -> usize {
        if comptime!(is_dense) {
            (self.starts.extract(0usize) + row * self.stride) as usize + column
        } else {
            (self.starts.extract(column) + row * self.stride) as usize
        }
    }

    fn place(&self, row: u32, #[comptime] column: usize) -> u32 {
        self.places.extract(column) + row * self.step
    }

    fn has(&self, row: u32, #[comptime] column: usize) -> bool {
        self.place(row, column) < max(self.len, 1u32)
    }

    /// To `parts`, which holds a real and an imaginary part in turn.
    pub(super) fn load(
        &self,
        memory: &Memory,
        phase: u32,
        run: &Run,
        parts: &mut [Part],
        #[comptime] access: Access,
    ) {
        let layout = comptime!(access.layout);
        let factors = memory.table[INPUT_FACTORS];
        #[unroll(layout.unrolls)]
        for nth in 0..comptime!(run.len) {
            let row = run.first + nth as u32 * run.step;
            let mut re = constant(0.0);
            let mut im = constant(0.0);
            #[unroll]
            for column in 0..layout.width {
                let mut at = self.at(row, column, access.is_dense);
                let mut has = true;
                if comptime!(access.resizes()) {
                    has = self.has(row, column);
                    at = select(has, at, 0usize);
                }
                let point: Point = if comptime!(access.is_callers) {
                    memory.read_input(at, factors)
                } else {
                    memory.read_scratch(phase, at)
                };
                re.insert(column, select(has, point.extract(0usize), number(0.0)));
                im.insert(column, select(has, point.extract(1usize), number(0.0)));
            }
            parts[2 * nth] = re;
            parts[2 * nth + 1] = im;
        }
    }

    pub(super) fn store(
        &self,
        memory: &mut Memory,
        phase: u32,
        run: &Run,
        parts: &[Part],
        #[comptime] access: Access,
    ) {
        let layout = comptime!(access.layout);
        let factors = memory.table[OUTPUT_FACTORS];
        #[unroll(layout.unrolls)]
        for nth in 0..comptime!(run.len) {
            let row = run.first + nth as u32 * run.step;
            let (re, im) = (parts[2 * nth], parts[2 * nth + 1]);
            #[unroll]
            for column in 0..layout.width {
                let at = self.at(row, column, access.is_dense);
                let point = point(re.extract(column), im.extract(column));
                if comptime!(access.resizes()) {
                    if self.has(row, column) {
                        write(memory, phase, at, point, factors, access);
                    }
                } else {
                    write(memory, phase, at, point, factors, access);
                }
            }
        }
    }

    /// Multiplies the points, or their `conjugates`, by the chirp if there is one.
    pub(super) fn chirp(
        &self,
        memory: &Memory,
        run: &Run,
        parts: &mut [Part],
        #[comptime] conjugates: bool,
        #[comptime] layout: Layout,
    ) {
        if self.chirp > 0 {
            #[unroll(layout.unrolls)]
            for nth in 0..comptime!(run.len) {
                let factor = self.factors(memory, run.first + nth as u32 * run.step, layout);
                let own = points(&*parts, nth);
                let im = if comptime!(conjugates) {
                    -own.im
                } else {
                    own.im
                };
                set_points(parts, nth, &Points { re: own.re, im }.times(&factor));
            }
        }
    }

    fn factors(&self, memory: &Memory, row: u32, #[comptime] layout: Layout) -> Points {
        let mut re = constant(0.0);
        let mut im = constant(0.0);
        if comptime!(layout.width > 1) && self.step == 1 {
            let entry = memory.table[(self.chirp + min(row, self.len - 1)) as usize];
            re = Part::new(entry.extract(0usize));
            im = Part::new(entry.extract(1usize));
        } else {
            #[unroll]
            for column in 0..layout.width {
                let place = min(self.place(row, column), self.len - 1);
                let entry = memory.table[(self.chirp + place) as usize];
                re.insert(column, entry.extract(0usize));
                im.insert(column, entry.extract(1usize));
            }
        }
        Points { re, im }
    }
}

/// What is known of a load or a store when the kernel is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// Whether it is of the input or the output, and not of the scratch.
    pub(super) is_callers: bool,
    /// Whether the columns lie side by side, and are whole.
    pub(super) is_dense: bool,
    pub(super) layout: Layout,
}

impl Access {
    pub(super) fn new(is_callers: bool, is_dense: bool, layout: Layout) -> Self {
        Self {
            is_callers,
            is_dense,
            layout,
        }
    }

    pub(super) fn resizes(self) -> bool {
        self.layout.resizes && !self.is_dense
    }
}

#[cube]
fn write(
    memory: &mut Memory,
    phase: u32,
    at: usize,
    point: Point,
    factors: Point,
    #[comptime] access: Access,
) {
    if comptime!(access.is_callers) {
        memory.write_output(at, point, factors);
    } else {
        memory.write_scratch(phase, at, point);
    }
}
