//! Each block sums its span. After a barrier it adds up the spans before, and scans its own.

use gridstep_blocks::tile::{BlockExchange, Tile, load_or};
use gridstep_core::Bounds;
use gridstep_core::collective::{block_prefix_sum, block_reduce};
use gridstep_core::prelude::*;

define_scalar!(pub(super) Number);

// SAFETY: the solver has found both buffers to hold `len` values, and has allocated a total for each
// block. No index depends on the data.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(bounds = PLANNED)]
pub(super) fn scan<G: Grid>(
    number: Declared<Number>,
    values: &[Number],
    sums: &mut [Number],
    /// One for each block.
    totals: &mut [Number],
    len: usize,
    span_len: usize,
    is_inclusive: bool,
    #[comptime] tile: Tile,
    at: &Step,
) {
    let block = at.block as usize;
    let start = block * span_len;
    let end = start + min(span_len, len - start);
    let mut sum = Number::from_int(0);
    if at.phase == 0 {
        for first in range_stepped(start + G::lane(), end, comptime!(tile.len())) {
            let mut partial = Number::from_int(0);
            #[unroll(tile.unrolls)]
            for item in 0..tile.items {
                partial +=
                    load_or::<Number>(values, first + item * tile.lanes, end, Number::from_int(0));
            }
            sum += partial;
        }
    } else {
        for earlier in range_stepped(G::lane(), block, tile.lanes) {
            sum += totals[earlier];
        }
    }
    let total = block_reduce::<G, Number, Sum>(sum);
    if at.phase > 0 {
        scan_span::<G>(values, sums, (start, end), total, is_inclusive, tile);
    } else if G::lane() == 0 {
        totals[block] = total;
    }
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
