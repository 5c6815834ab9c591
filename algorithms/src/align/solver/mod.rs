//! Many pairs under one scoring.

mod candidate;
mod path;
mod rank;
mod sweep;

pub(super) use candidate::Candidate;

use super::keep::Ranking;
use super::plan::{Piece, Plan};
use super::screen::{Planner, Side};
use super::{
    Alignment, Hit, Keep, MAX_SCORE, Method, Mode, Options, Reason, Scoring, Sequences, Strand,
};
use candidate::piece_of;
use gridstep_core::{
    Backend, DeviceBuffer, Meter, Queue, Report, Result, Runner, Watch, Way, watch_if,
};
use path::PATH_SWEEPS;

/// The queries and the targets.
type Inputs<'a> = [&'a Sequences; 2];

/// Aligns sequences that stay on the device, so that a database is uploaded once.
#[derive(Debug)]
pub struct Aligner {
    pub(super) queue: Queue,
    pub(super) scoring: Scoring,
    pub(super) options: Options,
    plan: Plan,
    /// There is none unless pairs can be screened.
    planner: Option<Planner>,
    runner: Runner,
    gains: DeviceBuffer<i32>,
    /// Those of `enqueue` that have not been taken.
    alignments: Vec<Alignment>,
    report: Report,
}

impl Aligner {
    /// Fails if the options ask for what the backend lacks.
    pub fn new(backend: &impl Backend, scoring: &Scoring, options: &Options) -> Result<Self> {
        let (queue, limits) = (backend.queue(), &backend.info().limits);
        let may_screen = options.mode == Mode::Local && options.method != Some(Method::Pairs);
        let planner =
            Planner::new(limits, &options.run, scoring, options.method).filter(|_| may_screen);
        // Under NVIDIA's Vulkan driver, a long pair takes nearly three times as long if blocks wait for each other.
        let run = match options.run.forced_way() {
            None if queue.info().compiler.contains("spirv") => {
                options.run.clone().way(Way::Relaunch)
            }
            _ => options.run.clone(),
        };
        if let Some(method) = options
            .method
            .filter(|&own| own != Method::Pairs && planner.is_none())
        {
            return Err(Reason::CannotScreen { method }.into());
        }
        Ok(Self {
            queue: queue.clone(),
            scoring: scoring.clone(),
            options: options.clone(),
            plan: Plan::new(limits, &options.run, &scoring.matrix),
            planner,
            runner: Runner::new(queue, &run)?,
            gains: queue.upload(&scoring.gains())?,
            alignments: Vec::new(),
            report: Report::blank(queue, &run)?,
        })
    }

    /// Checks the letters, and copies them to the device.
    pub fn upload(&self, sequences: &[impl AsRef<[u8]>]) -> Result<Sequences> {
        let sequences: Vec<&[u8]> = sequences.iter().map(AsRef::as_ref).collect();
        Sequences::new(&self.queue, &self.scoring.matrix, &sequences, false)
    }

    /// Uploads nucleotides with their reverse complements. As queries, they are aligned on both
    /// [strands](Alignment::strand), and the better counts, or the forward one in a tie.
    pub fn upload_both_strands(&self, sequences: &[impl AsRef<[u8]>]) -> Result<Sequences> {
        let sequences: Vec<&[u8]> = sequences.iter().map(AsRef::as_ref).collect();
        Sequences::new(&self.queue, &self.scoring.matrix, &sequences, true)
    }

    /// Aligns every query with every target: the first query with all, then the second, and so on.
    /// `watch` is told of progress, and may cancel.
    pub fn search(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Alignment>> {
        let alignments = self.watched(watch, |own| own.align_all([queries, targets]))?;
        self.finish().map(|_| alignments)
    }

    /// The same for the pairs that are kept, whose ends and paths alone are found. Memory grows with those,
    /// and not with all pairs.
    pub fn hits(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        keep: Keep,
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Hit>> {
        let (inputs, mut ranking) = (
            [queries, targets],
            Ranking::new(keep, &self.scoring, self.options.mode)?,
        );
        let hits = self.watched(watch, |own| {
            let rest = own.completion(ranking.top.min(targets.len()));
            let mut meter = Meter::new(targets.len() as u64 + rest);
            meter.part(targets.len() as u64, || {
                own.rank(inputs, [0, 0], &mut ranking)
            })?;
            let kept = ranking.settle();
            let alignments = meter.part(rest, || own.complete(inputs, kept))?;
            meter.finish();
            Ok(kept
                .iter()
                .zip(alignments)
                .map(|(own, alignment)| own.with(alignment))
                .collect())
        })?;
        self.finish().map(|_| hits)
    }

    /// Aligns each pair of a query and a target, given by their places. It [enqueues](Self::enqueue),
    /// [finishes](Self::finish), and returns the alignments of these pairs.
    pub fn pairs(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        pairs: &[(usize, usize)],
        watch: Option<Watch<'_>>,
    ) -> Result<Vec<Alignment>> {
        let alignments = self.watched(watch, |own| own.align_listed([queries, targets], pairs))?;
        self.finish().map(|_| alignments)
    }

    /// Aligns each pair, and keeps the results for [`take_alignments`](Self::take_alignments).
    ///
    /// Unlike the `enqueue` of other solvers, it allocates and may wait for the device, since the host plans
    /// each launch from the results of those before. So it cannot be recorded. If it fails it adds no
    /// alignments, and the next report may leave out the launches so far.
    pub fn enqueue(
        &mut self,
        queries: &Sequences,
        targets: &Sequences,
        pairs: &[(usize, usize)],
    ) -> Result<()> {
        let alignments = self.watched(None, |own| own.align_listed([queries, targets], pairs))?;
        self.alignments.extend(alignments);
        Ok(())
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.report = self.runner.finish()?;
        Ok(self.report)
    }

    /// Takes the alignments of all pairs that were [enqueued](Self::enqueue) since the last call, in their order.
    pub fn take_alignments(&mut self) -> Vec<Alignment> {
        std::mem::take(&mut self.alignments)
    }

    /// The report of the last [`finish`](Self::finish), [`search`](Self::search), [`hits`](Self::hits) or [`pairs`](Self::pairs)
    /// that succeeded.
    pub fn report(&self) -> Report {
        self.report
    }

    pub(super) fn watched<T>(
        &mut self,
        watch: Option<Watch<'_>>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        // The runner keeps a failure until it is finished, and the next call must start afresh.
        watch_if(watch, || work(self)).inspect_err(|_| _ = self.runner.finish())
    }

    /// About what the paths of so many pairs take, in the time of one pair's score.
    fn completion(&self, pairs: usize) -> u64 {
        pairs as u64 * u64::from(self.options.paths) * PATH_SWEEPS
    }

    fn align_all(&mut self, inputs: Inputs) -> Result<Vec<Alignment>> {
        let (pairs, mut all) = (
            inputs[0].len() as u128 * inputs[1].len() as u128,
            Vec::new(),
        );
        (all.try_reserve_exact(pairs.try_into().unwrap_or(usize::MAX)))
            .map_err(|_| Reason::TooManyPairs { pairs })?;
        self.check_all(inputs, [0, 0])?;
        all.resize(pairs as usize, Alignment::default());
        let ranking = Ranking::new(Keep::ALL, &self.scoring, self.options.mode)?;
        let mut meter = Meter::new(pairs as u64 + self.completion(all.len()));
        for ranges in rank::rectangles(inputs) {
            let (count, sides) = (
                ranges[0].len() * ranges[1].len(),
                Side::both(inputs, ranges),
            );
            let candidates =
                meter.part(count as u64, || self.candidates(inputs, &sides, &ranking))?;
            let found = meter.part(self.completion(count), || {
                self.complete(inputs, &candidates)
            })?;
            for (own, alignment) in candidates.iter().zip(found) {
                all[own.query * inputs[1].len() + own.target] = alignment;
            }
        }
        Ok(all)
    }

    fn align_listed(&mut self, inputs: Inputs, pairs: &[(usize, usize)]) -> Result<Vec<Alignment>> {
        for (pair, &(query, target)) in pairs.iter().enumerate() {
            for (sequence, sequences) in [(query, inputs[0].len()), (target, inputs[1].len())] {
                if sequence >= sequences {
                    Err(Reason::NoSuchSequence {
                        pair,
                        sequence,
                        sequences,
                    })?;
                }
            }
        }
        self.check_alphabets(inputs)?;
        (pairs.iter()).try_for_each(|&pair| self.check_pair(inputs, pair, [0, 0]))?;
        let rest = self.completion(pairs.len());
        let mut meter = Meter::new(pairs.len() as u64 + rest);
        let candidates = meter.part(pairs.len() as u64, || self.score(inputs, pairs))?;
        meter.part(rest, || self.complete(inputs, &candidates))
    }

    fn check_alphabets(&self, inputs: Inputs) -> Result<()> {
        match inputs
            .iter()
            .all(|own| own.alphabet == self.scoring.matrix.letters())
        {
            true => Ok(()),
            false => Err(Reason::OtherAlphabet.into()),
        }
    }

    /// If the longest sequences cannot overflow, no others can.
    fn check_all(&self, inputs: Inputs, firsts: [usize; 2]) -> Result<()> {
        self.check_alphabets(inputs)?;
        let [query, target] = inputs.map(|own| {
            (0..own.len())
                .rev()
                .max_by_key(|&nth| own.letters_in(nth..nth + 1))
        });
        (query.zip(target)).map_or(Ok(()), |pair| self.check_pair(inputs, pair, firsts))
    }

    fn check_pair(
        &self,
        inputs: Inputs,
        (query, target): (usize, usize),
        firsts: [usize; 2],
    ) -> Result<()> {
        let Piece { rows, columns, .. } = piece_of(inputs, query, target, Strand::Forward);
        let (query, target) = (firsts[0] + query, firsts[1] + target);
        let bound = self.scoring.bound(rows.min(columns));
        let cost = self.scoring.gap(rows) + self.scoring.gap(columns);
        if bound > MAX_SCORE.into() {
            Err(Reason::ScoreTooLarge {
                query,
                target,
                bound,
            }
            .into())
        } else if self.options.mode == Mode::Global && cost > MAX_SCORE.into() {
            Err(Reason::GapsTooCostly {
                query,
                target,
                cost,
            }
            .into())
        } else {
            Ok(())
        }
    }
}
