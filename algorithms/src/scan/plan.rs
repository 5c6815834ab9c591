//! The tiles and spans of a scan.

use super::policy::POLICY;
use gridstep_blocks::tile::Tile;
use gridstep_blocks::{Occupancy, largest_fitting};
use gridstep_core::element::Kind;
use gridstep_core::{Limits, Options, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// What the values are added as. Signed integers wrap just as unsigned ones do.
    pub(super) added: Kind,
    pub(super) len: usize,
    /// The values of a block.
    pub(super) span_len: usize,
    pub(super) tile: Tile,
}

impl Plan {
    pub(super) fn new(kind: Kind, len: usize, limits: &Limits, options: &Options) -> Self {
        let (policy, occupancy) = (POLICY.of(limits), Occupancy::new(limits, options));
        let lanes = occupancy.lanes(policy.lanes);
        // Besides its items, a lane has a word of padding and one in each of two collectives.
        let fits = |items| lanes * (items + 3) * kind.bytes() <= limits.local_bytes;
        let tile = Tile {
            lanes,
            items: largest_fitting(1, policy.items, fits),
            unrolls: policy.unrolls,
        };
        let span_len = len.div_ceil(occupancy.blocks(policy.at_once, len)).max(1);
        Self {
            added: match kind {
                Kind::I32 => Kind::U32,
                Kind::I64 => Kind::U64,
                own => own,
            },
            len,
            span_len: span_len.next_multiple_of(tile.len()),
            tile,
        }
    }

    pub(super) fn blocks(&self) -> usize {
        self.len.div_ceil(self.span_len)
    }

    pub(super) fn shape(&self) -> Shape {
        Shape::new(self.blocks() as u32, self.tile.lanes as u32, 2).with_work(self.len as u64)
    }
}
