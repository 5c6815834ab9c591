//! A runner's control words, and what the host expects to find in them.

use super::names::Signatures;
use super::scratch::Pool;
use super::{Options, Report, Way, lock, poison};
use crate::checking::race::LANE_BITS;
use crate::control::{self, *};
use crate::fault::{self, DECLARED, SLICE};
use crate::gate;
use crate::{Error, Fault, Queue, Race, Result, Signals, transfer};
use cubecl::server::Handle;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

/// Launches collect in a tracker without a wait, and are checked together when it is settled.
#[derive(Debug)]
pub(crate) struct LaunchTracker {
    queue: Queue,
    control: Handle,
    waiting_workers: u32,
    timeout: Duration,
    /// The seed of checking mode.
    seed: u64,
    /// What a report says before any launch.
    blank: Report,
    state: Mutex<State>,
    signatures: Mutex<Signatures>,
    is_claimed: AtomicBool,
    /// What the jobs ask for, and what stands in for their empty buffers.
    pools: [Pool; 2],
}

/// The right to enqueue a job of several launches, which share the control words and their scratch.
pub(super) struct Claim(Arc<LaunchTracker>);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.is_claimed.store(false, Ordering::Release);
    }
}

#[derive(Debug)]
struct State {
    /// The outcome of the launches that have not been checked.
    status: Arc<Status>,
    unchecked: Option<Entry>,
    /// The completion marks that the launches before those have left, wrapping.
    marks: u32,
    /// The launches that have been checked since the last [`LaunchTracker::close`].
    report: Report,
    failure: Option<Arc<Status>>,
}

/// What the host knows of some launches before they run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// Workers launched, wrapping.
    pub(super) workers: u32,
    /// Whether the last launch was of a program that votes.
    pub(super) votes: bool,
    pub(super) report: Report,
    /// That of the [signal](crate::signal) of an only launch, or zero.
    pub(super) token: u32,
}

impl Entry {
    pub(super) fn after(self, earlier: Option<Self>) -> Self {
        earlier.map_or(self, |earlier| Self {
            workers: earlier.workers.wrapping_add(self.workers),
            // A copy of the runner's own reports no launch, and leaves the vote as it is.
            votes: if self.report.launches == 0 {
                earlier.votes
            } else {
                self.votes
            },
            report: earlier.report.then(self.report),
            token: 0,
        })
    }
}

#[derive(Debug, Default)]
struct Status {
    outcome: OnceLock<Result<()>>,
    /// Whether the caller has been handed the failure.
    reported: AtomicBool,
}

impl Status {
    fn report(&self) -> Result<()> {
        let outcome = self.outcome.get().cloned().unwrap_or(Ok(()));
        self.reported.fetch_or(outcome.is_err(), Ordering::Relaxed);
        outcome
    }
}

impl LaunchTracker {
    pub(super) fn new(
        queue: &Queue,
        waiting_workers: u32,
        options: &Options,
        blank: Report,
    ) -> Result<Arc<Self>> {
        let words = control::fresh(waiting_workers, queue.host_word());
        let control = queue.reserve(size_of_val(&words[..]) as u128)?;
        transfer::write(queue, &control, bytemuck::cast_slice(&words));
        Ok(Arc::new(Self {
            queue: queue.clone(),
            control,
            waiting_workers,
            timeout: options.timeout,
            seed: options.checking.unwrap_or(0),
            blank,
            state: Mutex::new(State {
                status: Arc::default(),
                unchecked: None,
                marks: 0,
                report: blank,
                failure: None,
            }),
            signatures: Mutex::default(),
            is_claimed: AtomicBool::new(false),
            pools: Default::default(),
        }))
    }

    pub(super) fn control(&self) -> &Handle {
        &self.control
    }

    pub(super) fn pools(&self) -> &[Pool; 2] {
        &self.pools
    }

    pub(super) fn blank(&self) -> Report {
        self.blank
    }

    pub(super) fn signatures(&self) -> MutexGuard<'_, Signatures> {
        lock(&self.signatures)
    }

    /// Only a replay can compete with the runner that owns the tracker.
    pub(super) fn claim(self: &Arc<Self>) -> Result<Claim> {
        match self.is_claimed.swap(true, Ordering::Acquire) {
            true => Err(Error::InUse),
            false => Ok(Claim(self.clone())),
        }
    }

    /// Calls `launch`, and counts what it launches in each tracker. They are sorted by address.
    ///
    /// It fails in place of that if one of the `earlier` launches of the same work is known to have
    /// failed. The status has then been cleared, so the device would carry on from a broken state.
    pub(super) fn enter(
        entries: &[(Arc<Self>, Entry)],
        earlier: &[PendingCheck],
        launch: impl FnOnce(),
    ) -> Result<Vec<PendingCheck>> {
        gate::shared(|| {
            let mut all = Vec::from_iter(entries.iter().map(|(tracker, _)| lock(&tracker.state)));
            (earlier.iter()).try_for_each(|pending| pending.status.report())?;
            launch();
            let count =
                |((tracker, entry), state): (&(Arc<Self>, Entry), &mut MutexGuard<State>)| {
                    state.unchecked = Some(entry.after(state.unchecked));
                    (state.failure).take_if(|status| status.reported.load(Ordering::Relaxed));
                    PendingCheck {
                        tracker: tracker.clone(),
                        status: state.status.clone(),
                    }
                };
            Ok(entries.iter().zip(&mut all).map(count).collect())
        })
    }

    /// A pending check for work that was given up half done, with `error` returned to the caller.
    pub(super) fn abandon(self: &Arc<Self>, error: Error) -> PendingCheck {
        let status = Status {
            outcome: OnceLock::from(Err(error)),
            reported: AtomicBool::new(true),
        };
        PendingCheck {
            tracker: self.clone(),
            status: Arc::new(status),
        }
    }

    /// Asks for a signal if the entry is of the first launch after a wait, and nothing but its success is of interest.
    pub(super) fn with_token(&self, entry: Entry) -> Entry {
        let is_short = entry.workers <= self.queue.device_info().limits.max_present;
        let is_first = || gate::shared(|| lock(&self.state).unchecked.is_none());
        let signals = (self.queue.signals()).filter(|_| is_short && !entry.votes && is_first());
        let token = signals.map_or(0, Signals::token);
        Entry { token, ..entry }
    }

    /// Whether there has been a launch since the last [`close`](Self::close).
    pub(super) fn has_launches(&self) -> bool {
        let state = lock(&self.state);
        state.unchecked.is_some() || state.report.launches > 0 || state.failure.is_some()
    }

    /// Waits for all launches, and reports on those since the last [`close`](Self::close).
    pub(super) fn review(&self) -> Result<Report> {
        self.settled(|state| match &state.failure {
            Some(status) => status.report().map(|()| state.report),
            None => Ok(state.report),
        })
    }

    /// As [`review`](Self::review), and starts a new report.
    pub(super) fn close(&self) -> Result<Report> {
        let outcome = self.review();
        let mut state = lock(&self.state);
        (state.report, state.failure) = (self.blank, None);
        outcome
    }

    fn settled<T>(&self, then: impl FnOnce(&State) -> T) -> T {
        gate::shared(|| {
            let mut state = lock(&self.state);
            if let Some(entry) = state.unchecked.take() {
                let status = std::mem::take(&mut state.status);
                let outcome = self.read_status(entry, state.marks);
                // A run with all its blocks leaves only marks, and a write would delay the next.
                if outcome
                    .as_ref()
                    .is_ok_and(|report| report.way != Way::Crowded)
                {
                    state.marks = state.marks.wrapping_add(entry.workers);
                } else {
                    self.clear(outcome.is_err());
                    state.marks = 0;
                }
                match outcome {
                    Ok(report) => state.report = state.report.then(report),
                    Err(_) => _ = state.failure.get_or_insert(status.clone()),
                }
                status.outcome.get_or_init(|| outcome.map(drop));
            }
            then(&state)
        })
    }

    fn read_status(&self, entry: Entry, earlier_marks: u32) -> Result<Report> {
        let signals = self.queue.signals().filter(|_| entry.token != 0);
        if signals.is_some_and(|own| own.has_succeeded(entry.token)) {
            return Ok(entry.report);
        }
        let words: Vec<u32> = transfer::read(&self.queue, &self.first_words(REPORT_WORDS))?;
        if words[CUT] != 0 {
            return Err(Error::LoopsCut);
        }
        if words[REQUIRED] != 0 {
            let (required, present) = (words[REQUIRED], words[FOUND]);
            return Err(Error::TooFewBlocks { required, present });
        }
        if words[STALLED] != 0 {
            let (phase, timeout) = (u32::MAX - words[STALLED], self.timeout);
            return Err(Error::Stalled { phase, timeout });
        }
        if words[FAULT] != 0 {
            return Err(self.fault(&words));
        }
        let (finished, launched) = (words[FINISHED].wrapping_sub(earlier_marks), entry.workers);
        if finished != launched {
            return Err(Error::Incomplete { finished, launched });
        }

        let mut report = entry.report;
        if words[ABSENT] != 0 {
            report.way = Way::Crowded;
            report.present = report.planned.saturating_sub(words[ABSENT]);
        }
        if entry.votes {
            report.phases = words[PHASES];
            report.ended_by_vote = words[GO_ON] == 0;
        }
        Ok(report)
    }

    fn fault(&self, words: &[u32]) -> Error {
        let name = self.memory_name(words[FAULT_SIGNATURE], words[FAULT_MEMORY]);
        let [first, second, writer, other] = [0, 1, 2, 3].map(|nth| words[FAULT_DETAILS + nth]);
        match words[FAULT] >> 1 {
            kind @ (fault::READ_RACE | fault::WRITE_RACE) => {
                let race = Race {
                    buffer: name,
                    index: first,
                    phase: second,
                    blocks: [writer, other].map(|place| place >> LANE_BITS),
                    lanes: [writer, other].map(|place| place % (1 << LANE_BITS)),
                };
                let fault = match kind {
                    fault::READ_RACE => Fault::ReadRace(race),
                    _ => Fault::WriteRace(race),
                };
                Error::FaultyProgram {
                    seed: self.seed,
                    fault,
                }
            }
            kind @ (fault::UNWRITTEN_HALF | fault::EARLY_READ) => {
                let (buffer, index, phase) = (name, first, second);
                let fault = match kind {
                    fault::EARLY_READ => Fault::EarlyRead {
                        buffer,
                        index,
                        phase,
                    },
                    _ => Fault::Unwritten {
                        buffer,
                        index,
                        phase,
                    },
                };
                Error::FaultyProgram {
                    seed: self.seed,
                    fault,
                }
            }
            fault::OUT_OF_RANGE if words[FAULT_MEMORY] == fault::DIVISOR => Error::DivisionByZero,
            fault::BROKEN_RULE => Error::BrokenRule {
                rule: crate::Rule::text_of(first),
                phase: second,
            },
            fault::IGNORED_VOTE => Error::IgnoredVote,
            fault::UNREADY_TOTAL => Error::UnreadyTotal {
                reduction: name,
                phase: first,
            },
            fault::REPEATED_PUT => Error::RepeatedPut {
                tally: name,
                phase: first,
            },
            _ => Error::IndexOutOfRange {
                buffer: name,
                index: first,
                len: second,
            },
        }
    }

    fn memory_name(&self, signature: u32, memory: u32) -> String {
        let whole = match memory % SLICE {
            DECLARED => "a local or private array".into(),
            position => self.signatures().name(signature, position),
        };
        match memory < SLICE {
            true => whole,
            false => format!("a slice of {whole}"),
        }
    }

    /// Clears the status. After a failure nothing in the words is trusted, so all are rewritten.
    fn clear(&self, failed: bool) {
        // A server skips launches that read what a failed one was to write.
        if failed {
            self.pools.iter().for_each(Pool::clear);
        }
        let words = match failed {
            true => control::fresh(self.waiting_workers, self.queue.host_word()),
            false => vec![0; STATUS_WORDS],
        };
        let handle = self.first_words(words.len());
        transfer::write(&self.queue, &handle, bytemuck::cast_slice(&words));
    }

    fn first_words(&self, count: usize) -> Handle {
        let rest = self.control.size_in_used() - (count * size_of::<u32>()) as u64;
        self.control.clone().offset_end(rest)
    }
}

/// A claim on the outcome of some launches.
#[derive(Clone, Debug)]
pub(super) struct PendingCheck {
    tracker: Arc<LaunchTracker>,
    status: Arc<Status>,
}

impl PendingCheck {
    /// Waits for the launches, if their outcome is not known yet.
    pub(super) fn settle(&self) {
        if self.status.outcome.get().is_none() {
            self.tracker.settled(|_| ());
        }
    }

    /// The outcome, to be handed to the caller.
    pub(super) fn take_outcome(&self) -> Result<()> {
        self.settle();
        self.status.report()
    }

    /// Enqueues the poisoning of one buffer or two, should the launches fail. It waits for nothing.
    pub(super) fn guard(&self, words: &[Handle]) {
        gate::shared(|| {
            // While this is held, nobody reads the status and clears it.
            let state = lock(&self.tracker.state);
            let marks = match self.status.outcome.get() {
                Some(Ok(())) => return,
                Some(Err(_)) => None,
                None => state
                    .unchecked
                    .map(|entry| state.marks.wrapping_add(entry.workers)),
            };
            poison::enqueue(&self.tracker.queue, &self.tracker.control, marks, words);
        });
    }

    pub(super) fn queue(&self) -> &Queue {
        &self.tracker.queue
    }

    pub(super) fn succeeded(&self) -> bool {
        self.status.outcome.get().is_some_and(Result::is_ok)
    }

    pub(super) fn reported(&self) -> bool {
        self.status.reported.load(Ordering::Relaxed)
    }
}

impl PartialEq for PendingCheck {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.status, &other.status)
    }
}
