//! A packet of columns, which is one SIMD vector, and the loads and stores of a butterfly's points.

use super::Width;
use super::layout::{BANK_POINTS, Layout};
use super::memory::{INPUT_FACTORS, Memory, OUTPUT_FACTORS, Point, point};
use super::points::{Part, Points, constant};
use super::records::Columns;
use gridstep_core::prelude::*;

pub(super) type Places = Vector<u32, Width>;

/// A stage of a tile.
#[derive(CubeType)]
pub(super) struct Work {
    pub(super) phase: u32,
    /// The stage's place in its pass.
    pub(super) nth: u32,
    pub(super) first_column: u32,
    pub(super) packets: u32,
    #[cube(comptime)]
    pub(super) layout: Layout,
}

/// Points of a column that are equally far apart.
#[derive(CubeType)]
pub(super) struct Run {
    pub(super) first: u32,
    pub(super) step: u32,
    #[cube(comptime)]
    pub(super) len: usize,
    /// Whether all lengths are powers of two. The first point's place then has no bit in common with the steps.
    #[cube(comptime)]
    pub(super) is_even: bool,
}

#[derive(CubeType)]
pub(super) struct Packet {
    /// Where each column starts in the source and in the destination.
    from: Places,
    to: Places,
    /// Each column's bin in the transforms of the earlier passes.
    bins: Places,
    /// Where it starts within a tile in local memory.
    offset: u32,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Packet {
    /// The one at this place in the tile. Past the last column, it repeats that one. Divisions are slow, so it finds only
    /// what the stage needs.
    pub(super) fn new(columns: &Columns, work: &Work, place: u32) -> Packet {
        let (layout, nth) = (comptime!(work.layout), work.nth);
        let first = work.first_column + place * comptime!(layout.width as u32);
        let mut own = Places::new(0);
        #[unroll]
        for column in 0..layout.width {
            own.insert(column, min(first + column as u32, columns.count - 1));
        }
        let mut from = own;
        let mut to = own;
        let mut bins = Places::new(0);
        if nth == 0 {
            from = starts(own, columns.len, columns.from_stride);
        }
        if nth + 1 == columns.stages {
            to = starts(own, columns.len, columns.to_stride);
        }
        if columns.done > 1 {
            bins = own / Places::new(columns.inner) % Places::new(columns.done);
        }
        Packet {
            from,
            to,
            bins,
            offset: place * columns.pitch,
            layout,
        }
    }

    /// Where it starts in local memory after this stage. Two tiles take turns.
    pub(super) fn local_start(&self, stage: u32) -> u32 {
        stage % 2 * comptime!(self.layout.room() as u32) + self.offset
    }

    /// From device memory to `parts`, which holds a real and an imaginary part in turn.
    pub(super) fn load(
        &self,
        memory: &Memory,
        columns: &Columns,
        phase: u32,
        run: &Run,
        parts: &mut [Part],
        #[comptime] is_dense: bool,
    ) {
        let rows = Rows::new(self.from, run, columns.from_stride, is_dense, self.layout);
        if phase == 0 {
            rows.load(memory, phase, parts, true);
        } else {
            rows.load(memory, phase, parts, false);
        }
    }

    pub(super) fn store(
        &self,
        memory: &mut Memory,
        columns: &Columns,
        phase: u32,
        run: &Run,
        parts: &[Part],
        #[comptime] is_dense: bool,
    ) {
        let rows = Rows::new(self.to, run, columns.to_stride, is_dense, self.layout);
        if phase + 1 == memory.phases {
            rows.store(memory, phase, parts, true);
        } else {
            rows.store(memory, phase, parts, false);
        }
    }

    /// Whether its columns lie side by side in the source, or else in the destination.
    pub(super) fn is_dense(&self, #[comptime] in_source: bool) -> bool {
        let starts = if comptime!(in_source) {
            self.from
        } else {
            self.to
        };
        let mut is_dense = true;
        #[unroll]
        for column in 1..comptime!(self.layout.width) {
            is_dense &= starts.extract(column) == starts.extract(0usize) + column as u32;
        }
        is_dense
    }

    /// Each column's entry of the table, from `first` on by so many steps as its bin.
    pub(super) fn look_up(&self, memory: &Memory, first: u32, step: u32) -> Points {
        let mut re = constant(0.0);
        let mut im = constant(0.0);
        if comptime!(self.layout.width > 1) && step == 0 {
            let entry = memory.table[first as usize];
            re = Part::new(entry.extract(0usize));
            im = Part::new(entry.extract(1usize));
        } else {
            #[unroll]
            for column in 0..comptime!(self.layout.width) {
                let entry = memory.table[(first + self.bins.extract(column) * step) as usize];
                re.insert(column, entry.extract(0usize));
                im.insert(column, entry.extract(1usize));
            }
        }
        Points { re, im }
    }
}

/// The points of a run in device memory. A row has one of each column.
#[derive(CubeType)]
struct Rows {
    starts: Places,
    first: u32,
    step: u32,
    #[cube(comptime)]
    len: usize,
    /// If the columns are known to lie side by side, a row takes one wide access.
    #[cube(comptime)]
    is_dense: bool,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Rows {
    fn new(
        starts: Places,
        run: &Run,
        stride: u32,
        #[comptime] is_dense: bool,
        #[comptime] layout: Layout,
    ) -> Rows {
        Rows {
            starts,
            first: run.first * stride,
            step: run.step * stride,
            len: comptime!(run.len),
            is_dense,
            layout,
        }
    }

    fn at(&self, nth: usize, #[comptime] column: usize) -> usize {
        if comptime!(self.is_dense) {
            (self.starts.extract(0usize) + self.first + nth as u32 * self.step) as usize + column
        } else {
            (self.starts.extract(column) + self.first + nth as u32 * self.step) as usize
        }
    }

    fn load(&self, memory: &Memory, phase: u32, parts: &mut [Part], #[comptime] is_input: bool) {
        let layout = comptime!(self.layout);
        let factors = memory.table[INPUT_FACTORS];
        #[unroll(layout.unrolls)]
        for nth in 0..comptime!(self.len) {
            let mut re = constant(0.0);
            let mut im = constant(0.0);
            #[unroll]
            for column in 0..layout.width {
                let at = self.at(nth, column);
                let point: Point = if comptime!(is_input) {
                    memory.read_input(at, factors)
                } else {
                    memory.read_scratch(phase, at)
                };
                re.insert(column, point.extract(0usize));
                im.insert(column, point.extract(1usize));
            }
            parts[2 * nth] = re;
            parts[2 * nth + 1] = im;
        }
    }

    fn store(&self, memory: &mut Memory, phase: u32, parts: &[Part], #[comptime] is_output: bool) {
        let layout = comptime!(self.layout);
        let factors = memory.table[OUTPUT_FACTORS];
        #[unroll(layout.unrolls)]
        for nth in 0..comptime!(self.len) {
            let (re, im) = (parts[2 * nth], parts[2 * nth + 1]);
            #[unroll]
            for column in 0..layout.width {
                let at = self.at(nth, column);
                let point = point(re.extract(column), im.extract(column));
                if comptime!(is_output) {
                    memory.write_output(at, point, factors);
                } else {
                    memory.write_scratch(phase, at, point);
                }
            }
        }
    }
}

#[cube]
impl Run {
    /// Where the real part of its `nth` point is in local memory, for a packet that starts at `start`.
    pub(super) fn local(&self, start: u32, nth: usize) -> usize {
        let offset = nth as u32 * self.step;
        if comptime!(self.is_even) {
            2 * (start + padded(self.first) + padded(offset)) as usize
        } else {
            2 * (start + padded(self.first + offset)) as usize
        }
    }
}

#[cube]
fn padded(place: u32) -> u32 {
    place + place / BANK_POINTS as u32
}

#[cube]
fn starts(columns: Places, len: u32, stride: u32) -> Places {
    let rest = columns % Places::new(stride);
    (columns - rest) * Places::new(len) + rest
}
