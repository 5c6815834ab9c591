//! The launches of a sweep and of a walk.

use super::kernel::walk::{MOVES_IN_A_PHASE, Walk, WalkArgsLaunch};
use super::kernel::{ArgsLaunch, CostsLaunch, HOPELESS, Layout, Sweep};
use super::piece::Goal;
use super::schedule::Pass;
use super::{Scoring, Sequences};
use gridstep_core::{Binder, Bounds, Buffer, Coupling, DeviceBuffer, Job, Shape};

/// Edges are not reused, so this only bounds how unevenly blocks wait.
const LEAD: u32 = 64;
/// Cells that take as long as one unit of a shape's work.
const CELLS_IN_A_UNIT: u64 = 4;

/// The buffers of one batch.
pub(super) struct Swept {
    pub(super) tasks: DeviceBuffer<u32>,
    pub(super) edges: DeviceBuffer<i32>,
    pub(super) results: DeviceBuffer<u32>,
}

pub(super) struct SweepJob<'a> {
    pub(super) scoring: &'a Scoring,
    pub(super) gains: &'a DeviceBuffer<i32>,
    pub(super) sequences: [&'a Sequences; 2],
    pub(super) swept: &'a Swept,
    pub(super) layout: Layout,
    pub(super) goal: Goal,
    pub(super) pass: &'a Pass,
    pub(super) blocks: u32,
    pub(super) phases: u32,
    pub(super) starts: DeviceBuffer<[u32; 2]>,
    pub(super) saved: DeviceBuffer<u32>,
}

impl Job for SweepJob<'_> {
    type Program = Sweep;
    // SAFETY: tasks lie within their sequences and the regions that the schedule counted. Letters
    // index the table, and were checked against its alphabet when they were uploaded.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        let cells_of_a_turn =
            self.pass.starts.len() * self.layout.strip_rows() * self.layout.seats();
        Shape::new(self.blocks, self.layout.lanes as u32, self.phases)
            .with_coupling(Coupling::Left { lead: LEAD })
            .with_work(cells_of_a_turn as u64 * self.pass.turns_in_a_phase / CELLS_IN_A_UNIT)
            .with_at_once(1)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let Self { scoring, swept, .. } = self;
        ArgsLaunch::new(
            self.layout.width,
            CostsLaunch::new(
                bind.input(self.gains),
                scoring.matrix.letters().len() as u32,
                scoring.open,
                scoring.extend,
                scoring.longest_gap(),
                if self.goal == Goal::Best { 0 } else { HOPELESS },
            ),
            bind.input(&self.sequences[0].letters),
            bind.input(&self.sequences[1].letters),
            bind.input(&swept.tasks),
            bind.input(&self.starts),
            bind.output(&swept.edges),
            bind.output(&swept.results),
            bind.output(&self.saved),
            self.pass.turns_in_a_phase as u32,
            self.layout,
        )
    }
}

pub(super) struct WalkJob<'a> {
    pub(super) trace: &'a DeviceBuffer<u32>,
    pub(super) walkers: DeviceBuffer<super::kernel::walk::Walker>,
    pub(super) partners: &'a DeviceBuffer<u32>,
    pub(super) blocks: u32,
    pub(super) lanes: u32,
    /// The most moves of any walker.
    pub(super) moves: u32,
}

impl Job for WalkJob<'_> {
    type Program = Walk;

    fn shape(&self) -> Shape {
        Shape::new(
            self.blocks,
            self.lanes,
            self.moves.div_ceil(MOVES_IN_A_PHASE),
        )
        .with_work(self.walkers.len() as u64 * u64::from(self.moves.min(MOVES_IN_A_PHASE)))
    }

    fn args(&self, bind: &mut Binder) -> WalkArgsLaunch {
        WalkArgsLaunch::new(
            bind.input(self.trace),
            bind.output(&self.walkers),
            bind.output(self.partners),
            self.walkers.len() as u32,
        )
    }
}
