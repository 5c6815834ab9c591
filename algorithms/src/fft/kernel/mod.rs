//! Runs a list of passes over device memory, one in each phase.
//!
//! A transform of length `a * b` is a pass of transforms of length `a` and one of length `b`. Both
//! are stages of Stockham's algorithm, so the twiddles and the transposition between them are those
//! that any stage has, and cost nothing more.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod butterfly;
mod copy;
mod layout;
mod map;
mod memory;
mod packet;
mod points;
pub(super) mod records;
mod rows;
mod stage;

pub(super) use layout::{
    BANK_POINTS, COMMON_RADICES, EVEN_RADICES, LARGE_RADICES, Layout, RADICES,
};
pub(super) use map::MAP_RUN;
pub(super) use memory::{HostMemory, INPUT_FACTORS, OUTPUT_FACTORS};

use gridstep_core::Bounds;
use gridstep_core::prelude::*;
use memory::Memory;
use points::Part;
use records::{Columns, Fixed, MAP, Map, PASS_WORDS, Pass, RECORD_WORDS};

define_scalar!(pub(crate) Real);
define_size!(pub(crate) Width);
define_size!(pub(crate) InputParts);
define_size!(pub(crate) OutputParts);

// SAFETY: the solver has checked the lengths against the plan, which made the passes together with their
// table and scratch. No index depends on the data.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(job = Passes, bounds = PLANNED)]
pub(super) struct Args {
    real: Declared<Real>,
    width: DeclaredSize<Width>,
    input_parts: DeclaredSize<InputParts>,
    output_parts: DeclaredSize<OutputParts>,
    memory: Memory,
    #[host(Pass)]
    passes: &[u32],
    /// The arrays of a batch, for each of which there are the fixed passes.
    batch: u32,
    #[comptime]
    fixed: Fixed,
    #[comptime]
    layout: Layout,
}

#[cube]
impl Program for Args {
    type Args = Args;
    /// The record of the pass. In device memory it would cost each stage a wait.
    type State = Record;

    fn state<G: Grid>(_args: &Args) -> Record {
        Record {
            words: G::local::<u32>(RECORD_WORDS),
        }
    }

    fn load<G: Grid>(args: &Args, record: &mut Record, at: &Step) {
        if comptime!(args.fixed.0.is_empty()) {
            record.replace::<G>(&fetch::<G>(args.passes, at.phase));
        }
    }

    fn step<G: Grid>(args: &mut Args, record: &mut Record, at: &mut Step) {
        let layout = comptime!(args.layout);
        let mut tiles = G::local::<Part>(comptime!(4 * layout.room()));
        if comptime!(args.fixed.0.is_empty()) {
            let next = fetch::<G>(args.passes, min(at.phase + 1, args.memory.phases - 1));
            let columns = Columns::read(&record.words, 0usize);
            if columns.stages > 0 {
                stage::run::<G>(
                    &mut args.memory,
                    &mut tiles,
                    &record.words,
                    &columns,
                    &*at,
                    layout,
                );
            } else {
                map::run::<G>(&mut args.memory, &Map::read(&record.words, MAP), &*at);
            }
            G::block_sync();
            record.replace::<G>(&next);
        } else {
            #[unroll]
            for phase in 0..comptime!(args.fixed.0.len()) {
                let pass = comptime!(args.fixed.0[phase]);
                if at.phase == comptime!(phase as u32) {
                    if comptime!(pass.columns.stages > 0) {
                        stage::run_fixed::<G>(
                            &mut args.memory,
                            &mut tiles,
                            args.batch,
                            &*at,
                            pass,
                            layout,
                        );
                    } else {
                        let mut map = Map::constant(comptime!(pass.map));
                        map.count *= args.batch;
                        map::run::<G>(&mut args.memory, &map, &*at);
                    }
                }
            }
        }
    }

    fn save<G: Grid>(_args: &mut Args, _record: &Record, _at: &Step) {}
}

#[derive(CubeType)]
pub(super) struct Record {
    words: Box<[u32]>,
}

#[cube]
impl Record {
    fn replace<G: Grid>(&mut self, own: &[u32]) {
        let lanes = G::lanes();
        let is_cpu = G::is_cpu();
        #[unroll(!is_cpu)]
        for turn in 0..comptime!(PASS_WORDS.div_ceil(lanes)) {
            if turn * lanes + G::lane() < PASS_WORDS {
                self.words[turn * lanes + G::lane()] = own[turn];
            }
        }
    }
}

/// This lane's words of a pass's record.
#[cube]
fn fetch<G: Grid>(passes: &[u32], phase: u32) -> Box<[u32]> {
    let lanes = G::lanes();
    let is_cpu = G::is_cpu();
    let turns = comptime!(PASS_WORDS.div_ceil(lanes));
    let mut own = G::private::<u32>(turns);
    #[unroll(!is_cpu)]
    for turn in 0..turns {
        own[turn] =
            passes[phase as usize * PASS_WORDS + min(turn * lanes + G::lane(), PASS_WORDS - 1)];
    }
    own
}
