//! Pushing. A block collects its tasks in local memory, and takes room for them with one atomic at the end of the phase.

use super::buffer::{FrontierMemory, HAS_ROOM, HEAD, LEFT, LINE, LINES, PUSHED, TASK_ITEMS, Task};
use gridstep_core::collective::Counters;
use gridstep_core::prelude::*;
use gridstep_core::{Resident, racy};

/// A `#[resident]` parameter of a program, for which the job has a `&mut` [`FrontierBuffer`](super::FrontierBuffer).
#[derive(CubeType)]
pub struct Frontier {
    pub(super) tasks: Box<[Task]>,
    words: Box<[Atomic<u32>]>,
    staged: Box<[Task]>,
    staged_count: Counters,
    /// In local memory, a word for each of the next two, and one for where the staged tasks go.
    told: Box<[u32]>,
    /// The start and the number of the tasks from earlier phases.
    pub(super) head: u32,
    pub(super) waiting: u32,
    pub(super) is_drained: bool,
    has_pushed: bool,
    at: Step,
    #[cube(comptime)]
    most_staged: usize,
    #[cube(comptime)]
    is_alone: bool,
    #[cube(comptime)]
    votes: bool,
    #[cube(comptime)]
    nth: usize,
}

#[cube]
impl Frontier {
    /// Adds an entry with the items `first..end`, for a later phase. One without items is dropped. Any lane may
    /// call this, any number of times.
    pub fn push(&mut self, entry: u32, first: u32, end: u32) {
        if end > first {
            self.has_pushed = true;
            let (count, most) = (
                (end - first - 1) / TASK_ITEMS + 1,
                comptime!(self.most_staged as u32),
            );
            let mut slot = comptime!(most).runtime();
            if count == 1 {
                slot = self.staged_count.add(0usize, 1u32);
            }
            if slot < most {
                self.staged[slot as usize] = task(entry, first, end);
                if comptime!(self.is_alone) {
                    if slot + 1 == most {
                        self.copy_staged(self.reserve(most), most, 0usize, 1usize);
                        self.staged_count.set(0usize, 0u32);
                    }
                }
            } else {
                let start = self.reserve(count);
                for nth in 0..count {
                    let own = first + nth * TASK_ITEMS;
                    self.store(
                        start + nth,
                        task(entry, own, own + min(end - own, TASK_ITEMS)),
                    );
                }
            }
        }
    }

    /// Whether no entry of an earlier phase is waiting. All lanes of the grid agree.
    pub fn is_empty(&self) -> bool {
        self.waiting == 0 || self.is_drained
    }

    /// The place in the ring of the `nth` task from the head.
    pub(super) fn place(&self, nth: u32) -> usize {
        let (place, len) = (self.head + nth, self.tasks.len() as u32);
        (place - select(place >= len, len, 0u32)) as usize
    }

    /// Takes room for so many tasks, and returns how far from the head it starts.
    fn reserve(&self, count: u32) -> u32 {
        let start = self.waiting + self.words[word(self.at.phase, 0u32, PUSHED)].fetch_add(count);
        if start > self.tasks.len() as u32 || count > self.tasks.len() as u32 - start {
            self.at.fail(HAS_ROOM);
        }
        start
    }

    fn store(&mut self, nth: u32, task: Task) {
        if (nth as usize) < self.tasks.len() {
            let place = self.place(nth);
            self.tasks[place] = task;
        }
    }

    fn copy_staged(&mut self, start: u32, count: u32, lane: usize, #[comptime] lanes: usize) {
        for nth in range_stepped(lane, count as usize, lanes) {
            self.store(start + nth as u32, self.staged[nth]);
        }
    }
}

#[cube]
fn task(entry: u32, first: u32, end: u32) -> Task {
    let mut task = Task::new(entry);
    task.insert(1usize, first);
    task.insert(2usize, end);
    task
}

/// A word in the line of the phase that is so many `ahead`.
#[cube]
fn word(phase: u32, #[comptime] ahead: u32, #[comptime] word: usize) -> usize {
    ((phase % LINES + ahead) % LINES) as usize * LINE + word
}

#[cube]
impl Resident for Frontier {
    fn declare<G: Grid>(args: &FrontierMemory, #[comptime] nth: usize) -> Frontier {
        let (most_staged, lanes) = (comptime!(args.most_staged), G::lanes());
        Frontier {
            // SAFETY: a kernel's arguments live as long as the kernel, and only this frontier uses these.
            tasks: unsafe { args.tasks.as_boxed_unchecked() },
            // SAFETY: the same.
            words: unsafe { args.words.as_boxed_unchecked() },
            staged: G::local::<Task>(most_staged),
            staged_count: Counters::new::<G>(1usize),
            told: G::local::<u32>(3usize),
            head: 0u32,
            waiting: 0u32,
            is_drained: false,
            has_pushed: false,
            at: Step::new(0u32, 1u32, 0u32),
            most_staged,
            is_alone: comptime!(lanes == 1),
            votes: comptime!(args.votes),
            nth,
        }
    }

    fn load<G: Grid>(_this: &mut Frontier, _at: &Step) {}
    fn save<G: Grid>(_this: &Frontier, _args: &mut FrontierMemory, _at: &Step) {}

    fn open<G: Grid>(this: &mut Frontier, at: &Step) {
        let (lanes, plane) = (G::lanes(), G::plane_lanes());
        if G::lane() == comptime!(this.nth * plane % lanes) {
            let pushed = racy::settled(&this.words, word(at.phase, comptime!(LINES - 1), PUSHED));
            let head = racy::settled(&this.words, word(at.phase, comptime!(LINES - 1), HEAD));
            let left = racy::settled(&this.words, word(at.phase, comptime!(LINES - 1), LEFT));
            this.told[0] = head;
            // After an overflow the run has failed, and an empty frontier ends it.
            this.told[1] = select(pushed > this.tasks.len() as u32 - left, 0u32, left + pushed);
            this.staged_count.set(0usize, 0u32);
        }
    }

    fn begin<G: Grid>(this: &mut Frontier, at: &Step) {
        this.head = this.told[0];
        this.waiting = this.told[1];
        this.is_drained = false;
        this.has_pushed = false;
        this.at.phase = at.phase;
    }

    fn end<G: Grid>(this: &mut Frontier, at: &Step) {
        let (lanes, plane) = (G::lanes(), G::plane_lanes());
        if G::lane() == comptime!(this.nth * plane % lanes) {
            let count = min(
                this.staged_count.get(0usize),
                comptime!(this.most_staged as u32),
            );
            if count > 0 {
                this.told[2] = this.reserve(count);
            }
            if at.block == 0 {
                let drained = select(this.is_drained, this.waiting, 0u32);
                racy::poke::<u32>(
                    &this.words,
                    word(at.phase, 0u32, HEAD),
                    this.place(drained) as u32,
                );
                racy::poke::<u32>(
                    &this.words,
                    word(at.phase, 0u32, LEFT),
                    this.waiting - drained,
                );
                racy::poke::<u32>(&this.words, word(at.phase, 1u32, PUSHED), 0u32);
            }
        }
    }

    fn close<G: Grid>(this: &mut Frontier, at: &mut Step) {
        let lanes = G::lanes();
        let count = min(
            this.staged_count.get(0usize),
            comptime!(this.most_staged as u32),
        );
        this.copy_staged(this.told[2], count, G::lane(), lanes);
        if comptime!(this.votes) {
            if this.has_pushed || !this.is_empty() {
                at.go_on();
            }
        }
    }
}
