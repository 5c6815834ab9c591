//! Plans the pipeline: its tile, and its stages.

use super::{Band, Stage, table_words};
use crate::knapsack::dense::kernel::pipeline::{BATCH, MAX_RING_LEN, RING, Tile};
use crate::knapsack::dense::policy::POLICY;
use gridstep_core::{Coupling, Limits, Shape};
use std::ops::Range;

/// The least edge that is compiled, so that the usual weights share one kernel.
const LEAST_EDGE: usize = 1024;
/// The greatest weight in a pipeline. Beyond it, mailboxes grow to hundreds of megabytes.
const GREATEST_EDGE: usize = 16_384;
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

    fn phases(&self) -> usize {
        (self.passes() - 1) * self.period() + self.batches() + self.blocks - 1
    }

    pub(crate) fn width(&self) -> usize {
        self.tiles * self.tile.len()
    }

    pub(crate) fn ring_len(&self) -> usize {
        let between_passes = 2 * if self.passes() > 1 { self.batches() } else { 1 };
        // A GPU stores a message up to a halo past the start of its slot.
        ((RING.total_slots(self.blocks) + between_passes) * BATCH + 1) * self.tile.halo()
    }

    pub(crate) fn shape(&self) -> Shape {
        let coupling = match self.passes() {
            1 => RING.coupling(),
            _ => Coupling::All,
        };
        Shape::new(
            self.blocks as u32,
            self.tile.lanes as u32,
            self.phases() as u32,
        )
        .with_coupling(coupling)
        .with_at_once(1)
        .with_work((self.blocks * self.tile.len() * BATCH) as u64)
    }

    /// The predicted time, in µs.
    pub(super) fn cost(&self, value_bytes: usize, limits: &Limits) -> f64 {
        let (policy, tile) = (POLICY.of(limits), self.tile);
        let bytes = |cells| (BATCH * cells * value_bytes) as f64;
        let phase =
            (policy.pipeline_time)(self.blocks as f64, bytes(tile.len()), bytes(tile.halo()));
        policy.launch_time + self.phases() as f64 * phase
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
pub(super) fn candidates(band: &Band, items: &Range<usize>, limits: &Limits) -> Vec<Vec<Stage>> {
    let value_bytes = band.instance.value_bytes();
    let fits = |stage: &PipelineStage| {
        stage.ring_len() <= MAX_RING_LEN.min(limits.buffer_bytes as usize / value_bytes)
    };
    let weights = band.instance.items[items.clone()]
        .iter()
        .map(|item| item.weight);
    tiles(weights.max().unwrap_or(0) as usize, value_bytes, limits)
        .map(|tile| stages(band, items, tile, limits))
        .filter(|stages| stages.iter().all(fits))
        .map(|stages| stages.into_iter().map(Stage::Pipeline).collect())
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
    let (policy, limits) = (POLICY.of(limits), *limits);
    policy
        .pipeline_tiles
        .iter()
        .filter_map(move |&(lanes, cells)| {
            let edge = heaviest.max(LEAST_EDGE).next_power_of_two() / lanes;
            let registers = INBOX_REGISTERS * size_of::<u32>() / value_bytes;
            let group = (policy.in_place_group).unwrap_or((registers / edge).clamp(1, 8));
            // The items of a group use the copies in turn.
            let mut tiles = (1..=group.min(lanes).min(2)).rev().map(|copies| Tile {
                lanes,
                cells,
                edge,
                group,
                copies,
                in_place: policy.in_place_group.is_some(),
                unrolls: policy.unrolls,
                window_words: policy.window_words,
            });
            let tile = tiles.find(|tile| tile.local_len() * value_bytes <= limits.local_bytes)?;
            (lanes <= limits.max_lanes as usize && edge <= cells && heaviest <= GREATEST_EDGE)
                .then_some(tile)
        })
}
