//! A program that finds a faulty barrier, for checking a device or a new backend.
//!
//! In every phase, each lane writes a plain word and reads the one that a lane of another block
//! wrote in the phase before. Now and then a block dawdles before it writes. A barrier that lets a
//! block through early, or leaves a stale value in a cache, makes a read miss.

use gridstep_core::prelude::*;
use gridstep_core::{Backend, Buffer, Options, Report, Result, Runner};
use program::StressJob;

const LANES: u32 = 256;

/// What [`run`] saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Reads that saw the value written in the phase before.
    pub fresh_reads: u64,
    /// Reads that did not. Anything but zero means that the barrier is broken on this device.
    pub stale_reads: u64,
    /// How the program ran.
    pub report: Report,
}

/// Exchanges data across `barriers` barriers, with a block on each multiprocessor.
pub fn run(backend: &impl Backend, options: &Options, barriers: u32) -> Result<Outcome> {
    let limits = &backend.info().limits;
    let (blocks, lanes) = (limits.multiprocessors, LANES.min(limits.max_lanes));
    let size = (blocks * lanes) as usize;
    let job = StressJob {
        words: backend.upload(&vec![0; 2 * size])?,
        fresh: backend.upload(&vec![0; size])?,
        blocks,
        lanes,
        phases: barriers.saturating_add(1),
    };
    let mut runner = Runner::new(backend, options)?;
    runner.enqueue(&job)?;
    let report = runner.finish()?;
    let fresh_reads = job.fresh.download()?.into_iter().map(u64::from).sum();
    Ok(Outcome {
        fresh_reads,
        stale_reads: (size as u64 * u64::from(job.phases - 1)).abs_diff(fresh_reads),
        report,
    })
}

mod program {
    use super::*;
    use gridstep_core::{Binder, DeviceBuffer, Grid, Job, Program, Shape, Step};

    /// Phases with the same partner: enough to read each of its words twice.
    const PARTNER_PHASES: u32 = 4;
    /// About one phase in this many has a dawdler, which takes this many extra turns.
    const DAWDLE_EVERY: u32 = 16;
    const DAWDLE_TURNS: u32 = 200;

    #[derive(CubeLaunch, CubeType)]
    pub(super) struct Args {
        /// A word for each lane in even phases, and another in odd ones.
        words: Box<[u32]>,
        fresh: Box<[u32]>,
        last_phase: u32,
    }

    #[derive(CubeType)]
    pub(super) struct State {
        fresh: u32,
    }

    pub(super) struct Stress;

    #[cube]
    impl Program for Stress {
        type Args = Args;
        type State = State;

        fn state<G: Grid>(_args: &Args) -> State {
            State { fresh: 0u32 }
        }

        fn load<G: Grid>(args: &Args, state: &mut State, at: &Step) {
            state.fresh = args.fresh[place::<G>(at.block, G::lane())];
        }

        fn step<G: Grid>(args: &mut Args, state: &mut State, at: &mut Step) {
            let lanes = G::lanes();
            let size = at.blocks as usize * lanes;
            let distance = 1 + at.phase / PARTNER_PHASES % max(at.blocks - 1, 1u32);
            let other = place::<G>((at.block + distance) % at.blocks, lanes - 1 - G::lane());
            let seen = args.words[(at.phase as usize + 1) % 2 * size + other];
            state.fresh += u32::cast_from(at.phase > 0 && seen == stamp(at.phase - 1, other));

            let own = place::<G>(at.block, G::lane());
            let mut value = stamp(at.phase, own);
            let lot = stamp(at.phase, 0usize) >> 8;
            let dawdles = lot % DAWDLE_EVERY == 0 || at.phase + 1 == args.last_phase;
            if dawdles && lot / DAWDLE_EVERY % at.blocks == at.block {
                // A xorshift never reaches zero, but the compiler must run it to find that out.
                let mut noise = lot + 1;
                for _ in 0..DAWDLE_TURNS {
                    noise ^= noise << 13;
                    noise ^= noise >> 17;
                }
                value *= min(noise, 1u32);
            }
            args.words[at.phase as usize % 2 * size + own] = value;
        }

        fn save<G: Grid>(args: &mut Args, state: &State, at: &Step) {
            args.fresh[place::<G>(at.block, G::lane())] = state.fresh;
        }
    }

    #[cube]
    fn place<G: Grid>(block: u32, lane: usize) -> usize {
        let lanes = G::lanes();
        block as usize * lanes + lane
    }

    /// A word that differs from phase to phase and from lane to lane.
    #[cube]
    fn stamp(phase: u32, place: usize) -> u32 {
        (phase + 1) * 0x9e37_79b1u32 + place as u32
    }

    pub(super) struct StressJob {
        pub(super) words: DeviceBuffer<u32>,
        pub(super) fresh: DeviceBuffer<u32>,
        pub(super) blocks: u32,
        pub(super) lanes: u32,
        pub(super) phases: u32,
    }

    impl Job for StressJob {
        type Program = Stress;

        fn shape(&self) -> Shape {
            Shape::new(self.blocks, self.lanes, self.phases)
        }

        fn args(&self, bind: &mut Binder) -> ArgsLaunch {
            ArgsLaunch::new(
                bind.output(&self.words),
                bind.output(&self.fresh),
                self.phases - 1,
            )
        }
    }
}
