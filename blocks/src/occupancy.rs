//! How many blocks to plan for work that can be divided at will.

use gridstep_core::{DeviceKind, Limits, Options, Way};

/// The most blocks of a launch. Beyond that, each takes several tasks.
pub const MAX_BLOCKS: usize = 0xffff;
/// Where the driver limits loops, the elements that a block can take with turns to spare.
const SAFE_ELEMENTS: usize = 1 << 16;

/// On the CPU, one core gets through fewer elements sooner than a second one starts.
const LEAST_SHARED_ELEMENTS: usize = 8192;

/// A device, and how programs will run on it.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy<'a> {
    /// What fits on the device.
    pub limits: &'a Limits,
    must_all_fit: bool,
    /// Not in checked runs or under a forced way, which are there to try several blocks.
    may_stay_on_one_core: bool,
}

impl<'a> Occupancy<'a> {
    /// For programs that will run with these options.
    pub fn new(limits: &'a Limits, run: &Options) -> Self {
        Self {
            limits,
            must_all_fit: run.forced_way() == Some(Way::Persistent),
            may_stay_on_one_core: run.forced_way().is_none() && !run.is_checked(),
        }
    }

    /// `wanted` lanes, or the greatest power of two that the device has if that is less.
    pub fn lanes(&self, wanted: usize) -> usize {
        wanted.min(1 << self.limits.max_lanes.ilog2())
    }

    /// The blocks that fill the device, if a GPU's multiprocessor holds `at_once` of them.
    ///
    /// On the CPU, a few `elements` get one block. Give zero if their number is not known.
    pub fn blocks(&self, at_once: usize, elements: usize) -> usize {
        let multiprocessors = self.limits.multiprocessors as usize;
        let blocks = match self.limits.kind {
            _ if self.limits.loop_turns.is_some() => multiprocessors.max(elements / SAFE_ELEMENTS),
            DeviceKind::Gpu if !self.must_all_fit => multiprocessors * at_once,
            DeviceKind::Cpu
                if self.may_stay_on_one_core && (1..LEAST_SHARED_ELEMENTS).contains(&elements) =>
            {
                1
            }
            _ => multiprocessors,
        };
        blocks.min(MAX_BLOCKS)
    }

    /// The blocks for `tasks` that wait for nothing. A GPU balances them better than a plan can.
    pub fn free_blocks(&self, tasks: usize, elements: usize) -> usize {
        tasks.min(self.blocks(MAX_BLOCKS, elements))
    }
}

/// The greatest power of two from `least` to `most` that `fits`, or else `least`.
pub fn largest_fitting(least: usize, most: usize, fits: impl Fn(usize) -> bool) -> usize {
    let halves = std::iter::successors(Some(most), |size| Some(size / 2));
    (halves.take_while(|&size| size > least))
        .find(|&size| fits(size))
        .unwrap_or(least)
}

/// The memory that one call may take by default. The CPU shares its own with every other program.
pub fn usable_memory(limits: &Limits) -> u64 {
    match limits.kind {
        DeviceKind::Cpu => limits.memory_bytes / 2,
        _ => limits.memory_bytes,
    }
}
