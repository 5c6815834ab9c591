//! Finds how two halves of the items best share a capacity, from the last row of each.

use super::Value;
use gridstep_core::collective::block_reduce;
use gridstep_core::prelude::*;

#[program]
pub(crate) fn split<G: Grid, V: Value>(
    /// For each block, the best value that it found and the first half's share of the capacity.
    values: &mut [V],
    shares: &mut [u32],
    first: &[V],
    second: &[V],
    /// The least and the greatest share that the first half may get.
    least: u32,
    most: u32,
    capacity: usize,
    at: &Step,
) {
    let length = (most - least) / at.blocks + 1;
    let start = (least + at.block * length) as usize;
    let end = min(start + length as usize, most as usize + 1);
    let mut best = V::from_int(0);
    let mut best_share = least;
    for share in range_stepped(start + G::lane(), end, G::lanes()) {
        let value = first[share] + second[capacity - share];
        if value > best {
            best = value;
            best_share = share as u32;
        }
    }
    let value = block_reduce::<G, V, Max>(best);
    let share = block_reduce::<G, u32, Min>(select(best == value, best_share, u32::MAX));
    if G::lane() == 0 {
        values[at.block as usize] = value;
        shares[at.block as usize] = share;
    }
}
