//! Plans the pipeline: its tile, and its stages.

use super::{Band, table_words};
use crate::knapsack::kernel::pipeline::{BATCH, SLOTS, Tile};
use gridstep_core::{DeviceKind, Limits};
use std::ops::Range;

/// Lanes, and cells for each, of the tiles that a GPU may use.
const GPU_TILES: [(usize, usize); 5] = [(256, 4), (256, 8), (512, 8), (512, 16), (512, 32)];
const CPU_TILES: [(usize, usize); 4] = [(1, 2048), (1, 4096), (1, 16_384), (1, 65_536)];
/// The least edge that is compiled, so that the usual weights share one kernel.
const LEAST_EDGE: usize = 1024;
/// Registers of a lane that hold messages fetched ahead.
const INBOX_REGISTERS: usize = 16;
/// Stages start at a multiple of this many cells, which keeps accesses aligned.
const ALIGNMENT: usize = 64;
/// The least batches in a stage of several passes. Few keep its messages in cache.
const PASS_BATCHES: usize = 16;

/// A run of light items, over the cells that any of them needs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PipelineStage {
    pub(crate) items: Range<usize>,
    pub(crate) tile: Tile,
    /// The first cell.
    pub(crate) base: usize,
    pub(crate) tiles: usize,
    pub(crate) blocks: usize,
    /// The room for one item's message.
    pub(crate) stride: usize,
}

impl PipelineStage {
    fn new(band: &Band, items: Range<usize>, tile: Tile, limits: &Limits) -> Self {
        let base = band.lowest(items.start) / ALIGNMENT * ALIGNMENT;
        let tiles = (band.highest(items.end) + 1 - base).div_ceil(tile.len());
        let passes = tiles.div_ceil(limits.multiprocessors as usize);
        Self {
            stride: heaviest(band, &items).max(1).next_multiple_of(ALIGNMENT),
            blocks: tiles.div_ceil(passes),
            items,
            tile,
            base,
            tiles,
        }
    }

    pub(crate) fn batches(&self) -> usize {
        self.items.len().div_ceil(BATCH)
    }

    /// How many tiles each block takes, one after another.
    pub(crate) fn passes(&self) -> usize {
        self.tiles.div_ceil(self.blocks)
    }

    /// The phases from one pass to the next: enough for the first block to follow the last.
    pub(crate) fn period(&self) -> usize {
        self.batches().max(self.blocks)
    }

    pub(crate) fn phases(&self) -> usize {
        (self.passes() - 1) * self.period() + self.batches() + self.blocks - 1
    }

    pub(crate) fn width(&self) -> usize {
        self.tiles * self.tile.len()
    }

    pub(crate) fn ring_len(&self) -> usize {
        let between_passes = if self.passes() > 1 {
            2 * self.batches()
        } else {
            0
        };
        (self.blocks * SLOTS + between_passes) * BATCH * self.stride
    }

    /// The predicted time, in µs.
    pub(super) fn cost(&self, value_bytes: usize, limits: &Limits) -> f64 {
        let bytes = (self.tile.len() * value_bytes) as f64;
        let message = (self.stride * value_bytes) as f64;
        let (launch, phase, item) = match limits.kind {
            DeviceKind::Gpu => (10.0, 2.5, 0.04 + bytes * 1.1e-5),
            DeviceKind::Emulated => (100.0, 100.0, bytes * 1e-3),
            // Beyond 8 KiB, the tile and its copies no longer fit in L1.
            _ if bytes > 8192.0 => (400.0, 0.3, bytes * 6e-5 + message * 2e-5),
            _ => (400.0, 0.3, bytes * 4e-5 + message * 2e-5),
        };
        launch + self.phases() as f64 * (phase + BATCH as f64 * item)
    }
}

/// The weight up to which items can go through the pipeline.
pub(super) fn weight_limit(value_bytes: usize, limits: &Limits) -> usize {
    tiles(0, value_bytes, limits)
        .map(|tile| tile.len())
        .max()
        .unwrap_or(0)
}

/// The stages for these items, once for each tile that can take them.
pub(super) fn candidates(
    band: &Band,
    items: &Range<usize>,
    limits: &Limits,
) -> Vec<Vec<PipelineStage>> {
    let value_bytes = band.instance.value_bytes();
    let fits =
        |stage: &PipelineStage| (stage.ring_len() * value_bytes) as u64 <= limits.buffer_bytes;
    tiles(heaviest(band, items), value_bytes, limits)
        .map(|tile| stages(band, items, tile, limits))
        .filter(|stages| stages.iter().all(fits))
        .collect()
}

fn stages(band: &Band, items: &Range<usize>, tile: Tile, limits: &Limits) -> Vec<PipelineStage> {
    let whole = PipelineStage::new(band, items.clone(), tile, limits);
    let mut batches = (table_words(limits) / whole.width()).max(1);
    if whole.passes() > 1 {
        batches = batches.min(PASS_BATCHES.max(limits.multiprocessors as usize));
    }
    let count = whole.batches().div_ceil(batches);
    let length = whole.batches().div_ceil(count) * BATCH;
    let starts = items.clone().step_by(length);
    starts
        .map(|start| PipelineStage::new(band, start..items.end.min(start + length), tile, limits))
        .collect()
}

/// The tiles that fit the device and hold an item of this weight.
fn tiles(heaviest: usize, value_bytes: usize, limits: &Limits) -> impl Iterator<Item = Tile> {
    let mut shapes = match limits.kind {
        DeviceKind::Cpu => CPU_TILES.to_vec(),
        // Larger ones take it too long to compile.
        DeviceKind::Emulated => GPU_TILES[..3].to_vec(),
        _ => GPU_TILES.to_vec(),
    };
    let forced: Vec<usize> = std::env::var("TILE").map_or(vec![], |t| {
        t.split(',').map(|x| x.parse().unwrap()).collect()
    }); // TUNE
    if !forced.is_empty() {
        shapes = vec![(forced[0], forced[1])];
    } // TUNE
    let limits = *limits;
    shapes.into_iter().filter_map(move |(lanes, cells)| {
        let copies = (limits.local_bytes / (lanes * cells * value_bytes)).min(lanes.min(2));
        let edge = match lanes {
            1 => cells,
            _ => (heaviest.max(LEAST_EDGE).next_power_of_two() / lanes).min(cells),
        };
        let registers = INBOX_REGISTERS * size_of::<u32>() / value_bytes;
        let tile = Tile {
            lanes,
            cells,
            edge,
            ahead: forced.get(2).copied().unwrap_or(
                // TUNE
                (registers / edge).clamp(1, 8),
            ), // TUNE
            copies,
        };
        (copies > 0 && lanes <= limits.max_lanes as usize && heaviest <= tile.len()).then_some(tile)
    })
}

fn heaviest(band: &Band, items: &Range<usize>) -> usize {
    let weights = band.instance.items[items.clone()]
        .iter()
        .map(|item| item.weight);
    weights.max().unwrap_or(0) as usize
}
