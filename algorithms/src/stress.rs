//! A program that finds a faulty barrier, for checking a device or a new backend.
//!
//! In every phase, each lane writes a plain word and reads the one that a lane of another block
//! wrote in the phase before. Now and then a block is delayed before it writes. A barrier that lets a
//! block through early, or leaves a stale value in a cache, makes a read miss.

use gridstep_core::prelude::*;
use gridstep_core::{Report, Result};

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
    let (mut fresh, phases) = (backend.upload(&vec![0; size])?, barriers.saturating_add(1));
    let job = Stress {
        words: &mut backend.upload(&vec![0; 2 * size])?,
        fresh: &mut fresh,
        last_phase: phases - 1,
        shape: Shape::new(blocks, lanes, phases),
    };
    let report = backend.run(&job, options)?;
    let fresh_reads = fresh.download()?.into_iter().map(u64::from).sum();
    Ok(Outcome {
        fresh_reads,
        stale_reads: (size as u64 * u64::from(phases - 1)).abs_diff(fresh_reads),
        report,
    })
}

/// Phases with the same partner: enough to read each of its words twice.
const PARTNER_PHASES: u32 = 4;
/// About one phase in this many delays one block, by a loop of this many turns.
const DELAY_EVERY: u32 = 16;
const DELAY_TURNS: u32 = 200;

#[program(job = Stress)]
struct Args {
    /// A word for each lane in even phases, and another in odd ones.
    words: &mut [u32],
    /// Each lane's count of the reads that saw what they should.
    fresh: &mut [u32],
    last_phase: u32,
}

#[derive(CubeType)]
struct State {
    fresh: u32,
}

#[cube]
impl Program for Args {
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
        let random = stamp(at.phase, 0usize) >> 8;
        let delays = random % DELAY_EVERY == 0 || at.phase + 1 == args.last_phase;
        if delays && random / DELAY_EVERY % at.blocks == at.block {
            // A xorshift never reaches zero, but the compiler must run it to find that out.
            let mut noise = random + 1;
            for _ in 0..DELAY_TURNS {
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
    block as usize * G::lanes() + lane
}

/// A word that differs from phase to phase and from lane to lane.
#[cube]
fn stamp(phase: u32, place: usize) -> u32 {
    (phase + 1) * 0x9e37_79b1u32 + place as u32
}
