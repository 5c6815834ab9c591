//! A worker's place in a launch, from its arrival to its leaving.

use super::{Barrier, Order, neighbour, roll};
use crate::Grid;
use crate::control::*;
use crate::later::{Place, run_tasks};
use cubecl::prelude::*;

// Block-local words through which one lane speaks for its block.
const RANK: usize = 0;
const COUNT: usize = 1;
const GAVE_UP: usize = 2;
/// One more than the last phase in which a lane of this worker asked to go on.
const OWN_VOTE: usize = 3;
const ANSWER: usize = 4;
const LAST_OUT: usize = 5;
const FLAG_WORDS: usize = 6;

/// Polls between two looks at whether another block has given up.
const POLLS_PER_LOOK: u32 = 64;

/// What the host asks of one launch.
#[derive(CubeLaunch, CubeType, Clone)]
#[expand(derive(Clone))]
pub(crate) struct LaunchParams {
    /// Blocks in the plan.
    pub(crate) planned: u32,
    /// Workers without which the launch fails.
    pub(crate) required: u32,
    /// The launch runs the phases `first..last`.
    pub(crate) first: u32,
    pub(crate) last: u32,
    /// Ticks before the roll closes.
    pub(crate) roll_call: u32,
    /// Ticks before a wait is given up.
    pub(crate) timeout: u32,
    /// The number under which the host keeps the names of the launch's buffers.
    pub(crate) signature: u32,
    /// How many of those buffers are empty.
    #[allow(dead_code, reason = "the bounds pass reads its expansion")]
    pub(crate) empty_buffers: u32,
    /// What the launch signals when it ends, or zero.
    pub(crate) token: u32,
}

/// A block's place among those that are present, and the counters that a [`Barrier`] may use.
///
/// Every counter reads as zero at the start of a launch, and wraps.
#[derive(CubeType)]
pub struct Seat {
    pub(super) control: Box<[Atomic<u32>]>,
    pub(super) params: LaunchParams,
    pub(super) workers: u32,
    pub(super) lead: u32,
    flags: Box<[u32]>,
    lane: u32,
    rank: u32,
    present: u32,
    round: u32,
    #[cube(comptime)]
    pub(super) layout: Option<[u32; 3]>,
    #[cube(comptime)]
    lanes: u32,
    #[cube(comptime)]
    waits: bool,
    #[cube(comptime)]
    votes: bool,
}

#[cube]
impl Seat {
    /// This block's place among those present.
    pub fn rank(&self) -> u32 {
        self.rank
    }

    /// How many blocks are present.
    pub fn present(&self) -> u32 {
        self.present
    }

    /// The barriers that this block has come to in this launch, the current one included.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// This lane's place in its block.
    pub fn lane(&self) -> u32 {
        self.lane
    }

    /// The number of lanes in a block.
    pub fn lanes(&self) -> u32 {
        comptime!(self.lanes).runtime()
    }

    /// The counter that all blocks share.
    pub fn common_counter(&self) -> usize {
        COMMON.runtime()
    }

    /// Counter 0 or 1 of the block of this rank.
    pub fn counter_of(&self, rank: u32, #[comptime] which: usize) -> usize {
        OWN + LINE * rank as usize + which
    }

    /// Adds one to a counter, as a release.
    pub fn increment<O: Order>(&self, counter: usize) {
        O::increment(&self.control, counter);
    }

    /// Sets a counter, as a release.
    pub fn set_count<O: Order>(&self, counter: usize, count: u32) {
        O::store(&self.control, counter, count + ORIGIN);
    }

    /// Waits until a counter has reached `count`.
    ///
    /// The wait ends early once the time-out has passed or another block has given up. This block
    /// then gives up too, which the driver notices after the barrier.
    pub fn await_count<O: Order>(&mut self, counter: usize, count: u32) {
        let goal = count + ORIGIN;
        if !reached(self.poll::<O>(counter, goal, self.params.timeout), goal) {
            self.raise_stall();
            self.flags[GAVE_UP] = 1u32;
        }
    }
}

#[cube]
impl Seat {
    /// A seat for a worker that waits for nobody, until a roll call says otherwise.
    pub(crate) fn new<G: Grid>(
        control: &mut [Atomic<u32>],
        params: &LaunchParams,
        #[comptime] waits: bool,
        #[comptime] votes: bool,
        #[comptime] lead: u32,
        #[comptime] layout: Option<[u32; 3]>,
    ) -> Seat {
        let lanes = G::lanes();
        Seat {
            // SAFETY: a kernel's arguments live as long as the kernel, and atomics may be shared.
            control: unsafe { control.as_boxed_unchecked() },
            params: params.clone(),
            workers: G::workers(),
            lead: lead.runtime(),
            flags: G::local::<u32>(FLAG_WORDS),
            lane: G::lane() as u32,
            rank: G::worker(),
            present: G::workers(),
            round: 0u32,
            layout,
            lanes: comptime!(lanes as u32),
            waits,
            votes,
        }
    }

    /// Whether this worker has work. One that has none must still leave.
    pub(crate) fn is_seated(&self) -> bool {
        self.rank < self.present
    }

    /// Whether no wait of this block has been given up. All its lanes agree between barriers.
    pub(crate) fn is_healthy(&self) -> bool {
        self.flags[GAVE_UP] == 0
    }

    /// Says how many barriers this block has passed.
    pub(crate) fn set_round(&mut self, round: u32) {
        self.round = round;
    }

    /// Asks for a phase after `phase`.
    pub(crate) fn note_vote(&mut self, phase: u32) {
        self.flags[OWN_VOTE] = phase + 1;
    }

    /// Whether a lane of this worker asked for a phase after `phase`.
    pub(crate) fn has_voted<G: Grid>(&self, phase: u32) -> bool {
        G::block_sync();
        self.flags[OWN_VOTE] == phase + 1
    }

    /// Casts this worker's vote in `phase`. It is data like any other: written before the barrier
    /// and read after it. The word only grows, so a fast block cannot mislead a slow one.
    pub(crate) fn cast_vote<G: Grid>(&mut self, phase: u32) {
        let has_voted = self.has_voted::<G>(phase);
        if self.lane == 0 && has_voted {
            self.control[VOTE].fetch_max(phase + 1);
        }
    }

    /// Whether any lane asked for a phase after `phase`.
    pub(crate) fn carried<G: Grid>(&mut self, phase: u32) -> bool {
        if self.lane == 0 {
            self.flags[ANSWER] = self.control[VOTE].load();
        }
        G::block_sync();
        self.flags[ANSWER] > phase
    }

    /// Tells the host how many phases a voting program has run.
    pub(crate) fn report_phases(&mut self, phases: u32) {
        if self.rank == 0 && self.lane == 0 {
            self.control[PHASES].store(phases);
        }
    }

    /// Polls a word until it reaches `goal`, for at most `ticks`. Returns what it last saw.
    pub(super) fn poll<O: Order>(&self, at: usize, goal: u32, ticks: u32) -> u32 {
        let mut seen = goal - 1;
        let mut waited = 0u32;
        let mut polls = 0u32;
        while !reached(seen, goal) && waited < max(ticks, 1u32) {
            if polls > 0 {
                waited += O::pause(waited);
            }
            polls += 1;
            if polls % POLLS_PER_LOOK == 0 {
                // Not a load, which CubeCL would merge with another.
                waited = select(
                    self.control[STALLED].fetch_or(0u32) == 0,
                    waited,
                    max(ticks, 1u32),
                );
            }
            // The only load of the word, for the same reason. It is last, so that the wait ends soon after it.
            seen = O::load(&self.control, at);
        }
        seen
    }

    /// Frees all who wait, and names the phase. The earliest phase wins.
    pub(super) fn raise_stall(&self) {
        let phase = self.params.first + max(self.round, 1u32) - 1;
        self.control[STALLED].fetch_max(max(u32::MAX - phase, 1u32));
    }
}

/// Whether a wrapping count is at or past `goal`.
#[cube]
fn reached(count: u32, goal: u32) -> bool {
    count - goal < 0x8000_0000u32
}

/// Finds this worker's rank, unless an earlier launch has failed or ended the program.
#[cube]
pub(super) fn join<O: Order>(seat: &mut Seat) {
    O::prologue(comptime!(seat.waits));
    if comptime!(seat.waits || seat.votes) {
        if seat.lane == 0 {
            // Nothing is tested before all are asked for, so they share one trip to memory.
            let stalled = seat.control[STALLED].load();
            let mut go_on = 1u32;
            if comptime!(seat.votes) {
                go_on = seat.control[GO_ON].load();
            }
            let mut rank = seat.rank;
            if comptime!(seat.waits) {
                rank = roll::take_ticket(&*seat);
            }
            let over = stalled != 0 || (seat.params.first > 0 && go_on == 0);
            seat.flags[RANK] = rank;
            seat.flags[COUNT] = select(over, 0u32, seat.present);
            seat.flags[GAVE_UP] = 0u32;
            seat.flags[OWN_VOTE] = 0u32;
            if comptime!(seat.waits) {
                if !over {
                    let present = roll::answer::<O>(seat, rank);
                    seat.flags[COUNT] = present;
                    if rank == 0 && present < seat.params.planned {
                        seat.control[ABSENT].fetch_max(seat.params.planned - present);
                    }
                }
            }
        }
        O::block_sync();
        seat.rank = seat.flags[RANK];
        seat.present = seat.flags[COUNT];
    }
}

/// Waits for all blocks. The first fence releases this block's writes, the second acquires theirs.
#[cube]
pub(super) fn wait_for_all<B: Barrier>(seat: &mut Seat) {
    seat.round += 1;
    B::Order::fence();
    run_tasks(comptime!(Place::Barrier));
    if seat.present > 1 {
        B::wait(seat);
    }
    B::Order::fence();
}

/// Waits for the neighbouring blocks.
#[cube]
pub(super) fn wait_for_neighbours<O: Order>(seat: &mut Seat) {
    seat.round += 1;
    O::fence();
    let layout = comptime!(seat.layout);
    if comptime!(layout.is_some()) {
        neighbour::wait_around::<O>(seat, comptime!(layout.unwrap_or_default()));
    } else {
        neighbour::wait_for_left::<O>(seat);
    }
    O::fence();
}

/// Leaves the completion mark. Every worker calls it, however its launch went.
///
/// The last worker out restores the launch's words, so the next launch needs no reset, whether it
/// follows a success, a stall, or a replay of the same graph. It alone touches them by then: each
/// other worker released its last access when it counted itself out.
#[cube]
pub(super) fn leave<O: Order>(seat: &mut Seat) {
    if comptime!(seat.waits || seat.votes) {
        O::fence();
        if seat.lane == 0 {
            let vote = select(seat.flags[OWN_VOTE] == seat.params.last, 0x1_0000u32, 0u32);
            let left = O::fetch_add(&seat.control, LEFT, vote + 1) + vote + 1;
            let last_out = left & MAX_WORKERS == seat.workers;
            seat.flags[LAST_OUT] = u32::cast_from(last_out);
            if last_out {
                seat.control[LEFT].store(0u32);
                seat.control[GO_ON].store(left >> 16);
            }
        }
    }
    if comptime!(seat.waits) {
        O::block_sync();
        if seat.flags[LAST_OUT] != 0 {
            O::fence();
            restore(seat);
        }
    }
    check_loops(seat);
    if seat.lane == 0 {
        seat.control[FINISHED].fetch_add(1u32);
    }
}

#[cube]
fn restore(seat: &mut Seat) {
    if seat.lane == 0 {
        seat.control[VOTE].store(0u32);
        seat.control[ROLL].store(0u32);
        seat.control[PRESENT].store(0u32);
        seat.control[COMMON].store(ORIGIN);
    }
    for rank in range_stepped(seat.lane, seat.workers, seat.lanes()) {
        seat.control[seat.counter_of(rank, 0usize)].store(ORIGIN);
        seat.control[seat.counter_of(rank, 1usize)].store(ORIGIN);
    }
}

/// Reports a driver that has used up its allowance of loop turns.
///
/// Such a driver carries on after each loop, so the kernel still ends and leaves its mark. A last
/// loop, which the compiler cannot fold, shows whether loops were still running in full.
#[cube]
fn check_loops(seat: &mut Seat) {
    let one = min(seat.params.planned, 1u32);
    let mut bits = 7u32;
    let mut turns = 0u32;
    while bits != 0 {
        bits = (bits >> 1u32) * one;
        turns += 1;
    }
    if turns != 3 {
        seat.control[CUT].store(1u32);
    }
}
