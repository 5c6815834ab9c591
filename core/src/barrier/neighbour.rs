//! The narrow waits, for programs whose blocks read only from their neighbours.

use super::{Order, Seat};
use cubecl::prelude::*;

const WIDEST_WARP: u32 = 64;

/// Announces another finished phase, then waits until the left neighbour has finished as many, and
/// the right one is at most `seat.lead` behind.
///
/// It cannot deadlock: the block that has finished the fewest phases finds both conditions met.
/// The second condition keeps a block from overwriting a message that its reader still needs.
#[cube]
pub(super) fn wait_for_left<O: Order>(seat: &mut Seat) {
    let (rank, round, lead) = (seat.rank(), seat.round(), seat.lead);
    if seat.lane() == 0 {
        seat.increment::<O>(seat.counter_of(rank, 0usize));
        if rank > 0 {
            seat.await_count::<O>(seat.counter_of(rank - 1, 0usize), round);
        }
    }
    // From another warp, the second poll overlaps the first. From the same warp, it could keep
    // lane 0 from announcing.
    let watcher = select(seat.lanes() > WIDEST_WARP, seat.lanes() - 1, 0u32);
    if seat.lane() == watcher && rank + 1 < seat.present() && round > lead {
        seat.await_count::<O>(seat.counter_of(rank + 1, 0usize), round - lead);
    }
}

/// Announces another finished phase, then waits until all blocks around this one have finished as many.
///
/// Being neighbours is mutual, so none is more than a phase ahead of a block that reads from it.
#[cube]
pub(super) fn wait_around<O: Order>(seat: &mut Seat, #[comptime] layout: [u32; 3]) {
    let (rank, round) = (seat.rank(), seat.round());
    let count = comptime!(layout.iter().map(|&blocks| blocks.min(3)).product::<u32>());
    if comptime!(count > 1) {
        if seat.lane() == 0 {
            seat.increment::<O>(seat.counter_of(rank, 0usize));
        }
        // Lanes that already poll could keep lane 0 of their warp from announcing.
        O::block_sync();
        for nth in range_stepped(seat.lane(), count, seat.lanes()) {
            let other = neighbour(rank, nth, layout);
            if other != rank {
                seat.await_count::<O>(seat.counter_of(other, 0usize), round);
            }
        }
    }
}

/// The `nth` of the blocks that are at most one away along each axis, round the ends too.
#[cube]
fn neighbour(rank: u32, nth: u32, #[comptime] layout: [u32; 3]) -> u32 {
    let (mut own, mut choice, mut other) = (rank, nth, 0u32);
    #[unroll]
    for turn in 0..3usize {
        let blocks = comptime!(layout[2 - turn]);
        let stride = comptime!(layout[3 - turn..].iter().product::<u32>());
        other +=
            (own + choice % comptime!(blocks.min(3)) + comptime!(blocks - 1)) % blocks * stride;
        own /= blocks;
        choice /= comptime!(blocks.min(3));
    }
    other
}
