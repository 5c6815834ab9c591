//! A tile: the values that a block takes at a time, a few for each lane.

/// The size of a tile, which is known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// The lanes of the block.
    pub lanes: usize,
    /// The values of each lane.
    pub items: usize,
    /// Whether loops over a lane's items unroll. A GPU keeps the items in registers only then, and the CPU
    /// vectorises the loops only otherwise.
    pub unrolls: bool,
}

impl Tile {
    /// The values of all lanes.
    #[allow(clippy::len_without_is_empty, reason = "it has a value for each lane")]
    pub fn len(self) -> usize {
        self.lanes * self.items
    }
}
