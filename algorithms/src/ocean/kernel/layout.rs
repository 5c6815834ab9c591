//! How a point's matrices are divided among lanes.

/// Matrices are cut into square *patches*, whose rows are *packets*: SIMD vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// The members, and as many empty ones as fill the last patch.
    pub(crate) side: usize,
    /// The side of a patch.
    pub(crate) width: usize,
    /// The terms of a product whose factors are in local memory at a time.
    pub(crate) depth: usize,
    /// Whole rows of patches, or one lane for all.
    pub(crate) lanes: usize,
    /// Whether loops over a lane's patches unroll.
    pub(crate) unrolls: bool,
    /// Whether observations are localised in the vertical too.
    pub(crate) is_vertical: bool,
}

impl Layout {
    pub(crate) fn across(self) -> usize {
        self.side / self.width
    }

    /// The patches of a lane.
    pub(crate) fn turns(self) -> usize {
        self.across().pow(2) / self.lanes
    }

    /// Room for the observations that wait for their terms to be added.
    pub(super) fn staged(self) -> usize {
        (self.depth + self.lanes).next_power_of_two()
    }

    /// The factors, three vectors, and the staged observations with the sums that place them.
    pub(crate) fn local_bytes(self, number_bytes: usize) -> usize {
        let numbers = self.depth * (2 * self.side + self.width) + 3 * self.side + self.staged();
        numbers * number_bytes + (self.staged() + self.lanes) * size_of::<u32>()
    }
}
