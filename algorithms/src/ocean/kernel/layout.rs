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
    /// One for each patch, or one for all.
    pub(crate) lanes: usize,
    /// Whether loops over a lane's patches unroll.
    pub(crate) unrolls: bool,
}

impl Layout {
    pub(crate) fn across(self) -> usize {
        self.side / self.width
    }

    /// The patches of a lane.
    pub(super) fn turns(self) -> usize {
        self.across().pow(2) / self.lanes
    }

    pub(crate) fn local_numbers(self) -> usize {
        self.depth * (2 * self.side + self.width) + self.side
    }
}
