//! Distributes the pieces of a batch among groups, so that all end together.
//!
//! A piece that would hold up the rest becomes a *pipeline*, with a group for each strip. Every other
//! is one group's task.

use super::{Batch, Goal, Piece, Plan};
use crate::align::kernel::{KEEPS_EDGE, Layout, NO_TASK, Task};
use gridstep_core::{Coupling, Result, Shape, check_range};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A phase of so many turns takes milliseconds, and stays within any driver's limit on loops.
const MOST_TURNS: u64 = 512;
/// A strip of fewer turns ends before the next could start.
const LEAST_PIPELINED_TURNS: u64 = 5;
/// Tasks below this part of a group's share are assigned as they come, which saves sorting millions.
const LIGHT_PART: u64 = 64;
/// Edges are not reused, so this only bounds how unevenly blocks wait.
const LEAD: u32 = 64;
/// Cells that take as long as one unit of a shape's work.
const CELLS_IN_A_UNIT: u64 = 4;

#[derive(Debug)]
pub(crate) struct Schedule {
    /// One for each piece, in their order, and then the further strips of pipelines.
    pub(crate) tasks: Vec<Task>,
    /// The piece of each further strip.
    pub(crate) owners: Vec<usize>,
    /// They run one after another.
    pub(crate) passes: Vec<Pass>,
    pub(crate) edge_columns: usize,
    pub(crate) trace_words: usize,
    layout: Layout,
}

/// One job.
#[derive(Debug)]
pub(crate) struct Pass {
    /// For each group that has work: its first task, and the turns that it waits.
    starts: Vec<[u32; 2]>,
    pub(crate) turns: u64,
    pub(crate) turns_in_a_phase: u64,
}

impl Pass {
    /// Its shape, and the starts of all groups of its blocks. Few groups are spread over many blocks.
    pub(crate) fn spread(&self, plan: &Plan, layout: Layout) -> Result<(Shape, Vec<[u32; 2]>)> {
        let in_a_block = self.starts.len().div_ceil(plan.blocks);
        let blocks = self.starts.len().div_ceil(in_a_block);
        let mut starts = vec![[NO_TASK, 0]; blocks * layout.groups()];
        for (all, busy) in (starts.chunks_mut(layout.groups())).zip(self.starts.chunks(in_a_block))
        {
            all[..busy.len()].copy_from_slice(busy);
        }
        let phases = self.turns.div_ceil(self.turns_in_a_phase);
        check_range("the phases of an alignment", phases, 1..=u32::MAX.into())?;
        let cells_of_a_turn = self.starts.len() * layout.strip_rows() * layout.segments();
        let shape = Shape::new(blocks as u32, layout.lanes as u32, phases as u32)
            .with_coupling(Coupling::Left { lead: LEAD })
            .with_work(cells_of_a_turn as u64 * self.turns_in_a_phase / CELLS_IN_A_UNIT)
            .with_at_once(1);
        Ok((shape, starts))
    }
}

impl Schedule {
    pub(crate) fn new(plan: &Plan, batch: &Batch, pieces: &[Piece], goal: Goal) -> Self {
        let (tasks, owners, passes) = Default::default();
        let mut schedule = Self {
            tasks,
            owners,
            passes,
            edge_columns: 0,
            trace_words: 0,
            layout: batch.layout,
        };
        let pieces = batch.members.iter().map(|&member| pieces[member]);
        schedule.tasks = pieces.map(|piece| schedule.task_of(piece, goal)).collect();

        let costs = Vec::from_iter(schedule.tasks.iter().map(|task| schedule.cost(task)));
        let share = costs.iter().sum::<u64>() / plan.groups() as u64;
        let (long, short) = (0..costs.len()).partition::<Vec<_>, _>(|&nth| {
            let task = &schedule.tasks[nth];
            costs[nth] > share / 2
                && goal != Goal::Trace
                && schedule.strips(task) > 1
                && schedule.turns(task) >= LEAST_PIPELINED_TURNS
        });
        schedule.pipeline(plan, long);
        if !short.is_empty() {
            schedule.distribute(plan.groups().min(short.len()), short, &costs);
        }
        schedule
    }

    fn task_of(&mut self, piece: Piece, goal: Goal) -> Task {
        let padded = (piece.swept_rows(goal)).next_multiple_of(self.layout.strip_rows());
        let mut task = Task {
            query: piece.query,
            target: piece.target,
            columns: piece.columns,
            first_row: piece.rows as i32 + 1 - padded as i32,
            last_row: piece.rows as i32,
            edge: 0,
            trace: self.trace_words as u32,
            flags: piece.flags,
            next: NO_TASK,
        };
        match goal {
            Goal::Best | Goal::Rim { .. } => {}
            Goal::Edge => {
                task.edge = self.new_edge(piece.columns);
                task.flags |= KEEPS_EDGE;
            }
            Goal::Trace => self.trace_words += piece.trace_words(),
        }
        task
    }

    fn new_edge(&mut self, columns: u32) -> u32 {
        let first = self.edge_columns as u32;
        self.edge_columns += columns as usize;
        first
    }

    fn strips(&self, task: &Task) -> u64 {
        u64::from((task.last_row - task.first_row) as u32 / self.layout.strip_rows() as u32) + 1
    }

    /// Those of one strip. Its last segment ends a turn after its first.
    fn turns(&self, task: &Task) -> u64 {
        u64::from(task.columns.div_ceil(self.layout.segments() as u32)) + 1
    }

    fn cost(&self, task: &Task) -> u64 {
        self.strips(task) * self.turns(task)
    }

    fn pipeline(&mut self, plan: &Plan, mut pieces: Vec<usize>) {
        pieces.sort_by_key(|&piece| Reverse(self.tasks[piece].columns));
        let mut strips = Vec::new();
        for piece in pieces {
            strips.extend(self.split(piece).map(|task| (piece, task)));
        }
        // Passes of equal size have the shortest pipelines to fill.
        let passes = strips.len().div_ceil(plan.groups());
        let size = strips.len().div_ceil(passes.max(1));
        for strips in strips.chunks(size.max(1)) {
            let pipelines = || strips.chunk_by(|one, other| one.0 == other.0);
            let turns_of = |task: usize| self.turns(&self.tasks[task]);
            let deepest = pipelines().map(<[_]>::len).max().unwrap_or(1) as f64;
            // This balances the waits against the time to fill the pipeline.
            let best = (turns_of(strips[0].1) as f64 * plan.wait_in_turns / deepest).sqrt();
            let turns_in_a_phase = (best.round() as u64).clamp(1, MOST_TURNS);
            let delayed = || {
                let each = pipelines().flat_map(|pipeline| pipeline.iter().zip(0..));
                each.map(|(&(_, task), above)| (task, above * (turns_in_a_phase + 1)))
            };
            let starts = delayed().map(|(task, delay)| [task as u32, delay as u32]);
            let ends = delayed().map(|(task, delay)| delay + turns_of(task));
            self.passes.push(Pass {
                starts: starts.collect(),
                turns: ends.max().unwrap_or(0),
                turns_in_a_phase,
            });
        }
    }

    /// Makes a task of each strip of a piece, and returns them from top to bottom.
    fn split(&mut self, piece: usize) -> impl Iterator<Item = usize> + use<> {
        let mut rest = self.tasks[piece];
        if rest.flags & KEEPS_EDGE == 0 {
            rest.edge = self.new_edge(rest.columns);
        }
        let (first, rows) = (self.tasks.len(), self.layout.strip_rows() as i32);
        for first_row in (rest.first_row..=rest.last_row - rows).step_by(rows as usize) {
            let (last_row, flags) = (first_row + rows - 1, rest.flags | KEEPS_EDGE);
            self.tasks.push(Task {
                first_row,
                last_row,
                flags,
                ..rest
            });
            self.owners.push(piece);
        }
        self.tasks[piece] = Task {
            first_row: rest.last_row + 1 - rows,
            ..rest
        };
        (first..self.tasks.len()).chain([piece])
    }

    /// The heaviest first, each to the group that has least. Light ones then fill the groups up.
    fn distribute(&mut self, groups: usize, tasks: Vec<usize>, costs: &[u64]) {
        let total: u64 = tasks.iter().map(|&task| costs[task]).sum();
        let share = total.div_ceil(groups as u64);
        let is_heavy = |&task: &usize| costs[task] > share / LIGHT_PART;
        let (mut heavy, light): (Vec<_>, Vec<_>) = tasks.into_iter().partition(is_heavy);
        heavy.sort_by_key(|&task| Reverse(costs[task]));

        let mut queues: Vec<Vec<usize>> = vec![Vec::new(); groups];
        let mut loads: BinaryHeap<_> = (0..groups).map(|group| Reverse((0, group))).collect();
        for task in heavy {
            if let Some(mut least) = loads.peek_mut() {
                let Reverse((load, group)) = &mut *least;
                *load += costs[task];
                queues[*group].push(task);
            }
        }
        let (mut light, mut turns) = (light.into_iter(), 0);
        for Reverse((mut load, group)) in loads {
            while load < share
                && let Some(task) = light.next()
            {
                load += costs[task];
                queues[group].push(task);
            }
            turns = turns.max(load);
        }
        let starts = queues.iter().map(|queue| [self.link(queue), 0]).collect();
        self.passes.push(Pass {
            starts,
            turns,
            turns_in_a_phase: turns.min(MOST_TURNS),
        });
    }

    /// Chains a group's tasks, gives them an edge to share, and returns the first.
    fn link(&mut self, queue: &[usize]) -> u32 {
        let (mut next, mut widest) = (NO_TASK, 0);
        for &nth in queue.iter().rev() {
            let mut task = self.tasks[nth];
            if task.flags & KEEPS_EDGE == 0 && self.strips(&task) > 1 {
                (task.edge, widest) = (self.edge_columns as u32, widest.max(task.columns));
            }
            self.tasks[nth] = Task { next, ..task };
            next = nth as u32;
        }
        self.new_edge(widest);
        next
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::Matrix;
    use crate::align::plan::tests::large_gpu;

    fn schedule(sizes: impl Iterator<Item = (u32, u32)>) -> Schedule {
        let plan = large_gpu(&Matrix::blosum62());
        let pieces = Vec::from_iter(sizes.map(|(rows, columns)| Piece::new(0..rows, 0..columns)));
        let batch = Batch {
            members: (0..pieces.len()).collect(),
            ..plan.batches(&pieces, Goal::Best).remove(0)
        };
        Schedule::new(&plan, &batch, &pieces, Goal::Best)
    }

    #[test]
    fn a_long_pair_is_a_pipeline_over_one_edge() {
        let schedule = schedule([(1_000_000, 1_000_000)].into_iter());
        let [pass] = &schedule.passes[..] else {
            panic!("{:?}", schedule.passes)
        };
        assert_eq!(
            (pass.starts.len(), schedule.edge_columns),
            (1954, 1_000_000)
        );
        assert!(pass.turns < 1_000_000 / 32 * 13 / 10, "{}", pass.turns);
    }

    #[test]
    fn unequal_pairs_are_all_assigned_and_end_together() {
        let columns = |nth: u32| {
            if nth % 1000 == 0 {
                3000
            } else {
                20 + nth * 7919 % 600
            }
        };
        let schedule = schedule((0..300_000).map(|nth| (300 + nth % 7 * 400, columns(nth))));
        let [pass] = &schedule.passes[..] else {
            panic!("{:?}", schedule.passes)
        };
        let queue = |&[first, _]: &[u32; 2]| {
            let task = |nth: u32| schedule.tasks.get(nth as usize);
            std::iter::successors(task(first), move |last| task(last.next))
        };
        assert_eq!(pass.starts.iter().flat_map(queue).count(), 300_000);
        let total: u64 = schedule.tasks.iter().map(|task| schedule.cost(task)).sum();
        assert!(pass.turns * pass.starts.len() as u64 <= total * 102 / 100);
    }
}
