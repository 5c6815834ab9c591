//! A frontier's memory: a ring of tasks, and for each of three phases in turn a line of words.

use super::Frontier;
use gridstep_core::prelude::*;
use gridstep_core::{ArgsOf, Argument, Result, Rule, Supplied, check_range};

/// The most items of a task. An entry with more becomes several.
pub(super) const TASK_ITEMS: u32 = 128;
/// A phase adds to its own line, reads that of the phase before, and clears that of the next.
pub(super) const LINES: u32 = 3;
pub(super) const LINE: usize = 32;
// The words of a line: the tasks that its phase pushed, and the start and the number of those that it left waiting.
pub(super) const PUSHED: usize = 0;
pub(super) const HEAD: usize = 1;
pub(super) const LEFT: usize = 2;

/// So that positions in the ring add up within 32 bits.
const MOST_TASKS: u64 = 1 << 30;
/// The most tasks that a block collects before it takes room in the ring.
const MOST_STAGED: usize = 1024;

pub(super) const HAS_ROOM: Rule = Rule::new(
    "it pushed more than a frontier holds: give `FrontierBuffer::new` more entries or items, or push an \
     entry only once",
);

/// An entry, its first item and the end of its items. The fourth word makes it one load.
pub(super) type Task = Vector<u32, Const<4>>;

/// The memory of a [`Frontier`]. It holds nothing from run to run.
#[derive(Debug)]
pub struct FrontierBuffer {
    tasks: DeviceBuffer<u32>,
    words: DeviceBuffer<u32>,
}

impl FrontierBuffer {
    /// Room for so many entries to wait, which have so many items in all. As many can be pushed while those are drained.
    pub fn new(backend: &impl Backend, entries: usize, items: usize) -> Result<Self> {
        let tasks = Self::tasks(entries, items);
        check_range("the tasks of a frontier", tasks, 0..=MOST_TASKS - 1)?;
        Ok(Self {
            tasks: backend.allocate(4 * tasks as usize)?,
            words: backend.allocate(LINES as usize * LINE)?,
        })
    }

    /// About the bytes that such a frontier takes: 32 for each entry.
    pub fn bytes(entries: usize, items: usize) -> u128 {
        16 * u128::from(Self::tasks(entries, items))
    }

    fn tasks(entries: usize, items: usize) -> u64 {
        let split = items as u64 / u64::from(TASK_ITEMS);
        (entries.max(1) as u64)
            .saturating_add(split)
            .saturating_mul(2)
    }
}

#[doc(hidden)]
#[arguments]
pub struct FrontierMemory {
    pub(super) tasks: &mut [Vector<u32, Const<4>>],
    pub(super) words: &mut [Atomic<u32>],
    #[comptime]
    pub(super) most_staged: usize,
    #[comptime]
    pub(super) votes: bool,
}

impl Supplied for Frontier {
    type Args = FrontierMemory;
    type Host<'a> = &'a mut FrontierBuffer;

    const NEEDS_ALL_BLOCKS: bool = true;
    const MAY_VOTE: bool = true;

    fn bind(buffer: &&mut FrontierBuffer, bind: &mut Binder) -> ArgsOf<FrontierMemory> {
        HAS_ROOM.declare();
        let shape = bind.shape();
        bind.require(shape.check_full_barrier("a frontier"));
        let most_staged =
            MOST_STAGED.min(bind.info().limits.local_bytes / 8 / size_of::<[u32; 4]>());
        bind.claim_local(most_staged * size_of::<[u32; 4]>());
        let memory = HostFrontierMemory {
            tasks: &mut buffer.tasks.clone(),
            words: &mut buffer.words.clone(),
            most_staged,
            votes: shape.coupling != Coupling::Consensus,
        };
        FrontierMemory::bind(&memory, bind)
    }

    fn zeroed(buffer: &&mut FrontierBuffer) -> Option<DeviceBuffer<u32>> {
        Some(buffer.words.clone())
    }
}
