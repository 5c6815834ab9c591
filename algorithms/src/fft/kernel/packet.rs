//! A packet of columns, which is one SIMD vector.

use super::Width;
use super::layout::{BANK_POINTS, Layout};
use super::memory::Memory;
use super::points::{Part, Points, constant};
use super::records::Columns;
use super::rows::{Access, End};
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
    from: End,
    to: End,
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
        let from = End::new(own, columns, nth == 0, true, layout);
        let to = End::new(own, columns, nth + 1 == columns.stages, false, layout);
        let mut bins = Places::new(0);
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
        phase: u32,
        run: &Run,
        parts: &mut [Part],
        #[comptime] is_dense: bool,
    ) {
        let input = comptime!(Access::new(true, is_dense, self.layout));
        let scratch = comptime!(Access::new(false, is_dense, self.layout));
        if phase == 0 {
            self.from.load(memory, phase, run, parts, input);
        } else {
            self.from.load(memory, phase, run, parts, scratch);
        }
        if comptime!(input.resizes()) {
            self.from.chirp(memory, run, parts, false, self.layout);
        }
    }

    pub(super) fn store(
        &self,
        memory: &mut Memory,
        phase: u32,
        run: &Run,
        parts: &mut [Part],
        #[comptime] is_dense: bool,
    ) {
        let output = comptime!(Access::new(true, is_dense, self.layout));
        let scratch = comptime!(Access::new(false, is_dense, self.layout));
        if comptime!(output.resizes()) {
            self.to.chirp(&*memory, run, parts, true, self.layout);
        }
        if phase + 1 == memory.phases {
            self.to.store(memory, phase, run, &*parts, output);
        } else {
            self.to.store(memory, phase, run, &*parts, scratch);
        }
    }

    /// Whether its columns are whole and lie side by side in the source, or else in the destination.
    pub(super) fn is_dense(&self, #[comptime] in_source: bool) -> bool {
        let starts = if comptime!(in_source) {
            self.from.starts
        } else {
            self.to.starts
        };
        let mut is_dense = select(in_source, self.from.len, self.to.len) == 0;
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
