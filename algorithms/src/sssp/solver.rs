//! Searches through a graph that is on the device.

use super::each::{self, Searches};
use super::kernel::{BellmanFord, Conclude, NearFar, Recall, Reset, Routes, status};
use super::load::Rows;
use super::plan::{Method, Plan, Size};
use super::{Element, Options, Reason};
use crate::graph::{Layout, check_size};
use gridstep_blocks::frontier::FrontierBuffer;
use gridstep_blocks::{Bytes, Scratch, usable_memory};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Error, Meter, Queue};
use gridstep_core::{Report, Result, Runner, check_length, check_range};
use std::marker::PhantomData;

/// Keeps a graph on the device, and finds shortest paths in it without allocating.
#[derive(Debug)]
pub struct Solver<T> {
    untyped: Untyped,
    length: PhantomData<T>,
}

impl<T: Element> Solver<T> {
    /// Allocates what graphs of this layout and size need.
    pub fn new(
        backend: &impl Backend,
        layout: Layout,
        vertices: usize,
        edges: usize,
        options: &Options,
    ) -> Result<Self> {
        check_size(vertices, edges)?;
        let size = Size {
            layout,
            vertices,
            edges,
            arcs: edges << u32::from(options.undirected),
            length: T::KIND,
        };
        let limits = [T::MAX_LENGTH, T::UNREACHABLE].map(T::widened);
        Ok(Self {
            untyped: Untyped::new(backend.queue(), size, limits, options)?,
            length: PhantomData,
        })
    }

    /// Checks a graph and copies it, in place of any earlier one. This waits for the device.
    ///
    /// `starts` holds the sources of an edge list, or the offsets of rows. A weight of [`Element::UNREACHABLE`] is no edge.
    pub fn load(
        &mut self,
        starts: &impl Buffer<u32>,
        targets: &impl Buffer<u32>,
        weights: &impl Buffer<T>,
    ) -> Result<()> {
        let weights = weights.device_buffer();
        check_length("weights", weights.len(), self.untyped.rows.size.edges)?;
        let ends = [starts.device_buffer(), targets.device_buffer()];
        self.untyped.load(ends, Some(&weights.as_bytes()))
    }

    /// The same for a graph whose edges all weigh one, which is searched breadth first.
    pub fn load_unweighted(
        &mut self,
        starts: &impl Buffer<u32>,
        targets: &impl Buffer<u32>,
    ) -> Result<()> {
        (self.untyped).load([starts.device_buffer(), targets.device_buffer()], None)
    }

    /// Enqueues a search from the nearest of the `sources`. `distances` gets [`Element::UNREACHABLE`] where there is
    /// no path. Only [`finish`](Self::finish) tells of a negative cycle.
    pub fn enqueue(
        &mut self,
        sources: &impl Buffer<u32>,
        distances: &impl Buffer<T>,
    ) -> Result<()> {
        let distances = self.checked(distances)?;
        self.untyped
            .enqueue(sources.device_buffer(), distances, None)
    }

    /// The same, and `predecessors` gets the vertex before each on its route, or [`NO_VERTEX`](super::NO_VERTEX).
    pub fn enqueue_with_routes(
        &mut self,
        sources: &impl Buffer<u32>,
        distances: &impl Buffer<T>,
        predecessors: &impl Buffer<u32>,
    ) -> Result<()> {
        let (distances, predecessors) = (
            self.checked(distances)?,
            predecessors.device_buffer().clone(),
        );
        check_length(
            "predecessors",
            predecessors.len(),
            self.untyped.rows.size.vertices,
        )?;
        self.untyped
            .enqueue(sources.device_buffer(), distances, Some(predecessors))
    }

    /// Enqueues a search from each of the `sources` by itself, with a lane for each. No weight may be negative.
    ///
    /// The distances from source `nth` start at `nth * pitch`. A call with another number of sources may allocate.
    pub fn enqueue_each(
        &mut self,
        sources: &impl Buffer<u32>,
        distances: &impl Buffer<T>,
        pitch: usize,
    ) -> Result<()> {
        let (own, sources, distances) = (
            &mut self.untyped,
            sources.device_buffer(),
            distances.device_buffer(),
        );
        let (size, plan) = (own.rows.size, own.plan.ok_or(Reason::NoGraph)?);
        check_range(
            "the pitch of distances",
            pitch as u64,
            size.vertices as u64..=u32::MAX.into(),
        )?;
        check_length("distances", distances.len(), sources.len() * pitch)?;
        if plan.method == Method::BellmanFord {
            return Err(Reason::NegativeWeights.into());
        }
        let searches = Searches::new(&own.queue, size, sources.len(), own.searches.take())?;
        let (graph, rows) = ((&own.rows, plan), (&mut distances.as_bytes(), pitch));
        (own.searches.insert(searches)).enqueue(
            &mut own.runner,
            graph,
            sources,
            rows,
            &mut own.status,
        )
    }

    /// Whether [`enqueue_each`](Self::enqueue_each) takes the graph that has been loaded, and is faster for so
    /// many sources than a search after another.
    pub fn suits_each(&self, sources: usize) -> bool {
        let own = &self.untyped;
        own.plan
            .is_some_and(|plan| plan.method != Method::BellmanFord)
            && each::are_faster(&own.queue.info().limits, own.rows.size, sources)
    }

    /// Waits for all that was enqueued, and fails if any of those searches had no result.
    pub fn finish(&mut self) -> Result<Report> {
        let outcome = self.untyped.finish();
        if outcome.is_err() {
            self.untyped.status.upload(&status::BLANK)?;
        }
        outcome
    }

    fn checked(&self, distances: &impl Buffer<T>) -> Result<Bytes> {
        let distances = distances.device_buffer();
        check_length(
            "distances",
            distances.len(),
            self.untyped.rows.size.vertices,
        )?;
        Ok(distances.as_bytes())
    }
}

/// The solver without its type of length, so that rustc compiles the kernels here and not in each caller.
#[derive(Debug)]
struct Untyped {
    queue: Queue,
    runner: Runner,
    options: Options,
    rows: Rows,
    /// For the graph that has been loaded.
    plan: Option<Plan>,
    status: DeviceBuffer<u32>,
    keys: Bytes,
    stamps: DeviceBuffer<u32>,
    near: FrontierBuffer,
    far: FrontierBuffer,
    /// For negative weights, a copy of the keys and the links.
    negative: Option<(Bytes, DeviceBuffer<u32>)>,
    searches: Option<Searches>,
    /// For a single source, where one lane is faster.
    single: Option<Searches>,
}

impl Untyped {
    fn new(queue: &Queue, size: Size, limits: [f64; 2], options: &Options) -> Result<Self> {
        let (info, runner) = (queue.info(), Runner::new(queue, &options.run)?);
        size.length.check_support(info, "shortest paths")?;
        if size.length.bytes() == 8 && !info.limits.atomic64 {
            return Err(Error::Unsupported {
                what: format!(
                    "shortest paths of {}, which need atomics of 64 bits",
                    size.length.name()
                ),
                device: info.name.clone(),
            });
        }
        if let Some(delta) = options
            .delta
            .filter(|&delta| delta.is_nan() || delta <= 0.0)
        {
            return Err(Reason::BadDelta(delta.to_string()).into());
        }
        check_range(
            "the most phases",
            options.most_phases.into(),
            1..=u32::MAX.into(),
        )?;
        let (needed, available) = (size.bytes(), usable_memory(&info.limits));
        if needed > available.into() {
            return Err(Error::OutOfMemory {
                what: "the search",
                needed,
                available,
            });
        }
        let mut scratch = Scratch::new(queue);
        Ok(Self {
            queue: queue.clone(),
            runner,
            options: options.clone(),
            rows: Rows::new(&mut scratch, size, limits)?,
            plan: None,
            status: scratch.upload(&status::BLANK)?,
            keys: scratch.allocate_kind(size.key(), size.vertices)?,
            stamps: scratch.allocate(size.vertices)?,
            near: FrontierBuffer::new(queue, size.vertices, size.arcs)?,
            far: FrontierBuffer::new(queue, size.vertices, 0)?,
            negative: None,
            searches: None,
            single: None,
        })
    }

    fn load(&mut self, ends: [&DeviceBuffer<u32>; 2], weights: Option<&Bytes>) -> Result<()> {
        self.plan = None;
        let (plan, size) = (
            self.rows.load(&self.queue, ends, weights, &self.options)?,
            self.rows.size,
        );
        if plan.method == Method::BellmanFord && self.negative.is_none() {
            let mut scratch = Scratch::new(&self.queue);
            self.negative = Some((
                scratch.allocate_kind(size.key(), size.vertices)?,
                scratch.allocate(2 * size.vertices)?,
            ));
        }
        let is_single = plan.method != Method::BellmanFord
            && self.options.leaves_method()
            && each::is_faster_alone(&self.queue.info().limits, size);
        self.single = (is_single.then(|| Searches::new(&self.queue, size, 1, self.single.take())))
            .transpose()?;
        self.plan = Some(plan);
        Ok(())
    }

    fn enqueue(
        &mut self,
        sources: &DeviceBuffer<u32>,
        mut distances: Bytes,
        predecessors: Option<DeviceBuffer<u32>>,
    ) -> Result<()> {
        let plan = self.plan.ok_or(Reason::NoGraph)?;
        let mut meter = Meter::new(1 + u64::from(predecessors.is_some()));
        match self.single.as_mut().filter(|_| sources.len() == 1) {
            Some(single) => {
                let (rows, runner) = (&self.rows, &mut self.runner);
                let row = (&mut distances, rows.size.vertices);
                meter.part(1, || {
                    single.enqueue(runner, (rows, plan), sources, row, &mut self.status)
                })?;
                if predecessors.is_some() {
                    let job = Recall {
                        arcs: rows.arcs(plan.encoded),
                        distances: &distances,
                        keys: &mut self.keys,
                        shape: rows.size.pass(&self.queue, 1),
                    };
                    meter.part(0, || runner.enqueue(&job))?;
                }
            }
            None => self.search(plan, sources, &mut distances, &mut meter)?,
        }
        let Some(mut predecessors) = predecessors else {
            return Ok(());
        };
        let shape = plan.shape(&self.queue);
        let routes = Routes {
            arcs: self.rows.arcs(plan.encoded),
            sources,
            keys: &self.keys,
            levels: &mut self.stamps,
            predecessors: &mut predecessors,
            status: &mut self.status,
            phases: shape.phases,
            frontier: &mut self.near,
            shape,
        };
        meter.part(1, || self.runner.enqueue(&routes))
    }

    /// By all lanes of the device. It leaves the distances' keys too.
    fn search(
        &mut self,
        plan: Plan,
        sources: &DeviceBuffer<u32>,
        distances: &mut Bytes,
        meter: &mut Meter,
    ) -> Result<()> {
        let (size, shape, runner) = (self.rows.size, plan.shape(&self.queue), &mut self.runner);
        let (rows, pass) = (&self.rows, size.pass(&self.queue, 1));
        let (keys, stamps, status) = (&mut self.keys, &mut self.stamps, &mut self.status);
        meter.part(0, || {
            runner.enqueue(&Reset {
                arcs: rows.arcs(plan.encoded),
                keys,
                stamps,
                status,
                shape: pass,
            })
        })?;
        meter.part(1, || match (plan.method, &mut self.negative) {
            (Method::BellmanFord, Some((copies, links))) => runner.enqueue(&BellmanFord {
                arcs: rows.arcs(plan.encoded),
                sources,
                keys,
                copies,
                stamps,
                links,
                status,
                jumps: size.vertices.max(1).ilog2() + 1,
                phases: shape.phases,
                changed: &mut self.near,
                shape,
            }),
            (method, _) => runner.enqueue(&NearFar {
                arcs: rows.arcs(plan.encoded),
                sources,
                keys,
                stamps,
                status,
                scale: if let Method::NearFar { scale, .. } = method {
                    scale
                } else {
                    0.0
                },
                phases: shape.phases,
                near: &mut self.near,
                far: &mut self.far,
                shape,
            }),
        })?;
        meter.part(0, || {
            runner.enqueue(&Conclude {
                arcs: rows.arcs(plan.encoded),
                keys,
                distances,
                status,
                shape: pass,
            })
        })
    }

    fn finish(&mut self) -> Result<Report> {
        // In this order, the two wait only once.
        let words = self.status.download();
        let (report, words) = (self.runner.finish()?, words?);
        let read = |word: usize| (words[word] != status::NONE).then_some(words[word]);
        let (size, phases) = (self.rows.size, self.options.most_phases);
        let (vertices, number) = (size.vertices, size.length.name());
        let reasons = [
            read(status::BAD_SOURCE).map(|vertex| Reason::NoSuchSource { vertex, vertices }),
            read(status::CYCLE).map(|vertex| Reason::NegativeCycle { vertex }),
            read(status::UNFINISHED).map(|_| Reason::Unfinished { phases }),
            read(status::TOO_FAR).map(|vertex| Reason::PathTooLong { vertex, number }),
            read(status::ROUTELESS).map(|vertex| Reason::NegativeCycle { vertex }),
        ];
        (reasons.into_iter().flatten().next()).map_or(Ok(report), |reason| Err(reason.into()))
    }
}
