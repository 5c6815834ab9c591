//! Plans the sweep: its tile, and its stages.

use super::{Band, table_words};
use crate::knapsack::kernel::sweep::tile::Tile;
use gridstep_core::{DeviceKind, Limits};
use std::ops::Range;

/// Columns of the CPU's tile, which then stays in L1.
pub(crate) const CPU_COLUMNS: usize = 64;
/// Lanes while each block has one tile, and when the row streams and more loads must be in flight.
const RESIDENT_LANES: usize = 256;
const STREAMING_LANES: usize = 512;

/// A run of items of any weight, each over its own part of the band.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SweepStage {
    pub(crate) items: Range<usize>,
    pub(crate) tile: Tile,
    pub(crate) blocks: usize,
    /// Whether each block has one tile, which it keeps on chip.
    pub(crate) resident: bool,
    /// The tiles of all items together, and of the item that has the most.
    pub(crate) visits: usize,
    pub(crate) widest: usize,
    /// The cells from zero to the end of the last tile.
    pub(crate) row_len: usize,
}

impl SweepStage {
    /// The predicted time, in µs. The GPU's rate is an H100's, on rows of 1e8 cells.
    pub(super) fn cost(&self, value_bytes: usize, limits: &Limits) -> f64 {
        let bytes = (self.visits * self.tile.len() * value_bytes) as f64;
        let (launch, phase, byte) = match limits.kind {
            DeviceKind::Gpu => (10.0, 2.2, 1.3e-4),
            DeviceKind::Emulated => (100.0, 100.0, 2e-3),
            _ => (400.0, 0.3, 1.5e-4),
        };
        launch + self.items.len() as f64 * phase + bytes * byte / f64::from(limits.multiprocessors)
    }
}

/// The tiles that hold the band after item `index`.
pub(crate) fn live_tiles(band: &Band, index: usize, tile: Tile) -> Range<usize> {
    band.lowest(index + 1) / tile.len()..band.highest(index + 1) / tile.len() + 1
}

/// The stages for these items: as few as the size of a buffer allows their tables to be in.
pub(super) fn stages(band: &Band, items: &Range<usize>, limits: &Limits) -> Vec<SweepStage> {
    let multiprocessors = limits.multiprocessors as usize;
    let cells = band.highest(items.end) + 1;
    let of_lanes = |lanes: usize| Tile::of_lanes(lanes.min(limits.max_lanes as usize));
    let tile = match limits.kind {
        DeviceKind::Cpu => Tile {
            lanes: 1,
            columns: CPU_COLUMNS,
        },
        DeviceKind::Gpu if cells > multiprocessors * of_lanes(RESIDENT_LANES).len() => {
            of_lanes(STREAMING_LANES)
        }
        _ => of_lanes(RESIDENT_LANES),
    };
    let tiles = cells.div_ceil(tile.len());
    let tiles_in_turn = limits
        .loop_turns
        .map_or(usize::MAX, |turns| turns as usize / 4);
    let blocks = multiprocessors
        .min(tiles)
        .max(tiles.div_ceil(tiles_in_turn));

    let mut stages: Vec<SweepStage> = Vec::new();
    for index in items.clone() {
        let live = live_tiles(band, index, tile).len();
        match stages.last_mut() {
            Some(stage) if (stage.visits + live) * tile.columns <= table_words(limits) => {
                stage.items.end += 1;
                stage.visits += live;
                stage.widest = stage.widest.max(live);
            }
            _ => stages.push(SweepStage {
                items: index..index + 1,
                tile,
                blocks,
                resident: tiles == blocks,
                visits: live,
                widest: live,
                row_len: tiles * tile.len(),
            }),
        }
    }
    stages
}
