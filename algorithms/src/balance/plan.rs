//! The entries of the dynamic programme that the device computes, and its blocks.

use super::loads::Loads;
use super::policy::POLICY;
use gridstep_blocks::Occupancy;
use gridstep_core::{Limits, Options, Shape};

/// An entry's search, in units of a shape's work.
const UNITS_OF_A_PLACE: usize = 128;
/// The fewest entries of a row that are worth a block.
const BLOCK_PLACES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// The first and the last place at which each part may end.
    pub(super) bands: Vec<u32>,
    /// The places of the widest band.
    pub(super) row_len: usize,
    pub(super) shape: Shape,
}

impl Plan {
    pub(super) fn new(loads: &Loads, limits: &Limits, options: &Options) -> Self {
        let (tuning, occupancy) = (POLICY.of(limits), Occupancy::new(limits, options));
        let bands = loads.bands(tuning.most_places);
        let widths = bands.iter().map(|[first, last]| last + 1 - first);
        let row_len = widths.max().unwrap_or(1);
        let (lanes, work) = (occupancy.lanes(tuning.lanes), row_len * UNITS_OF_A_PLACE);
        let useful = row_len.div_ceil(lanes.max(BLOCK_PLACES));
        let blocks = occupancy.blocks(tuning.at_once, work).min(useful);
        Self {
            bands: bands.iter().flatten().map(|&place| place as u32).collect(),
            row_len,
            shape: Shape::new(blocks as u32, lanes as u32, bands.len() as u32)
                .with_work(work as u64),
        }
    }
}
