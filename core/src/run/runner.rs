//! Enqueues jobs, a window at a time.

use super::launch::{Launches, Policy, WINDOW_TIME};
use super::ledger::{Entry, Ledger};
use super::lineage::Flow;
use super::recording::Tape;
use super::{Binder, Options, Progress, Report, Watch, Way};
use crate::barrier::AnyBarrier;
use crate::collective::tally;
use crate::driver::drive;
use crate::error::check_range;
use crate::kernel::conduct;
use crate::{
    Backend, Buffer, Cubes, DeviceBuffer, Error, Grid, Job, KernelJob, Queue, Result, Units,
};
use cubecl::prelude::BufferArg;
use cubecl::server::Handle;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

const MAX_TIMEOUT_MS: u64 = 60_000;
/// Launches of a voting program that are enqueued before the host first looks at the vote, and the
/// most between two looks. Those after the program's end leave at once.
const FIRST_CHUNK: u32 = 16;
const LAST_CHUNK: u32 = 512;
const BUNDLE_TIME: Duration = Duration::from_micros(150);

/// Launches jobs on a backend, and checks what they leave behind.
///
/// Enqueueing does not wait for the device. Failures collect there, and surface at
/// [`finish`](Self::finish), or when a buffer that the failed run wrote is downloaded.
/// A runner can be used for any number of jobs, and again after an error.
#[derive(Debug)]
pub struct Runner {
    pub(super) queue: Queue,
    pub(super) ledger: Arc<Ledger>,
    /// While a recording is made, what has been launched for it.
    pub(super) tape: Option<Tape>,
    options: Options,
    barrier: AnyBarrier,
    waits: bool,
    /// Where the collectives of straight-line kernels meet.
    slots: Option<DeviceBuffer<u32>>,
    /// About how long the work takes that was enqueued since the host last waited.
    backlog: Duration,
    /// The same for the work that CubeCL may not have passed to the device yet.
    held_back: Duration,
    /// And for the work that it has.
    handed_over: Duration,
}

impl Runner {
    /// Fails if `options` ask for a way or a barrier that the backend does not have.
    pub fn new(backend: &impl Backend, options: &Options) -> Result<Self> {
        let queue = backend.queue().clone();
        let info = queue.device_info();
        let timeout_ms = options.timeout.as_millis().try_into().unwrap_or(u64::MAX);
        check_range("the time-out in ms", timeout_ms, 1..=MAX_TIMEOUT_MS)?;

        let blank = Report::blank(backend, options)?;
        let waits = blank.way != Way::Relaunch;
        let (barrier, waiting_workers) = match waits {
            true => (queue.barrier(blank.barrier)?, info.limits.max_present),
            false => (queue.alone(), 0),
        };
        Ok(Self {
            ledger: Ledger::new(&queue, waiting_workers, options.timeout, blank)?,
            queue,
            tape: None,
            options: options.clone(),
            barrier,
            waits,
            slots: None,
            backlog: Duration::ZERO,
            held_back: Duration::ZERO,
            handed_over: Duration::ZERO,
        })
    }

    /// Enqueues all phases of a job.
    ///
    /// It waits for the device in one case only: when a program that votes may need more than
    /// 16 launches, the host looks at the vote now and then, and stops once it has ended.
    pub fn enqueue(&mut self, job: &impl Job) -> Result<()> {
        self.enqueue_windows(job, None)
    }

    /// As [`enqueue`](Self::enqueue), but stays about a window ahead of the device, and calls
    /// `watch` after each. A cancelled job's outputs refuse to download.
    pub fn enqueue_watched(&mut self, job: &impl Job, watch: Watch<'_>) -> Result<()> {
        self.enqueue_windows(job, Some(watch))
    }

    /// Enqueues a straight-line kernel.
    pub fn enqueue_kernel<J: KernelJob>(&mut self, job: &J) -> Result<()> {
        let launches = Launches::of_kernel(self.policy(), job.blocks(), job.lanes())?;
        match launches.on_cpu() {
            true => self.launch_kernel::<J, Units>(job, &launches),
            false => self.launch_kernel::<J, Cubes>(job, &launches),
        }
    }

    /// Waits for all that was enqueued since the last call, checks it, and says how it ran.
    pub fn finish(&mut self) -> Result<Report> {
        self.note_wait()?;
        self.ledger.close()
    }

    fn policy(&self) -> Policy<'_> {
        Policy {
            info: self.queue.device_info(),
            options: &self.options,
            barrier: self.barrier,
            waits: self.waits,
        }
    }

    fn enqueue_windows<J: Job>(&mut self, job: &J, mut watch: Option<Watch<'_>>) -> Result<()> {
        let launches = Launches::of_program(self.policy(), job.shape())?;
        let (mut count, mut next_look) = (0, u64::from(FIRST_CHUNK));
        for first in (0..launches.turns).step_by(launches.window as usize) {
            let turns = first..launches.turns.min(first.saturating_add(launches.window));
            let flow = match launches.on_cpu() {
                true => self.launch_window::<J, Units>(job, &launches, &turns)?,
                false => self.launch_window::<J, Cubes>(job, &launches, &turns)?,
            };
            self.backlog = self.backlog.saturating_add(launches.time(&turns));
            count += 1;

            let more = turns.end < launches.turns;
            let vote_due = launches.blueprint.votes() && more && count == next_look;
            let watch_due = watch.is_some() && self.backlog >= WINDOW_TIME / 2;
            if vote_due {
                next_look += count.min(LAST_CHUNK.into());
            }
            if (vote_due || watch_due) && self.review()?.ended_by_vote {
                break;
            }
            let progress = Progress::new(turns.end.into(), launches.turns.into());
            if watch
                .as_mut()
                .is_some_and(|watch| watch(progress).is_break())
            {
                flow.stamp(&self.ledger.abandon(Error::Cancelled));
                return Err(Error::Cancelled);
            }
        }
        self.release(launches.time(&(0..launches.turns)));
        Ok(())
    }

    /// Hands jobs to the device in bundles, since doing so for each doubles what a short launch costs
    /// the host. After a wait they start with one job and grow, so that the device does not run dry.
    fn release(&mut self, time: Duration) {
        self.held_back = self.held_back.saturating_add(time);
        if self.held_back >= self.handed_over.min(BUNDLE_TIME) {
            self.queue.hand_over();
            self.handed_over = self
                .handed_over
                .saturating_add(std::mem::take(&mut self.held_back));
        }
    }

    fn note_wait(&mut self) -> Result<()> {
        self.refuse_if_recording()?;
        [self.backlog, self.held_back, self.handed_over] = [Duration::ZERO; 3];
        Ok(())
    }

    fn review(&mut self) -> Result<Report> {
        self.note_wait()?;
        self.ledger.review()
    }

    fn launch_window<J: Job, G: Grid>(
        &mut self,
        job: &J,
        launches: &Launches,
        turns: &Range<u32>,
    ) -> Result<Flow> {
        let mut binder = Binder::new(&self.queue);
        let args = job.args(&mut binder);
        let (client, control) = (self.queue.client().clone(), whole(self.ledger.control()));

        let (count, dim) = launches.dimensions();
        let (terms, shuffle) = (launches.terms(turns), launches.shuffle(turns.start));
        let blueprint = launches.blueprint;
        // SAFETY: the control words have a line for each waiting worker. The job's own accesses
        // are either checked, or vouched for by `Bounds::unchecked`.
        let launch = || unsafe {
            drive::launch_unchecked::<J::Program, G>(
                &client,
                count,
                dim,
                args,
                control,
                terms,
                shuffle,
                blueprint,
                launches.bounds(J::BOUNDS),
            )
        };
        self.submit(binder, launches.entry(turns, self.ledger.blank()), launch)
    }

    fn launch_kernel<J: KernelJob, G: Grid>(&mut self, job: &J, launches: &Launches) -> Result<()> {
        let words = tally::words(self.queue.device_info().limits.max_present);
        let slots = match &self.slots {
            Some(slots) => slots,
            None => self.slots.insert(self.queue.allocate(words)?),
        };
        let slots = whole(&slots.handle());
        let mut binder = Binder::new(&self.queue);
        let args = job.args(&mut binder);
        let (client, control) = (self.queue.client().clone(), whole(self.ledger.control()));

        let (count, dim) = launches.dimensions();
        let (terms, blueprint) = (launches.terms(&(0..1)), launches.blueprint);
        // SAFETY: as for a window, and there is a slot for each worker.
        let launch = || unsafe {
            conduct::launch_unchecked::<J::Kernel, G>(
                &client,
                count,
                dim,
                args,
                control,
                slots,
                terms,
                blueprint,
                launches.bounds(J::BOUNDS),
            )
        };
        let entry = launches.kernel_entry(self.ledger.blank());
        self.submit(binder, entry, launch)?;
        self.release(launches.time(&(0..1)));
        Ok(())
    }

    fn submit(&mut self, binder: Binder, entry: Entry, launch: impl FnOnce()) -> Result<Flow> {
        let (flow, handles) = binder.finish()?;
        match &mut self.tape {
            Some(tape) => {
                launch();
                tape.add(entry, &flow, handles);
            }
            None => flow.stamp(&self.ledger.enter(entry, launch)),
        }
        Ok(flow)
    }
}

pub(super) fn whole(words: &Handle) -> BufferArg {
    let len = words.size_in_used() as usize / size_of::<u32>();
    // SAFETY: the length is the handle's own.
    unsafe { BufferArg::from_raw_parts(words.clone(), len) }
}
