//! Plans the pipeline: its tile, and its stages.

use super::{Band, table_words};
use crate::knapsack::kernel::pipeline::{BATCH, MAX_RING_LEN, SLOTS, Tile};
use gridstep_core::{DeviceKind, Limits};
use std::ops::Range;

/// Lanes, and cells for each, of the tiles that a GPU may use.
const GPU_TILES: [(usize, usize); 5] = [(256, 4), (512, 4), (512, 8), (512, 16), (512, 32)];
const CPU_TILES: [(usize, usize); 3] = [(1, 2048), (1, 8192), (1, 16_384)];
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
}

impl PipelineStage {
    fn new(band: &Band, items: Range<usize>, tile: Tile, limits: &Limits) -> Self {
        let base = band.lowest(items.start) / ALIGNMENT * ALIGNMENT;
        let tiles = (band.highest(items.end) + 1 - base).div_ceil(tile.len());
        let passes = tiles.div_ceil(limits.multiprocessors as usize);
        Self {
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
        let between_passes = 2 * if self.passes() > 1 { self.batches() } else { 1 };
        (self.blocks * SLOTS + between_passes) * BATCH * self.tile.halo()
    }

    /// The predicted time, in µs.
    pub(super) fn cost(&self, value_bytes: usize, limits: &Limits) -> f64 {
        let bytes = (self.tile.len() * value_bytes) as f64;
        let message = (self.tile.halo() * value_bytes) as f64;
        let (launch, phase, item) = match limits.kind {
            DeviceKind::Gpu => (10.0, 2.5, 0.06 + bytes * 0.9e-5),
            DeviceKind::Emulated => (100.0, 100.0, bytes * 1e-3),
            _ => (400.0, 0.3, bytes * 4e-5 + message * 1e-4),
        };
        launch + self.phases() as f64 * (phase + BATCH as f64 * item)
    }
}

/// The weight up to which items can go through the pipeline.
pub(super) fn weight_limit(value_bytes: usize, limits: &Limits) -> usize {
    let halos = std::iter::successors(Some(LEAST_EDGE), |halo| Some(2 * halo));
    halos
        .take_while(|&halo| tiles(halo, value_bytes, limits).next().is_some())
        .last()
        .unwrap_or(0)
}

/// The stages for these items, once for each tile that can take them.
pub(super) fn candidates(
    band: &Band,
    items: &Range<usize>,
    limits: &Limits,
) -> Vec<Vec<PipelineStage>> {
    let value_bytes = band.instance.value_bytes();
    let fits = |stage: &PipelineStage| {
        stage.ring_len() <= MAX_RING_LEN.min(limits.buffer_bytes as usize / value_bytes)
    };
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
        let edge = heaviest.max(LEAST_EDGE).next_power_of_two() / lanes;
        let registers = INBOX_REGISTERS * size_of::<u32>() / value_bytes;
        let group = if lanes > 1 {
            (registers / edge).clamp(1, 8)
        } else {
            1
        };
        let group = forced.get(2).copied().unwrap_or(group); // TUNE
        // The items of a group use the copies in turn.
        let mut tiles = (1..=group.min(2)).rev().map(|copies| Tile {
            lanes,
            cells,
            edge,
            group,
            copies,
        });
        let tile = tiles.find(|tile| tile.local_len() * value_bytes <= limits.local_bytes)?;
        (lanes <= limits.max_lanes as usize && edge <= cells).then_some(tile)
    })
}

fn heaviest(band: &Band, items: &Range<usize>) -> usize {
    let weights = band.instance.items[items.clone()]
        .iter()
        .map(|item| item.weight);
    weights.max().unwrap_or(0) as usize
}
