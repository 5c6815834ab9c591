//! Follows a pipeline stage's decisions back from its last item.
//!
//! Every item that was taken moves the cursor, and a load from device memory for each would cost
//! more than filling the table did. So all lanes fetch a window of the batch's words below the
//! cursor, and the walk goes on in local memory.

use super::BATCH;
use crate::knapsack::kernel::{Cursor, TRACE_ITEMS};
use crate::knapsack::plan::PipelineStage;
use gridstep_core::prelude::*;
use gridstep_core::{Binder, DeviceBuffer, Grid, Job, Program, Shape, Step};

/// Words of the window that each lane fetches.
const WORDS: usize = 8;
const PHASE_BATCHES: u32 = (TRACE_ITEMS / BATCH) as u32;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    cursor: Box<[u32]>,
    taken: Box<[u32]>,
    table: Box<[u32]>,
    weights: Box<[u32]>,
    first_item: u32,
    items: u32,
    base: u32,
    width: u32,
    /// The top of the band after the stage. The cursor starts no higher.
    top: u32,
    /// Zero if a later stage has left a cursor, or else all ones.
    fresh: u32,
}

pub(crate) struct PipelineTrace;

#[cube]
impl Program for PipelineTrace {
    type Args = Args;
    type State = Cursor;

    fn state<G: Grid>(_args: &Args) -> Cursor {
        Cursor { cell: 0u32 }
    }

    fn load<G: Grid>(args: &Args, cursor: &mut Cursor, at: &Step) {
        cursor.cell = min(
            args.cursor[0] | select(at.phase == 0, args.fresh, 0u32),
            args.top,
        );
    }

    fn step<G: Grid>(args: &mut Args, cursor: &mut Cursor, at: &mut Step) {
        let lanes = G::lanes();
        let end = args.items.div_ceil(BATCH as u32) - at.phase * PHASE_BATCHES;
        for done in 0..min(end, PHASE_BATCHES) {
            let batch = (end - 1 - done) as usize;
            let taken = walk_batch::<G>(&*args, cursor, batch);
            for bit in range_stepped(G::lane(), BATCH, lanes) {
                let item = batch * BATCH + bit;
                if item < args.items as usize {
                    args.taken[args.first_item as usize + item] =
                        (taken >> (BATCH - 1 - bit) as u32) & 1;
                }
            }
        }
    }

    fn save<G: Grid>(args: &mut Args, cursor: &Cursor, _at: &Step) {
        if G::lane() == 0 {
            args.cursor[0] = cursor.cell;
        }
    }
}

/// The items of a batch that were taken, as bits. Every lane walks the same way.
#[cube]
fn walk_batch<G: Grid>(args: &Args, cursor: &mut Cursor, batch: usize) -> u32 {
    let lanes = G::lanes();
    let words = comptime!(if lanes > 1 { WORDS } else { 1 });
    let span = comptime!(words * lanes);
    let mut window = G::local::<u32>(span);
    let mut weights = G::local::<u32>(BATCH);
    let mut fetched = G::private::<u32>(words);

    let mut undecided = u32::MAX.runtime();
    let mut taken = 0u32;
    while undecided != 0 {
        let top = cursor.cell;
        let column = (top - args.base) as usize;
        G::block_sync();
        #[unroll]
        for k in 0..words {
            let below = min(G::lane() + k * lanes, column);
            fetched[k] = args.table[batch * args.width as usize + column - below];
        }
        for item in range_stepped(G::lane(), BATCH, lanes) {
            weights[item] = args.weights[batch * BATCH + item];
        }
        #[unroll]
        for k in 0..words {
            window[G::lane() + k * lanes] = fetched[k];
        }
        G::block_sync();

        let mut below = 0u32;
        while undecided != 0 && (below as usize) < span {
            let candidates = window[below as usize] & undecided;
            undecided = 0u32;
            if candidates != 0 {
                let bit = candidates.trailing_zeros();
                taken |= 1u32 << bit;
                undecided = (u32::MAX - 1) << bit;
                below += weights[BATCH - 1 - bit as usize];
            }
        }
        cursor.cell = top - below;
    }
    taken
}

/// The trace of a pipeline stage, on the device.
pub(crate) struct PipelineTraceJob {
    pub(crate) stage: PipelineStage,
    pub(crate) cursor: DeviceBuffer<u32>,
    pub(crate) taken: DeviceBuffer<u32>,
    pub(crate) table: DeviceBuffer<u32>,
    pub(crate) weights: DeviceBuffer<u32>,
    pub(crate) top: u32,
    pub(crate) is_last: bool,
}

impl Job for PipelineTraceJob {
    type Program = PipelineTrace;

    fn shape(&self) -> Shape {
        let phases = self.stage.items.len().div_ceil(TRACE_ITEMS);
        Shape::new(1, self.stage.tile.lanes as u32, phases as u32)
            .with_work((TRACE_ITEMS * self.stage.tile.lanes) as u64)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(
            bind.output(&self.cursor),
            bind.output(&self.taken),
            bind.input(&self.table),
            bind.input(&self.weights),
            self.stage.items.start as u32,
            self.stage.items.len() as u32,
            self.stage.base as u32,
            self.stage.width() as u32,
            self.top,
            if self.is_last { u32::MAX } else { 0 },
        )
    }
}
