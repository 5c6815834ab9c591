//! Each block sums its span. After a barrier it adds up the spans before it in its row, and scans its own.
//! A row of one span needs only the last step, and a short one only a lane.

use gridstep_blocks::tile::{BlockExchange, Tile, load_or};
use gridstep_core::Bounds;
use gridstep_core::collective::{block_prefix_sum, block_reduce};
use gridstep_core::prelude::*;

define_scalar!(pub(super) Number);

const BANKS: usize = 32;

// SAFETY: the solver has found both buffers to hold all rows, and has allocated a total for each
// span. No index depends on the data.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(bounds = PLANNED)]
pub(super) fn scan<G: Grid>(
    number: Declared<Number>,
    values: &[Number],
    sums: &mut [Number],
    /// One for each span, if a row has several.
    totals: &mut [Number],
    rows: usize,
    len: usize,
    /// Those of a row.
    spans: usize,
    span_len: usize,
    is_inclusive: bool,
    #[comptime] tile: Tile,
    at: &Step,
) {
    let is_summing = spans > 1 && at.phase == 0;
    for span in range_stepped(at.block as usize, rows * spans, at.blocks as usize) {
        let before = span % spans;
        let start = span / spans * len + before * span_len;
        let end = start + min(span_len, len - before * span_len);
        let mut sum = Number::from_int(0);
        if is_summing {
            for first in range_stepped(start + G::lane(), end, comptime!(tile.len())) {
                let mut partial = Number::from_int(0);
                if comptime!(tile.lanes == 1) {
                    for item in 0..min(tile.items, end - first) {
                        partial += values[first + item];
                    }
                } else {
                    #[unroll(tile.unrolls)]
                    for item in 0..tile.items {
                        let index = first + item * tile.lanes;
                        partial += load_or::<Number>(values, index, end, Number::from_int(0));
                    }
                }
                sum += partial;
            }
        } else {
            for earlier in range_stepped(G::lane(), before, tile.lanes) {
                sum += totals[span - before + earlier];
            }
        }
        let total = block_reduce::<G, Number, Sum>(sum);
        if !is_summing {
            if comptime!(tile.lanes == 1) {
                scan_alone(values, sums, (start, end), total, is_inclusive, tile);
            } else {
                scan_span::<G>(values, sums, (start, end), total, is_inclusive, tile);
            }
        } else if G::lane() == 0 {
            totals[span] = total;
        }
    }
}

/// A block takes as many rows at a time as fit a tile.
#[program(bounds = PLANNED)]
pub(super) fn scan_short<G: Grid>(
    number: Declared<Number>,
    values: &[Number],
    sums: &mut [Number],
    elements: usize,
    len: usize,
    is_inclusive: bool,
    #[comptime] tile: Tile,
    at: &Step,
) {
    let mut own = G::local::<Number>(comptime!(tile.len() + tile.len() / BANKS));
    let step = comptime!(tile.len()) / len * len;
    for first in range_stepped(
        at.block as usize * step,
        elements,
        at.blocks as usize * step,
    ) {
        let count = min(step, elements - first);
        if comptime!(tile.lanes == 1) {
            for start in range_stepped(first, first + count, len) {
                scan_alone(
                    values,
                    sums,
                    (start, start + len),
                    Number::from_int(0),
                    is_inclusive,
                    tile,
                );
            }
        } else {
            #[unroll(tile.unrolls)]
            for item in 0..tile.items {
                let slot = item * tile.lanes + G::lane();
                own[padded(slot)] = values[first + min(slot, count - 1)];
            }
            G::block_sync();
            for start in range_stepped(G::lane() * len, count, tile.lanes * len) {
                let mut sum = Number::from_int(0);
                for slot in start..start + len {
                    let next = sum + own[padded(slot)];
                    own[padded(slot)] = select(is_inclusive, next, sum);
                    sum = next;
                }
            }
            G::block_sync();
            #[unroll(tile.unrolls)]
            for item in 0..tile.items {
                let slot = item * tile.lanes + G::lane();
                if slot < count {
                    sums[first + slot] = own[padded(slot)];
                }
            }
        }
    }
}

/// So that rows of a power of two start in different banks.
#[cube]
fn padded(slot: usize) -> usize {
    slot + slot / BANKS
}

/// Lanes read and write neighbouring values, and in between each sums a run of its own.
#[cube]
fn scan_span<G: Grid>(
    values: &[Number],
    sums: &mut [Number],
    span: (usize, usize),
    before: Number,
    is_inclusive: bool,
    #[comptime] tile: Tile,
) {
    let (start, end) = span;
    let mut runs = BlockExchange::<Number>::new::<G>(tile);
    let mut carry = before;
    for first in range_stepped(start, end, comptime!(tile.len())) {
        runs.load_striped::<G>(values, first, end, Number::from_int(0));
        G::block_sync();
        let mut own_total = Number::from_int(0);
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            own_total += runs.get(item);
        }
        let (lanes_before, total) = block_prefix_sum::<G, Number>(own_total);
        // The carry comes last, since small values would be lost if added to it one by one.
        let mut sum = lanes_before;
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            let next = sum + runs.get(item);
            runs.set(item, carry + select(is_inclusive, next, sum));
            sum = next;
        }
        carry += total;
        G::block_sync();
        runs.store_striped::<G>(sums, first, end);
    }
}

/// A block of one lane has nothing to exchange. It adds in the order of [`scan_span`].
#[cube]
fn scan_alone(
    values: &[Number],
    sums: &mut [Number],
    span: (usize, usize),
    before: Number,
    is_inclusive: bool,
    #[comptime] tile: Tile,
) {
    let (start, end) = span;
    let mut carry = before;
    for first in range_stepped(start, end, tile.items) {
        let mut sum = Number::from_int(0);
        for index in first..min(first + tile.items, end) {
            let next = sum + values[index];
            sums[index] = carry + select(is_inclusive, next, sum);
            sum = next;
        }
        carry += sum;
    }
}
