//! Plans the pipeline: its tile, and its stages.

use super::{Band, table_words};
use crate::knapsack::kernel::pipeline::{BATCH, MAX_RING_LEN, SLOTS, Tile};
use gridstep_core::{DeviceKind, Limits};
use std::ops::Range;

/// Lanes, and cells for each, of the tiles that a GPU may use.
const GPU_TILES: [(usize, usize); 5] = [(256, 4), (256, 8), (512, 8), (512, 16), (512, 32)];
const CPU_TILES: [(usize, usize); 4] = [(1, 2048), (1, 16_384), (1, 32_768), (1, 65_536)];
/// The least edge that is compiled, so that the usual weights share one kernel.
const LEAST_EDGE: usize = 1024;
/// The greatest weight in a pipeline. Beyond it, mailboxes grow to hundreds of megabytes.
const GREATEST_EDGE: usize = 16_384;
/// Registers of a lane that hold messages fetched ahead.
const INBOX_REGISTERS: usize = 16;
/// Items whose parts of the tile and of the decisions fit in 32 KiB of L1 together.
const CPU_GROUP: usize = 2;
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
        // Many lanes store their messages up to a halo further on.
        ((self.blocks * SLOTS + between_passes) * BATCH + 1) * self.tile.halo()
    }

    /// The predicted time, in µs. The GPU's constants are fitted to tiles of 1,024 to 8,192 cells on
    /// an H100, and the CPU's roughly to two cores of Zen 3.
    pub(super) fn cost(&self, value_bytes: usize, limits: &Limits) -> f64 {
        let tile = (BATCH * self.tile.len() * value_bytes) as f64;
        let mailbox = (BATCH * self.tile.halo() * value_bytes) as f64;
        let (launch, phase) = match limits.kind {
            // Local memory bounds a large tile, and the messages of all blocks in L2 a small one.
            DeviceKind::Gpu => (
                10.0,
                4.6 + (tile * 0.95e-5).max(self.blocks as f64 * mailbox * 3.1e-7),
            ),
            DeviceKind::Emulated => (100.0, 100.0 + tile * 1e-3),
            _ => (400.0, tile * 4.6e-5 + mailbox * 2e-4),
        };
        launch + self.phases() as f64 * phase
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
    let shapes = match limits.kind {
        DeviceKind::Cpu => CPU_TILES.to_vec(),
        // Larger ones take it too long to compile.
        DeviceKind::Emulated => GPU_TILES[..3].to_vec(),
        _ => GPU_TILES.to_vec(),
    };
    let limits = *limits;
    shapes.into_iter().filter_map(move |(lanes, cells)| {
        let edge = heaviest.max(LEAST_EDGE).next_power_of_two() / lanes;
        let registers = INBOX_REGISTERS * size_of::<u32>() / value_bytes;
        let group = if lanes > 1 {
            (registers / edge).clamp(1, 8)
        } else {
            CPU_GROUP
        };
        // The items of a group use the copies in turn.
        let mut tiles = (1..=group.min(lanes).min(2)).rev().map(|copies| Tile {
            lanes,
            cells,
            edge,
            group,
            copies,
        });
        let tile = tiles.find(|tile| tile.local_len() * value_bytes <= limits.local_bytes)?;
        (lanes <= limits.max_lanes as usize && edge <= cells && heaviest <= GREATEST_EDGE)
            .then_some(tile)
    })
}

fn heaviest(band: &Band, items: &Range<usize>) -> usize {
    let weights = band.instance.items[items.clone()]
        .iter()
        .map(|item| item.weight);
    weights.max().unwrap_or(0) as usize
}
