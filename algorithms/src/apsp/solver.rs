//! Distances of matrices that are on the device.

use super::kernel::{FAULT_WORDS, FloydWarshall, HostMatrices, NO_FAULT};
use super::{Element, Options, Reason, plan::Plan};
use gridstep_blocks::Bytes;
use gridstep_core::{
    Backend, Buffer, DeviceBuffer, Error, Limits, Queue, Report, Result, Runner, check_length,
};
use std::marker::PhantomData;

/// Turns matrices of weights of one size into matrices of distances, in place on the device.
///
/// The matrices follow each other, row by row. The cell in row `from` and column `to` has the weight
/// of that edge, or [`Element::UNREACHABLE`]. Its magnitude may be up to [`Element::MAX_LENGTH`]
/// divided by the number of vertices. A multiple of 8 vertices is fastest.
#[derive(Debug)]
pub struct Solver<T> {
    untyped: Untyped,
    element: PhantomData<T>,
}

impl<T: Element> Solver<T> {
    /// Plans for so many graphs of so many vertices each.
    pub fn new(
        backend: &impl Backend,
        vertices: usize,
        graphs: usize,
        options: &Options,
    ) -> Result<Self> {
        let heaviest = T::nearest(T::MAX_LENGTH.widened() / vertices.max(1) as f64);
        Self::with_heaviest(backend.queue(), [vertices, graphs], heaviest, options)
    }

    /// For a caller who knows that no path is too long.
    pub(super) fn with_heaviest(
        queue: &Queue,
        [vertices, graphs]: [usize; 2],
        heaviest: T,
        options: &Options,
    ) -> Result<Self> {
        T::KIND.check_support(queue.info(), "distances")?;
        let limits = &queue.info().limits;
        let cells = (vertices as u128).pow(2).saturating_mul(graphs as u128);
        let bytes = cells.saturating_mul(size_of::<T>() as u128);
        check_memory(bytes, largest_matrix::<T>(limits, options))?;

        let (vertices, graphs) = if cells == 0 {
            (0, 0)
        } else {
            (vertices, graphs)
        };
        let beyond = T::nearest(T::FAR.widened() / 2.0);
        let constants = [T::UNREACHABLE, heaviest, T::FAR, beyond];
        Ok(Self {
            untyped: Untyped {
                plan: Plan::new(limits, &options.run, T::KIND, vertices, graphs),
                runner: Runner::new(queue, &options.run)?,
                constants: queue.upload(&constants)?.as_bytes(),
                faults: queue.upload(&vec![NO_FAULT; graphs * FAULT_WORDS])?,
                failures: Vec::new(),
            },
            element: PhantomData,
        })
    }

    /// Enqueues the work, and returns. Only [`finish`](Self::finish) tells whether a graph had a bad
    /// cell or a negative cycle, which leaves its matrix unspecified.
    pub fn enqueue(&mut self, matrices: &impl Buffer<T>) -> Result<()> {
        (self.untyped).enqueue(&mut matrices.device_buffer().as_bytes())
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it. Fails with the error of
    /// the first graph that has one.
    pub fn finish(&mut self) -> Result<Report> {
        let report = self.collect_failures()?;
        (self.failures().first()).map_or(Ok(report), |(_, error)| Err(error.clone()))
    }

    /// Each graph that the last [`finish`](Self::finish) found at fault, and why. The other matrices
    /// are right.
    pub fn failures(&self) -> &[(usize, Error)] {
        &self.untyped.failures
    }

    /// As [`finish`](Self::finish), but fails only if the device does.
    pub(super) fn collect_failures(&mut self) -> Result<Report> {
        self.untyped.collect_failures()
    }
}

/// In bytes. A buffer has fewer than 2^32 elements.
pub(super) fn largest_matrix<T>(limits: &Limits, options: &Options) -> u64 {
    let indexed = u64::from(u32::MAX) * size_of::<T>() as u64;
    (limits.buffer_bytes.min(indexed)).min(options.memory.unwrap_or(u64::MAX))
}

pub(super) fn check_memory(needed: u128, available: u64) -> Result<()> {
    match needed > available.into() {
        true => Err(Error::OutOfMemory {
            what: "the matrix of distances",
            needed,
            available,
        }),
        false => Ok(()),
    }
}

/// The solver without its element type, so that rustc compiles the kernel here and not in each caller.
#[derive(Debug)]
struct Untyped {
    plan: Plan,
    runner: Runner,
    constants: Bytes,
    faults: DeviceBuffer<u32>,
    failures: Vec<(usize, Error)>,
}

impl Untyped {
    fn enqueue(&mut self, matrices: &mut Bytes) -> Result<()> {
        let plan = self.plan;
        let cells = plan.vertices.pow(2) * plan.graphs;
        check_length("matrices", matrices.len() / plan.element.bytes(), cells)?;
        if cells == 0 {
            return Ok(());
        }
        self.runner.enqueue(&FloydWarshall {
            number: plan.element.device_type(),
            width: plan.tile.width,
            stored_width: plan.tile.stored_width,
            matrices: HostMatrices {
                cells: matrices,
                constants: &self.constants,
                vertices: plan.vertices as u32,
                tile: plan.tile,
            },
            faults: &mut self.faults,
            graphs: plan.graphs as u32,

            shape: plan.shape,
        })
    }

    fn collect_failures(&mut self) -> Result<Report> {
        self.failures.clear();
        let outcome = self.runner.finish().and_then(|report| {
            for (graph, &words) in self.faults.download()?.as_chunks().0.iter().enumerate() {
                let reason = fault(words, self.plan.vertices as u32);
                self.failures.extend(reason.map(|own| (graph, own.into())));
            }
            Ok(report)
        });
        if outcome.is_err() || !self.failures.is_empty() {
            self.faults.upload(&vec![NO_FAULT; self.faults.len()])?;
        }
        outcome
    }
}

fn fault([cell, vertex]: [u32; FAULT_WORDS], vertices: u32) -> Option<Reason> {
    let (from, to) = (cell / vertices, cell % vertices);
    let bad_cell = (cell != NO_FAULT).then_some(Reason::BadCell { from, to });
    bad_cell.or((vertex != NO_FAULT).then_some(Reason::NegativeCycle { vertex }))
}
