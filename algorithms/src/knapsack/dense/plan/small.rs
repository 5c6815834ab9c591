//! Plans the launches that small instances share.

use super::sweep::tile_of;
use super::table_words;
use crate::knapsack::dense::instance::Instance;
use crate::knapsack::dense::kernel::sweep::tile::Tile;
use crate::knapsack::dense::policy::POLICY;
use gridstep_core::{Limits, Shape};

/// The rows that are compiled, in cells.
const ROW_LENS: [usize; 4] = [2048, 8192, 32_768, 131_072];
/// The most cells of a small instance: a few milliseconds of one block.
const SMALL_CELLS: u64 = 1 << 25;
/// The most cells of a launch for each multiprocessor, which keeps it near a tenth of a second.
const LAUNCH_CELLS: u64 = 1 << 28;
/// The most instances in a launch, so that each can have a block of its own.
const LAUNCH_INSTANCES: usize = 65_535;

/// The kernel that a small instance needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Class {
    pub(crate) tile: Tile,
    pub(crate) row_len: usize,
    pub(crate) wide: bool,
}

impl Class {
    /// `None` unless the instance is small: its row fits in local memory, and one block is soon done.
    pub(crate) fn of(items: usize, capacity: u64, wide: bool, limits: &Limits) -> Option<Self> {
        let row_len = ROW_LENS.into_iter().find(|&len| capacity < len as u64)?;
        let (fewest, most) = POLICY.of(limits).small_lanes;
        let tile = tile_of(if row_len == ROW_LENS[0] { fewest } else { most }, limits);
        let class = Self {
            tile,
            row_len,
            wide,
        };
        let turns = items * (row_len / tile.len() + 4);
        let is_small = items > 0
            && class.cells(items, capacity) <= SMALL_CELLS
            && class.local_bytes() <= limits.local_bytes
            && tile.lanes <= limits.max_lanes as usize
            && limits
                .loop_turns
                .is_none_or(|limit| turns < limit as usize / 2);
        is_small.then_some(class)
    }

    /// As many blocks as are sure to run at once, or one for each instance where loops must be short.
    pub(crate) fn shape(&self, instances: usize, table_words: usize, limits: &Limits) -> Shape {
        let at_once = match limits.loop_turns {
            Some(_) => usize::MAX,
            None if self.row_len > ROW_LENS[0] => limits.multiprocessors as usize,
            None => {
                let side_by_side = limits.local_bytes / self.local_bytes();
                (side_by_side * limits.multiprocessors as usize).min(limits.max_present as usize)
            }
        };
        let blocks = at_once.min(instances);
        Shape::new(blocks as u32, self.tile.lanes as u32, 1)
            .with_work(table_words as u64 * u64::from(u32::BITS))
    }

    /// No fewer than the cells that the instance computes, in whole tiles.
    fn cells(&self, items: usize, capacity: u64) -> u64 {
        items as u64 * (capacity + 1).next_multiple_of(self.tile.len() as u64)
    }

    /// The row, and a word for each lane of the trace.
    fn local_bytes(&self) -> usize {
        self.row_len * if self.wide { 8 } else { 4 } + self.tile.lanes * 4
    }
}

/// Small instances that share a launch, each with its place among the caller's problems.
pub(crate) struct SmallGroup {
    pub(crate) class: Class,
    pub(crate) members: Vec<(usize, Instance)>,
    cells: u64,
}

impl SmallGroup {
    /// Adds an instance to the last group of its class, or to a new one if that is full.
    pub(crate) fn join(
        groups: &mut Vec<Self>,
        class: Class,
        member: (usize, Instance),
        budget: u64,
        limits: &Limits,
    ) {
        let cells = class.cells(member.1.items.len(), member.1.capacity);
        let most = launch_cells(budget, limits);
        let has_room =
            |own: &Self| own.cells + cells <= most && own.members.len() < LAUNCH_INSTANCES;
        match groups.iter_mut().rfind(|group| group.class == class) {
            Some(group) if has_room(group) => {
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
}

/// The most cells of instances that share a launch, if their decisions may take `budget` bytes.
pub(crate) fn launch_cells(budget: u64, limits: &Limits) -> u64 {
    let table_bytes = budget.min(table_words(limits) as u64 * 4);
    (LAUNCH_CELLS * u64::from(limits.multiprocessors)).min(table_bytes * 8)
}
