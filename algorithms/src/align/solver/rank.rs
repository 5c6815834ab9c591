//! Scores all queries with all targets, a rectangle of pairs at a time, and keeps each query's best.

use super::candidate::{Candidate, End};
use super::{Aligner, Inputs};
use crate::align::keep::Ranking;
use crate::align::policy::POLICY;
use crate::align::screen::key::{self, KeysOf, ScoresOf};
use crate::align::screen::{HostInputs, Screening, Side, Tiles, Wave};
use crate::topk::{self, Rows, Selector};
use gridstep_blocks::Extent;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Result, Shape};
use std::ops::Range;

/// The most pairs whose scores are held at once, and the side of a square of them.
const MOST_PAIRS: usize = SIDE * SIDE;
const SIDE: usize = 2304;
/// The part of all pairs that is guessed to reach a least score.
const SHARE_ABOVE_LEAST: f64 = 0.05;

/// Evenly sized ranges of queries and targets that cover all pairs.
pub(super) fn rectangles(
    [queries, targets]: Inputs,
) -> impl Iterator<Item = [Range<usize>; 2]> + use<> {
    let cut = |len: usize, most: usize| {
        let step = len.div_ceil(len.div_ceil(most).max(1)).max(1);
        (
            step,
            (0..len)
                .step_by(step)
                .map(move |first| first..len.min(first + step)),
        )
    };
    let (height, rows) = cut(queries.len(), SIDE.max(MOST_PAIRS / targets.len().max(1)));
    let (_, columns) = cut(targets.len(), MOST_PAIRS / height);
    rows.flat_map(move |rows| columns.clone().map(move |columns| [rows.clone(), columns]))
}

impl Aligner {
    /// Offers the pairs to a ranking, in which the first query and the first target have these numbers.
    pub(in crate::align) fn rank(
        &mut self,
        inputs: Inputs,
        firsts: [usize; 2],
        ranking: &mut Ranking,
    ) -> Result<()> {
        self.check_all(inputs, firsts)?;
        let mut meter = Meter::new((inputs[0].len() * inputs[1].len()) as u64);
        for [rows, columns] in rectangles(inputs) {
            let pairs = (rows.len() * columns.len()) as u64;
            let sides = Side::both(inputs, [rows, columns]);
            let candidates = meter.part(pairs, || self.candidates(inputs, &sides, ranking))?;
            let renumbered =
                |own: &Candidate| own.renumbered(firsts[0] + own.query, firsts[1] + own.target);
            ranking.offer(candidates.iter().map(renumbered));
        }
        Ok(())
    }

    /// They include all pairs of the sides that the ranking may keep.
    pub(super) fn candidates(
        &mut self,
        inputs: Inputs,
        sides: &[Side; 2],
        ranking: &Ranking,
    ) -> Result<Vec<Candidate>> {
        let width = sides[1].range.len();
        let pair_of = |nth: usize| {
            (
                sides[0].range.start + nth / width,
                sides[1].range.start + nth % width,
            )
        };
        let Some(screening) = self.screening(sides, ranking) else {
            let pairs = Vec::from_iter((0..sides[0].range.len() * width).map(pair_of));
            let all = self.score(inputs, &pairs)?;
            if ranking.top >= width {
                return Ok(all);
            }
            let scores = self
                .queue
                .upload(&Vec::from_iter(all.iter().map(|own| own.score)))?;
            let chosen = self.select(&scores, width, ranking.top)?.download()?;
            let of_hit =
                |(hit, target): (usize, u32)| all[hit / ranking.top * width + target as usize];
            return Ok(chosen.into_iter().enumerate().map(of_hit).collect());
        };

        let held = &sides[screening.held_side];
        let left_out = (screening.outliers.len() * held.range.len()) as u64;
        let mut meter = Meter::new((sides[0].range.len() * width) as u64);
        let screened = (sides[0].range.len() * width) as u64 - left_out;
        let keys = meter.part(screened, || self.screen(sides, &screening))?;
        let ceiling = self.planner.as_ref().map_or(0, |own| own.ceiling);
        let (mut candidates, mut again) = (Vec::new(), Vec::new());
        for (nth, key) in meter.part(0, || self.best_keys(&keys, width, ranking.top, ceiling))? {
            let ((query, target), (score, strand, part)) = (pair_of(nth), key::decode(key));
            let is_outlier = || {
                screening
                    .outliers
                    .binary_search(&[target, query][screening.held_side])
                    .is_ok()
            };
            let end = match (score, screening.held_side) {
                (0, _) => End::At(0, 0),
                (_, 0) => End::Within(0, u32::MAX),
                _ => End::Within(part * screening.part_rows, (part + 1) * screening.part_rows),
            };
            if score >= ceiling {
                again.push((query, target));
            } else if score >= ranking.least && (score > 0 || !is_outlier()) {
                candidates.push(Candidate {
                    query,
                    target,
                    score,
                    strand,
                    end,
                });
            }
        }
        for &outlier in &screening.outliers {
            let pair = |own| [(own, outlier), (outlier, own)][screening.held_side];
            again.extend(held.range.clone().map(pair));
        }
        candidates.extend(meter.part(left_out, || self.score(inputs, &again))?);
        Ok(candidates)
    }

    /// The faster way to screen the sides, unless it is faster still to sweep each pair. The ends of what is kept
    /// take a second sweep, which is short if the targets are held and long.
    fn screening(&self, sides: &[Side; 2], ranking: &Ranking) -> Option<Screening> {
        let (planner, [queries, targets]) = (self.planner.as_ref()?, sides);
        let planning = POLICY.of(&self.queue.info().limits).pair_cells;
        let pair = |columns| self.plan.swept_cells(queries.mean(), columns) + planning;
        let share = if ranking.least > 1 {
            SHARE_ABOVE_LEAST
        } else {
            1.0
        };
        let kept =
            queries.range.len() as f64 * (ranking.top as f64).min(share * targets.count() as f64);
        let window = targets.mean().min(2.0 * queries.mean());
        let pairwise = match self.options.method {
            Some(_) => f64::INFINITY,
            None => (queries.count() * targets.count()) as f64 * pair(targets.mean()),
        };
        let later = [targets.mean(), window].map(|columns| kept * pair(columns));
        planner.plan(sides, later).filter(|own| own.time < pairwise)
    }

    fn screen(&mut self, sides: &[Side; 2], screening: &Screening) -> Result<DeviceBuffer<u32>> {
        let (queue, layout) = (&self.queue, screening.layout);
        let (held, streamed) = (&sides[screening.held_side], &sides[1 - screening.held_side]);
        let mut keys = queue.upload(&vec![0; held.range.len() * streamed.range.len()])?;
        let gains = queue.upload(&self.scoring.padded_gains(screening.held_side == 1))?;
        let spans = queue.upload(&screening.held)?;
        let mut meter = Meter::new(
            screening
                .launches
                .iter()
                .map(|own| screening.shape(own).1.work)
                .sum(),
        );
        for streams in &screening.launches {
            let (columns, shape) = screening.shape(streams);
            let inputs = HostInputs {
                gains: &gains,
                held_letters: &held.sequences.letters,
                streamed_letters: &streamed.sequences.letters,
                held: &spans,
                streams: &queue.upload(streams)?,
                runs: screening.runs,
                strips: screening.strips,
                columns,
                stride: streamed.stride,
                part_rows: screening.part_rows,
                open: self.scoring.open,
                extend: self.scoring.extend,
                ceiling: self.planner.as_ref().map_or(0, |own| own.ceiling as u32),
            };
            let edges = match screening.strips {
                1 => 0,
                _ => shape.blocks as usize * columns as usize * layout.edge_elements(),
            };
            let (runner, keys) = (&mut self.runner, &mut keys);
            meter.part(shape.work, || match (layout.is_cpu, layout.has_16_bits) {
                (false, _) => runner.enqueue(&Wave {
                    inputs,
                    edges,
                    keys,
                    layout,
                    shape,
                }),
                (true, true) => runner.enqueue(&Tiles::<i16> {
                    inputs,
                    edges,
                    keys,
                    layout,
                    shape,
                }),
                (true, false) => runner.enqueue(&Tiles::<i32> {
                    inputs,
                    edges,
                    keys,
                    layout,
                    shape,
                }),
            })?;
        }
        Ok(keys)
    }

    /// The keys of each query's best pairs, with their places. They include all at the ceiling, whose order is not known.
    fn best_keys(
        &mut self,
        keys: &DeviceBuffer<u32>,
        targets: usize,
        top: usize,
        ceiling: i32,
    ) -> Result<Vec<(usize, u32)>> {
        if top >= targets {
            return Ok(keys.download()?.into_iter().enumerate().collect());
        }
        let mut scores = self.queue.allocate(keys.len())?;
        let shape = Shape::covering(&self.queue, keys.len(), 1);
        self.runner.enqueue(&ScoresOf {
            keys,
            scores: &mut scores,
            shape,
        })?;
        let chosen = self.select(&scores, targets, top)?;
        let mut kept = self.queue.allocate(chosen.len())?;
        let shape = Shape::covering(&self.queue, chosen.len(), 1);
        self.runner.enqueue(&KeysOf {
            keys,
            chosen: &chosen,
            kept: &mut kept,
            targets,
            top,
            shape,
        })?;

        let (chosen, kept, mut all) = (chosen.download()?, kept.download()?, Vec::new());
        let is_unsure = |key: u32| key::decode(key).0 >= ceiling;
        let mut best = Vec::with_capacity(kept.len());
        for (query, (chosen, kept)) in chosen.chunks(top).zip(kept.chunks(top)).enumerate() {
            let first = query * targets;
            if kept.iter().copied().all(is_unsure) {
                if all.is_empty() {
                    all = keys.download()?;
                }
                best.extend(
                    (first..first + targets)
                        .map(|nth| (nth, all[nth]))
                        .filter(|own| is_unsure(own.1)),
                );
            } else {
                best.extend(
                    chosen
                        .iter()
                        .map(|&own| first + own as usize)
                        .zip(kept.iter().copied()),
                );
            }
        }
        Ok(best)
    }

    /// The `top` best targets of each query, and of equals the first.
    fn select(
        &mut self,
        scores: &DeviceBuffer<i32>,
        targets: usize,
        top: usize,
    ) -> Result<DeviceBuffer<u32>> {
        let count = scores.len() / targets;
        let options = topk::Options::default()
            .run(self.options.run.clone())
            .sorted(false);
        let rows = Rows::uniform(Extent {
            count,
            len: targets,
        });
        let mut selector = Selector::new(&self.queue, &rows, top, &options)?;
        let (best, chosen) = (
            self.queue.allocate(count * top)?,
            self.queue.allocate(count * top)?,
        );
        Meter::new(1).part(0, || selector.enqueue(scores, &best, &chosen))?;
        selector.finish().map(|_| chosen)
    }
}
