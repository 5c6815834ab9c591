//! Sweeps lists of pieces on the device, for each of the three goals.

use super::{Aligner, Inputs};
use crate::align::alignment::Best;
use crate::align::kernel::traceback::{DIAGONAL, DOWNWARDS, SOURCES_IN_A_WORD, Traceback, Walker};
use crate::align::kernel::{BEST_WORDS, HOPELESS, HostCosts, Sweep};
use crate::align::plan::{Batch, Goal, Piece, Schedule, total_cells, traceback_shape};
use gridstep_blocks::Occupancy;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Result};

/// A long target is cut into windows of at least so many columns, and so many times their overlap.
const LEAST_WINDOW: u32 = 4096;
const OVERLAPS_IN_A_WINDOW: u32 = 8;
/// So many are enough to balance the groups.
const WINDOWS_OF_A_GROUP: usize = 16;

/// What the sweep of a batch leaves on the device.
struct Swept {
    schedule: Schedule,
    edges: DeviceBuffer<i32>,
    results: DeviceBuffer<u32>,
}

impl Aligner {
    /// The best cell of each piece that has cells. Few rows could not keep many groups busy, so for a local alignment
    /// their columns are cut into windows, which overlap by more than any alignment spans.
    pub(super) fn bests(
        &mut self,
        inputs: Inputs,
        wholes: &[Piece],
        goal: Goal,
    ) -> Result<Vec<Best>> {
        let cells: f64 = wholes.iter().map(|whole| whole.cells() as f64).sum();
        let least_cells = cells / (self.plan.groups() * WINDOWS_OF_A_GROUP) as f64;
        let (mut pieces, mut origins) = (Vec::new(), Vec::new());
        for (nth, whole) in (0..).zip(wholes).filter(|(_, whole)| whole.cells() > 0) {
            let overlap = match whole.columns {
                _ if goal != Goal::Best => whole.columns,
                ..=LEAST_WINDOW => 0,
                _ => self.scoring.reach(whole.rows, 1),
            };
            let step = LEAST_WINDOW.max(overlap.saturating_mul(OVERLAPS_IN_A_WINDOW));
            let step = step.max((least_cells / f64::from(whole.rows)) as u32);
            for first in (0..whole.columns.saturating_sub(overlap).max(1)).step_by(step as usize) {
                pieces.push(whole.window(first, step.saturating_add(overlap)));
                origins.push((nth, first));
            }
        }
        let mut bests = vec![Best::default(); wholes.len()];
        self.sweep(inputs, &pieces, goal, |_, members, swept| {
            let results = swept.results.download()?;
            let owners = (0..members.len()).chain(swept.schedule.owners);
            for (owner, &[score, rows, column]) in owners.zip(results.as_chunks().0) {
                let (whole, first): (usize, _) = origins[members[owner]];
                if score > 0 {
                    let (score, columns) = (score as i32 + floor_of(goal), first + column + 1);
                    bests[whole].improve(Best {
                        score,
                        rows,
                        columns,
                    });
                }
            }
            Ok(())
        })?;
        Ok(bests)
    }

    /// For each column of each piece, what its last row passes down: the cell's score less the cost
    /// of opening a gap, and the best score of a gap in the row below.
    pub(super) fn edges(&mut self, inputs: Inputs, pieces: &[Piece]) -> Result<Vec<Vec<[i32; 2]>>> {
        let mut edges = vec![Vec::new(); pieces.len()];
        self.sweep(inputs, pieces, Goal::Edge, |_, members, swept| {
            let all = swept.edges.download()?;
            for (&member, task) in members.iter().zip(&swept.schedule.tasks) {
                let from_first = &all.as_chunks().0[task.edge as usize..];
                edges[member] = from_first[..task.columns as usize].to_vec();
            }
            Ok(())
        })?;
        Ok(edges)
    }

    /// Tells `found` of each run of aligned letters: its piece's number, the rows and columns before it, and its length.
    /// `gaps_below` says whether a gap leaves a piece's last cell downwards.
    pub(super) fn diagonals(
        &mut self,
        inputs: Inputs,
        pieces: &[Piece],
        gaps_below: &[bool],
        mut found: impl FnMut(usize, [u32; 3]),
    ) -> Result<()> {
        self.sweep(inputs, pieces, Goal::Trace, |aligner, members, swept| {
            let (mut walkers, mut words) = (Vec::new(), 0);
            for (&member, task) in members.iter().zip(&swept.schedule.tasks) {
                let (Piece { rows, columns, .. }, is_gap) = (pieces[member], gaps_below[member]);
                walkers.push(Walker {
                    row: rows,
                    column: columns,
                    leaving: if is_gap { DOWNWARDS } else { DIAGONAL },
                    rows,
                    columns,
                    trace: task.trace,
                    word: words,
                    in_word: 0,
                });
                words += (rows + columns).div_ceil(SOURCES_IN_A_WORD);
            }
            let queue = &aligner.queue;
            let occupancy = Occupancy::new(&queue.info().limits, &aligner.options.run);
            let mut walks = queue.allocate(words as usize)?;
            aligner.runner.enqueue(&Traceback {
                trace: &swept.results,
                walkers: &mut queue.upload(&walkers)?,
                walks: &mut walks,
                count: walkers.len(),
                shape: traceback_shape(occupancy, &walkers),
            })?;
            let walks = walks.download()?;
            for (&member, walker) in members.iter().zip(walkers) {
                walker.read_diagonals(&walks, |run| found(member, run));
            }
            Ok(())
        })
    }

    /// Sweeps the pieces a batch at a time. `read` gets each batch's places among them, and its results.
    fn sweep(
        &mut self,
        inputs: Inputs,
        pieces: &[Piece],
        goal: Goal,
        mut read: impl FnMut(&mut Self, &[usize], Swept) -> Result<()>,
    ) -> Result<()> {
        let mut meter = Meter::new(total_cells(pieces.iter().copied()));
        for batch in self.plan.batches(pieces, goal) {
            let cells = total_cells(batch.members.iter().map(|&member| pieces[member]));
            let swept = meter.part(cells, || self.sweep_batch(inputs, &batch, pieces, goal))?;
            read(self, &batch.members, swept)?;
        }
        Ok(())
    }

    fn sweep_batch(
        &mut self,
        [queries, targets]: Inputs,
        batch: &Batch,
        pieces: &[Piece],
        goal: Goal,
    ) -> Result<Swept> {
        let (queue, scoring, layout) = (&self.queue, &self.scoring, batch.layout);
        let schedule = Schedule::new(&self.plan, batch, pieces, goal);
        let tasks = queue.upload(&schedule.tasks)?;
        let mut edges = queue.allocate(2 * schedule.edge_columns.max(1))?;
        let mut results = queue.allocate(match goal {
            Goal::Trace => schedule.trace_words,
            _ => schedule.tasks.len() * BEST_WORDS,
        })?;
        let mut meter = Meter::new(schedule.passes.iter().map(|pass| pass.turns).sum());
        for pass in &schedule.passes {
            let (shape, starts) = pass.spread(&self.plan, layout)?;
            let saved_words = shape.blocks as usize * layout.lanes * layout.saved_words();
            let job = Sweep {
                width: layout.width,
                costs: HostCosts {
                    gains: &self.gains,
                    letters: scoring.matrix.letters().len() as u32,
                    matching: scoring.compared.unwrap_or(0) as u32,
                    open: scoring.open,
                    extend: scoring.extend,
                    longest_gap: scoring.longest_gap(),
                    floor: floor_of(goal),
                    border_floor: if goal.has_free_start() { 0 } else { HOPELESS },
                    has_free_end: matches!(
                        goal,
                        Goal::Rim {
                            has_free_end: true,
                            ..
                        }
                    ),
                },
                queries: &queries.letters,
                targets: &targets.letters,
                tasks: &tasks,
                starts: &queue.upload(&starts)?,
                edges: &mut edges,
                results: &mut results,
                saved: &mut queue.allocate(saved_words)?,
                turns_in_a_phase: pass.turns_in_a_phase as u32,
                layout,
                shape,
            };
            meter.part(pass.turns, || self.runner.enqueue(&job))?;
        }
        Ok(Swept {
            schedule,
            edges,
            results,
        })
    }
}

fn floor_of(goal: Goal) -> i32 {
    if goal == Goal::Best { 0 } else { HOPELESS }
}
