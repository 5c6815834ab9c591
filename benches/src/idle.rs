//! A program that does nothing, so that its time is the driver's and the barrier's.

use gridstep::prelude::*;

const LANES: u32 = 256;

/// Empty phases of one block on each multiprocessor.
#[program(job = IdleJob)]
pub fn idle(_at: &Step) {}

impl IdleJob {
    /// `phases` empty phases on `backend`.
    pub fn new(backend: &impl Backend, phases: u32) -> Self {
        let limits = &backend.info().limits;
        let shape = Shape::new(limits.multiprocessors, LANES.min(limits.max_lanes), phases);
        Self { shape }
    }
}
