//! Forests and shortest paths.

use super::Plan;
use crate::operands::Operands;
use crate::task::{Graph, Search};
use gridstep::graph::{Element, Layout, Weight};
use gridstep::{Backend, Buffer, DeviceBuffer, Queue, Report, Result, apsp, mst, sssp};

pub(super) fn forest<W: Weight>(queue: &Queue, graph: Graph) -> Result<Box<dyn Plan>> {
    let (Graph { vertices, edges }, options) = (graph, &mst::Options::default());
    let solver = mst::Solver::<W>::new(queue, Layout::Csr, vertices, edges, options)?;
    Ok(Box::new(solver))
}

pub(super) fn search<T: Element>(queue: &Queue, work: Search) -> Result<Box<dyn Plan>> {
    let (Graph { vertices, edges }, options) = (work.graph, sssp::Options::default());
    let options = match work.directed {
        true => options,
        false => options.undirected(),
    };
    Ok(Box::new(Searches {
        solver: sssp::Solver::<T>::new(queue, Layout::Csr, vertices, edges, &options)?,
        source: queue.allocate(1)?,
        queue: queue.clone(),
        work,
    }))
}

pub(super) fn distances<T: Element>(queue: &Queue, vertices: usize) -> Result<Box<dyn Plan>> {
    let solver = apsp::Solver::<T>::new(queue, vertices, 1, &apsp::Options::default())?;
    Ok(Box::new(solver))
}

impl<W: Weight> Plan for mst::Solver<W> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let (offsets, targets) = (operands.input(0)?, operands.input(1)?);
        let (chosen, labels) = (operands.output(0)?, operands.output(1)?);
        let weights = operands.input(2)?;
        self.enqueue(&offsets, &targets, &weights, &chosen, &labels)?;
        operands.deliver(&chosen)?;
        operands.deliver(&labels)
    }

    fn finish(&mut self) -> Result<Report> {
        mst::Solver::finish(self)
    }
}

struct Searches<T> {
    solver: sssp::Solver<T>,
    source: DeviceBuffer<u32>,
    queue: Queue,
    work: Search,
}

impl<T: Element> Plan for Searches<T> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let (solver, work) = (&mut self.solver, self.work);
        let (offsets, targets) = (operands.input(0)?, operands.input(1)?);
        match work.unweighted {
            true => solver.load_unweighted(&offsets, &targets),
            false => solver.load(&offsets, &targets, &operands.input(2)?),
        }?;
        let sources = operands.input::<u32>(3)?.download()?;
        let at_once = sources.len().min(operands.most_elements() / work.pitch);
        if !work.routes && solver.suits_each(at_once) {
            for (nth, own) in sources.chunks(at_once).enumerate() {
                let (start, len) = (nth * at_once * work.pitch, own.len() * work.pitch);
                let rows = operands.part_of_output(0, start, len)?;
                solver.enqueue_each(&self.queue.upload(own)?, &rows, work.pitch)?;
                operands.deliver(&rows)?;
            }
            return Ok(());
        }
        for (row, source) in sources.into_iter().enumerate() {
            let (start, len) = (row * work.pitch, work.graph.vertices);
            let distances = operands.part_of_output(0, start, len)?;
            self.source.upload(&[source])?;
            if work.routes {
                let predecessors = operands.part_of_output(1, start, len)?;
                solver.enqueue_with_routes(&self.source, &distances, &predecessors)?;
                operands.deliver(&predecessors)?;
            } else {
                solver.enqueue(&self.source, &distances)?;
            }
            operands.deliver(&distances)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<Report> {
        self.solver.finish()
    }
}

impl<T: Element> Plan for apsp::Solver<T> {
    fn run(&mut self, operands: &mut Operands) -> Result<()> {
        let matrix = operands.in_place()?;
        self.enqueue(&matrix)?;
        operands.deliver(&matrix)
    }

    fn finish(&mut self) -> Result<Report> {
        apsp::Solver::finish(self)
    }
}
