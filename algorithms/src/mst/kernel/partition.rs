//! How items are divided among groups of lanes. A group is a plane, or else one lane.
//!
//! Groups take short runs of items in turn, so each has a fair sample of the graph. A group packs the
//! edges that it keeps into its own places, which needs neither a counter nor a second list.

use super::Args;
use gridstep_blocks::plane::LaneGroup;
use gridstep_core::prelude::*;

/// The part of any array that belongs to this lane's group.
#[derive(CubeType)]
pub(super) struct Part {
    pub(super) group: LaneGroup,
    pub(super) index: usize,
    parts: usize,
    #[cube(comptime)]
    run: usize,
}

#[cube]
impl Part {
    pub(super) fn new<G: Grid>(args: &Args, at: &Step) -> Part {
        let group = LaneGroup::voting::<G>();
        let run = comptime!(args.least_run.max(group.lanes));
        Part {
            index: group.index_in_grid(at),
            parts: group.in_grid(at),
            group,
            run,
        }
    }

    /// How many of `total` items it has.
    pub(super) fn share(&self, total: usize) -> usize {
        let run = comptime!(self.run);
        let (cycle, before) = (self.parts * run, self.index * run);
        total / cycle * run + min(max(total % cycle, before) - before, run)
    }

    /// The place among all items of its `nth`.
    pub(super) fn place(&self, nth: usize) -> usize {
        let run = comptime!(self.run);
        (nth / run * self.parts + self.index) * run + nth % run
    }
}
