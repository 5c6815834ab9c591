//! Tasks of unequal costs, for the blocks of a program.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use super::{Options, check_costs, check_parts, split_with};
use gridstep_core::prelude::*;
use gridstep_core::{Argument, Result};

/// What [`Tasks::take`] gives a block that has nothing left to do.
pub const NO_TASK: u32 = u32::MAX;
/// A queue is ordered by the sign, the exponent and so many bits of each cost's fraction.
const RANK_SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - 5;

/// How tasks come to blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// Each block takes the heaviest that is left, to within 3%. It forgives wrong costs.
    #[default]
    Queue,
    /// Each block has a run of tasks, by [`split`](super::split).
    Split,
    /// Each block has a run of as many tasks as any other, whatever they cost.
    Even,
}

/// The host's side of [`Tasks`]. Tasks are numbered as their costs, and those that cost nothing are
/// left out.
#[derive(Debug)]
pub struct Batch {
    order: DeviceBuffer<u32>,
    /// Each run's next place in the order, and its end. A queue is one run that all blocks share.
    runs: Vec<[u32; 2]>,
    cursors: DeviceBuffer<[u32; 2]>,
    turns: usize,
}

impl Batch {
    /// For a program of so many blocks.
    pub fn new(
        backend: &impl Backend,
        costs: &[f64],
        blocks: usize,
        policy: Policy,
        options: &Options,
    ) -> Result<Self> {
        let queue = backend.queue();
        check_parts(blocks)?;
        check_costs(costs)?;
        let mut order: Vec<u32> = (0..costs.len() as u32)
            .filter(|&task| costs[task as usize] > 0.0)
            .collect();
        let before = |bound: usize| order.partition_point(|&task| (task as usize) < bound) as u32;
        let bounds: Vec<u32> = match policy {
            Policy::Queue => vec![0, order.len() as u32],
            Policy::Split => split_with(queue, costs, &vec![1.0; blocks], options)?
                .bounds
                .into_iter()
                .map(before)
                .collect(),
            Policy::Even => (0..=blocks)
                .map(|block| before(costs.len() * block / blocks))
                .collect(),
        };
        let runs: Vec<_> = bounds.windows(2).map(|pair| [pair[0], pair[1]]).collect();
        let mut turns = runs
            .iter()
            .map(|[start, end]| end - start)
            .max()
            .unwrap_or(0) as usize;
        if policy == Policy::Queue {
            (order, turns) = (heaviest_first(&order, costs), turns.div_ceil(blocks));
        }
        Ok(Self {
            order: queue.upload(&order)?,
            cursors: queue.upload(&runs)?,
            runs,
            turns,
        })
    }

    /// A queue of the tasks in `order`.
    pub(crate) fn in_order(
        backend: &impl Backend,
        order: DeviceBuffer<u32>,
        blocks: usize,
    ) -> Result<Self> {
        let runs = vec![[0, order.len() as u32]];
        Ok(Self {
            turns: order.len().div_ceil(blocks),
            order,
            cursors: backend.upload(&runs)?,
            runs,
        })
    }

    /// All tasks are done once each block has asked so many times. A program that takes only a few in
    /// a phase needs this for its shape.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// Makes all tasks available again, to what is enqueued from now on.
    pub fn rewind(&self) -> Result<()> {
        self.cursors.upload(&self.runs)
    }

    /// The argument for the [`Tasks`] of a job that implements [`Job`] by hand.
    pub fn args(&self, bind: &mut Binder) -> TasksLaunch {
        TasksLaunch::new(
            bind.input(&self.order),
            bind.output(&self.cursors),
            self.runs.len() as u32,
        )
    }
}

/// A counting sort, since comparing would take longer than many batches run.
fn heaviest_first(tasks: &[u32], costs: &[f64]) -> Vec<u32> {
    let ranks = (f32::INFINITY.to_bits() >> RANK_SHIFT) as usize;
    let rank = |task: u32| ranks - ((costs[task as usize] as f32).to_bits() >> RANK_SHIFT) as usize;
    let mut places = vec![0; ranks + 2];
    tasks.iter().for_each(|&task| places[rank(task) + 1] += 1);
    (0..=ranks).for_each(|rank| places[rank + 1] += places[rank]);
    let mut order = vec![0; tasks.len()];
    for &task in tasks {
        order[places[rank(task)]] = task;
        places[rank(task)] += 1;
    }
    order
}

/// A [`Batch`] among the arguments of a program. With [`program`](macro@program), a parameter
/// `tasks: &mut Tasks` takes a `&Batch`.
#[derive(CubeLaunch, CubeType)]
pub struct Tasks {
    order: Box<[u32]>,
    cursors: Box<[Atomic<u32>]>,
    runs: u32,
}

// By hand, since the host's side is a batch, whose buffers are private.
impl Argument for Tasks {
    type Host<'a> = &'a Batch;

    fn bind(batch: &&Batch, bind: &mut Binder) -> TasksLaunch {
        batch.args(bind)
    }
}

#[cube]
impl Tasks {
    /// The next task of a block, or [`NO_TASK`]. All its lanes must call this together.
    pub fn take<G: Grid>(&mut self, block: u32) -> u32 {
        let mut task = G::local::<u32>(1usize);
        G::block_sync();
        if G::lane() == 0 {
            let run = 2 * min(block, self.runs - 1) as usize;
            let place = self.cursors[run].fetch_add(1u32);
            task[0] = NO_TASK;
            if place < self.cursors[run + 1].load() {
                task[0] = self.order[place as usize];
            }
        }
        G::block_sync();
        task[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_queue_starts_with_the_heaviest() {
        assert_eq!(
            heaviest_first(&[0, 1, 3, 4, 5], &[2.0, 1e300, 0.0, 2.1, 1e-300, 2.0]),
            [1, 3, 0, 5, 4]
        );
    }
}
