//! The tiles and spans of a scan.

use super::policy::POLICY;
use gridstep_blocks::tile::Tile;
use gridstep_blocks::{Extent, Occupancy, largest_fitting};
use gridstep_core::element::Kind;
use gridstep_core::{Limits, Options, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// What the values are added as. Signed integers wrap just as unsigned ones do.
    pub(super) added: Kind,
    pub(super) rows: Extent,
    /// The values that a block takes at a time.
    pub(super) span_len: usize,
    /// Whether each row has a lane, and no spans.
    pub(super) is_short: bool,
    blocks: usize,
    pub(super) tile: Tile,
}

impl Plan {
    pub(super) fn new(kind: Kind, rows: Extent, limits: &Limits, options: &Options) -> Self {
        let (policy, occupancy) = (POLICY.of(limits), Occupancy::new(limits, options));
        let lanes = occupancy.lanes(policy.lanes);
        // Besides its items, a lane has a word of padding and one in each of two collectives.
        let fits = |items| lanes * (items + 3) * kind.bytes() <= limits.local_bytes;
        let tile = Tile {
            lanes,
            items: largest_fitting(1, policy.items, fits),
            unrolls: policy.unrolls,
        };
        let elements = rows.count * rows.len;
        let is_short = rows.count > 1 && rows.len <= policy.short_len.min(tile.len());
        let blocks = match is_short {
            true => occupancy.free_blocks(elements.div_ceil(tile.len()), elements),
            false => occupancy.blocks(policy.at_once, elements),
        };
        let spans = (blocks / rows.count.max(1)).max(1);
        let span_len = rows.len.div_ceil(spans).max(1);
        Self {
            added: match kind {
                Kind::I32 => Kind::U32,
                Kind::I64 => Kind::U64,
                own => own,
            },
            rows,
            is_short,
            blocks,
            span_len: span_len.next_multiple_of(tile.len()),
            tile,
        }
    }

    pub(super) fn elements(&self) -> usize {
        self.rows.count * self.rows.len
    }

    /// Those of a row.
    pub(super) fn spans(&self) -> usize {
        self.rows.len.div_ceil(self.span_len)
    }

    pub(super) fn blocks(&self) -> usize {
        self.blocks.min(self.rows.count * self.spans())
    }

    pub(super) fn shape(&self) -> Shape {
        let phases = 1 + u32::from(self.spans() > 1);
        Shape::new(self.blocks() as u32, self.tile.lanes as u32, phases)
            .with_work(self.elements() as u64)
    }
}
