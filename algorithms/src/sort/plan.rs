//! From a group of rows and a device's limits to a plain value: which method, with which tiles.

use super::Method;
use super::binding::Format;
use super::kernel::network::{HAND, bench_len};
use super::kernel::{Tile, bitonic, radix};
use super::rows::Group;
use crate::occupancy::{Occupancy, largest_fitting};
use gridstep_core::DeviceKind;

/// The entries of a bitonic tile.
const BITONIC_TILE: usize = 4096;
/// A core sorts longer rows faster by radix.
const CORE_BITONIC_LEN: usize = 256;
/// The radix sort's blocks on a multiprocessor. With more, it would lack registers.
pub(super) const RADIX_AT_ONCE: usize = 2;
/// What a span's counters cost it, in values.
const SPAN_OVERHEAD: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Bitonic(BitonicScheme),
    Radix(RadixScheme),
}

impl Scheme {
    pub(crate) fn new(
        forced: Option<Method>,
        group: &Group,
        format: &Format,
        occupancy: Occupancy,
    ) -> Self {
        let bitonic = BitonicScheme::new(group.rows, group.len, format, occupancy);
        let is_short = match occupancy.limits.kind {
            DeviceKind::Cpu => group.len <= CORE_BITONIC_LEN,
            _ => bitonic.phases() == 1,
        };
        match forced.map_or(is_short, |method| method == Method::Bitonic) {
            true => Self::Bitonic(bitonic),
            false => Self::Radix(RadixScheme::new(group, format, occupancy)),
        }
    }

    pub(crate) fn method(&self) -> Method {
        match self {
            Self::Bitonic(_) => Method::Bitonic,
            Self::Radix(_) => Method::Radix,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BitonicScheme {
    pub(super) tile: Tile,
    pub(super) row_log: usize,
    pub(super) tiles: usize,
    pub(super) blocks: usize,
}

impl BitonicScheme {
    pub(crate) fn new(rows: usize, len: usize, format: &Format, occupancy: Occupancy) -> Self {
        let limits = occupancy.limits;
        let lanes = occupancy.lanes(BITONIC_TILE / HAND);
        let most = if lanes == 1 {
            BITONIC_TILE
        } else {
            lanes * HAND
        };
        let fits = |slots| bench_len(slots) * format.entry_bytes() <= limits.local_bytes;
        let slots = largest_fitting(HAND * HAND, most, fits);
        let lanes = lanes.min(slots / HAND);
        let padded = len.max(HAND).next_power_of_two();
        let tiles = (rows * padded).div_ceil(slots);
        // The network takes many loop turns for each value.
        let elements = 16 * rows * padded;
        Self {
            tile: Tile {
                lanes,
                items: slots / lanes,
            },
            row_log: padded.ilog2() as usize,
            tiles,
            blocks: match padded <= slots {
                true => occupancy.free_blocks(tiles, elements),
                false => occupancy.blocks(1, elements).min(tiles),
            },
        }
    }

    pub(crate) fn phases(&self) -> usize {
        let tile_log = self.tile.len().ilog2() as usize;
        let merges =
            (tile_log + 1..=self.row_log).map(|log| bitonic::phases_of_merge(log, tile_log));
        1 + merges.sum::<usize>()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RadixScheme {
    pub(super) tile: Tile,
    pub(super) spans: usize,
    pub(super) span_len: usize,
    pub(super) band_log: usize,
    pub(super) blocks: usize,
}

impl RadixScheme {
    fn new(group: &Group, format: &Format, occupancy: Occupancy) -> Self {
        let limits = occupancy.limits;
        let fits = |lanes, items| {
            let (tile, plane) = (Tile { lanes, items }, limits.plane_lanes as usize);
            lanes == 1 || radix::local_bytes(tile, plane, format.item_bytes()) <= limits.local_bytes
        };
        let lanes = occupancy.lanes(256);
        let lanes = largest_fitting(lanes.min(32), lanes, |lanes| fits(lanes, 4));
        let items = match limits.kind {
            // Small tiles spread a small input over the device.
            DeviceKind::Gpu if group.elements() <= 4096 * limits.multiprocessors as usize => 4,
            DeviceKind::Gpu => largest_fitting(4, 16, |items| fits(lanes, items)),
            DeviceKind::Cpu => 256,
            _ => 4,
        };
        let tile = Tile { lanes, items };

        let blocks = occupancy.blocks(RADIX_AT_ONCE, group.rows * (group.len + SPAN_OVERHEAD));
        let spans = (blocks / group.rows).max(1);
        let span_len = group.len.div_ceil(spans).next_multiple_of(tile.len());
        let spans = group.len.div_ceil(span_len);
        Self {
            tile,
            spans,
            span_len,
            band_log: spans.next_power_of_two().ilog2() as usize / 2,
            blocks: blocks.min(group.rows * spans),
        }
    }

    pub(super) fn bands(&self) -> usize {
        self.spans.div_ceil(1 << self.band_log)
    }
}
