//! Lanes that work together without the rest of their block.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use gridstep_core::prelude::*;

/// The most lanes that [`LaneGroup::count`] can count: the bits in a word of a ballot.
pub const BALLOT_LANES: usize = 32;

/// One of the equal groups of neighbouring lanes that a block is divided into: a plane (a warp), a part of
/// one, the whole block, or a single lane. It is like a `thread_block_tile` of CUDA.
///
/// # Example
/// ```
/// use gridstep::prelude::*;
/// use gridstep_blocks::plane::LaneGroup;
///
/// /// Packs the group's values that are not zero at the start of its part of `packed`.
/// #[cube]
/// fn pack<G: Grid>(value: u32, packed: &mut [u32], at: &Step) {
///     let group = LaneGroup::voting::<G>();
///     let (before, _) = group.count(value != 0);
///     if value != 0 {
///         packed[group.index_in_grid(at) * group.lanes + before as usize] = value;
///     }
/// }
/// # fn main() {}
/// ```
#[derive(CubeType, Debug)]
pub struct LaneGroup {
    /// Which of its block's groups this is.
    pub index: usize,
    /// This lane's place in the group.
    pub lane: usize,
    /// The lanes of a group.
    #[cube(comptime)]
    pub lanes: usize,
    /// The groups of a block.
    #[cube(comptime)]
    pub in_block: usize,
    #[cube(comptime)]
    plane_lanes: usize,
}

#[cube]
impl LaneGroup {
    /// This lane's group, if each has so many `lanes`. That number must divide the block's lanes.
    pub fn new<G: Grid>(#[comptime] lanes: usize) -> LaneGroup {
        let (block_lanes, plane_lanes) = (G::lanes(), G::plane_lanes());
        LaneGroup {
            index: G::lane() / lanes,
            lane: G::lane() % lanes,
            lanes,
            in_block: comptime!(block_lanes / lanes),
            plane_lanes,
        }
    }

    /// The largest group that can [`count`](LaneGroup::count): the plane, or a single lane where planes cannot be
    /// used or have more than [`BALLOT_LANES`].
    pub fn voting<G: Grid>() -> LaneGroup {
        let plane = G::plane_lanes();
        LaneGroup::new::<G>(comptime!(if plane <= BALLOT_LANES { plane } else { 1 }))
    }

    /// Which of the grid's groups this is.
    pub fn index_in_grid(&self, at: &Step) -> usize {
        at.block as usize * comptime!(self.in_block) + self.index
    }

    /// The groups of the whole grid.
    pub fn in_grid(&self, at: &Step) -> usize {
        at.blocks as usize * comptime!(self.in_block)
    }

    /// Waits for the group's other lanes, and orders block-local memory between them.
    ///
    /// If the group lies within a plane, all lanes of that plane must call it together. If it is larger, all
    /// lanes of the block must.
    pub fn sync<G: Grid>(&self) {
        if comptime!(self.in_block == 1 || self.lanes > self.plane_lanes) {
            G::block_sync();
        } else if comptime!(self.lanes > 1) {
            sync_plane();
        }
    }

    /// For how many of the group's lanes before this one `flag` holds, and for how many in all.
    ///
    /// The group must be a single lane or a [`voting`](LaneGroup::voting) one, whose lanes all call this together.
    pub fn count(&self, flag: bool) -> (u32, u32) {
        if comptime!(self.lanes == 1) {
            (0u32.runtime(), u32::cast_from(flag))
        } else {
            comptime!(assert!(
                self.lanes == self.plane_lanes && self.lanes <= BALLOT_LANES,
                "only a whole plane of up to {BALLOT_LANES} lanes can count"
            ));
            sync_plane();
            let flags = plane_ballot(flag).extract(0usize);
            let before = flags & ((1u32 << self.lane as u32) - 1);
            (u32::count_ones(before), u32::count_ones(flags))
        }
    }

    /// The `value` of the lane before this one. What the group's first lane gets is unspecified.
    ///
    /// The group must lie within a plane, whose lanes all call this together. A single lane waits for none.
    pub fn previous(&self, value: u32) -> u32 {
        if comptime!(self.lanes == 1) {
            value
        } else {
            comptime!(assert!(
                self.lanes <= self.plane_lanes,
                "only lanes of one plane can exchange values"
            ));
            sync_plane();
            plane_shuffle_up(value, 1u32)
        }
    }
}
