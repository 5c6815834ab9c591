//! The narrow wait, for programs whose blocks read only from their left neighbour.

use super::{Order, Seat};
use cubecl::prelude::*;

const WIDEST_WARP: u32 = 64;

/// Announces another finished phase, then waits until the left neighbour has finished as many, and
/// the right one is at most `seat.lead` behind.
///
/// It cannot deadlock: the block that has finished the fewest phases finds both conditions met.
/// The second condition keeps a block from overwriting a message that its reader still needs.
#[cube]
pub(super) fn wait<O: Order>(seat: &mut Seat) {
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
