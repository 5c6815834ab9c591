//! Sweeps lists of pieces on the device, for each of the three goals.

use super::alignment::Best;
use super::jobs::{SweepJob, Swept, WalkJob};
use super::kernel::walk::{DIAGONAL, DOWNWARDS, Walker};
use super::kernel::{BEST_WORDS, NO_TASK};
use super::piece::{Goal, Piece};
use super::plan::{Batch, Plan};
use super::schedule::Schedule;
use super::{Scoring, Sequences};
use crate::meter::Meter;
use crate::occupancy::Occupancy;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Options, Queue, Result, Runner, check_range};

/// A long target is cut into windows of at least so many columns, and so many times their overlap.
const LEAST_WINDOW: u32 = 4096;
const OVERLAPS_IN_A_WINDOW: u32 = 8;
/// So many are enough to balance the crews.
const WINDOWS_OF_A_CREW: usize = 16;

/// What stays from call to call.
#[derive(Debug)]
pub(super) struct Device {
    pub(super) queue: Queue,
    pub(super) scoring: Scoring,
    pub(super) runner: Runner,
    run: Options,
    plan: Plan,
    gains: DeviceBuffer<i32>,
}

impl Device {
    pub(super) fn new(queue: &Queue, scoring: &Scoring, run: &Options) -> Result<Self> {
        Ok(Self {
            queue: queue.clone(),
            scoring: scoring.clone(),
            runner: Runner::new(queue, run)?,
            run: run.clone(),
            plan: Plan::new(&queue.info().limits, run, &scoring.matrix),
            gains: queue.upload(&scoring.gains())?,
        })
    }
}

/// One call.
pub(super) struct Engine<'a, 'w> {
    pub(super) device: &'a mut Device,
    /// The queries and the targets.
    pub(super) sequences: [&'a Sequences; 2],
    pub(super) meter: Meter<'w>,
}

impl Engine<'_, '_> {
    /// The best cell of each piece. Few rows could not keep many crews busy, so their columns are
    /// cut into windows, which overlap by more than any alignment spans.
    pub(super) fn bests(&mut self, wholes: &[Piece]) -> Result<Vec<Best>> {
        let cells: f64 = wholes.iter().map(|whole| whole.cells() as f64).sum();
        let least_cells = cells / (self.device.plan.crews() * WINDOWS_OF_A_CREW) as f64;
        let (mut pieces, mut origins) = (Vec::new(), Vec::new());
        for (nth, whole) in wholes
            .iter()
            .enumerate()
            .filter(|(_, whole)| whole.cells() > 0)
        {
            let overlap = match whole.columns {
                ..=LEAST_WINDOW => 0,
                _ => self.device.scoring.reach(whole.rows, 1),
            };
            let step = overlap
                .saturating_mul(OVERLAPS_IN_A_WINDOW)
                .max(LEAST_WINDOW);
            let step = step.max((least_cells / f64::from(whole.rows)) as u32);
            for first in (0..whole.columns.saturating_sub(overlap).max(1)).step_by(step as usize) {
                pieces.push(whole.window(first, step.saturating_add(overlap)));
                origins.push((nth, first));
            }
        }
        let mut bests = vec![Best::default(); wholes.len()];
        for batch in self.device.plan.batches(&pieces, Goal::Best) {
            let (schedule, swept) = self.sweep(&batch, &pieces, Goal::Best)?;
            let results = swept.results.download()?;
            let owners = (0..batch.members.len()).chain(schedule.owners);
            for (owner, &[score, row, column]) in owners.zip(results.as_chunks().0) {
                let (whole, first) = origins[batch.members[owner]];
                if score > 0 {
                    bests[whole].improve(Best {
                        score,
                        row,
                        column: first + column,
                    });
                }
            }
        }
        Ok(bests)
    }

    /// For each column of each piece, what its last row passes down: the cell's score less the cost
    /// of opening a gap, and the best score of a gap in the row below.
    pub(super) fn edges(&mut self, pieces: &[Piece]) -> Result<Vec<Vec<[i32; 2]>>> {
        let mut edges = vec![Vec::new(); pieces.len()];
        for batch in self.device.plan.batches(pieces, Goal::Edge) {
            let (schedule, swept) = self.sweep(&batch, pieces, Goal::Edge)?;
            let all = swept.edges.download()?;
            for (&member, task) in batch.members.iter().zip(&schedule.tasks) {
                edges[member] =
                    all.as_chunks().0[task.edge as usize..][..task.columns as usize].to_vec();
            }
        }
        Ok(edges)
    }

    /// Tells `found` of each piece's number, and of the column from 1 that each of its rows is aligned
    /// with, or zero. `gaps_below` says whether a gap leaves its last cell downwards.
    pub(super) fn partners(
        &mut self,
        pieces: &[Piece],
        gaps_below: &[bool],
        mut found: impl FnMut(usize, &[u32]),
    ) -> Result<()> {
        for batch in self.device.plan.batches(pieces, Goal::Trace) {
            let (schedule, swept) = self.sweep(&batch, pieces, Goal::Trace)?;
            let (mut walkers, mut all_rows) = (Vec::new(), 0);
            for (&member, task) in batch.members.iter().zip(&schedule.tasks) {
                let Piece { rows, columns, .. } = pieces[member];
                walkers.push(Walker {
                    row: rows,
                    column: columns,
                    leaving: if gaps_below[member] {
                        DOWNWARDS
                    } else {
                        DIAGONAL
                    },
                    rows,
                    columns,
                    trace: task.trace,
                    partners: all_rows,
                });
                all_rows += rows;
            }
            let partners = self.walk(&swept.results, &walkers, all_rows as usize)?;
            for (&member, walker) in batch.members.iter().zip(walkers) {
                found(
                    member,
                    &partners[walker.partners as usize..][..walker.rows as usize],
                );
            }
        }
        Ok(())
    }

    fn sweep(&mut self, batch: &Batch, pieces: &[Piece], goal: Goal) -> Result<(Schedule, Swept)> {
        let Device {
            queue,
            scoring,
            runner,
            plan,
            gains,
            ..
        } = &mut *self.device;
        let (layout, members) = (batch.layout, || {
            batch.members.iter().map(|&member| pieces[member])
        });
        let schedule = Schedule::new(plan, layout, members(), goal);
        let results = match goal {
            Goal::Trace => schedule.trace_words,
            _ => schedule.tasks.len() * BEST_WORDS,
        };
        let swept = Swept {
            tasks: queue.upload(bytemuck::cast_slice(&schedule.tasks))?,
            edges: queue.allocate(2 * schedule.edge_columns.max(1))?,
            results: queue.allocate(results)?,
        };
        let cells = members().map(|piece| piece.cells() as f64).sum::<f64>();
        let turns = schedule
            .passes
            .iter()
            .map(|pass| pass.turns as f64)
            .sum::<f64>();
        for pass in &schedule.passes {
            // Few crews are spread over many blocks.
            let in_a_block = pass.starts.len().div_ceil(plan.blocks);
            let blocks = pass.starts.len().div_ceil(in_a_block);
            let mut starts = vec![[NO_TASK, 0]; blocks * layout.crews()];
            for (all, busy) in starts
                .chunks_mut(layout.crews())
                .zip(pass.starts.chunks(in_a_block))
            {
                all[..busy.len()].copy_from_slice(busy);
            }
            let phases = pass.turns.div_ceil(pass.turns_in_a_phase);
            check_range("the phases of an alignment", phases, 1..=u32::MAX.into())?;
            let job = SweepJob {
                scoring,
                gains,
                sequences: self.sequences,
                swept: &swept,
                layout,
                goal,
                pass,
                blocks: blocks as u32,
                phases: phases as u32,
                starts: queue.upload(&starts)?,
                saved: queue.allocate(blocks * layout.lanes * layout.saved_words())?,
            };
            self.meter
                .enqueue(runner, &job, (cells * pass.turns as f64 / turns) as u64)?;
        }
        Ok((schedule, swept))
    }

    fn walk(
        &mut self,
        trace: &DeviceBuffer<u32>,
        walkers: &[Walker],
        rows: usize,
    ) -> Result<Vec<u32>> {
        let Device {
            queue, runner, run, ..
        } = &mut *self.device;
        let occupancy = Occupancy::new(&queue.info().limits, run);
        let lanes = occupancy.lanes(64);
        let moves = walkers
            .iter()
            .map(|walker| walker.rows + walker.columns)
            .max()
            .unwrap_or(1);
        let blocks = occupancy.blocks(8, walkers.len().saturating_mul(moves as usize));
        let partners = queue.upload(&vec![0; rows])?;
        runner.enqueue(&WalkJob {
            trace,
            walkers: queue.upload(walkers)?,
            partners: &partners,
            blocks: blocks.min(walkers.len().div_ceil(lanes)) as u32,
            lanes: lanes as u32,
            moves,
        })?;
        partners.download()
    }
}
