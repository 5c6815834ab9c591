//! From graphs on the host to groups of matrices on the device, and back.

use super::distances::{Arcs, Distances, usable};
use super::solver::{Solver, check_memory, largest_matrix};
use super::{Options, Reason, plan::MAX_WIDTH, policy::POLICY};
use crate::graph::{Element, Sealed};
use crate::graph::{Graph, Weight};
use gridstep_blocks::usable_memory;
use gridstep_core::element::Element as _;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Meter, Queue, Result};
use std::cmp::Reverse;

/// Graphs of up to this many vertices share a launch however unlike they are, up to so many cells.
const SMALL_SIDE: usize = 128;
const FREE_CELLS: usize = 1 << 26;
/// Copies go in pieces of about this many cells, so that the host needs no second matrix.
const PIECE_CELLS: usize = 1 << 22;

type Outcome<D> = Result<Distances<D>>;

/// A graph that the device can solve.
struct Member<D> {
    /// Its place in the call.
    number: usize,
    arcs: Arcs<D>,
    /// Room for its distances.
    cells: Vec<D>,
    is_narrow: bool,
}

/// Graphs that are padded to one size with isolated vertices.
struct Group<D> {
    side: usize,
    members: Vec<Member<D>>,
}

pub(super) fn solve<W: Weight>(
    queue: &Queue,
    graphs: &[Graph<W>],
    options: &Options,
) -> Result<Vec<Outcome<W::Distance>>> {
    let (mut members, mut outcomes) = (Vec::new(), Vec::new());
    for (number, graph) in graphs.iter().enumerate() {
        match prepare(queue, number, graph, options) {
            Ok(member) => members.push(member),
            Err(error) => outcomes.push((number, Err(error))),
        }
    }
    let groups = grouped(members, |is_narrow| match is_narrow {
        true => most_cells::<<W::Distance as Sealed>::Narrow>(queue, options),
        false => most_cells::<W::Distance>(queue, options),
    });

    let mut meter = Meter::new(groups.iter().map(Group::updates).sum());
    for group in groups {
        let solved = meter.part(group.updates(), || match group.members[0].is_narrow {
            true => group.solve(queue, options, Sealed::narrowed, Sealed::from_narrow),
            false => group.solve(queue, options, |same| same, |same| same),
        });
        outcomes.extend(solved?);
    }
    outcomes.sort_by_key(|(number, _)| *number);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn prepare<D: Element, W: Weight<Distance = D>>(
    queue: &Queue,
    number: usize,
    graph: &Graph<W>,
    options: &Options,
) -> Result<Member<D>> {
    let vertices = graph.vertex_count();
    // Before the arcs, which for a billion vertices would take long to build.
    check_fit::<D, D::Narrow>(queue, vertices, options)?;
    let arcs = Arcs::of(graph);
    let longest = arcs.longest_path();
    if longest > D::MAX_LENGTH.widened() {
        let heaviest = usable(graph).min_by_key(|arc| Reverse(arc.3.widened().abs().to_bits()));
        let (edge, number) = (heaviest.map_or(0, |arc| arc.0), D::KIND.name());
        return Err(Reason::WeightTooLarge { edge, number }.into());
    }
    let is_narrow = longest <= D::Narrow::MAX_LENGTH.widened();
    if !is_narrow {
        check_fit::<D, D>(queue, vertices, options)?;
    }
    let mut cells = Vec::new();
    let needed = (vertices.pow(2) * size_of::<D>()) as u64;
    (cells.try_reserve_exact(vertices.pow(2))).map_err(|_| Reason::OutOfHostMemory { needed })?;
    Ok(Member {
        number,
        arcs,
        cells,
        is_narrow,
    })
}

/// Whether the device can find distances of type `D` in a matrix of `T`.
fn check_fit<D, T: Element>(queue: &Queue, vertices: usize, options: &Options) -> Result<()> {
    let limits = &queue.info().limits;
    let matrix = (padded(vertices) as u128).pow(2) * size_of::<T>() as u128;
    if POLICY.of(limits).shares_memory {
        let result = (vertices as u128).pow(2) * size_of::<D>() as u128;
        let available = options.memory.unwrap_or(usable_memory(limits));
        check_memory(matrix + result, available)?;
    }
    check_memory(matrix, largest_matrix::<T>(limits, options))?;
    T::KIND.check_support(queue.info(), "distances")
}

fn most_cells<T>(queue: &Queue, options: &Options) -> usize {
    let limits = &queue.info().limits;
    largest_matrix::<T>(limits, options).min(limits.memory_bytes / 4) as usize / size_of::<T>()
}

fn padded(vertices: usize) -> usize {
    vertices.max(1).next_multiple_of(MAX_WIDTH)
}

fn grouped<D: Element>(
    mut members: Vec<Member<D>>,
    most_cells: impl Fn(bool) -> usize,
) -> Vec<Group<D>> {
    members.sort_by_key(|member| (member.is_narrow, Reverse(member.arcs.vertices())));
    let mut groups: Vec<Group<D>> = Vec::new();
    for member in members {
        let side = padded(member.arcs.vertices());
        let has_room = |group: &&mut Group<D>| {
            let cells = group.side.pow(2) * (group.members.len() + 1);
            let is_alike = 2 * side.pow(2) >= group.side.pow(2);
            let is_small = group.side <= SMALL_SIDE && cells <= FREE_CELLS;
            group.members[0].is_narrow == member.is_narrow
                && (is_alike || is_small)
                && cells <= most_cells(member.is_narrow)
        };
        match groups.last_mut().filter(has_room) {
            Some(group) => group.members.push(member),
            None => groups.push(Group {
                side,
                members: vec![member],
            }),
        }
    }
    groups
}

impl<D: Element> Group<D> {
    fn updates(&self) -> u64 {
        (self.side as u64).pow(3) * self.members.len() as u64
    }

    fn solve<T: Element>(
        mut self,
        queue: &Queue,
        options: &Options,
        narrowed: impl Fn(D) -> T,
        widened: impl Fn(T) -> D,
    ) -> Result<Vec<(usize, Outcome<D>)>> {
        let size = [self.side, self.members.len()];
        let mut solver = Solver::with_heaviest(queue, size, T::MAX_LENGTH, options)?;
        let matrices = queue.allocate(self.side.pow(2) * self.members.len())?;
        self.upload(&matrices, narrowed)?;
        solver.enqueue(&matrices)?;
        let report = solver.collect_failures()?;
        if solver.failures().len() < self.members.len() {
            self.download(&matrices, widened)?;
        }

        let outcome = |member: Member<D>| {
            let (cells, arcs) = (member.cells, member.arcs);
            let distances = Distances {
                cells,
                arcs,
                report,
            };
            (member.number, Ok(distances))
        };
        let mut outcomes: Vec<_> = self.members.into_iter().map(outcome).collect();
        for (graph, error) in solver.failures() {
            outcomes[*graph].1 = Err(error.clone());
        }
        Ok(outcomes)
    }

    fn upload<T: Element>(
        &self,
        matrices: &DeviceBuffer<T>,
        narrowed: impl Fn(D) -> T,
    ) -> Result<()> {
        let side = self.side;
        for (first, piece) in pieces(matrices, side)? {
            let mut cells = vec![T::UNREACHABLE; piece.len()];
            for (row, cells) in (first..).zip(cells.chunks_mut(side)) {
                let (arcs, from) = (&self.members[row / side].arcs, row % side);
                if from >= arcs.vertices() {
                    continue;
                }
                for &(to, weight) in arcs.from(from) {
                    if narrowed(weight) < cells[to as usize] {
                        cells[to as usize] = narrowed(weight);
                    }
                }
            }
            piece.upload(&cells)?;
        }
        Ok(())
    }

    fn download<T: Element>(
        &mut self,
        matrices: &DeviceBuffer<T>,
        widened: impl Fn(T) -> D,
    ) -> Result<()> {
        let side = self.side;
        let distance = |&cell: &T| match cell == T::UNREACHABLE {
            true => D::UNREACHABLE,
            false => widened(cell),
        };
        for (first, piece) in pieces(matrices, side)? {
            for (row, cells) in (first..).zip(piece.download()?.chunks(side)) {
                let member = &mut self.members[row / side];
                let vertices = member.arcs.vertices();
                if row % side < vertices {
                    member.cells.extend(cells[..vertices].iter().map(distance));
                }
            }
        }
        Ok(())
    }
}

/// Slices of whole rows, each with the number of its first.
fn pieces<T: Element>(
    matrices: &DeviceBuffer<T>,
    side: usize,
) -> Result<Vec<(usize, DeviceBuffer<T>)>> {
    let cells = PIECE_CELLS.next_multiple_of(side);
    let piece = |start: usize| matrices.slice(start..matrices.len().min(start + cells));
    ((0..matrices.len()).step_by(cells))
        .map(|start| Ok((start / side, piece(start)?)))
        .collect()
}
