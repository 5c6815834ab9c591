//! A solver's own copy of its graph, in compressed rows.

use super::kernel::{Count, Encoded, HostArcs, HostEdges, Scatter, constants, status};
use super::plan::{Method, Plan, Size};
use super::{Options, Reason};
use crate::graph::Layout;
use crate::scan::Scanner;
use gridstep_blocks::{Bytes, Scratch};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Result, Runner, check_length};

/// The weights from which the width of a bucket is chosen.
const SAMPLES: usize = 1024;

#[derive(Debug)]
pub(super) struct Rows {
    pub(super) size: Size,
    /// `MOST` and `UNREACHABLE`.
    limits: [f64; 2],
    offsets: DeviceBuffer<u32>,
    targets: DeviceBuffer<u32>,
    weights: Bytes,
    constants: Bytes,
}

impl Rows {
    pub(super) fn new(scratch: &mut Scratch<'_>, size: Size, limits: [f64; 2]) -> Result<Self> {
        Ok(Self {
            size,
            limits,
            offsets: scratch.allocate(size.vertices + 1)?,
            targets: scratch.allocate(size.arcs)?,
            weights: scratch.allocate_kind(size.length, size.arcs)?,
            constants: scratch.allocate_kind(size.length, 1)?,
        })
    }

    pub(super) fn arcs(&self, encoded: Encoded) -> HostArcs<'_> {
        HostArcs {
            length: self.size.length.device_type(),
            key: self.size.key().device_type(),
            offsets: &self.offsets,
            targets: &self.targets,
            weights: &self.weights,
            constants: &self.constants,
            encoded,
        }
    }

    /// Checks and copies the edges, waits for that, and returns the plan for them.
    pub(super) fn load(
        &mut self,
        queue: &Queue,
        [starts, targets]: [&DeviceBuffer<u32>; 2],
        weights: Option<&Bytes>,
        options: &Options,
    ) -> Result<Plan> {
        let size = self.size;
        match size.layout {
            Layout::EdgeList => check_length("sources", starts.len(), size.edges)?,
            Layout::Csr => check_length("offsets", starts.len(), size.vertices + 1)?,
        }
        check_length("targets", targets.len(), size.edges)?;
        let constants = self.constants(queue, 1.0)?;
        let edges = Given {
            size,
            ends: [starts, targets],
            weights,
            constants: &constants,
            is_undirected: options.undirected,
        };
        let mut runner = Runner::new(queue, &options.run)?;
        let (mut degrees, mut status) = (
            queue.allocate(size.vertices + 1)?,
            queue.upload(&status::BLANK)?,
        );
        let mut sample = size.length.upload(queue, &[0.0; SAMPLES])?;
        runner.enqueue(&Count {
            edges: edges.bound(),
            degrees: &mut degrees,
            sample: &mut sample,
            status: &mut status,
            shape: size.pass(queue, 2),
        })?;
        let words = status.download()?;
        check_edges(&words, size)?;

        Scanner::new(queue, size.vertices + 1, &options.run)?
            .enqueue_exclusive(&degrees, &self.offsets)?;
        runner.enqueue(&Scatter {
            edges: edges.bound(),
            offsets: &self.offsets,
            degrees: &mut degrees,
            targets: &mut self.targets,
            weights: &mut self.weights,
            shape: size.pass(queue, 1),
        })?;
        let sample = weights.map(|_| size.length.download(&sample)).transpose()?;
        runner.finish()?;
        let is_negative = words[status::NEGATIVE] != status::NONE;
        let plan = Plan::new(&queue.info().limits, size, sample, is_negative, options);
        self.constants = match plan.method {
            Method::NearFar { unit, .. } => self.constants(queue, unit)?,
            _ => constants,
        };
        Ok(plan)
    }

    fn constants(&self, queue: &Queue, unit: f64) -> Result<Bytes> {
        let ([most, unreachable], mut values) = (self.limits, [0.0; 4]);
        (values[constants::MOST], values[constants::UNREACHABLE]) = (most, unreachable);
        values[constants::LOWEST_WEIGHT] = -most / self.size.vertices.max(1) as f64;
        values[constants::UNIT] = unit;
        self.size.length.upload(queue, &values)
    }
}

/// A caller's edges.
struct Given<'a> {
    size: Size,
    ends: [&'a DeviceBuffer<u32>; 2],
    weights: Option<&'a Bytes>,
    constants: &'a Bytes,
    is_undirected: bool,
}

impl Given<'_> {
    fn bound(&self) -> HostEdges<'_> {
        let size = self.size;
        HostEdges {
            length: size.length.device_type(),
            key: size.key().device_type(),
            starts: self.ends[0],
            targets: self.ends[1],
            weights: self.weights.unwrap_or(self.constants),
            constants: self.constants,
            vertices: size.vertices as u32,
            is_csr: size.layout == Layout::Csr,
            is_undirected: self.is_undirected,
            is_weighted: self.weights.is_some(),
            encoding: size.length.encoding(),
        }
    }
}

fn check_edges(words: &[u32], size: Size) -> Result<()> {
    let read = |word: usize| (words[word] != status::NONE).then_some(words[word] as usize);
    let Size {
        vertices, edges, ..
    } = size;
    let number = size.length.name();
    let reasons = [
        read(status::BAD_OFFSET).map(|at| Reason::BadOffset { at, edges }),
        read(status::BAD_VERTEX).map(|edge| Reason::VertexOutOfRange { edge, vertices }),
        read(status::NAN).map(|edge| Reason::NanWeight { edge }),
        read(status::TOO_LARGE).map(|edge| Reason::WeightTooLarge { edge, number }),
    ];
    (reasons.into_iter().flatten().next()).map_or(Ok(()), |reason| Err(reason.into()))
}
