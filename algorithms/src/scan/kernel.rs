//! Each block sums its span. After a barrier it adds up the spans before, and scans its own.

use crate::declared::Declared;
use crate::sort::kernel::Tile;
use cubecl::prelude::*;
use gridstep_core::collective::{Sum, block_prefix_sum, block_reduce};
use gridstep_core::{Grid, Stateless, Step};

define_scalar!(pub(super) Number);

#[derive(CubeLaunch, CubeType)]
pub(super) struct Args {
    _number: Declared<Number>,
    values: Box<[Number]>,
    sums: Box<[Number]>,
    /// One for each block.
    totals: Box<[Number]>,
    len: u32,
    span_len: u32,
    is_inclusive: u32,
    #[cube(comptime)]
    tile: Tile,
}

pub(super) struct Scan;

#[cube]
impl Stateless for Scan {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (tile, block) = (comptime!(args.tile), at.block as usize);
        let start = block * args.span_len as usize;
        let end = start + min(args.span_len as usize, args.len as usize - start);
        let mut sum = Number::from_int(0);
        if at.phase == 0 {
            for first in range_stepped(start + G::lane(), end, comptime!(tile.len())) {
                let mut partial = Number::from_int(0);
                #[unroll(tile.unrolls())]
                for item in 0..tile.items {
                    partial += value_at(&*args, first + item * tile.lanes, end);
                }
                sum += partial;
            }
        } else {
            for earlier in range_stepped(G::lane(), block, tile.lanes) {
                sum += args.totals[earlier];
            }
        }
        let total = block_reduce::<G, Number, Sum>(sum);
        if at.phase > 0 {
            scan_span::<G>(args, start, end, total);
        } else if G::lane() == 0 {
            args.totals[block] = total;
        }
    }
}

#[cube]
fn value_at(args: &Args, index: usize, end: usize) -> Number {
    select(
        index < end,
        args.values[min(index, end - 1)],
        Number::from_int(0),
    )
}

/// Lanes read and write neighbouring values, and in between each sums a run of its own.
#[cube]
fn scan_span<G: Grid>(args: &mut Args, start: usize, end: usize, before: Number) {
    let tile = comptime!(args.tile);
    // One more for each run, so that the runs start in different banks.
    let mut runs = G::local::<Number>(comptime!(tile.len() + tile.lanes));
    let own = G::lane() * comptime!(tile.items + 1);
    let mut carry = before;
    for first in range_stepped(start, end, comptime!(tile.len())) {
        #[unroll(tile.unrolls())]
        for item in 0..tile.items {
            let slot = item * tile.lanes + G::lane();
            runs[slot + slot / tile.items] = value_at(&*args, first + slot, end);
        }
        G::block_sync();
        let mut own_total = Number::from_int(0);
        #[unroll(tile.unrolls())]
        for item in 0..tile.items {
            own_total += runs[own + item];
        }
        let (lanes_before, total) = block_prefix_sum::<G, Number>(own_total);
        // The carry comes last, since small values would be lost if added to it one by one.
        let mut sum = lanes_before;
        #[unroll(tile.unrolls())]
        for item in 0..tile.items {
            let next = sum + runs[own + item];
            runs[own + item] = carry + select(args.is_inclusive != 0, next, sum);
            sum = next;
        }
        carry += total;
        G::block_sync();
        #[unroll(tile.unrolls())]
        for item in 0..tile.items {
            let slot = item * tile.lanes + G::lane();
            if first + slot < end {
                args.sums[first + slot] = runs[slot + slot / tile.items];
            }
        }
    }
}
