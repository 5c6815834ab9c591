//! A packet of columns, which is one SIMD vector, and the loads and stores of a butterfly's points.

use super::Width;
use super::layout::{BANK_POINTS, Layout};
use super::memory::{INPUT_FACTORS, Memory, OUTPUT_FACTORS, Point, point};
use super::points::{Part, Points, constant};
use super::records::Columns;
use gridstep_core::prelude::*;

pub(super) type Places = Vector<u32, Width>;

/// Points of a column that are equally far apart.
#[derive(CubeType)]
pub(super) struct Run {
    pub(super) first: u32,
    pub(super) step: u32,
    #[cube(comptime)]
    pub(super) len: usize,
}

#[derive(CubeType)]
pub(super) struct Packet {
    /// Where each column starts in the source and in the destination.
    from: Places,
    to: Places,
    /// Each column's bin in the transforms of the earlier passes.
    bins: Places,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Packet {
    /// Past the last column, it repeats that one. Divisions are slow, so it finds only what the `nth`
    /// stage needs.
    pub(super) fn new(
        columns: &Columns,
        nth: u32,
        first: u32,
        #[comptime] layout: Layout,
    ) -> Packet {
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
            layout,
        }
    }

    /// From device memory to `parts`, which holds a real and an imaginary part in turn.
    pub(super) fn load(
        &self,
        memory: &Memory,
        columns: &Columns,
        phase: u32,
        run: &Run,
        parts: &mut [Part],
    ) {
        let first = run.first * columns.from_stride;
        let step = run.step * columns.from_stride;
        if phase == 0 {
            self.load_from(memory, phase, first, step, parts, run.len, true);
        } else {
            self.load_from(memory, phase, first, step, parts, run.len, false);
        }
    }

    pub(super) fn store(
        &self,
        memory: &mut Memory,
        columns: &Columns,
        phase: u32,
        run: &Run,
        parts: &[Part],
    ) {
        let (first, step) = (run.first * columns.to_stride, run.step * columns.to_stride);
        if phase + 1 == memory.phases {
            self.store_to(memory, phase, first, step, parts, run.len, true);
        } else {
            self.store_to(memory, phase, first, step, parts, run.len, false);
        }
    }

    /// Each column's entry of the table, from `first` on by so many steps as its bin.
    pub(super) fn look_up(&self, memory: &Memory, first: u32, step: u32) -> Points {
        let mut re = constant(0.0);
        let mut im = constant(0.0);
        #[unroll]
        for column in 0..comptime!(self.layout.width) {
            let entry = memory.table[(first + self.bins.extract(column) * step) as usize];
            re.insert(column, entry.extract(0usize));
            im.insert(column, entry.extract(1usize));
        }
        Points { re, im }
    }

    #[allow(clippy::too_many_arguments)]
    fn load_from(
        &self,
        memory: &Memory,
        phase: u32,
        first: u32,
        step: u32,
        parts: &mut [Part],
        #[comptime] len: usize,
        #[comptime] is_input: bool,
    ) {
        let layout = comptime!(self.layout);
        let factors = memory.table[INPUT_FACTORS];
        #[unroll(layout.unrolls)]
        for nth in 0..len {
            let mut re = constant(0.0);
            let mut im = constant(0.0);
            #[unroll]
            for column in 0..layout.width {
                let at = self.from.extract(column) + first + nth as u32 * step;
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

    #[allow(clippy::too_many_arguments)]
    fn store_to(
        &self,
        memory: &mut Memory,
        phase: u32,
        first: u32,
        step: u32,
        parts: &[Part],
        #[comptime] len: usize,
        #[comptime] is_output: bool,
    ) {
        let layout = comptime!(self.layout);
        let factors = memory.table[OUTPUT_FACTORS];
        #[unroll(layout.unrolls)]
        for nth in 0..len {
            let (re, im) = (parts[2 * nth], parts[2 * nth + 1]);
            #[unroll]
            for column in 0..layout.width {
                let at = self.to.extract(column) + first + nth as u32 * step;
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
        let place = self.first + nth as u32 * self.step;
        2 * (start + place + place / BANK_POINTS as u32) as usize
    }
}

#[cube]
fn starts(columns: Places, len: u32, stride: u32) -> Places {
    let rest = columns % Places::new(stride);
    (columns - rest) * Places::new(len) + rest
}
