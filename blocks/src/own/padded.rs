//! Short rows in local memory, padded to one length: the first entries of all rows, then the second, and so on.
//!
//! A lane then finds each entry at a constant distance from its row. The padding repeats a row's last entry.

#![allow(dead_code, reason = "a row's loop calls the expansions of device code")]

use gridstep_core::prelude::*;

#[derive(CubeType)]
pub(super) struct Padded<T: Numeric> {
    columns: Box<[u32]>,
    values: Box<[T]>,
    first_row: usize,
    #[cube(comptime)]
    pub(super) rows: usize,
    #[cube(comptime)]
    width: usize,
}

#[cube]
impl<T: Numeric> Padded<T> {
    pub(super) fn new<G: Grid>(#[comptime] rows: usize, #[comptime] width: usize) -> Padded<T> {
        Padded::<T> {
            columns: G::local::<u32>(comptime!(rows * width)),
            values: G::local::<T>(comptime!(rows * width)),
            first_row: 0usize,
            rows,
            width,
        }
    }

    /// The matrix must have an entry.
    pub(super) fn load<G: Grid>(
        &mut self,
        offsets: &[u32],
        columns: &[u32],
        values: &[T],
        at: &Step,
    ) {
        let (start, end) = at.block_range(offsets.len() - 1);
        let (rows, lanes) = (comptime!(self.rows), G::lanes());
        self.first_row = start;
        for row in range_stepped(start + G::lane(), end, lanes) {
            let (first, last) = (
                offsets[row] as usize,
                max(offsets[row + 1], 1u32) as usize - 1,
            );
            #[unroll]
            for nth in 0..comptime!(self.width) {
                let (entry, place) = (min(first + nth, last), nth * rows + row - start);
                self.columns[place] = columns[entry];
                self.values[place] = values[entry];
            }
        }
    }

    /// # Safety
    /// `nth` must be below the width.
    pub(super) unsafe fn entry(&self, row: usize, nth: usize) -> (usize, T) {
        let rows = comptime!(self.rows);
        let place = nth * rows + min(row - self.first_row, comptime!(rows - 1));
        // SAFETY: both factors of the length are heeded.
        unsafe {
            (
                *self.columns.get_unchecked(place) as usize,
                *self.values.get_unchecked(place),
            )
        }
    }
}
