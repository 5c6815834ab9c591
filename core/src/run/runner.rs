//! Enqueues jobs, a window at a time.

use super::accesses::Accesses;
use super::admission::Admitted;
use super::builder::{AnyJob, LaunchBuilder, OfKernel, OfProgram};
use super::capture;
use super::launch::{Launches, Policy};
use super::looks::Looks;
use super::mirror::DirectLaunch;
use super::tracker::{Entry, LaunchTracker, PendingCheck};
use super::{Options, Progress, Report, Watch, Way, progress, recorder};
use crate::argument::double::Halves;
use crate::argument::resident::Clear;
use crate::barrier::AnyBarrier;
use crate::collective::slots;
use crate::error::check_range;
use crate::{Backend, Buffer, DeviceBuffer, Error, Job, KernelJob, Queue, Result, Shape, Waiting};
use cubecl_common::device::ServiceId;
use std::any::TypeId;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

const MAX_TIMEOUT_MS: u64 = 60_000;
/// A watched run waits for the device after so much work.
const WATCH_TIME: Duration = Duration::from_millis(50);
const BUNDLE_TIME: Duration = Duration::from_micros(150);
/// The launches of one job are handed over together, up to so much work.
const JOB_BUNDLE_TIME: Duration = Duration::from_millis(2);

/// Launches jobs on a backend, and checks what they leave behind.
///
/// Enqueueing does not wait for the device. Failures collect there, and surface at
/// [`finish`](Self::finish), or when a buffer that the failed run wrote is downloaded.
/// A runner can be used for any number of jobs, and again after an error.
#[derive(Debug)]
pub struct Runner {
    pub(super) queue: Queue,
    pub(super) tracker: Arc<LaunchTracker>,
    /// The unchecked replays, whose launches may be counted in other runners' trackers.
    pub(super) replayed: Vec<PendingCheck>,
    pub(super) options: Options,
    barrier: AnyBarrier,
    waits: bool,
    /// The same for straight-line kernels, which cannot be checked a block at a time.
    pub(super) kernel_barrier: AnyBarrier,
    pub(super) kernels_wait: bool,
    /// Where the collectives of straight-line kernels meet.
    pub(super) slots: Option<DeviceBuffer<u32>>,
    /// About how long the work takes that was enqueued since the host last waited.
    backlog: Duration,
    /// The same for the work that CubeCL may not have passed to the device yet.
    held_back: Duration,
    /// And for the work that it has.
    handed_over: Duration,
    /// For each voting program, the launches that its last run needed, if the host has looked.
    needed: HashMap<TypeId, u32>,
}

impl Runner {
    /// Fails if `options` ask for a way or a barrier that the backend does not have.
    pub fn new(backend: &impl Backend, options: &Options) -> Result<Self> {
        let queue = backend.queue().clone();
        let info = queue.device_info();
        let timeout_ms = options.timeout.as_millis().try_into().unwrap_or(u64::MAX);
        check_range("the time-out in ms", timeout_ms, 1..=MAX_TIMEOUT_MS)?;

        let blank = Report::blank(&queue, options)?;
        let waits = blank.way != Way::Relaunch;
        let is_checked = options.is_checked();
        let can_wait =
            !matches!(info.waiting, Waiting::Unsafe(_)) && options.way != Some(Way::Relaunch);
        let kernels_wait = waits || (is_checked && can_wait);
        let (kernel_barrier, waiting_workers) = match kernels_wait {
            true => (
                queue.barrier(options.barrier.as_deref())?,
                info.limits.max_present,
            ),
            false => (queue.alone(), 0),
        };
        let barrier = if waits { kernel_barrier } else { queue.alone() };
        Ok(Self {
            tracker: LaunchTracker::new(&queue, waiting_workers, options, blank)?,
            queue,
            replayed: Vec::new(),
            options: options.clone(),
            barrier,
            waits,
            kernel_barrier,
            kernels_wait,
            slots: None,
            backlog: Duration::ZERO,
            held_back: Duration::ZERO,
            handed_over: Duration::ZERO,
            needed: HashMap::new(),
        })
    }

    /// Enqueues all phases of a job.
    ///
    /// It waits for the device in one case only: when a program that votes may need more than
    /// 16 launches, the host looks at the vote now and then, and stops once it has ended.
    pub fn enqueue(&mut self, job: &impl Job) -> Result<()> {
        let (own, doubles) = (OfProgram(job), job.double_buffers());
        (self.enqueue_program(own.erased(), job.shape(), doubles, job.zeroed_buffers()))
            .inspect_err(|error| _ = recorder::fail(error))
    }

    /// [`enqueue`](Self::enqueue) inside a [`watch`](crate::watch).
    pub fn enqueue_watched(&mut self, job: &impl Job, watch: Watch<'_>) -> Result<()> {
        progress::watch(watch, || self.enqueue(job))
    }

    /// Enqueues a straight-line kernel.
    pub fn enqueue_kernel<J: KernelJob>(&mut self, job: &J) -> Result<()> {
        let shape = Shape::new(job.blocks(), job.lanes(), 1);
        (self.enqueue_one_launch(OfKernel(job).erased(), shape))
            .inspect_err(|error| _ = recorder::fail(error))
    }

    /// Waits for all that was enqueued or replayed since the last call, checks it, and says how this
    /// runner's own jobs ran.
    pub fn finish(&mut self) -> Result<Report> {
        recorder::refuse("a wait for the device")?;
        self.note_wait();
        let replayed = std::mem::take(&mut self.replayed);
        let outcomes = Vec::from_iter(replayed.iter().map(PendingCheck::take_outcome));
        let report = self.tracker.close()?;
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(report)
    }

    /// Whether any of its jobs has been enqueued, or replayed by any runner, since the last
    /// [`finish`](Self::finish).
    pub fn has_enqueued(&self) -> bool {
        self.tracker.has_launches()
    }

    pub(super) fn policy(&self) -> Policy<'_> {
        Policy {
            info: self.queue.device_info(),
            options: &self.options,
            barrier: self.barrier,
            waits: self.waits,
            is_trusted: self.queue.is_trusted(),
        }
    }

    fn enqueue_program(
        &mut self,
        job: AnyJob<'_>,
        shape: Shape,
        mut doubles: Vec<Halves>,
        zeroed: Vec<DeviceBuffer<u32>>,
    ) -> Result<()> {
        let admitted = self.admit(job, shape, false)?;
        for mut words in zeroed {
            let shape = Shape::covering(&self.queue, words.len(), 1);
            let words = &mut words;
            self.run_aside(&Clear { words, shape })?;
        }
        self.copy_halves(&mut doubles, false)?;
        self.run_windows(&admitted)?;
        self.copy_halves(&mut doubles, true)
    }

    fn copy_halves(&mut self, doubles: &mut [Halves], is_after: bool) -> Result<()> {
        doubles.iter_mut().try_for_each(|double| {
            let queue = self.queue.clone();
            self.run_aside(&double.copy(&queue, is_after))
        })
    }

    /// Enqueues a job of the runner's own.
    fn run_aside(&mut self, job: &impl Job) -> Result<()> {
        let (launches, job) = (
            Launches::of_copy(self.policy(), job.shape())?,
            OfProgram(job),
        );
        let admitted = Admitted {
            job: job.erased(),
            launches,
            is_kernel: false,
            shadow: None,
        };
        progress::unwatched(|| self.run_windows(&admitted))
    }

    fn run_windows(&mut self, admitted: &Admitted<'_>) -> Result<()> {
        let launches = &admitted.launches;
        let is_watched = progress::is_watched();
        if is_watched {
            recorder::refuse("a watched run")?;
        }
        let mut run = self.start(launches.turns.div_ceil(launches.window))?;
        let _claim = self.tracker.claim()?;
        // A replay may get other data.
        let needed = (self.needed.get(&admitted.job.code)).filter(|_| !run.is_recorded);
        let mut looks = Looks::new(launches.turns.div_ceil(launches.window), needed.copied());
        // In a recording: where the launches start that depend on the vote, and their chunks that ran.
        let (mut conditional, mut reached) = (None, 0);
        for first in (0..launches.turns).step_by(launches.window as usize) {
            let turns = first..launches.turns.min(first.saturating_add(launches.window));
            let entry = launches.entry(&turns, self.tracker.blank());
            self.submit(admitted, &mut run, turns.clone(), entry)?;
            self.backlog = self.backlog.saturating_add(launches.time(&turns));
            self.release(launches.time(&turns), JOB_BUNDLE_TIME);

            let more = turns.end < launches.turns;
            let vote_due = launches.blueprint.votes() && more && looks.is_due_after_next();
            let watch_due = is_watched && self.backlog >= WATCH_TIME;
            if (vote_due || watch_due) && !run.has_ended {
                let report = self.review()?;
                run.has_ended = report.ended_by_vote;
                if run.has_ended {
                    (self.needed)
                        .insert(admitted.job.code, report.phases.div_ceil(launches.window));
                }
            }
            if vote_due && run.is_recorded {
                conditional.get_or_insert(recorder::mark());
                reached += usize::from(!run.has_ended);
            }
            let done = if run.has_ended {
                launches.turns
            } else {
                turns.end
            };
            if progress::tell(Progress::new(done.into(), launches.turns.into())).is_break() {
                let abandon = || Ok(vec![self.tracker.abandon(Error::Cancelled)]);
                run.accesses.submit(&self.queue, abandon)?;
                return Err(Error::Cancelled);
            }
            // A replay may need the launches that this run did not.
            if run.has_ended && !run.is_recorded {
                break;
            }
        }
        if let Some(mark) = conditional {
            recorder::make_conditional(mark, &self.tracker, reached);
        }
        self.release(Duration::ZERO, self.bundle_time());
        Ok(())
    }

    fn enqueue_one_launch(&mut self, job: AnyJob<'_>, shape: Shape) -> Result<()> {
        if self.slots.is_none() {
            let words = slots::words(self.queue.device_info().limits.max_present);
            self.slots = Some(self.queue.allocate(words)?);
        }
        let admitted = self.admit(job, shape, true)?;
        let mut run = self.start(1)?;
        let _claim = self.tracker.claim()?;
        let entry = admitted.launches.kernel_entry(self.tracker.blank());
        self.submit(&admitted, &mut run, 0..1, entry)?;
        self.release(admitted.launches.time(&(0..1)), self.bundle_time());
        Ok(())
    }

    /// Jobs go to the device in bundles, since handing over each doubles what a short launch costs the host.
    /// After a wait they start with one job, if that is worth a submission, and grow, so that the device does not run dry.
    fn bundle_time(&self) -> Duration {
        (self.handed_over.min(BUNDLE_TIME)).max(self.queue.device_info().pace.submission)
    }

    /// Holds back work of this `time` too, unless all that is held back then fills a `bundle`.
    fn release(&mut self, time: Duration, bundle: Duration) {
        self.held_back = self.held_back.saturating_add(time);
        if self.held_back >= bundle {
            self.queue.hand_over();
            self.handed_over = self
                .handed_over
                .saturating_add(std::mem::take(&mut self.held_back));
        }
    }

    fn note_wait(&mut self) {
        [self.backlog, self.held_back, self.handed_over] = [Duration::ZERO; 3];
    }

    fn review(&mut self) -> Result<Report> {
        self.note_wait();
        self.tracker.review()
    }

    fn start(&self, launches: u32) -> Result<Run> {
        let is_recorded = recorder::admit_launches(&self.queue, launches.into())?;
        Ok(Run {
            is_recorded,
            service: match is_recorded {
                true => capture::service(),
                false => self.queue.service(),
            },
            has_ended: false,
            accesses: Accesses::default(),
            pending_checks: Vec::new(),
            direct: None,
        })
    }

    /// Enqueues some turns of a job.
    fn submit(
        &self,
        admitted: &Admitted<'_>,
        run: &mut Run,
        turns: Range<u32>,
        entry: Entry,
    ) -> Result<()> {
        let entry = match run.is_recorded {
            true => entry,
            false => self.tracker.with_token(entry),
        };
        let (service, entries) = (run.service, [(self.tracker.clone(), entry)]);
        let bind = || {
            let mut binder = self.binder(admitted, service);
            let bound = admitted.job.arguments.bind(&mut binder);
            let (accesses, empty_buffers) = binder.finish()?;
            let builder = LaunchBuilder {
                empty_buffers,
                token: entry.token,
                ..self.builder(admitted, service, turns.clone())
            };
            Result::Ok((accesses, move || bound(&builder)))
        };
        let (queue, is_recorded, has_ended) = (&self.queue, run.is_recorded, run.has_ended);
        let count = |run: &mut Run, launch: &mut dyn FnMut()| {
            let count = || LaunchTracker::enter(&entries, &run.pending_checks, launch);
            run.pending_checks = run.accesses.submit(queue, count)?;
            Ok(())
        };

        let mut direct = run.direct.take();
        match (&mut direct, queue.idle_direct()) {
            (Some(last), _) => admitted.launches.advance(last.words(), &turns, entry.token),
            // Only the attribute's jobs have arguments that a mirror takes.
            (None, Some(server)) if admitted.job.is_typed && !is_recorded => {
                let (accesses, prepare) = bind()?;
                (run.accesses, direct) = (accesses, DirectLaunch::of(server, prepare));
            }
            _ => {}
        }
        if let Some(launch) = direct {
            count(run, &mut || launch.launch(queue))?;
            run.direct = Some(launch);
            return Ok(());
        }
        let mut enter = |accesses: Accesses, launch: &mut dyn FnMut()| {
            run.accesses = accesses;
            count(run, launch)
        };
        let (accesses, prepare) = bind()?;
        if !is_recorded {
            let mut prepare = Some(prepare);
            let mut launch = || {
                prepare
                    .take()
                    .into_iter()
                    .for_each(|own| own().launch(&queue.own_client()))
            };
            return enter(accesses, &mut launch);
        }
        let captured = prepare().capture(queue.idle_client());
        if !has_ended {
            enter(accesses.clone(), &mut || {
                captured.launch(&queue.own_client())
            })?;
        }
        recorder::push_launch(captured, &self.tracker, entry, &accesses);
        Ok(())
    }
}

/// A job whose launches are being enqueued.
struct Run {
    is_recorded: bool,
    /// The server to which its launches go first.
    service: ServiceId,
    /// Whether the host has seen its blocks vote to end. Later launches are then only recorded.
    has_ended: bool,
    /// Those of its last launch.
    accesses: Accesses,
    pending_checks: Vec<PendingCheck>,
    /// Its last launch, if the calling thread has made it.
    direct: Option<DirectLaunch>,
}
