//! The device code of the basic checks.

use gridstep_core::prelude::*;

/// Lanes number `len` words of local memory, and add up those of other lanes.
#[program]
pub(super) fn fill_local<G: Grid>(sums: &mut [u32], #[comptime] len: usize, at: &Step) {
    let (mut words, size) = (G::local::<u32>(len), len.runtime());
    for word in at.share::<G>(size) {
        words[word] = word as u32;
    }
    G::block_sync();
    let mut sum = 0u32;
    for word in at.share::<G>(size) {
        sum += words[size - 1 - word];
    }
    sums[G::lane()] = sum;
}

/// One lane counts the phases, of another block each time, and votes for more until there are `phases`.
#[program]
pub(super) fn count_phases<G: Grid>(count: &mut [u32], #[comptime] phases: u32, at: &mut Step) {
    if at.block == at.phase % at.blocks && G::lane() == 0 {
        count[0] += 1;
        if count[0] < phases {
            at.go_on();
        }
    }
}

/// The first block never comes to the barrier.
#[program]
pub(super) fn skip_barrier<G: Grid>(grid: &mut Group<G>) {
    if grid.block() > 0 {
        grid.sync();
    }
}

/// Each lane finds the size of the grid plus its position in it.
#[program]
pub(super) fn collectives<G: Grid>(found: &mut [u32], grid: &mut Group<G>) {
    let size = grid.sum::<u32>(1u32);
    let position = grid.prefix_sum::<u32>(1u32);
    found[grid.position()] = size + position;
}
