//! Sorts problems into the small, which share launches, and the large, which take the whole device.

use super::fill::check_device;
use super::kernel::Value;
use super::kernel::small::SmallJob;
use super::kernel::sweep::tile::{Descriptions, Tile};
use super::plan::{Band, CPU_COLUMNS, table_words};
use super::presolve::{Instance, Reduced, assemble, flagged};
use super::{Error, Options, Problem, Solution, divide};
use crate::meter::Meter;
use gridstep_core::{Backend, Buffer, DeviceKind, Limits, Queue, Runner, Watch};

/// The rows that are compiled, in cells. The shortest takes a block of one warp.
const ROW_LENS: [usize; 4] = [2048, 8192, 32_768, 131_072];
/// The most cells of a small instance: a few milliseconds of one block.
const SMALL_CELLS: u64 = 1 << 25;
/// The most cells of a launch for each multiprocessor, which keeps it near a tenth of a second.
const LAUNCH_CELLS: u64 = 1 << 28;
/// The most instances in a launch, so that each can have a worker of its own.
const LAUNCH_INSTANCES: usize = 65_535;

type Outcome = Result<Solution, Error>;

pub(super) fn solve(
    queue: &Queue,
    problems: &[Problem],
    options: &Options,
    watch: Option<Watch<'_>>,
) -> Result<Vec<Outcome>, Error> {
    let limits = &queue.info().limits;
    let mut runner = Runner::new(queue, &options.run)?;
    let mut meter = Meter::new(watch);
    let mut outcomes: Vec<(usize, Outcome)> = Vec::new();
    let (mut groups, mut large) = (Vec::<Group>::new(), Vec::new());
    for (index, problem) in problems.iter().enumerate() {
        let checked = Reduced::of(problem, options)
            .and_then(|reduced| check_device(queue, &reduced.open, 2).map(|()| reduced));
        match checked {
            Err(error) => outcomes.push((index, Err(error))),
            Ok(reduced) => {
                let shares = problems.len() > 1 && options.method.is_none();
                match Class::of(&reduced.open, limits).filter(|_| shares) {
                    Some(class) => Group::join(
                        &mut groups,
                        class,
                        (index, reduced),
                        options.budget(limits),
                        limits,
                    ),
                    None => large.push((index, reduced)),
                }
            }
        }
    }

    // A lone problem is measured by its own plan, which is exact.
    if problems.len() > 1 {
        let members = groups.iter().flat_map(|group| &group.members).chain(&large);
        meter.total = members.fold(0, |sum, (_, reduced)| {
            sum.saturating_add(rectangle(&reduced.open))
        });
    }
    for group in &groups {
        outcomes.extend(match group.class.wide {
            false => group.solve::<u32>(queue, &mut runner, &mut meter)?,
            true => group.solve::<u64>(queue, &mut runner, &mut meter)?,
        });
    }
    for (index, reduced) in &large {
        match divide::solve(queue, &mut runner, reduced, options, &mut meter) {
            Err(error) if !is_out_of_memory(&error) => return Err(error),
            outcome => outcomes.push((*index, outcome)),
        }
    }
    outcomes.sort_by_key(|(index, _)| *index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn is_out_of_memory(error: &Error) -> bool {
    matches!(error, gridstep_core::Error::OutOfMemory { .. })
}

/// Items times capacities.
fn rectangle(instance: &Instance) -> u64 {
    instance.items.len() as u64 * (instance.capacity + 1)
}

/// The kernel that a small instance needs.
#[derive(Clone, Copy, PartialEq)]
struct Class {
    tile: Tile,
    row_len: usize,
    wide: bool,
}

impl Class {
    /// `None` unless the instance is small: its row fits in local memory, and one block is soon done.
    fn of(instance: &Instance, limits: &Limits) -> Option<Self> {
        let row_len = ROW_LENS
            .into_iter()
            .find(|&len| instance.capacity < len as u64)?;
        let tile = match limits.kind {
            DeviceKind::Cpu => Tile {
                lanes: 1,
                columns: CPU_COLUMNS,
            },
            _ if row_len == ROW_LENS[0] => Tile::of_lanes(32),
            _ => Tile::of_lanes(256),
        };
        let class = Self {
            tile,
            row_len,
            wide: instance.wide,
        };
        let turns = instance.items.len() * (row_len / tile.len() + 4);
        let is_small = !instance.items.is_empty()
            && class.cells(instance) <= SMALL_CELLS
            && class.local_bytes() <= limits.local_bytes
            && tile.lanes <= limits.max_lanes as usize
            && limits
                .loop_turns
                .is_none_or(|limit| turns < limit as usize / 2);
        is_small.then_some(class)
    }

    /// No fewer than the cells that the instance computes, in whole tiles.
    fn cells(&self, instance: &Instance) -> u64 {
        instance.items.len() as u64
            * (instance.capacity + 1).next_multiple_of(self.tile.len() as u64)
    }

    /// The row, and a word for each lane of the trace.
    fn local_bytes(&self) -> usize {
        self.row_len * if self.wide { 8 } else { 4 } + self.tile.lanes * 4
    }
}

/// Small instances that share a launch, each with its place among the caller's problems.
struct Group<'a> {
    class: Class,
    members: Vec<(usize, Reduced<'a>)>,
    cells: u64,
}

impl<'a> Group<'a> {
    fn join(
        groups: &mut Vec<Self>,
        class: Class,
        member: (usize, Reduced<'a>),
        budget: u64,
        limits: &Limits,
    ) {
        let cells = class.cells(&member.1.open);
        let table_bytes = budget.min(table_words(limits) as u64 * 4);
        let most = (LAUNCH_CELLS * u64::from(limits.multiprocessors)).min(table_bytes * 8);
        match groups.iter_mut().rfind(|group| group.class == class) {
            Some(group)
                if group.cells + cells <= most && group.members.len() < LAUNCH_INSTANCES =>
            {
                group.members.push(member);
                group.cells += cells;
            }
            _ => groups.push(Self {
                class,
                members: vec![member],
                cells,
            }),
        }
    }

    /// As many as are sure to run at once, or one for each instance where loops must be short.
    fn blocks(&self, limits: &Limits) -> usize {
        let at_once = match limits.loop_turns {
            Some(_) => usize::MAX,
            None if self.class.row_len > ROW_LENS[0] => limits.multiprocessors as usize,
            None => {
                let side_by_side = limits.local_bytes / self.class.local_bytes();
                (side_by_side * limits.multiprocessors as usize).min(limits.max_present as usize)
            }
        };
        at_once.min(self.members.len())
    }

    fn solve<V: Value>(
        &self,
        queue: &Queue,
        runner: &mut Runner,
        meter: &mut Meter,
    ) -> Result<Vec<(usize, Outcome)>, Error> {
        let mut descriptions = Descriptions::<V>::default();
        let (mut starts, mut items, mut cells) = (vec![0], 0, 0);
        for (_, Reduced { open, .. }) in &self.members {
            descriptions.add(
                &Band::new(open, open.capacity),
                0..open.items.len(),
                self.class.tile,
            );
            items += open.items.len();
            cells += rectangle(open);
            starts.push(items as u32);
        }
        let job = SmallJob {
            optima: queue.allocate::<V>(self.members.len())?,
            taken: queue.allocate(items)?,
            table: queue.allocate(descriptions.table_words)?,
            words: queue.upload(&descriptions.words)?,
            values: queue.upload(&descriptions.values)?,
            starts: queue.upload(&starts)?,
            blocks: self.blocks(&queue.info().limits),
            tile: self.class.tile,
            row_len: self.class.row_len,
        };
        meter.enqueue(runner, &job, cells)?;
        let report = runner.finish()?;

        let (optima, flags) = (job.optima.download()?, job.taken.download()?);
        let results = self.members.iter().zip(optima).zip(starts);
        let outcomes = results.map(|(((index, reduced), optimum), start)| {
            let taken = flagged(&reduced.open.items, &flags[start as usize..]);
            (
                *index,
                assemble(
                    reduced.problem,
                    &reduced.fixed,
                    &taken,
                    optimum.into(),
                    report,
                ),
            )
        });
        Ok(outcomes.collect())
    }
}
