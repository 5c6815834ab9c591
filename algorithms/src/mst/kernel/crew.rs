//! Lanes that keep a list together: a plane, or else one lane.
//!
//! Items are dealt to the crews in short runs, so each has a fair sample of the graph. A crew packs the
//! edges that it keeps into the places that it was dealt, which needs neither a counter nor a second list.

use gridstep_core::prelude::*;
use gridstep_core::{Grid, Step};

/// On the CPU, a run long enough for the prefetcher.
const THREAD_RUN: usize = 1024;
/// The bits in a word of a ballot.
const MAX_MEMBERS: usize = 32;

#[derive(CubeType)]
pub(super) struct Crew {
    pub(super) index: usize,
    pub(super) member: usize,
    crews: usize,
    #[cube(comptime)]
    pub(super) members: usize,
    #[cube(comptime)]
    run: usize,
}

#[cube]
impl Crew {
    pub(super) fn new<G: Grid>(at: &Step) -> Crew {
        let (lanes, plane) = (G::lanes(), G::plane_lanes());
        let members = comptime!(if plane <= MAX_MEMBERS { plane } else { 1 });
        let in_block = comptime!(lanes / members);
        Crew {
            index: at.block as usize * in_block + G::lane() / members,
            member: G::lane() % members,
            crews: at.blocks as usize * in_block,
            members,
            run: comptime!(if lanes == 1 { THREAD_RUN } else { members }),
        }
    }

    /// How many of `total` items it is dealt.
    pub(super) fn share(&self, total: usize) -> usize {
        let run = comptime!(self.run);
        let (deal, before) = (self.crews * run, self.index * run);
        total / deal * run + min(max(total % deal, before) - before, run)
    }

    /// The place among all items of its `nth`.
    pub(super) fn place(&self, nth: usize) -> usize {
        let run = comptime!(self.run);
        (nth / run * self.crews + self.index) * run + nth % run
    }

    /// For how many members before this one `flag` holds, and for how many in all.
    pub(super) fn count(&self, flag: bool) -> (u32, u32) {
        if comptime!(self.members == 1) {
            (0u32.runtime(), u32::cast_from(flag))
        } else {
            sync_plane();
            let flags = plane_ballot(flag).extract(0usize);
            let before = flags & ((1u32 << self.member as u32) - 1);
            (u32::count_ones(before), u32::count_ones(flags))
        }
    }

    /// Whether the member before this one has the same value.
    pub(super) fn repeats(&self, value: u32) -> bool {
        if comptime!(self.members == 1) {
            false.runtime()
        } else {
            sync_plane();
            let before = plane_shuffle_up(value, 1u32);
            self.member > 0 && before == value
        }
    }
}
