//! Plans the sweep: its tile, its stages, and the descriptors of its items.

use super::{Band, table_words};
use crate::knapsack::dense::kernel::Value;
use crate::knapsack::dense::kernel::sweep::tile::Tile;
use crate::knapsack::dense::policy::POLICY;
use gridstep_core::{Limits, Shape};
use std::ops::Range;

/// The most lanes of the sweep's trace.
pub(super) const TRACE_LANES: usize = 32;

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
    pub(crate) fn shape(&self) -> Shape {
        let phases = self.items.len() as u32;
        Shape::new(self.blocks as u32, self.tile.lanes as u32, phases)
            .with_work((self.widest * self.tile.len()) as u64)
    }

    /// The predicted time, in µs.
    pub(super) fn cost(&self, value_bytes: usize, limits: &Limits) -> f64 {
        let policy = POLICY.of(limits);
        let (phase, byte) = policy.sweep_times;
        let bytes = (self.visits * self.tile.len() * value_bytes) as f64;
        let computing = bytes * byte / f64::from(limits.multiprocessors);
        policy.launch_time + self.items.len() as f64 * phase + computing
    }
}

/// Items as the kernels read them.
#[derive(Debug, Default)]
pub(crate) struct Descriptors<V> {
    /// For each item, the words that `kernel::sweep::tile` names.
    pub(crate) words: Vec<u32>,
    /// For each item, its profit and the value of the plateau before it.
    pub(crate) values: Vec<V>,
    pub(crate) table_words: usize,
}

impl<V: Value> Descriptors<V> {
    pub(crate) fn add(&mut self, band: &Band, items: Range<usize>, tile: Tile) {
        for index in items {
            let (item, live) = (band.instance.items[index], live_tiles(band, index, tile));
            let (plateau, plateau_value) = band.plateau(index);
            self.words.extend([
                item.weight as u32,
                plateau,
                live.start as u32,
                band.highest(index + 1) as u32,
                self.table_words as u32,
            ]);
            self.values
                .extend([item.profit, plateau_value].map(V::truncate));
            self.table_words += live.len() * tile.columns;
        }
    }
}

pub(super) fn tile_of(lanes: usize, limits: &Limits) -> Tile {
    let policy = POLICY.of(limits);
    Tile {
        lanes,
        columns: lanes * policy.lane_columns,
        unrolls: policy.unrolls,
    }
}

fn capped_tile(lanes: usize, limits: &Limits) -> Tile {
    tile_of(lanes.min(limits.max_lanes as usize), limits)
}

/// For rows that go through memory.
pub(crate) fn streaming_tile(limits: &Limits) -> Tile {
    capped_tile(POLICY.of(limits).sweep_lanes.1, limits)
}

/// The tiles that hold the band after item `index`.
fn live_tiles(band: &Band, index: usize, tile: Tile) -> Range<usize> {
    band.lowest(index + 1) / tile.len()..band.highest(index + 1) / tile.len() + 1
}

/// The stages for these items: as few as the size of a buffer allows their tables to be in.
pub(super) fn stages(band: &Band, items: &Range<usize>, limits: &Limits) -> Vec<SweepStage> {
    let multiprocessors = limits.multiprocessors as usize;
    let cells = band.highest(items.end) + 1;
    let resident = capped_tile(POLICY.of(limits).sweep_lanes.0, limits);
    let streams = cells > multiprocessors * resident.len();
    let tile = if streams {
        streaming_tile(limits)
    } else {
        resident
    };
    let tiles = cells.div_ceil(tile.len());
    let most_of_a_block = limits
        .loop_turns
        .map_or(usize::MAX, |turns| turns as usize / 4);
    let blocks = multiprocessors
        .min(tiles)
        .max(tiles.div_ceil(most_of_a_block));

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
