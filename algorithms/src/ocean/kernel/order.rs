//! Orders the points of a launch, so that the most crowded start first.

use gridstep_core::prelude::*;

/// Points whose counts have as many bits are of one class. Within it they keep roughly their order, in which
/// neighbours share lines of the cache.
pub(crate) const CLASSES: usize = u32::BITS as usize;

#[program]
pub(crate) fn order<G: Grid>(
    offsets: &[u32],
    first: usize,
    points: usize,
    /// The next place of each class, by the leading zeros of its counts.
    cursors: &mut [Atomic<u32>],
    /// The points that have observations, from `first` on.
    tasks: &mut [u32],
    at: &Step,
) {
    for task in at.share::<G>(points) {
        let count = offsets[first + task + 1] - offsets[first + task];
        if count > 0 {
            let place = cursors[u32::leading_zeros(count) as usize].fetch_add(1u32);
            tasks[place as usize] = task as u32;
        }
    }
}
