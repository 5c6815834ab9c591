//! From a group of rows and a device's limits to a plain value: which method, with which tiles.

use super::kernel::{bitonic, buckets, network, radix};
use super::policy::POLICY;
use crate::sort::{Format, ITEMS, RowGroup, padded_len};
use crate::tile::Tile;
use crate::{Occupancy, largest_fitting};
use gridstep_core::element::Kind;
use gridstep_core::{DeviceKind, Shape};

/// The radix sort's blocks on a multiprocessor. With more, it would lack registers.
const RADIX_AT_ONCE: usize = 2;
/// What a span's counters cost it, in values.
const SPAN_OVERHEAD: usize = 4096;
/// The writes of a row with fewer tiles are close together anyway.
const LEAST_TILES: usize = 16;
/// The keys and tags of a bucket. With its copy it should fit the first cache of a core.
const BUCKET_BYTES: usize = 16 << 10;
/// A row is split into buckets if it has more bytes than this, or if that shares it among cores.
const MOST_WHOLE_BYTES: usize = 256 << 10;
const LEAST_SPLIT_LEN: usize = 8192;
/// Buckets are faster for a row with more bytes of keys.
const NETWORK_ROW_BYTES: usize = 16 << 10;
/// How many elements of a plain loop a value is worth in a phase, to size a launch.
const WORK_OF_VALUE: u64 = 4;

/// How a [`GridSort`](super::GridSort) sorts. Each method takes rows of any length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GridPlan {
    Bitonic(BitonicPlan),
    Radix(RadixPlan),
    Buckets(BucketPlan),
    Network(NetworkPlan),
}

impl GridPlan {
    /// By the faster method.
    pub fn new(group: &RowGroup, format: Format, occupancy: Occupancy) -> Self {
        if let Some(plan) = NetworkPlan::new(group, format, occupancy) {
            return Self::Network(plan);
        }
        let bitonic = BitonicPlan::new(group.rows, group.len, format, occupancy);
        let most = POLICY.of(occupancy.limits).bitonic_len;
        match most.map_or(bitonic.phases() == 1, |most| group.len <= most) {
            true => Self::Bitonic(bitonic),
            false => Self::radix(group, format, occupancy),
        }
    }

    /// By the radix sort that suits the device.
    pub fn radix(group: &RowGroup, format: Format, occupancy: Occupancy) -> Self {
        match occupancy.limits.kind {
            DeviceKind::Cpu => Self::Buckets(BucketPlan::new(group, format, occupancy)),
            _ => Self::Radix(RadixPlan::new(group, format, occupancy)),
        }
    }
}

/// The tiles of a sorting network: in one block for short rows, and across the grid for long ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitonicPlan {
    pub(super) tile: Tile,
    pub(super) row_log: usize,
    pub(super) tiles: usize,
    blocks: usize,
}

impl BitonicPlan {
    /// For so many rows of up to `len` entries.
    pub fn new(rows: usize, len: usize, format: Format, occupancy: Occupancy) -> Self {
        let (limits, policy) = (occupancy.limits, POLICY.of(occupancy.limits));
        let lanes = occupancy.lanes(policy.bitonic_lanes);
        let fits = |slots| padded_len(slots) * format.entry_bytes() <= limits.local_bytes;
        let slots = largest_fitting(ITEMS * ITEMS, lanes * policy.bitonic_items, fits);
        let lanes = lanes.min(slots / ITEMS);
        let padded = len.max(ITEMS).next_power_of_two();
        let tiles = (rows * padded).div_ceil(slots);
        // The network takes many loop turns for each value.
        let elements = 16 * rows * padded;
        Self {
            tile: Tile {
                lanes,
                items: slots / lanes,
                unrolls: policy.unrolls,
            },
            row_log: padded.ilog2() as usize,
            tiles,
            blocks: match padded <= slots {
                true => occupancy.free_blocks(tiles, elements),
                false => occupancy.blocks(1, elements).min(tiles),
            },
        }
    }

    pub(super) fn phases(&self) -> usize {
        let tile_log = self.tile.len().ilog2() as usize;
        let merges =
            (tile_log + 1..=self.row_log).map(|log| bitonic::phases_of_merge(log, tile_log));
        1 + merges.sum::<usize>()
    }

    pub(super) fn shape(&self, elements: usize) -> Shape {
        Shape::new(
            self.blocks as u32,
            self.tile.lanes as u32,
            self.phases() as u32,
        )
        .with_work(elements as u64 * WORK_OF_VALUE)
    }
}

/// The tiles and spans of a radix sort, which has a pass for each byte of the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RadixPlan {
    pub(super) tile: Tile,
    pub(super) spans: usize,
    pub(super) span_len: usize,
    pub(super) band_log: usize,
    pub(super) sector: usize,
    pub(super) by_tiles: bool,
    pub(super) joins_tags: bool,
    at_once: usize,
    blocks: usize,
}

impl RadixPlan {
    /// For this group.
    pub fn new(group: &RowGroup, format: Format, occupancy: Occupancy) -> Self {
        let (limits, policy) = (occupancy.limits, POLICY.of(occupancy.limits));
        let ((least, most), unrolls) = (policy.radix_items, policy.unrolls);
        let tile = |lanes, items| Tile {
            lanes,
            items,
            unrolls,
        };
        let bytes = |tile, sector| {
            radix::local_bytes(
                tile,
                sector,
                limits.plane_lanes as usize,
                format.item_bytes(),
            )
        };
        let fits = |lanes, items| bytes(tile(lanes, items), 1) <= limits.local_bytes;
        let lanes = occupancy.lanes(policy.radix_lanes);
        let lanes = largest_fitting(lanes.min(32), lanes, |lanes| fits(lanes, least));
        let is_small = group.elements() <= 4096 * limits.multiprocessors as usize;
        let items = largest_fitting(least, most, |items| !is_small && fits(lanes, items));
        let (wide_lanes, wide_items, at_once) = policy.sectored[format.item_bytes() / 4 - 1];
        let wide = tile(wide_lanes, wide_items);
        let is_large = |tile: Tile, least_bytes| {
            group.elements() * format.item_bytes() >= least_bytes
                && group.len >= LEAST_TILES * tile.len()
        };
        let has_sectors = is_large(wide, policy.least_sectored_bytes)
            && wide.lanes <= limits.max_lanes as usize
            && bytes(wide, policy.sector) <= limits.local_bytes;
        let (tile, sector, at_once) = match has_sectors {
            true => (wide, policy.sector, at_once),
            false => (tile(lanes, items), 1, RADIX_AT_ONCE),
        };

        let blocks = occupancy.blocks(at_once, group.rows * (group.len + SPAN_OVERHEAD));
        let spans = (blocks / group.rows).max(1);
        let span_len = group.len.div_ceil(spans).next_multiple_of(tile.len());
        let spans = group.len.div_ceil(span_len);
        let by_tiles = is_large(tile, policy.least_tiled_bytes) && !has_sectors;
        Self {
            tile,
            spans,
            span_len,
            band_log: spans.next_power_of_two().ilog2() as usize / 2,
            sector,
            by_tiles,
            at_once,
            joins_tags: by_tiles
                && limits.has_native_int64()
                && [format.key_bytes(), format.item_bytes()] == [4, 8],
            blocks: blocks.min(group.rows * spans),
        }
    }

    /// What a value is between passes.
    pub(super) fn held(&self, format: Format) -> Kind {
        match self.joins_tags {
            true => Kind::U64,
            false => format.value.word,
        }
    }

    /// The tiles of a row of this length that have places of their own.
    pub(super) fn placed_tiles(&self, len: usize) -> usize {
        len.div_ceil(self.tile.len()) * usize::from(self.by_tiles)
    }

    pub(super) fn bands(&self) -> usize {
        self.spans.div_ceil(1 << self.band_log)
    }

    pub(super) fn shape(&self, elements: usize, format: Format) -> Shape {
        let passes = format.value.encoding.bits() / radix::DIGIT_BITS as u32;
        let phases = 1 + radix::phases_of_pass(self.by_tiles) as u32 * passes;
        Shape::new(self.blocks as u32, self.tile.lanes as u32, phases)
            .with_work(elements as u64 * WORK_OF_VALUE)
            .with_at_once(self.at_once as u32)
    }
}

/// The buckets and spans of the CPU's radix sort, which starts from the highest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BucketPlan {
    pub(super) buckets: usize,
    pub(super) spans: usize,
    /// The values in each half of the scratch.
    pub(super) half: usize,
    blocks: usize,
}

impl BucketPlan {
    fn new(group: &RowGroup, format: Format, occupancy: Occupancy) -> Self {
        let (rows, bytes) = (group.rows, group.len * format.item_bytes());
        let blocks = occupancy.blocks(1, group.elements());
        let spans = match rows < 4 * blocks && rows % blocks != 0 {
            true => blocks.min(2 * group.len / LEAST_SPLIT_LEN).max(1),
            false => 1,
        };
        let is_split = spans > 1 || bytes > MOST_WHOLE_BYTES;
        let buckets = (bytes / BUCKET_BYTES).max(8 * spans).next_power_of_two();
        let blocks = blocks.min(rows * spans);
        Self {
            buckets: if is_split {
                buckets.min(buckets::MAX_BUCKETS)
            } else {
                1
            },
            spans,
            half: group.len * if is_split { rows } else { blocks },
            blocks,
        }
    }

    /// The counts of a row.
    pub(super) fn counts(&self) -> usize {
        self.spans * self.buckets * usize::from(self.buckets > 1)
    }

    pub(super) fn shape(&self, elements: usize) -> Shape {
        let phases = if self.buckets > 1 { 3 } else { 1 };
        Shape::new(self.blocks as u32, 1, phases).with_work(elements as u64 * WORK_OF_VALUE)
    }
}

/// The bundles of the CPU's sorting network, which takes many short rows at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NetworkPlan {
    pub(super) width: usize,
    blocks: usize,
}

impl NetworkPlan {
    /// Unless another method is faster.
    fn new(group: &RowGroup, format: Format, occupancy: Occupancy) -> Option<Self> {
        let width = network::VECTOR_BYTES / format.key_bytes();
        // Buckets that lie past the values to keep are not sorted, while the network sorts all.
        let most_bytes = match group.keep < group.len / 8 {
            true => NETWORK_ROW_BYTES / 8,
            false => NETWORK_ROW_BYTES,
        };
        let is_short = group.len <= network::MAX_LEN.min(most_bytes / format.key_bytes());
        let suits = is_short && 2 * group.rows >= width;
        (occupancy.limits.kind == DeviceKind::Cpu && suits).then(|| Self {
            width,
            blocks: occupancy.free_blocks(group.rows.div_ceil(width), group.elements()),
        })
    }

    pub(super) fn shape(&self, elements: usize) -> Shape {
        Shape::new(self.blocks as u32, 1, 1).with_work(elements as u64 * WORK_OF_VALUE)
    }
}
