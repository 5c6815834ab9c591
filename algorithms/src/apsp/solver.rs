//! Distances of matrices that are on the device.

use super::element::{Element, check_support};
use super::kernel::{ArgsLaunch, FAULT_WORDS, FloydWarshall, MatricesLaunch, NO_FAULT};
use super::plan::Plan;
use super::{Error, Options};
use crate::graph::Reason;
use crate::scratch::Bytes;
use gridstep_core::check_length;
use gridstep_core::{Backend, Binder, Bounds, Buffer, DeviceBuffer, Job, Limits};
use gridstep_core::{Report, Runner, Shape, Watch};
use std::marker::PhantomData;

/// Turns matrices of weights of one size into matrices of distances, in place on the device.
///
/// The matrices follow each other, row by row. The cell in row `from` and column `to` has the weight
/// of that edge, or [`Element::UNREACHABLE`]. Its magnitude may be up to [`Element::MAX_LENGTH`]
/// divided by the number of vertices. A multiple of 8 vertices is fastest.
#[derive(Debug)]
pub struct Solver<T> {
    engine: Engine,
    failures: Vec<(usize, Error)>,
    element: PhantomData<T>,
}

impl<T: Element> Solver<T> {
    /// Plans for so many graphs of so many vertices each.
    pub fn new(
        backend: &impl Backend,
        vertices: usize,
        graphs: usize,
        options: &Options,
    ) -> Result<Self, Error> {
        let heaviest = T::from_f64(T::MAX_LENGTH.to_f64() / vertices.max(1) as f64);
        Self::with_heaviest(backend, [vertices, graphs], heaviest, options)
    }

    /// For a caller who knows that no path is too long.
    pub(super) fn with_heaviest(
        backend: &impl Backend,
        [vertices, graphs]: [usize; 2],
        heaviest: T,
        options: &Options,
    ) -> Result<Self, Error> {
        let backend = backend.queue();
        check_support::<T>(backend.info())?;
        let limits = &backend.info().limits;
        let cells = (vertices as u128).pow(2).saturating_mul(graphs as u128);
        let bytes = cells.saturating_mul(size_of::<T>() as u128);
        check_memory(bytes, largest_matrix::<T>(limits, options))?;

        let graphs = if vertices == 0 { 0 } else { graphs };
        let beyond = T::from_f64(T::FAR.to_f64() / 2.0);
        Ok(Self {
            engine: Engine {
                plan: Plan::new(
                    limits,
                    &options.run,
                    T::TYPE,
                    vertices.min(cells as usize),
                    graphs,
                ),
                runner: Runner::new(backend, &options.run)?,
                constants: (backend.upload(&[T::UNREACHABLE, heaviest, T::FAR, beyond])?)
                    .as_bytes(),
                faults: backend.upload(&vec![NO_FAULT; graphs * FAULT_WORDS])?,
            },
            failures: Vec::new(),
            element: PhantomData,
        })
    }

    /// Enqueues the work, and returns. Only [`finish`](Self::finish) tells whether a graph had a bad
    /// cell or a negative cycle, which leaves its matrix unspecified.
    pub fn enqueue(&mut self, matrices: &impl Buffer<T>) -> Result<(), Error> {
        (self.engine).enqueue(matrices.device_buffer().as_bytes(), None)
    }

    /// Waits for all that was enqueued. Fails with the error of the first graph that has one.
    pub fn finish(&mut self) -> Result<Report, Error> {
        let report = self.settle()?;
        (self.failures.first()).map_or(Ok(report), |(_, error)| Err(error.clone()))
    }

    /// Each graph that the last [`finish`](Self::finish) found at fault, and why. The other matrices
    /// are right.
    pub fn failures(&self) -> &[(usize, Error)] {
        &self.failures
    }

    /// As [`finish`](Self::finish), but fails only if the device does.
    pub(super) fn settle(&mut self) -> Result<Report, Error> {
        self.failures.clear();
        let Engine {
            runner,
            faults,
            plan,
            ..
        } = &mut self.engine;
        let outcome = (runner.finish()).and_then(|report| Ok((report, faults.download()?)));
        if let Ok((_, words)) = &outcome {
            let each = words.as_chunks().0.iter().enumerate();
            (self.failures)
                .extend(each.filter_map(|(graph, &words)| Some((graph, fault(words, plan)?))));
        }
        if outcome.is_err() || !self.failures.is_empty() {
            faults.upload(&vec![NO_FAULT; faults.len()])?;
        }
        Ok(outcome?.0)
    }
}

fn fault([cell, vertex]: [u32; FAULT_WORDS], plan: &Plan) -> Option<Error> {
    let (from, to) = (cell / plan.vertices as u32, cell % plan.vertices as u32);
    let bad_cell = (cell != NO_FAULT).then_some(Reason::BadCell { from, to });
    bad_cell
        .or((vertex != NO_FAULT).then_some(Reason::NegativeCycle { vertex }))
        .map(Error::from)
}

/// In bytes. A buffer has fewer than 2^32 elements.
pub(super) fn largest_matrix<T>(limits: &Limits, options: &Options) -> u64 {
    let indexed = u64::from(u32::MAX) * size_of::<T>() as u64;
    (limits.buffer_bytes.min(indexed)).min(options.memory.unwrap_or(u64::MAX))
}

pub(super) fn check_memory(needed: u128, available: u64) -> gridstep_core::Result<()> {
    match needed > available.into() {
        true => Err(gridstep_core::Error::OutOfMemory {
            what: "the matrix of distances",
            needed,
            available,
        }),
        false => Ok(()),
    }
}

/// A solver without its type, so that the kernel is compiled here and not by each caller.
#[derive(Debug)]
struct Engine {
    plan: Plan,
    runner: Runner,
    constants: Bytes,
    faults: DeviceBuffer<u32>,
}

impl Engine {
    fn enqueue(&mut self, matrices: Bytes, watch: Option<Watch<'_>>) -> Result<(), Error> {
        let plan = self.plan;
        let cells = plan.vertices.pow(2) * plan.graphs;
        check_length("matrices", matrices.len() / plan.element.size(), cells)?;
        let job = MatrixJob {
            plan,
            matrices,
            constants: &self.constants,
            faults: &self.faults,
        };
        match watch {
            _ if cells == 0 => Ok(()),
            Some(watch) => self.runner.enqueue_watched(&job, watch),
            None => self.runner.enqueue(&job),
        }
    }
}

struct MatrixJob<'a> {
    plan: Plan,
    matrices: Bytes,
    constants: &'a Bytes,
    faults: &'a DeviceBuffer<u32>,
}

impl Job for MatrixJob<'_> {
    type Program = FloydWarshall;
    // SAFETY: the length is checked, each access is guarded by its row and column, and no index
    // depends on the data.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        self.plan.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let Plan { tile, .. } = self.plan;
        ArgsLaunch::new(
            self.plan.element,
            tile.width,
            tile.stored_width,
            MatricesLaunch::new(
                bind.output(&self.matrices),
                bind.input(self.constants),
                self.plan.vertices as u32,
                tile,
            ),
            bind.output(self.faults),
            self.plan.graphs as u32,
        )
    }
}
