//! Follows a sweep's decisions back from its last item.

use super::tile::{TOP, Tile, WEIGHT, WORDS, decision};
use crate::knapsack::kernel::{Cursor, TRACE_ITEMS};
use crate::knapsack::plan::SweepStage;
use gridstep_core::collective::{Max, block_reduce};
use gridstep_core::prelude::*;
use gridstep_core::{Binder, DeviceBuffer, Grid, Job, Program, Shape, Step};

const LANES: usize = 32;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    cursor: Box<[u32]>,
    taken: Box<[u32]>,
    table: Box<[u32]>,
    words: Box<[u32]>,
    first_item: u32,
    items: u32,
    /// Zero if a later stage has left a cursor, or else all ones.
    fresh: u32,
    #[cube(comptime)]
    tile: Tile,
}

pub(crate) struct SweepTrace;

#[cube]
impl Program for SweepTrace {
    type Args = Args;
    type State = Cursor;

    fn state<G: Grid>(_args: &Args) -> Cursor {
        Cursor { cell: 0u32 }
    }

    fn load<G: Grid>(args: &Args, cursor: &mut Cursor, at: &Step) {
        cursor.cell = args.cursor[0] | select(at.phase == 0, args.fresh, 0u32);
    }

    fn step<G: Grid>(args: &mut Args, cursor: &mut Cursor, at: &mut Step) {
        let end = args.items as usize - at.phase as usize * TRACE_ITEMS;
        let start = end - min(end, TRACE_ITEMS);
        let taken = args.taken.slice_mut(
            args.first_item as usize,
            (args.first_item + args.items) as usize,
        );
        cursor.cell = walk::<G>(
            &args.words,
            &args.table,
            taken,
            start,
            end,
            cursor.cell,
            args.tile,
        );
    }

    fn save<G: Grid>(args: &mut Args, cursor: &Cursor, _at: &Step) {
        if G::lane() == 0 {
            args.cursor[0] = cursor.cell;
        }
    }
}

/// Decides the items `start..end` from the last to the first, and returns the cursor after them.
///
/// The cursor moves only at an item that was taken, so the lanes look at as many items at once.
#[cube]
pub(crate) fn walk<G: Grid>(
    words: &[u32],
    table: &[u32],
    taken: &mut [u32],
    start: usize,
    end: usize,
    from_cell: u32,
    #[comptime] tile: Tile,
) -> u32 {
    let lanes = G::lanes();
    let mut cell = from_cell;
    let mut undecided = end;
    while undecided > start {
        let looks = G::lane() < undecided - start;
        let index = undecided - 1 - select(looks, G::lane(), 0usize);
        let own_cell = min(cell, words[index * WORDS + TOP]) as usize;
        let is_taken = decision(words, table, index, own_cell, tile);
        let found = block_reduce::<G, u32, Max>(select(is_taken, index as u32 + 1, 0u32)) as usize;
        if looks && index + 1 >= found {
            taken[index] = u32::cast_from(is_taken);
        }
        if found > 0 {
            undecided = found - 1;
            cell = min(cell, words[undecided * WORDS + TOP]) - words[undecided * WORDS + WEIGHT];
        } else {
            undecided -= min(undecided - start, lanes);
        }
    }
    cell
}

/// The trace of a sweep stage, on the device.
pub(crate) struct SweepTraceJob {
    pub(crate) stage: SweepStage,
    pub(crate) cursor: DeviceBuffer<u32>,
    pub(crate) taken: DeviceBuffer<u32>,
    pub(crate) table: DeviceBuffer<u32>,
    pub(crate) words: DeviceBuffer<u32>,
    pub(crate) is_last: bool,
}

impl Job for SweepTraceJob {
    type Program = SweepTrace;

    fn shape(&self) -> Shape {
        let phases = self.stage.items.len().div_ceil(TRACE_ITEMS);
        Shape::new(1, LANES.min(self.stage.tile.lanes) as u32, phases as u32)
            .with_work((TRACE_ITEMS * TRACE_ITEMS) as u64)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(
            bind.output(&self.cursor),
            bind.output(&self.taken),
            bind.input(&self.table),
            bind.input(&self.words),
            self.stage.items.start as u32,
            self.stage.items.len() as u32,
            if self.is_last { u32::MAX } else { 0 },
            self.stage.tile,
        )
    }
}
