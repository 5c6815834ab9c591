//! What a sorter and a selector are, without their element types: launches, and a runner for them.

use super::binding::Call;
use super::rows::Group;
use crate::scratch::Allocator;
use gridstep_core::{Options, Queue, Result, Runner};
use std::fmt::Debug;

/// One launch of a call, with its memory.
pub(crate) trait Stage: Debug + Send + Sync {
    fn enqueue(&self, runner: &mut Runner, call: &Call) -> Result<()>;
}

pub(crate) type Stages = Vec<Box<dyn Stage>>;

/// A stage as the job of a call.
pub(crate) struct Called<'a, S>(pub(crate) &'a S, pub(crate) &'a Call);

#[derive(Debug)]
pub(crate) struct Engine {
    stages: Stages,
    pub(crate) runner: Runner,
    pub(crate) bytes: usize,
}

impl Engine {
    pub(crate) fn new<S>(
        queue: &Queue,
        run: &Options,
        plan: &[(Group, S)],
        stages_of: impl Fn(&mut Allocator, &Group, &S) -> Result<Stages>,
    ) -> Result<Self> {
        let runner = Runner::new(queue, run)?;
        let (mut allocator, mut stages) = (Allocator::new(queue), Vec::new());
        for (group, scheme) in plan {
            stages.extend(stages_of(&mut allocator, group, scheme)?);
        }
        Ok(Self {
            stages,
            runner,
            bytes: allocator.bytes,
        })
    }

    pub(crate) fn enqueue(&mut self, call: &Call) -> Result<()> {
        (self.stages.iter()).try_for_each(|stage| stage.enqueue(&mut self.runner, call))
    }
}
