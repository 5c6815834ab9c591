//! A method with its tiles, and what follows from them for a group of systems.

use super::Group;
use crate::tridiagonal::Method;
use crate::tridiagonal::kernel::segments::SEGMENT_ROWS;
use crate::tridiagonal::kernel::stable::{self, Level};
use crate::tridiagonal::kernel::status::NORMS_BYTES;
use crate::tridiagonal::kernel::stream::{self, SCRATCH_WORDS};
use crate::tridiagonal::kernel::tile::Tile;
use crate::tridiagonal::policy::POLICY;
use gridstep_core::Limits;

/// The registers of a multiprocessor.
pub(super) const REGISTERS: usize = 1 << 16;
/// Scratch stays within this, so that 32 bits can count its words.
const MAX_SCRATCH_BYTES: u64 = 1 << 33;

/// A method with its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Config {
    pub(crate) method: Method,
    pub(crate) tile: Tile,
    /// The binary logarithm of the slots that a system has in a tile.
    pub(crate) width_log: usize,
}

impl Config {
    pub(crate) fn width(&self) -> usize {
        1 << self.width_log
    }

    /// The systems in a tile.
    pub(crate) fn systems(&self) -> usize {
        self.tile.slots >> self.width_log
    }

    /// The tiles that it takes to hold a row of every system.
    pub(crate) fn tiles(&self, group: &Group) -> usize {
        (group.systems * self.segments(group)).div_ceil(self.systems())
    }

    pub(crate) fn streams(&self) -> bool {
        matches!(
            self.method,
            Method::Thomas | Method::Streaming | Method::WangMou
        )
    }

    /// The segments of the longest system. Other methods than that of segments have one.
    pub(crate) fn segments(&self, group: &Group) -> usize {
        match self.method {
            Method::Segments => group.rows.div_ceil(SEGMENT_ROWS),
            _ => 1,
        }
    }

    /// The positions of a stream's window.
    pub(crate) fn windows(&self, group: &Group) -> usize {
        let lag = stream::lag(self.width_log, self.method != Method::Streaming);
        (group.rows + lag).div_ceil(self.width() * self.tile.rows)
    }

    /// The slots of a stream that have scratch.
    pub(crate) fn busy_slots(&self, group: &Group) -> usize {
        match self.tile.vectorises {
            true => self.tile.slots,
            false => self.tile.slots.min(group.systems << self.width_log),
        }
    }

    /// The words of scratch for each block of a stream.
    pub(crate) fn block_scratch(&self, group: &Group) -> usize {
        self.windows(group) * self.tile.rows * SCRATCH_WORDS * self.busy_slots(group)
    }

    /// Whether its blocks wait for each other.
    pub(crate) fn waits(&self, group: &Group) -> bool {
        let has_levels =
            self.method == Method::Stable && self.width() * self.tile.rows < group.rows;
        has_levels || self.method == Method::Segments
    }

    /// The levels of the stable method, from the rows up. Other methods have none.
    pub(crate) fn levels(&self, group: &Group) -> Vec<Level> {
        let [slots_log, rows_log] = [self.tile.slots, self.tile.rows].map(log_above);
        let lowest = Level::lowest(
            group.systems,
            group.rows,
            slots_log,
            self.width_log,
            rows_log,
        );
        let above =
            |level: &Level| (level.parts > 1).then(|| level.above(group.systems, slots_log));
        std::iter::successors((self.method == Method::Stable).then_some(lowest), above).collect()
    }

    pub(super) fn local_bytes(&self, group: &Group) -> usize {
        let (Tile { slots, rows, .. }, real) = (self.tile, group.precision.real.bytes());
        let flags = (slots + 16) * size_of::<u32>() + slots * NORMS_BYTES;
        match self.method {
            Method::Thomas | Method::Segments => flags,
            Method::Streaming | Method::WangMou => 4 * (rows + 1) * slots * real + flags,
            Method::Stable => stable::NODE_WORDS * stable::nodes(self.tile) * real + flags,
            _ => 4 * slots * real + flags,
        }
    }

    /// Whether it loads several rows at a time, if the arrays allow that.
    pub(crate) fn loads_packets(&self) -> bool {
        self.tile.rows > 1 && !(self.streams() && self.width_log > 0)
    }

    pub(super) fn has_packets(&self, group: &Group) -> bool {
        group.has_packets && self.loads_packets()
    }

    /// How many blocks of a stream can have scratch.
    pub(crate) fn blocks_with_scratch(&self, group: &Group, limits: &Limits) -> usize {
        let budget = (limits.memory_bytes / 4).min(limits.buffer_bytes);
        let bytes = self.block_scratch(group) * group.precision.real.bytes();
        (budget.min(MAX_SCRATCH_BYTES) / bytes as u64) as usize
    }

    /// About how many registers a lane wants, after what NVIDIA's assembler reports.
    pub(super) fn registers(&self, group: &Group) -> usize {
        let is_double = group.precision.is_double();
        let band_bytes = self.tile.rows * self.tile.each() * group.precision.real.bytes();
        let for_rows = match band_bytes {
            0..=8 => 40,
            9..=16 => 48,
            17..=32 => 64,
            33..=64 => 112,
            _ => 176,
        };
        let (for_window, for_level) = if is_double { (32, 40) } else { (16, 26) };
        match self.method {
            Method::Stable => for_rows + 16,
            Method::Streaming if !group.interleaved => {
                for_rows + for_window + for_level * (self.width_log - 1)
            }
            Method::Streaming | Method::WangMou if group.interleaved && is_double => {
                for_rows + for_window + 18 * (self.width_log - 1)
            }
            Method::Streaming | Method::WangMou => for_rows + for_window,
            Method::Partition
                if is_double
                    && self.tile.rows >= 8
                    && !(group.has_packets && self.tile.rows == 8) =>
            {
                for_rows + 46
            }
            _ => for_rows,
        }
    }

    /// A kernel that wants nearly 128 registers is held to that where a few more would cost most:
    /// half of a multiprocessor's blocks, or some that are waited for.
    pub(crate) fn blocks_to_insist_on(&self, group: &Group) -> Option<u32> {
        let blocks = REGISTERS / 128 / self.tile.lanes;
        let is_costly = blocks == 2 || (blocks > 2 && self.waits(group));
        (is_costly && (112..=128).contains(&self.registers(group))).then_some(blocks as u32)
    }

    /// About how many of its blocks run at once on a multiprocessor.
    pub(crate) fn blocks_at_once(&self, group: &Group, limits: &Limits) -> usize {
        if !POLICY.of(limits).overlaps_blocks {
            return 1;
        }
        let registers = self.registers(group).min(255);
        let most = (limits.max_present / limits.multiprocessors).max(1) as usize;
        // Blocks that neither wait nor have scratch are not limited by the plan.
        let most = if self.streams() || self.waits(group) {
            most
        } else {
            2 * most
        };
        (REGISTERS / (registers * self.tile.lanes)).clamp(1, most)
    }
}

/// The binary logarithm, rounded up.
pub(super) fn log_above(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}
