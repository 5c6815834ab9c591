//! A program that does nothing, so that its time is the driver's and the barrier's.

use gridstep::prelude::*;

const LANES: u32 = 256;

/// Empty phases of one block on each multiprocessor.
#[derive(Clone, Copy, Debug)]
pub struct IdleJob(Shape);

impl IdleJob {
    /// `phases` empty phases on `backend`.
    pub fn new(backend: &impl Backend, phases: u32) -> Self {
        let limits = &backend.info().limits;
        Self(Shape::new(
            limits.multiprocessors,
            LANES.min(limits.max_lanes),
            phases,
        ))
    }
}

#[derive(Debug)]
pub struct Idle;

#[cube]
impl Stateless for Idle {
    type Args = ();

    fn step<G: Grid>(_args: &mut (), _at: &mut Step) {}
}

impl Job for IdleJob {
    type Program = Idle;

    fn shape(&self) -> Shape {
        self.0
    }

    fn args(&self, _bind: &mut Binder) {}
}
