//! The blocks and phases of a run, and what a phase needs from the one before.

#[cfg(doc)]
use crate::Step;
use crate::checking::verify::least_blocks;
use crate::{Backend, DeviceInfo, DeviceKind, Error, Result, Waiting};

/// The lanes of a block that every device runs well, and of one that has a multiprocessor to itself.
const PORTABLE_LANES: u32 = 256;
const RESIDENT_LANES: u32 = 1024;
/// The elements that a block or a thread updates in about the time of a barrier.
const BARRIER_ELEMENTS: u64 = 4096;
/// The most elements of a lane where the driver limits loops.
const LANE_ELEMENTS: u64 = 1024;

/// The blocks and phases of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// How many blocks there are. They need not fit on the device together.
    pub blocks: u32,
    /// The lanes in a block: at most [`Limits::max_lanes`](crate::Limits::max_lanes), so one on
    /// the CPU.
    pub lanes: u32,
    /// The number of phases, or the limit on it if the blocks decide when to end.
    pub phases: u32,
    /// What a phase needs from the one before.
    pub coupling: Coupling,
    /// Roughly how many elements all blocks together update in a phase. It keeps each launch short.
    pub work: u64,
    /// How many blocks the plan expects to share a multiprocessor. Where the compiler can be told, it
    /// then keeps to the registers that leave room for so many, up to 1,024 lanes in all.
    pub at_once: Option<u32>,
    /// The blocks along three axes, if they are more than a row.
    layout: Option<[u32; 3]>,
    /// The blocks that [`covering`](Self::covering) chose, if it made this shape.
    covering_blocks: Option<u32>,
}

impl Shape {
    /// Phases that each need all of the one before, and update an element for each lane.
    pub fn new(blocks: u32, lanes: u32, phases: u32) -> Self {
        Self {
            blocks,
            lanes,
            phases,
            coupling: Coupling::All,
            work: u64::from(blocks) * u64::from(lanes),
            at_once: None,
            layout: None,
            covering_blocks: None,
        }
    }

    /// Blocks and lanes that suit the device, for phases that each [`share`](Step::share) so many elements.
    ///
    /// An element stands for a few loads and operations. If yours take far longer, as a body that meets all
    /// others does, count their steps, since a few thousand elements get a single block and no barrier.
    pub fn covering(backend: &impl Backend, elements: usize, phases: u32) -> Self {
        let elements = elements as u64;
        let (blocks, lanes) = cover(backend.info(), elements, phases > 1);
        let blocks = blocks.try_into().unwrap_or(u32::MAX).max(least_blocks());
        Self {
            covering_blocks: Some(blocks),
            ..Self::new(blocks, lanes, phases).with_work(elements)
        }
    }

    /// Whether its author has left the number of blocks to gridstep.
    pub(crate) fn is_covering(&self) -> bool {
        self.covering_blocks == Some(self.blocks)
    }

    /// Sets [`coupling`](Self::coupling).
    pub fn with_coupling(self, coupling: Coupling) -> Self {
        Self { coupling, ..self }
    }

    /// Arranges the blocks along three axes, with the last the fastest, and has each wait only for those around
    /// it. The three numbers must multiply to [`blocks`](Self::blocks).
    pub fn with_neighbours(self, layout: [u32; 3]) -> Self {
        Self {
            layout: Some(layout),
            ..self.with_coupling(Coupling::Neighbours)
        }
    }

    /// The blocks along each axis: one row, unless [`with_neighbours`](Self::with_neighbours) says otherwise.
    pub fn layout(&self) -> [u32; 3] {
        self.layout.unwrap_or([1, 1, self.blocks])
    }

    /// The same with a barrier that also keeps the promise of [`Coupling::Neighbours`], if it `is_needed`.
    #[doc(hidden)]
    pub fn with_full_barrier_if(self, is_needed: bool) -> Self {
        match self.coupling {
            Coupling::Neighbours if is_needed => self.with_coupling(Coupling::All),
            _ => self,
        }
    }

    /// Limits the lanes. A GPU's lane has 64 registers in a block of 1,024, and twice as many in one of 512.
    pub fn with_most_lanes(self, most: u32) -> Self {
        let lanes = self.lanes.min(most);
        Self { lanes, ..self }
    }

    /// Sets [`work`](Self::work).
    pub fn with_work(self, work: u64) -> Self {
        Self { work, ..self }
    }

    /// Sets [`at_once`](Self::at_once).
    pub fn with_at_once(self, at_once: u32) -> Self {
        Self {
            at_once: Some(at_once),
            ..self
        }
    }

    /// Fails unless all blocks are in the same phase. `what` names the argument that needs that.
    pub fn check_full_barrier(&self, what: &'static str) -> Result<()> {
        match self.coupling {
            Coupling::Left { .. } | Coupling::Neighbours => Err(Error::NarrowCoupling { what }),
            _ => Ok(()),
        }
    }
}

/// What a phase needs from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Coupling {
    /// Every block's writes. For a [`program`](macro@crate::program) that can call [`Step::go_on`], this means
    /// [`Vote`](Self::Vote).
    All,
    /// Every block's writes, and some lane's call of [`Step::go_on`]. Without one, the run ends.
    Vote,
    /// As [`Vote`](Self::Vote), for blocks that all reach the same decision by themselves. That saves
    /// counting the votes, and the barrier after the last phase. Blocks that disagree may stall the run.
    Consensus,
    /// The writes of the blocks that are at most one away along each axis of the [`layout`](Shape::layout), round
    /// its ends too. For a [`program`](macro@crate::program) that votes, or has a reduction or a double buffer,
    /// this means [`All`](Self::All).
    Neighbours,
    /// The writes of the block one below. The driver may then let blocks drift apart.
    Left {
        /// How many phases a block may get ahead of the one above. Messages that are read in the
        /// phase after they are written need `lead + 2` slots.
        lead: u32,
    },
}

/// The blocks and the lanes for so many elements.
fn cover(info: &DeviceInfo, elements: u64, has_barriers: bool) -> (u64, u32) {
    let limits = &info.limits;
    let multiprocessors = u64::from(limits.multiprocessors);
    let lanes = limits.max_lanes.min(PORTABLE_LANES);
    let spread = elements.div_ceil(PORTABLE_LANES.into());
    let waits = has_barriers && info.waiting == Waiting::Preferred;
    match limits.kind {
        DeviceKind::Cpu if waits => ((elements / BARRIER_ELEMENTS).min(multiprocessors), lanes),
        // The barrier costs more with each block, so a multiprocessor gets one large one.
        DeviceKind::Gpu if waits => {
            let blocks = match elements <= BARRIER_ELEMENTS {
                true => 1,
                false => spread.min(multiprocessors),
            };
            let most = limits.max_lanes.min(RESIDENT_LANES);
            let each = elements.div_ceil(blocks).min(most.into()) as u32;
            (blocks, each.next_power_of_two().clamp(lanes, most))
        }
        // The device then runs as many at a time as their registers allow.
        DeviceKind::Gpu => (spread.min(limits.max_present.into()), lanes),
        _ => {
            let needed =
                (limits.loop_turns).map_or(0, |_| elements / (u64::from(lanes) * LANE_ELEMENTS));
            (spread.min(multiprocessors).max(needed), lanes)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Limits, Pace};

    fn device(kind: DeviceKind, multiprocessors: u32, max_lanes: u32) -> DeviceInfo {
        let mut limits = Limits {
            kind,
            max_lanes,
            ..Limits::default()
        };
        limits.set_multiprocessors(multiprocessors);
        DeviceInfo {
            backend: "",
            name: String::new(),
            driver: String::new(),
            compiler: "",
            waiting: Waiting::Preferred,
            limits,
            pace: Pace::of(kind),
        }
    }

    #[test]
    fn a_large_problem_fills_a_gpu_and_a_small_one_needs_no_barrier() {
        let mut gpu = device(DeviceKind::Gpu, 132, 1024);
        let shapes = [100, 4096, 256 * 256, 704 * 704].map(|len| cover(&gpu, len, true));
        assert_eq!(shapes, [(1, 256), (1, 1024), (132, 512), (132, 1024)]);
        assert_eq!(cover(&gpu, 1 << 22, false), (1056, 256));
        gpu.waiting = Waiting::Unsafe("");
        assert_eq!(cover(&gpu, 1 << 22, true), (1056, 256));
    }

    #[test]
    fn a_thread_gets_more_than_its_barrier_costs() {
        let cpu = device(DeviceKind::Cpu, 16, 1);
        assert_eq!(
            [1 << 14, 1 << 20].map(|len| cover(&cpu, len, true).0),
            [4, 16]
        );
        assert_eq!(cover(&cpu, 1 << 14, false).0, 16);
    }
}
