//! Forests of graphs that are on the device.

use super::Options;
use super::kernel::{Boruvka, HostEdges, HostOffers, SAMPLES, SAVED_WORDS, status};
use super::plan::Plan;
use crate::graph::{Layout, Reason, Weight, check_size};
use gridstep_blocks::{Bytes, Scratch, usable_memory};
use gridstep_core::collective::tally;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Error, Queue};
use gridstep_core::{Report, Result, Runner, check_length};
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
    untyped: Untyped,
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
    ) -> Result<Self> {
        check_size(vertices, edges)?;
        if vertices == 0 && edges > 0 {
            return Err(Reason::VertexOutOfRange { edge: 0, vertices }.into());
        }
        let (limits, encoding) = (&backend.queue().info().limits, W::KIND.encoding());
        let plan = Plan::new(limits, layout, [vertices, edges], encoding, options);
        Ok(Self {
            untyped: Untyped::new(backend.queue(), plan, options)?,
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
    ) -> Result<()> {
        let weights = weights.device_buffer();
        check_length("weights", weights.len(), self.untyped.plan.edges)?;
        let ends = [starts.device_buffer(), targets.device_buffer()];
        let results = [chosen.device_buffer(), labels.device_buffer()].map(Clone::clone);
        self.untyped.enqueue(ends, &weights.as_bytes(), results)
    }

    /// Waits for all that was enqueued. Fails if any of those graphs had a bad offset, a vertex out of
    /// range or a NaN, and names the first.
    pub fn finish(&mut self) -> Result<Report> {
        Ok(self.summary()?.report)
    }

    /// As [`finish`](Self::finish), and reads the size of the last forest.
    pub fn summary(&mut self) -> Result<Summary> {
        let outcome = self.untyped.summary();
        if outcome.is_err() {
            self.untyped.status.upload(&status::BLANK)?;
        }
        outcome
    }
}

/// The solver without its type of weight, so that rustc compiles the kernel here and not in each caller.
#[derive(Debug)]
struct Untyped {
    plan: Plan,
    runner: Runner,
    status: DeviceBuffer<u32>,
    entries: DeviceBuffer<[u32; 4]>,
    marks: DeviceBuffer<u32>,
    offers: Bytes,
    parents: DeviceBuffer<u32>,
    chosen_bits: DeviceBuffer<u32>,
    saved: DeviceBuffer<u32>,
    tally: DeviceBuffer<u32>,
}

impl Untyped {
    fn new(queue: &Queue, plan: Plan, options: &Options) -> Result<Self> {
        let runner = Runner::new(queue, &options.run)?;
        let (needed, available) = (plan.bytes(), usable_memory(&queue.info().limits));
        if needed > available.into() {
            return Err(Error::OutOfMemory {
                what: "the forest",
                needed,
                available,
            });
        }
        let (mut scratch, ranking) = (Scratch::new(queue), plan.ranking);
        Ok(Self {
            plan,
            runner,
            status: scratch.upload(&status::BLANK)?,
            entries: scratch.allocate(plan.edges)?,
            marks: scratch.allocate(plan.marks())?,
            offers: scratch.allocate_kind(ranking.digit(), plan.vertices * ranking.digits())?,
            parents: scratch.allocate(plan.vertices)?,
            chosen_bits: scratch.allocate(plan.edges.div_ceil(32))?,
            saved: scratch.allocate(plan.blocks * plan.lanes * SAVED_WORDS)?,
            tally: scratch.allocate(tally::words(plan.blocks as u32))?,
        })
    }

    fn enqueue(
        &mut self,
        [starts, targets]: [&DeviceBuffer<u32>; 2],
        weights: &Bytes,
        [mut chosen, mut labels]: [DeviceBuffer<u32>; 2],
    ) -> Result<()> {
        let plan = self.plan;
        match plan.layout {
            Layout::EdgeList => check_length("sources", starts.len(), plan.edges)?,
            Layout::Csr => check_length("offsets", starts.len(), plan.vertices + 1)?,
        }
        check_length("targets", targets.len(), plan.edges)?;
        check_length("chosen", chosen.len(), plan.vertices.saturating_sub(1))?;
        check_length("labels", labels.len(), plan.vertices)?;
        if plan.vertices == 0 {
            return Ok(());
        }
        self.runner.enqueue(&Boruvka {
            digit: plan.ranking.digit().device_type(),
            edges: HostEdges {
                starts,
                targets,
                weights,
                marks: &mut self.marks,
                vertices: plan.vertices as u32,
                count: plan.edges as u32,
                is_csr: plan.layout == Layout::Csr,
                encoding: plan.ranking.encoding,
            },
            offers: HostOffers {
                least: &mut self.offers,
                ranking: plan.ranking,
            },
            parents: &mut self.parents,
            entries: &mut self.entries,
            chosen_bits: &mut self.chosen_bits,
            status: &mut self.status,
            saved: &mut self.saved,
            tally: &mut self.tally,
            chosen: &mut chosen,
            labels: &mut labels,
            light_samples: (plan.light.unwrap_or(0.0) * SAMPLES as f64).ceil() as u32,
            least_run: plan.least_run,
            shape: plan.shape(),
        })
    }

    fn summary(&mut self) -> Result<Summary> {
        // In this order, the two wait only once.
        let words = self.status.download();
        let (report, words) = (self.runner.finish()?, words?);
        let read = |word: usize| (words[word] != u32::MAX).then_some(words[word] as usize);
        let (vertices, edges) = (self.plan.vertices, self.plan.edges);
        if let Some(at) = read(status::BAD_OFFSET) {
            return Err(Reason::BadOffset { at, edges }.into());
        }
        let first_nan = words[status::NAN] as usize;
        if let Some(edge) = read(status::BAD_VERTEX).filter(|&edge| edge <= first_nan) {
            return Err(Reason::VertexOutOfRange { edge, vertices }.into());
        }
        if let Some(edge) = read(status::NAN) {
            return Err(Reason::NanWeight { edge }.into());
        }
        if report.launches > 0 && !report.ended_by_vote {
            let cause = format!("a forest was not finished in {} phases", report.phases);
            return Err(Error::Device(cause));
        }
        let chosen = read(status::CHOSEN).unwrap_or(0);
        Ok(Summary {
            edges: chosen,
            components: vertices.saturating_sub(chosen),
            report,
        })
    }
}
