//! A runner's control words, and what the host expects to find in them.

use super::{Report, Way, lock, poison};
use crate::control::{self, *};
use crate::queue::gate;
use crate::{Error, Queue, Result, transfer};
use cubecl::server::Handle;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// Launches collect in a ledger without a wait, and are checked together when it is settled.
#[derive(Debug)]
pub(super) struct Ledger {
    queue: Queue,
    control: Handle,
    waiting_workers: u32,
    timeout: Duration,
    /// What a report says before any launch.
    blank: Report,
    books: Mutex<Books>,
}

#[derive(Debug)]
struct Books {
    /// The outcome of the launches that have not been checked.
    verdict: Arc<Verdict>,
    unchecked: Option<Entry>,
    /// The completion marks that the launches before those have left, wrapping.
    marks: u32,
    /// The launches that have been checked since the last [`Ledger::close`].
    report: Report,
    failure: Option<Arc<Verdict>>,
}

/// What the host knows of some launches before they run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// Workers launched, wrapping.
    pub(super) workers: u32,
    /// Whether the last launch was of a program that votes.
    pub(super) votes: bool,
    pub(super) report: Report,
}

impl Entry {
    pub(super) fn after(self, earlier: Option<Self>) -> Self {
        earlier.map_or(self, |earlier| Self {
            workers: earlier.workers.wrapping_add(self.workers),
            votes: self.votes,
            report: earlier.report.then(self.report),
        })
    }
}

#[derive(Debug, Default)]
struct Verdict {
    outcome: OnceLock<Result<()>>,
    /// Whether the caller has been handed the failure.
    reported: AtomicBool,
}

impl Verdict {
    fn report(&self) -> Result<()> {
        let outcome = self.outcome.get().cloned().unwrap_or(Ok(()));
        self.reported.store(outcome.is_err(), Ordering::Relaxed);
        outcome
    }
}

impl Ledger {
    pub(super) fn new(
        queue: &Queue,
        waiting_workers: u32,
        timeout: Duration,
        blank: Report,
    ) -> Result<Arc<Self>> {
        let words = control::fresh(waiting_workers);
        let control = queue.reserve(size_of_val(&words[..]) as u128)?;
        transfer::write(queue, &control, bytemuck::cast_slice(&words));
        Ok(Arc::new(Self {
            queue: queue.clone(),
            control,
            waiting_workers,
            timeout,
            blank,
            books: Mutex::new(Books {
                verdict: Arc::default(),
                unchecked: None,
                marks: 0,
                report: blank,
                failure: None,
            }),
        }))
    }

    pub(super) fn control(&self) -> &Handle {
        &self.control
    }

    pub(super) fn blank(&self) -> Report {
        self.blank
    }

    /// Calls `launch`, and books what it launches.
    pub(super) fn enter(self: &Arc<Self>, entry: Entry, launch: impl FnOnce()) -> Ticket {
        gate::shared(|| {
            let mut books = lock(&self.books);
            launch();
            books.unchecked = Some(entry.after(books.unchecked));
            (books.failure).take_if(|verdict| verdict.reported.load(Ordering::Relaxed));
            Ticket {
                ledger: self.clone(),
                verdict: books.verdict.clone(),
            }
        })
    }

    /// A ticket for work that was given up half done, with `error` returned to the caller.
    pub(super) fn abandon(self: &Arc<Self>, error: Error) -> Ticket {
        let verdict = Verdict {
            outcome: OnceLock::from(Err(error)),
            reported: AtomicBool::new(true),
        };
        Ticket {
            ledger: self.clone(),
            verdict: Arc::new(verdict),
        }
    }

    /// Waits for all launches, and reports on those since the last [`close`](Self::close).
    pub(super) fn review(&self) -> Result<Report> {
        self.settled(|books| match &books.failure {
            Some(verdict) => verdict.report().map(|()| books.report),
            None => Ok(books.report),
        })
    }

    /// As [`review`](Self::review), and starts a new report.
    pub(super) fn close(&self) -> Result<Report> {
        let outcome = self.review();
        let mut books = lock(&self.books);
        (books.report, books.failure) = (self.blank, None);
        outcome
    }

    fn settled<T>(&self, then: impl FnOnce(&Books) -> T) -> T {
        gate::shared(|| {
            let mut books = lock(&self.books);
            if let Some(entry) = books.unchecked.take() {
                let verdict = std::mem::take(&mut books.verdict);
                let outcome = self.audit(entry, books.marks);
                // A run with all its blocks leaves only marks, and a write would delay the next.
                if outcome
                    .as_ref()
                    .is_ok_and(|report| report.way != Way::Crowded)
                {
                    books.marks = books.marks.wrapping_add(entry.workers);
                } else {
                    self.clear(outcome.is_err());
                    books.marks = 0;
                }
                match outcome {
                    Ok(report) => books.report = books.report.then(report),
                    Err(_) => _ = books.failure.get_or_insert(verdict.clone()),
                }
                verdict.outcome.get_or_init(|| outcome.map(drop));
            }
            then(&books)
        })
    }

    fn audit(&self, entry: Entry, earlier_marks: u32) -> Result<Report> {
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

    /// Clears the status. After a failure nothing in the words is trusted, so all are rewritten.
    fn clear(&self, failed: bool) {
        let words = match failed {
            true => control::fresh(self.waiting_workers),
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
pub(super) struct Ticket {
    ledger: Arc<Ledger>,
    verdict: Arc<Verdict>,
}

impl Ticket {
    /// Waits for the launches, if their outcome is not known yet.
    pub(super) fn settle(&self) {
        if self.verdict.outcome.get().is_none() {
            self.ledger.settled(|_| ());
        }
    }

    /// The outcome, to be handed to the caller.
    pub(super) fn redeem(&self) -> Result<()> {
        self.settle();
        self.verdict.report()
    }

    /// Enqueues the poisoning of `words`, should the launches fail. It waits for nothing.
    pub(super) fn guard(&self, words: &Handle) {
        gate::shared(|| {
            // While this is held, nobody reads the status and clears it.
            let books = lock(&self.ledger.books);
            let marks = match self.verdict.outcome.get() {
                Some(Ok(())) => return,
                Some(Err(_)) => None,
                None => books
                    .unchecked
                    .map(|entry| books.marks.wrapping_add(entry.workers)),
            };
            poison::enqueue(&self.ledger.queue, &self.ledger.control, marks, words);
        });
    }

    pub(super) fn is_on(&self, queue: &Queue) -> bool {
        self.ledger.queue.shares_stream_with(queue)
    }

    pub(super) fn succeeded(&self) -> bool {
        self.verdict.outcome.get().is_some_and(Result::is_ok)
    }

    pub(super) fn reported(&self) -> bool {
        self.verdict.reported.load(Ordering::Relaxed)
    }
}

impl PartialEq for Ticket {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.verdict, &other.verdict)
    }
}
