//! Forests of graphs that are on the device.

use super::kernel::{self, ArgsLaunch, Boruvka, EdgesLaunch, OffersLaunch, note};
use super::plan::Plan;
use super::{Error, Options};
use crate::graph::Reason;
use crate::graph::{Layout, Weight, check_size};
use crate::occupancy::usable_memory;
use crate::scratch::{Allocator, Bytes};
use gridstep_core::check_length;
use gridstep_core::collective::tally;
use gridstep_core::{Backend, Binder, Bounds, Buffer, DeviceBuffer, Job, Queue};
use gridstep_core::{Report, Runner, Shape};
use std::marker::PhantomData;

/// Fills the list of a forest's edges after the last.
pub const NO_EDGE: u32 = u32::MAX;

/// The size of the last forest that a [`Solver`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of its edges.
    pub edges: usize,
    /// The number of its components, lone vertices included.
    pub components: usize,
    /// How the device ran.
    pub report: Report,
}

/// Finds the forests of graphs of one size, on device buffers.
#[derive(Debug)]
pub struct Solver<W> {
    scratch: Scratch,
    runner: Runner,
    weight: PhantomData<W>,
}

impl<W: Weight> Solver<W> {
    /// Plans for graphs of this layout and size, and allocates what they need.
    pub fn new(
        backend: &impl Backend,
        layout: Layout,
        vertices: usize,
        edges: usize,
        options: &Options,
    ) -> Result<Self, Error> {
        check_size(vertices, edges)?;
        if vertices == 0 && edges > 0 {
            return Err(Reason::VertexOutOfRange { edge: 0, vertices }.into());
        }
        let backend = backend.queue();
        let limits = &backend.info().limits;
        let plan = Plan::new(limits, layout, [vertices, edges], W::ENCODING, options);
        Ok(Self {
            runner: Runner::new(backend, &options.run)?,
            scratch: Scratch::new(backend, plan)?,
            weight: PhantomData,
        })
    }

    /// Enqueues a forest. Where blocks can wait for each other that is one launch, and the call returns
    /// at once.
    ///
    /// `starts` holds the sources of an edge list, or the offsets of rows. `chosen`, with one element
    /// fewer than there are vertices, gets the forest's edges in ascending order and then [`NO_EDGE`].
    /// `labels` gets the lowest vertex of each vertex's component. The device checks the graph, and
    /// only [`finish`](Self::finish) tells what it found.
    pub fn enqueue(
        &mut self,
        starts: &impl Buffer<u32>,
        targets: &impl Buffer<u32>,
        weights: &impl Buffer<W>,
        chosen: &impl Buffer<u32>,
        labels: &impl Buffer<u32>,
    ) -> Result<(), Error> {
        let weights = weights.device_buffer();
        check_length("weights", weights.len(), self.scratch.plan.edges)?;
        let job = ForestJob {
            scratch: &self.scratch,
            starts: starts.device_buffer(),
            targets: targets.device_buffer(),
            weights: weights.as_bytes(),
            chosen: chosen.device_buffer(),
            labels: labels.device_buffer(),
        };
        job.enqueue(&mut self.runner)
    }

    /// Waits for all that was enqueued. Fails if any of those graphs had a bad offset, a vertex out of
    /// range or a NaN, and names the first.
    pub fn finish(&mut self) -> Result<Report, Error> {
        Ok(self.summary()?.report)
    }

    /// As [`finish`](Self::finish), and reads the size of the last forest.
    pub fn summary(&mut self) -> Result<Summary, Error> {
        self.scratch.finish(&mut self.runner)
    }
}

#[derive(Debug)]
struct Scratch {
    plan: Plan,
    notes: DeviceBuffer<u32>,
    marks: Bytes,
    offers: Bytes,
    parents: Bytes,
    entries: DeviceBuffer<[u32; 4]>,
    chosen_bits: Bytes,
    saved: Bytes,
    tally: Bytes,
}

impl Scratch {
    fn new(queue: &Queue, plan: Plan) -> gridstep_core::Result<Self> {
        let (needed, available) = (plan.bytes(), usable_memory(&queue.info().limits));
        if needed > available.into() {
            return Err(gridstep_core::Error::OutOfMemory {
                what: "the forest",
                needed,
                available,
            });
        }
        let (mut allocator, ranking) = (Allocator::new(queue), plan.ranking);
        Ok(Self {
            plan,
            notes: queue.upload(&note::BLANK)?,
            entries: queue.allocate(plan.edges.max(1))?,
            marks: allocator.counts(plan.marks())?,
            offers: allocator.words(plan.vertices * ranking.digits(), ranking.digit().size())?,
            parents: allocator.counts(plan.vertices)?,
            chosen_bits: allocator.counts(plan.edges.div_ceil(32))?,
            saved: allocator.counts(plan.blocks * plan.lanes * kernel::SAVED_WORDS)?,
            tally: allocator.counts(tally::words(plan.blocks as u32))?,
        })
    }

    fn finish(&self, runner: &mut Runner) -> Result<Summary, Error> {
        let outcome = self.summary(runner);
        if outcome.is_err() {
            self.notes.upload(&note::BLANK)?;
        }
        outcome
    }

    fn summary(&self, runner: &mut Runner) -> Result<Summary, Error> {
        // In this order, the two wait only once.
        let notes = self.notes.download();
        let (report, notes) = (runner.finish()?, notes?);
        let noted = |note: usize| (notes[note] != u32::MAX).then_some(notes[note] as usize);
        let (vertices, edges) = (self.plan.vertices, self.plan.edges);
        if let Some(at) = noted(note::BAD_OFFSET) {
            return Err(Reason::BadOffset { at, edges }.into());
        }
        if let Some(edge) =
            noted(note::BAD_VERTEX).filter(|&edge| edge <= notes[note::NAN] as usize)
        {
            return Err(Reason::VertexOutOfRange { edge, vertices }.into());
        }
        if let Some(edge) = noted(note::NAN) {
            return Err(Reason::NanWeight { edge }.into());
        }
        if report.launches > 0 && !report.ended_by_vote {
            let cause = format!("a forest was not finished in {} phases", report.phases);
            return Err(gridstep_core::Error::Device(cause));
        }
        let chosen = noted(note::CHOSEN).unwrap_or(0);
        Ok(Summary {
            edges: chosen,
            components: vertices.saturating_sub(chosen),
            report,
        })
    }
}

struct ForestJob<'a> {
    scratch: &'a Scratch,
    starts: &'a DeviceBuffer<u32>,
    targets: &'a DeviceBuffer<u32>,
    weights: Bytes,
    chosen: &'a DeviceBuffer<u32>,
    labels: &'a DeviceBuffer<u32>,
}

impl ForestJob<'_> {
    /// Not generic, so that the kernel is compiled here and not by each caller.
    fn enqueue(&self, runner: &mut Runner) -> Result<(), Error> {
        let plan = self.scratch.plan;
        match plan.layout {
            Layout::EdgeList => check_length("sources", self.starts.len(), plan.edges)?,
            Layout::Csr => check_length("offsets", self.starts.len(), plan.vertices + 1)?,
        }
        check_length("targets", self.targets.len(), plan.edges)?;
        check_length("chosen", self.chosen.len(), plan.vertices.saturating_sub(1))?;
        check_length("labels", self.labels.len(), plan.vertices)?;
        match plan.vertices {
            0 => Ok(()),
            _ => Ok(runner.enqueue(self)?),
        }
    }
}

impl Job for ForestJob<'_> {
    type Program = Boruvka;
    // SAFETY: the lengths are checked, and scratch is sized from the same plan. The kernel checks the
    // ends of an edge as it reads them, and follows only what it has itself written in this run.
    // The runner makes no launch of a run that has failed, nor another's between two of its own.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        self.scratch.plan.shape()
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let (scratch, plan) = (self.scratch, self.scratch.plan);
        let light_samples = (plan.light).map(|share| (share * kernel::SAMPLES as f64).ceil());
        ArgsLaunch::new(
            plan.ranking.digit(),
            EdgesLaunch::new(
                bind.input(self.starts),
                bind.input(self.targets),
                bind.input(&self.weights),
                bind.output(&scratch.marks),
                plan.vertices as u32,
                plan.edges as u32,
                (plan.layout == Layout::Csr).into(),
                plan.ranking.encoding,
            ),
            OffersLaunch::new(bind.output(&scratch.offers), plan.ranking),
            bind.output(&scratch.parents),
            bind.output(&scratch.entries),
            bind.output(&scratch.chosen_bits),
            bind.output(&scratch.notes),
            bind.output(&scratch.saved),
            bind.output(&scratch.tally),
            bind.output(self.chosen),
            bind.output(self.labels),
            light_samples.unwrap_or(0.0) as u32,
        )
    }
}
